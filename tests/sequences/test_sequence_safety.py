"""Thresholds that are chosen, refusals, progress, and customers far longer than the rest."""

import multiprocessing
import re
import subprocess
import sys
import time
from unittest import mock

import numpy as np
import polars as pl
import pytest
from sequence_oracle import as_dict

import basketry as bk
from basketry.mining import sequence_search

LISTS = np.random.default_rng(0).integers(0, 12, (60, 14, 2)).tolist()
#: Two long histories over few items have more sequences in common than could ever be listed.
ENDLESS = np.random.default_rng(0).integers(0, 4, (6, 300)).tolist()


def n_longer(found):
    return sum(sum(map(len, row.steps)) > 1 for row in found)


@pytest.mark.parametrize("options", [{}, {"kind": "closed"}, {"kind": "maximal"}, {"max_gap": 2}, {"ending": 3}])
def test_top_is_the_result_at_a_count_where_the_next_gives_too_few(options):
    found = bk.mine_sequences(LISTS, top=100, **options)
    assert as_dict(found) == as_dict(bk.mine_sequences(LISTS, min_count=found.min_count, **options))
    assert n_longer(bk.mine_sequences(LISTS, min_count=found.min_count + 1, **options)) < 100 <= n_longer(found)


def test_no_threshold_gives_about_a_thousand():
    assert 1000 <= len(bk.mine_sequences(LISTS)) < 1500
    assert 0 < len(bk.mine_sequences(ENDLESS)) <= 5000


def test_the_advice_of_a_refusal_fits():
    with pytest.raises(bk.TooManyResults, match=r"sequences at min_count=2 .* \(1 MB\)") as refusal:
        bk.mine_sequences(LISTS, min_count=2, max_memory="1 MB")
    count, size = re.search(r"min_count=(\d+) fits, and gives ([\d,]+)\.", str(refusal.value)).groups()
    assert f"{len(bk.mine_sequences(LISTS, min_count=int(count), max_memory='1 MB')):,}" == size


@pytest.mark.parametrize("options", [{}, {"kind": "closed"}, {"max_gap": 20}, {"min_len": 250}])
def test_an_explosion_is_refused_before_its_memory_or_time_is_spent(options):
    bk.mine_sequences(LISTS, top=1)
    began = time.process_time()
    with mock.patch("basketry.mining.refusals._advice", return_value=""), pytest.raises(bk.TooManyResults):
        bk.mine_sequences(ENDLESS, min_count=2, max_memory="4 GB", **options)
    assert time.process_time() - began < 5


def test_a_result_that_just_fits_is_not_refused_on_an_estimate():
    found = bk.mine_sequences(LISTS, min_count=12)
    n_bytes = sum(24 + 12 * sum(map(len, row.steps)) for row in found)
    with mock.patch.object(sequence_search, "_FIRST_ESTIMATE_WORK", 10**5):
        assert len(bk.mine_sequences(LISTS, min_count=12, max_memory=n_bytes)) == len(found)
    with pytest.raises(bk.TooManyResults):
        bk.mine_sequences(LISTS, min_count=12, max_memory=n_bytes - 1)


@pytest.mark.parametrize("options", [{}, {"kind": "closed"}, {"max_gap": 5000}])
def test_a_customer_with_ten_thousand_visits_counts_once(options):
    regular = [list(range(12))] * 10_000
    usual = bk.mine_sequences(LISTS, min_count=25, kind=options.get("kind", "all"))
    found = bk.mine_sequences([regular, *LISTS], min_count=26, **options)
    assert as_dict(found) == {sequence: count + 1 for sequence, count in as_dict(usual).items()}


def test_progress_rises_to_one_and_an_interruption_stops_the_search():
    shares = []
    bk.mine_sequences(LISTS, min_count=20, progress=shares.append)
    assert (shares == sorted(shares), shares[-1]) == (True, 1)
    with pytest.raises(KeyboardInterrupt):
        bk.mine_sequences(ENDLESS, min_count=2, max_memory=1e300, progress=mock.Mock(side_effect=KeyboardInterrupt))


def customers_of_a_rule(lines):
    return bk.mine_sequences(lines, min_count=1).rules().matching(0).to_list()


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_mining_in_a_forked_process():
    """Polars' threads, which the parent has used, are gone there."""
    lines = pl.DataFrame({"customer": 1, "order": [1, 2], "date": ["2024-01-01", "2024-01-02"], "item": ["a", "b"]})
    sources, context = [lines.drop(name) for name in ("date", "order")], multiprocessing.get_context("fork")
    with context.Pool(1) as pool:
        assert pool.map_async(customers_of_a_rule, [source.rows(named=True) for source in sources]).get(60) == [
            [1],
            [1],
        ]


def test_other_mining_compiles_no_kernel_of_sequences(tmp_path):
    script = f"""
import sys, basketry as bk
bk.mine_rules([["tea", "jam"]] * 5).save({str(tmp_path / "rules.parquet")!r})
bk.load({str(tmp_path / "rules.parquet")!r})
modules = [module for name, module in sys.modules.items() if name.startswith("basketry.engine.sequences.")]
kernels = [value for module in modules for value in vars(module).values() if hasattr(value, "signatures")]
print([each.__name__ for each in kernels if each.signatures and ".sequences." in each.__module__])
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"
