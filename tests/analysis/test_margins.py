"""Bundles, themes and the report, with costs and losses."""

import polars as pl
import pytest

import basketry as bk
from basketry.analysis.bundles import bundle_notes

#: Each group's products go together. Each product has a price and a cost.
GROUPS = [
    {"tv": (100, 99), "cable": (50, 49.5), "stand": (60, 59)},
    {"tea": (4, 1), "jam": (6, 3), "bun": (1, 0.9)},
    {"ink": (30, 31), "pen": (20, 21.12), "nib": (20, 25)},
    {"wax": (9, None), "rag": (8, None), "mop": (7, None)},
]


def shop(n_products):
    """For each group: 40 baskets with all of its first so many products, and 10 with each alone."""
    baskets = [list(group)[:n_products] for group in GROUPS] * 40
    baskets += [[item] for group in GROUPS for item in list(group)[:n_products]] * 10
    money = {item: pair for group in GROUPS for item, pair in group.items()}
    rows = [(order, item, *money[item]) for order, basket in enumerate(baskets) for item in basket]
    return pl.DataFrame(rows, {"order": int, "item": str, "price": float, "cost": float}, orient="row")


def test_bundles_rank_by_margin_and_say_what_a_discount_would_cost():
    assert bk.bundles(shop(2).drop("cost"))["second"].to_list() == ["tv", "ink", "wax", "jam"]
    found = bk.bundles(shop(2), discount=0.2)
    names = ["second", "sales_together", "margin_together", "open_margin", "discount_cost", "break_even_baskets"]
    assert found.select(names).rows() == [
        ("jam", 400, 240, 30, 80, 20),  # Each further basket leaves 6 - 2.
        ("tv", 6000, 60, 10, 1200, None),
        ("ink", 2000, pytest.approx(-84.8), -10, 400, None),
        ("wax", 680, None, None, 136, None),
    ]
    assert "20% off" in bundle_notes(found, 0.2)[-1] and "not a forecast" in bundle_notes(found)[-1]
    with pytest.raises(bk.SettingError, match="discount"):
        bk.bundles(shop(2), discount=10)


def test_a_product_that_mostly_loses_is_not_ranked_by_its_few_gains():
    lines = shop(2).drop_nulls().with_columns(made=pl.col("price") - pl.col("cost"))
    lines = lines.with_columns(made=pl.when(pl.col("order") == 2).then(500).otherwise("made"))
    last = bk.bundles(bk.read(lines["order", "item", "made"], amount="made")).row(-1, named=True)
    assert (last["second"], last["open_value"]) == ("ink", -10) and last["cautious_value"] < 0


def test_themes_rank_by_margin():
    found = bk.themes(shop(3))
    assert found["sales"].to_list() == [440, 8400, 2800, 960]
    assert found["margin"].to_list() == [pytest.approx(244), 100, pytest.approx(-284.8), None]
    assert bk.themes(shop(3), n=1).equals(found[:1])


def test_the_report_speaks_of_margin(tmp_path):
    bk.write_report(shop(2), tmp_path / "report.html", currency="£")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for words in [
        "is the margin on the 3 costed pairs",
        "sold for £400, with a margin of £240",
        "sold for £2,000, at a loss of £85",
        "would have cost £40 on the 40 baskets with both, which is the margin of 8 more like them",
        "not a forecast",
    ]:
        assert words in page
    assert page.index("margin of £240") < page.index("margin of £60") < page.index("loss of £85")
