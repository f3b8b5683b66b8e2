"""Bundles and comparisons."""

import random
import statistics
from datetime import date

import numpy as np
import polars as pl
import pytest
from oracle import words

import basketry as bk
from basketry.analysis.contrasts import Contrast, log_odds_ratio, share
from basketry.engine.sets import Sets
from basketry.measures import Counts, wilson_interval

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
        == 8
    )


def test_a_side_of_a_few_large_customers_is_too_thin():
    lines = [(order, order % 3 if order < 300 else order, "AB"[order >= 340], "tea") for order in range(700)]
    baskets = bk.read(pl.DataFrame(lines, ["order_id", "customer", "side", "item"], orient="row"), keep="side")
    with pytest.warns(UserWarning, match="a few customers have most"):
        bk.compare(baskets, "side")


def test_without_prices_pairs_rank_by_leverage():
    found = bk.bundles(words("ab*40 abc*30 a*9 cd*25 ef*20 e*5 g*90"), n=5)
    assert found.select("first", "second").rows() == [("b", "a"), ("d", "c"), ("f", "e")]
    assert found["leverage"].is_sorted(descending=True)
    assert "sales_together" not in found.columns
    assert len(bk.bundles(words("ab a b c") * 50)) == 0


def test_descriptions_name_the_products_without_label(sample):
    by_id = bk.read(sample, item="sku", exclude="P10")
    assert by_id.labels[0] == "P11"
    assert bk.bundles(by_id).equals(bk.bundles(bk.read(sample, exclude="milk")))


def shop_with_a_change(seed, n_orders=6000):
    """From July, `a` sells twice as well with the same tie to `b`, and `c` and `d` come together at the same sales."""
    chance, lines = random.Random(seed), []
    for order in range(n_orders):
        late = order >= n_orders / 2
        items = {item for item in "bcdefg" if chance.random() < 0.2} | {"z"}
        odds = (1 + late) * (0.4 if "b" in items else 0.1)
        items |= {"a"} if chance.random() < odds / (1 + odds) else set()
        if late and chance.random() < 0.4:
            items = items | {"d"} if "c" in items else items - {"d"}
        lines += [(order, date(2024, 7 if late else 6, 1), "NSW"[order % 3], item) for item in items]
    return bk.read(pl.DataFrame(lines, ["order_id", "date", "region", "item"], orient="row"), keep="region")


@pytest.mark.parametrize("by", ["2024-07-01", date(2024, 7, 1)])
def test_compare_tells_popularity_from_association(by):
    found = bk.compare(shop_with_a_change(0), by)
    findings = {(finding, "".join(sorted(left + right)), where) for finding, left, right, where in found[:, :4].rows()}
    assert findings == {("more popular", "a", "from 2024-07-01"), ("go together more", "cd", "from 2024-07-01")}
    assert (found["confidence"] > found["confidence_against"]).all()


def test_compare_counts_every_candidate_on_both_sides():
    baskets = shop_with_a_change(1, 900)
    everything = bk.compare(baskets, "region", ["n", "W"], everything=True)
    assert set(everything["finding"]) == {"no clear difference", "too thin to tell"}
    sides = {region: baskets.filter(pl.col("region") == region) for region in "NW"}
    for row in everything.rows(named=True):
        items = row["antecedent"] + row["consequent"]
        assert (row["count"], row["count_against"]) == (
            sides[row["where"]].count(items),
            sides[row["against"]].count(items),
        )
    assert set(bk.compare(baskets, "region", "S", everything=True)["where"]) == {"S", "not S"}


def test_a_thin_side_and_bad_sides():
    baskets = shop_with_a_change(2, 60)
    with pytest.warns(UserWarning, match="'N' is too thin to tell: it has 20 baskets"):
        assert set(bk.compare(baskets, "region", everything=True)["finding"]) == {"too thin to tell"}
    for arguments, message in [
        (["town"], "no column"),
        (["region", "E"], '"N", "S", "W"'),
        (["2030-01-01"], "does not divide"),
    ]:
        with pytest.raises(bk.SettingError, match=message):
            bk.compare(baskets, *arguments)


@pytest.mark.parametrize("statistic", [share, log_odds_ratio])
def test_the_variance_by_customer_agrees_with_a_loop(statistic):
    chance = random.Random(0)
    rows = [
        (chance.choice([None, *range(9)]), chance.randint(1, 3), ["z", *chance.sample("abc", 1 + order % 2)])
        for order in range(80)
    ]
    lines = [(order, customer, weight, item) for order, (customer, weight, items) in enumerate(rows) for item in items]
    baskets = bk.read(pl.DataFrame(lines, ["order_id", "customer", "n", "item"], orient="row"), weight="n")
    is_first = np.arange(80) % 3 == 0
    contrast = Contrast(
        baskets, is_first, Sets.from_lengths(np.array([2, 1, 1]), np.array([0, 1, 0, 1])), np.array([[0], [1], [2]])
    )
    first, second = (statistic(Counts(*counts)).slopes for counts in contrast.counts)
    influence = {}
    for order, (customer, weight, items) in enumerate(rows):
        counts = [{"a", "b"} <= set(items), "a" in items, "b" in items, 1]
        for copy in range(weight):
            cluster = (order, copy) if customer is None else customer
            influence[cluster] = influence.get(cluster, 0) + counts @ (first if is_first[order] else -second)
    wanted = sum(value**2 for value in influence.values())
    assert contrast._variance_by_customer(np.array([0]))(first, -second) == pytest.approx(wanted)


@pytest.mark.parametrize("part", [0.5, 0.1])
def test_random_splits_of_real_customers_show_no_difference(data_dir, part):
    lines = pl.read_csv(data_dir / "shop" / "online_retail.csv.gz", infer_schema=False).drop_nulls("CustomerID")
    lines = lines.select("InvoiceNo", "StockCode", pl.col("Quantity").cast(int), pl.col("CustomerID").rank("dense"))
    splits = {
        f"split {seed}": pl.lit(pl.Series(np.random.default_rng(seed).random(5000) < part)).gather("CustomerID")
        for seed in range(20)
    }
    baskets = bk.read(lines.with_columns(**splits), keep=list(splits))
    assert sum(len(bk.compare(baskets, split)) > 0 for split in splits) <= 2
