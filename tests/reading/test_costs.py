"""Unit costs in order lines and in tables of products."""

import pickle

import polars as pl
import pytest

import basketry as bk

LINES = pl.DataFrame(
    [
        (1, "ann", "tea", 2, 3.0),
        (1, "ann", "jam", 1, 4.0),
        (1, "ann", "tea", 1, 3.0),
        (2, "bob", "tea", 1, 2.0),
        (2, "bob", "pot", 3, 9.0),
        (2, "bob", "egg", 1, 1.0),
    ],
    ["order", "customer", "item", "quantity", "price"],
    orient="row",
)
PRODUCTS = pl.DataFrame({"item": ["tea", "jam", "pot"], "aisle": ["a", "a", "b"], "unit_cost": [2.5, 0.1, None]})
COSTED = LINES.join(PRODUCTS["item", "unit_cost"], on="item", how="left", maintain_order="left")
MARGINS = {"egg": None, "jam": 3.9, "pot": None, "tea": 1.0}


def margins(baskets):
    return dict(baskets.products["item", "margin"].rows())


@pytest.mark.parametrize("name", ["unit_cost", "Cost", "Cost per item", "Cost Price", "Einkaufspreis", "landed"])
def test_costs_come_from_the_lines_or_the_product_table(name):
    options = {"cost": name} if name == "landed" else {}
    in_table = {"products": PRODUCTS.rename({"unit_cost": name}), **options}
    for baskets in (
        bk.read(COSTED.rename({"unit_cost": name}), **options),
        bk.read(LINES, **in_table),
        bk.read(bk.read(LINES), **in_table),
    ):
        assert any(f'cost="{name}"' in note for note in baskets.notes)
        assert 'No margin is counted for 2 products with no cost or no price: "egg", "pot".' in baskets.notes
        assert margins(baskets) == margins(pickle.loads(pickle.dumps(baskets))) == MARGINS
        assert baskets.lines()["cost"].to_list() == [0.1, 2.5, None, None, 2.5]
        assert margins(bk.read(baskets.lines(), amount="amount")) == MARGINS


def test_costs_as_people_type_them(tmp_path):
    (tmp_path / "costs.csv").write_text("Item;Purchase price\nTEA;2,50 €\njam ;0,10 €\npot;n/a\ntea;\nfig;ask\n")
    LINES.write_csv(tmp_path / "lines.csv")
    assert margins(bk.read(tmp_path / "lines.csv", products=tmp_path / "costs.csv")) == MARGINS


def test_they_follow_filters_exclusions_and_levels():
    baskets = bk.read(LINES, products=PRODUCTS)
    assert margins(baskets[1:]) == {"egg": None, "pot": None, "tea": -0.5}
    assert margins(baskets.at_level("aisle")) == {"a": 4.9, "b": None, "egg": None}
    assert margins(baskets.relabel({"pot": "tea"}))["tea"] == 1.0
    assert margins(bk.read(bk.read(LINES)[1:], products=PRODUCTS, exclude="egg")) == {"pot": None, "tea": -0.5}


@pytest.mark.parametrize("is_in_lines", [False, True])
def test_a_reversed_sale_and_a_line_with_no_price_cost_nothing_but_a_gift_does(is_in_lines):
    more = [(3, "ann", "jam", -1, 4.0), (4, "cy", "tea", 5, None), (5, "cy", "tea", 1, 0.0), (6, "cy", "tea", -4, 3.0)]
    lines = pl.concat([LINES, pl.DataFrame(more, LINES.schema, orient="row")])
    costed = lines.join(PRODUCTS, on="item", how="left", maintain_order="left")
    baskets = bk.read(costed) if is_in_lines else bk.read(lines, products=PRODUCTS)
    assert margins(baskets) == MARGINS | {"jam": 0, "tea": -1.5}
    assert any("1 line that lacked a cost or a price" in note for note in baskets.notes)


def test_the_lines_own_costs_come_first_unless_the_table_is_named():
    lines = LINES.with_columns(cost=pl.when(pl.col("item") != "jam").then(1.0))
    assert margins(bk.read(lines, products=PRODUCTS)) == {"egg": 0, "jam": 3.9, "pot": 24, "tea": 7}
    assert margins(bk.read(lines, products=PRODUCTS, cost="unit_cost")) == MARGINS
    assert margins(bk.read(lines, products=PRODUCTS, cost="cost"))["jam"] is None
    assert "margin" not in bk.read(lines, products=PRODUCTS, cost=False).products


@pytest.mark.parametrize("name", ["cost", "Total cost"])
def test_the_cost_of_a_whole_line_is_not_multiplied(name):
    more = pl.DataFrame([(3, "cy", "tea", 3, 2.5, 2.5)], COSTED.schema, orient="row")
    lines = pl.concat([COSTED, more]).with_columns((pl.col("unit_cost") * pl.col("quantity")).alias(name))
    assert margins(bk.read(lines.drop("unit_cost"))) == MARGINS


@pytest.mark.parametrize("cost", [pl.col("price") * pl.col("quantity"), pl.lit("1,250")])
def test_a_usual_name_alone_gives_no_wrong_margin_and_stops_no_sales(cost):
    baskets = bk.read(LINES.with_columns(cost.alias("Total cost")))
    assert baskets.money.sum() == 43 and "margin" not in baskets.products
    assert any("was not taken for costs" in note for note in baskets.notes)


def test_faults_in_a_column_that_was_named():
    twice = pl.concat([PRODUCTS, PRODUCTS[:1].with_columns(unit_cost=2.0)])
    with pytest.raises(bk.InputError, match='"tea" more than one cost'):
        bk.read(LINES, products=twice, cost="unit_cost").lines()
    with pytest.raises(bk.InputError, match='No column "spent"'):
        bk.read(LINES, products=PRODUCTS, cost="spent")
    assert any("no prices were read" in note for note in bk.read(COSTED.drop("price"), cost="unit_cost").notes)


def test_files_of_which_only_some_have_costs_are_still_read_together(tmp_path):
    COSTED[:3].write_csv(tmp_path / "a.csv")
    LINES[3:].write_csv(tmp_path / "b.csv")
    assert bk.read(str(tmp_path / "*.csv")).products.columns == ["item", "baskets", "sales"]


@pytest.mark.parametrize("total", ["Ext Price", "Ext. Amount", "Extended Amount", "row_total"])
def test_the_short_headings_of_line_totals_and_line_costs(read_text, total):
    baskets = read_text(f"Order,Item,Qty,{total},Ext Cost\n1,Tea,2,7.00,4.00\n1,Jam,1,4.50,3.00\n2,Tea,3,9.00,6.00\n")
    assert baskets.money.sum() == 20.5
    assert baskets.lines()["cost"].to_list() == [3, 2, 2]
