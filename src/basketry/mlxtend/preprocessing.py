"""mlxtend's `TransactionEncoder`."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from basketry._util.arrow import python_sets
from basketry._util.matrices import as_matrix, as_sets
from basketry.engine.arrays.sets import Sets
from basketry.reading.parse.objects import in_columns, number_rows


class TransactionEncoder(TransformerMixin, BaseEstimator):
    """Turns lists of items into a boolean matrix with a column for each item, in sorted order.

    Attributes:
        columns_: After `fit`, the item of each column.
        columns_mapping_: After `fit`, the column of each item.

    Example:
        >>> import pandas as pd
        >>> from basketry.mlxtend import TransactionEncoder
        >>> encoder = TransactionEncoder()
        >>> matrix = encoder.fit_transform([["tea", "jam"], ["tea"]])
        >>> pd.DataFrame(matrix, columns=encoder.columns_)
             jam   tea
        0   True  True
        1  False  True
        >>> encoder.inverse_transform(matrix)
        [['jam', 'tea'], ['tea']]
    """

    def fit(self, X: Iterable[Any]) -> Self:
        """Learn the items of `X`, an iterable of baskets that each list their items. Returns this encoder."""
        self.columns_ = sorted(set(_numbered(X)[1]))
        self.columns_mapping_ = {item: column for column, item in enumerate(self.columns_)}
        return self

    def transform(self, X: Iterable[Any], sparse: bool = False) -> Any:
        """Encode baskets.

        Args:
            X: An iterable of baskets that each list their items.
            sparse: Whether to return a SciPy `csr_matrix`, instead of a NumPy array.

        Returns:
            A boolean matrix with a row for each basket and a column for each of `columns_`.

        Raises:
            KeyError: A basket holds an item that `fit` did not see.
            NotFittedError: `fit` has not been called.
        """
        check_is_fitted(self)
        sets = in_columns(*_numbered(X), self.columns_mapping_)
        matrix = as_matrix(sets, len(self.columns_), bool)
        return matrix.sorted_indices() if sparse else matrix.toarray()

    def fit_transform(self, X: Iterable[Any], sparse: bool = False) -> Any:
        """`fit` and then `transform`, on the same baskets."""
        X = list(X)
        return self.fit(X).transform(X, sparse=sparse)

    def inverse_transform(self, array: Any) -> list[list[Any]]:
        """The baskets of a dense or sparse one-hot matrix, each as a list of its items in sorted order."""
        matrix = csr_matrix(array if hasattr(array, "tocsr") else np.asarray(array, bool)) != 0
        return python_sets(as_sets(matrix).ascending(), self.columns_, list)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """`columns_` as an array, for scikit-learn's `set_output`. `input_features` is ignored."""
        check_is_fitted(self)
        return np.fromiter(self.columns_, object, len(self.columns_))


def _numbered(rows: Iterable[Any]) -> tuple[Sets, list[Any]]:
    """As in mlxtend, a basket is anything to loop over: a dict gives its keys, and a string its characters."""
    return number_rows([row if type(row) in (list, tuple) else list(row) for row in rows])
