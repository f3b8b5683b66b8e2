"""Which rules chance cannot explain. docs/significance.md explains the method."""

from typing import TYPE_CHECKING

import numpy as np

from basketry._util.warning import warn
from basketry.engine.arrays.sets import Array
from basketry.engine.rules import redundancy
from basketry.engine.rules.size_test import SizeTests
from basketry.patterns.baseline import Baseline
from basketry.patterns.corrections import corrections_by_length
from basketry.patterns.ordering import top
from basketry.patterns.table import where, with_settings

if TYPE_CHECKING:
    from basketry.patterns.rule_table import RuleTable

NO_BASKETS = "These rules have no baskets behind them"
USE_RESCORE = "Count them on the baskets first, with rescore(baskets)."


def significant(rules: "RuleTable", alpha: float, baseline: str = "size") -> "RuleTable":
    """What `Rules.significant` gives."""
    passed = _passing(rules, "independence_p", alpha)
    if baseline == "independence":
        return passed
    if not rules.has_expected:
        warn(f"{NO_BASKETS}, so basket size was not allowed for, and false rules may pass. {USE_RESCORE}")
        return passed
    return top(with_settings(_passing(passed, "adjusted_p", alpha), significant=True), None)


def independence_p(rules: "RuleTable") -> Array:
    """The textbook test, corrected for the whole search."""
    assert rules.lattice is not None
    corrections = _corrections(rules)
    return redundancy.adjusted_p(rules.lattice, rules.rows, corrections, rules.resources.n_threads)


def expected_counts(rules: "RuleTable") -> Array:
    assert rules.lattice is not None
    return _baseline_of(rules).expected(rules.lattice, rules.rows, rules.resources)


def baseline_tests(rules: "RuleTable", limits: Array) -> SizeTests:
    """Each rule's expected count and its p, uncorrected. A p above its limit may be given too low, but still above."""
    assert rules.lattice is not None
    return _baseline_of(rules).test(rules.lattice, rules.rows, limits, rules.resources)


def adjusted_p(rules: "RuleTable") -> Array:
    """The worse of each rule's two corrected p-values. Only those that the textbook test leaves are counted."""
    p_values = rules.numbers("independence_p").copy()
    live = np.flatnonzero(p_values < 1)
    corrections = _corrections(rules)[rules.numbers("length")[live]]
    tests = baseline_tests(rules.take(live), 1 / corrections)
    p_values[live] = np.clip(tests.p_values * corrections, p_values[live], 1)
    if len(live) == len(rules):
        rules.kept["expected"] = tests.expected
    return p_values


def _corrections(rules: "RuleTable") -> Array:
    return corrections_by_length(rules.metadata, int(rules.sides.sets.lengths().max()))


def _baseline_of(rules: "RuleTable") -> Baseline:
    assert rules.baseline is not None
    outcomes = rules.outcomes
    return rules.baseline.with_any_of(outcomes) if len(outcomes) > 1 else rules.baseline


def _passing(rules: "RuleTable", column: str, alpha: float) -> "RuleTable":
    p_values = rules.numbers(column)
    return where(rules, (p_values <= alpha) & (p_values < 1))
