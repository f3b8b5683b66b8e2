"""The columns of `Baskets.products` about customers."""

import itertools

import households
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import basketry as bk
from basketry._util.survival import kaplan_meier


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9), st.booleans()), min_size=1, max_size=40))
def test_kaplan_meier_is_that_of_the_definition(rows):
    shares, medians = kaplan_meier(*map(np.array, zip(*rows, strict=True)), 5)
    for group in range(5):
        share, median = households.kaplan_meier([(wait, happened) for own, wait, happened in rows if own == group])
        assert shares[group] == pytest.approx(share)
        assert (None if np.isnan(medians[group]) else medians[group]) == median


@given(households.small_histories)
def test_a_rate_is_at_least_the_share_seen_and_a_gap_is_one_that_was_seen(rows):
    rows = rows + [(who, 0, "z") for who in range(6, 6 + 3 * len(rows))]  # Nobody then passes for a shared account.
    bought = households.days_bought(rows)
    for item, _, customers, rate, gap in households.read(rows).products.rows():
        histories = [days for (_, own), days in bought.items() if own == item]
        gaps = [later - day for days in histories for day, later in itertools.pairwise(days)]
        assert customers == len(histories)
        assert sum(len(days) > 1 for days in histories) / customers <= (rate or 0) <= 1
        assert gap in (gaps or [None])


def test_those_who_had_no_time_to_return_lower_nothing():
    early = households.then("soap", "soap", range(100), range(200), share=0.6, waits=(30, 30))
    late = [(who, 364 - who % 20, "soap") for who in range(100, 1000)]
    products = households.read([*early, *late, (0, 364, "new"), (1, 5, "kettle")]).products
    assert products.drop("baskets").rows() == [
        ("kettle", 1, 0, None),
        ("new", 1, None, None),
        ("soap", 1000, pytest.approx(0.6), 30),
    ]


def test_two_baskets_on_one_day_are_no_return_and_a_category_pools_its_products():
    rows = [(who, day, item) for who in range(9) for day, item in [(0, "tea"), (7, "cola"), (20, "jam")]]
    lines = households.frame(rows)
    twice = pl.concat([lines, lines.with_columns(pl.col("order_id") + " again")])
    baskets = bk.read(twice, products=[{"item": item, "aisle": "drinks"} for item in ("tea", "cola")])
    assert baskets.products["repeat_rate"].to_list() == [0, None, 0]
    assert baskets.at_level("aisle").products.row(0) == ("drinks", 36, 9, 1, 7)


def test_without_customers_or_readable_times_the_columns_are_absent():
    lines = households.frame(households.strollers(0, 10, 50))
    unclear = lines.with_columns(date=pl.format("0{}/03/2024", pl.col("date").dt.weekday()))
    for data in (lines.drop("customer"), lines.drop("date"), unclear):
        assert bk.read(data).products.columns == ["item", "baskets"]
