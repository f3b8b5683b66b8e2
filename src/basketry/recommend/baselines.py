"""The methods that a recommender is measured against. Each gives every cart's items, best first."""

import contextlib

import numpy as np

from basketry._util.matrices import as_matrix
from basketry._util.resources import Resources
from basketry.data.basket_data import BasketData
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.fpgrowth.root import frequent_items
from basketry.engine.match.neighbours import Incidence, Links, gram_matrix, strongest_cosines
from basketry.engine.match.scoring import ANONYMOUS
from basketry.engine.runtime.threads import in_threads, spans
from basketry.errors import BasketryError
from basketry.recommend.histories import Histories, bought_by
from basketry.recommend.holdout import hide_one, split
from basketry.recommend.inverse import matrix_side, penalised_inverse
from basketry.recommend.scorer import Ranker
from basketry.recommend.weights import link_limits

#: The similarities that item cosine keeps for each item.
_NEIGHBOURS = 500
#: EASE needs a matrix of all its items, so it gets only the commonest: so many, and fewer while its penalty is chosen.
_EASE_ITEMS, _TRIAL_ITEMS = 5000, 1500
#: A trial on the commonest items hides the harm that a lower penalty does to rare ones, so none is tried.
_PENALTIES = (40, 100, 300, 1000, 3000)
_USUAL_PENALTY, _TRIAL_SHARE, _TRIAL_CARTS = 100, 0.2, 4000
#: A penalty below this share of the greatest count is lost in the rounding of float32.
_LEAST_PENALTY = 1e-5
#: Bestsellers break ties and fill empty places, with scores that are too small to do more.
_TIE_BREAK = 1e-9
_CARTS_PER_CALL = 256


class Baselines:
    """The baselines, for the same carts and trained on the same baskets."""

    def __init__(self, train: BasketData, carts: Sets, k: int, resources: Resources) -> None:
        self._train, self._carts, self._k, self._resources = train, carts, k, resources
        self._budget, self._n_threads = resources.max_bytes, resources.n_threads
        self._n_codes, counts = len(train.catalogue), train.item_counts
        self._incidence = Incidence.of(train.sets, train.weights, train.weights.astype(float), self._n_codes)
        self._bases = np.tile((_TIE_BREAK * counts / max(1, counts.max())).astype(np.float32), (2, 1))

    def bestsellers(self) -> Sets:
        return self._rank(Ranker(Links.empty(self._n_codes), self._bases, Histories.empty(), self._n_threads))

    def item_cosines(self) -> tuple[Sets, Sets]:
        """By an item's greatest similarity to those in the cart, and by the sum."""
        is_in_a_cart = np.bincount(self._carts.codes, minlength=self._n_codes) > 0
        limits = link_limits(self._incidence.n_steps * is_in_a_cart, _NEIGHBOURS, self._budget)
        cosines = strongest_cosines(self._incidence, self._train.item_counts, limits, self._n_threads)
        greatest, summed = (
            Ranker(cosines, self._bases, Histories.empty(), self._n_threads, adds=adds) for adds in (False, True)
        )
        return self._rank(greatest), self._rank(summed)

    def own_commonest(self, train_customers: Array, cart_customers: Array) -> Sets:
        """The items that each cart's customer bought most often. Customers are codes from 0, or -1 where unknown."""
        return self._rank_by_history(train_customers, cart_customers, new_only=False)

    def new_bestsellers(self, train_customers: Array, cart_customers: Array) -> Sets:
        """The commonest items that each cart's customer has never bought."""
        return self._rank_by_history(train_customers, cart_customers, new_only=True)

    def ease(self, generator: np.random.Generator) -> Sets:
        """EASE (Steck, 2019), with the penalty that does best on the last of the training baskets."""
        penalty = _USUAL_PENALTY
        with contextlib.suppress(BasketryError):  # There may be too few baskets to hold any out.
            earlier, later, _ = split(self._train, _TRIAL_SHARE, generator)
            holdout = hide_one(later, generator, _TRIAL_CARTS)
            trial = Baselines(earlier, holdout.carts.sets, self._k, self._resources)
            items, gram = trial.gram(_TRIAL_ITEMS)
            answers = (trial.ease_with(items, gram.copy(), penalty) for penalty in _PENALTIES)
            reciprocals = (holdout.reciprocal_ranks(answer, earlier.catalogue) for answer in answers)
            # The hit rate plus the mean reciprocal rank is steadier than either alone.
            penalty = _PENALTIES[np.argmax([np.mean(each > 0) + each.mean() for each in reciprocals])]
        return self.ease_with(*self.gram(_EASE_ITEMS), penalty)

    def gram(self, n_items: int) -> tuple[Array, Array]:
        """The commonest items, and their Gram matrix."""
        items = frequent_items(self._train.item_counts, 1)[: matrix_side(n_items, self._budget / 2)]
        return items, gram_matrix(self._incidence, items, self._n_threads)

    def ease_with(self, items: Array, gram: Array, penalty: float) -> Sets:
        """EASE with one penalty. It overwrites the matrix."""
        weights = penalised_inverse(gram, max(penalty, _LEAST_PENALTY * gram.diagonal().max(initial=0)))
        weights /= -weights.diagonal().copy()
        carts, k = as_matrix(self._carts, self._n_codes)[:, items], min(self._k, len(items))

        def rank(span: tuple[int, int]) -> Sets:
            held = carts[slice(*span)]
            losses = held @ weights
            losses += self._bases[0][items]
            np.negative(losses, out=losses)
            losses[held.nonzero()] = np.inf
            best = np.argpartition(losses, k - 1)[:, :k]
            best = np.take_along_axis(best, np.take_along_axis(losses, best, 1).argsort(), 1)
            is_new = np.take_along_axis(losses, best, 1) < np.inf
            return Sets.from_lengths(is_new.sum(1), items[best[is_new]])

        return Sets.concat(in_threads(rank, spans(self._carts.size, _CARTS_PER_CALL), self._n_threads))

    def _rank_by_history(self, train_customers: Array, cart_customers: Array, *, new_only: bool) -> Sets:
        bought = bought_by(self._train, train_customers)
        # Half a purchase at most goes to the better seller, which breaks ties.
        bought.values[:] += self._bases[0][bought.codes] / (2 * _TIE_BREAK)
        histories = Histories.empty()._replace(purchases=bought, repeat_share=1.0)
        ranker = Ranker(Links.empty(self._n_codes), self._bases, histories, self._n_threads)
        return self._rank(ranker, np.where(cart_customers < bought.sets.size, cart_customers, ANONYMOUS), new_only)

    def _rank(self, ranker: Ranker, customers: Array | None = None, new_only: bool = False) -> Sets:
        customers = np.full(self._carts.size, ANONYMOUS) if customers is None else customers
        found = ranker.rank(self._carts, self._k, customers.astype(np.int64), ranker.on_offer, new_only=new_only)
        return found.item_sets(self._carts.size)
