"""Association rules, as a result."""

import copy
import dataclasses
import functools
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import polars as pl

from basketry._util.validation import check_between
from basketry.data.basket_data import BasketData
from basketry.data.catalogue import one_or_many
from basketry.engine.arrays.lattice import Lattice, distinct_sets, with_subsets
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.fpgrowth.expansion import CountedSets
from basketry.engine.match.matcher import Matcher
from basketry.engine.rules import redundancy
from basketry.engine.rules.generate import RuleRows
from basketry.engine.runtime.threads import available_cores, in_threads, spans
from basketry.errors import SettingError
from basketry.reading import Needs, as_baskets
from basketry.reading.sources.files import are_files
from basketry.reading.sources.frames import is_frame
from basketry.results.base import Results
from basketry.results.baseline import SizeBaseline
from basketry.results.matching import appended
from basketry.results.measures import CELLS, MEASURES, SIZE_MEASURES, Counts, measure, size_measure, standardised_lift
from basketry.results.metadata import MiningMetadata
from basketry.results.parquet import Stored
from basketry.results.rows import Rule
from basketry.results.rule_index import RuleIndex, in_catalogue
from basketry.results.significance import corrections_by_length
from basketry.results.union import Union

if TYPE_CHECKING:
    import pandas as pd

#: Columns that need the counts of simpler rules, and those that also need the baskets. They are computed on first
#: use, and saved. Rules that never had baskets lack the second kind.
_LATTICE_COLUMNS, _BASKET_COLUMNS = ("simpler_confidence", "independence_p"), ("expected", "adjusted_p")
_BASELINES = ("size", "independence")
_NO_BASKETS = "These rules have no baskets behind them"
_USE_RESCORE = "Count them on the baskets first, with rescore(baskets)."
#: Measures are computed for this many rules at a time, which keeps their intermediate arrays in the processor's cache.
_RULES_AT_ONCE = 1 << 15


class Rules(Results[Rule]):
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

    _noun = "rule"
    _set_columns = ("antecedent", "consequent")
    _row = Rule

    def __init__(
        self,
        sides: CountedSets,
        columns: dict[str, Array],
        metadata: MiningMetadata,
        lattice: Lattice | None = None,
        baseline: SizeBaseline | None = None,
    ) -> None:
        self._sides = sides
        # By rule: "antecedent" and "consequent" are rows of `sides`, and "itemset" is one of the lattice.
        # Columns that have been computed are here too, and "score" is optional.
        self._columns = columns
        self._metadata = metadata
        self._lattice, self._baseline = lattice, baseline
        self._cached_index: RuleIndex | None = None

    @classmethod
    def _in_lattice(
        cls, lattice: Lattice, rows: RuleRows, metadata: MiningMetadata, baseline: SizeBaseline | None
    ) -> Self:
        columns = dict(zip(("itemset", *cls._set_columns), rows, strict=True), count=lattice.counts[rows.itemsets])
        return cls(CountedSets(lattice.sets, lattice.counts), columns, metadata, lattice, baseline)

    @classmethod
    def _from_stored(cls, stored: Stored) -> Self:
        sides, rows = distinct_sets(Sets.concat([stored.sets[side] for side in cls._set_columns]))
        counts = np.empty(sides.size, np.int64)
        counts[rows] = np.concatenate([stored.numbers[f"{side}_count"] for side in cls._set_columns])
        columns = dict(zip(cls._set_columns, np.split(rows, 2), strict=True))
        kept = ("count", "score", *_LATTICE_COLUMNS, *_BASKET_COLUMNS)
        columns |= {name: stored.numbers[name] for name in kept if name in stored.numbers}
        return cls(CountedSets(sides, counts), columns, stored.metadata)

    def _from_union(self, parts: Union) -> Self:
        if parts.baseline is None:
            return self._from_stored(_stored_union(parts))
        sets, rows = _distinct_parts(*parts.sets)
        sets, links = with_subsets(sets, available_cores())
        lattice = Lattice.of(sets, parts.count(sets), links, self.n_baskets)
        united = self._in_lattice(lattice, rows, parts.metadata, parts.baseline)
        scores = [part._numbers("score") for part in (self, parts.added) if "score" in part._usual_columns()]
        return united._with_score(np.concatenate(scores)) if len(scores) == 2 else united

    def _known_counts(self) -> CountedSets:
        return self._sides

    @property
    def _counts(self) -> Array:  # type: ignore[override]
        return self._columns["count"]

    def to_polars(self, measures: str | Sequence[str] = (), *, ids: bool = False) -> pl.DataFrame:
        """A Polars table with a row for each rule.

        Args:
            measures: Measures to add to the usual columns, or "all".
            ids: Show items by id rather than by name.

        Raises:
            SettingError: There is no such measure.

        Example:
            >>> import basketry as bk
            >>> rules = bk.mine_rules([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> rules.to_polars("jaccard").columns
            ['antecedent', 'consequent', 'count', 'support', 'confidence', 'lift', 'leverage', 'jaccard']
        """
        return self._frame(self._columns_with(measures), ids=ids)

    def to_pandas(self, measures: str | Sequence[str] = (), *, ids: bool = False) -> "pd.DataFrame":
        """The same as a pandas table, with tuples of items, which can be grouped and merged on.

        Example:
            >>> import basketry as bk
            >>> rules = bk.mine_rules([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> rules.to_pandas("jaccard").shape
            (2, 8)
        """
        return self._pandas_frame(self._columns_with(measures), ids=ids)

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
        return self._take(
            np.flatnonzero(self._holding(self._metadata.catalogue.require(item, "involving", or_columns=True)))
        )

    def non_redundant(self) -> Self:
        """Drop each rule whose consequent is at least as sure with a smaller antecedent, or with none.

        Example:
            >>> import basketry as bk
            >>> rules = bk.mine_rules([["tea", "jam", "egg"], ["tea", "jam"], ["egg"]], min_count=1, consequent="tea")
            >>> rules.non_redundant().to_polars()["antecedent"].to_list()
            [['jam']]
        """
        return self._take(np.flatnonzero(~(self._numbers("simpler_confidence") >= self._numbers("confidence"))))

    def significant(self, alpha: float = 0.05, baseline: Literal["size", "independence"] = "size") -> Self:
        """The rules that chance, basket size and a few regular customers cannot explain, most surprising first.

        A rule must beat what baskets of the same sizes would give, and so must each item of its antecedent, given
        the others. The tests are corrected for all the rules that the search could have found, or after `rescore`
        for those that were rescored. Rules with no baskets behind them get the textbook test, with a warning.

        Args:
            alpha: The chance that any false rule passes.
            baseline: "independence" is the textbook test alone, which large baskets pass for nearly any rule. The
                rules then keep their order and their columns.

        Returns:
            Rules that sort by `surprise`, and have `adjusted_lift` among their usual columns.

        Example:
            >>> import basketry as bk
            >>> rules = bk.mine_rules("examples/sample_orders.csv", min_count=10, max_len=2)
            >>> len(rules.significant()) < len(rules.significant(baseline="independence")) < len(rules)
            True
        """
        check_between("alpha", alpha, 0, 1)
        if baseline not in _BASELINES:
            raise SettingError(f'baseline must be "size" or "independence", not {baseline!r}.')
        passed = self._passing("independence_p", alpha)
        if baseline == "independence":
            return passed
        if not self._knows_sizes:
            message = f"{_NO_BASKETS}, so basket size was not allowed for, and false rules may pass. {_USE_RESCORE}"
            warnings.warn(message, stacklevel=2)
            return passed
        passed = passed._passing("adjusted_p", alpha)
        passed._metadata = passed._metadata.with_settings(significant=True)
        return passed.top(None)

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
        baskets, n_threads = self._read_alike(baskets, "customers"), available_cores()
        catalogue, (sets, rows) = self._metadata.catalogue, self._own_sets()
        sets, links = with_subsets(sets, n_threads)
        paths = in_catalogue(baskets, catalogue)
        counts = Matcher(sets, len(catalogue)).count(paths, baskets.weights, n_threads)
        item_counts = paths.item_totals(baskets.weights, len(catalogue))
        metadata = self._metadata
        # On the baskets that the rules were chosen from, the tests must still be corrected for the whole search.
        if len(baskets) != self.n_baskets or not np.array_equal(item_counts, metadata.item_counts):
            settings = dataclasses.replace(metadata.settings, top=None, n_tested=len(self))
            metadata = MiningMetadata(catalogue, item_counts, len(baskets), 0, settings)
        rescored = self._in_lattice(
            Lattice.of(sets, counts, links, len(baskets)), rows, metadata, SizeBaseline(baskets, paths, len(catalogue))
        )
        return rescored._with_score(self._columns["score"]) if "score" in self._columns else rescored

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
        return self._rule_index().recommend(self._read_alike(carts, "items"), k, ids=ids)

    def summary(self) -> str:
        """One line: how many rules there are, and how they were found.

        Example:
            >>> import basketry as bk
            >>> rules = bk.mine_rules([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> rules.summary()
            '2 rules in 3 baskets, min_count=2 (support 0.667), min_confidence=0.2'
        """
        settings = self._metadata.settings
        if settings.n_tested is not None:
            return f"{super().summary()}, rescored"
        floors = {"min_confidence": settings.min_confidence, "min_lift": settings.min_lift}
        limits = [f", {name}={floor:g}" for name, floor in floors.items() if floor]
        limits += [f', across="{settings.across}"'] if settings.across else []
        limits += [", with higher counts for commoner values and longer rules"] if settings.per_value else []
        if settings.target and (n_unknown := self.n_baskets - self._metadata.item_counts[self._outcomes()].sum()):
            limits.append(f'; {n_unknown:,} have no "{settings.target}"')
        return super().summary() + "".join(limits) + (", from selected itemsets" if settings.selected else "")

    def __getstate__(self) -> dict[str, Any]:
        for name in _BASKET_COLUMNS if self._baseline else ():
            self._numbers(name)
        return super().__getstate__()

    @property
    def _default_order(self) -> str:
        return "surprise" if self._metadata.settings.significant else "leverage"

    @property
    def _knows_sizes(self) -> bool:
        return self._baseline is not None or "expected" in self._columns

    def _read_alike(self, data: Any, needs: Needs) -> BasketData:
        """New data. Where the rules are of a table, a file or frame is read as one, with the same bins."""
        bins = self._metadata.catalogue.bins_option
        return as_baskets(data, needs, bins=bins if are_files(data) or is_frame(data) else None)

    def _rule_index(self, fill: Array | None = None) -> RuleIndex:
        """The index that matches carts. Without a fill it is kept for the next call."""
        if self._cached_index is not None and fill is None:
            return self._cached_index
        scores = self._numbers("score" if "score" in self._columns else "confidence")
        rule_index = RuleIndex(
            self._metadata.catalogue,
            self._sides.sets,
            self._columns["antecedent"],
            self._sets_of("consequent"),
            scores,
            fill,
        )
        self._cached_index = rule_index if fill is None else self._cached_index
        return rule_index

    def _holding(self, codes: Array) -> Array:
        """For each rule, whether either side has any of some codes."""
        holds = self._sides.sets.count_elements(np.isin(self._sides.sets.codes, codes)) > 0
        return holds[self._columns["antecedent"]] | holds[self._columns["consequent"]]

    def _with_score(self, scores: Array) -> Self:
        scored = copy.copy(self)
        scored._columns, scored._cached_index = {**self._columns, "score": scores}, None
        return scored

    def _passing(self, column: str, alpha: float) -> Self:
        p_values = self._numbers(column)
        return self._take(np.flatnonzero((p_values <= alpha) & (p_values < 1)))

    def _usual_columns(self) -> list[str]:
        score = ["score"] if "score" in self._columns else []
        adjusted = ["adjusted_lift"] if self._metadata.settings.significant else []
        return [*self._set_columns, "count", "support", "confidence", "lift", "leverage", *score, *adjusted]

    def _number_columns(self) -> list[str]:
        others = ["antecedent_count", "consequent_count", *CELLS, "length", *MEASURES, "std_lift", *SIZE_MEASURES]
        return list(dict.fromkeys([*self._usual_columns()[2:], *others, *_LATTICE_COLUMNS, *_BASKET_COLUMNS]))

    def _saved_columns(self) -> list[str]:
        of_baskets = _BASKET_COLUMNS if self._knows_sizes else ()
        return [*self._usual_columns(), "antecedent_count", "consequent_count", *_LATTICE_COLUMNS, *of_baskets]

    def _columns_with(self, measures: str | Sequence[str]) -> list[str]:
        everything = [*MEASURES, "std_lift", *(SIZE_MEASURES if self._knows_sizes else ())]
        names = [name for asked in one_or_many(measures) for name in (everything if asked == "all" else [asked])]
        return list(dict.fromkeys([*self._usual_columns(), *names]))

    def _sets_of(self, column: str) -> Sets:
        return self._sides.sets.take(self._columns[column])

    def _keep_rows(self, rows: Array) -> None:
        self._columns = {name: column[rows] for name, column in self._columns.items()}
        self._cached_index = None

    def _compute(self, name: str) -> Array:
        if name in MEASURES:
            return self._from_counts(functools.partial(measure, name))
        if name == "std_lift":
            floors = self.min_count, self._metadata.settings.min_confidence if self.min_count else 0
            return self._from_counts(lambda counts: standardised_lift(counts, *floors))
        if name in CELLS:
            return self._from_counts(lambda counts: getattr(counts, CELLS[name])).astype(np.int64)
        if name.endswith("_count"):
            return self._sides.counts[self._columns[name.removesuffix("_count")]]
        if name == "length":
            lengths = self._sides.sets.lengths()
            return lengths[self._columns["antecedent"]] + lengths[self._columns["consequent"]]
        if name == "adjusted_p" and not self._knows_sizes:
            return self._numbers("independence_p")
        if name in SIZE_MEASURES:
            if not self._knows_sizes:
                raise SettingError(f"{_NO_BASKETS}, and {name} needs their sizes. {_USE_RESCORE}")
            return size_measure(name, self._counts, self._kept_column("expected"))
        return self._kept_column(name)

    def _from_counts(self, formula: Callable[[Counts], Array]) -> Array:
        values = np.empty(len(self))

        def compute(span: tuple[int, int]) -> None:
            rows = slice(*span)
            sides = (self._sides.counts[self._columns[side][rows]] for side in self._set_columns)
            both, antecedent, consequent = (counts.astype(float) for counts in (self._counts[rows], *sides))
            values[rows] = formula(Counts(both, antecedent, consequent, np.float64(self.n_baskets)))

        in_threads(compute, spans(len(self), _RULES_AT_ONCE), available_cores())
        return values

    def _kept_column(self, name: str) -> Array:
        """A column that is computed once, from the lattice and perhaps the baskets."""
        if name in self._columns:
            return self._columns[name]
        assert self._lattice is not None
        lattice, n_threads = self._lattice, available_cores()
        rows = RuleRows(*(self._columns[column] for column in ("itemset", *self._set_columns)))
        if name == "simpler_confidence":
            values = redundancy.best_simpler_confidence(lattice, rows, n_threads)
        elif name == "independence_p":
            values = redundancy.adjusted_p(lattice, rows, corrections_by_length(self._metadata, lattice), n_threads)
        else:
            assert self._baseline is not None
            baseline, outcomes = self._baseline, self._outcomes()
            baseline = baseline.with_any_of(outcomes) if len(outcomes) > 1 else baseline
            is_p = name == "adjusted_p"
            values = self._test_sizes(baseline, lattice, rows) if is_p else baseline.expected(lattice, rows)
        self._columns[name] = values
        return values

    def _outcomes(self) -> Array:
        """The codes of the target's values; none without a target."""
        target = self._metadata.settings.target
        return np.empty(0, np.uint32) if target is None else self._metadata.catalogue.values_of(target, "target")

    def _test_sizes(self, baseline: SizeBaseline, lattice: Lattice, rows: RuleRows) -> Array:
        """The worse of each rule's two corrected p-values. Only those that the textbook test leaves are counted."""
        p_values = self._numbers("independence_p").copy()
        live = np.flatnonzero(p_values < 1)
        corrections = corrections_by_length(self._metadata, lattice)[self._numbers("length")[live]]
        tests = baseline.test(lattice, rows.take(live), 1 / corrections)
        p_values[live] = np.clip(tests.p_values * corrections, p_values[live], 1)
        if len(live) == len(self):
            self._columns["expected"] = tests.expected
        return p_values

    def _own_sets(self) -> tuple[Sets, RuleRows]:
        """The distinct sides and whole itemsets of these rules, and each rule's rows among them."""
        return _distinct_parts(self._sets_of("antecedent"), self._sets_of("consequent"))


def _distinct_parts(antecedents: Sets, consequents: Sets) -> tuple[Sets, RuleRows]:
    whole = appended(antecedents, consequents).ascending()
    sets, rows = distinct_sets(Sets.concat([whole, antecedents, consequents]))
    return sets, RuleRows(*np.split(rows, 3))


def _stored_union(parts: Union) -> Stored:
    """A union of rules that have no baskets, from the columns that both sides would save."""
    sides = parts.left, parts.added
    names = [name for name in parts.left._saved_columns()[2:] if name in parts.added._saved_columns()]
    numbers = {name: np.concatenate([side._numbers(name) for side in sides]) for name in names}

    # Each p-value was corrected for its own search, and must now be for the wider one.
    whole = appended(*parts.sets)
    lengths, unlinked = whole.lengths(), Lattice(whole, numbers["count"], np.empty(0, np.uint32))
    wider, left, added = (
        corrections_by_length(each, unlinked) for each in (parts.metadata, *(side._metadata for side in sides))
    )
    own = np.where(np.arange(whole.size) < len(parts.left), left[lengths], added[lengths])
    for name in {"independence_p", "adjusted_p"} & numbers.keys():
        numbers[name] = np.minimum(1, numbers[name] * np.maximum(1, wider[lengths] / own))
    return Stored(Rules._noun, parts.metadata, dict(zip(Rules._set_columns, parts.sets, strict=True)), numbers)
