"""What `significant()` passes on real and swapped baskets, and its time. Usage: python benchmarks/significance.py"""

import sys
import warnings
from functools import partial
from pathlib import Path

from harness import DATA, best, duration, journey, run

import basketry as bk
from basketry.data.baskets import data_of

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

PAIRS = {"min_count": 5, "min_confidence": 0, "max_len": 2}


def findings():
    from oracle import swapped

    warnings.simplefilter("ignore")
    files = ["groceries.csv", "Market_Basket_Optimisation.csv", "BreadBasket_DMS.csv", "online_retail.csv.gz"]
    shops = {name: bk.read(DATA / "shop" / name) for name in files}
    shops |= {"Journey": journey(), "Journey's categories": journey(level="product_category")}
    tests = {"Textbook": {"baseline": "independence"}, "Default": {}, '`"fdr"`': {"correction": "fdr"}}
    print(f"\n| Data | {' | '.join(f'{name}, real | swapped' for name in tests)} |\n|---{'|--:' * 2 * len(tests)}|")
    for name, baskets in shops.items():
        within = None if data_of(baskets).times() is None else "1w"
        mined = [bk.mine_rules(version, **PAIRS) for version in (baskets, swapped(baskets, 0, within))]
        passed = [len(rules.significant(**test)) for test in tests.values() for rules in mined]
        print(f"| {name} | {' | '.join(f'{count:,}' for count in passed)} |", flush=True)


def speed():
    print(
        "\n| Data | Settings | Rules | Significant | Mining | `significant()` | Ratio |\n|---|---|--:|--:|--:|--:|--:|"
    )
    retail = bk.read(DATA / "fimi" / "retail.dat")
    for name, baskets, scale in [("retail", retail, 1), ("Journey", journey(), 1), ("Journey × 10", journey(10), 10)]:
        cases = {
            "none": {},
            f"count {15 * scale}": {"min_count": 15 * scale},
            f"pairs, count {5 * scale}": PAIRS | {"min_count": 5 * scale},
        }
        for case, settings in cases.items():
            mine = partial(bk.mine_rules, baskets, **settings)
            mining, n_rules = best(mine, warm_up=True)
            # Rules keep what they have computed, so each turn mines afresh.
            both, n_kept = best(lambda mine=mine: mine().significant(), warm_up=True)
            times = f"{duration(mining)} | {duration(both - mining)} | {both / mining - 1:.1f}"
            print(f"| {name} | {case} | {n_rules:,} | {n_kept:,} | {times} |", flush=True)


if __name__ == "__main__":
    run({"findings": findings, "speed": speed})
