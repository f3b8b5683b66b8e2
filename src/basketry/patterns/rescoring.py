"""Counting rules on baskets other than those that they were mined from."""

import dataclasses

import numpy as np

from basketry.data.basket_data import BasketData
from basketry.data.matching import in_catalogue
from basketry.engine.arrays.lattice import Lattice, distinct_sets, with_subsets
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.match.matcher import Matcher
from basketry.engine.rules.generate import RuleRows
from basketry.patterns.baseline import Baseline
from basketry.patterns.matching import appended
from basketry.patterns.metadata import MiningMetadata
from basketry.patterns.rule_table import RuleTable, with_score


def rescore(rules: RuleTable, baskets: BasketData) -> RuleTable:
    """What `Rules.rescore` gives."""
    metadata, catalogue, n_threads = rules.metadata, rules.metadata.catalogue, rules.resources.n_threads
    sets, links, rows = linked_sides(rules.sets_of("antecedent"), rules.sets_of("consequent"), n_threads)
    baseline = Baseline(baskets, in_catalogue(baskets, catalogue), len(catalogue))
    counts = Matcher(sets, len(catalogue)).count(baseline.sets, baskets.weights, n_threads)
    # On the baskets that the rules were chosen from, the tests must still be corrected for the whole search.
    if len(baskets) != metadata.n_baskets or not np.array_equal(baseline.item_counts, metadata.item_counts):
        settings = dataclasses.replace(metadata.settings, top=None, n_tested=len(rules))
        metadata = MiningMetadata(catalogue, baseline.item_counts, len(baskets), 0, settings)
    lattice = Lattice.of(sets, counts, links, len(baskets))
    rescored = RuleTable.in_lattice(lattice, rows, metadata, baseline, rules.resources)
    return with_score(rescored, rules.kept["score"]) if "score" in rules.kept else rescored


def linked_sides(antecedents: Sets, consequents: Sets, n_threads: int) -> tuple[Sets, Array, RuleRows]:
    """The sets and links of a lattice that holds some rules, and each rule's rows in it."""
    whole = appended(antecedents, consequents).ascending()
    sets, rows = distinct_sets(Sets.concat([whole, antecedents, consequents]))
    sets, links = with_subsets(sets, n_threads)
    return sets, links, RuleRows(*np.split(rows, 3))
