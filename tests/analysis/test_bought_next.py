"""What customers go on to buy."""

import functools
import itertools
import random
import re
import tracemalloc

import households
import numpy as np
import oracle
import polars as pl
import pytest
from households import strollers, then
from hypothesis import assume, given
from hypothesis import strategies as st

import basketry as bk
from basketry.analysis.habits.followers import follow
from basketry.analysis.habits.windows import Windows
from basketry.cli import main
from basketry.data.purchases import purchases_of
from basketry.data.visits import Visits
from basketry.engine.match.first_purchases import count_followers

YEAR = range(365)


@functools.cache
def background():
    return strollers(0)


def pairs_in(rows, **settings):
    return bk.bought_next(households.read(background() + rows), **settings)


def kinds_of(table):
    return {(first, second): kind for first, second, kind in table.select("first", "second", "kind").rows()}


@given(households.small_histories, st.integers(1, 20))
def test_the_counts_are_those_of_the_definition(rows, days):
    data = households.read(rows)._data
    purchases = purchases_of(data, Visits.of(data.sets.size, data.times(), data.customers()))
    windows, items = Windows(purchases, days), np.arange(len(data.catalogue))
    windows.firsts = items
    rates = windows.rates(windows.first_bought(items), len(items))
    observed, expected = count_followers(windows.timelines, windows.first_bought(items), rates, 2 * len(items))

    firsts = {key: each[0] for key, each in households.days_bought(rows).items()}
    names = dict(zip(data.customers(), data.column("customer"), strict=True))
    opening, last_day = np.datetime64(households.OPENING).astype(int), max(day for _, day, _ in rows)
    visits = [
        (int(names[who][1:]), day - opening) for who, day in zip(purchases.customers, purchases.days, strict=True)
    ]
    for (one, first), (other, second) in itertools.permutations(enumerate(data.catalogue.labels), 2):
        waits, chance = [], 0
        for who in range(6):
            start, stop = firsts.get((who, first), np.inf), firsts.get((who, second), np.inf)
            if start < stop:
                waits.append((stop - start, True) if stop <= start + days else (min(days, last_day - start), False))
                for visit, (owner, day) in enumerate(visits):
                    if owner == who and start < day <= min(stop, start + days):
                        size = len({item for *key, item in rows if key == [who, day]})
                        chance += size * rates[windows.timelines.strata[visit], other]
        found = follow(windows, one, other, rates[:, other])
        assert found.customers == observed[2 * one : 2 * one + 2, other].sum() == sum(went for _, went in waits)
        assert [found.expected, expected[2 * one : 2 * one + 2, other].sum()] == pytest.approx([chance] * 2, abs=1e-4)
        assert found.rate == pytest.approx(households.kaplan_meier(waits)[0])


@given(households.small_histories)
def test_the_rates_give_each_item_its_first_purchases(rows):
    data = households.read(rows)._data
    purchases = purchases_of(data, Visits.of(data.sets.size, data.times(), data.customers()))
    windows, items = Windows(purchases, 5), np.arange(len(data.catalogue))
    assume(len(purchases.days) > 1)
    rates, sizes = windows.rates(windows.first_bought(items), len(items)), windows.timelines.sizes
    for item in items:
        bought = {purchases.buyers[each]: purchases.first_visits[each] for each in purchases.histories_of(item)}
        later = [
            visit for visit in range(1, len(sizes)) if purchases.customers[visit - 1] == purchases.customers[visit]
        ]
        at_risk = [visit for visit in later if visit <= bought.get(purchases.customers[visit], np.inf)]
        expected = sum(sizes[visit] * rates[windows.timelines.strata[visit], item] for visit in at_risk)
        assert expected == pytest.approx(len(set(later) & set(bought.values())))


def test_a_planted_order_is_found_with_its_direction_rate_and_wait():
    others = [(who, who * 7 % 365, "ink") for who in range(200, 230)]
    (row,) = pairs_in(then("printer", "ink", range(160), range(300)) + others).iter_rows(named=True)
    assert (row["first"], row["second"], row["kind"], row["customers"], row["other_way"]) == (
        "printer", "ink", "order", 80, 0
    )  # fmt: skip
    assert row["rate"] == pytest.approx(0.5)
    assert 18 <= row["median_days"] <= 22
    assert 0.03 < row["usual_rate"] < 0.12
    assert row["expected"] < 12 and row["adjusted_p"] < 1e-20


def test_windows_that_the_end_cuts_short_do_not_lower_the_rate():
    rows = then("printer", "ink", range(100), range(300)) + then("printer", "ink", range(100, 400), range(356, 365))
    assert pairs_in(rows).select("customers", "rate").row(0) == (50, pytest.approx(0.5))


def test_a_shared_taste_is_no_order_though_one_item_is_bought_far_more_often():
    chance = random.Random(0)
    rows = [
        (who, day, item)
        for who in range(150)
        for start in [chance.randrange(300)]
        for day in range(start, 365, 5)
        for item, share in [("cat food", 0.6), ("litter", 0.15)]
        if chance.random() < share
    ]
    table = pairs_in(rows)
    assert kinds_of(table) == {("cat food", "litter"): "shared taste", ("litter", "cat food"): "shared taste"}
    assert table["customers"].to_list() == table["other_way"].to_list()[::-1]


def test_old_habits_that_look_like_first_purchases_make_no_finding():
    chance = random.Random(0)
    rows = [
        (who, day, item)
        for who in range(100)
        for day in YEAR[::3]
        for item, share in [("cat food", 0.6), ("litter", 0.15)]
        if chance.random() < share
    ]
    assert pairs_in(rows).is_empty()


def test_seasons_and_newcomers_make_no_finding():
    chance, visits = random.Random(0), sorted({(who, day) for who, day, _ in background()})
    seasons = [("sun hat", range(150, 200)), ("raincoat", range(190, 240))]
    rows = [(who, day, item) for who, day in visits for item, days in seasons if day in days and chance.random() < 0.2]
    newcomers = [(400 + who, day + who, item) for who, day, item in strollers(1, 250, 100)]
    assert pairs_in(rows + newcomers).is_empty()


def test_a_new_code_for_an_old_product_is_left_out():
    rows = [
        (who, day, "tea 80s" if day < 200 else "tea 100s") for who in range(100) for day in range(100 + who, 365, 20)
    ]
    assert pairs_in(rows).is_empty()
    assert kinds_of(pairs_in(rows + [(who, 200 + who % 160, "tea 80s") for who in range(100, 400)])).keys() == {
        ("tea 80s", "tea 100s")
    }


def test_it_works_across_categories_and_at_their_level():
    rows = then("printer", "ink", range(100), range(300)) + then("tent", "stove", range(100, 200), range(300))
    aisles = {"printer": "office", "ink": "office", "tent": "camping", "stove": "cooking"}
    baskets = households.read(background() + rows, products=[{"item": each, "aisle": aisles[each]} for each in aisles])
    assert len(bk.bought_next(baskets)) == 2 and len(bk.bought_next(baskets, n=1)) == 1
    assert bk.bought_next(baskets, across="aisle").select("first", "second_category").rows() == [("tent", "cooking")]
    assert kinds_of(bk.bought_next(baskets.at_level("aisle"))) == {("camping", "cooking"): "order"}
    assert bk.bought_next(oracle.swapped(baskets, 0, within="1w")).is_empty()


def test_a_mistyped_year_is_not_the_end_of_the_data():
    rows = then("printer", "ink", range(200), YEAR)
    with pytest.warns(UserWarning, match="1 basket with a date far from"):
        assert pairs_in([*rows, (1, 3000, "item 1")]).equals(pairs_in(rows))


def test_the_memory_that_a_refusal_names_is_enough_and_is_kept_to():
    baskets = households.read(background() + then("printer", "ink", range(100), range(300)))
    usual = bk.bought_next(baskets)
    with pytest.raises(bk.TooManyResults) as refusal:
        bk.bought_next(baskets, max_memory="1 MB")
    megabytes = int(re.search(r"(\d+) MB", str(refusal.value))[1])
    tracemalloc.start()
    tight, peak = bk.bought_next(baskets, max_memory=f"{megabytes} MB"), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < megabytes * 1e6
    assert tight.select(pl.exclude(pl.Float64)).equals(usual.select(pl.exclude(pl.Float64)))


def test_it_says_what_the_data_lacks():
    lines = households.frame(strollers(0, 30, 70))
    for data, message in [
        (lines.drop("customer"), "customer="),
        (lines.drop("date"), "time="),
        (lines.with_columns(customer="order_id"), "No customer has two baskets"),
        (lines, "covers 70 days, and days=60 needs at least 81"),
    ]:
        with pytest.raises(bk.InputError, match=message):
            bk.bought_next(data)
    with pytest.raises(bk.SettingError, match="days must be a whole number"):
        bk.bought_next(lines, days=0)
    assert bk.bought_next(lines, days=23).schema == pairs_in(then("printer", "ink", range(100), range(300))).schema


def test_the_command(tmp_path, capsys):
    households.frame(background() + then("printer", "ink", range(100), range(300))).write_csv(tmp_path / "orders.csv")
    main(["bought-next", str(tmp_path / "orders.csv"), "--days", "40"])
    assert capsys.readouterr().out.splitlines()[1].startswith("printer,ink,50,")


def test_a_supermarkets_nappies_lead_to_wipes(journey):
    assert ("BABY DIAPERS", "BABY WIPES") in kinds_of(bk.bought_next(journey.at_level("product_type"), n=20))


def test_a_few_customers_who_came_back_are_not_said_to_have_one_basket():
    dates = ["2024-01-01", "2024-01-01", "2024-01-05", "2024-01-02", "2024-01-02", "2024-01-09"]
    lines = {"order_id": [1, 1, 2, 3, 3, 4], "customer": list("aaabbb"), "date": dates, "item": list("xyzxyz")}
    with pytest.raises(bk.InputError, match="too few customers"):
        bk.bought_next(pl.DataFrame(lines))
