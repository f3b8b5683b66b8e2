"""The lattice that rules are split from: itemsets with all their subsets, each with its count.

Usually it holds every frequent itemset that the rules' sides allow. Where those do not fit, a search for each
consequent picks out the itemsets that give a rule, and the lattice holds only these and their subsets. The subsets are
needed because `significant` and `non_redundant` set each rule against all simpler ones.
"""

import dataclasses
from typing import NamedTuple

import numpy as np

from basketry._util.progress import ProgressMeter
from basketry._util.resources import Budget, OverBudget, Resources
from basketry.data.basket_data import BasketData
from basketry.engine.arrays.holders import holders_of
from basketry.engine.arrays.lattice import Lattice, link_subsets, with_subsets
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.fpgrowth.entries import Entries
from basketry.engine.fpgrowth.expansion import Selection, listing_size
from basketry.engine.fpgrowth.tallies import COUNT_BITS, COUNT_MASK
from basketry.engine.fpgrowth.workspace import ALL
from basketry.engine.match.matcher import Matcher
from basketry.engine.rules.generate import RuleGoal, confidence, lift
from basketry.engine.runtime.threads import spans
from basketry.mining.search import (
    ItemConstraints,
    Search,
    TalliedPaths,
    list_frequent,
    listing_bytes,
)

#: Hashed and linked as a lattice, itemsets take about this many times their size as a table.
_LATTICE_FACTOR = 2
#: The share of the budget that a lattice of all frequent itemsets may take, which leaves the rest to the rules.
_SHARE_FOR_ALL_FREQUENT = 1 / 2
#: The share that the itemsets of the rules may take in compact form. Their subsets are then mined from them.
_SHARE_FOR_RULE_ITEMSETS = 1 / 8
#: A consequent's search first builds a tree of all the baskets. That costs as much as this many elements more than
#: they have, and a budget allows this many elements for each of its visits.
_ELEMENTS_PER_SEARCH, _ELEMENTS_PER_VISIT = 100_000, 64
#: Itemsets are counted on the baskets this many at a time, since the matcher's tree is far larger than they are.
_SETS_PER_COUNT = 1 << 18


def rules_bytes(n_rules: float, n_items: float) -> float:
    """The size of rules as a table: two offsets, a count and four measures for each, and a code for each item."""
    return 56 * n_rules + 4 * n_items


class _Spending(NamedTuple):
    """What the searches for all consequents have used of one budget."""

    visits: Budget
    held_bytes: Budget
    rules_bytes: Budget

    @classmethod
    def of(cls, resources: Resources) -> "_Spending":
        held_bytes = resources.max_bytes * _SHARE_FOR_RULE_ITEMSETS
        return cls(Budget(resources.max_visits), Budget(held_bytes), Budget(resources.max_bytes))


@dataclasses.dataclass(frozen=True)
class LatticeSearch:
    """The search for a lattice that holds all the rules of a goal at one threshold."""

    baskets: BasketData
    min_count: int
    max_len: int
    goal: RuleGoal
    resources: Resources

    def find(self) -> Lattice:
        """Raises `OverBudget`."""
        try:
            return self._of_all_frequent()
        except OverBudget:
            goal = self.goal
            if not (goal.min_confidence or goal.min_lift or len(goal.category) or goal.min_len > 2):
                raise  # Every itemset gives a rule, so there is nothing to leave out.
        # Outside the handler, no traceback holds on to the first search's memory.
        return self._of_rules_only()

    def _of_all_frequent(self) -> Lattice:
        """List the frequent itemsets that have an allowed consequent, then count their subsets that have none."""
        goal, max_bytes = self.goal, self.resources.max_bytes * _SHARE_FOR_ALL_FREQUENT / _LATTICE_FACTOR

        def check_size(sets: Sets) -> None:
            if listing_bytes(sets.size, len(sets.codes)) > max_bytes:
                raise OverBudget

        constraints = ItemConstraints(
            anchors=goal.may_follow, free=goal.may_precede, max_others=goal.max_consequent_len
        )
        selection = Selection(1, self.max_len)
        mined = list_frequent(self.baskets, self.min_count, constraints, selection, self.resources.within(max_bytes))
        sets, links = with_subsets(mined.sets.widened(), self.resources.n_threads, check_size)
        counts = mined.counts
        if sets.size > len(counts):
            counts = np.concatenate([counts, self._count(sets.slice(len(counts), sets.size))])
        return Lattice.of(sets, counts, links, len(self.baskets))

    def _of_rules_only(self) -> Lattice:
        """Find the itemsets that give a rule, and list their subsets by mining them as baskets, at a count of 1."""
        itemsets, bytes_of_rules = self._itemsets_of_rules()
        as_baskets = BasketData(itemsets, np.ones(itemsets.size, np.int64), self.baskets.catalogue)
        max_bytes = (self.resources.max_bytes - bytes_of_rules) / _LATTICE_FACTOR
        quietly = self.resources.within(max_bytes).quiet()
        subsets = list_frequent(as_baskets, 1, ItemConstraints(), Selection(1, self.max_len), quietly)
        sets = subsets.sets.widened()
        return Lattice.of(sets, self._count(sets), link_subsets(sets, quietly.n_threads), len(self.baskets))

    def _itemsets_of_rules(self) -> tuple[Sets, float]:
        """Sets that have the itemset of every rule among their subsets, and the size of those rules."""
        baskets, goal = self.baskets, self.goal
        consequents = np.flatnonzero(possible_consequents(baskets.item_counts, len(baskets), goal, self.min_count))
        n_elements = len(consequents) * (len(baskets.sets.codes) + _ELEMENTS_PER_SEARCH)
        if n_elements > _ELEMENTS_PER_VISIT * self.resources.max_visits or len(baskets) >> (64 - COUNT_BITS):
            raise OverBudget
        holders = holders_of(baskets.sets, len(baskets.catalogue))
        spending, found = (
            _Spending.of(self.resources),
            [Sets.from_lengths(np.empty(0, np.int64), np.empty(0, np.uint32))],
        )
        with ProgressMeter(self.resources.progress, len(consequents)) as meter:
            # The commonest consequents have the most rules, so taking them first makes a refusal come early.
            for consequent in consequents[np.argsort(-baskets.item_counts[consequents], kind="stable")].tolist():
                rows = holders.slice(consequent, consequent + 1).codes
                found.append(self._itemsets_for(consequent, rows, spending))
                meter.advance(1)
        return Sets.concat(found), spending.rules_bytes.spent

    def _itemsets_for(self, consequent: int, holders: Array, spending: _Spending) -> Sets:
        """Search the antecedents of one item, which the baskets at the rows `holders` hold, and keep those of rules.

        In place of a fingerprint, a tally's high bits count all the antecedent's baskets, while its low bits count
        those with the consequent. So each entry comes with its confidence, which its perfect extensions share.
        """
        baskets, goal, selection = self.baskets, self.goal, Selection(self.goal.min_len, self.max_len)
        n_consequent = baskets.item_counts[consequent]
        # Moving items from a longer consequent to the antecedent keeps a rule's itemset and lowers no confidence. Lift
        # and categories promise nothing of the kind, so for such rules they are left to `find_rules`.
        is_single = goal.max_consequent_len == 1
        allowed = goal.may_precede.copy() if is_single else goal.may_precede | goal.may_follow
        if is_single and len(goal.category):
            allowed &= goal.category != goal.category[consequent]
        allowed[consequent] = False

        def giving_rules(batch: Entries) -> Entries:
            count, n_antecedent = (batch.tallies & COUNT_MASK).view(np.int64), batch.tallies >> np.uint64(COUNT_BITS)
            passes = confidence(count, n_antecedent) >= goal.min_confidence
            if is_single:
                passes &= lift(count, n_antecedent, n_consequent, len(baskets)) >= goal.min_lift
            kept = batch.take(np.flatnonzero(passes & (batch.sets.lengths() + 1 >= goal.min_len)))
            spending.visits.spend(batch.size)
            spending.held_bytes.spend(listing_bytes(kept.size, len(kept.sets.codes)))
            spending.rules_bytes.spend(rules_bytes(*listing_size(kept, 1, selection)))
            return kept

        weights = baskets.weights[holders]
        tallies = baskets.weights.view(np.uint64) << np.uint64(COUNT_BITS)
        tallies[holders] |= weights.view(np.uint64)
        together = baskets.sets.take(holders).item_totals(weights, len(allowed))
        item_tallies = (baskets.item_counts.view(np.uint64) << np.uint64(COUNT_BITS)) | together.view(np.uint64)
        search = Search(
            TalliedPaths(baskets.sets, tallies, item_tallies * allowed),
            self.min_count,
            ALL,
            ItemConstraints(given=np.array([consequent], np.uint32)),
            self.resources.quiet(),
        )
        batches = search.collect(giving_rules, selection)
        return search.expand([batch.whole() for batch in batches], Selection()).sets

    def _count(self, sets: Sets) -> Array:
        """For each set, the baskets that hold it."""
        baskets, counts = self.baskets, np.empty(sets.size, np.int64)
        for start, stop in spans(sets.size, _SETS_PER_COUNT):
            matcher = Matcher(sets.slice(start, stop), len(baskets.catalogue))
            counts[start:stop] = matcher.count(baskets.sets, baskets.weights, self.resources.n_threads)
        return counts


def possible_consequents(item_counts: Array, n_baskets: int, goal: RuleGoal, min_count: int = 1) -> Array:
    """For each item, whether it can be in a consequent. A confidence is at most 1, so a common item has a low lift."""
    possible = goal.may_follow & (item_counts >= min_count)
    if goal.max_consequent_len == 1:
        possible &= n_baskets >= goal.min_lift * item_counts * (1 - 1e-9)  # The margin allows for rounding.
    return possible
