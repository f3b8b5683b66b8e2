"""With no threshold, every search answers at about the usual size, and says what it chose."""

import dataclasses
import itertools
import random

import oracle
import polars as pl
import pytest
from oracle import as_dict, rules_as_dict

import basketry as bk
from basketry.cli import main
from basketry.data.basket_data import with_catalogue
from basketry.mining.kinds import KINDS

pytestmark = pytest.mark.usefixtures("capped")

EQUAL_BASKETS = [list(range(30))] * 1000


def with_categories(baskets, level, category_of):
    plain = bk.read(baskets)
    categories = {level: pl.Series([str(category_of(label)) for label in plain.labels])}
    return bk.Baskets(with_catalogue(plain._data, dataclasses.replace(plain._data.catalogue, categories=categories)))


def n_longer(found):
    return len(found.filter(pl.col("length") > 1))


@pytest.mark.parametrize("n_items", [18, 60])
def test_ties_that_would_explode_are_left_out_by_a_higher_count(n_items):
    baskets = [list(range(n_items))] * 6 + [list(range(100, 108))] * 7
    itemsets, rules = bk.mine_itemsets(baskets), bk.mine_rules(baskets)
    assert (len(itemsets), itemsets.min_count, len(rules), rules.min_count) == (255, 7, 1016, 7)
    assert "max_len" not in itemsets.summary()
    assert bk.FPTree(baskets).min_count == 7


def test_an_explicit_top_keeps_all_its_ties():
    assert len(bk.mine_itemsets([list(range(14))] * 2, top=1000)) == 2**14 - 1


def test_a_length_limit_where_no_count_will_do():
    itemsets, rules = bk.mine_itemsets(EQUAL_BASKETS), bk.mine_rules(EQUAL_BASKETS)
    assert (len(itemsets), len(rules)) == (30 + 435 + 4060, 30 * 29)
    assert itemsets.summary().endswith("min_count=1000 (support 1, chosen for top=1000), max_len=3")
    assert "max_len=2" in rules.summary()
    assert len(bk.FPTree(EQUAL_BASKETS)) == 30
    assert bk.FPGrowth().fit_transform(EQUAL_BASKETS).shape == (1000, len(itemsets))
    assert len(bk.FPGrowth().fit(EQUAL_BASKETS).rules_) == 2 * 435 + 3 * 4060


def test_single_items_where_even_the_pairs_are_too_many():
    found = bk.mine_itemsets([list(range(800))] * 3)
    assert len(found) == 800
    assert found.summary().endswith("max_len=1")


def test_a_length_limit_respects_min_len():
    found = bk.mine_itemsets([list(range(20))] * 3, min_len=4)
    assert {len(items) for items in as_dict(found)} == {4}
    assert len(found) == 4845


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_answers_where_even_the_compact_ones_explode(kind, monkeypatch):
    monkeypatch.setattr("basketry.mining.top._FIRST_TRIAL_BYTES", 0)  # Smaller trials keep the test quick.
    all_but_one = [[item for item in range(110) if item != left_out] for left_out in range(110)]
    assert 100 <= len(bk.mine_itemsets(all_but_one, kind=kind)) <= 6105


def test_rules_across_categories_beside_a_range_that_sells_as_one_set():
    pairs = [list(pair) for pair in itertools.combinations(range(100, 125), 2)]
    baskets = with_categories([list(range(40))] * 50 + pairs * 6, "aisle", lambda item: max(item, 99))
    found = bk.mine_rules(baskets, across="aisle", min_confidence=0.01)
    assert rules_as_dict(found).keys() == {
        (frozenset([left]), frozenset([right])) for left, right in itertools.permutations(range(100, 125), 2)
    }


def test_a_rare_value_of_a_target_gets_its_rules_too(tmp_path):
    chance = random.Random(0)
    rows = [[f"{column}={chance.random() < 0.8}" for column in "abcdefghijkl"] for _ in range(3000)]
    for row in rows:
        row.append("fraud=yes" if {"a=False", "b=False"} <= set(row) and chance.random() < 0.6 else "fraud=no")
    table = with_categories(rows, "column", lambda label: label.partition("=")[0])
    found = bk.mine_rules(table, target="fraud")
    lowest = {}
    for value in ("fraud=no", "fraud=yes"):
        own = found.involving(value).filter(pl.col("length") > 2)
        lowest[value] = own.to_polars()["count"].min()
        wanted = bk.mine_rules(table, min_count=lowest[value], consequent=value, min_len=3, min_confidence=0.049)
        assert 500 <= len(own) <= 2500
        assert rules_as_dict(own) == rules_as_dict(wanted)
        assert rules_as_dict(own.non_redundant()) == rules_as_dict(wanted.non_redundant())
    assert found.min_count <= lowest["fraud=yes"] < 60 < lowest["fraud=no"]
    assert (frozenset(["a=False", "b=False"]), frozenset(["fraud=yes"])) in rules_as_dict(found.significant())
    found.save(tmp_path / "rules.parquet")
    assert bk.load(tmp_path / "rules.parquet").to_polars().equals(found.to_polars())


def test_a_small_max_memory_gives_a_smaller_answer():
    found = bk.mine_itemsets(baskets := oracle.random_baskets(1, 500, 25, 12), max_memory="20 kB")
    assert 100 < len(found) < 1000
    assert as_dict(found) == as_dict(bk.mine_itemsets(baskets, min_count=found.min_count))


@pytest.mark.parametrize(
    ("command", "says"), [("itemsets", "--max-len 3"), ("rules", "--max-len 2"), ("tree", "min_count=1000")]
)
def test_the_commands_say_what_they_chose(tmp_path, capsys, command, says):
    (tmp_path / "equal.dat").write_text((" ".join(map(str, range(30))) + "\n") * 1000)
    main([command, str(tmp_path / "equal.dat")])
    printed = capsys.readouterr()
    assert says in printed.out + printed.err
    assert printed.out.count("\n") < 5000


def test_each_of_online_retails_first_days(data_dir):
    baskets = bk.read(data_dir / "shop" / "online_retail.csv.gz")
    days = baskets.times().dt.date()
    for day in days.unique().sort()[:60]:
        of_day = baskets.take_rows((days == day).to_numpy())
        for found in (*(bk.mine_itemsets(of_day, kind=kind) for kind in KINDS), bk.mine_rules(of_day)):
            assert n_longer(found) <= 5000, day
        assert n_longer(bk.mine_itemsets(of_day)) >= 20, day
