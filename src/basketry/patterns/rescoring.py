"""Counting rules on baskets other than those that they were mined from."""

import dataclasses

import numpy as np

from basketry._util.resources import Resources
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
    catalogue = rules.metadata.catalogue
    baseline = Baseline(baskets, in_catalogue(baskets, catalogue), len(catalogue))
    metadata = rules.metadata.with_settings(fdr=None, dated=None)
    # On the baskets that the rules were chosen from, the tests must still be corrected for the whole search.
    if len(baskets) != metadata.n_baskets or not np.array_equal(baseline.item_counts, metadata.item_counts):
        settings = dataclasses.replace(metadata.settings, top=None, n_tested=len(rules))
        metadata = MiningMetadata(catalogue, baseline.item_counts, len(baskets), 0, settings)
    rescored = counted_rules(
        rules.sets_of("antecedent"), rules.sets_of("consequent"), metadata, baseline, rules.resources
    )
    return with_score(rescored, rules.kept["score"]) if "score" in rules.kept else rescored


def counted_rules(
    antecedents: Sets, consequents: Sets, metadata: MiningMetadata, baseline: Baseline, resources: Resources
) -> RuleTable:
    """The rules with these sides, counted on a baseline's baskets."""
    sets, links, rows = linked_sides(antecedents, consequents, resources.n_threads)
    counts = Matcher(sets, baseline.n_codes).count(baseline.sets, baseline.baskets.weights, resources.n_threads)
    return RuleTable.in_lattice(
        Lattice.of(sets, counts, links, metadata.n_baskets), rows, metadata, baseline, resources
    )


def linked_sides(antecedents: Sets, consequents: Sets, n_threads: int) -> tuple[Sets, Array, RuleRows]:
    """The sets and links of a lattice that holds some rules, and each rule's rows in it."""
    whole = appended(antecedents, consequents).ascending()
    sets, rows = distinct_sets(Sets.concat([whole, antecedents, consequents]))
    sets, links = with_subsets(sets, n_threads)
    return sets, links, RuleRows(*np.split(rows, 3))
