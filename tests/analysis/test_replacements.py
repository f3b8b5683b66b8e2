"""Item codes that take over from others."""

from datetime import date, timedelta

import numpy as np
import pytest

import basketry as bk
from basketry.analysis.replacements import is_replaced
from basketry.analysis.shop import open_shop


def replaced(old_share, new_share, *, is_dated=True):
    """Whether "new" replaces "old", and the reverse, given each one's share of the baskets on each of 200 days."""
    generator, orders = np.random.default_rng(0), []
    for day in np.arange(200).repeat(20).tolist():
        shares = {"bread": 1, "old": old_share(day), "new": new_share(day)}
        orders.append({"items": [item for item, share in shares.items() if generator.random() < share]})
        if is_dated:
            orders[-1]["date"] = date(2025, 1, 1) + timedelta(day)
    shop = open_shop(bk.read(orders))
    codes = np.array([shop.baskets.catalogue.find(item) for item in ("old", "new")])
    return is_replaced(shop, codes, codes[::-1]).tolist()


@pytest.mark.parametrize("change", [10, 100, 190])
def test_a_successor_is_found_whenever_it_came(change):
    assert replaced(lambda day: 0.2 * (day < change), lambda day: 0.2 * (day >= change)) == [True, False]


def test_old_stock_may_sell_beside_the_new_for_a_month():
    assert replaced(lambda day: np.interp(day, [85, 115], [0.2, 0]), lambda day: 0.2 * (day > 85)) == [True, False]


@pytest.mark.parametrize(
    ("old_share", "new_share"),
    [
        pytest.param(lambda day: 0.2, lambda day: 0.2, id="both all along"),
        pytest.param(lambda day: 0.2, lambda day: 0.2 * (day >= 190), id="a late launch"),
        pytest.param(lambda day: 0.2 * (day < 10), lambda day: 0.2, id="an early end"),
        pytest.param(lambda day: 0.002 * (day < 190), lambda day: 0.2 * (day >= 190), id="too rare to be missed"),
        pytest.param(lambda day: 0.2 * (day // 7 % 2), lambda day: 0.2 * (1 - day // 7 % 2), id="weeks in turn"),
    ],
)
def test_what_is_no_replacement(old_share, new_share):
    assert replaced(old_share, new_share) == [False, False]


def test_without_dates_nothing_is_replaced():
    assert replaced(lambda day: 0.2 * (day < 100), lambda day: 0.2 * (day >= 100), is_dated=False) == [False, False]
