"""Splitting itemsets into rules."""

from typing import Any, NamedTuple

import numpy as np

from basketry.engine.arrays.lattice import Lattice
from basketry.engine.arrays.sets import Array, items_of, offsets_of
from basketry.engine.runtime.jit import kernel, signed, step
from basketry.engine.runtime.threads import in_threads, spans

_SETS_PER_CALL = 1 << 13


def confidence(count: Any, antecedent_count: Any) -> Any:
    """Like `lift`, this serves kernels, NumPy arrays and Spark columns alike."""
    return count / antecedent_count


def lift(count: Any, antecedent_count: Any, consequent_count: Any, n_baskets: Any) -> Any:
    return (1.0 * count * n_baskets) / (1.0 * antecedent_count * consequent_count)


compiled_confidence, _compiled_lift = step(confidence), step(lift)


class RuleGoal(NamedTuple):
    min_confidence: float
    min_lift: float
    max_consequent_len: int
    may_precede: Array  # bool, by code: allowed in an antecedent
    may_follow: Array  # bool, by code: allowed in a consequent
    category: Array  # uint32, by code: the two sides of a rule may share none; empty where that does not matter
    min_len: int = 2


class RuleRows(NamedTuple):
    """Rules as rows of a lattice, in uint32."""

    itemsets: Array  # both sides together
    antecedents: Array
    consequents: Array

    @classmethod
    def allocate(cls, size: int) -> "RuleRows":
        return cls(*(np.empty(size, np.uint32) for _ in cls._fields))

    def take(self, rules: Array | slice) -> "RuleRows":
        return RuleRows(*(rows[rules] for rows in self))


def find_rules(
    lattice: Lattice, goal: RuleGoal, max_rules: int, n_threads: int, n_itemsets: int | None = None
) -> RuleRows | None:
    """The rules of a lattice, or of its first itemsets. They are counted first: None if more than `max_rules`."""
    lengths = lattice.sets.lengths()
    singles = np.flatnonzero(lengths == 1)
    row_of_item = np.zeros(len(goal.may_follow), np.uint32)
    row_of_item[lattice.sets.codes[lattice.sets.offsets[singles]]] = singles
    parts, depth = (
        spans(lattice.sets.size if n_itemsets is None else n_itemsets, _SETS_PER_CALL),
        int(lengths.max()) + 1,
    )
    sizes = np.zeros(len(parts), np.int64)

    def split(part: int, rules: RuleRows, limit: int) -> None:
        sizes[part] = _split_itemsets(
            lattice, goal, row_of_item, *parts[part], np.empty((3, depth), np.int64), rules, limit
        )

    in_threads(
        lambda part: split(part, RuleRows.allocate(0), max_rules - int(sizes.sum())), range(len(parts)), n_threads
    )
    if sizes.sum() > max_rules:
        return None
    rules, places = RuleRows.allocate(sizes.sum()), offsets_of(sizes)
    in_threads(
        lambda part: split(part, RuleRows(*(rows[places[part] :] for rows in rules)), max_rules),
        np.flatnonzero(sizes).tolist(),
        n_threads,
    )
    return rules


@kernel
def _split_itemsets(
    lattice: Lattice,
    goal: RuleGoal,
    row_of_item: Array,
    start: int,
    stop: int,
    stack: Array,
    rules: RuleRows,
    limit: int,
) -> int:
    """Count rules, up to just past `limit`, and write them if there is room.

    Items move to the consequent one at a time. That can only lower confidence, which prunes the rest.
    """
    moved, antecedents, n_barred = stack[0], stack[1], stack[2]
    n_rules, n_baskets = 0, lattice.counts[len(lattice.counts) - 1]
    for row in range(start, stop):
        items, count = items_of(lattice.sets, row), lattice.counts[row]
        moved[0], antecedents[0], n_barred[0] = -1, row, 0
        for item in items:
            n_barred[0] += not goal.may_precede[item]
        depth = 0 if len(items) >= goal.min_len else -1
        while depth >= 0 and n_rules <= limit:
            moved[depth] += 1
            position = moved[depth]
            if position == len(items):
                depth -= 1
                continue
            item = items[position]
            antecedent = lattice.links[lattice.sets.offsets[antecedents[depth]] + position - depth]
            if (
                not goal.may_follow[item]
                or compiled_confidence(count, lattice.counts[antecedent]) < goal.min_confidence
            ):
                continue
            still_barred = n_barred[depth] - (not goal.may_precede[item])
            consequent = signed(row_of_item[item]) if depth == 0 else _subset_row(lattice, row, moved[: depth + 1])
            if (
                not still_barred
                and (len(goal.category) == 0 or _is_across(lattice, antecedent, consequent, goal.category))
                and _compiled_lift(count, lattice.counts[antecedent], lattice.counts[consequent], n_baskets)
                >= goal.min_lift
            ):
                if len(rules.itemsets):
                    rules.itemsets[n_rules], rules.antecedents[n_rules], rules.consequents[n_rules] = (
                        row,
                        antecedent,
                        consequent,
                    )
                n_rules += 1
            if depth + 1 < min(goal.max_consequent_len, len(items) - 1):
                depth += 1
                moved[depth], antecedents[depth], n_barred[depth] = position, antecedent, still_barred
    return n_rules


@step
def _is_across(lattice: Lattice, antecedent: int, consequent: int, category: Array) -> bool:
    for following in items_of(lattice.sets, consequent):
        for preceding in items_of(lattice.sets, antecedent):
            if category[preceding] == category[following]:
                return False
    return True


@step
def _subset_row(lattice: Lattice, row: int, kept: Array) -> int:
    """The row of the subset with the items at some ascending positions. The others go from the last."""
    n_kept = len(kept)
    for position in range(len(items_of(lattice.sets, row)) - 1, -1, -1):
        if n_kept and kept[n_kept - 1] == position:
            n_kept -= 1
        else:
            row = signed(lattice.links[lattice.sets.offsets[row] + position])
    return row
