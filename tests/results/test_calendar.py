"""Rules against what seasons and single days explain, the false discovery rate, and rules that the test chooses."""

import datetime
import pickle
import random

import numpy as np
import oracle
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from oracle import swapped, trips
from places import PROJECT
from scipy import stats

import basketry as bk
from basketry.cli import main
from basketry.data.calendar import calendar_of
from basketry.engine.arrays.holders import holders_of, holders_of_sets
from basketry.engine.arrays.sets import Sets
from basketry.patterns import baseline_tests

PAIRS = {"min_count": 5, "min_confidence": 0, "max_len": 2}
MONDAY = datetime.date(2025, 1, 6)
pytestmark = pytest.mark.filterwarnings("ignore:Left out, because their names")


def dated(baskets, days, customers=None, **options):
    columns = {"date": [None if day is None else MONDAY + datetime.timedelta(day) for day in days], "items": baskets}
    columns |= {} if customers is None else {"customer": customers}
    return bk.read(pl.DataFrame(columns), **options)


def pairs(rules):
    return {frozenset(rule.antecedent + rule.consequent) for rule in rules}


def seasonal_shop(seed, n_baskets=8000, tie=0.0):
    """A year. Items 100 to 104 sell in its last eight weeks, and 110 to 114 in the summer. 100 may bring 101 along."""
    chance, days = random.Random(seed), [364 * at // n_baskets for at in range(n_baskets)]
    baskets = trips(seed, n_baskets, 30)
    for basket, day in zip(baskets, days, strict=True):
        in_season = range(100, 105) if day >= 308 else range(110, 115) if 150 <= day < 220 else []
        basket += [item for item in in_season if chance.random() < 0.2]
        basket += [101] if 100 in basket and chance.random() < tie else []
    return baskets, days


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([1, 2]), st.booleans())
def test_expected_agrees_with_a_walk_through_the_weeks(seed, max_consequent_len, is_weighted):
    chance, rows = random.Random(seed), trips(seed, 400, 6)
    days = [chance.choice([None, *range(60)]) for _ in rows]
    rows = [
        [*row, 6] if day and day > 40 and chance.random() < 0.6 else row for row, day in zip(rows, days, strict=True)
    ]
    weights = [1 + is_weighted * (at % 3) for at in range(400)]
    baskets = dated(rows, days, weight=weights)
    rules = bk.mine_rules(baskets, min_count=8, min_confidence=0, max_len=3, max_consequent_len=max_consequent_len)
    assume(rules._table.baseline.sizes_matter(1)[0])
    periods, every = np.repeat(calendar_of(baskets._data).periods, weights).tolist(), list(baskets)
    for left, right, expected in rules.to_polars("expected")["antecedent", "consequent", "expected"].rows()[::7]:
        factor = max(1, oracle.seasonal_factor(every, periods, left, right))
        assert expected == pytest.approx(oracle.size_moments(every, left, right)[0] * factor)


@given(st.lists(st.sets(st.integers(0, 5)), min_size=1), st.lists(st.sets(st.integers(0, 5)), min_size=1))
def test_the_rows_of_itemsets_agree_with_a_scan(baskets, itemsets):
    def as_sets(rows):
        return Sets.from_lengths(np.array(list(map(len, rows))), np.array([code for row in rows for code in row]))

    wanted = [[row for row, basket in enumerate(baskets) if items <= basket] for items in itemsets]
    holders = holders_of(as_sets(baskets), 6)
    lists, places = holders_of_sets(holders, len(baskets), as_sets(itemsets), sum(map(len, wanted)))
    assert [lists.take([place]).codes.tolist() for place in places] == wanted


@pytest.mark.parametrize(
    ("n_days", "a_day", "sizes"),
    [
        pytest.param(28, 30, [210] * 4, id="weeks"),
        pytest.param(70, 5, [105, 105, 140], id="a small shop joins its weeks"),
        pytest.param(3, 150, [150] * 3, id="days, where there are few"),
        pytest.param(300, 0.2, [60], id="too few baskets to part"),
    ],
)
def test_the_period_suits_the_data(n_days, a_day, sizes):
    days = [int(at / a_day) for at in range(int(n_days * a_day))]
    assert np.bincount(calendar_of(dated([["tea"]] * len(days), days)._data).periods).tolist() == sizes


def test_a_season_is_no_tie_and_a_tie_within_it_passes():
    baskets, days = seasonal_shop(0, tie=0.5)
    assert len(pairs(bk.mine_rules(baskets, **PAIRS).significant())) == 20
    rules = bk.mine_rules(dated(baskets, days), min_count=5, min_confidence=0, max_len=3)
    assert pairs(rules.significant(correction="fdr")) == {frozenset([100, 101])}
    seasonal = rules.filter(pl.col("length") == 2).involving(110).involving(111).to_polars("adjusted_lift")
    assert seasonal["lift"].min() > 4 and seasonal["adjusted_lift"].to_list() == pytest.approx([1, 1], abs=0.25)


def test_a_season_adds_nothing_to_a_real_pair():
    """Item 0 brings 101 along, and 100 only shares the season with 101."""
    chance, (baskets, days) = random.Random(1), seasonal_shop(1, 30_000)
    baskets = [
        [*row, 101] if day >= 308 and 0 in row and chance.random() < 0.3 else row
        for row, day in zip(baskets, days, strict=True)
    ]
    options = {"min_count": 20, "min_confidence": 0, "max_len": 3, "antecedent": [0, 100], "consequent": 101}
    assert frozenset([0, 100, 101]) in pairs(bk.mine_rules(baskets, **options).significant())
    assert pairs(bk.mine_rules(dated(baskets, days), **options).significant()) == {frozenset([0, 101])}


@pytest.mark.parametrize("seed", range(3))
def test_swaps_within_weeks_leave_nothing_to_find(seed, tmp_path):
    baskets = dated(*seasonal_shop(seed, tie=0.5), customers=[at % 900 for at in range(8000)])
    assert set(bk.bundles(baskets)["first", "second"].row(0)) == set(bk.themes(baskets)["items"][0]) == {100, 101}
    assert bk.bought_together(baskets).filter(item=100)["partner"][0] == 101
    check_nothing_is_found(swapped(baskets, seed, "1w"), tmp_path)


def test_swaps_within_a_real_shops_weeks_leave_nothing_to_find(data_dir, tmp_path):
    check_nothing_is_found(swapped(bk.read(data_dir / "shop/BreadBasket_DMS.csv"), 0, "1w"), tmp_path)


def check_nothing_is_found(baskets, folder):
    assert len(bk.mine_rules(baskets, significant=True, correction="fdr")) == 0
    assert len(bk.bundles(baskets)) == len(bk.themes(baskets)) == len(bk.bought_together(baskets)) == 0
    bk.write_report(baskets, folder / "report.html")
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "There is nothing to find" in page and 'class="lead"' not in page


@pytest.mark.parametrize(
    ("on_one_day", "on_others", "passes"), [(30, 0, False), (30, 2, False), (0, 30, True), (300, 30, True)]
)
def test_one_day_neither_makes_a_pair_nor_erases_one(on_one_day, on_others, passes):
    baskets = trips(0, 6000, 30) + [[100, 101]] * (on_one_day + on_others) + [[100], [101]] * 30
    days = [at % 140 for at in range(6000)] + [50] * on_one_day + [at * 4 % 140 for at in range(on_others + 60)]
    assert pairs(bk.mine_rules(dated(baskets, days), **PAIRS).significant()) == (
        {frozenset([100, 101])} if passes else set()
    )


@pytest.mark.parametrize("n_days", [1, 2, 5])
def test_a_few_days_of_data_still_show_their_pairs(n_days):
    baskets = trips(0, 2000, 30) + [[100, 101]] * 30
    assert pairs(bk.mine_rules(dated(baskets, [at % n_days for at in range(2030)]), **PAIRS).significant()) == {
        frozenset([100, 101])
    }


@pytest.mark.parametrize("n_visits", [0, 52, 260, 1000])
def test_a_loyal_customer_does_not_erase_what_a_hundred_others_buy(n_visits):
    chance, rows = random.Random(0), trips(0, 5000 + n_visits, 30)
    customers = [chance.randrange(100, 1500) for _ in range(4900)] + list(range(100)) + [-1] * n_visits
    rows = [[*row, 100, 101] if at >= 4900 else row for at, row in enumerate(rows)]
    found = bk.bundles(dated(rows, [chance.randrange(364) for _ in rows], customers))
    assert found["first", "second", "together"].row(0) == (100, 101, 100 + n_visits)


def test_every_way_in_allows_for_the_calendar(tmp_path):
    baskets, days = seasonal_shop(0)
    lines = [(at, MONDAY + datetime.timedelta(days[at]), item) for at, row in enumerate(baskets) for item in row]
    frame = pl.DataFrame(lines, ["order_id", "date", "item"], orient="row")
    frame.write_csv(path := tmp_path / "lines.csv")
    undated = bk.mine_rules(frame.drop("date"), **PAIRS)
    model = pickle.loads(pickle.dumps(bk.FPGrowth(min_count=5, max_len=2).fit(frame)))
    for rules in (
        bk.mine_rules(path, **PAIRS),
        bk.mine_rules(bk.mine_itemsets(path, min_count=5, max_len=2)),
        model.rules_,
        undated.rescore(path),
    ):
        assert len(rules) and len(rules.significant()) == 0
        assert "seasons" not in rules.significant().summary()
    assert model._baskets.times().max().year < 1975
    assert "seasons are not allowed for" in undated.significant().summary()
    undated.save(tmp_path / "rules.parquet")
    assert "seasons are not allowed for" in bk.load(tmp_path / "rules.parquet").significant().summary()

    unclear = frame.with_columns(pl.format("{}/02/2025", pl.col("order_id") % 12 + 1).alias("date"))
    for rules in (
        bk.mine_rules(unclear, **PAIRS),
        bk.FPGrowth(min_count=5, max_len=2, min_confidence=0).fit(unclear).rules_,
    ):
        with pytest.warns(UserWarning, match="without the dates.*date_order"):
            assert rules.significant() == undated.significant()


def faint_ties(seed):
    chance, rows = random.Random(seed), trips(seed, 3000, 60, scales=(0.2, 0.2, 1))
    return [[*row, *(item + 30 for item in row if item < 30 and chance.random() < 0.07)] for row in rows]


def test_the_false_discovery_rate_is_benjamini_and_hochbergs(tmp_path):
    rules = bk.mine_rules(faint_ties(0), **PAIRS | {"min_count": 1})
    strict, found = rules.significant(), rules.significant(correction="fdr")
    assert len(strict - found) == 0 and 1.3 * len(strict) < len(found)
    assert sum(max(pair) - min(pair) != 30 for pair in pairs(found)) <= 2
    assert "up to 1 in 20 may be chance" in found.summary() and "chance" not in strict.summary()
    assert found.significant().to_polars("adjusted_p").equals(strict.to_polars("adjusted_p"))

    p_values = rules.to_polars("unadjusted_p")["unadjusted_p"].to_numpy()
    adjusted = stats.false_discovery_control(np.append(p_values, np.ones(60 * 59 - len(rules))))
    assert sorted(found.to_polars("adjusted_p")["adjusted_p"]) == pytest.approx(sorted(adjusted[adjusted <= 0.05]))

    bk.mine_rules(faint_ties(0), **PAIRS | {"min_count": 1}).save(tmp_path / "rules.parquet")
    loaded = bk.load(tmp_path / "rules.parquet")
    for options in ({"alpha": 0.05}, {"alpha": 0.3}, {"baseline": "independence"}):
        fresh = bk.mine_rules(faint_ties(0), **PAIRS | {"min_count": 1})
        assert loaded.significant(correction="fdr", **options) == fresh.significant(correction="fdr", **options)
    with pytest.raises(bk.SettingError, match='correction must be "familywise" or "fdr"'):
        rules.significant(correction="bh")


def test_rules_of_format_2_keep_their_verdicts():
    path = PROJECT / "tests/saved/format-2/rules.parquet"
    rules, saved = bk.load(path), pl.read_parquet(path)
    assert rules.to_polars("adjusted_p")["adjusted_p"].equals(saved["adjusted_p"])
    assert len(rules.significant(0.9)) == (saved["adjusted_p"] <= 0.9).sum()
    assert len(rules.significant(0.9) - rules.significant(0.9, correction="fdr")) == 0


@pytest.mark.parametrize("scales", [(0.1, 0.1, 0.6), (0.3, 0.3, 2.5), (0.5, 3, 5, 14)])
def test_screening_never_rules_out_a_pair_that_would_pass(scales):
    rows = [
        [*row, *([59] if 50 in row else []), *([58] if 1 in row and 2 in row else [])]
        for row in trips(0, 2000, 58, scales)
    ]
    table = bk.mine_rules(rows, **PAIRS | {"min_count": 1})._table
    arguments = table.baseline, table.lattice, table.rows
    floors = baseline_tests.screen_pairs(*arguments, table.resources)
    exact = baseline_tests.test_rules(*arguments, np.ones(len(table)), table.resources).p_values
    assert (floors <= exact).all()
    assert np.mean(floors > 0.01) > 0.2


def test_with_no_threshold_the_test_chooses_the_rules(capsys, tmp_path):
    """The rare pair has a low count and a low confidence, and the three items are only tied all together."""
    chance, rows = random.Random(0), trips(0, 6000, 22)
    rows += [[100, 101]] * 25 + [[100], [101]] * 150
    for row in rows[:6000]:
        row += [item for item in (110, 111, 112) if chance.random() < 0.1]
        row += [112] if 110 in row and 111 in row else []
    assert frozenset([100, 101]) not in pairs(bk.mine_rules(rows).significant())
    found = bk.mine_rules(rows, significant=True)
    assert {frozenset([100, 101]), frozenset([110, 111, 112])} <= pairs(found)
    assert all(min(items) >= 100 for items in pairs(found))
    assert found.to_polars("surprise")["surprise"].is_sorted(descending=True)
    assert list(bk.mine_rules(rows, significant=True, top=3)) == list(found[:3])
    assert frozenset([100, 101]) not in pairs(bk.mine_rules(rows, significant=True, min_confidence=0.2))
    assert (
        bk.mine_rules(rows, min_count=20, max_len=3, significant=True)
        == bk.mine_rules(rows, min_count=20, max_len=3).significant()
    )
    assert len(bk.mine_rules(rows, significant=True, max_memory="300 kB") - found) == 0

    pl.DataFrame({"items": rows}).write_parquet(tmp_path / "baskets.parquet")
    main(["rules", str(tmp_path / "baskets.parquet"), "--correction", "fdr"])
    printed = capsys.readouterr()
    assert "[100],[101],25" in printed.out and "1 in 20 may be chance" in printed.err


def test_a_supermarket_has_its_rare_pairs(journey):
    rules = bk.mine_rules(journey, **PAIRS)
    assert len(pairs(rules.significant())) >= 2400 and len(pairs(rules.significant(correction="fdr"))) >= 5000
    across = bk.mine_rules(journey, across="product_category", significant=True)
    types = dict(journey.products["item", "product_type"].rows())
    assert len(across) >= 150
    assert {types[item] for item in across[0].antecedent + across[0].consequent} == {
        "HEAD LETTUCE",
        "TOMATOES VINE RIPE BULK",
    }


def test_cautious_value_allows_for_customers():
    """Forty customers buy tea ten times each, and half of them always take jam with it."""
    rows = [["tea", "jam"] if at % 40 < 20 else ["tea"] for at in range(400)] + [
        ["egg", "ham", "rum"][: 1 + at % 3] for at in range(2000)
    ]
    lines = [(at, at % 40 if at < 400 else at, item, 2.0) for at, row in enumerate(rows) for item in row]
    frame = pl.DataFrame(lines, ["order_id", "customer", "item", "price"], orient="row")
    for source, n_independent in [(frame.drop("customer"), 400), (frame, 40)]:
        row = bk.bundles(source).filter(first="tea").row(0, named=True)
        lowest = stats.binomtest(n_independent // 2, n_independent).proportion_ci(method="wilson").low
        assert row["cautious_value"] == pytest.approx(row["open_value"] * (lowest - row["usual_share"]))
