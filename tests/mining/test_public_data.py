"""Known answers on public data sets."""

import csv
import functools

import numpy as np
import pytest
from places import PUBLIC_FILES

import basketry as bk
from basketry.mining.kinds import KINDS


@pytest.fixture(scope="module")
def baskets_of(data_dir, expected):
    return functools.cache(lambda name: bk.read(data_dir / name, **expected[name].get("read", {})))


@pytest.mark.parametrize("name", PUBLIC_FILES)
def test_numbers_of_itemsets_and_rules(baskets_of, expected, name):
    baskets = baskets_of(name)
    for case in expected[name]["itemsets"]:
        assert bk.count_itemsets(baskets, min_count=case["min_count"]) == case["all"]
        for kind in (kind for kind in KINDS if case[kind] <= 7_000_000):
            assert len(bk.mine_itemsets(baskets, min_count=case["min_count"], kind=kind)) == case[kind], kind
    for case in expected[name].get("rules", []):
        mine = functools.partial(
            bk.mine_rules, baskets, min_count=case["min_count"], min_confidence=case["min_confidence"]
        )
        assert len(mine()) == case["one_consequent"]
        if "any_consequent" in case:
            assert len(mine(max_consequent_len=None)) == case["any_consequent"]
            assert len(mine().non_redundant()) == case["one_consequent_non_redundant"]


def test_the_tutorial(data_dir, capsys):
    import pandas as pd

    path = data_dir / "shop" / "Market_Basket_Optimisation.csv"
    with path.open() as file:
        lists = list(csv.reader(file))
    for baskets in (lists, pd.read_csv(path, header=None).values.tolist()):
        bk.FPGrowth(0.05).fit(baskets).predict()
        assert capsys.readouterr().out == (
            "chocolate : {'mineral water': 395}\nspaghetti : {'mineral water': 448}\neggs : {'mineral water': 382}\n"
        )


def test_shuffled_groceries_have_no_significant_rules(baskets_of):
    groceries = baskets_of("shop/groceries.csv")
    bought = np.arange(len(groceries))[:, None] < groceries._data.item_counts
    shuffles = (np.random.default_rng(seed).permuted(bought, axis=0) for seed in range(20))
    mined = [bk.mine_rules([np.flatnonzero(row).tolist() for row in shuffle], min_count=10) for shuffle in shuffles]
    assert min(map(len, mined)) > 100
    assert sum(len(rules.significant()) > 0 for rules in mined) <= 2


def test_no_significant_rule_holds_a_coin_flip(baskets_of):
    coins, chance = np.array(["coin 1", "coin 2", "coin 3"]), np.random.default_rng(0)
    baskets = [[*basket, *coins[chance.random(3) < 0.5].tolist()] for basket in baskets_of("shop/groceries.csv")]
    rules = bk.mine_rules(baskets, min_count=10)
    for survivors, fewest in [(rules.significant(baseline="independence"), 100), (rules.significant(), 20)]:
        assert len(survivors) > fewest
        assert len(survivors.involving(coins.tolist())) == 0
