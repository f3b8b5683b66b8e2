"""The table layout: each cell gives the item `column=value`, with numbers put into bins.

Whether a column holds measurements, and where its edges lie, depends on all its rows in all files. So rows first get
a code for each value as it is written, and the items are named once everything has been read.
"""

import contextlib
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from basketry._util.display import counted, listed
from basketry.data.bins import Bins
from basketry.data.catalogue import one_or_many
from basketry.data.notes import Note, Option
from basketry.engine.arrays.sets import Array, Sets
from basketry.errors import InputError
from basketry.reading.build.assemble import RawBaskets
from basketry.reading.infer.samples import MAX_NUMBER_CATEGORIES
from basketry.reading.infer.schema import TableSchema, find_column
from basketry.reading.options import ReadOptions
from basketry.reading.parse.bins import checked_bins, quantile_bins
from basketry.reading.parse.columns import (
    TEXT,
    Column,
    blanked,
    concat,
    is_text,
    scalar,
    to_arrow,
    to_numpy,
    trimmed,
    whole,
)
from basketry.reading.parse.dates import local_times
from basketry.reading.parse.numbers import UNKNOWN, numbers, parse_number

#: Quartiles: fine enough to show a trend, and coarse enough that three columns together still have many rows.
DEFAULT_BINS = 4
#: What R, Excel, pandas and databases write for a missing value. "None" and "N/A" are answers that people give.
_NO_VALUE = ("NA", "#N/A", "NaN", "nan", "<NA>", "NULL", "\\N")
#: The end of a heading which says that its numbers are names, as in "store_id" or "ZipCode".
_CODE_HEADING = re.compile(r"(?:(?:^|[\W_])(?i:id|code|zip\d?|zipcode|postcode|postal|plz)|[a-z](?:I[Dd]|Code))$")
_CODE_CELL = r"^0\d+$"
_HAS_DIGIT, _NO_NUMBER = r"\d", r"^\D+$|%"
#: A number that Arrow can parse, and one that looks so but may have a point between thousands.
_PLAIN_NUMBER, _LIKE_THOUSANDS = r"^-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$", r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$"
#: How a program writes whole numbers once a gap has made floats of them.
_WHOLE_AS_FLOAT = r"^(\d+\.0+|\d(\.\d+)?[eE]\+\d+)$"


class TableValues:
    """The values of a table's columns, batch after batch. A code is a position among all of them, end to end."""

    def __init__(self) -> None:
        self._parts: dict[str, list[tuple[int, pa.Array]]] = {}  # for each column: a first code, and the values
        self._codes = [np.empty(0, np.uint32)]
        self._n_values = 0

    def add(self, codes: Array, values: Mapping[str, pa.Array]) -> None:
        """Add a batch, whose codes are positions among its own values."""
        self._codes.append(codes.astype(np.uint32) + np.uint32(self._n_values))
        for name, own in values.items():
            self._parts.setdefault(name, []).append((self._n_values, own))
            self._n_values += len(own)

    def codes(self) -> Array:
        parts, self._codes = self._codes, []
        return np.concatenate(parts)

    def name_items(self, raw: RawBaskets, schemas: list[TableSchema], options: ReadOptions) -> None:
        """Turn the codes in `raw` into items, and leave the bins that were used in the first schema."""
        assert raw.unwanted is not None
        weights = ~raw.unwanted * (np.ones(raw.runs.size, np.int64) if raw.weights is None else raw.weights)
        counts = raw.runs.item_totals(weights, self._n_values)
        bins, missing = (self._by_column(options, setting, schemas) for setting in ("bins", "missing"))
        learnt = {name for name, given in bins.items() if isinstance(given, Bins)}
        bins = {name: checked_bins(given, name) for name, given in bins.items()}
        schema, new_codes, labels = schemas[0], np.zeros(self._n_values, np.uint32), []
        n_labels, n_missing, empty = 0, {}, []
        for name, parts in self._parts.items():
            codes = np.concatenate([np.arange(first, first + len(own)) for first, own in parts])
            used = codes[counts[codes] > 0]
            values = _end_to_end([own for _, own in parts]).filter(to_arrow(counts[codes] > 0))
            column = _TableColumn(name, values, counts[used], schema, options)
            if n_cells := column.drop_missing(missing.get(name, missing.get(None))):
                n_missing[name] = n_cells
            wanted = bins.get(name, bins.get(None))
            schema.bins[name] = column.choose_bins(wanted, is_named=name in bins, is_learnt=name in learnt)
            own_codes, texts = column.texts(schema.bins[name])
            empty += [name] * (texts.null_count == len(texts))
            new_codes[codes] = n_labels + len(texts)  # A value that is only in rows which are left out gives no item.
            new_codes[used] = n_labels + own_codes.astype(np.uint32)
            texts = pa.concat_arrays([texts, pa.nulls(1, TEXT)])
            labels.append(pc.binary_join_element_wise(scalar(self._prefix(name)), texts, scalar("=")))
            n_labels += len(texts)

        raw.labels = concat(labels) if labels else pa.nulls(0, TEXT)
        raw.runs = Sets(raw.runs.offsets, new_codes[raw.runs.codes])
        is_item = to_numpy(pc.is_valid(raw.labels))[raw.runs.codes]
        raw.runs = raw.runs if is_item.all() else raw.runs.keep_elements(is_item)
        owners = np.repeat(np.arange(len(labels)), np.array(list(map(len, labels)), np.int64))
        raw.columns = to_arrow(list(self._parts), pl.String).take(to_arrow(owners))
        raw.bins = {name: own for name, own in schema.bins.items() if isinstance(own, Bins)}
        raw.notes += _notes(list(raw.bins), n_missing, empty, options)

    def _prefix(self, name: str) -> str:
        """Beside a column "a", the column "a=b" is put in quotes, since both could give the item a=b=c."""
        return f'"{name}"' if "=" in name and any(name.startswith(f"{other}=") for other in self._parts) else name

    def _by_column(self, options: ReadOptions, setting: str, schemas: list[TableSchema]) -> dict[str | None, Any]:
        """What `bins` or `missing` says, by the name of the column. None stands for all others."""
        given = options.by_column(setting)
        return {None if key is None else _column_in(schemas, key, setting): value for key, value in given.items()}


def keep_categories(values: pa.Array, cells: pa.Array) -> pa.Array:
    """The values of some cells; as text if the cells' type says that they are categories."""
    return local_times(values).cast(TEXT) if pa.types.is_dictionary(cells.type) else values


class _TableColumn:
    """The values of one whole column, of which some may be equal, and how many rows hold each."""

    def __init__(self, name: str, values: pa.Array, counts: Array, schema: TableSchema, options: ReadOptions) -> None:
        self._name, self._values, self._counts = name, _readable(values), counts
        self._where = f'Column "{name}" of {schema.table.name}'
        self._is_text_file, self._tidy, self._decimal = schema.table.is_text, options.tidy, options.decimal
        if schema.table.mixes_types and not pc.any(pc.match_substring(values.cast(TEXT), ",")).as_py():
            self._decimal = "."  # The numeric cells of a sheet come as text with a point.
        self._numbers = np.empty(0)  # once bins are chosen, the number that each value is, or NaN

    def drop_missing(self, given: Any) -> int:
        """Make nulls of the values that stand for none. Returns how many cells hold them."""
        default = _NO_VALUE if self._is_text_file else ()
        marks = [
            str(mark).strip() for mark in (default if given is None else () if given is False else one_or_many(given))
        ]
        if not marks:
            return 0
        if self._values.type == pa.bool_():
            marks = [mark.lower() for mark in marks]
        texts = trimmed(self._values.cast(TEXT))
        is_missing = to_numpy(pc.is_in(texts, to_arrow(marks)))
        if amounts := [amount for mark in marks if (amount := parse_number(mark, ".")) is not None]:
            is_missing = is_missing | np.isin(_plain_numbers(texts), amounts)  # -99 may be written as -99.0.
        self._values = blanked(self._values, is_missing)
        return int(self._counts[is_missing].sum())

    def choose_bins(self, wanted: Bins | int | None, *, is_named: bool, is_learnt: bool) -> Bins | bool:
        """The column's bins, or False if its values are categories.

        `is_named` says that `wanted` is for this column alone, and `is_learnt` that it came from other rows of it.
        """
        if wanted is False or not (is_named or self._may_be_measured()):
            return False
        try:
            self._numbers = self._as_numbers()
        except InputError:
            if is_named or len(self._values.unique()) > MAX_NUMBER_CATEGORIES:
                raise
            return False  # A few values such as 1,2 and 1.5 may as well be categories.
        is_number = ~np.isnan(self._numbers)
        values, positions = np.unique(self._numbers[is_number], return_inverse=True)
        words = self._words().drop_null().unique()
        if is_named and not is_learnt and len(words) and not len(values):
            raise InputError(
                f"{self._where} has no numbers to put into bins. It holds {listed(words[:3].to_pylist())}."
            )
        if not is_named and (len(words) >= len(values) or len(words) > MAX_NUMBER_CATEGORIES):
            return False
        if isinstance(wanted, Bins):
            return wanted
        are_whole = np.array_equal(values, np.floor(values))
        if len(values) <= (wanted or (MAX_NUMBER_CATEGORIES if are_whole or len(words) else DEFAULT_BINS)):
            return False
        counts = np.bincount(positions, self._counts[is_number]).astype(np.int64)
        return quantile_bins(values, counts, wanted or DEFAULT_BINS)

    def texts(self, bins: Bins | bool) -> Column:
        """What follows the "=" in the item of each value; null where there is no item."""
        if not isinstance(bins, Bins):
            return Column.encode(self._spelt(self._values))
        words = Column.encode(self._spelt(self._words()))
        codes = bins.find(self._numbers)
        codes[np.isnan(self._numbers)] = words.codes.astype(np.int64) + len(bins.names)
        return Column(codes, pa.concat_arrays([to_arrow(bins.names, pl.String), words.values])).compact()

    def _may_be_measured(self) -> bool:
        """Whether the type, the heading and the spelling allow that the column's numbers are amounts."""
        if _CODE_HEADING.search(self._name):
            return False
        if not is_text(self._values):
            return _is_number(self._values.type)
        # In typed data, numbers are text by design, unless a word such as "?" has made text of their column.
        is_by_design = not self._is_text_file and not _match(self._values, _NO_NUMBER).any()
        if is_by_design or _match(self._values, _CODE_CELL).any():
            return False
        first = self._values.filter(pc.match_substring_regex(self._values, _HAS_DIGIT))[: 4 * MAX_NUMBER_CATEGORIES]
        return any(map(_reads_as_number, first.to_pylist()))  # This spares parsing a column of names or dates.

    def _as_numbers(self) -> Array:
        values = self._values
        if values.type == pa.float32():  # As a float64, its 0.1 would be above an edge of 0.1.
            values = values.cast(TEXT)
        if _is_number(values.type):
            return to_numpy(values.cast(pa.float64(), safe=False))
        texts = trimmed(pc.utf8_rtrim(trimmed(values.cast(TEXT)), "%"))
        found = _plain_numbers(texts)
        has_digit, is_unclear, has_point = (_match(texts, pattern) for pattern in (_HAS_DIGIT, _LIKE_THOUSANDS, r"\."))
        is_point_decimal = self._decimal == "." or not self._is_text_file or (has_point & ~is_unclear).any()
        if np.isnan(found[has_digit]).any() or (has_point.any() and (self._decimal == "," or not is_point_decimal)):
            at = np.flatnonzero(has_digit)
            at = at[np.array(list(map(_reads_as_number, texts.take(to_arrow(at)).to_pylist())), bool)]
            found[at] = numbers(texts.take(to_arrow(at)), self._where, self._decimal)
        return found

    def _words(self) -> pa.Array:
        """The values that are no number, as text. Among numbers, a word such as "?" or "n/a" is no value."""
        texts = self._values.filter(to_arrow(np.isnan(self._numbers))).cast(TEXT)
        return blanked(texts, _is_unknown(texts))

    def _spelt(self, values: pa.Array) -> pa.Array:
        texts = values.cast(TEXT)
        if self._tidy and pc.all(pc.match_substring_regex(texts := trimmed(texts), _WHOLE_AS_FLOAT)).as_py():
            with contextlib.suppress(pa.ArrowInvalid):
                return whole(texts.cast(pa.float64())).cast(TEXT)
        return texts


def _column_in(schemas: list[TableSchema], key: Any, setting: str) -> str:
    """The column that a name or position stands for, in the first of the tables that has it."""
    for schema in schemas[:-1]:
        with contextlib.suppress(InputError):
            return find_column(schema.table, key, setting)
    return find_column(schemas[-1].table, key, setting)


def _end_to_end(parts: list[pa.Array]) -> pa.Array:
    """A column may be numbers in one file and text in another, and is then text."""
    try:
        return concat(parts)
    except InputError:
        return concat([local_times(part).cast(TEXT) for part in parts])


def _readable(values: pa.Array) -> pa.Array:
    """Durations as days, and times as dates where all are midnight. Arrow would spell both in ticks of a clock."""
    if pa.types.is_duration(values.type):
        return pl.Series(values).dt.total_days(fractional=True).to_arrow()
    if pa.types.is_timestamp(values.type):
        times = pl.Series(local_times(values))
        is_dates = (times == times.dt.truncate("1d")).all()
        return times.dt.to_string("%F" if is_dates else "%F %T%.f").to_arrow().cast(TEXT)
    return values


def _is_number(dtype: pa.DataType) -> bool:
    return pa.types.is_integer(dtype) or pa.types.is_floating(dtype) or pa.types.is_decimal(dtype)


def _match(texts: pa.Array, pattern: str) -> Array:
    return to_numpy(pc.match_substring_regex(texts, pattern).fill_null(scalar(False)))


def _is_unknown(texts: pa.Array) -> Array:
    return to_numpy(pc.is_in(pc.utf8_lower(trimmed(texts)), to_arrow(list(UNKNOWN - {""}))))


def _reads_as_number(text: str) -> bool:
    return any(parse_number(text.rstrip("% "), mark) is not None for mark in ".,")


def _plain_numbers(texts: pa.Array) -> Array:
    """The texts that are numbers as programs write them, and NaN for the others."""
    is_plain = _match(texts, _PLAIN_NUMBER)
    found = np.full(len(texts), np.nan)
    found[is_plain] = to_numpy(texts.filter(to_arrow(is_plain)).cast(pa.float64()))
    return found


def _notes(binned: list[str], n_missing: dict[str, int], empty: list[str], options: ReadOptions) -> list[Note]:
    notes = []
    if binned:
        advice = (Option("bins"), " sets others.") if options.bins is None else ()
        notes.append(Note(f"Put the numbers of {listed(binned, 8)} into bins", advice=advice))
    if n_missing:
        cells = f"{counted(sum(n_missing.values()), 'cell')} of {listed(n_missing, 8)}"
        if options.missing is None:
            advice = (Option("missing", False), " makes it a value.")
            notes.append(Note(f'Took a mark such as "NA" for no value in {cells}', advice=advice))
        else:
            notes.append(Note(f"Took {cells} for no value"))
    if empty:
        notes.append(Note(f"Found no values in {listed(empty, 8)}"))
    return notes
