"""The measures of a rule, each defined once from four counts. docs/measures.md gives formulas and edge values."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array
from basketry.engine.rules import generate
from basketry.engine.rules.fisher import chance_ceilings, fisher_tests

#: The normal quantile of a two-sided 95% interval.
Z_95 = 1.959963984540054


class Counts(NamedTuple):
    """How many baskets hold both sides, each side, and anything. Float arrays, or Spark columns."""

    both: Any
    antecedent: Any
    consequent: Any
    total: Any

    @property
    def excess(self) -> Any:
        """`total` times the baskets with both sides beyond what independence would give."""
        return self.both * self.total - self.antecedent * self.consequent

    @property
    def either(self) -> Any:
        return self.antecedent + self.consequent - self.both

    @property
    def only_antecedent(self) -> Any:
        return self.antecedent - self.both

    @property
    def only_consequent(self) -> Any:
        return self.consequent - self.both

    @property
    def neither(self) -> Any:
        return self.total - self.either

    @property
    def no_antecedent(self) -> Any:
        return self.total - self.antecedent

    @property
    def no_consequent(self) -> Any:
        return self.total - self.consequent


def wilson_interval(successes: Any, trials: Any) -> tuple[Any, Any]:
    """The 95% Wilson score interval of a proportion."""
    centre = successes + Z_95**2 / 2
    spread = Z_95 * np.sqrt(successes * (trials - successes) / np.maximum(trials, 1) + Z_95**2 / 4)
    return np.maximum(0, (centre - spread) / (trials + Z_95**2)), np.minimum(1, (centre + spread) / (trials + Z_95**2))


def _ratio(numerator: Array, denominator: Array, if_undefined: float) -> Array:
    return np.where(denominator == 0, if_undefined, numerator / denominator)


def _conviction(c: Counts) -> Array:
    conviction = _ratio(c.antecedent * c.no_consequent, c.total * c.only_antecedent, np.inf)
    return np.where(c.antecedent == 0, np.nan, conviction)


def _zhang(c: Counts) -> Array:
    return _ratio(c.excess, np.maximum(c.both * c.no_antecedent, c.antecedent * c.only_consequent), 0)


def _phi(c: Counts) -> Array:
    margins = c.antecedent * c.no_antecedent * c.consequent * c.no_consequent
    return _ratio(c.excess, np.sqrt(margins), 0)


def _fisher_p(c: Counts) -> Array:
    p_values = np.empty(len(c.both))
    both, antecedent, consequent = (column.astype(np.int64) for column in c[:3])
    fisher_tests(both, antecedent, consequent, int(c.total), p_values)
    return p_values


def _hyper_lift(c: Counts) -> Array:
    ceilings = np.empty(len(c.both))
    chance_ceilings(c.antecedent.astype(np.int64), c.consequent.astype(np.int64), int(c.total), ceilings)
    return c.both / ceilings


def _collective_strength(c: Counts) -> Array:
    """As arules computes it. Its first factor is not that of Aggarwal and Yu, and docs/measures.md says how."""
    agreement = c.both * c.neither / (c.antecedent * c.consequent + c.no_antecedent + c.no_consequent)
    by_chance = c.antecedent * c.no_consequent + c.consequent * c.no_antecedent
    return agreement * by_chance / (c.only_antecedent + c.only_consequent)


def _lambda(c: Counts) -> Array:
    errors = np.minimum(c.consequent, c.no_consequent)
    return (errors - np.minimum(c.both, c.only_antecedent) - np.minimum(c.only_consequent, c.neither)) / errors


def _information(cell: Array, row: Array, column: Array, total: float) -> Array:
    """A cell's term in the mutual information of a table, given the totals of its row and column."""
    return np.where(cell == 0, 0, cell / total * np.log(cell * total / (row * column)))


def _j_measure(c: Counts) -> Array:
    with_consequent = _information(c.both, c.antecedent, c.consequent, c.total)
    return with_consequent + _information(c.only_antecedent, c.antecedent, c.no_consequent, c.total)


def _mutual_information(c: Counts) -> Array:
    shared = _j_measure(c) + _j_measure(Counts(c.only_consequent, c.no_antecedent, c.consequent, c.total))
    # Of two yes-or-no variables, the one with the rarer outcome has the lower entropy.
    rarest = np.minimum(np.minimum(c.antecedent, c.no_antecedent), np.minimum(c.consequent, c.no_consequent))
    return shared / sum(_information(count, count, count, c.total) for count in (rarest, c.total - rarest))


def _relative_linkage(c: Counts) -> Array:
    room = np.where(c.excess > 0, np.minimum(c.only_antecedent, c.only_consequent), np.minimum(c.both, c.neither))
    return abs(c.excess) / (abs(c.excess) + room * c.total)


def _yule(agreeing: Array, disagreeing: Array) -> Array:
    return (agreeing - disagreeing) / (agreeing + disagreeing)


MEASURES: dict[str, Callable[[Counts], Any]] = {
    "support": lambda c: c.both / c.total,
    "confidence": lambda c: generate.confidence(c.both, c.antecedent),
    "lift": lambda c: generate.lift(*c),
    "leverage": lambda c: c.excess / (c.total * c.total),
    "antecedent_support": lambda c: c.antecedent / c.total,
    "consequent_support": lambda c: c.consequent / c.total,
    "representativity": lambda c: np.ones_like(c.both),
    "conviction": _conviction,
    "zhangs_metric": _zhang,
    "jaccard": lambda c: c.both / c.either,
    "certainty": lambda c: _ratio(c.excess, c.antecedent * c.no_consequent, 0),
    "kulczynski": lambda c: (c.both / c.antecedent + c.both / c.consequent) / 2,
    "cosine": lambda c: c.both / np.sqrt(c.antecedent * c.consequent),
    "phi": _phi,
    "odds_ratio": lambda c: c.both * c.neither / (c.only_antecedent * c.only_consequent),
    "imbalance_ratio": lambda c: abs(c.antecedent - c.consequent) / c.either,
    "chi_squared": lambda c: c.total * _phi(c) ** 2,
    "fisher_p": _fisher_p,
    "confidence_lower": lambda c: wilson_interval(c.both, c.antecedent)[0],
    "added_value": lambda c: c.excess / (c.antecedent * c.total),
    "causal_confidence": lambda c: 1 - c.only_antecedent / c.total * (1 / c.antecedent + 1 / c.consequent),
    "causal_support": lambda c: (c.both + c.consequent - c.only_antecedent) / c.total,
    "collective_strength": _collective_strength,
    "confidence_difference": lambda c: c.excess / (c.antecedent * c.no_antecedent),
    "confirmed_confidence": lambda c: (c.both - c.only_antecedent) / c.antecedent,
    "counterexample": lambda c: (c.both - c.only_antecedent) / c.both,
    "gini": lambda c: _ratio(2 * (c.excess / c.total) ** 2, c.antecedent * c.no_antecedent, 0),
    "hyper_confidence": lambda c: 1 - _fisher_p(c),
    "hyper_lift": _hyper_lift,
    "implication_index": lambda c: -c.excess / np.sqrt(c.total * c.antecedent * c.no_consequent),
    "importance": lambda c: np.log10(
        (c.both + 1) / (c.antecedent + 2) * (c.no_antecedent + 2) / (c.only_consequent + 1)
    ),
    "j_measure": _j_measure,
    "kappa": lambda c: 2 * c.excess / (c.antecedent * c.no_consequent + c.consequent * c.no_antecedent),
    "lambda": _lambda,
    "laplace": lambda c: (c.both + 1) / (c.antecedent + 2),
    "least_contradiction": lambda c: c.both / c.consequent,
    "lerman": lambda c: c.excess / np.sqrt(c.total * c.antecedent * c.consequent),
    "max_confidence": lambda c: c.both / np.minimum(c.antecedent, c.consequent),
    "mutual_information": _mutual_information,
    "ralambondrainy": lambda c: c.only_antecedent / c.total,
    "relative_linkage": _relative_linkage,
    "relative_risk": lambda c: c.both * c.no_antecedent / (c.antecedent * c.only_consequent),
    "rule_power_factor": lambda c: c.both * c.both / (c.antecedent * c.total),
    "sebag": lambda c: c.both / c.only_antecedent,
    "varying_liaison": lambda c: c.excess / (c.antecedent * c.consequent),
    "yule_q": lambda c: _yule(c.both * c.neither, c.only_antecedent * c.only_consequent),
    "yule_y": lambda c: _yule(np.sqrt(c.both * c.neither), np.sqrt(c.only_antecedent * c.only_consequent)),
}

#: The cells of a rule's two-by-two table other than `count`, by their names in `Counts`.
CELLS = {
    "only_antecedent_count": "only_antecedent",
    "only_consequent_count": "only_consequent",
    "neither_count": "neither",
}

#: The columns whose best value is the lowest.
LOWER_IS_BETTER = (
    "fisher_p",
    "adjusted_p",
    "independence_p",
    "unadjusted_p",
    "unadjusted_independence_p",
    "implication_index",
    "ralambondrainy",
)

#: Our name for each of arules' that differs by more than capitals and underscores.
ARULES_NAMES = {
    "casualConfidence": "causal_confidence",
    "casualSupport": "causal_support",
    "centeredConfidence": "added_value",
    "coverage": "antecedent_support",
    "doc": "confidence_difference",
    "fishersExactTest": "fisher_p",
    "imbalance": "imbalance_ratio",
    "rhsSupport": "consequent_support",
    "RLD": "relative_linkage",
    "size": "length",
    "table.n11": "count",
    "table.n10": "only_antecedent_count",
    "table.n01": "only_consequent_count",
    "table.n00": "neither_count",
}


def own_name(name: str, known: Sequence[str]) -> str | None:
    """The one of some known names that a user means, in our spelling or that of arules."""
    if name in known:
        return name
    spellings = {own: own for own in known} | {other: own for other, own in ARULES_NAMES.items() if own in known}
    bare = {spelling.replace("_", "").lower(): own for spelling, own in spellings.items()}
    return bare.get(str(name).replace("_", "").lower())


def standardised_lift(c: Counts, min_count: int, min_confidence: float) -> Array:
    """Where lift lies, from 0 to 1, in the range that the sides' counts and the search's thresholds leave it."""
    with np.errstate(divide="ignore", invalid="ignore"):
        support, chance = min_count / c.total, c.antecedent * c.consequent / c.total
        lowest = np.maximum(c.antecedent + c.consequent - c.total, max(1, min_count))
        lowest = np.maximum(
            lowest, np.maximum(4 * support / (1 + support) ** 2 * chance, min_confidence * c.antecedent)
        )
        room = np.minimum(c.antecedent, c.consequent) - lowest
        return np.where(c.both == 0, np.nan, _ratio(c.both - lowest, room, 1))


def _surprise(count: Array, expected: Array) -> Array:
    deviance = np.maximum(0, np.where(count > 0, count * np.log(count / expected), 0) - (count - expected))
    return np.where(count < expected, -deviance, deviance)


#: The measures that set a count against `expected`, the count that basket sizes and the calendar would give.
BASELINE_MEASURES: dict[str, Callable[[Array, Array], Array]] = {
    "expected": lambda _count, expected: expected,
    "adjusted_lift": lambda count, expected: count / expected,
    "surprise": _surprise,
}


def baseline_measure(name: str, count: Array, expected: Array) -> Array:
    """One of `BASELINE_MEASURES`. Zero over zero is NaN."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return BASELINE_MEASURES[name](count, expected)


def measure(name: str, counts: Counts) -> Array:
    """A measure of some rules. Zero over zero is NaN, and anything else over zero is infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return MEASURES[name](counts)
