"""FP-Growth as a scikit-learn estimator."""

import html
import os
from collections.abc import Iterable
from typing import Any, Literal, Self, overload

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from basketry._util.arrow import python_sets
from basketry._util.display import cell_text
from basketry._util.estimator import Estimator
from basketry._util.matrices import as_matrix
from basketry._util.resources import thread_count
from basketry._util.validation import check_whole
from basketry.data.basket_data import BasketData
from basketry.data.catalogue import COLUMN_LEVEL
from basketry.data.matching import in_catalogue
from basketry.engine.arrays.sets import Sets
from basketry.engine.fpgrowth.root import frequent_items, ranks_of
from basketry.engine.match.matcher import Matcher
from basketry.errors import SettingError
from basketry.estimators.inputs import InputFormat, anonymous, as_order_lines, is_matrix
from basketry.mining import mine_itemsets, mine_rules
from basketry.mining.fptree import FPTree
from basketry.mining.rules import check_rule_settings
from basketry.mining.thresholds import Threshold
from basketry.patterns.rule_index import RuleIndex
from basketry.results.base import table_of
from basketry.results.itemsets import Itemsets
from basketry.results.rules import Rules


class FPGrowth(TransformerMixin, Estimator):
    """FP-Growth as a scikit-learn estimator and transformer.

    `fit` builds only `tree_`. `cond_base_`, `itemsets_` and `rules_` are mined when they are first used,
    with the parameters as they stood at `fit`. `transform` and `predict` give a row for each row of an array or frame,
    or for each order if the rows are order lines.

    Args:
        min_support: The least share of the baskets that must hold an itemset, in (0, 1].
        min_count: The same, as a number of baskets.
        top: Choose the highest count that gives this many itemsets. With no threshold at all, it is 1000.
        min_len: The fewest items in an itemset.
        max_len: The most items in an itemset or a rule.
        min_confidence: The least confidence of a rule.
        min_lift: The least lift of a rule.
        max_consequent_len: The most items in a consequent; None for any number.
        layout: As in `read`. By default an array of 0 and 1 is one-hot, and one of other numbers or categories is a
            table.
        bins: As in `read`. The edges are learnt in `fit`, and applied in `transform` and `predict`.
        max_memory: Bytes, or a size such as "2 GB". A larger result raises `TooManyResults`.
        n_jobs: Threads to use; by default, one for each core.

    Attributes:
        tree_: The `FPTree` of the baskets.
        n_features_in_: The number of columns of a one-hot matrix or a table.
        feature_names_in_: Their names, if they have any.

    Example:
        >>> import basketry as bk
        >>> model = bk.FPGrowth(0.5).fit([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]])
        >>> model.predict()
        jam : {'tea': 2}
        >>> model.predict([["jam"]])
        [['tea']]
    """

    def __init__(
        self,
        min_support: float | None = None,
        *,
        min_count: int | None = None,
        top: int | None = None,
        min_len: int = 1,
        max_len: int | None = None,
        min_confidence: float = 0.2,
        min_lift: float | None = None,
        max_consequent_len: int | None = 1,
        layout: Literal["lists", "lines", "onehot", "table"] | None = None,
        bins: Any = None,
        max_memory: int | str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.min_support = min_support
        self.min_count = min_count
        self.top = top
        self.min_len = min_len
        self.max_len = max_len
        self.min_confidence = min_confidence
        self.min_lift = min_lift
        self.max_consequent_len = max_consequent_len
        self.layout = layout
        self.bins = bins
        self.max_memory = max_memory
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Build the FP-tree of `X`: baskets, or anything that `read` takes."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> sparse.csr_matrix:
        """`fit`, then `transform`, reading `X` once."""
        return self.transform(self._fit(X))

    def _fit(self, X: Any) -> BasketData:
        """Returns a basket for each row of `X`."""
        threshold = Threshold(self.min_support, self.min_count, self.top)
        check_rule_settings(self.min_confidence, self.min_lift, self.max_consequent_len)
        check_whole("max_len", self.max_len)
        if is_matrix(X) and not all(X.shape):
            check_array(np.empty(X.shape))  # This raises the error that scikit-learn's users know.
        input_format, rows = InputFormat.learn(X, self.layout, self.bins)
        baskets = anonymous(as_order_lines(X, rows) if input_format.layout == "onehot" else rows)
        settings = self.get_params()
        mined: dict[str, Any] = {}
        if threshold.wanted is None:
            min_count = threshold.count(len(baskets))
        else:
            names = ("min_support", "min_count", "top", "min_len", "max_len", "max_memory", "n_jobs")
            mined["itemsets"] = mine_itemsets(baskets, **{name: settings[name] for name in names})
            min_count, chosen_len = mined["itemsets"].min_count, table_of(mined["itemsets"]).metadata.settings.max_len
            if (
                chosen_len and chosen_len != self.max_len
            ):  # No count gave a result of the usual size, so the rules need the limit too.
                settings["max_len"] = max(2, chosen_len)
        self.tree_ = FPTree(baskets, min_count=min_count)
        self._baskets, self._settings, self._mined = baskets, settings, mined
        self._format = input_format
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        if input_format.headings is not None:
            validate_data(self, X, skip_check_array=True)
            self.n_features_in_ = len(input_format.headings)
        return rows

    @property
    def itemsets_(self) -> Itemsets:
        """The frequent itemsets."""
        return self._once("itemsets", lambda: self._mine(mine_itemsets, "min_len", "max_len"))

    @property
    def rules_(self) -> Rules:
        """The rules at the same threshold."""
        names = ("min_confidence", "min_lift", "max_len", "max_consequent_len")
        return self._once("rules", lambda: self._mine(mine_rules, *names))

    @property
    def cond_base_(self) -> dict[Any, dict[Any, int]]:
        """For each item, rarest first, the frequent items of its conditional pattern base, commonest first."""
        return self._once("cond_base", self._tally_conditional_bases)

    @overload
    def predict(self, X: None = None) -> None: ...
    @overload
    def predict(self, X: Iterable[Any] | os.PathLike[str] | pl.LazyFrame) -> list[list[Any]]: ...
    def predict(self, X: Any = None) -> list[list[Any]] | None:
        """For each basket, the consequents of the rules that apply and that it lacks, surest first.

        With no argument, print `cond_base_`, a line for each item.
        """
        if X is None:
            for item, counts in self.cond_base_.items():
                print(f"{item} : {counts}")
            return None
        rule_index, catalogue = (
            self._once("index", lambda: RuleIndex.of(table_of(self.rules_))),
            self._baskets.catalogue,
        )
        return catalogue.python_lists(rule_index.suggest(self._read(X), len(catalogue) + 1))

    def transform(self, X: Any) -> sparse.csr_matrix:
        """A sparse matrix of 0 and 1: which of `itemsets_`, in its order, each basket holds."""
        sets, catalogue = table_of(self.itemsets_).sets, self._baskets.catalogue
        matcher = self._once("matcher", lambda: Matcher(sets.widened(), len(catalogue)))
        held = matcher.matches(in_catalogue(self._read(X), catalogue), thread_count(self._settings["n_jobs"]))
        matrix = as_matrix(Sets(held.offsets, np.argsort(matcher.distinct_of)[held.codes]), sets.size)
        matrix.sort_indices()
        return matrix

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """A name for each column of `transform`, such as "{bread, milk}". `input_features` names those of `X`."""
        itemsets = python_sets(table_of(self.itemsets_).sets, self._labels_under(input_features), list)
        return np.array([f"{{{cell_text(items)}}}" for items in itemsets], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        takes = tags.input_tags
        takes.sparse = takes.categorical = takes.string = takes.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    # To list an estimator's attributes or draw it in a notebook, scikit-learn would mine all that it can.

    def __dir__(self) -> Iterable[str]:
        return set(object.__dir__(self)) - {"itemsets_", "rules_", "cond_base_"}

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"

    def _repr_mimebundle_(self, **_options: Any) -> dict[str, str]:
        return {"text/plain": repr(self)}

    def _read(self, X: Any) -> BasketData:
        """New data, with a row for each basket that a weight stands for."""
        if (features := self._format.as_features(X)) is not None:
            validate_data(self, features, skip_check_array=True, reset=False)
        baskets = self._format.read(X if features is None else features, self._settings["layout"])
        if len(baskets) == baskets.sets.size:
            return baskets
        rows = np.repeat(np.arange(baskets.sets.size), baskets.weights)
        return BasketData(baskets.sets.take(rows), np.ones(len(rows), np.int64), baskets.catalogue)

    def _labels_under(self, input_features: Any) -> list[Any]:
        """The labels of the items, had the columns of `fit` been given these names."""
        catalogue, headings = self._baskets.catalogue, self._format.headings
        if input_features is None or headings is None:
            return catalogue.labels
        names = list(input_features)
        if names != list(getattr(self, "feature_names_in_", names)):
            raise SettingError("input_features is not equal to feature_names_in_.")
        if len(names) != len(headings):
            raise SettingError(
                f"input_features should have length equal to number of features ({len(headings)}), got {len(names)}."
            )
        renamed = dict(zip(map(str, headings), names, strict=True))
        if self._format.layout == "onehot":
            return [renamed.get(str(label), label) for label in catalogue.labels]
        pairs = zip(catalogue.categories[COLUMN_LEVEL], catalogue.labels, strict=True)
        return [label.replace(column, str(renamed.get(column, column)), 1) for column, label in pairs]

    def _once(self, name: str, make: Any) -> Any:
        check_is_fitted(self)
        if name not in self._mined:
            self._mined[name] = make()
        return self._mined[name]

    def _mine(self, mine: Any, *names: str, **fixed: Any) -> Any:
        settings = {name: self._settings[name] for name in (*names, "max_memory", "n_jobs")}
        return mine(self._baskets, min_count=self.tree_.min_count, **settings, **fixed)

    def _tally_conditional_bases(self) -> dict[Any, dict[Any, int]]:
        """An item's base holds the commoner items that it occurs with, so its counts are those of pairs."""
        pairs, counts = table_of(self._mine(mine_itemsets, min_len=2, max_len=2)), self._baskets.item_counts
        rank_of = ranks_of(frequent_items(counts, self.tree_.min_count), len(counts)).astype(np.int64)
        codes = pairs.sets.codes.reshape(-1, 2)
        commoner, rarer = np.take_along_axis(codes, np.argsort(rank_of[codes]), axis=1).T
        order, labels = np.lexsort((commoner, -pairs.counts, -rank_of[rarer])), self._baskets.catalogue.labels
        bases: dict[Any, dict[Any, int]] = {}
        for item, other, count in zip(
            *(column[order].tolist() for column in (rarer, commoner, pairs.counts)), strict=True
        ):
            bases.setdefault(labels[item], {})[labels[other]] = count
        return bases
