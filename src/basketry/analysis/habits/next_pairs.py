"""The search for pairs whose second item is first bought after the first more often than chance would give."""

from typing import NamedTuple

import numpy as np
from scipy import special

from basketry._util.statistics import benjamini_hochberg
from basketry.analysis.habits.history import spare_bytes
from basketry.analysis.habits.windows import Windows
from basketry.analysis.shop import Shop
from basketry.engine.arrays.sets import Array
from basketry.engine.match.first_purchases import count_followers
from basketry.engine.runtime.threads import in_threads, spans

#: A pair is reported if so many customers went on from one to the other.
_FEWEST_FOLLOWERS = 5
#: It must also show in the windows that open after the run-in alone: in so many customers, and at this level.
_FEWEST_LATE_FOLLOWERS, _LATE_ALPHA = 3, 0.01
#: An excess of fewer standard deviations than this has a p-value of about 5% or more, even uncorrected.
_LEAST_DEVIATIONS = 1.5
#: Towards an item's novelty, a pair counts up to so many standard deviations above chance, and one customer more.
_USUAL_DEVIATIONS = 3
#: The second items of one block. Its counts then stay in the processor's cache.
_WIDEST, _NARROWEST = 64, 8
#: The peak for each second item of a block: by first item, by stratum and by visit of one customer.
_CELL_BYTES = 72
#: The peak for each visit while a block is worked on, and for each pair that is kept.
_VISIT_BYTES, _PAIR_BYTES = 24, 100


class NextPairs(NamedTuple):
    first: Array  # item codes
    second: Array
    customers: Array
    expected: Array
    adjusted_p: Array
    novelties: Array  # by item code: how many times more new things than others its buyers go on to try; at least 1


class _Block(NamedTuple):
    """What one block of second items gave. The pairs' items are positions in `firsts` and `seconds`."""

    first: Array
    second: Array
    observed: Array
    expected: Array
    observed_totals: Array  # by first item
    expected_totals: Array
    n_tested: int


def significant_pairs(shop: Shop, windows: Windows, categories: Array, alpha: float) -> NextPairs:
    """The pairs of different `categories` that pass at a false discovery rate of `alpha`, most surprising first."""
    firsts, seconds = windows.firsts, windows.seconds
    width, n_threads, max_pairs = _plan(shop, windows)

    def search(span: tuple[int, int]) -> _Block:
        return _search_block(windows, span, categories, max_pairs * (span[1] - span[0]) // len(seconds))

    blocks = _Block._make(zip(*in_threads(search, spans(len(seconds), width), n_threads), strict=True))
    first, second = firsts[np.concatenate(blocks.first)], seconds[np.concatenate(blocks.second)]
    novelties = np.ones(windows.purchases.n_codes)
    novelties[firsts] = np.maximum(1, (1 + sum(blocks.observed_totals)) / (1 + sum(blocks.expected_totals)))
    observed, expected = np.concatenate(blocks.observed), np.concatenate(blocks.expected) * novelties[first]

    adjusted = benjamini_hochberg(special.gammainc(observed, expected), np.sum(blocks.n_tested))
    rows = np.flatnonzero((adjusted <= alpha) & (observed > expected))
    rows = rows[np.lexsort((second[rows], first[rows], -_surprise(observed[rows], expected[rows]).round(6)))]
    return NextPairs(first[rows], second[rows], observed[rows], expected[rows], adjusted[rows], novelties)


def _plan(shop: Shop, windows: Windows) -> tuple[int, int, int]:
    """The width of a block, the threads, and the most pairs to keep. Blocks and pairs each get half the memory."""
    purchases = windows.purchases
    column = _CELL_BYTES * (len(windows.firsts) + windows.n_strata + int(np.diff(purchases.visit_offsets).max()))
    fixed = _VISIT_BYTES * len(purchases.days)
    half = spare_bytes(shop) / 2
    n_threads = int(np.clip(half // (fixed + _NARROWEST * column), 1, shop.resources.n_threads))
    width = int(np.clip((half / n_threads - fixed) // column, _NARROWEST, _WIDEST))
    return width, n_threads, int(half // _PAIR_BYTES)


def _search_block(windows: Windows, span: tuple[int, int], categories: Array, max_pairs: int) -> _Block:
    seconds = windows.seconds[slice(*span)]
    first_bought = windows.first_bought(seconds)
    rates = windows.rates(first_bought, len(seconds))
    by_opener = count_followers(windows.timelines, first_bought, rates, 2 * len(windows.firsts))
    late_observed, late_expected = (counts[1::2] for counts in by_opener)
    observed, expected = (counts[::2] + counts[1::2] for counts in by_opener)
    deviations = np.sqrt(expected)
    usual_totals = np.minimum(observed, expected + _USUAL_DEVIATIONS * deviations + 1).sum(axis=1)
    is_tested = (expected > 0) & (categories[windows.firsts, None] != categories[seconds])
    if windows.subject is not None:
        is_tested &= windows.subject[windows.firsts, None] | windows.subject[seconds]
    is_high = (observed >= _FEWEST_FOLLOWERS) & (observed > expected + _LEAST_DEVIATIONS * deviations)
    cells = np.argwhere(is_tested & is_high & (late_observed >= _FEWEST_LATE_FOLLOWERS))
    cells = cells[special.gammainc(late_observed[*cells.T], late_expected[*cells.T]) <= _LATE_ALPHA]
    if len(cells) > max_pairs:  # Losing the weakest can only make the correction stricter.
        cells = cells[np.argsort(-_surprise(observed[*cells.T], expected[*cells.T]))[:max_pairs]]
    first, second = cells.T
    counts = observed[first, second].astype(np.int64), expected[first, second]
    return _Block(first, span[0] + second, *counts, usual_totals, expected.sum(axis=1), int(is_tested.sum()))


def _surprise(observed: Array, expected: Array) -> Array:
    """As for rules: half the Poisson deviance, which unlike a p-value cannot underflow."""
    return special.kl_div(observed, expected)
