"""Asking about one product or category."""

import households
import numpy as np
import oracle
import polars as pl
import pytest

import basketry as bk
from basketry.analysis.pairs import pair_rules
from basketry.analysis.shop import open_shop
from basketry.patterns.pairs import pair_codes
from basketry.patterns.significance import corrections_of


@pytest.fixture(scope="module")
def shop():
    """A strong pair, and a weak one of cereal that a search of the whole shop cannot tell from chance."""
    rng = np.random.default_rng(0)
    baskets = [[f"filler {n}" for n in rng.choice(600, 3, replace=False)] for _ in range(6000)]
    for row in range(200):
        baskets[row][:2] = "left", "right"
    for row in range(2400, 2500):
        baskets[row][0] = "Flakes"
    for row in range(2490, 2590):
        baskets[row][1] = "Oat milk"
    products = pl.DataFrame({"item": ["Flakes", "Oat milk"], "department": "Food", "aisle": ["Cereal", "Dairy"]})
    return bk.read(baskets, products=products)


def pairs(table, sides=("first", "second")):
    return {frozenset(row) for row in table.select(sides).iter_rows()}


@pytest.mark.parametrize("about", ["Flakes", "cereal", "FOOD", ["Cereal", "Oat milk"]])
def test_the_candidates_are_narrowed_before_the_test(shop, about):
    wanted = frozenset(["Flakes", "Oat milk"])
    assert wanted not in pairs(bk.bundles(shop, None))
    assert pairs(bk.bundles(shop, about=about)) == {wanted}
    assert [set(items) for items in bk.themes(shop, about=about)["items"]] == [wanted]
    assert pairs(bk.bought_together(shop, about=about), ("item", "partner")) == {wanted}


@pytest.mark.parametrize("seed", range(5))
def test_the_candidates_are_all_the_pairs_with_the_subject(seed):
    baskets = oracle.random_baskets(seed, 200, 12, 4)
    items = sorted({item for basket in baskets for item in basket})
    subject = set(items[: seed + 1])
    shop = open_shop(baskets, about=list(subject))
    found = pair_rules(shop.baskets, shop.resources, 1, floor=1, subject=shop.subject)
    labels = shop.baskets.catalogue.labels
    counts = [(labels[a], labels[b], count) for a, b, count in zip(*pair_codes(found), found.counts, strict=True)]
    possible = [(a, b, oracle.count(baskets, {a, b})) for a in items for b in items if a != b and {a, b} & subject]
    assert sorted(counts) == [row for row in possible if row[2]]
    assert set(corrections_of(found)) == {len(possible)}


def test_one_product_gets_a_bundle_with_each_partner():
    baskets = [["tea", ["jam", "scones", "honey"][row % 3]] for row in range(150)]
    baskets += [[f"a{row % 17}", f"b{row % 19}"] for row in range(2000)]
    assert len(bk.bundles(baskets).filter((pl.col("first") == "tea") | (pl.col("second") == "tea"))) == 1
    table = bk.bundles(baskets, about="tea")
    assert len(table) == 3 and pairs(table) == {frozenset(["tea", other]) for other in ("jam", "scones", "honey")}


def test_pairs_that_share_a_product_each_get_their_own_sales(sample):
    baskets = bk.read(sample)
    table, lines = bk.bundles(baskets, about="Tea"), baskets.lines()
    assert len(table) == 2
    for first, second, sales in table["first", "second", "sales_together"].rows():
        both = lines.filter(pl.col("item").is_in([first, second])).filter(pl.len().over("basket") == 2)
        assert sales == pytest.approx(both["amount"].sum())


def test_only_the_subject_gets_lists_of_partners(sample):
    assert set(bk.bought_together(sample, about="Tea", fill=True)["item"]) == {"Tea"}
    assert bk.bought_together(sample, 1, about="Tea", wide=True)["item", "partner_1"].rows() == [("Tea", "Scones")]


@pytest.mark.parametrize("about", ["tea", "coffee"])
def test_substitutes_of_one_product(about):
    trips = [["bread", ["jam", "honey"][day // 2 % 2], ["tea", "coffee"][day % 2]] for day in range(32)]
    orders = [{"customer": who, "items": items} for who in range(20) for items in trips]
    whole, narrowed = bk.substitutes(orders), bk.substitutes(orders, about=about)
    assert len(whole) == 2
    assert narrowed.drop("adjusted_p").rows() == whole.filter(first="coffee").drop("adjusted_p").rows()


@pytest.mark.parametrize("about", ["printer", "ink"])
def test_what_comes_before_or_after_one_product(about):
    rows = households.strollers(0) + households.then("printer", "ink", range(160), range(300))
    rows += households.then("pram", "toy", range(200, 400), range(300))
    assert len(bk.bought_next(households.read(rows))) == 2
    assert bk.bought_next(households.read(rows), about=about)["first", "second"].rows() == [("printer", "ink")]


@pytest.mark.parametrize("seed", range(3))
def test_swapped_baskets_give_nothing_about_a_category(sample, seed):
    swapped = oracle.swapped(bk.read(sample), seed, within="1w")
    assert len(bk.bundles(swapped, about=["Tea", "Milk", "Beer"])) == 0


def test_a_wrong_name_gets_the_nearest(shop):
    with pytest.raises(bk.SettingError, match=r"No item or category 'cerael'.*Did you mean 'Cereal'"):
        bk.bundles(shop, about="cerael")
    with pytest.raises(bk.SettingError, match="names no product"):
        bk.bundles(shop, about=[])


def test_a_category_given_as_an_item_points_to_about(shop):
    with pytest.raises(bk.SettingError, match=r'It is a category.*about="Cereal".*level="aisle".*at_level'):
        bk.mine_rules(shop, antecedent="Cereal")


def test_a_product_asked_of_categories_is_told_why_it_is_missing(shop):
    with pytest.raises(bk.SettingError, match='The items here are the categories of "aisle"'):
        bk.bundles(shop.at_level("aisle"), about="Flakes")


@pytest.mark.filterwarnings("ignore:Left out")
def test_a_charge_that_is_asked_about_names_the_option_that_keeps_it():
    baskets = [["tea", "Postage"]] * 30 + [["jam", "bread"]] * 30
    with pytest.raises(bk.SettingError, match=r"only charges.*keep_fees=True"):
        bk.bundles(baskets, about="Postage")
    assert len(bk.bundles(baskets, about="Postage", keep_fees=True)) == 1
