"""The products that are most popular in each month, or on each day of the week."""

import warnings
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

import polars as pl

from basketry.analysis.compare.differences import find_differences
from basketry.analysis.compare.segments import Segments, divide
from basketry.errors import SettingError
from basketry.report.model import Column, Finding, Mention, Table
from basketry.report.sections.base import Section
from basketry.report.survey import ALPHA
from basketry.report.wording import percent

_N_PER_PERIOD = 3


class _Cycle(NamedTuple):
    """A way to divide the calendar, and the words for it."""

    by: str
    least_time: timedelta  # In less, some weekday has under three dates, and "other months" are a few days.
    needs: str
    preposition: str
    otherwise: str
    heading: str


_CYCLES = [
    _Cycle("month", timedelta(days=55), "two months of baskets", "in", "in other months", "Popular in {}"),
    _Cycle(
        "weekday", timedelta(days=20), "several weekdays over three weeks", "on a", "on other days", "Popular on {}s"
    ),
]


class Calendar(Section):
    key, short_title, template = "calendar", "Calendar", "calendar.html"
    shows_ties = False

    def compute(self) -> list[Table]:
        return list(map(self._table, _CYCLES))

    def question(self) -> str:
        return f"What changes with the {' or '.join(table.key.removesuffix('s') for table in self.tables)}?"

    def intro(self) -> str:
        return "These products are in a clearly larger share of the baskets at one time than at others."

    def notes(self) -> list[str]:
        return [
            "Each month or day lists its clearest few, if it has any. A launch or a special offer shows here just as "
            "a season does, but what happened on a day or two does not. The same month of different years counts as "
            "one."
        ]

    def findings(self) -> list[Iterator[Finding]]:
        return list(map(self._findings, _CYCLES))

    def _table(self, cycle: _Cycle) -> Table:
        periods, lack = self._periods(cycle), None
        if self.survey.shop.has_unclear_times:
            lack = "the dates could not be read with certainty"
        elif self.survey.period is None:
            lack = "no dates were found in the data"
        elif periods is None:
            lack = f"that needs {cycle.needs}"
        subject = f"Products that peak {cycle.preposition.removesuffix(' a')} a {cycle.by}"
        columns = [
            Column("period", cycle.by.capitalize(), order="place"),
            Column("product", "Product", "products"),
            Column("baskets", "Baskets then", "count"),
            Column("share", "Share of baskets then", "share"),
            Column("share_otherwise", f"Share {cycle.otherwise}", "share"),
        ]
        then, otherwise = f"{cycle.preposition} {{period}}", f"{{share_otherwise}} {cycle.otherwise}"
        sentence = f"{{product}} was in {{share}} of the baskets {then}, against {otherwise}."
        mention = Mention(f"By {cycle.by}", ["product"], [sentence])
        rows = self.attempt(subject, lack, lambda: self._peaks(periods))
        return Table(f"{cycle.by}s", f"By {cycle.by}", rows, columns, mention=mention)

    def _periods(self, cycle: _Cycle) -> Segments | None:
        """None unless the baskets are of two periods or more, over a long enough time."""
        period = self.survey.period
        if period is None or period[1] - period[0] < cycle.least_time:
            return None
        try:
            return divide(self.survey.shop.baskets, cycle.by, None)
        except SettingError:
            return None

    def _peaks(self, periods: Segments | None) -> pl.DataFrame:
        """For each period in turn, its few clearest peaks. `rank` is 0 for the clearest of all."""
        assert periods is not None
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # A thin period simply has no peak.
            found = find_differences(self.survey.shop, periods, None, max_len=1, alpha=ALPHA, ids=True)
        table = found.filter(pl.col("where").is_in(periods.names)).select(
            period="where",
            place=pl.col("where").cast(pl.Enum(periods.names)).to_physical(),
            product=pl.col("consequent").list.first(),
            baskets="count",
            share="confidence",
            share_otherwise="confidence_against",
        )
        is_among_clearest = pl.int_range(pl.len()).over("place") < _N_PER_PERIOD
        return table.with_row_index("rank").filter(is_among_clearest).sort("place", "rank")

    def _findings(self, cycle: _Cycle) -> Iterator[Finding]:
        for row in sorted(self.rows(f"{cycle.by}s"), key=lambda row: row["rank"]):
            usual = percent(row["share_otherwise"]) if row["share_otherwise"] else "none"
            sentence = (
                f"{self.survey.name(row['product'])} was in {percent(row['share'])} of the baskets "
                f"{cycle.preposition} {row['period']}, against {usual} {cycle.otherwise}."
            )
            yield Finding(self.key, cycle.heading.format(row["period"]), sentence, [row["product"]])
