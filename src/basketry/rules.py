"""Association rules, as a result."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from basketry.catalogue import one_or_many
from basketry.engine import evidence
from basketry.engine.expansion import Listing
from basketry.engine.lattice import Lattice, distinct_sets, with_subsets
from basketry.engine.rulegen import RuleRows
from basketry.engine.sets import Array, Sets
from basketry.engine.threads import available_cores
from basketry.engine.trie import Matcher
from basketry.matching import Adviser, in_catalogue
from basketry.measures import MEASURES, Counts, measure
from basketry.origin import Origin
from basketry.reading import read_items
from basketry.results import Results
from basketry.significance import layered_corrections
from basketry.thresholds import check_between

if TYPE_CHECKING:
    import pandas as pd

#: Columns that need the counts of simpler rules. They are computed on first use, and saved.
EVIDENCE = ("simpler_confidence", "adjusted_p")


class Rules(Results):
    """Rules of the form "baskets with the antecedent also hold the consequent". `mine_rules` makes them.

    Columns: `antecedent`, `consequent`, `count`, `support`, `confidence`, `lift` and `leverage`. Any other
    measure is computed when `to_polars`, `top` or `filter` names it.
    """

    noun = "rule"
    default_order = "leverage"
    set_columns = ("antecedent", "consequent")

    def __init__(
        self, sides: Listing, columns: dict[str, Array], origin: Origin, lattice: Lattice | None = None
    ) -> None:
        self.sides = sides
        # By rule: "antecedent" and "consequent" are rows of `sides`, and "itemset" is one of the lattice.
        # Without a lattice the EVIDENCE is here instead. "score" is optional.
        self.columns = columns
        self.origin = origin
        self.lattice = lattice
        self._adviser: Adviser | None = None

    @classmethod
    def in_lattice(cls, lattice: Lattice, rows: RuleRows, origin: Origin) -> Self:
        columns = dict(zip(("itemset", *cls.set_columns), rows, strict=True), count=lattice.counts[rows.itemsets])
        return cls(Listing(lattice.sets, lattice.counts), columns, origin, lattice)

    @property
    def counts(self) -> Array:  # type: ignore[override]
        return self.columns["count"]

    def to_polars(self, measures: str | Sequence[str] = (), *, ids: bool = False) -> pl.DataFrame:
        """A Polars table with the usual columns and further `measures`, or "all". `ids` shows items by id."""
        return self.frame(self.columns_with(measures), ids=ids)

    def to_pandas(self, measures: str | Sequence[str] = (), *, ids: bool = False) -> "pd.DataFrame":
        """The same as a pandas table, with a Python list of items in each cell."""
        return self._pandas_frame(self.columns_with(measures), ids=ids)

    def involving(self, item: Any) -> Self:
        """The rules with an item, or any of several, on either side."""
        return self.take(np.flatnonzero(self.holding(self.origin.catalogue.require(item, "involving"))))

    def non_redundant(self) -> Self:
        """Drop each rule whose consequent is at least as sure with a smaller antecedent, or with none."""
        return self.take(np.flatnonzero(~(self.numbers("simpler_confidence") >= self.numbers("confidence"))))

    def significant(self, alpha: float = 0.05) -> Self:
        """The rules that beat independence and need each antecedent item, by one-sided Fisher tests.

        The tests are corrected for the space that was searched, or after `rescore` for the rules that were
        rescored, so the chance that any false rule passes is at most `alpha`.
        """
        check_between("alpha", alpha, 0, 1)
        p_values = self.numbers("adjusted_p")
        return self.take(np.flatnonzero((p_values <= alpha) & (p_values < 1)))

    def rescore(self, baskets: Any) -> Self:
        """The same rules, in the same order, counted on other baskets. Those that never apply stay."""
        baskets, n_threads = read_items(baskets), available_cores()
        catalogue, (sets, rows) = self.origin.catalogue, self.own_sets()
        sets, links = with_subsets(sets, n_threads)
        paths = in_catalogue(baskets, catalogue)
        counts = Matcher(sets, len(catalogue)).count(paths, baskets.weights, n_threads)
        item_counts = paths.item_totals(baskets.weights, len(catalogue))
        settings = {name: value for name, value in self.origin.settings.items() if name != "top"}
        origin = Origin(catalogue, item_counts, len(baskets), 0, {**settings, "n_tested": len(self)})
        rescored = self.in_lattice(Lattice.of(sets, counts, links, len(baskets)), rows, origin)
        return rescored.with_score(self.columns["score"]) if "score" in self.columns else rescored

    def recommend(self, carts: Any, k: int = 5, *, ids: bool = False) -> pl.DataFrame:
        """Up to `k` items for each cart, ranked by their best rule: by its `score`, or else its confidence.

        Columns: `cart` (its position in the input), `rank`, `item`, `score`, `because` (the antecedent).
        """
        return self.adviser().recommend(read_items(carts), k, ids=ids)

    def summary(self) -> str:
        settings = self.origin.settings
        if "n_tested" in settings:
            return f"{super().summary()}, rescored"
        limits = [f", {name}={settings[name]:g}" for name in ("min_confidence", "min_lift") if settings[name]]
        return super().summary() + "".join(limits) + (", from selected itemsets" if settings.get("selected") else "")

    # The rest is for Basketry's own use.

    def adviser(self, fill: Array | None = None) -> Adviser:
        """The index that matches carts. Without a fill it is kept for the next call."""
        if self._adviser is not None and fill is None:
            return self._adviser
        scores = self.numbers("score" if "score" in self.columns else "confidence")
        adviser = Adviser(
            self.origin.catalogue, self.sides.sets, self.columns["antecedent"], self.sets_of("consequent"), scores, fill
        )
        self._adviser = adviser if fill is None else self._adviser
        return adviser

    def holding(self, codes: Array) -> Array:
        """For each rule, whether either side has any of some codes."""
        holds = self.sides.sets.count_entries(np.isin(self.sides.sets.codes, codes)) > 0
        return holds[self.columns["antecedent"]] | holds[self.columns["consequent"]]

    def with_score(self, scores: Array) -> Self:
        return type(self)(self.sides, {**self.columns, "score": scores}, self.origin, self.lattice)

    def usual_columns(self) -> list[str]:
        score = ["score"] if "score" in self.columns else []
        return [*self.set_columns, "count", "support", "confidence", "lift", "leverage", *score]

    def number_columns(self) -> list[str]:
        others = ["antecedent_count", "consequent_count", "length", *MEASURES, *EVIDENCE]
        return list(dict.fromkeys([*self.usual_columns()[2:], *others]))

    def saved_columns(self) -> list[str]:
        return [*self.usual_columns(), "antecedent_count", "consequent_count", *EVIDENCE]

    def columns_with(self, measures: str | Sequence[str]) -> list[str]:
        names = [name for asked in one_or_many(measures) for name in (MEASURES if asked == "all" else [asked])]
        return list(dict.fromkeys([*self.usual_columns(), *names]))

    def sets_of(self, column: str) -> Sets:
        return self.sides.sets.take(self.columns[column])

    def _keep_rows(self, rows: Array) -> None:
        self.columns = {name: column[rows] for name, column in self.columns.items()}
        self._adviser = None

    def _compute(self, name: str) -> Array:
        if name in MEASURES:
            side_counts = self.sides.counts.astype(float)
            antecedent, consequent = (side_counts[self.columns[side]] for side in self.set_columns)
            return measure(name, Counts(self.counts.astype(float), antecedent, consequent, np.float64(self.n_baskets)))
        if name.endswith("_count"):
            return self.sides.counts[self.columns[name.removesuffix("_count")]]
        if name == "length":
            lengths = self.sides.sets.lengths()
            return lengths[self.columns["antecedent"]] + lengths[self.columns["consequent"]]
        if name not in self.columns:
            self.columns[name] = self._weigh_evidence(name)
        return self.columns[name]

    def _weigh_evidence(self, name: str) -> Array:
        assert self.lattice is not None
        rows = RuleRows(*(self.columns[column] for column in ("itemset", *self.set_columns)))
        if name == "simpler_confidence":
            return evidence.best_simpler_confidence(self.lattice, rows, available_cores())
        longest, settings = int(self.lattice.sets.lengths().max()), self.origin.settings
        if "n_tested" in settings:
            corrections = np.full(longest + 1, float(settings["n_tested"]))
        else:
            frequent = self.origin.item_counts >= self.min_count
            may_precede, may_follow = (
                frequent & allowed_items(settings[side], len(frequent)) for side in self.set_columns
            )
            corrections = layered_corrections(
                may_precede, may_follow, settings["max_len"], settings["max_consequent_len"], longest
            )
        return evidence.adjusted_p(self.lattice, rows, corrections, available_cores())

    def own_sets(self) -> tuple[Sets, RuleRows]:
        """The distinct sides and whole itemsets of these rules, and each rule's rows among them."""
        antecedents, consequents = self.sets_of("antecedent"), self.sets_of("consequent")
        places = np.repeat(antecedents.offsets[1:], consequents.lengths())
        whole = Sets(
            antecedents.offsets + consequents.offsets, np.insert(antecedents.codes, places, consequents.codes)
        ).ascending()
        sets, rows = distinct_sets(Sets.concat([whole, antecedents, consequents]))
        return sets, RuleRows(*np.split(rows, 3))


def allowed_items(codes: Sequence[int] | None, n_codes: int) -> Array:
    """For each code, whether it is among `codes`. None allows all."""
    return np.ones(n_codes, bool) if codes is None else np.isin(np.arange(n_codes), codes)
