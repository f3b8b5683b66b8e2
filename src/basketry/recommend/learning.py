"""From baskets to a `Scorer`."""

import numpy as np

from basketry._util.validation import check_between, check_whole
from basketry.analysis.shop import Shop
from basketry.errors import TooManyResults
from basketry.recommend.histories import learn_histories
from basketry.recommend.scorer import Scorer, Settings
from basketry.recommend.trends import item_trends
from basketry.recommend.weights import learn_weights

#: What learning holds at once, besides the matrix and the links.
_BYTES_PER_ELEMENT, _BYTES_PER_ITEM, _BYTES_PER_ITEM_AND_THREAD = 40, 128, 32
#: This share of an item's popularity is added to its base score, so that bestsellers break ties and fill empty places.
_LEAST_BASE = 0.02
#: Past this, `smoothing` has long made every weight nothing, and the penalties would overflow.
_MOST_SMOOTHING = 1e9


def learn(shop: Shop, settings: Settings) -> Scorer:
    check_whole("min_count", settings.min_count, required=True)
    check_between("smoothing", settings.smoothing, 0)
    baskets, n_threads, n_codes = shop.baskets, shop.resources.n_threads, len(shop.baskets.catalogue)
    by_item = (_BYTES_PER_ITEM + _BYTES_PER_ITEM_AND_THREAD * n_threads) * n_codes
    if (budget := shop.resources.max_bytes - _BYTES_PER_ELEMENT * len(baskets.sets.codes) - by_item) <= 0:
        raise TooManyResults(
            f"Learning from {len(baskets):,} baskets would take more than max_memory. Raise it, or use the latest only."
        )
    sets, counts = baskets.sets, baskets.weights
    ages, trends = None, np.ones(n_codes)
    if shop.visits.spans_time:
        ages, trends = shop.visits.ages, item_trends(baskets, shop.visits)
    histories = learn_histories(baskets, ages, trends)
    min_count, smoothing = int(min(settings.min_count, len(baskets) + 1)), min(settings.smoothing, _MOST_SMOOTHING)
    weights = learn_weights(sets, counts, trends, min_count, smoothing, budget, n_threads)
    popularities = sets.item_totals(counts, n_codes) / max(1, len(baskets)) * trends
    bases = np.array([popularities, weights.bases + _LEAST_BASE * popularities], np.float32)
    return Scorer(
        settings,
        baskets.catalogue,
        shop.with_fees.item_counts,
        len(baskets),
        bases,
        weights.links,
        weights.together,
        histories,
        shop.resources,
    )
