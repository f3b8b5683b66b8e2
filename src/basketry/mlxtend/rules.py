"""mlxtend's `association_rules`."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from basketry._util.display import listed
from basketry._util.resources import Resources
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.rules.generate import RuleRows
from basketry.errors import InputError, SettingError, TooManyResults
from basketry.mining.supports import Gaps, SupportedItemsets
from basketry.mlxtend.frames import held_and_known
from basketry.patterns.measures import measure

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
    """The rules, with consequents of any length, whose `metric` is at least `min_threshold`.

    Args:
        df: Frequent itemsets, as `fpgrowth` returns them: the columns `support` and `itemsets`.
        num_itemsets: The number of baskets, which mlxtend calls by this name. It may be left out.
        df_orig: The one-hot frame that was mined. Only `null_values` needs it.
        null_values: Whether NaN in `df_orig` means unknown. Each measure is then counted without the rows that lack
            a cell which it needs.
        metric: The column that `min_threshold` applies to: any of the measures under Returns.
        min_threshold: The least value of `metric`.
        support_only: Compute only `support`, filter by it, and leave the other measures NaN. Use it where `df` lacks
            subsets of its itemsets, as the result of `fpmax` does.
        return_metrics: The measures to return. The default is all of them.

    Returns:
        A pandas frame with the columns `antecedents` and `consequents` (frozensets), and the measures
        `antecedent support`, `consequent support`, `support`, `confidence`, `lift`, `representativity`, `leverage`,
        `conviction`, `zhangs_metric`, `jaccard`, `certainty` and `kulczynski`.

    Raises:
        InputError: `df` is empty, or lacks one of its two columns.
        KeyError: `df` lacks a subset of one of its itemsets, and `support_only` is False.
        SettingError: `metric` is unknown.
        TypeError: `null_values` is True, and `df_orig` or `num_itemsets` is not given.
        TooManyResults: The rules would not fit in memory.

    Example:
        >>> import pandas as pd
        >>> from basketry.mlxtend import association_rules, fpgrowth
        >>> onehot = pd.DataFrame({"jam": [1, 1, 0, 0], "tea": [1, 1, 1, 0]})
        >>> rules = association_rules(fpgrowth(onehot, use_colnames=True), metric="confidence", min_threshold=0.9)
        >>> rules[["antecedents", "consequents", "support", "confidence"]].to_numpy().tolist()
        [[frozenset({'jam'}), frozenset({'tea'}), 0.5, 1.0]]
    """
    if null_values and df_orig is None:
        raise TypeError("With null_values=True, pass the one-hot frame as df_orig.")
    if null_values and num_itemsets == 1:
        raise TypeError("With null_values=True, pass the number of rows of df_orig as num_itemsets.")
    if not len(df):
        raise InputError("The frame of frequent itemsets is empty, so there are no rules. Lower min_support.")
    if not {"support", "itemsets"} <= set(df.columns):
        raise InputError(f"The frame needs the columns 'support' and 'itemsets'. It has {list(df.columns)}.")
    if isinstance(num_itemsets, str):
        raise SettingError(f"The second argument is num_itemsets. Pass metric={num_itemsets!r} by name.")
    metric = "support" if support_only else metric
    if metric not in _METRICS:
        raise SettingError(f"metric must be one of {', '.join(map(repr, _METRICS))}, not {metric!r}.")

    supports, resources = df["support"].to_numpy(float), Resources.of()
    itemsets = SupportedItemsets.of(
        df["itemsets"].to_numpy(), supports, num_itemsets, resources.n_threads, complete=support_only or null_values
    )
    floor = {f"min_{metric}": float(min_threshold)} if metric in ("confidence", "lift") and not null_values else {}
    rows = itemsets.rules(int(resources.max_bytes / _RULE_BYTES), resources.n_threads, **floor)
    if rows is None:
        raise TooManyResults(
            "These itemsets give more rules than fit in memory. Raise min_support, or the threshold on confidence."
        )

    measures_of = _measures(itemsets, df_orig if null_values else None)
    kept = np.flatnonzero(measures_of(rows)(metric.replace(" ", "_")) >= min_threshold)
    rows = rows.take(kept)
    values_of, frozensets = measures_of(rows), itemsets.frozensets
    columns = {"antecedents": frozensets[rows.antecedents], "consequents": frozensets[rows.consequents]}
    for name in dict.fromkeys([*return_metrics, *["support"] * support_only]):
        is_unknown = support_only and name != "support"
        columns[name] = np.full(len(kept), np.nan) if is_unknown else values_of(name.replace(" ", "_"))
    return pd.DataFrame(columns, copy=False) if len(kept) else pd.DataFrame(columns=list(columns))


def _measures(
    itemsets: SupportedItemsets, df_orig: pd.DataFrame | None
) -> Callable[[RuleRows], Callable[[str], Array]]:
    """For some rules, a function that gives any measure of them. It counts around the gaps of `df_orig`, if given."""
    if df_orig is None:
        return lambda rows: functools.partial(measure, counts=itemsets.counts(rows))
    columns = df_orig.columns.get_indexer(pd.Index(itemsets.labels, tupleize_cols=False))
    if (columns < 0).any():  # The itemsets were mined without `use_colnames`.
        if not all(label in range(df_orig.shape[1]) for label in itemsets.labels):
            raise InputError(f"df_orig has no column {listed([itemsets.labels[columns.argmin()]])}.")
        columns = np.array(itemsets.labels)
    gaps, sets = Gaps(*held_and_known(df_orig)), itemsets.lattice.sets
    return functools.partial(gaps.measures, Sets(sets.offsets, columns[sets.codes]))
