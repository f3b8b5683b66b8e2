"""Customers over time: `bought_next` and `repurchases` on Journey and Online Retail.

python benchmarks/customers.py [quality] [speed] [memory]
"""

import sys
import tracemalloc
import warnings
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
from harness import DATA, best, duration, journey, run
from sklearn.metrics import average_precision_score

import basketry as bk

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from oracle import swapped

DAYS = 28
JOBS = {"bought_next": bk.bought_next, "repurchases": bk.repurchases}


def held_out(baskets, customer):
    """Every repurchase that the baskets before the last days give, with whether it then `happened`."""
    is_past = baskets.times().dt.date() <= baskets.times().max().date() - timedelta(DAYS)
    later = baskets.take_rows(~is_past)
    lines = later.lines()
    bought = lines.select("item", customer=later.column(customer).gather(lines["basket"]), happened=True).unique()
    table = bk.repurchases(baskets.take_rows(is_past), DAYS, None)
    return table.join(bought, ["customer", "item"], "left").with_columns(pl.col("happened").fill_null(False))


def quality():
    supermarket, retail = journey(), bk.read(DATA / "shop" / "online_retail.csv.gz")
    print("\n| `bought_next` | Pairs | Of them orders | Swapped within weeks, 3 seeds |\n|---|--:|--:|--:|")
    types = supermarket.at_level("product_type")
    for name, baskets in {"Journey": supermarket, "Journey, by type": types, "Online Retail": retail}.items():
        kinds = bk.bought_next(baskets, n=10_000)["kind"]
        false = [len(bk.bought_next(swapped(baskets, seed, within="1w"))) for seed in range(3)]
        print(f"| {name} | {len(kinds)} | {(kinds == 'order').sum()} | {', '.join(map(str, false))} |", flush=True)

    print("\n| `repurchases` | Average precision | Customer's commonest | Chance / outcome by tenth, % |")
    print("|---|--:|--:|---|")
    for name, baskets, customer in [("Journey", supermarket, "household_id"), ("Online Retail", retail, "CustomerID")]:
        table = held_out(baskets, customer).sort("chance", descending=True)
        commonest = table.select(pl.struct("times_bought", "last_bought").rank("dense")).to_series()
        ours, theirs = (average_precision_score(table["happened"], scores) for scores in (table["chance"], commonest))
        tenths = np.array_split(100 * table.select("chance", "happened").to_numpy(), 10)
        shown = ", ".join("{:.1f} / {:.1f}".format(*tenth.mean(axis=0)) for tenth in tenths)
        print(f"| {name} | {ours:.3f} | {theirs:.3f} | {shown} |", flush=True)


def speed():
    once, tenfold = journey(), journey(10)
    fit = best(lambda: bk.Recommender().fit(once), summarise=id, warm_up=True)[0]
    print(f"\n`Recommender.fit` takes {duration(fit)} on Journey.\n")
    print("| | Journey | Times `fit` | Ten times the households |\n|---|--:|--:|--:|")
    for name, job in JOBS.items():
        small = best(lambda job=job: job(once), warm_up=True)[0]
        large = best(lambda job=job: job(tenfold))[0]
        print(f"| `{name}` | {duration(small)} | {small / fit:.1f} | {duration(large)} |", flush=True)


def memory():
    baskets, limits = journey(), (135, 200, 4000)
    print(f"\n| Peak of NumPy's arrays on Journey | {' | '.join(f'Limit {limit} MB' for limit in limits)} |")
    print(f"|---{'|--:' * len(limits)}|")
    for name, job in JOBS.items():
        job(baskets)
        peaks = []
        for limit in limits:
            tracemalloc.start()
            job(baskets, max_memory=f"{limit} MB")
            peaks.append(f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
            tracemalloc.stop()
        print(f"| `{name}` | {' | '.join(peaks)} |", flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Left out")
    run({"quality": quality, "speed": speed, "memory": memory})
