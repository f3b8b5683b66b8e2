"""Dividing baskets into the sides of comparisons."""

import contextlib
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from basketry._util.display import counted, listed
from basketry.data.basket_data import BasketData
from basketry.data.catalogue import Catalogue, one_or_many
from basketry.data.visits import clock_times
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError, SettingError

# These are spelled out because the standard library's names follow the locale.
_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"

Read = TypeVar("Read")


class _TimePart(NamedTuple):
    numbers: Callable[[pl.Series], pl.Series]  # of each time
    spellings: Callable[[int], list[str]]  # of a number: its name, and the other ways in which users may give it
    is_whole_days: bool = True


def _month_spellings(month: int) -> list[str]:
    name = _MONTHS.split()[month - 1]
    return [name, name[:3], f"{month}", f"{month:02}"]


def _weekday_spellings(weekday: int) -> list[str]:
    name = _WEEKDAYS.split()[weekday - 1]
    return [name, name[:3]]


def _hour_spellings(hour: int) -> list[str]:
    return [f"{hour:02}:00", f"{hour}:00", f"{hour}", f"{hour:02}"]


_TIME_PARTS = {
    "year": _TimePart(lambda times: times.dt.year(), lambda year: [f"{year}"]),
    "quarter": _TimePart(lambda times: times.dt.quarter(), lambda quarter: [f"Q{quarter}", f"{quarter}"]),
    "month": _TimePart(lambda times: times.dt.month(), _month_spellings),
    "weekday": _TimePart(lambda times: times.dt.weekday(), _weekday_spellings),
    "hour": _TimePart(lambda times: times.dt.hour(), _hour_spellings, is_whole_days=False),
}


class Segments(NamedTuple):
    """Two segments are set against each other. Of more, each is set against the rest."""

    codes: Array  # for each row of the baskets, its position in `names`; -1 where it is on no side
    names: list[str]
    is_calendar: bool = False  # whether they are periods such as months, for which a day or two cannot speak

    def comparisons(self) -> list[tuple[str, str]]:
        """The names of both sides of each comparison. The first side of comparison i is segment i."""
        names = self.names
        return [(names[0], names[1])] if len(names) == 2 else [(name, f"not {name}") for name in names]


def is_time_part(by: str) -> bool:
    return by.casefold() in _TIME_PARTS


def is_of_time(baskets: BasketData, by: Any) -> bool:
    """Whether `by` is a date or a part of the time. A column of that name wins over the time."""
    if _as_moment(by):
        return True
    columns = {name.casefold() for name in baskets.attributes.columns}
    return isinstance(by, str) and is_time_part(by) and by.casefold() not in columns


def read_for(by: Any, read: Callable[[list[str]], Read]) -> Read:
    """Read baskets with the column that `by` names, if it names one. `read` takes the columns to keep."""
    if not isinstance(by, str) or _as_moment(by):
        return read([])
    if not is_time_part(by):
        return read([by])
    with contextlib.suppress(InputError, SettingError):  # Any fault but the lack of that column is raised again below.
        return read([by])
    return read([])


def divide(baskets: BasketData, by: Any, segments: Any) -> Segments:
    """The segments that a column, a part of the time or a date gives. A basket with no value is in none."""
    if moment := _as_moment(by):
        if segments is not None:
            raise SettingError("segments goes with a column for by, not with a date.")
        return _periods(baskets, moment)
    if not isinstance(by, str):
        raise SettingError(
            f'by must be a kept column, {listed(_TIME_PARTS)} or a date such as "2025-07-01", not {by!r:.60}.'
        )
    if is_of_time(baskets, by):
        part = _TIME_PARTS[by.casefold()]
        codes, spellings = _time_values(baskets, part)
        is_calendar = part.is_whole_days
    else:
        codes, spellings = _column_values(baskets, by)
        is_calendar = False
    names = [name for name, *_ in spellings]
    if len(names) < 2:
        raise SettingError(f'To compare by "{by}" takes two different values, and it has {listed(names) or "none"}.')
    every = Segments(codes, names, is_calendar)
    return every if segments is None else _chosen(every, spellings, by, segments)


def _as_moment(by: Any) -> datetime | None:
    """A date or a time as the shop's clock shows it, if `by` is one. A time zone is dropped, not converted."""
    if re.fullmatch(r"\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}", str(by)):
        raise SettingError(f"Write the date {by} year first, as in 2025-07-01.")
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(str(by)).replace(tzinfo=None)
    return None


def _clock_times(baskets: BasketData) -> pl.Series:
    times = baskets.times()
    if times is None:
        raise SettingError('To compare periods, the baskets need dates. Name their column with time="...".')
    return pl.Series(clock_times(times))


def _as_codes(positions: pl.Series) -> Array:
    return positions.cast(pl.Int64).fill_null(-1).to_numpy()


def _periods(baskets: BasketData, start: datetime) -> Segments:
    times = _clock_times(baskets)
    is_later, text = times >= start, f"{start:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    if is_later.drop_nulls().n_unique() < 2:
        raise SettingError(f"The baskets run from {times.min()!s} to {times.max()!s}, so {text} does not divide them.")
    return Segments(_as_codes(~is_later), [f"from {text}", f"before {text}"])


def _time_values(baskets: BasketData, part: _TimePart) -> tuple[Array, list[list[str]]]:
    """Each row's code, and the spellings of the values that occur."""
    numbers = part.numbers(_clock_times(baskets))
    return _as_codes(numbers.rank("dense") - 1), list(map(part.spellings, numbers.drop_nulls().unique().sort()))


def _column_values(baskets: BasketData, name: str) -> tuple[Array, list[list[str]]]:
    column = baskets.column(name)
    varied = baskets.attributes.n_varied.get(column.name)
    if varied and (n_varied := varied.get()):
        raise SettingError(
            f'Column "{column.name}" differs between the lines of {counted(n_varied, "basket")}, so it does not divide '
            "the baskets. Compare by a column that describes whole baskets, or make this one part of their id by "
            "adding it to basket=. If only its spelling differs, read with tidy=True."
        )
    if column.dtype.is_nested():
        raise SettingError(f'Column "{name}" holds {column.dtype}. To compare by it, it must hold single values.')
    if column.dtype.is_float():
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    column = column.cast(pl.String)
    values = column.drop_nulls().unique().sort()
    return _as_codes(column.cast(pl.Enum(values)).to_physical()), [[value] for value in values]


def _chosen(every: Segments, spellings: list[list[str]], by: str, segments: Any) -> Segments:
    """Two chosen sides, or one and the rest. A side is a value, several, or a text of several with commas between."""
    sides = list(segments.values()) if isinstance(segments, Mapping) else one_or_many(segments)
    if not sides:
        return every
    if len(sides) > 2:
        raise SettingError(
            "segments takes two sides to compare, or one to compare with the rest. "
            'To make one side of several values, join them with commas, as in "Saturday,Sunday".'
        )
    code_of = {spelling: code for code, alike in enumerate(spellings) for spelling in alike}
    texts = pl.Series(list(code_of))
    known, codes = Catalogue(texts, texts, tidy=True), list(code_of.values())
    side_of, names = np.full(len(every.names) + 1, -1), []  # The last place is for the code -1.
    for number, side in enumerate(sides):
        values = side.split(",") if isinstance(side, str) and known.find(side) is None else one_or_many(side)
        found = [known.find(value) for value in values]
        picked = list(dict.fromkeys(codes[place] for place in found if place is not None))
        if None in found or not picked or (side_of[picked] >= 0).any():
            raise SettingError(f'segments must be different values of "{by}", which has {listed(every.names)}.')
        side_of[picked] = number
        names.append(" or ".join(every.names[code] for code in picked))
    names = list(map(str, segments)) if isinstance(segments, Mapping) else names
    if len(sides) == 1:
        rest = np.flatnonzero(side_of[:-1] < 0)
        if not len(rest):
            raise SettingError(
                f'segments makes one side of every value of "{by}", which leaves nothing to compare with. '
                f"To compare two values, give each as a side of its own: segments={every.names[:2]!r}."
            )
        side_of[rest] = 1
        is_listed = len(picked) > 1 and not isinstance(segments, Mapping)
        others = f"neither {' nor '.join(every.names[code] for code in picked)}" if is_listed else f"not {names[0]}"
        names.append(every.names[rest[0]] if len(rest) == 1 else others)
    return every._replace(codes=side_of[every.codes], names=names)
