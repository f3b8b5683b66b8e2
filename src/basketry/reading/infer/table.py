"""What every source looks like to the layouts: named columns that arrive in batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa

from basketry.data.attributes import Deferred
from basketry.data.notes import Note
from basketry.engine.arrays.sets import Array
from basketry.reading.infer.column_names import meanings_of, says_total

Batch = dict[str, pa.Array]
#: Reading a batch, put off so that another thread can do it.
BatchLoader = Callable[[], Batch]

BATCH_ROWS = 1 << 20
#: How many rows are looked at before reading: fewer of a wide table, to keep to so many cells, but never too few.
SAMPLE_ROWS, _SAMPLE_CELLS, _LEAST_SAMPLE_ROWS = 200, 50_000, 10


class Table(ABC):
    """Columns of equal length."""

    #: Whether every cell is text as someone typed or exported it.
    is_text = False
    #: Whether labels are tidied unless the user says otherwise.
    is_tidy = False
    #: Whether the format itself means a basket a row.
    only_lists = False
    #: Whether the file's name says that it is in the FIMI format.
    is_fimi = False
    #: Whether the first rows have cells past the last heading.
    runs_on = False
    #: The columns that a frame has as its index.
    index: Sequence[str] = ()
    #: Whether the types that the file declares make it a table of categories.
    is_categories = False
    #: Whether one column may hold both numbers and text, as in a sheet. Its numbers then come as text with a point.
    mixes_types = False

    def __init__(self, name: str, headings: Sequence[Any], *, headed: bool = True) -> None:
        self.name = name
        self.headed = headed  # false where the headings are only positions
        self.notes: list[Note] = []
        self.partition: dict[str, Any] = {}  # the columns that the names of folders give, and their values
        self.column_of: dict[str, str] = {}  # where a format has made items of its columns, the column of each
        self.amounts: Deferred[Array] | None = None  # where a format gives each listed item one, all in their order
        self.headings: dict[str, Any] = {}  # from a unique name for each column to its heading as given
        for position, heading in enumerate(headings, 1):
            name = str(heading) if headed and str(heading) else f"column_{position}"
            self.headings[f"{name}_{position}" if name in self.headings else name] = heading
        self.columns = list(self.headings)
        meanings, self.export = meanings_of(headings if headed else self.columns)
        self.meanings = dict(zip(self.columns, meanings, strict=False))  # what each heading says that its column holds

    @abstractmethod
    def loads(self, columns: Sequence[str], coded: Collection[str] = ()) -> Iterator[BatchLoader]:
        """Some columns in batches. Those in `coded` have few distinct values and may come as dictionaries."""

    @abstractmethod
    def head(self, n_rows: int) -> dict[str, list[Any]]:
        """The first cells of each column, with None for a missing one."""

    @cached_property
    def sample(self) -> dict[str, list[Any]]:
        """The first cells of each column, without a last row of totals, which is like no other."""
        head = self.head(sample_size(len(self.columns)))
        first = next(iter(head.values()), [])
        if self.headed and len(first) > 1 and says_total(first[-1], or_all=True):
            return {name: cells[:-1] for name, cells in head.items()}
        return head

    def columns_after(self, name: str) -> list[str]:
        return self.columns[self.columns.index(name) + 1 :]

    def list_columns(self, columns: list[str]) -> list[str]:
        """What to load for the items of basket lists, which start in these columns."""
        return columns

    def keep_numbers(self, name: str, *, only_if_all: bool = False) -> None:  # noqa: B027 (most tables need nothing)
        """With `mixes_types`, make sure that a column's numbers keep their values when its text is parsed.

        With `only_if_all`, a column that also has text cells stays as it is.
        """

    def surveyed(self) -> "Table":
        """The table with the columns and types of all its rows; this one, unless the first rows did not show them."""
        return self


def sample_size(n_columns: int) -> int:
    return max(_LEAST_SAMPLE_ROWS, min(SAMPLE_ROWS, _SAMPLE_CELLS // max(n_columns, 1)))
