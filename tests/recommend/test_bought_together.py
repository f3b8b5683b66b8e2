"""The table of every product's partners."""

import random
from dataclasses import replace

import polars as pl
import pytest
from oracle import words

import basketry as bk
from basketry.cli import main


def test_partners_agree_with_the_measures_of_rules(sample):
    table = bk.bought_together(sample, 3)
    assert table.columns == ["item", "rank", "partner", "together", "expected", "significant", "item_id", "partner_id"]
    rules = bk.mine_rules(bk.read(sample), min_count=3, min_confidence=0, max_len=2).significant(correction="fdr")
    wanted = {
        (*row["antecedent"], *row["consequent"]): row for row in rules.to_polars("expected").iter_rows(named=True)
    }
    assert set(table["item", "partner"].rows()) == set(wanted)
    for item, _, partner, together, expected, significant, *_ in table.rows():
        assert (together, significant) == (wanted[item, partner]["count"], True)
        assert together > expected == pytest.approx(wanted[item, partner]["expected"])
    for _, own in table.group_by("item"):
        assert own["rank"].to_list() == [1, 2, 3][: len(own)]
    assert table.filter(item="Tea").row(0)[2] == "Scones"


def test_a_bestseller_in_large_baskets_is_no_partner_of_everything():
    chance = random.Random(0)
    sizes = [chance.choice([1, 2, 12]) for _ in range(4000)]
    baskets = [chance.choices(range(60), [20] + [1] * 59, k=size) for size in sizes]
    assert len(bk.bought_together(baskets)) == 0


def test_one_customers_habit_is_no_partner():
    rows = (
        [(0, "ah")] * 14 + [(1 + who, "ab") for who in range(10)] + [(20 + who, "xyz"[who % 3 :]) for who in range(300)]
    )
    lines = [(order, who, item) for order, (who, cart) in enumerate(rows) for item in cart]
    table = bk.bought_together(pl.DataFrame(lines, ["order_id", "customer_id", "item"], orient="row"))
    assert table.filter(item="a").select("partner", "significant").row(0) == ("b", True)
    assert "h" not in table["partner"]


def test_among_across_and_charges():
    baskets = bk.read([["a", "b", "c", "postage"]] * 20 + words("wxyz*20"))
    aisles = pl.Series(["1", "1", "2", None, "3", "3", "3", "3"])
    baskets._data.catalogue = replace(baskets._data.catalogue, categories={"aisle": aisles})

    def partners(**options):
        return ["".join(pair) for pair in bk.bought_together(baskets, **options).select("item", "partner").rows()]

    assert partners(across="aisle") == ["ac", "bc", "ca", "cb"]
    assert partners(among=["c", "postage", "new"], k=1) == ["ac", "bc"]
    assert partners(among="postage", keep_fees=True) == ["apostage", "bpostage", "cpostage"]
    assert partners(min_count=21) == []


def test_the_wide_form_has_a_row_for_every_product():
    table = bk.bought_together(words("abc*20 xy*20 z*5"), 2, wide=True)
    assert table.columns == ["item", "partner_1", "partner_2"]
    assert table.rows()[2:] == [("c", "a", "b"), ("x", "y", None), ("y", "x", None), ("z", None, None)]
    assert bk.bought_together([], wide=True).height == bk.bought_together([]).height == 0


def test_the_command_writes_ids_and_names(sample, tmp_path):
    main(["bought-together", str(sample), "-k", "1", "--wide", "-o", str(tmp_path / "partners.csv")])
    assert pl.read_csv(tmp_path / "partners.csv").filter(item="Tea").rows() == [("Tea", "Scones", "P16", "P34")]


def test_little_memory_raises_the_count_and_refuses_a_given_one(sample):
    few = bk.bought_together(sample, max_memory="40 kB")
    assert 0 < len(few) < len(bk.bought_together(sample))
    with pytest.raises(bk.TooManyResults):
        bk.bought_together(sample, min_count=3, max_memory="40 kB")


def test_fill_tops_lists_up_and_marks_its_guesses_in_both_shapes(sample):
    baskets = bk.read(sample, products=sample.with_name("products.csv"))
    supported, table = bk.bought_together(baskets, 3), bk.bought_together(baskets, 3, fill=True)
    assert table.filter("significant").equals(supported)
    assert table["rank"].to_list() == [1, 2, 3] * len(baskets.labels)
    assert not table["item", "partner"].is_duplicated().any() and (table["item"] != table["partner"]).all()
    for item, partner, together in table["item", "partner", "together"].rows()[::9]:
        assert together == baskets.count([item, partner])
    wide = bk.bought_together(baskets, 3, fill=True, wide=True)
    for rank in 1, 2, 3:
        assert (
            wide["item", f"partner_{rank}", f"significant_{rank}"].rows()
            == table.filter(rank=rank)["item", "partner", "significant"].rows()
        )

    category = dict(baskets.products["item", "aisle"].rows())
    limited = bk.bought_together(baskets, 2, fill=True, among=["Tea", "Rice", "Milk"], across="aisle")
    assert set(limited["partner"]) == {"Tea", "Rice", "Milk"}
    assert all(category[item] != category[partner] for item, partner in limited["item", "partner"].rows())
    assert bk.bought_together([], fill=True, wide=True).height == 0
