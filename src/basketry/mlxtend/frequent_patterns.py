"""mlxtend's miners, which are all one engine here."""

import numpy as np
import pandas as pd

from basketry._util.arrow import python_sets
from basketry._util.resources import memory_limit
from basketry._util.sorting import sort_order
from basketry._util.validation import check_between
from basketry.engine.arrays.sets import Sets
from basketry.mining import mine_itemsets
from basketry.mining.supports import Gaps
from basketry.mlxtend.frames import checked_matrix, held_and_known
from basketry.mlxtend.rules import association_rules
from basketry.patterns.metadata import Kind
from basketry.reading import read
from basketry.results.base import table_of

__all__ = ["apriori", "association_rules", "fpgrowth", "fpmax", "hmine"]

#: An itemset as a frozenset takes about this many times its size in a table of ours.
_FROZENSET_FACTOR = 10


def fpgrowth(
    df: pd.DataFrame,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """The frequent itemsets of a one-hot frame.

    Args:
        df: A one-hot pandas frame, dense or sparse: a row for each basket and a column for each item, holding True
            and False or 1 and 0. `TransactionEncoder` makes its values from lists.
        min_support: The least share of the baskets that holds an itemset, from 0 to 1.
        null_values: Whether NaN means unknown. An itemset's support is then its share of the rows with no NaN in
            its columns.
        use_colnames: Whether items are the columns' names, instead of their positions.
        max_len: The most items in an itemset. There is no limit by default.
        verbose: If not 0, print a line for each size of itemset.

    Returns:
        A pandas frame with the columns `support` and `itemsets` (frozensets), shortest itemsets first.

    Raises:
        InputError: The frame holds a value other than True, False, 0 and 1, or NaN without `null_values`.
        SettingError: A setting is out of its range.
        TooManyResults: The itemsets would not fit in memory.

    Example:
        >>> import pandas as pd
        >>> from basketry.mlxtend import fpgrowth
        >>> onehot = pd.DataFrame({"jam": [1, 1, 0, 0], "tea": [1, 1, 1, 0]})
        >>> found = fpgrowth(onehot, min_support=0.5, use_colnames=True)
        >>> [(support, sorted(items)) for support, items in found.to_numpy()]
        [(0.5, ['jam']), (0.75, ['tea']), (0.5, ['jam', 'tea'])]
    """
    return _mine(df, min_support, use_colnames, max_len, verbose, null_values=null_values)


def fpmax(
    df: pd.DataFrame,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> pd.DataFrame:
    """The maximal frequent itemsets of a one-hot frame: those that no other frequent itemset contains.

    Args:
        df: A one-hot pandas frame, dense or sparse: a row for each basket and a column for each item, holding True
            and False or 1 and 0. `TransactionEncoder` makes its values from lists.
        min_support: The least share of the baskets that holds an itemset, from 0 to 1.
        null_values: Whether NaN means unknown. An itemset's support is then its share of the rows with no NaN in
            its columns.
        use_colnames: Whether items are the columns' names, instead of their positions.
        max_len: The most items in an itemset. There is no limit by default.
        verbose: If not 0, print a line for each size of itemset.

    Returns:
        A pandas frame with the columns `support` and `itemsets` (frozensets), shortest itemsets first.

    Raises:
        InputError: The frame holds a value other than True, False, 0 and 1, or NaN without `null_values`.
        SettingError: A setting is out of its range.
        TooManyResults: The itemsets would not fit in memory.

    Example:
        >>> import pandas as pd
        >>> from basketry.mlxtend import fpmax
        >>> onehot = pd.DataFrame({"jam": [1, 1, 0, 0], "tea": [1, 1, 1, 0]})
        >>> found = fpmax(onehot, min_support=0.5, use_colnames=True)
        >>> [(support, sorted(items)) for support, items in found.to_numpy()]
        [(0.5, ['jam', 'tea'])]
    """
    return _mine(df, min_support, use_colnames, max_len, verbose, null_values=null_values, kind="maximal")


def apriori(
    df: pd.DataFrame,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
    low_memory: bool = False,
    n_jobs: int = 1,
) -> pd.DataFrame:
    """The frequent itemsets of a one-hot frame. It is `fpgrowth` with the arguments of mlxtend's `apriori`.

    Args:
        df: A one-hot pandas frame, dense or sparse: a row for each basket and a column for each item, holding True
            and False or 1 and 0. `TransactionEncoder` makes its values from lists.
        min_support: The least share of the baskets that holds an itemset, from 0 to 1.
        use_colnames: Whether items are the columns' names, instead of their positions.
        max_len: The most items in an itemset. There is no limit by default.
        verbose: If not 0, print a line for each size of itemset.
        low_memory: Ignored.
        n_jobs: Ignored. Every core is used.

    Returns:
        A pandas frame with the columns `support` and `itemsets` (frozensets), shortest itemsets first.

    Raises:
        InputError: The frame holds NaN, or a value other than True, False, 0 and 1.
        SettingError: A setting is out of its range.
        TooManyResults: The itemsets would not fit in memory.

    Example:
        >>> import pandas as pd
        >>> from basketry.mlxtend import apriori
        >>> onehot = pd.DataFrame({"jam": [1, 1, 0, 0], "tea": [1, 1, 1, 0]})
        >>> found = apriori(onehot, min_support=0.5, use_colnames=True)
        >>> [(support, sorted(items)) for support, items in found.to_numpy()]
        [(0.5, ['jam']), (0.75, ['tea']), (0.5, ['jam', 'tea'])]
    """
    return _mine(df, min_support, use_colnames, max_len, verbose)


def hmine(
    df: pd.DataFrame, min_support: float = 0.5, use_colnames: bool = False, max_len: int | None = None, verbose: int = 0
) -> pd.DataFrame:
    """The frequent itemsets of a one-hot frame. It is `fpgrowth` with the arguments of mlxtend's `hmine`.

    Args:
        df: A one-hot pandas frame, dense or sparse: a row for each basket and a column for each item, holding True
            and False or 1 and 0. `TransactionEncoder` makes its values from lists.
        min_support: The least share of the baskets that holds an itemset, from 0 to 1.
        use_colnames: Whether items are the columns' names, instead of their positions.
        max_len: The most items in an itemset. There is no limit by default.
        verbose: If not 0, print a line for each size of itemset.

    Returns:
        A pandas frame with the columns `support` and `itemsets` (frozensets), shortest itemsets first.

    Raises:
        InputError: The frame holds NaN, or a value other than True, False, 0 and 1.
        SettingError: A setting is out of its range.
        TooManyResults: The itemsets would not fit in memory.

    Example:
        >>> import pandas as pd
        >>> from basketry.mlxtend import hmine
        >>> onehot = pd.DataFrame({"jam": [1, 1, 0, 0], "tea": [1, 1, 1, 0]})
        >>> found = hmine(onehot, min_support=0.5, use_colnames=True)
        >>> [(support, sorted(items)) for support, items in found.to_numpy()]
        [(0.5, ['jam']), (0.75, ['tea']), (0.5, ['jam', 'tea'])]
    """
    return _mine(df, min_support, use_colnames, max_len, verbose)


def _mine(
    df: pd.DataFrame,
    min_support: float,
    use_colnames: bool,
    max_len: int | None,
    verbose: int,
    *,
    null_values: bool = False,
    kind: Kind = "all",
) -> pd.DataFrame:
    check_between("min_support", min_support, 0, 1)
    gaps = None
    if null_values and df.size:
        gaps = Gaps(*held_and_known(df))
        matrix = gaps.candidates(min_support)
    else:
        matrix = checked_matrix(df)
    baskets = read(matrix, layout="onehot") if df.size else read([[]])
    max_memory = int(memory_limit(None) * 2 / _FROZENSET_FACTOR)
    found = table_of(
        mine_itemsets(baskets, min_support, kind=kind, max_len=int(max_len or 0) or None, max_memory=max_memory)
    )
    found = found.take(sort_order(found.sets.lengths(), [found.sets]))
    sets, supports, labels = found.sets, found.numbers("support"), found.metadata.catalogue.labels
    if gaps:
        supports = gaps.supports(Sets(sets.offsets, np.array(labels, np.int64)[sets.codes]))
        kept = np.flatnonzero(supports >= min_support)
        sets, supports = sets.take(kept), supports[kept]
    if verbose:
        _print_sizes(sets)
    frozensets = python_sets(sets, df.columns[labels].tolist() if use_colnames else labels, frozenset)
    return pd.DataFrame({"support": supports, "itemsets": pd.Series(frozensets, dtype=object)})


def _print_sizes(sets: Sets) -> None:
    """The progress line of mlxtend's `apriori`, whose "combinations" are each itemset's items and its count."""
    for size, n_itemsets in zip(*np.unique(sets.lengths(), return_counts=True), strict=True):
        print(f"\rProcessing {n_itemsets * (size + 1)} combinations | Sampling itemset size {size}", end="")
    print()
