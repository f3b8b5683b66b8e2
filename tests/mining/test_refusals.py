"""What is refused for its size, what is not, and whether a refusal's advice works."""

import gc
import re
import tracemalloc

import oracle
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import rules_as_dict, small_baskets
from test_no_threshold import with_categories

import basketry as bk
from basketry.cli import main
from basketry.mining.lattices import LatticeSearch
from basketry.mining.refusals import _as_support
from basketry.mining.thresholds import count_for_support

pytestmark = pytest.mark.usefixtures("capped")


@given(small_baskets, st.data())
def test_the_search_by_consequent_gives_the_same_rules_and_verdicts(baskets, data):
    known = sorted({item for basket in baskets for item in basket})
    choices = {
        "min_count": st.integers(1, 3),
        "min_confidence": st.sampled_from([0, 0.5, 2 / 3, 1]),
        "min_lift": st.sampled_from([None, 1, 1.5, 2]),
        "min_len": st.integers(2, 3),
        "max_len": st.none() | st.integers(3, 4),
        "max_consequent_len": st.sampled_from([1, 1, 2, None]),
        "antecedent": st.none() | st.sets(st.sampled_from(known)),
        "consequent": st.none() | st.sets(st.sampled_from(known)),
        "across": st.sampled_from([None, "aisle"]),
    }
    options, baskets = data.draw(st.fixed_dictionaries(choices)), with_categories(baskets, "aisle", "abc".count)
    usual = bk.mine_rules(baskets, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(LatticeSearch, "find", LatticeSearch._of_rules_only)
        found = bk.mine_rules(baskets, **options)
    measures = ["simpler_confidence", "independence_p", "adjusted_p", "expected"]
    assert found.top(None).to_polars(measures).equals(usual.top(None).to_polars(measures))


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_the_search_by_consequent_among_many_items(monkeypatch, n_jobs):
    baskets = oracle.random_baskets(0, 400, 90, 4)
    monkeypatch.setattr(LatticeSearch, "find", LatticeSearch._of_rules_only)
    assert rules_as_dict(bk.mine_rules(baskets, min_count=2, n_jobs=n_jobs)) == oracle.rules(baskets, 2)


def test_few_rules_are_not_refused_for_the_itemsets_that_give_none():
    baskets = [list(range(40))] * 60 + [[100, 101, 102]] * 10 + [[100]] * 10
    found = bk.mine_rules(baskets, min_count=5, min_lift=2, max_memory="1 MB")
    assert rules_as_dict(found) == oracle.rules([[0]] * 60 + baskets[60:], 5, min_lift=2)
    assert (len(found), len(found.non_redundant())) == (9, 6)


def test_few_rules_among_millions_of_itemsets(data_dir):
    chess, options = bk.read(data_dir / "fimi" / "chess.dat"), {"min_count": 1700, "min_lift": 1.3}
    wanted = bk.mine_rules(chess, **options)
    with pytest.raises(bk.TooManyResults):
        bk.mine_itemsets(chess, min_count=1700, max_memory="30 MB")
    found = bk.mine_rules(chess, **options, max_memory="30 MB")
    assert len(found) > 0
    assert found.top(None).to_polars("independence_p").equals(wanted.top(None).to_polars("independence_p"))


def test_a_search_that_finds_no_rules_among_endless_itemsets_is_still_refused(monkeypatch):
    monkeypatch.setattr("basketry._util.resources._PATIENCE_BYTES", 64e6)
    all_but_one = [[item for item in range(60) if item != left_out] for left_out in range(60)]
    with pytest.raises(bk.TooManyResults, match="rules at min_count=2, with the itemsets behind them"):
        bk.mine_rules(all_but_one, min_count=2, min_confidence=1, max_memory="1 MB")


def test_a_caller_with_a_length_limit_of_its_own_is_advised_only_a_count():
    with pytest.raises(bk.TooManyResults, match=r"min_count=\d fits, and gives 9\.$"):
        bk.mine_rules([range(400)] * 2 + [range(3)] * 3, min_count=1, max_len=4)


def test_connect_at_a_high_lift_answers(data_dir):
    found = bk.mine_rules(data_dir / "fimi" / "connect.dat.gz", min_lift=1.5)
    assert 1000 <= len(found) == len(found.filter(pl.col("lift") >= 1.5)) <= 5000


@given(st.integers(1, 10**12).flatmap(lambda n: st.tuples(st.integers(1, n), st.just(n))))
def test_an_advised_support_means_the_advised_count(pair):
    count, n_baskets = pair
    assert count_for_support(float(_as_support(count, n_baskets)), n_baskets) == count


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("fimi/chess.dat", "itemsets"),
        ("fimi/chess.dat", "itemsets --kind generators"),
        ("fimi/chess.dat", "rules --min-lift 1.2"),
        ("fimi/mushroom.dat", "itemsets --kind closed"),
        ("fimi/BMS-WebView-1.dat", "rules"),
        ("shop/groceries.csv", "rules --max-len 4"),
        ("shop/OnlineRetail_semicolon.csv", "itemsets"),
        ("shop/mushrooms.csv", "rules --layout table --consequent type=p"),
    ],
)
def test_every_piece_of_advice_works(data_dir, capsys, name, arguments):
    command = [*arguments.split(), "--max-memory", "3MB"]
    command.insert(1, str(data_dir / name))
    too_low = ["--min-support", "0.00001"]
    with pytest.raises(SystemExit):
        main([*command, *too_low])
    advice = capsys.readouterr().err.partition("(3 MB). ")[2]
    settings = re.findall(r'(--[a-z-]+) "?(\w+(?:\.\d+)?)', advice)
    assert len(settings) == advice.count("--") >= 2
    sizes = re.findall(r"gives ([\d,]+\d|\d)", advice)
    for flag, value in settings:
        given_before = command.index(flag) if flag in command else len(command)
        kept = command[:given_before] + command[given_before + 2 :]
        main([*kept, flag, value, *([] if flag in ("--min-count", "--min-support") else too_low)])
        assert f"{capsys.readouterr().out.count(chr(10)) - 1:,}" in sizes


def test_a_refusal_frees_the_memory_of_its_search():
    all_but_one = bk.read([[item for item in range(40) if item != left_out] for left_out in range(40)])
    bk.mine_itemsets(all_but_one, min_count=38, kind="closed")
    gc.disable()
    tracemalloc.start()
    try:
        with pytest.raises(bk.TooManyResults):
            bk.mine_itemsets(all_but_one, min_count=1, kind="closed", max_memory="30 MB", n_jobs=4)
        assert tracemalloc.get_traced_memory()[0] < 30e6
    finally:
        tracemalloc.stop()
        gc.enable()


def test_generators_of_long_baskets_stay_within_max_memory():
    baskets = bk.read([range(1000), range(500, 1500), range(0, 1500, 2), *([item] for item in range(1500))])
    bk.mine_itemsets(baskets, min_count=3, kind="generators")
    tracemalloc.start()
    try:
        bk.mine_itemsets(baskets, min_count=1, kind="generators", max_len=3, max_memory="200 MB", n_jobs=1)
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()
