"""mlxtend's `association_rules`."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from basketry.conversion import python_sets
from basketry.engine.lattice import MISSING, Lattice, distinct_sets, link_subsets, with_subsets
from basketry.engine.rulegen import RuleGoal, find_rules
from basketry.engine.sets import Array
from basketry.engine.threads import available_cores
from basketry.engine.workspace import NO_LIMIT
from basketry.errors import BasketryError, InputError, SettingError, TooManyResults
from basketry.measures import Counts, measure
from basketry.mlxtend.preprocessing import in_columns
from basketry.reading.objects import number_rows
from basketry.thresholds import memory_limit

_METRICS = [
    "antecedent support",
    "consequent support",
    "support",
    "confidence",
    "lift",
    "representativity",
    "leverage",
    "conviction",
    "zhangs_metric",
    "jaccard",
    "certainty",
    "kulczynski",
]

#: A rule in mlxtend's frame: two references and twelve floats, and its rows in the lattice.
_RULE_BYTES = 8 * 14 + 12
#: Up to this many baskets, a float support has only one fraction that it can stand for.
_MOST_RECOVERABLE = 2**26


class MissingSubsets(BasketryError, KeyError):
    """Rules were asked of itemsets that lack some of their subsets."""


def association_rules(
    df: pd.DataFrame,
    num_itemsets: int | None = 1,
    df_orig: pd.DataFrame | None = None,
    null_values: bool = False,
    metric: str = "confidence",
    min_threshold: float = 0.8,
    support_only: bool = False,
    return_metrics: Sequence[str] = _METRICS,
) -> pd.DataFrame:
    """The rules, with consequents of any length, whose `metric` is at least `min_threshold`."""
    refuse_null_values(null_values)
    if not len(df):
        raise InputError("The frame of frequent itemsets is empty, so there are no rules. Lower min_support.")
    if not {"support", "itemsets"} <= set(df.columns):
        raise InputError(f"The frame needs the columns 'support' and 'itemsets'. It has {list(df.columns)}.")
    if isinstance(num_itemsets, str):
        raise SettingError(f"The second argument is num_itemsets. Pass metric={num_itemsets!r} by name.")
    metric = "support" if support_only else metric
    if metric not in _METRICS:
        raise SettingError(f"metric must be one of {', '.join(map(repr, _METRICS))}, not {metric!r}.")

    lattice, frozensets, n_codes, n_given = _lattice(df, num_itemsets, complete=support_only)
    anywhere, limits = (
        np.ones(n_codes, bool),
        [float(min_threshold) if metric == name else 0.0 for name in ("confidence", "lift")],
    )
    goal = RuleGoal(limits[0], limits[1], NO_LIMIT, anywhere, anywhere)
    rows = find_rules(lattice, goal, int(memory_limit(None) / _RULE_BYTES), available_cores(), n_given)
    if rows is None:
        raise TooManyResults(
            "These itemsets give more rules than fit in memory. Raise min_support, or the threshold on confidence."
        )

    def counts_of(rules: Any) -> Counts:
        both, antecedent, consequent = (lattice.counts[side[rules]].astype(float) for side in rows)
        return Counts(both, antecedent, consequent, np.float64(lattice.counts[-1]))

    kept = np.flatnonzero(_metric(metric, counts_of(slice(None))) >= min_threshold)
    counts = counts_of(kept)
    columns = {"antecedents": frozensets[rows.antecedents[kept]], "consequents": frozensets[rows.consequents[kept]]}
    for name in dict.fromkeys([*return_metrics, *["support"] * support_only]):
        columns[name] = np.full(len(kept), np.nan) if support_only and name != "support" else _metric(name, counts)
    return pd.DataFrame(columns, copy=False)


def refuse_null_values(null_values: bool) -> None:
    if null_values:
        raise SettingError(
            "null_values=True is not supported: Basketry counts every itemset out of the same baskets. "
            "Treat missing cells as not bought with df.fillna(False), or drop their rows with df.dropna()."
        )


def _lattice(df: pd.DataFrame, n_baskets: int | None, *, complete: bool) -> tuple[Lattice, Array, int, int]:
    """The lattice of a frame's itemsets, each as a frozenset, the number of items, and that of the itemsets.

    With `complete`, subsets that the frame lacks are added after those, with a count that means nothing.
    """
    given = np.fromiter(map(frozenset, df["itemsets"].to_numpy()), object, len(df))
    runs, labels = number_rows(list(map(tuple, given)))
    code_of = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    sets, rows = distinct_sets(in_columns(runs, labels, code_of).ascending())
    n_given, supports = sets.size, df["support"].to_numpy(float)
    sets, links = with_subsets(sets, available_cores()) if complete else (sets, link_subsets(sets, available_cores()))
    if (links == MISSING).any():
        raise MissingSubsets(
            "The frame lacks the support of some antecedents or consequents, as after fpmax or a filter. "
            "Pass all frequent itemsets, or support_only=True."
        )
    n_baskets = _denominator(supports, n_baskets)
    counts, frozensets = np.full(sets.size, n_baskets), np.empty(sets.size, object)
    counts[rows], frozensets[rows] = np.rint(supports * n_baskets), given
    frozensets[n_given:] = python_sets(sets.slice(n_given, sets.size), list(code_of), frozenset)
    return Lattice.of(sets, counts, links, n_baskets), frozensets, len(code_of), n_given


def _denominator(supports: Array, guess: int | None) -> int:
    """A number of baskets that makes every support a whole count, so that no rule is lost to rounding."""
    for n_baskets in (guess if isinstance(guess, int) and guess > 0 else 1, 1):
        while len(inexact := supports[np.rint(supports * n_baskets) / n_baskets != supports]):
            finer = math.lcm(n_baskets, Fraction(inexact[0]).limit_denominator(_MOST_RECOVERABLE).denominator)
            if not n_baskets < finer <= _MOST_RECOVERABLE:
                break
            n_baskets = finer
        else:
            return n_baskets
    return int(2**60 / max(1, supports.max()))


def _metric(name: str, counts: Counts) -> Array:
    return measure(name.replace(" ", "_"), counts)
