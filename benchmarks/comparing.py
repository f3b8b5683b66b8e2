"""`compare`: its time and memory as the data grows, and how often it finds a difference where there is none.

python benchmarks/comparing.py [speed] [memory] [splits] [sizes] [regulars] [days] [plain]
"""

import dataclasses
import tracemalloc
import warnings
from functools import cache, partial

import numpy as np
import polars as pl
from harness import DATA, best, duration, run

import basketry as bk
from basketry.data.attributes import Deferred
from basketry.engine.arrays.sets import Sets

JOURNEY = DATA.parent / "field" / "shop"
RUNS = 40


@cache
def journey(level=None, copies=1):
    """Each further copy has baskets and households of its own."""
    lines = pl.read_parquet(JOURNEY / "journey_lines.parquet")
    lines = pl.concat(
        lines.with_columns(pl.col("basket_id", "household_id") + number * 10**12) for number in range(copies)
    )
    days = pl.col("transaction_timestamp").dt
    lines = lines.with_columns(is_december=days.month() == 12, is_weekend=days.weekday() > 5)
    baskets = bk.read(lines, customer="household_id", keep=["is_december", "is_weekend"])
    products = pl.read_parquet(JOURNEY / "journey_products.parquet")
    return baskets.relabel(products.select("product_id", level)) if level else baskets


def real_baskets():
    yield "Journey's categories", journey("product_category")
    yield "Journey's products", journey()
    yield "Online Retail", bk.read(DATA / "shop" / "online_retail.csv.gz")


def speed():
    print("\n### Time\n\n| Items | `by` | Journey | Ten times Journey |\n|---|---|--:|--:|")
    for level in ("product_category", None):
        for by in ("is_december", "is_weekend", "month", "weekday"):
            times = (best(partial(bk.compare, journey(level, copies), by))[0] for copies in (1, 10))
            print(f"| {level or 'product_id'} | {by} | {' | '.join(map(duration, times))} |", flush=True)


def memory():
    print("\n### Peak of the arrays that `compare` makes\n\n| Case | `max_memory` | Peak |\n|---|--:|--:|")
    for copies, options in [(1, {"max_len": 1}), (1, {}), (1, {"max_len": 3, "min_count": 20}), (10, {})]:
        baskets = journey("product_category", copies)
        bk.compare(baskets, "month", max_len=1)
        for megabytes in (30, 60, 120, 500, 2000):
            tracemalloc.start()
            try:
                bk.compare(baskets, "month", max_memory=f"{megabytes} MB", **options)
                outcome = ""
            except bk.TooManyResults:
                outcome = ", refused"
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(f"| Journey × {copies}, {options} | {megabytes} MB | {peak / 1e6:.0f} MB{outcome} |", flush=True)
            if not outcome:
                break


def with_sides(baskets, sides):
    """The same baskets with a column "side", which saves reading them again for each run."""
    attributes = dataclasses.replace(baskets._data.attributes, columns={"side": Deferred(pl.Series, sides)})
    return bk.Baskets(dataclasses.replace(baskets._data, attributes=attributes))


def false_alarms(data, case, make, runs=RUNS):
    """`make` gives baskets with a column "side" that makes no difference."""
    with warnings.catch_warnings(action="ignore"):
        found = [set(bk.compare(make(np.random.default_rng(seed)), "side")["finding"]) for seed in range(runs)]
    of_rules = sum("go together more" in findings for findings in found)
    print(f"| {data} | {case} | {sum(map(bool, found))} of {runs} | {of_rules} |", flush=True)


def heading(title):
    print(f"\n### {title}\n\n| Data | Sides | Runs with any finding | With a rule |\n|---|---|--:|--:|")


def at_random(baskets, units, shares, chance):
    """Each unit, such as a customer, goes whole to one side."""
    units = np.where(units < 0, units.max() + np.cumsum(units < 0), units)
    return with_sides(baskets, chance.choice(len(shares), units.max() + 1, p=shares)[units])


def random_splits(name, baskets):
    for unit, units in {"baskets": np.arange(len(baskets)), "customers": baskets.customers()}.items():
        for case, shares in {"half": [0.5] * 2, "a twentieth": [0.05, 0.95], "twelfths": [1 / 12] * 12}.items():
            false_alarms(name, f"{case} of the {unit}", partial(at_random, baskets, units, shares))


def splits():
    heading("Random sides")
    for name, baskets in real_baskets():
        random_splits(name, baskets)


def by_size(baskets, steepness, chance):
    """The larger a basket is, the likelier it is to go to one side. Nothing else matters."""
    sizes = baskets._data.sets.lengths() + 0.1
    odds = (sizes / np.median(sizes)) ** steepness
    return with_sides(baskets, chance.random(len(sizes)) < odds / (1 + odds))


def swapped_within_sides(baskets, chance, rounds=12):
    """Large baskets against small, with items swapped between the baskets of each side until they are mixed."""
    divided = by_size(baskets, 2, chance)
    sides, (offsets, codes) = divided.column("side").to_numpy(), baskets._data.sets
    codes, owners = codes.copy(), baskets._data.sets.owners().astype(np.int64)
    for elements in [np.flatnonzero(sides[owners] == side) for side in (False, True)] * rounds:
        pairs = chance.permutation(elements)[: len(elements) // 2 * 2].reshape(2, -1)
        held = owners[elements] << 32 | codes[elements]
        offered = owners[pairs] << 32 | codes[pairs[::-1]]
        is_new = pl.Series(np.append(offered, held)).is_unique().to_numpy()[: offered.size].reshape(2, -1)
        pairs = pairs[:, is_new.all(0)]
        codes[pairs] = codes[pairs[::-1]]
    return bk.Baskets(dataclasses.replace(divided._data, sets=Sets(offsets, codes)))


def sizes():
    heading("Sides whose baskets differ in size. With items swapped, products do differ, and only a rule is false")
    for name, baskets in real_baskets():
        for case, steepness in {"a little larger": 0.2, "much larger": 1, "far larger": 3}.items():
            false_alarms(name, case, partial(by_size, baskets, steepness), RUNS // 2)
        false_alarms(name, "swapped within each", partial(swapped_within_sides, baskets), RUNS // 8)


def regulars():
    """A few customers have thousands of baskets, and each repeats a few products of their own, most of them rare."""
    chance, n_customers, n_items = np.random.default_rng(0), 1500, 2000
    popularity = 1 / np.arange(5, n_items + 5)
    draw = partial(chance.choice, n_items, p=popularity / popularity.sum())
    customers = np.repeat(np.arange(n_customers), np.minimum(3000, 1 + 5 * chance.pareto(1.1, n_customers)).astype(int))
    items = draw((len(customers), 6))
    items = np.where(chance.random(items.shape) < 0.6, draw((n_customers, 6))[customers], items)
    lines = {"order_id": np.arange(items.size) // 6, "customer": customers.repeat(6), "item": items.ravel()}
    heading("Random sides, with heavy customers and rare products")
    random_splits("Simulated", bk.read(pl.DataFrame(lines)))


def with_shuffled_weekdays(baskets, generator):
    """Each whole day takes the weekday of another day of its week."""
    dates = baskets.times().dt.date()
    days = dates.unique().sort()
    weeks = days.dt.truncate("1w").rank("dense").to_numpy()
    weekdays = days.dt.weekday().gather(np.argsort(weeks + generator.random(len(days))))
    return with_sides(baskets, dates.replace_strict(days, weekdays))


def days():
    heading("Weekdays, with whole days shuffled within weeks")
    for name, baskets in [("BreadBasket", bk.read(DATA / "shop" / "BreadBasket_DMS.csv")), *real_baskets()]:
        false_alarms(name, "weekdays", partial(with_shuffled_weekdays, baskets), RUNS // 2)


def plain():
    """With common items and no customers, the tests have no slack, so the rate is nearest to `alpha`."""

    def make(share, chance):
        holds = chance.random((4000, 30)) < np.linspace(0.05, 0.3, 30)
        return with_sides(bk.read([np.flatnonzero(row).tolist() for row in holds]), chance.random(4000) < share)

    heading("Random sides, with independent items")
    for share in (0.5, 0.05):
        false_alarms("Simulated", f"{share:.0%} of the baskets", partial(make, share), 10 * RUNS)


if __name__ == "__main__":
    run({job.__name__: job for job in (speed, memory, splits, sizes, regulars, days, plain)})
