"""Rules from itemsets that come with float supports and no counts, as other libraries give them.

Such libraries also allow gaps in a one-hot table: cells that are neither yes nor no. `Gaps` counts around them.
"""

import functools
import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from basketry._util.arrow import python_sets
from basketry.engine.arrays.lattice import MISSING, Lattice, distinct_sets, link_subsets, with_subsets
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.fpgrowth.workspace import NO_LIMIT
from basketry.engine.rules.generate import RuleGoal, RuleRows, find_rules
from basketry.engine.runtime.threads import spans
from basketry.errors import BasketryError
from basketry.patterns.measures import Counts, measure
from basketry.reading.parse.objects import in_columns, number_rows

#: Up to this many baskets, a float support has only one fraction that it can stand for.
_MOST_RECOVERABLE = 2**26
#: The bytes of bit masks that `Gaps` works on at a time, few enough to stay in the processor's cache.
_MASK_BYTES = 1 << 20


class MissingSubsets(BasketryError, KeyError):
    """Rules were asked of itemsets that lack some of their subsets."""


class SupportedItemsets(NamedTuple):
    """Itemsets with whole counts recovered from their supports, linked to their subsets."""

    lattice: Lattice
    frozensets: Array  # of labels, for each row of the lattice
    labels: list[Any]  # by code
    n_given: int  # the rows after these are subsets that were added, whose counts mean nothing

    @classmethod
    def of(
        cls, itemsets: Iterable[Any], supports: Array, n_baskets: int | None, n_threads: int, *, complete: bool
    ) -> "SupportedItemsets":
        """With `complete`, missing subsets are added. Otherwise they raise `MissingSubsets`."""
        given = np.fromiter(map(frozenset, itemsets), object, len(supports))
        runs, labels = number_rows(list(map(tuple, given)))
        code_of = {label: code for code, label in enumerate(dict.fromkeys(labels))}
        sets, rows = distinct_sets(in_columns(runs, labels, code_of).ascending())
        n_given = sets.size
        sets, links = with_subsets(sets, n_threads) if complete else (sets, link_subsets(sets, n_threads))
        if (links == MISSING).any():
            raise MissingSubsets(
                "The frame lacks the support of some antecedents or consequents, as after fpmax or a filter. "
                "Pass all frequent itemsets, or support_only=True."
            )
        n_baskets = _denominator(supports, n_baskets)
        counts, frozensets = np.full(sets.size, n_baskets), np.empty(sets.size, object)
        counts[rows], frozensets[rows] = np.rint(supports * n_baskets), given
        frozensets[n_given:] = python_sets(sets.slice(n_given, sets.size), list(code_of), frozenset)
        return cls(Lattice.of(sets, counts, links, n_baskets), frozensets, list(code_of), n_given)

    def rules(
        self, max_rules: int, n_threads: int, min_confidence: float = 0.0, min_lift: float = 0.0
    ) -> RuleRows | None:
        """The rules with consequents of any length, or None if they are more than `max_rules`."""
        anywhere = np.ones(len(self.labels), bool)
        goal = RuleGoal(min_confidence, min_lift, NO_LIMIT, anywhere, anywhere, np.empty(0, np.uint32))
        return find_rules(self.lattice, goal, max_rules, n_threads, self.n_given)

    def counts(self, rules: RuleRows) -> Counts:
        both, antecedent, consequent = (self.lattice.counts[side].astype(float) for side in rules)
        return Counts(both, antecedent, consequent, np.float64(self.lattice.counts[-1]))


class Gaps:
    """A one-hot table with gaps. An itemset is counted among the rows that have no gap in any of its columns."""

    def __init__(self, is_held: Array, is_known: Array) -> None:
        self.n_rows = len(is_held)
        self._held, self._known = (np.packbits(cells, axis=0).T.copy() for cells in (is_held, is_known))

    def candidates(self, min_support: float) -> Array:
        """The boolean matrix to mine: the columns that are frequent by themselves, with each gap taken for a yes."""
        n_columns = len(self._held)
        is_frequent = self.supports(Sets(np.arange(n_columns + 1), np.arange(n_columns))) >= min_support
        return np.unpackbits(self._held | ~self._known, axis=1, count=self.n_rows).T.astype(bool) & is_frequent

    def supports(self, sets: Sets) -> Array:
        """For each set of columns, the share of its rows without a gap that hold it; 0 if there is no such row."""
        return self._count(sets, held=True) / np.maximum(1, self._count(sets, held=False))

    def measures(self, sets: Sets, rules: RuleRows) -> Callable[[str], Array]:
        """A function that gives any measure of some rules, whose sides are rows of `sets`."""
        supports, n_held = self.supports(sets), self._count(sets, held=True)
        whole, antecedents, consequents = rules
        both, total = n_held[whole], np.float64(self.n_rows)

        @functools.cache
        def judged(is_forward: bool) -> Array:
            """The rows that hold one side, the antecedent if forward, and have no gap in the other."""
            side, other = (antecedents, consequents) if is_forward else (consequents, antecedents)
            return self._count_rows(len(side), [(self._held, sets, side), (self._known, sets, other)])

        def of(name: str) -> Array:
            if name == "representativity":
                return self._count(sets, held=False)[whole] / total
            if name == "kulczynski":
                counts = Counts(both, judged(True), judged(False), total)
            elif name in ("confidence", "lift", "conviction", "certainty"):
                counts = Counts(both, judged(True), supports[consequents], np.float64(1))
            else:
                counts = Counts(supports[whole], supports[antecedents], supports[consequents], np.float64(1))
            return measure(name, counts)

        return of

    def _count(self, sets: Sets, *, held: bool) -> Array:
        """For each set, the rows that hold it, or else the rows that have no gap in it."""
        return self._count_rows(sets.size, [(self._held if held else self._known, sets, np.arange(sets.size))])

    def _count_rows(self, size: int, conditions: list[tuple[Array, Sets, Array]]) -> Array:
        """How many rows meet all conditions. Each has a bit mask for every column, and `size` rows of some sets."""
        counts = np.empty(size)
        for start, stop in spans(size, max(1, _MASK_BYTES // max(1, self._held.shape[1]))):
            rows = np.full((stop - start, self._held.shape[1]), 0xFF, np.uint8)
            for masks, sets, chosen in conditions:
                firsts, lasts = sets.offsets[chosen[start:stop]], sets.offsets[chosen[start:stop] + 1] - 1
                for place in range(int((lasts - firsts).max()) + 1):  # A shorter set repeats its last column.
                    rows &= masks[sets.codes[np.minimum(firsts + place, lasts)]]
            counts[start:stop] = np.bitwise_count(rows).sum(axis=1)
        return counts


def _denominator(supports: Array, guess: int | None) -> int:
    """A number of baskets that makes every support a whole count, so that no rule is lost to rounding."""
    for n_baskets in (guess if isinstance(guess, int) and guess > 0 else 1, 1):
        while len(inexact := supports[np.rint(supports * n_baskets) / n_baskets != supports]):
            finer = math.lcm(n_baskets, Fraction(inexact[0]).limit_denominator(_MOST_RECOVERABLE).denominator)
            if not n_baskets < finer <= _MOST_RECOVERABLE:
                break
            n_baskets = finer
        else:
            return n_baskets
    return int(2**60 / max(1, supports.max()))
