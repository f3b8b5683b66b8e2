"""Rows of text cells, as in a CSV file or a sheet: which row is the header, if any is."""

import functools
import itertools
import re
from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pyarrow.compute as pc

from basketry._util.display import counted, listed
from basketry.data.notes import Note
from basketry.reading.infer.column_names import (
    are_positions,
    heading_key,
    meaning_of,
    meanings_of,
    numbered,
    says_total,
    words,
)
from basketry.reading.infer.samples import NEARLY_ALL, are_distinct, are_flags, as_counts
from basketry.reading.infer.table import Batch, BatchLoader, Table
from basketry.reading.options import ReadOptions
from basketry.reading.parse.columns import scalar, to_arrow, to_numpy
from basketry.reading.parse.numbers import as_count

Row = list[str]
#: Starts the lines that Markdown puts around a table which is copied from it.
FENCE = "```"
#: How far down a header may be, below titles and the like, and how many of its cells are looked up.
_HEADER_DEPTH, _HEADER_WIDTH = 30, 100
#: Two names with these meanings make a header. A title may have others too, such as a total, a status or a shop.
_MAIN = {"basket", "index", "item", "item code", "quantity", "price", "amount", "date", "clock", "customer"}
#: A row of dashes under the header, with "|" between its cells. In a row of "no" no cell would be blank or long.
_RULE = re.compile(r"(\||---)[-|]*")
#: One heading in this many may also be a value, as "other" may.
_HEADINGS_PER_VALUE = 8
#: The kinds of cell. A heading is often of a later kind than every cell below it.
_NUMBER, _CODE, _WORD = range(3)


class TextTable(Table):
    """A table of text whose header is yet to be found."""

    is_text = is_tidy = True

    def __init__(self, name: str, rows: list[Row], options: ReadOptions, *, only_lists: bool = False) -> None:
        trimmed = [list(map(str.strip, row)) for row in rows]
        filled = {position: row for position, row in enumerate(trimmed) if any(row) and not row[0].startswith(FENCE)}
        found = None if only_lists or not filled else _find_header(list(filled.values()), options)
        header = None if found is None else list(filled)[found]
        self.first_row = 0 if header is None else header + 1
        if header is not None and _RULE.fullmatch("|".join(filled.get(self.first_row, []))):
            self.first_row += 1
        self.only_lists = only_lists
        self._rows = [row for position, row in filled.items() if position >= self.first_row]
        self._header = [] if header is None else rows[header]
        width = max(map(len, self._rows), default=1)
        super().__init__(name, range(width) if header is None else trimmed[header], headed=header is not None)
        if header is not None:
            self._rows = [row for row in self._rows if row != trimmed[header]]
            extent = _extent(trimmed[header])
            self.runs_on = any(any(row[extent:]) for row in self._rows)
        if found:
            title = listed([next(filter(None, next(iter(filled.values()))))])
            self.notes.append(
                Note(f"Passed over {counted(found, 'row')} above the header of {name}", f", from {title}")
            )
        elif header is None and _by_position(options) and filled and _stands_alone(self._rows, 0):
            advice = ("If it is a header, give columns by name.",)
            self.notes.append(Note(f"Read the first row of {name} as data", advice=advice, is_guess=True))

    @abstractmethod
    def cell_loads(self, columns: Sequence[str], coded: Collection[str]) -> Iterator[BatchLoader]:
        """As `loads`, for all rows from `first_row` on."""

    def loads(self, columns: Sequence[str], coded: Collection[str] = ()) -> Iterator[BatchLoader]:
        for load in self.cell_loads(columns, coded):
            yield functools.partial(self._without_headers, load) if self.headed else load

    def head(self, n_rows: int) -> dict[str, list[Any]]:
        rows = self._rows[:n_rows]
        columns = itertools.chain(itertools.zip_longest(*rows), itertools.repeat([None] * len(rows)))
        return {name: [cell or None for cell in cells] for name, cells in zip(self.columns, columns, strict=False)}

    def _without_headers(self, load: BatchLoader) -> Batch:
        """A header comes again where files were joined or a report starts a new page."""
        batch = load()
        is_header = None
        for name, heading in zip(self.columns, self._header, strict=True):
            if name in batch and heading:
                same = to_numpy(pc.equal(batch[name], scalar(heading)).fill_null(scalar(False)))
                if not (is_header := same if is_header is None else is_header & same).any():
                    return batch
        return batch if is_header is None else {name: batch[name].filter(to_arrow(~is_header)) for name in batch}


def _find_header(rows: list[Row], options: ReadOptions) -> int | None:
    """The position of the header among rows that are not blank."""
    width = max(map(_extent, rows))
    rows = [row[:width] for row in rows]
    wanted = {heading_key(name) for name in options.all_columns() if isinstance(name, str)}
    is_unnamed = bool(wanted) and all(re.fullmatch(r"column\d+", key) for key in wanted)
    matches = [len(wanted.intersection(map(heading_key, row))) for row in rows[:_HEADER_DEPTH] if wanted]
    if any(matches) and not is_unnamed:
        return matches.index(max(matches))
    if (position := _header_by_name(rows)) is not None or is_unnamed or (options.layout == "lists" and not wanted):
        return position
    return _header_by_shape(rows, options, is_expected=bool(wanted) or options.layout in ("onehot", "table"))


def _by_position(options: ReadOptions) -> bool:
    return any(isinstance(column, int) for column in options.all_columns())


def _header_by_name(rows: list[Row]) -> int | None:
    """The first row with two usual names that no row below has, or with the headings of an export or of lists."""
    for position, row in enumerate(rows[:_HEADER_DEPTH]):
        names, below = [cell for cell in row if cell], rows[position + 1 :]
        meanings, export = meanings_of(list(dict.fromkeys(names))[:_HEADER_WIDTH])
        if len(_MAIN & set(meanings)) > 1 and len(_MAIN & set(map(meaning_of, _unrepeated(rows, position)))) > 1:
            return position
        is_series = numbered(row) and len(row) >= max(map(len, below), default=0)
        is_lone = len(names) == 1 and (meanings == ["item"] or names[0].lower() in words("lone"))
        is_unnamed = are_positions(names) and any(None in as_counts(other[row.index("0") :]) for other in below)
        is_first = (is_lone or is_unnamed) and all(_size(above) <= len(names) for above in rows[:position])
        if (is_series or is_first or export) and _stands_alone(rows, position):
            return position
    return None


def _header_by_shape(rows: list[Row], options: ReadOptions, *, is_expected: bool) -> int | None:
    """A header fills most of its row, or all but the place of an unnamed index. A title above it does not."""
    widest = max(map(_size, rows[:_HEADER_DEPTH]))
    is_wide = (_size(row) > widest / 2 or (not row[0] and _size(row) == widest - 1) for row in rows)
    position, header = next(itertools.compress(enumerate(rows), is_wide))
    is_over_words = as_counts(itertools.chain(*rows[position + 1 : position + 2])) == {None}
    if is_expected and "" in header[1:] and is_over_words and _stands_alone(rows, position + 1):
        return position + 1  # The row with gaps names groups of columns.
    body = [row for row in rows[position + 1 :] if row != header]
    marks = as_counts(cell for row in body for cell in row[1:])  # The first column may hold ids.
    if marks <= {0, 1} and are_flags(header):
        return None
    if is_expected:
        return position
    if not body or sum(len(row) >= _extent(header) for row in body) < NEARLY_ALL * len(body):
        return None
    if marks == {0, 1} and any(cell and as_count(cell) == 0 for row in body for cell in row[1:]):
        return position  # of a one-hot table, whose headings may be numbers
    if not _stands_alone(rows, position) or all(map(str.isdigit, filter(None, header))):
        return None
    columns = zip(header, itertools.zip_longest(*body), strict=False)
    kinds = [(_kind(top), max(map(_kind, set(filter(None, cells))), default=_WORD)) for top, cells in columns]
    if any(top > below for top, below in kinds):
        return position
    cells = [cell for row in body for cell in row if cell]
    if _by_position(options) or are_distinct(cells) or any(top == below != _WORD for top, below in kinds):
        return None
    # Words over words. Records fill their last column or leave gaps, which lists do not.
    is_full = sum(_extent(row) == _extent(header) > 1 for row in body) >= NEARLY_ALL * len(body)
    return position if is_full or any(_size(row) < _extent(row) for row in body) else None


def _kind(cell: str) -> int:
    return _NUMBER if cell and as_count(cell) is not None else _CODE if re.search(r"\d", cell) else _WORD


def _size(row: Row) -> int:
    return len(row) - row.count("")


def _extent(row: Row) -> int:
    """The length of a row without the blanks at its end."""
    extent = len(row)
    while extent and not row[extent - 1]:
        extent -= 1
    return extent


def _unrepeated(rows: list[Row], position: int) -> Row:
    """The cells of a row that occur in no other row below. A pivot table has "Total" on both sides."""
    cells = {""}.union(*(row for row in rows[position + 1 :] if row != rows[position]))
    below = set(map(str.casefold, cells))
    return [c for c in rows[position] if c.casefold() not in below or c.isdigit() or says_total(c, or_all=True)]


def _stands_alone(rows: list[Row], position: int) -> bool:
    """Items come again, and headings hardly do."""
    size = _size(rows[position])
    return size - len(_unrepeated(rows, position)) <= size // _HEADINGS_PER_VALUE
