"""Matching the itemsets or rules of two results by their labels."""

from typing import Any

import numpy as np

from basketry.data.catalogue import Catalogue, one_or_many
from basketry.data.matching import codes_in
from basketry.engine.arrays.lattice import distinct_sets
from basketry.engine.arrays.recoding import NO_ITEM
from basketry.engine.arrays.sets import Array, Sets
from basketry.patterns.rows import Row
from basketry.patterns.set_table import SetTable
from basketry.patterns.table import where


def shared_codes(own: Catalogue, other: Catalogue) -> Array:
    """For each item of one catalogue, its code in another. Those that the other lacks get the codes after its last."""
    codes = codes_in(own, other, one_to_one=True)
    is_new = codes == NO_ITEM
    codes[is_new] = len(other) + np.arange(np.count_nonzero(is_new))
    return codes


def recoded(sets: Sets, new_codes: Array) -> Sets:
    """Ascending sets in other codes."""
    sets = Sets(sets.offsets, new_codes[sets.codes])
    return sets if (new_codes[1:] > new_codes[:-1]).all() else sets.ascending()


def find_sets(wanted: Sets, among: Sets) -> Array:
    """For each of some ascending sets, a row of `among` that equals it, or -1."""
    distinct, numbers = distinct_sets(Sets.concat([among, wanted]))
    rows = np.full(distinct.size, -1)
    rows[numbers[: among.size]] = np.arange(among.size)
    return rows[numbers[among.size :]]


def rows_in(table: SetTable, other: SetTable) -> Array:
    """For each itemset or rule, the row of the other result that has the same labels, or -1."""
    theirs = other.metadata.catalogue
    codes = shared_codes(table.metadata.catalogue, theirs)
    wanted = [recoded(table.sets_of(name), codes) for name in table.label_columns]
    among = [other.sets_of(name).widened() for name in table.label_columns]
    n_codes = len(codes) + len(theirs)
    return find_sets(_side_by_side(wanted, n_codes), _side_by_side(among, n_codes))


def holds(table: SetTable, row: Any) -> bool:
    """Whether some results have a row, or the itemset or the pair of sides that some labels give."""
    n_sides = len(table.label_columns)
    if isinstance(row, Row):
        if row._fields[:n_sides] != table.label_columns:
            return False
        sides = list(row[:n_sides])
    else:
        sides = [row] if n_sides == 1 else one_or_many(row)
        if len(sides) != n_sides:
            raise TypeError(f'A rule is a row or two sides, such as (["tea", "jam"], "scones"), not {row!r:.60}.')
    for name, side in zip(table.label_columns, sides, strict=True):
        codes = {table.metadata.catalogue.find(label) for label in one_or_many(side)}
        if None in codes:
            return False
        sets = table.sets_of(name)
        n_shared = sets.count_elements(np.isin(sets.codes, np.array(list(codes))))
        table = where(table, (n_shared == len(codes)) & (sets.lengths() == len(codes)))
    return len(table) > 0


def _side_by_side(sides: list[Sets], n_codes: int) -> Sets:
    """One set for each row. The items of a rule's consequent get codes of their own, past those of any antecedent."""
    if len(sides) == 1:
        return sides[0]
    antecedents, consequents = sides
    return appended(antecedents, Sets(consequents.offsets, consequents.codes + np.uint32(n_codes)))


def appended(first: Sets, second: Sets) -> Sets:
    """For each row, the codes of the first set and then those of the second."""
    places = np.repeat(first.offsets[1:], second.lengths())
    return Sets(first.offsets + second.offsets, np.insert(first.codes, places, second.codes))
