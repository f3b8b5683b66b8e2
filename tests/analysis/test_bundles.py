"""Bundles."""

import statistics

import polars as pl
import pytest
from oracle import words

import basketry as bk
from basketry.patterns.measures import wilson_interval

COLUMNS = ["order_id", "customer", "item", "quantity", "price"]


def small_shop():
    orders = [[("tea", 1, 3.0), ("jam", 2, 1.5)]] * 20 + [
        [("tea", 1, 3.0), ("tea", 1, 2.0), ("jam", 1, 1.5), ("bun", 1, 0.5)]
    ] * 15
    orders += (
        [[("tea", 2, 3.0)]] * 12
        + [[("jam", 1, 9.0)]] * 2
        + [[("ink", 1, 10.0), ("pen", 1, 4.0), ("Postage", 1, 50.0)]] * 30
    )
    orders += [[("ink", 1, 10.0)]] * 3 + [[("salt", 1, 1.0)]] * 80
    lines = [(order, order, *line) for order, order_lines in enumerate(orders) for line in order_lines]
    sold_and_returned = [(900, 900, "tea", 5000, 3.0), (900, 900, "jam", 1, 1.5), (901, 900, "tea", -5000, 3.0)]
    return pl.DataFrame(lines + sold_and_returned, COLUMNS, orient="row")


def test_money_agrees_with_a_direct_sum():
    with pytest.warns(UserWarning, match='charges or placeholders: "Postage"'):
        tea, ink = bk.bundles(small_shop()).rows(named=True)
    assert (tea["first"], tea["second"], tea["together"], tea["without_second"]) == ("tea", "jam", 36, 12)
    assert tea["sales_together"] == 20 * (3 + 3) + 15 * (3 + 2 + 1.5) + 1.5
    assert tea["open_value"] == 12 * statistics.median([3] * 20 + [1.5] * 16 + [9] * 2)
    assert tea["cautious_value"] == pytest.approx(tea["open_value"] * (wilson_interval(36, 48)[0] - 38 / 163))
    assert (ink["first"], ink["second"], ink["sales_together"], ink["open_value"]) == ("ink", "pen", 30 * 14, 3 * 4)


def test_weights_count_as_repeated_baskets():
    shop = small_shop().filter(pl.col("order_id") < 900, pl.col("item") != "Postage")
    doubled = pl.concat([shop, shop.with_columns(pl.col("order_id") + 1000)])
    assert bk.bundles(bk.read(shop.with_columns(n=2), weight="n")).equals(bk.bundles(doubled))


def test_only_whole_names_mark_a_charge_and_those_can_be_kept():
    baskets = (
        [["Phone", "USB cable fast charge"]] * 40 + [["Mug - free shipping", "Tea"]] * 40 + [["Horse", "Carriage"]] * 40
    )
    with pytest.warns(UserWarning, match='"Carriage". keep_fees=True'):
        assert len(bk.bundles(baskets)) == 2
    assert len(bk.bundles(baskets, keep_fees=True)) == 3


def test_one_customers_habit_is_no_bundle_and_a_missing_price_is_not_zero():
    orders = [("ab", 7, 1.0)] * 20 + [("cd", None, 1.0)] * 20 + [("ef", None, None)] * 30 + [("g", None, 1.0)] * 90
    lines = [
        (order, who or 100 + order, item, 1, price)
        for order, (items, who, price) in enumerate(orders)
        for item in items
    ]
    shop = pl.DataFrame(lines, COLUMNS, orient="row")
    assert bk.bundles(shop).select("first", "sales_together", "open_value").rows() == [("c", 40, 0), ("e", None, None)]
    assert (
        bk.bundles(
            bk.read(shop.filter(pl.col("price").is_null() | (pl.col("item") == "g")).with_columns(price=None))
        ).width
        == 12
    )


def test_without_prices_pairs_rank_by_surprise():
    found = bk.bundles(words("ab*40 abc*30 a*9 cd*25 ef*20 e*5 g*90"), n=5)
    assert found.select("first", "second").rows() == [("b", "a"), ("f", "e"), ("d", "c")]
    assert found["surprise"].is_sorted(descending=True)
    assert "sales_together" not in found.columns
    assert len(bk.bundles(words("ab a b c") * 50)) == 0


def test_descriptions_name_the_products_without_label(sample):
    by_id = bk.read(sample, item="sku", exclude="P10")
    assert by_id.labels[0] == "P11"
    assert bk.bundles(by_id).equals(bk.bundles(bk.read(sample, exclude="milk")))


def test_prices_in_two_currencies_are_not_added_up(sample):
    lines = pl.read_csv(sample).with_columns(currency=pl.col("region").replace({"North": "SEK", "South": "EUR"}))
    baskets = bk.read(lines, keep="currency")
    for analysis in (bk.bundles, bk.themes):
        with pytest.warns(UserWarning, match='"EUR", "SEK", which cannot be added up'):
            assert not {"sales", "sales_together"} & set(analysis(baskets).columns)
    assert "sales" not in baskets.products.columns
    assert "sales_together" in bk.bundles(baskets.filter(pl.col("currency") == "EUR")).columns
