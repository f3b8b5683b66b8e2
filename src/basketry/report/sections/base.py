"""A section of the report: how its answer is computed, how it is shown, and why it may be missing."""

import abc
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import polars as pl

from basketry.errors import TooManyResults
from basketry.report.model import Finding, Lead, Table
from basketry.report.survey import Survey

Row = dict[str, Any]


class Section(abc.ABC):
    """The answer to one question. It is shown if it has a table with rows, and only then are its words asked for."""

    key: ClassVar[str]
    short_title: ClassVar[str]
    template: ClassVar[str] = "tables.html"  # what draws it on the page
    #: Whether it ties products to each other. A report with no such section says that there is nothing to find.
    shows_ties: ClassVar[bool] = True

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.gaps: list[str] = []  # why all or part of the answer is missing
        self.tables = [table for table in self.compute() if len(table.rows)]

    @abc.abstractmethod
    def compute(self) -> list[Table]:
        """Its tables. Give each a `Mention`, so that the page's search can tell of its rows."""

    @abc.abstractmethod
    def question(self) -> str: ...

    @abc.abstractmethod
    def intro(self) -> str: ...

    def notes(self) -> list[str]:
        return []

    @abc.abstractmethod
    def findings(self) -> list[Iterator[Finding]]:
        """For each kind of finding that may lead the report, its best first."""

    def lesser_findings(self) -> list[Iterator[Finding]]:
        """The same for those that only fill places up."""
        return []

    def groups(self) -> list[list[int]]:
        """Groups of products that are one subject, so that the report leads with only one finding on each."""
        return []

    def rivals(self) -> list[tuple[int, int]]:
        """Pairs of products that it says not to sell together."""
        return []

    def keep_apart(self, rivals: list[tuple[int, int]]) -> None:  # noqa: B027
        """Change the tables, if they say to sell together what another section says not to."""

    def lead(self) -> Lead | None:
        return None

    def add_sheets(self, workbook: Any) -> None:  # noqa: B027
        """Add what a workbook shows besides the tables."""

    def attempt(self, subject: str, lack: str | None, compute: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        """Some rows of the answer, or none and a gap that says why. `lack` is what the data lacks, if anything."""
        rows = pl.DataFrame()
        if lack is None:
            try:
                rows = compute()
            except TooManyResults:
                lack = "working that out would take more memory than this report was allowed"
        if not len(rows):
            self.gaps.append(f"{subject}: {lack or 'none stood out from chance'}.")
        return rows

    def rows(self, key: str) -> Iterator[Row]:
        """The rows of one of the tables, if it is there."""
        return (row for table in self.tables if table.key == key for row in table.rows.iter_rows(named=True))
