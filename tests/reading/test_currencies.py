"""The currency that order lines state, in a column or in their prices."""

import polars as pl
import pytest

import basketry as bk
from basketry.data.money import currencies_of


def orders(tmp_path, text, name="orders.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


@pytest.mark.parametrize(
    ("price", "currencies"),
    [("£2.50", ["£"]), ("2,50 €", ["€"]), ("R$ 2,50", ["R$"]), ("CHF 2.50", ["CHF"]), ("2.50 each", []), ("2.50", [])],
)
def test_a_sign_in_the_prices(tmp_path, price, currencies):
    baskets = bk.read(orders(tmp_path, f"order;item;price\n1;tea;{price}\n1;jam;NAN\n2;tea;{price}\n"))
    assert (currencies_of(baskets._data), baskets.money.sum()) == (currencies, 5)


def test_a_column_wins_over_signs_and_follows_its_baskets(tmp_path):
    text = "order,item,price,Currency\n1,tea,$2,CAD\n1,jam,$3,\n2,tea,$2,USD\n"
    baskets = bk.read(orders(tmp_path, text), keep="Currency")
    assert currencies_of(baskets._data) == ["CAD", "USD"]
    assert currencies_of(baskets.filter(pl.col("Currency") == "CAD").without("tea")._data) == ["CAD"]


def test_files_of_which_only_one_has_the_column_are_read_together(tmp_path):
    one = orders(tmp_path, "order,item,price,currency\n1,tea,2,EUR\n1,jam,3,EUR\n", "one.csv")
    other = orders(tmp_path, "order,item,price\n2,tea,2\n2,jam,3\n", "other.csv")
    baskets = bk.read([one, other])
    assert (currencies_of(baskets._data), baskets.money.sum()) == ([], 10)
