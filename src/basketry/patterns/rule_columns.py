"""The columns of numbers that rules have, and how each is worked out."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from basketry.engine.arrays.sets import Array
from basketry.engine.rules import redundancy
from basketry.engine.runtime.threads import in_threads, spans
from basketry.errors import SettingError
from basketry.patterns import significance
from basketry.patterns.measures import (
    BASELINE_MEASURES,
    CELLS,
    MEASURES,
    Counts,
    baseline_measure,
    measure,
    standardised_lift,
)
from basketry.patterns.money import MONEY_MEASURES, money_measure

if TYPE_CHECKING:
    from basketry.patterns.rule_table import RuleTable

#: Columns that need the counts of simpler rules, and those that also need the baskets. They are computed on first
#: use, and saved. Rules that never had baskets lack the second kind.
LATTICE_COLUMNS = ("simpler_confidence", "unadjusted_independence_p", "independence_p")
BASKET_COLUMNS = ("expected", "unadjusted_p", "adjusted_p")
_COUNTS = ("antecedent_count", "consequent_count", *CELLS, "length")
NAMES = (*_COUNTS, *MEASURES, "std_lift", *BASELINE_MEASURES, *MONEY_MEASURES, *LATTICE_COLUMNS, *BASKET_COLUMNS)

#: Measures are computed for this many rules at a time, which keeps their intermediate arrays in the processor's cache.
_RULES_AT_ONCE = 1 << 15


def compute(rules: "RuleTable", name: str) -> Array:
    if name in rules.kept:
        return rules.kept[name]
    if name in MEASURES:
        return _from_counts(rules, functools.partial(measure, name))
    if name in MONEY_MEASURES:
        return money_measure(rules, name)
    if name == "std_lift":
        min_count = rules.metadata.min_count
        min_confidence = rules.metadata.settings.min_confidence if min_count else 0
        return _from_counts(rules, lambda counts: standardised_lift(counts, min_count, min_confidence))
    if name in CELLS:
        return _from_counts(rules, lambda counts: getattr(counts, CELLS[name])).astype(np.int64)
    if name == "antecedent_count":
        return rules.sides.counts[rules.rows.antecedents]
    if name == "consequent_count":
        return rules.sides.counts[rules.rows.consequents]
    if name == "length":
        lengths = rules.sides.sets.lengths()
        return lengths[rules.rows.antecedents] + lengths[rules.rows.consequents]
    if name in ("adjusted_p", "unadjusted_p") and not rules.has_expected:
        return rules.numbers("independence_p" if name == "adjusted_p" else "unadjusted_independence_p")
    if name in BASELINE_MEASURES and not rules.has_expected:
        raise SettingError(f"{significance.NO_BASKETS}, and {name} needs their sizes. {significance.USE_RESCORE}")
    if name in _KEPT:
        return rules.kept.setdefault(name, _KEPT[name](rules))
    return baseline_measure(name, rules.counts, rules.numbers("expected"))


def _from_counts(rules: "RuleTable", formula: Callable[[Counts], Array]) -> Array:
    values, n_baskets = np.empty(len(rules)), np.float64(rules.metadata.n_baskets)

    def compute_span(span: tuple[int, int]) -> None:
        part = slice(*span)
        antecedent = rules.sides.counts[rules.rows.antecedents[part]].astype(float)
        consequent = rules.sides.counts[rules.rows.consequents[part]].astype(float)
        values[part] = formula(Counts(rules.counts[part].astype(float), antecedent, consequent, n_baskets))

    in_threads(compute_span, spans(len(rules), _RULES_AT_ONCE), rules.resources.n_threads)
    return values


def _simpler_confidence(rules: "RuleTable") -> Array:
    assert rules.lattice is not None
    return redundancy.best_simpler_confidence(rules.lattice, rules.rows, rules.resources.n_threads)


_KEPT: dict[str, Callable[["RuleTable"], Array]] = {
    "simpler_confidence": _simpler_confidence,
    "independence_p": significance.independence_p,
    "unadjusted_independence_p": significance.unadjusted_independence_p,
    "unadjusted_p": significance.unadjusted_p,
    "expected": significance.expected_counts,
    "adjusted_p": significance.adjusted_p,
}
