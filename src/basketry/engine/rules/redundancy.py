"""How each rule compares with the simpler rules that have its consequent."""

from typing import Any

import numpy as np

from basketry.engine.arrays.lattice import Lattice
from basketry.engine.arrays.sets import Array, stable_order
from basketry.engine.rules.fisher import fisher_p
from basketry.engine.rules.generate import RuleRows, compiled_confidence
from basketry.engine.runtime.jit import kernel, signed, step
from basketry.engine.runtime.threads import PerThread, in_threads, spans

_RULES_PER_CALL = 1 << 15

#: A rule whose antecedent is losing each of its items in turn.
_VISIT = np.dtype(
    [
        ("itemset", np.int64),
        ("antecedent", np.int64),
        ("in_itemset", np.int64),  # the entry of the next item to drop, in each of the two
        ("in_antecedent", np.int64),
        ("best", np.float64),  # the highest confidence among the simpler rules seen so far
    ]
)


def best_simpler_confidence(lattice: Lattice, rules: RuleRows, n_threads: int) -> Array:
    """For each rule, the highest confidence with its consequent and a smaller antecedent, or none."""
    by_consequent = stable_order(rules.consequents)
    best, depth = np.empty(len(by_consequent)), int(lattice.sets.lengths().max()) + 1

    memos = PerThread(lambda: (np.full(lattice.sets.size, -1), np.empty(lattice.sets.size)))

    def work(span: tuple[int, int]) -> None:
        _search_simpler(lattice, rules, by_consequent[slice(*span)], *memos.own(), np.empty(depth, _VISIT), best)

    in_threads(work, spans(len(best), _RULES_PER_CALL), n_threads)
    return best


def independence_tests(lattice: Lattice, rules: RuleRows, limits: Array, n_threads: int) -> Array:
    """For each rule, the worst p of its Fisher tests, or 1 if that is above the limit for its length."""
    p_values = np.empty(len(rules.itemsets))
    in_threads(
        lambda span: _test_rules(lattice, rules, limits, *span, np.empty(2, _VISIT), p_values),
        spans(len(p_values), _RULES_PER_CALL),
        n_threads,
    )
    return p_values


@step
def _begin_visit(lattice: Lattice, visit: Any, itemset: int, antecedent: int) -> None:
    visit.itemset, visit.antecedent, visit.best = itemset, antecedent, 0.0
    visit.in_itemset, visit.in_antecedent = lattice.sets.offsets[itemset], lattice.sets.offsets[antecedent]


@step
def _drop_next_item(lattice: Lattice, visit: Any) -> tuple[int, int]:
    """The itemset and antecedent of the next simpler rule, or -1 twice when there is none."""
    if visit.in_antecedent == lattice.sets.offsets[visit.antecedent + 1]:
        return -1, -1
    while lattice.sets.codes[visit.in_itemset] != lattice.sets.codes[visit.in_antecedent]:
        visit.in_itemset += 1
    visit.in_itemset += 1
    visit.in_antecedent += 1
    return signed(lattice.links[visit.in_itemset - 1]), signed(lattice.links[visit.in_antecedent - 1])


@kernel
def _search_simpler(
    lattice: Lattice, rules: RuleRows, order: Array, known_for: Array, known: Array, visits: Array, best: Array
) -> None:
    """`known[itemset]` is the best confidence at or below it for the consequent `known_for[itemset]`."""
    for rule in order:
        consequent, depth = rules.consequents[rule], 0
        _begin_visit(lattice, visits[0], signed(rules.itemsets[rule]), signed(rules.antecedents[rule]))
        while depth >= 0:
            visit = visits[depth]
            itemset, antecedent = _drop_next_item(lattice, visit)
            if itemset < 0:
                own = compiled_confidence(lattice.counts[visit.itemset], max(1, lattice.counts[visit.antecedent]))
                known_for[visit.itemset], known[visit.itemset] = consequent, max(own, visit.best)
                depth -= 1
                if depth >= 0:
                    visits[depth].best = max(visits[depth].best, known[visit.itemset])
            elif known_for[itemset] == consequent:
                visit.best = max(visit.best, known[itemset])
            else:
                depth += 1
                _begin_visit(lattice, visits[depth], itemset, antecedent)
        best[rule] = visits[0].best


@kernel
def _test_rules(
    lattice: Lattice, rules: RuleRows, limits: Array, start: int, stop: int, visits: Array, p_values: Array
) -> None:
    """Test each rule against each rule with one item less, and against independence."""
    counts, offsets, visit = lattice.counts, lattice.sets.offsets, visits[0]
    for rule in range(start, stop):
        _begin_visit(lattice, visit, signed(rules.itemsets[rule]), signed(rules.antecedents[rule]))
        limit = limits[offsets[visit.itemset + 1] - offsets[visit.itemset]]
        worst, is_last = 0.0, False
        while worst <= limit and not is_last:
            itemset, antecedent = _drop_next_item(lattice, visit)
            if itemset < 0:
                itemset, antecedent = signed(rules.consequents[rule]), len(counts) - 1
            is_last = antecedent == len(counts) - 1
            p_value = fisher_p(
                counts[visit.itemset], counts[visit.antecedent], counts[itemset], counts[antecedent], limit
            )
            worst = max(worst, p_value)
        p_values[rule] = worst if worst <= limit else 1.0
