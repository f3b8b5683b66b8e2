"""The parts of a report, whatever its format. Names in its sentences are marked by `wording.strong`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl


class Column(NamedTuple):
    """A column of a table, with its heading and how to write its values. "products" are a code or a list of codes."""

    name: str
    heading: str
    form: Literal["text", "products", "count", "share", "ratio", "money"] = "text"
    order: str | None = None  # the column to sort it by, if that is another
    level: str | None = None  # If its text is the name of a category, the level that has it.
    is_repeat: bool = False  # If another column says it already, the page leaves it to the download.


TOGETHER = Column("together", "Baskets with both", "count")
EXPECTED = Column("expected", "Baskets by chance", "count")
HOW_OFTEN = Column("confidence", "How often", "share")
BY_CHANCE = Column("usual_share", "By chance", "share")
TIMES_AS_OFTEN = Column("adjusted_lift", "Times as often", "ratio")


class Mention(NamedTuple):
    """How the page's search tells of the rows of a table that are about the products or category that it has found.

    In a sentence, `{share}` is the row's cell in that column, `{together:basket}` is a count with its noun, and
    `{found}` is those of the row's products that the search has found. A sentence that lacks a cell is left out.
    """

    heading: str
    subjects: Sequence[str]  # the columns, of products or categories, that a row is about
    sentences: Sequence[str]


@dataclass(frozen=True)
class Table:
    key: str
    title: str  # also the name of its sheet
    rows: pl.DataFrame
    columns: list[Column]
    intro: str = ""
    mention: Mention | None = None

    @classmethod
    def of(
        cls,
        key: str,
        title: str,
        rows: pl.DataFrame,
        columns: list[Column],
        intro: str = "",
        mention: Mention | None = None,
    ) -> "Table":
        """A table with those of some columns that its rows have. Money, for one, is there only where it is known."""
        return cls(key, title, rows, [column for column in columns if column.name in rows.columns], intro, mention)


class Finding(NamedTuple):
    """One row of a section as a sentence, which may lead the report."""

    section: str  # the key of the section that has more like it
    heading: str
    sentence: str
    products: Sequence[int] = ()  # what it is about
    categories: Sequence[str] = ()


class Lead(NamedTuple):
    """The one sum of money that opens a report, and the rest of its sentence."""

    money: str
    sentence: str
    caution: str  # what the sum must not be taken for
    table: Table  # whose rows it adds up
