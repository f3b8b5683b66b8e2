"""Customers over time: what they go on to buy, and what they come back for. No row is about one customer."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from basketry._util.display import counted
from basketry.analysis.habits.bought_next import ORDER, find_next
from basketry.analysis.habits.history import open_purchases
from basketry.analysis.habits.loyalty import loyal_products
from basketry.analysis.habits.windows import Windows, days_needed
from basketry.analysis.shop import Shop
from basketry.data.purchases import followed_rows
from basketry.data.relabelling import at_level
from basketry.report.model import Column, Finding, Mention, Table
from basketry.report.sections.base import Row, Section
from basketry.report.survey import ALPHA, Survey
from basketry.report.wording import percent, strong

_DAYS, _N_ROWS = 60, 50
#: Only so many of the commonest products are tried as the first or the next, which keeps the report quick.
_MOST_ITEMS = 1000

_NEXT_COLUMNS = [
    Column("customers", "Customers", "count"),
    Column("rate", "How often", "share"),
    Column("usual_rate", "By chance", "share"),
    Column("median_days", "Usual days", "count"),
    Column("other_way", "Other way", "count"),
    Column("direction", "Direction"),
]
_REPEAT_COLUMNS = [
    Column("item", "Product", "products"),
    Column("customers", "Customers", "count"),
    Column("repeat_rate", "Buy it again", "share"),
    Column("usual_gap", "Usual days between", "count"),
]
_NEXT_MENTION = Mention(
    "Bought next",
    ["first", "second"],
    ["After {first}, {rate} go on to try {second}, against {usual_rate} by chance.", "{direction}."],
)
_REPEAT_MENTION = Mention(
    "Bought again", ["item"], ["{repeat_rate} of the customers for {item} buy it again, usually after {usual_gap:day}."]
)


class Next(Section):
    key, short_title = "next", "Next"

    def compute(self) -> list[Table]:
        shop, lack = self.survey.shop, _lack(self.survey, _DAYS)
        level = next(reversed(list(self.survey.kinds.categories)), None)  # One milk after another is no news.
        products = self.attempt("What customers buy next", lack, lambda: _next_pairs(shop, across=level, ids=True))
        sides = [Column("first", "After first buying", "products"), Column("second", "They try", "products")]
        tables = [Table("next-products", "Next products", products, sides + _NEXT_COLUMNS, mention=_NEXT_MENTION)]
        if lack is None and level is not None:
            kinds = self.attempt("The categories that customers buy next", None, lambda: _next_kinds(shop, level))
            sides = [side._replace(form="text", level=level) for side in sides]
            mention = _NEXT_MENTION._replace(heading="Categories bought next")
            tables.insert(0, Table("next-categories", "Next categories", kinds, sides + _NEXT_COLUMNS, mention=mention))
        return tables

    def question(self) -> str:
        return "What do they buy next?"

    def intro(self) -> str:
        return (
            f"Within {_DAYS} days of first buying one, customers try the other more often than their visits and the "
            "season would give. These are subjects for a follow-up offer."
        )

    def notes(self) -> list[str]:
        notes = [
            "“In this order” means that the first clearly leads. With a shared taste, the same people like both, and "
            "either may come first. Up to one pair in twenty may be chance."
        ]
        if self.survey.shop.is_product.sum() > _MOST_ITEMS:
            notes.append(f"Only the {_MOST_ITEMS:,} with the most customers were tried.")
        return notes

    def findings(self) -> list[Iterator[Finding]]:
        return [self._findings(in_order=True)]

    def lesser_findings(self) -> list[Iterator[Finding]]:
        return [self._findings(in_order=False)]

    def _findings(self, *, in_order: bool) -> Iterator[Finding]:
        for row in self.rows("next-categories"):
            if (row["kind"] == ORDER) == in_order:
                pair = [row["first"], row["second"]]
                yield Finding(self.key, "Bought next", _next_sentence(row, *map(strong, pair)), categories=pair)
        for row in self.rows("next-products"):
            if (row["kind"] == ORDER) == in_order:
                pair = [row["first"], row["second"]]
                yield Finding(self.key, "Bought next", _next_sentence(row, *map(self.survey.name, pair)), pair)


class ComeBack(Section):
    key, short_title = "again", "Again"
    shows_ties = False

    def compute(self) -> list[Table]:
        rows = self.attempt(
            "What customers come back for",
            _lack(self.survey, 1),
            lambda: loyal_products(open_purchases(self.survey.shop), ALPHA).head(_N_ROWS),
        )
        return [Table("repeat-products", "Bought again", rows, _REPEAT_COLUMNS, mention=_REPEAT_MENTION)]

    def question(self) -> str:
        return "What do customers come back for?"

    def intro(self) -> str:
        return (
            "These products have regulars, who buy them clearly more often than their visits and the season would "
            "give. Keep them in stock, and time a reminder by the usual days between purchases."
        )

    def notes(self) -> list[str]:
        return [
            "The shares and the days allow for customers who have not yet had time to return. Up to one product in "
            "twenty may be chance."
        ]

    def findings(self) -> list[Iterator[Finding]]:
        return [map(self._finding, self.rows("repeat-products"))]

    def _finding(self, row: Row) -> Finding:
        sentence = (
            f"Of the {counted(row['customers'], 'customer')} for {self.survey.name(row['item'])}, "
            f"{percent(row['repeat_rate'])} buy it again, usually after {counted(int(row['usual_gap']), 'day')}."
        )
        return Finding(self.key, "Bought again", sentence, [row["item"]])


def _lack(survey: Survey, days: int) -> str | None:
    """What the data lacks for following customers for so many days."""
    shop = survey.shop
    if shop.baskets.customers() is None:
        return "no column of customers was found"
    if shop.has_unclear_times:
        return "the dates could not be read with certainty"
    if survey.period is None:
        return "no dates were found in the data"
    if not len(followed_rows(shop.baskets, shop.visits)):
        return "too few customers came back"
    first_day, last_day = shop.visits.trading_period
    if last_day - first_day + 1 < days_needed(days):
        return f"that needs {days_needed(days)} days of baskets"
    return None


def _next_pairs(shop: Shop, *, across: str | None = None, ids: bool = False) -> pl.DataFrame:
    """A shared taste that holds both ways is given once."""
    pairs = find_next(
        shop, Windows(open_purchases(shop), _DAYS, _MOST_ITEMS), 2 * _N_ROWS, ALPHA, across=across, ids=ids
    )
    pair = pl.struct(low=pl.min_horizontal("first", "second"), high=pl.max_horizontal("first", "second"))
    direction = pl.when(kind=ORDER).then(pl.lit("In this order")).otherwise(pl.lit("Shared taste"))
    return pairs.filter(pair.is_first_distinct()).head(_N_ROWS).with_columns(direction=direction)


def _next_kinds(shop: Shop, level: str) -> pl.DataFrame:
    pairs = _next_pairs(replace(shop, baskets=at_level(shop.baskets, level)))
    return pairs.cast({"first": pl.String, "second": pl.String})


def _next_sentence(row: Row, first: str, second: str) -> str:
    return (
        f"Within {_DAYS} days of first buying {first}, {percent(row['rate'])} of those who had never bought {second} "
        f"tried it. By chance it would be {percent(row['usual_rate'])}."
    )
