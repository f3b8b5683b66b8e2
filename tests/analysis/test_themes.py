"""Themes, variants and their names."""

import random

import oracle
import polars as pl
import pytest
from oracle import swapped

import basketry as bk

PLANTED = [["flour", "sugar", "yeast", "cocoa"], ["RED TEA CUP", "BLUE TEA CUP", "TEA CUP OF ROSES"], ["gin", "tonic"]]


def planted_lines(seed):
    chance, lines = random.Random(seed), []
    for order, basket in enumerate(oracle.trips(seed, 4000, 40)):
        for group in PLANTED:
            share = 0.6 if chance.random() < 0.06 else 0.01
            basket += [item for item in group if chance.random() < share]
        lines += [(order, str(item), chance.randint(1, 3), 1.5) for item in basket]
    return pl.DataFrame(lines, ["order_id", "item", "quantity", "price"], orient="row")


@pytest.mark.parametrize("seed", range(3))
def test_planted_themes_are_recovered_with_their_baskets_and_money(seed):
    lines = planted_lines(seed)
    found = bk.themes(lines)
    assert sorted(map(sorted, found["items"].to_list())) == sorted(map(sorted, PLANTED))
    assert found["theme"].to_list() == [1, 2, 3]
    assert "TEA CUP" in found["name"]
    for items, n_baskets, sales in found["items", "baskets", "sales"].rows():
        own = lines.filter(pl.col("item").is_in(items)).filter(pl.len().over("order_id") > 1)
        assert (n_baskets, sales) == (own["order_id"].n_unique(), 1.5 * own["quantity"].sum())


def test_the_same_data_gives_the_same_themes_in_any_order(data_dir):
    baskets = list(bk.read(data_dir / "shop/groceries.csv"))
    found = bk.themes(baskets)
    assert found.columns == ["theme", "name", "items", "baskets"]
    assert any({"flour", "sugar", "baking powder"} <= set(items[:4]) for items in found["items"].to_list())
    assert found["name"].is_unique().all()
    assert bk.themes(random.Random(0).sample(baskets, len(baskets))).equals(found)
    assert bk.themes(baskets, 3).equals(found.head(3))


def test_swapping_takes_planted_themes_away():
    assert len(bk.themes(swapped(bk.read(planted_lines(0)), 0))) == 0


def test_swapped_baskets_have_no_theme(data_dir, journey):
    for baskets in (bk.read(data_dir / "shop/groceries.csv"), journey, journey.at_level("product_category")):
        assert len(bk.themes(swapped(baskets, 0), keep_fees=True)) == 0


def test_coded_products_are_named_by_their_categories(journey):
    found = bk.themes(journey)
    assert found["name"].is_unique().all()
    assert {"YOGURT NOT MULTI-PACKS", "YOGURT NOT MULTI-PACKS, 6 OZ, Private (5585636) + …"} <= set(found["name"])


PAIRS = [
    ["Cat litter", "Cat food"],
    ["RED TEA CUP", "Tea cup, blue"],
    ["SET OF 3 TINS", "SET OF 3 JARS"],
    ["Gin", "Vodka"],
]


def test_variants_share_two_words_or_their_narrowest_category():
    baskets = [pair for pair in PAIRS for _ in range(40)]

    def variants(data):
        return sorted(min(row[:2]) for row in bk.bundles(data)["first", "second", "variants"].rows() if row[2])

    assert variants(baskets) == ["RED TEA CUP"]
    kinds = {"Gin": "spirits", "Vodka": "spirits", "Cat litter": "litter", "Cat food": "pet food"}
    products = [{"item": item, "department": "all", "category": kind} for item, kind in kinds.items()]
    known = bk.read(baskets, products=products)
    assert variants(known) == ["Gin", "RED TEA CUP"]
    assert len(bk.bundles(known, across="category")) == 3
    assert variants(known.at_level("category")) == []
