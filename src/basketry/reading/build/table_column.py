"""One column of a table: which of its cells are missing, whether it holds measurements, and their bins."""

import contextlib
import dataclasses
import re
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from basketry._util.display import counted, listed
from basketry.data.bins import Bins
from basketry.data.catalogue import one_or_many
from basketry.data.notes import Note, Option
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError
from basketry.reading.infer.samples import MAX_NUMBER_CATEGORIES
from basketry.reading.infer.schema import TableSchema
from basketry.reading.options import ReadOptions
from basketry.reading.parse.bins import covering, quantile_bins
from basketry.reading.parse.columns import (
    TEXT,
    Column,
    blanked,
    is_text,
    scalar,
    to_arrow,
    to_numpy,
    trimmed,
    whole,
)
from basketry.reading.parse.dates import local_times
from basketry.reading.parse.numbers import NO, UNKNOWN, YES, numbers, parse_number
from basketry.reading.parse.units import MixedUnitsError, in_one_unit

#: Quartiles: fine enough to show a trend, and coarse enough that three columns together still have many rows.
DEFAULT_BINS = 4
#: What R, Excel, pandas and databases write for a missing value. "None" and "N/A" are answers that people give.
_NO_VALUE = ("NA", "#N/A", "NaN", "nan", "<NA>", "NULL", "\\N")
#: A code such as EU or APAC. Among these, NA may be North America or Namibia.
_CAPITALS = r"^[A-Z]{2,5}$"
#: The end of a heading which says that its numbers are names, as in "store_id" or "ZipCode".
_CODE_HEADING = re.compile(r"(?:(?:^|[\W_])(?i:id|code|zip\d?|zipcode|postcode|postal|plz)|[a-z](?:I[Dd]|Code))$")
_CODE_CELL = r"^0\d+$"
_HAS_DIGIT, _NO_NUMBER = r"\d", r"^\D+$|%"
#: A number that Arrow can parse, and one that looks so but may have a point between thousands.
_PLAIN_NUMBER, _LIKE_THOUSANDS = r"^-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$", r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$"
#: How a program writes whole numbers once a gap has made floats of them.
_WHOLE_AS_FLOAT = r"^(\d+\.0+|\d(\.\d+)?[eE]\+\d+)$"


class TableColumn:
    """The values of one whole column, of which some may be equal, and how many rows hold each."""

    def __init__(self, name: str, values: pa.Array, counts: Array, schema: TableSchema, options: ReadOptions) -> None:
        self._name, self._values, self._counts = name, _readable(values), counts
        self._where = f'Column "{name}" of {schema.table.name}'
        self._is_text_file, self._tidy, self._decimal = schema.table.is_text, options.tidy, options.decimal
        if schema.table.mixes_types and not pc.any(pc.match_substring(values.cast(TEXT), ",")).as_py():
            self._decimal = "."  # The numeric cells of a sheet come as text with a point.
        self._numbers = np.empty(0)  # once bins are chosen, the number that each value is, or NaN
        self.notes: list[Note] = []

    def holds_na(self) -> bool:
        if not (self._is_text_file and is_text(self._values)):
            return False
        return bool(pc.any(pc.equal(trimmed(self._values), scalar("NA"))).as_py())

    def other_answers(self) -> pa.Array:
        """The values that are words, but for yes, no and the marks for no value. Empty if most have digits."""
        texts = trimmed(self._values.cast(TEXT)).drop_null()
        is_mark = pc.is_in(pc.utf8_lower(texts), to_arrow([*YES, *NO, *map(str.lower, _NO_VALUE)]))
        words = texts.filter(to_arrow(~to_numpy(is_mark) & ~_match(texts, _HAS_DIGIT)))
        return words if 2 * len(words) >= len(texts) - to_numpy(is_mark).sum() else words[:0]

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
        old_unit = "".join(wanted.unit) if isinstance(wanted, Bins) else ""
        try:
            self._numbers, unit, is_converted = in_one_unit(
                self._as_numbers(), self._values, self._counts, self._where, old_unit
            )
        except MixedUnitsError:
            if is_named:
                raise
            self.notes.append(Note(f'Took the values of "{self._name}" for categories, since their units differ'))
            return False
        except InputError:
            if is_named or len(self._values.unique()) > MAX_NUMBER_CATEGORIES:
                raise
            return False  # A few values such as 1,2 and 1.5 may as well be categories.
        bins = self._bins(wanted, f" {unit}" if is_converted else "", is_named=is_named, is_learnt=is_learnt)
        if not isinstance(bins, Bins) or not unit:
            return bins
        if is_converted and not old_unit:  # If edges were given, it is a guess that they are in this unit.
            fact = f'Converted the numbers of "{self._name}" to their commonest unit'
            self.notes.append(Note(fact, f", {unit}", is_guess=isinstance(wanted, Bins)))
        return dataclasses.replace(bins, unit=(unit,))

    def _bins(self, wanted: Bins | int | None, suffix: str, *, is_named: bool, is_learnt: bool) -> Bins | bool:
        """As `choose_bins`, once the numbers are known."""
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
        return quantile_bins(values, counts, wanted or DEFAULT_BINS, suffix)

    def texts(self, bins: Bins | bool, *, is_learnt: bool) -> Column:
        """What follows the "=" in the item of each value; null where there is no item."""
        if not isinstance(bins, Bins):
            return Column.encode(self._spelt(self._values))
        bins = covering(bins) if is_learnt else bins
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
        has_digit = ~np.isnan(found)  # Only the other texts need the pattern.
        has_digit[np.isnan(found)] = _match(texts.filter(to_arrow(np.isnan(found))), _HAS_DIGIT)
        is_unclear, has_point = _match(texts, _LIKE_THOUSANDS), to_numpy(pc.find_substring(texts, ".")) >= 0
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


def drop_missing(columns: dict[str, TableColumn], missing: dict[str | None, Any]) -> list[Note]:
    """Make nulls of the cells that stand for no value, and say so.

    Among words, NA could be one of them. It is taken for one among codes in capitals, unless another column shows
    that the file writes it for no value.
    """
    given = {name: missing.get(name, missing.get(None)) for name in columns}
    with_na = [name for name, column in columns.items() if column.holds_na()]
    answers = {name: columns[name].other_answers() for name in with_na}
    doubtful = [name for name in with_na if given[name] is None and len(answers[name])]
    are_codes = all(len(words) and _match(words, _CAPITALS).all() for words in answers.values())
    notes = []
    if doubtful and are_codes:
        given |= dict.fromkeys(doubtful, tuple(mark for mark in _NO_VALUE if mark != "NA"))
        advice = ("If it means no value, pass ", Option("missing", "NA"), ".")
        notes.append(
            Note(f'Took "NA" for a code like the others in {listed(doubtful, 8)}', advice=advice, is_guess=True)
        )
    n_missing = {name: n_cells for name, column in columns.items() if (n_cells := column.drop_missing(given[name]))}
    if n_missing:
        cells = f"{counted(sum(n_missing.values()), 'cell')} of {listed(n_missing, 8)}"
        is_guess = bool(doubtful) and not are_codes
        if is_guess or not missing:
            undoing = (Option("missing", False), " makes it a value.")
            notes.append(Note(f'Took a mark such as "NA" for no value in {cells}', advice=undoing, is_guess=is_guess))
        else:
            notes.append(Note(f"Took {cells} for no value"))
    return notes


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
