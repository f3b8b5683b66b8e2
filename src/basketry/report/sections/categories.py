"""Which categories are bought together, and so belong near each other."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from basketry._util.display import counted
from basketry.analysis.pairs import pair_rules
from basketry.data.basket_data import BasketData
from basketry.data.catalogue import COLUMN_LEVEL
from basketry.data.charges import fees_of
from basketry.data.relabelling import at_level
from basketry.patterns.affinities import first_items, square_of
from basketry.patterns.pairs import once_each, pair_codes
from basketry.patterns.rule_table import involves
from basketry.patterns.significance import passes
from basketry.patterns.table import where
from basketry.report.category_map import CategoryMap, add_map_sheet, category_map
from basketry.report.model import EXPECTED, TIMES_AS_OFTEN, TOGETHER, Column, Finding, Mention, Table
from basketry.report.sections.base import Row, Section
from basketry.report.survey import ALPHA
from basketry.report.wording import strong, times

#: A level with more categories than this has kinds of product, and not the shelves that a shop is laid out by.
_MOST_SHELVES = 500
#: The map has this many categories, which fit across a printed page.
_N_IN_MAP = 20
_N_PAIRS = 500
#: Two large aisles can be surely together a tenth more often than by chance, but nobody would move them for it.
_LEAST_LIFT = 1.25

_MENTION = Mention(
    "Categories that go together",
    ["first", "second"],
    ["{first} and {second} share {together:basket}, {adjusted_lift} times as many as by chance."],
)


class Categories(Section):
    key, short_title, template = "categories", "Categories", "categories.html"

    map: CategoryMap | None = None

    def compute(self) -> list[Table]:
        level, shelves = _shelves(self.survey.shop.baskets)
        lack = None if shelves else "the products are not sorted into two categories or more"
        self._pairs = self.attempt("Categories that go together", lack, lambda: self._real_pairs(level, shelves))
        sides = [Column("first", "Category", level=level), Column("second", "Goes with", level=level)]
        columns = [*sides, TOGETHER, EXPECTED, TIMES_AS_OFTEN]
        return [Table("category-pairs", "Categories", self._pairs.head(_N_PAIRS), columns, mention=_MENTION)]

    def question(self) -> str:
        return "Which categories belong near each other?"

    def intro(self) -> str:
        return "These categories share a basket more often than by chance, so customers may look for them in one place."

    def notes(self) -> list[str]:
        if len(self._pairs) <= _N_PAIRS:
            return []
        return [f"These are the clearest {_N_PAIRS} of {len(self._pairs):,} such pairs."]

    def findings(self) -> list[Iterator[Finding]]:
        return [(self._finding(row) for row in self.rows("category-pairs") if row["adjusted_lift"] >= _LEAST_LIFT)]

    def add_sheets(self, workbook: Any) -> None:
        if self.map:
            add_map_sheet(workbook, self.map)

    def _real_pairs(self, level: str, shelves: set[str]) -> pl.DataFrame:
        """The significant pairs of categories, most surprising first. The map is drawn from all pairs, on the way."""
        baskets = at_level(self.survey.shop.baskets, level)
        catalogue = baskets.catalogue
        is_category = np.array([name in shelves for name in catalogue.labels])  # Others are items that have none.
        is_category[fees_of(baskets)] = False
        pairs = pair_rules(baskets, self.survey.shop.resources, None, floor=1)
        pairs = where(pairs, ~involves(pairs, np.flatnonzero(~is_category)))
        is_real = passes(pairs, ALPHA, "fdr") & (pairs.counts >= self.survey.least_count)
        rows = once_each(pairs, np.lexsort((-pairs.numbers("surprise"), ~is_real)))
        pairs, is_real = pairs.take(rows), is_real[rows]
        codes, lifts = np.column_stack(pair_codes(pairs)), pairs.numbers("adjusted_lift")
        table = pl.DataFrame(
            {
                "first": catalogue.column(codes[:, 0]),
                "second": catalogue.column(codes[:, 1]),
                "together": pairs.counts,
                "expected": pairs.numbers("expected"),
                "adjusted_lift": lifts,
                "is_real": is_real,
            }
        )
        n_categories = int(np.count_nonzero(is_category))
        square = square_of(first_items(codes if n_categories <= _N_IN_MAP else codes[is_real], _N_IN_MAP), codes, lifts)
        if len(square.items) > 2:
            self.map = category_map(table, catalogue.column(square.items).to_list(), square.pairs, n_categories)
        return table.filter("is_real")

    def _finding(self, row: Row) -> Finding:
        sentence = (
            f"The categories {strong(row['first'])} and {strong(row['second'])} were together in "
            f"{counted(row['together'], 'basket')}, {times(row['adjusted_lift'])} times as often as by chance."
        )
        return Finding(self.key, "Place near each other", sentence, categories=[row["first"], row["second"]])


def _shelves(baskets: BasketData) -> tuple[str, set[str]]:
    """The narrowest level that a shop could be laid out by, and its categories. There are none unless there are two."""
    catalogue, sold = baskets.catalogue, np.flatnonzero(baskets.item_counts)
    levels = [(level, set(catalogue.categories_at(level).gather(sold).drop_nulls())) for level in catalogue.categories]
    levels = [(level, own) for level, own in levels if level != COLUMN_LEVEL and len(own) > 1]
    if not levels:
        return "", set()
    return next(((level, own) for level, own in reversed(levels) if len(own) <= _MOST_SHELVES), levels[0])
