"""Which rules chance cannot explain. docs/significance.md explains the method."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from basketry._util.statistics import benjamini_hochberg
from basketry._util.validation import check_between
from basketry._util.warning import warn
from basketry.engine.arrays.sets import Array
from basketry.engine.rules.redundancy import independence_tests
from basketry.errors import SettingError
from basketry.patterns import baseline_tests
from basketry.patterns.baseline import Baseline
from basketry.patterns.corrections import corrections_by_length
from basketry.patterns.metadata import Correction
from basketry.patterns.ordering import top
from basketry.patterns.table import with_settings

if TYPE_CHECKING:
    from basketry.patterns.rule_table import RuleTable

NO_BASKETS = "These rules have no baskets behind them"
USE_RESCORE = "Count them on the baskets first, with rescore(baskets)."


def check_test(alpha: float, correction: str = "fdr") -> None:
    check_between("alpha", alpha, 0, 1)
    if correction not in ("familywise", "fdr"):
        raise SettingError(f'correction must be "familywise" or "fdr", not {correction!r}.')


def significant(rules: "RuleTable", alpha: float, correction: Correction) -> "RuleTable":
    """The rules that pass all the tests, most surprising first."""
    if not rules.has_expected:
        warn(f"{NO_BASKETS}, so basket size was not allowed for, and false rules may pass. {USE_RESCORE}")
        return beyond_independence(rules, alpha, correction)
    passed = passing(rules, alpha, correction)[0]
    fdr = alpha if correction == "fdr" else None
    return top(with_settings(passed, significant=True, fdr=fdr, dated=is_dated(rules)), None)


def is_dated(rules: "RuleTable") -> bool | None:
    """Whether the tests allow for the calendar. None for rules that were saved without saying."""
    return rules.metadata.settings.dated if rules.baseline is None else rules.baseline.calendar is not None


def passes(rules: "RuleTable", alpha: float, correction: Correction) -> Array:
    """For each rule, whether it passes all the tests."""
    return np.isin(np.arange(len(rules)), passing(rules, alpha, correction)[1])


def passing(rules: "RuleTable", alpha: float, correction: Correction) -> tuple["RuleTable", Array]:
    """The rules that pass all the tests, in order and with their p-values, and their positions."""
    kept = {}
    if "unadjusted_p" in rules.kept:
        p_values = rules.kept["unadjusted_p"]
        rows = _still_in(rules, p_values, alpha, correction)
        p_values = p_values[rows]
    else:
        rows, p_values, kept["expected"] = _run_tests(rules, alpha, correction)
    passed = rules.take(rows)
    kept |= {"unadjusted_p": p_values, "adjusted_p": _adjusted(passed, p_values, correction)}
    return replace(passed, kept=passed.kept | kept), rows


def beyond_independence(rules: "RuleTable", alpha: float, correction: Correction) -> "RuleTable":
    """The rules that pass the textbook test, in order."""
    p_values = rules.kept.get("unadjusted_independence_p")
    if p_values is None:
        p_values = _fisher_tests(rules, _limits(rules, alpha, correction))
    return rules.take(_still_in(rules, p_values, alpha, correction))


def unadjusted_p(rules: "RuleTable") -> Array:
    """Each rule's worst p, or 1 where no correction at any level would let it pass."""
    return _scattered(rules, *_run_tests(rules, 1, "fdr")[:2])


def adjusted_p(rules: "RuleTable") -> Array:
    if "unadjusted_p" in rules.kept:
        return _adjusted(rules, rules.kept["unadjusted_p"], "familywise")
    return _adjusted(rules, _scattered(rules, *_run_tests(rules, 1, "familywise")[:2]), "familywise")


def unadjusted_independence_p(rules: "RuleTable") -> Array:
    return _fisher_tests(rules, _limits(rules, 1, "fdr"))


def independence_p(rules: "RuleTable") -> Array:
    p_values = rules.kept.get("unadjusted_independence_p")
    if p_values is None:
        p_values = _fisher_tests(rules, _limits(rules, 1, "familywise"))
    return _adjusted(rules, p_values, "familywise")


def expected_counts(rules: "RuleTable") -> Array:
    assert rules.lattice is not None
    return baseline_tests.expected_counts(_baseline_of(rules), rules.lattice, rules.rows, rules.resources)


def effective_counts(rules: "RuleTable") -> tuple[Array, Array]:
    """Each rule's count and its antecedent's, divided by its design effect: their effective sample sizes."""
    assert rules.lattice is not None
    effects = baseline_tests.design_effects(_baseline_of(rules), rules.lattice, rules.rows, rules.resources)
    return rules.counts / effects, rules.numbers("antecedent_count") / effects


def corrections_of(rules: "RuleTable") -> Array:
    """For each rule, the number of tests that its p is corrected for."""
    return _corrections_by_length(rules)[rules.numbers("length")]


def _run_tests(rules: "RuleTable", alpha: float, correction: Correction) -> tuple[Array, Array, Array]:
    """The positions of the rules that pass, with their uncorrected p-values and their expected counts.

    Each test can only raise a rule's p, so the cheap ones come first, and the dear ones get only the rules still in.
    """
    assert rules.lattice is not None
    baseline, lattice, resources = _baseline_of(rules), rules.lattice, rules.resources
    rows = np.arange(len(rules))
    if (floors := baseline_tests.screen_pairs(baseline, lattice, rules.rows, resources)).any():
        rows = _still_in(rules, floors, alpha, correction)
        rules = rules.take(rows)

    p_values = _fisher_tests(rules, _limits(rules, alpha, correction))
    live = _still_in(rules, p_values, alpha, correction)
    rules, rows, p_values = rules.take(live), rows[live], p_values[live]

    limits = _limits(rules, alpha, correction)[rules.numbers("length")]
    outcome = baseline_tests.test_rules(baseline, lattice, rules.rows, limits, resources)
    p_values = np.maximum(p_values, outcome.p_values)
    live = _still_in(rules, p_values, alpha, correction)
    return rows[live], p_values[live], outcome.expected[live]


def _fisher_tests(rules: "RuleTable", limits: Array) -> Array:
    assert rules.lattice is not None
    return independence_tests(rules.lattice, rules.rows, limits, rules.resources.n_threads)


def _limits(rules: "RuleTable", alpha: float, correction: Correction) -> Array:
    """For each length of rule, a p that none of these can pass with more than. The margin allows for rounding."""
    most_passing = len(rules) if correction == "fdr" else 1
    return np.minimum(1, alpha * most_passing * (1 + 1e-9) / _corrections_by_length(rules))


def _still_in(rules: "RuleTable", p_values: Array, alpha: float, correction: Correction) -> Array:
    """The positions of the rules that pass with these p-values."""
    rows = np.flatnonzero((p_values <= _limits(rules, alpha, correction)[2:].max(initial=0)) & (p_values < 1))
    adjusted = _adjusted(rules.take(rows), p_values[rows], correction)
    return rows[(adjusted <= alpha) & (adjusted < 1)]


def _adjusted(rules: "RuleTable", p_values: Array, correction: Correction) -> Array:
    """Corrected for the whole search. Each length of rule has its own weight, and a rule that is not here a p of 1."""
    corrected = np.where(p_values < 1, p_values * corrections_of(rules), np.inf)
    return benjamini_hochberg(corrected, 1) if correction == "fdr" else np.minimum(1, corrected)


def _scattered(rules: "RuleTable", rows: Array, p_values: Array) -> Array:
    every = np.ones(len(rules))
    every[rows] = p_values
    return every


def _corrections_by_length(rules: "RuleTable") -> Array:
    longest = int(rules.sides.sets.lengths().max(initial=1))
    return corrections_by_length(rules.metadata, longest if rules.lattice is not None else 2 * longest)


def _baseline_of(rules: "RuleTable") -> Baseline:
    assert rules.baseline is not None
    outcomes = rules.outcomes
    return rules.baseline.with_any_of(outcomes) if len(outcomes) > 1 else rules.baseline
