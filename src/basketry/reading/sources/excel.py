"""Sheets of .xlsx, .xls and .ods workbooks."""

import contextlib
import functools
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any
from xml.etree import ElementTree

import fastexcel
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from basketry._util.display import listed
from basketry.data.catalogue import one_or_many
from basketry.data.notes import Note, Option
from basketry.errors import InputError
from basketry.reading.infer.header import TextTable
from basketry.reading.infer.table import BatchLoader, Table, sample_size
from basketry.reading.options import ReadOptions
from basketry.reading.parse.columns import TEXT, Column, to_arrow, to_numpy
from basketry.reading.parse.objects import without_point
from basketry.reading.sources.compression import DAMAGE_ERRORS
from basketry.reading.sources.text import File
from basketry.reading.sources.workbook_xml import WorkbookIndex

#: A cover sheet or a sheet of remarks is a single column, or has no more rows than this.
_REMARK_ROWS = 2
#: A number with a fraction, as the loader spells a numeric cell.
_FRACTION = r"^-?\d+\.\d+$"
#: Such a number, where the point could also set off thousands.
_LIKE_THOUSANDS = r"^-?[1-9]\d{0,2}\.\d{3}$"
#: What `zipfile` raises for a part that is missing, encrypted or damaged.
_ZIP_ERRORS: tuple[Any, ...] = (LookupError, RuntimeError, UnicodeError, *DAMAGE_ERRORS)


class SheetTable(TextTable):
    """A sheet with every cell as text, since one column may hold a title, a heading, and both numbers and words."""

    mixes_types = True

    def __init__(
        self, name: str, cells: pa.RecordBatch, load_as: Callable[[str], pa.RecordBatch], options: ReadOptions
    ) -> None:
        self._cells = [column.cast(TEXT) for column in cells.columns]
        self._load_as = functools.cache(load_as)
        self._decimal = options.decimal
        top = [column[: sample_size(len(self._cells))].to_pylist() for column in self._cells]
        super().__init__(name, [[cell or "" for cell in row] for row in zip(*top, strict=True)], options)

    def cell_loads(self, columns: Sequence[str], coded: Collection[str]) -> Iterator[BatchLoader]:
        if self._cells:
            by_name = dict(zip(self.columns, self._cells, strict=True))
            yield functools.partial(dict, {name: by_name[name][self.first_row :] for name in columns})

    def keep_numbers(self, name: str, *, only_if_all: bool = False) -> None:
        position = self.columns.index(name)
        codes, values = Column.encode(self._cells[position])
        if not self._could_be_misread(values):
            return
        is_number = pc.is_valid(self._load_as("boolean").column(position))  # Only text fails to convert.
        n_texts = len(codes) - self.first_row - self._cells[position][self.first_row :].null_count
        if only_if_all and to_numpy(is_number)[self.first_row :].sum() < n_texts:
            return
        is_fraction = pc.match_substring_regex(values, _FRACTION).to_pylist()
        spelt = [
            without_point(text) if hit else text for text, hit in zip(values.to_pylist(), is_fraction, strict=True)
        ]
        exact = Column(codes, to_arrow(spelt, pl.String)).cells()
        self._cells[position] = pc.if_else(is_number, exact, self._cells[position])

    def _could_be_misread(self, values: pa.Array) -> bool:
        """Whether the point is not plainly a column's decimal mark. Only then is the sheet loaded a second time."""
        n_fractions, n_like_thousands, n_commas, n_surely_text = (
            pc.sum(pc.match_substring_regex(values, pattern)).as_py() or 0
            for pattern in (_FRACTION, _LIKE_THOUSANDS, r"\d,\d", r"^-?\d+\.\d\d0$")
        )
        is_unclear = self._decimal == "," or n_commas or n_surely_text or n_like_thousands == n_fractions
        return bool(n_fractions and is_unclear)


class _Workbook:
    def __init__(self, file: File) -> None:
        self._name = file.name
        with file.open() as stream:
            content = stream.read()
        with self._reading():
            self._index = WorkbookIndex(content, file.name) if content.startswith(b"PK") else None
            if self._index:
                self._index.check_ods()
            self._reader = fastexcel.read_excel(content)
        self.names = self._reader.sheet_names
        #: The hidden sheets. Of a workbook that is not .xlsx, a sheet is known to be hidden only once it is loaded.
        self.hidden = set(self._index.hidden if self._index else ())

    def find(self, sheet: Any) -> str:
        """The name of a sheet that is given by its position, or by its name in any case.

        A flag gives a position as text, so digits that name no sheet are a position too.
        """
        if isinstance(sheet, int) and 0 <= sheet < len(self.names):
            return self.names[sheet]
        for name in self.names:
            if name.casefold() == str(sheet).casefold():
                return name
        if isinstance(sheet, str) and sheet in map(str, range(len(self.names))):
            return self.names[int(sheet)]
        raise InputError(f"No sheet {listed([sheet])} in {self._name}. Its sheets: {listed(self.names)}.")

    def load(self, name: str, dtype: Any = "string") -> pa.RecordBatch:
        """Every cell of a sheet as one type. A cell that cannot be converted is null."""
        with self._reading():
            if self._index:
                self._index.check_xlsx_sheet(name)
            sheet = self._reader.load_sheet(name, header_row=None, dtypes=dtype)
            if sheet.visible != "visible":
                self.hidden.add(name)
            return pa.record_batch(sheet)

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (fastexcel.FastExcelError, ElementTree.ParseError, *_ZIP_ERRORS) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{self._name} is not a sound workbook ({cause}).") from None


def open_workbook(file: File, options: ReadOptions) -> list[Table]:
    """The sheets asked for; else the only visible one that holds a table."""
    book = _Workbook(file)

    def as_table(sheet: str, cells: pa.RecordBatch, name: str) -> Table:
        return SheetTable(name, cells, functools.partial(book.load, sheet), options)

    if options.sheet is not None:
        chosen = dict.fromkeys(map(book.find, one_or_many(options.sheet)))
        return [as_table(sheet, book.load(sheet), f'{file.name}, sheet "{sheet}"') for sheet in chosen]
    sheets = {name: book.load(name) for name in book.names if name not in book.hidden}
    filled = [name for name, cells in sheets.items() if cells.num_rows and name not in book.hidden]
    hidden = [name for name in book.names if name in book.hidden]
    if not filled:
        advice = f", but for hidden sheets: {listed(hidden)}. To read one, name it with sheet=" if hidden else ""
        raise InputError(f"{file.name} is empty{advice}.")
    tables = [name for name in filled if sheets[name].num_columns > 1 and sheets[name].num_rows > _REMARK_ROWS]
    if len(tables := tables or filled) > 1:
        raise InputError(f"{file.name} has data on several sheets: {listed(tables)}. Choose one or more with sheet=.")
    table = as_table(tables[0], sheets[tables[0]], file.name)
    if others := [name for name in filled if name != tables[0]]:
        table.notes.append(Note(f'Read the sheet "{tables[0]}" of {file.name}, and not {listed(others)}'))
    if hidden:
        fact = f"Passed over what is hidden in {file.name}"
        table.notes.append(Note(fact, f": {listed(hidden)}", advice=(Option("sheet"), " reads a hidden sheet.")))
    return [table]
