"""Rules against what basket sizes and regular customers explain."""

import collections
import math
import pickle
import random
import tracemalloc

import numpy as np
import oracle
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from oracle import swapped, trips, words
from places import PROJECT

import basketry as bk
from basketry.data.sizes import band_tops
from basketry.patterns import baseline_tests

PAIRS = {"min_count": 5, "min_confidence": 0, "max_len": 2}
SHOPS = ["groceries.csv", "Market_Basket_Optimisation.csv", "BreadBasket_DMS.csv", "online_retail.csv.gz", "journey"]


def with_customers(baskets, customers, weights=None):
    frame = pl.DataFrame({"customer": customers, "items": baskets, "n": weights or 1})
    return bk.read(frame, weight="n")


def sides(rules):
    return [(tuple(left), tuple(right)) for left, right in rules.to_polars()[:, :2].rows()]


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([1, 2, None]), st.booleans())
def test_expected_agrees_with_a_walk_through_the_baskets(seed, max_consequent_len, is_weighted):
    rows = trips(seed, 70, 6)
    baskets = bk.read(rows, weight=[1 + is_weighted * (at % 3) for at in range(70)])
    rules = bk.mine_rules(baskets, min_count=3, min_confidence=0.4, max_len=4, max_consequent_len=max_consequent_len)
    assume(rules._table.baseline.sizes_matter(1)[0])
    other = [[*row, "unknown"] for row in trips(seed + 1, 200, 5)]
    for scored, counted in [(rules, list(baskets)), (rules.rescore(other), other)]:
        table = scored.to_polars(["expected", "adjusted_lift", "surprise"]).head(60)
        for row in table.rows(named=True) if scored._table.baseline.sizes_matter(1)[0] else ():
            count, (wanted, _) = row["count"], oracle.size_moments(counted, row["antecedent"], row["consequent"])
            assert row["expected"] == pytest.approx(wanted)
            if count:
                deviance = count * math.log(count / wanted) - (count - wanted)
                assert row["adjusted_lift"] == pytest.approx(count / wanted)
                assert row["surprise"] == pytest.approx(math.copysign(deviance, count - wanted), abs=1e-9)


def test_expected_in_bands_of_large_baskets_and_in_batches(monkeypatch):
    monkeypatch.setattr("basketry.patterns.baseline_tests._BATCH_BYTES", 100_000)
    monkeypatch.setattr("basketry.engine.match.size_counts._SEGMENT_ELEMENTS", 1000)
    baskets = trips(0, 300, 400, scales=(0.5, 3, 5, 7))
    tops = band_tops(max(map(len, baskets)), 0.05)
    assert tops[-1] > len(tops) + 10
    rules = bk.mine_rules(baskets, min_count=165, min_confidence=0, max_len=3, max_consequent_len=2)
    table = rules.to_polars("expected")
    for left, right, expected in table.select("antecedent", "consequent", "expected").rows()[:: len(table) // 40]:
        assert expected == pytest.approx(oracle.size_moments(baskets, left, right, band_of=tops.searchsorted)[0])


@pytest.mark.parametrize("seed", range(3))
def test_the_size_tests_agree_with_a_walk_through_the_baskets(seed):
    chance, rows = random.Random(seed), trips(seed, 500, 30)
    rows = [sorted({*row, *([2] if {0, 1} <= set(row) else []), *([4] if 3 in row else [])}) for row in rows]
    customers = [chance.choice([None, *range(150)]) for _ in rows]
    weights = [chance.randint(1, 3) if customer is None else 1 for customer in customers]
    rules = bk.mine_rules(with_customers(rows, customers, weights), min_count=60, max_len=3, max_consequent_len=2)
    rows = [
        (row, (at, copy) if customer is None else customer)
        for at, (row, customer, weight) in enumerate(zip(rows, customers, weights, strict=True))
        for copy in range(weight)
    ]
    baskets, totals = [row for row, _ in rows], collections.Counter(customer for _, customer in rows)
    table = rules._table
    found = baseline_tests.test_rules(table.baseline, table.lattice, table.rows, np.ones(len(rules)), table.resources)[
        0
    ]
    assert found.min() < 1e-4
    for at in np.argsort(found)[:40]:
        left, right = sides(rules)[at]
        held = collections.Counter(customer for row, customer in rows if {*left, *right} <= set(row))
        count, rate = held.total(), held.total() / len(rows)
        repeats = max(1, sum((held[who] - rate * n) ** 2 for who, n in totals.items()) / (count * (1 - rate)))
        shares = zip(rows, oracle.size_shares(baskets, right), strict=True)
        chances = [(who, share) for (row, who), share in shares if set(left) <= set(row)]
        misses = collections.defaultdict(lambda: 1)
        for who, share in chances:
            misses[who] *= 1 - share
        thinning = sum(1 - miss for miss in misses.values()) / sum(share for _, share in chances)
        moments = [oracle.size_moments(baskets, left, right, part) for part in [(), *(set(left) - {x} for x in left)]]
        plain, discounted, of_customers = (
            max(oracle.upper_tail(seen, mean * scale, variance * scale) for mean, variance in moments)
            for seen, scale in [(count, 1), (count / repeats, 1 / repeats), (len(held), thinning)]
        )
        assert found[at] == pytest.approx(max(plain, min(discounted, of_customers)), rel=1e-6)


def test_large_trips_pass_the_textbook_test_alone():
    rules = bk.mine_rules(trips(0, 3000), min_count=5, max_len=3)
    assert len(rules.significant(baseline="independence")) > 100
    assert len(rules.significant()) == 0
    with pytest.raises(bk.SettingError, match='baseline must be "size" or "independence"'):
        rules.significant(baseline="sizes")


def test_rare_large_trips_among_single_items_give_no_longer_rule():
    """Sizes vary too little here to explain a pair, but among the baskets with one given item they vary a lot."""
    chance = random.Random(0)
    baskets = [chance.sample(range(20), 5 if chance.random() < 0.04 else 1) for _ in range(60_000)]
    rules = bk.mine_rules(baskets, min_count=5, min_confidence=0, max_len=3)
    assert len(rules.significant(baseline="independence")) > 100
    assert len(rules.significant()) == 0


def test_many_baskets_do_not_prove_what_little_size_leaves_unexplained():
    """A trip's scale is not quite its size. With no least excess, 11 of these pass, at adjusted lifts near 1.04."""
    chance = np.random.default_rng(0)
    shares = chance.lognormal(0, 1, (20_000, 1)) * 0.35 / np.arange(1, 31) ** 0.7
    baskets = bk.read(chance.random(shares.shape, np.float32) < shares, layout="onehot")
    assert len(bk.mine_rules(baskets, **PAIRS).significant()) == 0


def test_the_size_tests_keep_within_max_memory():
    rules = bk.mine_rules(trips(0, 300, 400, scales=(0.5, 3, 5, 7)), min_count=40, max_len=2, max_memory="8 MB")
    unlimited = bk.mine_rules(rules._table.baseline.baskets, min_count=40, max_len=2).to_polars("expected")
    tracemalloc.start()
    try:
        expected = rules._table.numbers("expected")
        assert tracemalloc.get_traced_memory()[1] < 4e6
    finally:
        tracemalloc.stop()
    assert expected.tolist() == unlimited["expected"].to_list()


def test_the_result_sorts_by_surprise_and_shows_the_adjusted_lift(sample):
    solid = bk.mine_rules(sample, min_count=10).significant()
    table = solid.to_polars("surprise")
    assert table["surprise"].is_sorted(descending=True)
    assert "adjusted_lift" in solid.to_polars().columns
    assert "adjusted_lift" in repr(solid)
    assert sides(solid.top(None, "lift").top(5)) == sides(solid)[:5]


def regulars_among(baskets, n_regulars, n_repeats, seed=0):
    """The baskets, each of its own customer, and regulars who each repeat one of them."""
    chance, rows = random.Random(seed), list(baskets)
    orders = chance.sample([row for row in rows if 2 < len(row) < 9], n_regulars)
    repeats = [(-1 - at, order) for at, order in enumerate(orders) for _ in range(n_repeats)]
    customers = [*range(len(rows)), *(who for who, _ in repeats)]
    return with_customers(rows + [order for _, order in repeats], customers)


def test_a_regular_counts_once_by_any_way_in(tmp_path):
    rows = trips(1, 2000) + [[100, 101]] * 40
    lines = [(at, min(at, 2000), item) for at, row in enumerate(rows) for item in row]
    frame = pl.DataFrame(lines, ["order_id", "customer", "item"], orient="row")
    frame.write_csv(tmp_path / "lines.csv")
    assert len(bk.mine_rules(frame.drop("customer"), **PAIRS).significant()) == 2
    for source in (frame, tmp_path / "lines.csv", bk.read(frame), bk.mine_itemsets(frame, min_count=5)):
        assert len(bk.mine_rules(source, **PAIRS).significant()) == 0


@pytest.mark.parametrize("share", [0.1, 0.6, 1])
def test_a_walk_in_account_counts_as_many_customers(share):
    rows = [[*row, 50] if 5 in row else row for row in trips(2, 3000)]
    customers = [0 if at < share * len(rows) else at for at in range(len(rows))]
    assert set(sides(bk.mine_rules(with_customers(rows, customers), **PAIRS).significant())) == {
        ((5,), (50,)),
        ((50,), (5,)),
    }


def test_a_large_account_that_nearly_repeats_an_order_counts_once():
    rows = trips(3, 3000)
    rows = [[*row, 100, 101] if at < 1000 and at % 3 else row for at, row in enumerate(rows)]
    customers = [0 if at < 1000 else at for at in range(3000)]
    assert len(bk.mine_rules(with_customers(rows, customers), **PAIRS).significant()) == 0


@pytest.mark.parametrize("name", ["Walk-in", "walk in customer", "GUEST", "Cash sale", "anonymous"])
def test_a_customer_called_walk_in_is_unknown(name):
    baskets = with_customers([["tea"]] * 4, ["Ann Guest", name, None, name])
    assert baskets.customers().tolist() == [0, -1, -1, -1]


def test_verdicts_survive_saving_and_pickling_without_the_baskets(sample, tmp_path):
    rules = bk.mine_rules(sample, min_count=10, max_len=3)
    rules.save(tmp_path / "rules.parquet")
    for kept in (bk.load(tmp_path / "rules.parquet"), pickle.loads(pickle.dumps(rules))):
        assert kept._table.baseline is None
        assert kept.notes == rules.notes != []
        for options in ({}, {"alpha": 0.5}, {"baseline": "independence"}):
            assert kept.significant(**options).to_polars("all").equals(rules.significant(**options).to_polars("all"))
    for result in (rules, bk.mine_itemsets(sample, min_count=10)):
        assert b"C123" in pickle.dumps(result._table.baseline)
        assert b"C123" not in pickle.dumps(result)
        assert b"BasketData" not in pickle.dumps(result)


def test_rules_without_baskets_still_prune_and_name_rescore(sample, tmp_path):
    bk.mine_itemsets(sample, min_count=10, max_len=2).save(tmp_path / "itemsets.parquet")
    from_itemsets = bk.mine_rules(bk.load(tmp_path / "itemsets.parquet"))
    from_itemsets.save(tmp_path / "rules.parquet")
    old = bk.load(PROJECT / "tests/saved/format-1/rules.parquet")
    for rules in (old, from_itemsets, bk.load(tmp_path / "rules.parquet")):
        with pytest.warns(UserWarning, match="basket size was not allowed for.*rescore"):
            assert sides(rules.significant(0.9)) == sides(rules.significant(0.9, "independence"))
        with pytest.raises(bk.SettingError, match="rescore"):
            rules.to_polars("surprise")
    direct = bk.mine_rules(sample, min_count=10, max_len=2)
    assert (
        rules.rescore(sample).significant().to_polars("adjusted_p").equals(direct.significant().to_polars("adjusted_p"))
    )


def test_no_rules_and_no_baskets():
    assert len(bk.mine_rules(words("a b c")).significant()) == 0
    assert bk.mine_rules(trips(0, 50), min_count=3).rescore([[]]).to_polars("expected")["expected"].sum() == 0


@pytest.mark.parametrize("name", SHOPS)
def test_swapped_shops_give_nothing(data_dir, journey, name):
    mixed = swapped(journey if name == "journey" else bk.read(data_dir / "shop" / name), 0)
    is_large = name in SHOPS[3:]
    for baskets in (mixed, regulars_among(mixed, 30, 100 if is_large else 40)):
        for options in ({}, PAIRS, {"min_count": 40 if is_large else 5, "min_confidence": 0, "max_len": 3}):
            assert len(bk.mine_rules(baskets, **options).significant()) == 0
        assert len(bk.bundles(baskets, keep_fees=True)) == 0


def test_few_of_many_swaps_pass_anything(data_dir):
    baskets = bk.read(data_dir / "shop/groceries.csv")[:1500]
    mined = (bk.mine_rules(swapped(baskets, seed), min_count=3, min_confidence=0, max_len=3) for seed in range(200))
    assert sum(len(rules.significant()) > 0 for rules in mined) <= 10


@pytest.mark.parametrize("name", SHOPS[:2])
def test_planted_pairs_are_found_and_little_else(data_dir, name):
    mixed, chance = swapped(bk.read(data_dir / "shop" / name), 1), random.Random(1)
    items = chance.sample([item for item in mixed.labels if 150 <= mixed.count(item) <= 600], 40)
    planted = dict(zip(items[:20], items[20:], strict=True))
    rows = [{*row, *(planted[item] for item in row if item in planted and chance.random() < 0.2)} for row in mixed]
    solid = bk.mine_rules(rows, min_count=5, min_confidence=0, max_len=3).significant()
    found, wanted = [frozenset(left + right) for left, right in sides(solid)], set(map(frozenset, planted.items()))
    assert set(found) >= wanted
    assert sum(items not in wanted for items in found) <= 2


@pytest.mark.parametrize(
    ("name", "options", "support"), [("fimi/chess.dat", {}, 0.75), ("shop/mushrooms.csv", {"layout": "table"}, 0.2)]
)
def test_tables_keep_the_textbook_verdicts(data_dir, name, options, support):
    rules = bk.mine_rules(bk.read(data_dir / name, **options), support)
    solid = rules.significant()
    assert len(solid) > 100
    assert sorted(sides(solid)) == sorted(sides(rules.significant(baseline="independence")))
    assert solid.to_polars()["adjusted_lift"].to_list() == pytest.approx(solid.to_polars()["lift"].to_list())


@pytest.mark.parametrize(
    ("name", "first", "second", "expected"),
    [
        ("groceries.csv", "other vegetables", "whole milk", 686.202),
        ("groceries.csv", "flour", "sugar", 13.048),
        ("groceries.csv", "liquor", "bottled beer", 7.312),
        ("Market_Basket_Optimisation.csv", "eggs", "mineral water", 380.01),
    ],
)
def test_reference_values(data_dir, name, first, second, expected):
    rules = bk.mine_rules(data_dir / "shop" / name, antecedent=first, consequent=second, **PAIRS)
    assert rules.to_polars("expected")["expected"].item() == pytest.approx(expected, abs=0.005)


def test_a_supermarkets_leading_pairs_of_categories(journey):
    solid = bk.mine_rules(journey.at_level("product_category"), **PAIRS).significant()
    leading = list(dict.fromkeys(frozenset(left + right) for left, right in sides(solid)))[:12]
    assert {"DRY NOODLES/PASTA", "PASTA SAUCE"} in leading
    assert {"CAT LITTER", "CAT FOOD"} in leading


def test_a_correction_with_no_test_is_refused(sample):
    with pytest.raises(bk.SettingError, match="significant=True"):
        bk.mine_rules(sample, correction="fdr")
