"""The chance of buying again."""

import functools
import random
import re
import tracemalloc
from datetime import timedelta

import households
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

import basketry as bk
from basketry.cli import main
from basketry.data.purchases import purchases_of
from basketry.data.visits import Visits
from basketry.recommend.repurchase.snapshot import Snapshot

LAST_DAY = 279


@functools.cache
def weekly_shop():
    """Customers who come weekly until they leave, and buy each of their own items at its own rate."""
    chance = random.Random(0)
    return [
        (who, day, f"item {item}")
        for who in range(300)
        for leaves in [chance.randrange(60, 900)]
        for item in chance.sample(range(60), 12)
        for rate in [chance.random() ** 3]
        for day in range(who % 7, min(leaves, LAST_DAY + 29), 7)
        if chance.random() < rate
    ]


@functools.cache
def past():
    return households.read([row for row in weekly_shop() if row[1] <= LAST_DAY])


@functools.cache
def every_row():
    return bk.repurchases(past(), n=None)


def outcomes_of(table, rows, last_day=LAST_DAY):
    bought = {(f"c{who}", item) for who, day, item in rows if last_day < day <= last_day + 28}
    return np.array([pair in bought for pair in table.select("customer", "item").rows()])


def snapshot_of(rows, day):
    data = households.read(rows)._data
    purchases = purchases_of(data, Visits.of(data.sets.size, data.times(), data.customers()))
    snapshot = Snapshot(purchases, int(np.datetime64(households.OPENING).astype(int)) + day, 7)
    names = dict(zip(data.customers(), data.column("customer"), strict=True))
    pairs = [(names[purchases.buyers[each]], data.catalogue.labels[purchases.items[each]]) for each in snapshot.begun]
    order = sorted(range(len(pairs)), key=pairs.__getitem__)
    return snapshot, snapshot.begun[order], sorted(pairs)


@given(households.small_histories, st.integers(0, 40))
def test_a_snapshot_knows_nothing_of_later_days(rows, day):
    rows = [(0, 0, "a"), *rows]
    whole, histories, pairs = snapshot_of(rows, day)
    cut, cut_histories, cut_pairs = snapshot_of([row for row in rows if row[1] <= day], day)
    assert pairs == cut_pairs
    assert whole.features(histories) == pytest.approx(cut.features(cut_histories), abs=1e-4)
    bought = {(f"c{who}", item) for who, later, item in rows if day < later <= day + 7}
    assert whole.outcomes(histories).tolist() == [pair in bought for pair in pairs]


def test_each_tenth_of_the_chances_comes_true():
    chances, outcomes = every_row()["chance"].to_numpy(), outcomes_of(every_row(), weekly_shop())
    assert np.all(np.diff(chances) <= 0)
    for tenth in np.array_split(np.arange(len(chances)), 10):
        assert chances[tenth].mean() == pytest.approx(outcomes[tenth].mean(), abs=0.06)


def test_it_learns_a_fixed_cycle_that_counts_alone_would_miss():
    rows = [(who, day, "filters") for who in range(300) for day in range(who % 84, 500, 84)]
    table = bk.repurchases(households.read([row for row in rows if row[1] <= 450]))
    assert average_precision_score(outcomes_of(table, rows, 450), table["chance"]) > 0.97
    assert table.last_window.average_precision > 0.97 > 0.6 > table.last_window.commonest_average_precision


def test_the_rows_are_every_customers_items_with_their_past():
    wanted = {}
    for (who, item), days in households.days_bought(row for row in weekly_shop() if row[1] <= LAST_DAY).items():
        gap = (days[-1] - days[0]) / (len(days) - 1) if len(days) > 1 else None
        wanted[f"c{who}", item] = [len(days), households.OPENING + timedelta(days[-1]), gap]
    assert {(who, item): rest for who, item, _, *rest in every_row().rows()} == wanted


def test_the_last_window_is_judged_by_a_model_that_never_saw_it():
    earlier = bk.repurchases(households.read([row for row in weekly_shop() if row[1] <= LAST_DAY - 28]), n=None)
    outcomes, last = outcomes_of(earlier, weekly_shop(), LAST_DAY - 28), every_row().last_window
    assert (last.end - last.start, last.end) == (timedelta(27), households.OPENING + timedelta(LAST_DAY))
    assert (last.pairs, last.share_bought) == (len(earlier), outcomes.mean())
    assert last.average_precision == pytest.approx(average_precision_score(outcomes, earlier["chance"]), abs=1e-6)
    assert f"{last.commonest_average_precision:.3f} for the customer's commonest" in repr(every_row())
    assert "personal data" in every_row()._repr_html_()


def test_rows_are_chosen_without_changing_any_chance():
    items, everyone = ["item 1", "item 2", "item 3"], every_row()
    with pytest.warns(UserWarning, match='1 customer: "nobody"'):
        some = bk.repurchases(past(), customers=["c3", "c4", "nobody"])
    for found, wanted in [
        (some, everyone.filter(pl.col("customer").is_in(["c3", "c4"]))),
        (
            bk.repurchases(past(), n=50, k=1, among=items),
            everyone.filter(pl.col("item").is_in(items)).unique("customer", keep="first", maintain_order=True).head(50),
        ),
    ]:
        assert found.drop("chance").equals(wanted.drop("chance"))
        assert found["chance"].to_list() == pytest.approx(wanted["chance"].to_list(), abs=1e-6)
    assert bk.repurchases(past(), among=[]).schema == everyone.schema


@pytest.mark.parametrize(("item_of", "lowest", "highest"), [(lambda day: "milk", 0.9, 1), (str, 0, 0.02)])
def test_a_shop_where_all_or_nothing_is_bought_again(item_of, lowest, highest):
    rows = [(who, day, item_of(day)) for who in range(20) for day in range(0, 120, 7)]
    chances = bk.repurchases(households.read(rows))["chance"]
    assert lowest < chances.min() <= chances.max() < highest


def test_with_too_little_history_it_says_how_much_it_needs():
    baskets = households.read([row for row in weekly_shop() if row[1] < 60])
    with pytest.raises(bk.InputError, match=r"cover 60 days, and days=28 needs at least 84.* Try days=20"):
        bk.repurchases(baskets)
    assert len(bk.repurchases(baskets, days=20, n=7)) == 7


def test_the_memory_that_a_refusal_names_is_enough_and_is_kept_to():
    baskets, _ = past(), every_row()
    with pytest.raises(bk.TooManyResults) as refusal:
        bk.repurchases(baskets, max_memory="1 MB")
    megabytes = int(re.search(r"(\d+) MB", str(refusal.value))[1])
    tracemalloc.start()
    tight, peak = bk.repurchases(baskets, max_memory=f"{megabytes} MB"), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < megabytes * 1e6
    assert tight.last_window.average_precision > every_row().last_window.average_precision - 0.01


def test_the_command_says_how_it_did(tmp_path, capsys):
    households.frame([row for row in weekly_shop() if row[1] <= LAST_DAY]).write_csv(tmp_path / "orders.csv")
    main(["repurchases", str(tmp_path / "orders.csv"), "--customers", "c3,c4", "-k", "2"])
    printed = capsys.readouterr()
    assert sorted(line.split(",")[0] for line in printed.out.splitlines()[1:]) == ["c3", "c3", "c4", "c4"]
    assert "customer's commonest" in printed.err and "personal data" in printed.err


def test_a_supermarkets_last_four_weeks(journey):
    last = bk.repurchases(journey).last_window
    assert last.average_precision > 0.33 > last.commonest_average_precision
    assert last.mean_chance == pytest.approx(last.share_bought, rel=0.1)


def test_a_customer_whom_a_file_writes_with_a_fraction_is_listed_without():
    lines = households.frame([row for row in weekly_shop() if row[1] <= LAST_DAY])
    lines = lines.with_columns(pl.col("customer").str.strip_prefix("c") + ".0")
    assert set(bk.repurchases(lines, customers=[3, 4])["customer"]) == {"3", "4"}
