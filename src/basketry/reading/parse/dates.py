"""Dates and times as people write them."""

import datetime
import re
import unicodedata

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine.arrays.sets import Array
from basketry.errors import InputError
from basketry.reading.parse.columns import TEXT, Column, is_text, scalar, to_arrow, trimmed, whole
from basketry.reading.parse.numbers import UNKNOWN

_DAY_AND_CLOCK = r"(?s)^(?P<day>.*?)(?:[T ,]+(?P<clock>\d{1,2}:\d\d.*))?$"
#: The digits of a clock time, AM or PM, and a time zone, which is passed over.
_CLOCK = re.compile(
    r"(?P<hour>\d\d?)(?P<rest>:[\d:.,]+) ?(?i:(?P<half>[AP])\.?M\.?)? ?(?:Z|[A-Z]{3,5})? ?(?:[-+]\d\d?(?::?\d\d)?)?"
)
#: The forms of a date that can be read in only one way, once its punctuation is turned into spaces.
_UNAMBIGUOUS_FORMS = ["%Y %m %d", "%Y %b %d"] + [
    f"{weekday}{day} {year}"
    for weekday in ("", "%a ", "%A ")
    for day in ("%d %b", "%d %B", "%b %d", "%B %d")
    for year in ("%Y", "%y")
]
_FORMS_BY_ORDER = {"dmy": ["%d %m %Y", "%d %m %y"], "mdy": ["%m %d %Y", "%m %d %y"], "ymd": ["%y %m %d"]}
_EPOCH = datetime.datetime(1970, 1, 1)
_SPREADSHEET_EPOCH = (datetime.datetime(1899, 12, 30) - _EPOCH).total_seconds()
_DAY_SECONDS = 86_400
#: The numbers taken for a spreadsheet's days (1954 to 2119), and for Unix seconds (1979 to 2128).
_SPREADSHEET_DAYS, UNIX_SECONDS = (20_000, 80_000), (3e8, 5e9)
_COMPACT_DATE = re.compile(r"(19|20)\d{6}")  # as in 20240131
_NUMBER = re.compile(r"\d+(\.\d*)?")


def parse_times(name: str, columns: list[pa.Array], where: str, order: str | None) -> pl.Series:
    """A column of times, or a column of dates and one of clock times, as datetimes with no zone."""
    columns = list(map(local_times, columns))
    cells = columns[0]
    if len(columns) == 1 and (pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type)):
        return pl.Series(name, cells.cast(pa.timestamp("us"), safe=False))
    if len(columns) > 1:
        texts = [trimmed(column.cast(TEXT)).fill_null(scalar("")) for column in columns]
        # A workbook gives a date with a midnight, and a clock time with a date.
        day = pc.replace_substring_regex(texts[0], r"[T ]00:00:00[.0]*$", "")
        clock = pc.replace_substring_regex(texts[1], r"^\d{4}-\d\d-\d\d[T ]", "")
        cells = pc.binary_join_element_wise(day, clock, scalar(" "))
    codes, values = Column.encode(cells if is_text(cells) else whole(cells).cast(TEXT))
    parts = pc.extract_regex(trimmed(values).fill_null(scalar("")), _DAY_AND_CLOCK)
    days, clocks = Column.encode(parts.field("day")), Column.encode(parts.field("clock"))
    clock_seconds = np.array([_clock_seconds(text, where) for text in clocks.values.to_pylist()])
    seconds = _day_seconds(days.values.to_pylist(), where, order)[days.codes] + clock_seconds[clocks.codes]
    moments = np.round(seconds * 1e6).astype("datetime64[us]")
    return pl.Series(name, moments[codes])


def local_times(cells: pa.Array) -> pa.Array:
    """Times with a zone as the shop's clock showed them, since UTC would move an evening sale to another day.

    Any other cells stay as they are.
    """
    if not getattr(cells.type, "tz", None):
        return cells
    try:
        return pc.local_timestamp(cells)
    except pa.ArrowInvalid:  # On Windows, Arrow before 24 knows no zones, and cannot use those of Python's tzdata.
        codes, values = Column.encode(cells.cast(pa.timestamp("us", cells.type.tz), safe=False))
        clock_times = [time and time.replace(tzinfo=None) for time in values.to_pylist()]
        return Column(codes, to_arrow(clock_times, pl.Datetime("us"))).cells()


def day_codes(cells: pa.Array) -> Array:
    """A code for each cell that is the same on the same day, however days are spelt; -1 where none shows."""
    codes, values = Column.encode(cells)
    texts = trimmed(whole(local_times(values)).cast(TEXT)).fill_null(scalar(""))
    days = Column.encode(pc.extract_regex(texts, _DAY_AND_CLOCK).field("day"))
    keys = Column.encode(to_arrow(list(map(_day_key, days.values.to_pylist())), pl.String))
    return keys.known_codes()[days.codes][codes]


def _day_key(text: str) -> str | None:
    if _NUMBER.fullmatch(text) and not _COMPACT_DATE.fullmatch(text):
        seconds = _number_as_time(float(text))
        return None if seconds is None else str(seconds // _DAY_SECONDS)
    return None if ":" in text or text.lower() in UNKNOWN else text


def _day_seconds(texts: list[str], where: str, order: str | None) -> Array:
    """Seconds from 1970 for each distinct day. One order of day and month must suit them all."""
    readings = [
        [_parse_day(text, _FORMS_BY_ORDER[each]) for text in texts] for each in ([order] if order else ["dmy", "mdy"])
    ]
    possible = [np.array(reading, np.float64) for reading in readings if None not in reading]
    if not possible:
        reading = min(readings, key=lambda reading: reading.count(None))
        raise _not_a_time(texts[reading.index(None)], where)
    if len(unclear := np.flatnonzero(np.abs(possible[0] - possible[-1]) > 0)):
        raise InputError(
            f'{where} holds dates such as "{texts[unclear[0]]}", which could be day first or month first. '
            'Say which: date_order="dmy" or date_order="mdy".'
        )
    return possible[0]


def _parse_day(text: str, forms: list[str]) -> float | None:
    """Seconds from 1970; NaN for a word such as "NA", and None where no form fits."""
    text = unicodedata.normalize("NFKC", text)
    if text.lower() in UNKNOWN:
        return np.nan
    if _COMPACT_DATE.fullmatch(text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    elif _NUMBER.fullmatch(text):
        return _number_as_time(float(text))
    words = " ".join(re.findall(r"\d+|[A-Za-z]{3,}", text))
    for form in forms + _UNAMBIGUOUS_FORMS:
        try:
            return (datetime.datetime.strptime(words, form) - _EPOCH).total_seconds()
        except ValueError:
            continue
    return None


def _number_as_time(number: float) -> float | None:
    """A spreadsheet's day number, or Unix time in seconds or milliseconds. Their likely ranges do not meet."""
    if _SPREADSHEET_DAYS[0] < number < _SPREADSHEET_DAYS[1]:
        return round(number * _DAY_SECONDS) + _SPREADSHEET_EPOCH
    return next((number / unit for unit in (1, 1000) if UNIX_SECONDS[0] < number / unit < UNIX_SECONDS[1]), None)


def _clock_seconds(text: str, where: str) -> float:
    """Seconds from midnight."""
    if not text:
        return 0
    if not (parts := _CLOCK.fullmatch(unicodedata.normalize("NFKC", text))):
        raise _not_a_time(text, where)
    try:
        clock = datetime.time.fromisoformat(parts["hour"].zfill(2) + parts["rest"])
    except ValueError:
        raise _not_a_time(text, where) from None
    hour, half = clock.hour, (parts["half"] or "").upper()
    if half == "A" and hour > 12:
        raise _not_a_time(text, where)
    if half:
        hour = hour % 12 + 12 * (half == "P")
    return (hour * 60 + clock.minute) * 60 + clock.second + clock.microsecond / 1e6


def _not_a_time(text: str, where: str) -> InputError:
    return InputError(
        f'{where} holds "{text}", which is not a date or time like the rest. '
        "Correct it, name another column with time=, or do without times with time=False."
    )
