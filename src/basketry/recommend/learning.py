"""From baskets to a `Scorer`."""

import warnings

import numpy as np
import polars as pl

from basketry._util.validation import check_between, check_whole, memory_limit
from basketry.analysis.charges import fees_of
from basketry.data.basket_data import BasketData
from basketry.data.relabelling import described, recoded
from basketry.engine.arrays.recoding import NO_ITEM
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError, TooManyResults
from basketry.mining.search import RunOptions
from basketry.recommend.histories import learn_histories
from basketry.recommend.scorer import Scorer, Settings
from basketry.recommend.trends import ages_of, item_trends, moments_of
from basketry.recommend.weights import learn_weights
from basketry.results.rule_index import codes_in

#: What learning holds at once, besides the matrix and the links.
_BYTES_PER_ELEMENT, _BYTES_PER_ITEM, _BYTES_PER_ITEM_AND_THREAD = 40, 128, 32
#: This share of an item's popularity is added to its base score, so that bestsellers break ties and fill empty places.
_LEAST_BASE = 0.02
#: Past this, `smoothing` has long made every weight nothing, and the penalties would overflow.
_MOST_SMOOTHING = 1e9


def learn(
    baskets: BasketData, settings: Settings, max_memory: int | str | None = None, n_jobs: int | None = None
) -> Scorer:
    check_whole("min_count", settings.min_count, required=True)
    check_between("smoothing", settings.smoothing, 0)
    n_threads, n_codes = RunOptions.of(n_jobs).n_threads, len(baskets.catalogue)
    by_item = (_BYTES_PER_ITEM + _BYTES_PER_ITEM_AND_THREAD * n_threads) * n_codes
    if (budget := memory_limit(max_memory) - _BYTES_PER_ELEMENT * len(baskets.sets.codes) - by_item) <= 0:
        raise TooManyResults(
            f"Learning from {len(baskets):,} baskets would take more than max_memory. Raise it, or use the latest only."
        )
    sets, counts = (baskets if settings.keep_fees else without_fees(baskets)).sets, baskets.weights

    ages = _ages(baskets)
    trends = np.ones(n_codes) if ages is None else item_trends(sets, counts, ages, n_codes)
    histories = learn_histories(baskets, sets, ages, trends)
    min_count, smoothing = int(min(settings.min_count, len(baskets) + 1)), min(settings.smoothing, _MOST_SMOOTHING)
    weights = learn_weights(sets, counts, trends, min_count, smoothing, budget, n_threads)
    popularities = sets.item_totals(counts, n_codes) / max(1, len(baskets)) * trends
    bases = np.array([popularities, weights.bases + _LEAST_BASE * popularities], np.float32)
    return Scorer(
        settings,
        baskets.catalogue,
        baskets.item_counts,
        len(baskets),
        bases,
        weights.links,
        weights.together,
        histories,
    )


def without_fees(baskets: BasketData) -> BasketData:
    """The same rows and item codes without the charges, which are told by description also where items are ids."""
    named = described(baskets)
    if named.catalogue.names.dtype != pl.String or not len(fees := fees_of(named)):
        return baskets
    is_product = np.ones(len(baskets.catalogue), bool)
    is_product[fees if named is baskets else codes_in(named.catalogue.take(fees), baskets.catalogue)] = False
    new_codes = np.where(is_product, np.arange(len(is_product)), NO_ITEM)
    return recoded(baskets, new_codes, baskets.catalogue)


def _ages(baskets: BasketData) -> Array | None:
    try:
        moments = moments_of(baskets)
    except InputError as error:
        warnings.warn(f"Old and recent baskets count alike, because their times are unclear. {error}", stacklevel=4)
        return None
    return None if moments is None else ages_of(moments)
