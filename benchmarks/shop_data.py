"""Write synthetic order lines that look like a large shop's, in bounded memory.

    python benchmarks/shop_data.py 10_000_000 orders.parquet

Popularity follows a power law, sizes of baskets are skewed, and some sets of products are planted so that they
sell together. The same seed and number of lines always give the same rows, as CSV or as Parquet.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet

N_PRODUCTS = 50_000
N_PATTERNS = 2_000
N_CUSTOMERS = 500_000
BASKETS_PER_CHUNK = 100_000
MEAN_LOOSE_ITEMS = 8.2  # with the planted items, about ten lines a basket
OPENING = np.datetime64("2024-01-01T08:00:00", "ms")


def power_law(size, exponent, head):
    """Cumulative shares of ranks; `head` flattens the top, so that no product is in most baskets."""
    weights = (np.arange(size) + head) ** -exponent
    return np.cumsum(weights) / weights.sum()


class Shop:
    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.skus = pl.Series([f"SKU{number:06}" for number in random.permutation(N_PRODUCTS)])
        self.prices = np.round(random.lognormal(1.2, 0.8, N_PRODUCTS), 2)
        self.popularity = power_law(N_PRODUCTS, 1.0, 10)
        self.pattern_popularity = power_law(N_PATTERNS, 0.9, 5)
        self.patterns = self.draw(self.popularity, (N_PATTERNS, 6))
        self.pattern_sizes = random.integers(2, 7, N_PATTERNS)
        self.n_orders = 0

    def draw(self, shares, size):
        return np.minimum(np.searchsorted(shares, self.random.random(size)), len(shares) - 1)

    def next_orders(self):
        random, n_baskets = self.random, BASKETS_PER_CHUNK
        sizes = 1 + random.negative_binomial(2, 2 / (1 + MEAN_LOOSE_ITEMS), n_baskets)
        patterns = self.draw(self.pattern_popularity, n_baskets)
        is_planted = (
            (np.arange(6) < self.pattern_sizes[patterns, None])
            & (random.random((n_baskets, 1)) < 0.55)
            & (random.random((n_baskets, 6)) < 0.82)
        )
        baskets = np.concatenate([np.repeat(np.arange(n_baskets), sizes), np.nonzero(is_planted)[0]])
        products = np.concatenate([self.draw(self.popularity, sizes.sum()), self.patterns[patterns][is_planted]])
        order = np.argsort(baskets, kind="stable")
        baskets, products = baskets[order], products[order]
        quantities = random.geometric(0.7, len(baskets)) * np.where(random.random(len(baskets)) < 0.005, -1, 1)
        orders = baskets + self.n_orders
        self.n_orders += n_baskets
        return pl.DataFrame(
            {
                "order_id": orders + 1,
                "date": OPENING + orders * np.timedelta64(3, "s"),
                "customer_id": random.integers(1, N_CUSTOMERS + 1, n_baskets)[baskets],
                "sku": self.skus.gather(products),
                "quantity": quantities.astype(np.int32),
                "price": self.prices[products],
            }
        )


def order_lines(n_lines, seed=0):
    """Frames of order lines, `n_lines` in all."""
    shop = Shop(seed)
    while n_lines > 0:
        frame = shop.next_orders().head(n_lines)
        n_lines -= len(frame)
        yield frame


def write(path, n_lines, seed=0):
    """Write a .csv or .parquet file. It gets its name only when it is complete."""
    path = Path(path)
    draft = path.with_name(f"{path.name}.part")
    frames = order_lines(n_lines, seed)
    first = next(frames)
    if path.suffix == ".parquet":
        with pyarrow.parquet.ParquetWriter(draft, first.to_arrow().schema) as writer:
            for frame in itertools.chain([first], frames):
                writer.write_table(frame.to_arrow())
    else:
        with draft.open("wb") as file:
            for frame in itertools.chain([first], frames):
                frame.write_csv(file, include_header=frame is first, datetime_format="%Y-%m-%d %H:%M:%S")
    draft.replace(path)
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("lines", type=int)
    parser.add_argument("path", help="a .csv or .parquet file")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    write(arguments.path, arguments.lines, arguments.seed)
