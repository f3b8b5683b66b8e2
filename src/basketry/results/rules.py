"""Association rules, as a result."""

import functools
from typing import Any, Literal, Self

import numpy as np
import polars as pl

from basketry.data.basket_data import BasketData
from basketry.errors import SettingError
from basketry.patterns import rescoring, significance
from basketry.patterns.metadata import Correction
from basketry.patterns.rows import Rule
from basketry.patterns.rule_index import RuleIndex
from basketry.patterns.rule_table import RuleTable, involves
from basketry.patterns.union import unite_rules
from basketry.reading import Needs, as_baskets
from basketry.reading.sources.files import are_files
from basketry.reading.sources.frames import is_frame
from basketry.results.set_patterns import SetPatterns


class Rules(SetPatterns[RuleTable, Rule]):
    """Rules of the form "baskets with the antecedent also hold the consequent". `mine_rules` makes them.

    Columns: `antecedent`, `consequent`, `count`, `support`, `confidence`, `lift` and `leverage`. Any other
    measure is computed when `to_polars`, `top` or `filter` names it, in our spelling or that of arules.

    Indexing and iteration give named tuples of those columns, and a slice gives `Rules`. `in`, `==`, `&`, `|` and `-`
    match rules by their labels, also between data sets.

    Example:
        >>> import basketry as bk
        >>> rules = bk.mine_rules([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
        >>> rules.top(1, by="confidence").to_polars()["antecedent", "consequent"].rows()
        [(['jam'], ['tea'])]
        >>> [rule.consequent for rule in rules - rules.top(1, by="confidence")]
        [['jam']]
    """

    _row = Rule

    def involving(self, item: Any) -> Self:
        """The rules with an item, or any of several, on either side. A table's column stands for its values.

        Raises:
            SettingError: An item is unknown.

        Example:
            >>> import basketry as bk
            >>> rules = bk.mine_rules([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> len(rules.involving("jam")), len(rules.involving("bread"))
            (2, 0)
        """
        codes = self._table.metadata.catalogue.require(item, "involving", or_columns=True)
        return self._take(np.flatnonzero(involves(self._table, codes)))

    def non_redundant(self) -> Self:
        """Drop each rule whose consequent is at least as sure with a smaller antecedent, or with none.

        Example:
            >>> import basketry as bk
            >>> rules = bk.mine_rules([["tea", "jam", "egg"], ["tea", "jam"], ["egg"]], min_count=1, consequent="tea")
            >>> rules.non_redundant().to_polars()["antecedent"].to_list()
            [['jam']]
        """
        is_redundant = self._table.numbers("simpler_confidence") >= self._table.numbers("confidence")
        return self._take(np.flatnonzero(~is_redundant))

    def significant(
        self,
        alpha: float = 0.05,
        baseline: Literal["size", "independence"] = "size",
        *,
        correction: Correction = "familywise",
    ) -> Self:
        """The rules that chance, basket size, the calendar and a few regulars cannot explain, most surprising first.

        A rule must beat what baskets of the same sizes and weeks would give, and so must each item of its antecedent,
        given the others. The tests are corrected for all the rules that the search could have found, or after
        `rescore` for those that were rescored. Rules with no baskets behind them get the textbook test, with a warning.

        Args:
            alpha: The chance that any false rule passes, or with "fdr" the share of those that pass that may be false.
            baseline: "independence" is the textbook test alone, which large baskets pass for nearly any rule. The
                rules then keep their order and their columns.
            correction: "familywise", or "fdr" for Benjamini and Hochberg's, which passes about twice as many.

        Returns:
            Rules that sort by `surprise`, and have `adjusted_lift` among their usual columns.

        Example:
            >>> import basketry as bk
            >>> rules = bk.mine_rules("examples/sample_orders.csv", min_count=10, max_len=2)
            >>> len(rules.significant()) < len(rules.significant(baseline="independence")) < len(rules)
            True
        """
        significance.check_test(alpha, correction)
        if baseline not in ("size", "independence"):
            raise SettingError(f'baseline must be "size" or "independence", not {baseline!r}.')
        if baseline == "independence":
            return type(self)(significance.beyond_independence(self._table, alpha, correction))
        return type(self)(significance.significant(self._table, alpha, correction))

    def rescore(self, baskets: Any) -> Self:
        """The same rules, in the same order, counted on other baskets. Those that never apply stay.

        `significant` is then corrected only for these rules, unless the baskets are those that were mined.

        Args:
            baskets: Baskets, or anything that `read` takes. A table is put into the bins that the rules have.

        Example:
            >>> import basketry as bk
            >>> rules = bk.mine_rules([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> rules.rescore([["tea", "jam"], ["jam"]]).to_polars()["count"].to_list()
            [1, 1]
        """
        return type(self)(rescoring.rescore(self._table, self._read_alike(baskets, "customers")))

    def recommend(self, carts: Any, k: int = 5, *, ids: bool = False) -> pl.DataFrame:
        """Up to `k` items for each cart, ranked by their best rule: by its `score`, or else its confidence.

        Args:
            carts: Baskets, or anything that `read` takes.
            k: The most items for one cart.
            ids: Show items by id rather than by name.

        Returns:
            The columns `cart` (its position in the input), `rank`, `item`, `score` and `because` (the antecedent).

        Example:
            >>> import basketry as bk
            >>> rules = bk.mine_rules([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> rules.recommend([["jam"]]).rows()
            [(0, 1, 'tea', 1.0, ['jam'])]
        """
        return self._index.recommend(self._read_alike(carts, "items"), k, ids=ids)

    @functools.cached_property
    def _index(self) -> RuleIndex:
        return RuleIndex.of(self._table)

    def _united(self, other: RuleTable) -> RuleTable:
        return unite_rules(self._table, other)

    def _read_alike(self, data: Any, needs: Needs) -> BasketData:
        """New data. Where the rules are of a table, a file or frame is read as one, with the same bins."""
        bins = self._table.metadata.catalogue.bins_option
        return as_baskets(data, needs, bins=bins if are_files(data) or is_frame(data) else None)
