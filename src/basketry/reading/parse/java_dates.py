"""Dates in a declared format of Java's SimpleDateFormat, which ARFF files use."""

import datetime
import re
from collections.abc import Sequence

#: Text in quotes, a run of one letter, or any other character.
_PART = re.compile(r"'((?:[^']|'')+)'(?!')|''|([A-Za-z])\2*|.", re.DOTALL)
#: The directive of `strptime` for a run of letters, or else for its letter however often that is written.
_DIRECTIVES = {
    **{"yy": "%y", "y": "%Y", "M": "%m", "MM": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j"},
    **{"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p"},
    **{"Z": "%z", "X": "%z", "z": "%Z"},
}


def in_iso_form(texts: Sequence[str | None], java_format: str) -> list[str | None]:
    """Dates as text that can be read in only one way, with the clock as it was written and no zone.

    A format that names no month or day of some year, such as "HH:mm", holds no dates, and its texts stay as they are.
    Raises `ValueError` for a text that does not fit.
    """
    form = _PART.sub(_directive, java_format)
    if not (re.search("%[Yy]", form) and re.search("%[mbBj]", form)):
        return list(texts)
    has_clock = re.search("%[HI]", form)
    times = (None if text is None else datetime.datetime.strptime(text, form).replace(tzinfo=None) for text in texts)
    return [None if time is None else str(time if has_clock else time.date()) for time in times]


def _directive(part: re.Match[str]) -> str:
    quoted, letter = part.groups()
    if letter is None:
        return (quoted or part[0]).replace("''", "'").replace("%", "%%")
    if directive := _DIRECTIVES.get(part[0]) or _DIRECTIVES.get(letter):
        return directive
    raise ValueError(f'its letter "{letter}" is not supported')
