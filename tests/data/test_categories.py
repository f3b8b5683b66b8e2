"""Categories as paths, and the names that are built from them."""

import polars as pl
import pytest

import basketry as bk

PRODUCTS = pl.DataFrame(
    [
        (1, "Food", "Hot dogs", "Premium", "1 lb", "Acme"),
        (2, "Food", "Hot dogs", "Premium", "2 lb", "Acme"),
        (3, "Food", "Ice cream", "Premium", "1 l", "Polar"),
        (4, "Food", "Eggs", "Large eggs", "12", "Acme"),
        (5, "Drinks", "Other", "Mixers", None, "Acme"),
        (6, "Food", "Other", "Pickles", None, "Acme"),
        (7, None, None, None, None, None),
    ],
    ["product_id", "department", "category", "product_type", "package_size", "brand"],
    orient="row",
)
LEVELS = ["department", "category", "product_type"]
LINES = pl.DataFrame(
    [(order, product) for order in range(40) for product in ([1, 3, 7], [2, 4], [5, 6])[order % 3]],
    ["order_id", "product_id"],
    orient="row",
)


def read(**options):
    return bk.read(LINES, products=PRODUCTS, category=LEVELS, **options)


def names(baskets):
    return dict(baskets.products["id", "item"].rows())


def test_namesakes_under_different_parents_stay_apart():
    types = {"Premium (Hot dogs)": 27, "Premium (Ice cream)": 14, "Large eggs": 13, "Mixers": 13, "Pickles": 13}
    for baskets in (read(level="product_type"), read().at_level("product_type")):
        assert dict(baskets.products["item", "baskets"].rows()) == types | {"7": 14}
    assert {"Other (Drinks)", "Other (Food)"} < set(read(level="category").products["item"])


def test_across_takes_namesakes_for_different_categories(tmp_path):
    rules = bk.mine_rules(read(), min_count=5, across="category")
    assert ([5], [6]) in rules.to_polars(ids=True)["antecedent", "consequent"].rows()
    rules.save(tmp_path / "rules.parquet")
    assert "Other (Food)" in bk.load(tmp_path / "rules.parquet").to_polars(flat=True)["consequent_category"]


def test_a_level_that_cuts_across_another_is_not_divided_by_it():
    products = pl.DataFrame({"product_id": [1, 2, 3, 4], "aisle": list("aabb"), "brand": list("xyxy")})
    baskets = bk.read(LINES.filter(pl.col("product_id") < 5), products=products, category=["aisle", "brand"])
    assert sorted(baskets.at_level("brand").products["item"]) == ["x", "y"]


def test_codes_are_named_after_their_categories_and_what_tells_namesakes_apart():
    assert names(read()) == {
        1: "Hot dogs: Premium, 1 lb (1)",
        2: "Hot dogs: Premium, 2 lb (2)",
        3: "Ice cream: Premium (3)",
        4: "Large eggs (4)",
        5: "Other: Mixers (5)",
        6: "Other: Pickles (6)",
        7: "7",
    }
    assert sorted(read(label=False).products["item"]) == list(range(1, 8))
    assert bk.mine_rules(read(), min_count=5, antecedent=4).to_polars(ids=True)["consequent"].to_list() == [[2]]


def test_a_built_name_does_not_depend_on_what_else_was_sold():
    baskets = bk.read(LINES.filter(pl.col("product_id") != 2), products=PRODUCTS, category=LEVELS)
    assert names(baskets)[1] == names(read())[1]


def test_names_are_built_from_the_categories_of_order_lines():
    lines = LINES.join(PRODUCTS, on="product_id")
    assert names(bk.read(lines, category=LEVELS))[3] == "Ice cream: Premium (3)"


def test_words_stay_as_they_are():
    baskets = bk.read([["tea", "7up"]], products=pl.DataFrame({"item": ["tea", "7up"], "aisle": "Drinks"}))
    assert list(baskets.products["item"].sort()) == ["7up", "tea"]


@pytest.mark.parametrize("is_joined", [False, True])
def test_a_label_of_several_columns(is_joined):
    label = ["brand", "product_type", "package_size"]
    baskets = bk.read(LINES.join(PRODUCTS, on="product_id"), label=label) if is_joined else read(label=label)
    assert [names(baskets)[code] for code in (1, 5, 7)] == ["Acme, Premium, 1 lb", "Acme, Mixers", "7"]


@pytest.mark.parametrize(("n_others", "is_named_so"), [(0, True), (2, False)])
def test_a_theme_takes_a_categorys_name_only_if_that_covers_it(n_others, is_named_so):
    items = ["Oolong", "Assam", "Sencha", "Rooibos", "Matcha"]
    products = pl.DataFrame({"item": items, "aisle": ["Loose tea"] * (5 - n_others) + ["Gifts"] * n_others})
    baskets = [items] * 50 + [
        [f"{kind}{row % n}" for kind, n in zip("abcde", (7, 11, 13, 17, 19), strict=True)] for row in range(999)
    ]
    (name,) = bk.themes(bk.read(baskets, products=products))["name"]
    assert (name == "Loose tea") == is_named_so
