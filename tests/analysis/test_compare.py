"""Comparing segments and periods."""

import io
import itertools
import random
import tracemalloc
from datetime import date, datetime, timedelta, timezone

import numpy as np
import oracle
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from places import FIELD
from scipy import stats

import basketry as bk
from basketry.analysis.compare.customers import BuyerTest
from basketry.analysis.compare.statistics import ASSOCIATION, POPULARITY
from basketry.cli import main
from basketry.engine.arrays.sets import Sets
from basketry.engine.match.crosstabs import Clusters, Crosstabs


def shop(holds, **columns):
    """Baskets from a matrix of flags by (basket, item), with further columns by basket."""
    orders, items = np.nonzero(holds)
    lines = {"order_id": orders, "item": items, **{name: np.asarray(cells)[orders] for name, cells in columns.items()}}
    return bk.read(pl.DataFrame(lines), keep=[name for name in columns if name not in ("customer", "time")] or None)


def findings(table):
    return {(finding, *sorted(left + right), where) for finding, left, right, where in table[:, :4].rows()}


def trips(chance, mean_sizes, n_items=60):
    """Baskets of varied sizes, in which nothing goes with anything once the size is known."""
    odds = np.outer(chance.gamma(2, mean_sizes / 2), np.linspace(0.2, 1.8, n_items)) / n_items
    return chance.random(odds.shape) < odds / (1 + odds)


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
    everything = bk.compare(baskets, "region", ["n", "W"], max_len=3, everything=True)
    assert set(everything["finding"]) <= {"no clear difference", "too thin to tell"}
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
        (["region", ["N", "S", "W"]], "join them with commas"),
        (["region", ["N,S", "S"]], "different values"),
        (["region", "N,S,W"], "leaves nothing"),
        (["hour"], "takes two different values"),
    ]:
        with pytest.raises(bk.SettingError, match=message):
            bk.compare(baskets, *arguments)


def test_a_column_that_changes_inside_baskets_is_refused():
    lines = pl.DataFrame({"order_id": np.arange(400) // 2, "item": ["tea", "jam"] * 200})
    lines = lines.with_columns(aisle=pl.Series(["A", "B", "B", "A"] * 100), till=pl.Series(["N", None, "S", "S"] * 100))
    baskets = bk.read(lines, keep=["aisle", "till"])
    for data, by in [(lines, "aisle"), (baskets, "Aisle"), (baskets.filter(pl.col("till") == "N"), "aisle")]:
        with pytest.raises(bk.SettingError, match='"aisle" differs between the lines of 200 baskets'):
            bk.compare(data, by)
    assert bk.compare(baskets, "till").is_empty()  # A value that is written only once is no change.


@pytest.fixture(scope="module")
def year():
    """Item 0 sells more in December, 1 at weekends and 2 at nine. Item 3 is sold in March only."""
    chance = np.random.default_rng(0)
    hours = 24 * chance.integers(365, size=12_000) + chance.integers(8, 12, 12_000)
    times = pl.Series(np.datetime64("2025-01-01", "us") + hours * np.timedelta64(1, "h"))
    shares = np.full((12_000, 30), 0.2)
    for item, is_high in enumerate([times.dt.month() == 12, times.dt.weekday() > 5, times.dt.hour() == 9]):
        shares[:, item] = np.where(is_high, 0.3, 0.1)
    shares[:, 3] = np.where(times.dt.month() == 3, 0.1, 0)
    return chance.random(shares.shape) < shares, times.to_numpy()


@pytest.mark.parametrize(
    ("by", "segments", "item", "where", "against"),
    [
        ("month", None, 0, "December", "not December"),
        ("Month", [12, "jan"], 0, "December", "January"),
        ("month", {"winter": [12, 1]}, 0, "winter", "not winter"),
        ("weekday", "Sat, Sun", 1, "Saturday or Sunday", "neither Saturday nor Sunday"),
        ("weekday", ["Friday", ["Saturday", "Sunday"]], 1, "Saturday or Sunday", "Friday"),
        ("quarter", [4, "q1"], 0, "Q4", "Q1"),
        ("hour", 9, 2, "09:00", "not 09:00"),
    ],
)
def test_sides_from_the_time(year, by, segments, item, where, against):
    found = bk.compare(shop(year[0], time=year[1]), by, segments, max_len=1)
    assert found.row(0)[:5] == ("more popular", [], [item], where, against)


def test_years_are_sides(year):
    baskets = shop(year[0], time=year[1] + np.timedelta64(31, "D"))  # December's item now peaks in the next year.
    assert bk.compare(baskets, "year", max_len=1).row(0)[:5] == ("more popular", [], [0], "2026", "2025")
    assert bk.compare(baskets, "year", 2026, max_len=1)["segment"][0] == "2026"


def test_a_product_on_one_side_only_and_the_figures_of_products(year):
    holds, times = year
    baskets, in_march = shop(holds, time=times), (pl.Series(times).dt.month() == 3).to_numpy()[holds.any(1)]
    table = bk.compare(baskets, "month", "March", everything=True).filter(pl.col("antecedent").list.len() == 0)
    sizes = holds.sum(1)[holds.any(1)]
    rows = {row["consequent"][0]: row for row in table.rows(named=True)}
    assert (rows[3]["finding"], rows[3]["where"], rows[3]["ratio"]) == ("sold on one side only", "March", np.inf)
    assert rows[3]["basket_size"] == pytest.approx(sizes[in_march].mean())
    assert rows[5]["ratio"] == pytest.approx(rows[5]["confidence"] / rows[5]["confidence_against"])
    assert rows[5]["lift"] == pytest.approx(rows[5]["confidence"] * len(baskets) / baskets.count(5))
    assert set(table["segment"]) == {"March"}


def test_products_are_corrected_apart_from_pairs(year):
    baskets = shop(year[0], time=year[1])
    assert bk.compare(baskets, "hour", max_len=1).row(0) == bk.compare(baskets, "hour").row(0)


def test_a_column_wins_over_the_time_in_python_and_the_command(year, tmp_path, capsys, monkeypatch):
    orders, items = np.nonzero(year[0][:4000])
    lines = pl.DataFrame({"order_id": orders, "item": items, "time": year[1][orders]})
    lines = lines.with_columns(Month=pl.when(pl.col("time").dt.hour() == 9).then(pl.lit("a,b")).otherwise(pl.lit("c")))
    assert findings(bk.compare(lines, "month", "a,b", max_len=1)) == {("more popular", 2, "a,b")}
    for arguments, wanted in [
        (["month"], '[2],"a,b",c'),
        (["weekday", "--segments", "Sat,Sun"], "[1],Saturday or Sun"),
    ]:
        lines.write_csv(tmp_path / "lines.csv")
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(lines.write_csv().encode())))
        for file in (str(tmp_path / "lines.csv"), "-"):
            main(["compare", file, "--max-len", "1", "--by", *arguments])
            assert wanted in capsys.readouterr().out.replace('"[""', "[").replace('""]"', "]")


def test_a_time_zone_in_by_is_ignored(year):
    baskets, moment = shop(year[0], time=year[1]), datetime(2025, 12, 1, 10)
    for zoned in (moment.replace(tzinfo=timezone(timedelta(hours=-8))), "2025-12-01T10:00+09:00"):
        assert bk.compare(baskets, zoned, max_len=1).equals(bk.compare(baskets, moment, max_len=1))


@pytest.mark.parametrize("seed", range(3))
def test_larger_baskets_are_no_finding_and_hide_none(seed):
    chance = np.random.default_rng(seed)
    holds = trips(chance, np.full(30_000, 8))
    holds[:, 31] |= holds[:, 30] & (chance.random(30_000) < 0.5)  # This tie is closer in small baskets.
    is_large = chance.random(30_000) < holds.sum(1) ** 2 / (holds.sum(1) ** 2 + 36)
    sides = np.where(is_large, "large", "small")
    everything = bk.compare(shop(holds, side=sides), "side", everything=True)
    assert everything["finding"][0] == "basket size may explain it"
    assert everything.filter(pl.col("antecedent").list.len() == 0)["adjusted_ratio"].median() == pytest.approx(1, 0.1)
    holds[:, 10] |= is_large & (chance.random(30_000) < 0.1)
    holds[:, 21] |= ~is_large & holds[:, 20] & (chance.random(30_000) < 0.4)
    assert {("more popular", 10, "large"), ("go together more", 20, 21, "small")} <= findings(
        bk.compare(shop(holds, side=sides), "side")
    )


@pytest.mark.parametrize("seed", range(3))
def test_nothing_goes_together_more_among_unrelated_items_in_baskets_of_unlike_sizes(seed):
    chance, sides = np.random.default_rng(seed), np.arange(30_000) % 2
    holds = trips(chance, np.where(sides, 25, 3))
    holds[sides == 1] = holds[sides == 1, ::-1]  # The sides also have different bestsellers.
    assert set(bk.compare(shop(holds, side=sides), "side")["finding"]) == {"more popular"}


def test_a_product_that_itself_makes_baskets_larger():
    chance, sides = np.random.default_rng(0), np.arange(4000) % 2
    holds = chance.random((4000, 10)).argsort(1) < 3
    extra = chance.random(4000) < np.where(sides, 0.3, 0.1)
    assert findings(bk.compare(shop(np.c_[holds, extra], side=sides), "side")) == {("more popular", 10, "1")}


def test_sides_with_no_size_in_common():
    chance, sides = np.random.default_rng(0), np.arange(2000) % 2
    holds = chance.random((2000, 30)).argsort(1) < np.where(sides, 12, 3)[:, None]
    with pytest.warns(UserWarning, match="the same size"):
        assert bk.compare(shop(holds, side=sides), "side").is_empty()


def test_a_range_that_sells_more_does_not_go_together_less():
    chance, sides = np.random.default_rng(0), np.arange(40_000) % 2
    holds = chance.random((40_000, 20)) < 0.2
    wants_range = chance.random(40_000) < np.where(sides, 0.2, 0.02)
    holds[:, :2] = wants_range[:, None] & (chance.random((40_000, 2)) < 0.7)
    assert findings(bk.compare(shop(holds, side=sides), "side")) == {("more popular", item, "1") for item in (0, 1)}


def test_habits_cancel_where_customers_shop_on_both_sides():
    chance, customers, sides = np.random.default_rng(0), np.arange(30_000) // 100, np.arange(30_000) % 2
    holds = chance.random((30_000, 20)) < 0.2
    holds[:, 0] = chance.random(30_000) < np.where(customers < 20, 0.9, 0.02) + 0.02 * sides
    assert findings(bk.compare(shop(holds, side=sides, customer=customers), "side")) == {("more popular", 0, "1")}


def test_heavy_customers_and_rare_products_give_no_false_alarms():
    chance = np.random.default_rng(0)
    customers = np.repeat(np.arange(800), np.minimum(300, 1 + 5 * chance.pareto(1.1, 800)).astype(int))
    shares = 1 / np.arange(5, 305)
    habits = (chance.random((800, 300)) < shares)[customers] & (chance.random((len(customers), 300)) < 0.6)
    holds = habits | (chance.random(habits.shape) < shares / 2)
    splits = {f"split {number}": chance.integers(2 + number % 4, size=800)[customers] for number in range(20)}
    baskets = shop(holds, customer=customers, **splits)
    assert sum(len(bk.compare(baskets, split)) > 0 for split in splits) <= 1


def test_one_regular_makes_no_rule_differ():
    chance, sides = np.random.default_rng(0), np.arange(20_000) % 10 == 0
    holds, customers = chance.random((20_000, 30)) < np.linspace(0.02, 0.3, 30), np.arange(20_000)
    regular = np.flatnonzero(sides)[:250]
    customers[regular], holds[regular, 0], holds[regular, 1] = 0, True, chance.random(250) < 0.8
    assert bk.compare(shop(holds, side=sides, customer=customers), "side").is_empty()


def daily(seed, n_days=140):
    """The flags of 50 baskets a day from a Monday, and their days. Each item has good and bad days, at random."""
    generator, days = np.random.default_rng(seed), np.arange(n_days).repeat(50)
    shares = np.linspace(0.02, 0.2, 20) * generator.lognormal(0, 0.6, (n_days, 20))
    return generator.random((len(days), 20)) < shares[days], days


def dates(days):
    return np.datetime64("2025-01-06") + days


def test_good_and_bad_days_are_no_finding_and_hide_none():
    runs = [daily(seed) for seed in range(20)]
    assert sum(len(bk.compare(shop(holds, time=dates(days)), "weekday")) > 0 for holds, days in runs) <= 2
    holds, days = runs[0]
    assert len(bk.compare(shop(holds, weekday=days % 7), "weekday")) > 0  # Without dates, days cannot be allowed for.
    holds[:, 5] |= (days % 7 == 5) & (np.random.default_rng(0).random(len(days)) < 0.15)
    assert findings(bk.compare(shop(holds, time=dates(days)), "weekday")) == {("more popular", 5, "Saturday")}


@pytest.mark.parametrize(("n_days", "is_peak"), [(1, False), (2, False), (20, True)])
def test_a_day_or_two_are_no_peak_of_a_month(n_days, is_peak, tmp_path):
    holds, days = daily(0)
    holds[:, 0] = (days >= 30) & (days < 30 + n_days)
    baskets = shop(holds, time=dates(days))
    assert findings(bk.compare(baskets, "month")) == ({("sold on one side only", 0, "February")} if is_peak else set())
    bk.write_report(baskets, tmp_path / "report.html")
    assert ("By month" in (tmp_path / "report.html").read_text("utf-8")) == is_peak


def test_one_day_makes_no_rule_differ_and_no_shop():
    holds, days = daily(0)
    sides = np.arange(len(days)) % 2
    holds[:, :2] = np.random.default_rng(0).random((len(days), 2)) < 0.03
    holds[(days == 30) & (sides == 1), :2] = True
    holds = np.c_[holds, (days == 40) & (sides == 1)]
    assert len(bk.compare(shop(holds, side=sides), "side")) > 0
    assert bk.compare(shop(holds, side=sides, time=dates(days)), "side").is_empty()


def test_days_cancel_where_both_sides_share_them():
    holds, days = daily(0, 7)
    sides = np.arange(len(days)) % 2
    holds[:, 0] = np.random.default_rng(0).random(len(days)) < np.where(sides, 0.5, 0.1)
    assert findings(bk.compare(shop(holds, side=sides, time=dates(days)), "side")) == {("more popular", 0, "1")}


def test_a_month_of_two_days_is_too_thin_unless_dates_stand_for_months():
    holds, days = daily(0, 28)  # The last two days are in February.
    holds[:, 0] = days >= 26
    with pytest.warns(UserWarning, match="'February' is too thin to tell: it has 2 days"):
        assert bk.compare(shop(holds, time=dates(days)), "month").is_empty()
    months = dates(days).astype("datetime64[M]").astype("datetime64[D]")
    assert ("sold on one side only", 0, "February") in findings(bk.compare(shop(holds, time=months), "month"))


@pytest.mark.parametrize(("n_sold", "finding"), [(0, "sold on one side only"), (1, "more popular")])
def test_a_shop_that_lacks_what_regulars_buy_elsewhere(n_sold, finding):
    """Its 50 customers are unequal, and two in three of the other shops' customers buy the product, some very often."""
    generator = np.random.default_rng(0)
    customers = np.arange(600).repeat(np.tile([10, 10, 10, 10, 100], 120))
    holds = generator.random((len(customers), 40)) < 0.2
    holds[:, 0] = generator.random(len(customers)) < generator.choice([0, 0.15, 0.8], 600, p=[0.3, 0.6, 0.1])[customers]
    holds[customers < 50, 0] = False
    holds[:n_sold, 0] = True
    baskets = shop(holds, customer=customers, store=np.where(customers < 50, "A", "B"))
    assert findings(bk.compare(baskets, "store")) == {(finding, 0, "B")}


@pytest.mark.parametrize("n_buyers", [0, 1, 3, 18])
def test_the_buyer_test_is_no_keener_than_fishers(n_buyers):
    """Of 100 customers with two baskets each, 20 are on the first side, and 40 buy the product."""
    customers = np.arange(100).repeat(2)
    rows = np.flatnonzero((customers < n_buyers) | (customers >= 60 + n_buyers))
    test = BuyerTest(customers, np.ones(200, int), np.ones(200, int), (customers >= 20).astype(np.uint8))
    z = test.z(Sets.from_lengths(np.array([len(rows)]), rows), np.array([0]))[0]
    counts = stats.hypergeom(100, 40, 20)
    exact = stats.norm.isf(counts.sf(n_buyers - 1)) if n_buyers > 8 else stats.norm.ppf(counts.cdf(n_buyers))
    assert z == pytest.approx(exact) if n_buyers == 0 else 0.8 < z / exact < 1


def test_weights_stand_for_repeated_baskets():
    chance, sides = np.random.default_rng(0), np.arange(600) % 2
    holds, weights = trips(chance, np.where(sides, 5, 4), 8), chance.integers(1, 9, 600)
    customers = np.where(np.arange(600) < 200, np.arange(600) // 4, -1)
    lines = pl.DataFrame([(row, item) for row, item in np.argwhere(holds).tolist()], ["order_id", "item"], orient="row")
    rows = lines["order_id"].to_numpy()
    lines = lines.with_columns(side=sides[rows], n=weights[rows], customer=pl.Series(customers[rows]).replace(-1, None))
    lines = lines.with_columns(n=pl.when(pl.col("customer").is_null()).then("n").otherwise(1))
    repeated = pl.concat(
        lines.filter(pl.col("n") > copy).with_columns(pl.col("order_id") + 1000 * copy) for copy in range(8)
    )
    tables = [
        bk.compare(baskets, "side", everything=True).sort(pl.col("antecedent", "consequent").list.first())
        for baskets in (bk.read(lines, weight="n", keep="side"), bk.read(repeated.drop("n"), keep="side"))
    ]
    assert tables[0]["adjusted_p"].min() < 1
    for name in ("count", "ratio", "adjusted_ratio", "adjusted_p", "basket_size"):
        assert tables[0][name].to_list() == pytest.approx(tables[1][name].to_list())


@given(
    st.lists(st.tuples(st.sets(st.integers(0, 3)), st.integers(1, 3), st.integers(0, 1), st.integers(0, 2)), min_size=1)
)
def test_crosstabs_agree_with_a_loop(rows):
    def as_sets(lists):
        return Sets.from_lengths(np.array([len(items) for items in lists]), np.array([*itertools.chain(*lists)]))

    baskets, *columns = zip(*rows, strict=True)
    weights, sides, customers = map(np.array, columns)
    antecedents, consequents = [set(), {0}, {0, 1}, {0, 1, 2}], np.array([0, 3, 3, 3], np.uint32)
    scores = np.random.default_rng(0).normal(size=(4, 2, 4))
    tables, sums, totals = np.zeros((4, 4, 3)), np.zeros((4, 3, 2)), np.zeros((3, 2))
    np.add.at(totals, (customers, sides), weights)
    for rule, (items, weight, side, customer) in itertools.product(range(4), rows):
        has_consequent = int(consequents[rule]) in items
        cell = (set() < antecedents[rule] <= items) + 2 * has_consequent
        tables[rule, cell, side if has_consequent else customer] += weight
        sums[rule, customer, side] += weight * scores[rule, side, cell]

    crosstabs, rules = Crosstabs(as_sets(baskets), 4, 2), (as_sets(antecedents), consequents)
    groups = customers.astype(np.uint16), sides.astype(np.uint16)
    assert (crosstabs.tables(*rules, weights, *groups, totals.sum(1)) == tables).all()
    clusters = Clusters(customers.astype(np.uint32), sides.astype(np.uint8), weights.astype(float), totals)
    assert crosstabs.cluster_squares(*rules, clusters, scores) == pytest.approx(sums.swapaxes(1, 2) @ sums)


@pytest.mark.parametrize("statistic", [POPULARITY, ASSOCIATION])
def test_the_statistics_have_at_most_normal_tails(statistic):
    chance = np.random.default_rng(0)
    cells = (
        [[0.98, 0, 0.02, 0], [0.8, 0, 0.2, 0]]
        if statistic is POPULARITY
        else [[0.9, 0.04, 0.05, 0.01], [0.6, 0.1, 0.2, 0.1]]
    )
    tables = chance.multinomial([[300, 50], [1000, 2000]], cells, size=(100_000, 2, 2)).transpose(0, 3, 1, 2)
    z = statistic.difference(tables.astype(float)).z
    assert np.mean(abs(z) > stats.norm.isf(0.001)) < 0.0025
    assert z.std() > 0.6


def test_the_likelihood_ratio_agrees_with_a_search():
    cells = np.array([[738, 710], [17, 16], [41, 21], [6, 51]], float)
    moves = np.outer([1, -1, -1, 1], [1, -1]) * np.linspace(0, 15.9, 20_000)[:, None, None]
    fitted = cells + moves
    log_odds = np.log(fitted[:, 0] * fitted[:, 3] / fitted[:, 1] / fitted[:, 2])
    wanted = 2 * (cells * np.log(cells / fitted[abs(np.diff(log_odds)).argmin()])).sum()
    assert ASSOCIATION.difference(cells[None, ..., None]).z == pytest.approx(-np.sqrt(wanted), 1e-3)


def test_max_memory_is_kept_or_refused(year):
    baskets = shop(year[0], time=year[1])
    whole = bk.compare(baskets, "month", max_len=1)
    tracemalloc.start()
    tight = bk.compare(baskets, "month", max_len=1, max_memory="5 MB")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6
    assert tight[:, :7].equals(whole[:, :7])
    for limit, options, what in [
        ("1 MB", {}, "so many baskets"),
        ("6 MB", {"max_len": 4, "min_count": 1}, "rules to test"),
        ("5 MB", {"everything": True}, "The result"),
    ]:
        with pytest.raises(bk.TooManyResults, match=what):
            bk.compare(baskets, "month", max_memory=limit, **options)


def test_no_candidates_give_the_same_columns(year):
    baskets = shop(year[0], time=year[1])
    assert bk.compare(baskets, "month", min_count=10**6).schema == bk.compare(baskets, "month").schema


@pytest.mark.skipif(not FIELD.exists(), reason="the field data is absent")
@pytest.mark.parametrize(
    ("level", "berries", "beer"),
    [("product_category", "BERRIES", "BEERS/ALES"), ("product_type", "STRAWBERRIES", "BEERALEMALT LIQUORS")],
)
def test_the_berries_and_the_beer_of_journey(level, berries, beer):
    products = pl.read_parquet(FIELD / "shop" / "journey_products.parquet").select("product_id", level)
    baskets = bk.read(FIELD / "shop" / "journey_lines.parquet", customer="household_id").relabel(products)
    assert ("more popular", berries, "not December") in findings(bk.compare(baskets, "month").head(30))
    assert ("more popular", beer, "Saturday or Sunday") in findings(bk.compare(baskets, "weekday", "Sat,Sun").head(5))


@pytest.mark.skipif(not FIELD.exists(), reason="the field data is absent")
def test_the_store_of_journey_that_has_no_fuel():
    baskets = bk.read(FIELD / "shop" / "journey_lines.parquet", keep="store_id")
    assert ("sold on one side only", 6534178, "not 356") in findings(bk.compare(baskets, "store_id", 356, max_len=1))


@pytest.mark.parametrize("part", [0.5, 0.1])
def test_random_splits_of_real_customers_show_no_difference(data_dir, part):
    lines = pl.read_csv(data_dir / "shop" / "online_retail.csv.gz", infer_schema=False).drop_nulls("CustomerID")
    lines = lines.select("InvoiceNo", "StockCode", pl.col("Quantity").cast(int), pl.col("CustomerID").rank("dense"))
    splits = {
        f"split {seed}": pl.lit(pl.Series(np.random.default_rng(seed).random(5000) < part)).gather("CustomerID")
        for seed in range(10)
    }
    baskets = bk.read(lines.with_columns(**splits), keep=list(splits))
    assert sum(len(bk.compare(baskets, split)) > 0 for split in splits) <= 1


def test_a_side_of_a_few_large_customers_is_too_thin():
    lines = [(order, order % 3 if order < 300 else order, "AB"[order >= 340], "tea") for order in range(700)]
    baskets = bk.read(pl.DataFrame(lines, ["order_id", "customer", "side", "item"], orient="row"), keep="side")
    with pytest.warns(UserWarning, match="a few customers have most"):
        bk.compare(baskets, "side")


def test_a_shared_account_does_not_hide_a_difference():
    rows = [[*row, 50] if at % 2 and at % 3 == 0 else row for at, row in enumerate(oracle.trips(0, 3000))]
    customers = [0 if at < 1500 else at // 4 for at in range(3000)]
    frame = pl.DataFrame({"customer": customers, "items": rows, "side": ["a", "b"] * 1500})
    assert bk.compare(frame, "side", max_len=1)["consequent", "where"].rows() == [([50], "b")]
