"""Numbers and yes-or-no cells as people write them."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry._util.display import listed
from basketry.data.basket_data import MAX_TOTAL_WEIGHT
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError
from basketry.reading.parse.columns import TEXT, Column, is_text, to_numpy

#: What stands for "not known" where a number or a date belongs. As labels, these are items like any other.
UNKNOWN = frozenset(["", "-", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n"])
#: What shops write for the code of an item that has none.
NO_CODE = UNKNOWN | {"0", "--"}
YES = frozenset(["true", "t", "yes", "y", "x", "✓", "wahr", "vrai", "verdadero", "verdadeiro", "prawda"])
NO = frozenset(["false", "f", "no", "n", "falsch", "faux", "falso", "fałsz"]) | UNKNOWN

_SIGNED = re.compile(
    r"(?P<before>[-+(]?)(?:[A-Z]{3}(?= )|[A-Z]{0,2}\$|[€£¥₹₽₩])? ?(?P<inner>-?)"
    r"(?P<digits>[\d.,' ]*\d[.,]?)(?P<exponent>[eE][-+]?\d+)?(?: ?[$€£¥₹₽₩元]| [^\W\d]+\.?)?(?P<after>[-)]?)"
)
#: What is left of a price without its number, if that is a currency and not a unit such as "each".
_CURRENCY = re.compile(r"[A-Z]{3}|[A-Z]{0,2}\$|[€£¥₹₽₩元円]|zł|kr|Kč|Ft|lei|руб")
_DIGITS = {
    mark: re.compile(rf"(?:[1-9]\d{{0,2}}(?:[{other}' ]\d{{2,3}})*[{other}' ]\d{{3}}|\d*)(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}


def parse_number(text: str, decimal: str) -> float | None:
    """A number written with this decimal mark, perhaps with thousands, currency or unit; else None."""
    if text.removeprefix("-").isdecimal():  # Most quantities are plain, and the pattern is ten times as slow.
        return float(text)
    parts = _SIGNED.fullmatch(unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'").strip())
    if not parts or not _DIGITS[decimal].fullmatch(parts["digits"]):
        return None
    digits = re.sub(rf"[^\d{decimal}]", "", parts["digits"]).replace(",", ".")
    is_negative = parts["before"] in ("-", "(") or parts["inner"] or parts["after"]
    return float(f"{'-' if is_negative else ''}{digits}{parts['exponent'] or ''}")


def numbers(values: pa.Array, where: str, decimal: str | None, *, sign_only: bool = False) -> Array:
    """Distinct values as float64, NaN where unknown. A column uses one decimal mark throughout."""
    if not is_text(values):
        if pa.types.is_temporal(values.type) or pa.types.is_nested(values.type):
            raise InputError(f"{where} must hold numbers, not {values.type} values.")
        return to_numpy(values.cast(pa.float64(), safe=False))
    texts = [(text or "").strip() for text in values.to_pylist()]
    readings = {
        mark: [np.nan if text.lower() in UNKNOWN else parse_number(text, mark) for text in texts]
        for mark in decimal or ".,"
    }
    if sign_only:
        readings = {
            "": [next((n for n in both if n is not None), None) for both in zip(*readings.values(), strict=True)]
        }
    possible = [np.array(reading, np.float64) for reading in readings.values() if None not in reading]
    if not possible:
        reading = min(readings.values(), key=lambda reading: reading.count(None))
        raise InputError(f"{where} holds {listed([texts[reading.index(None)]])}, which is not a number like the rest.")
    if len(unclear := np.flatnonzero(np.abs(possible[0] - possible[-1]) > 0)):
        raise InputError(
            f'{where} holds "{texts[unclear[0]]}", which could be {possible[0][unclear[0]]:g} or '
            f'{possible[1][unclear[0]]:g}. Say which mark is the decimal one: decimal="." or decimal=",".'
        )
    return possible[0]


def column_numbers(column: Column, where: str, decimal: str | None) -> Array:
    """The number in each cell."""
    used = column.compact()
    return numbers(used.values, where, decimal)[used.codes]


def currencies_in(values: pa.Array) -> Array | None:
    """The code or sign of a currency in each value, as in "EUR" or "£2.50", or "". None if no value has one."""
    if not is_text(values):
        return None
    codes, rests = Column.encode(pc.replace_substring_regex(values.cast(TEXT), r"[\d\s\pZ.,'’()+−-]+", ""))
    texts = [unicodedata.normalize("NFKC", rest or "") for rest in rests.to_pylist()]
    found = [text if _CURRENCY.fullmatch(text) and text.lower() not in UNKNOWN else "" for text in texts]
    return np.array(found)[codes] if any(found) else None


def as_weights(counts: Array, where: str) -> Array:
    if len(wrong := counts[~(counts >= 0) | (counts != np.floor(counts))]):
        found = "a blank" if np.isnan(wrong[0]) else f"{wrong[0]:g}"
        raise InputError(f"{where} holds {found}, but a weight is a number of baskets: whole, and not negative.")
    if counts.sum() > MAX_TOTAL_WEIGHT:
        raise InputError(f"{where} adds up to more than {MAX_TOTAL_WEIGHT:,} baskets, the limit.")
    return counts.astype(np.int64)


def as_count(cell: object) -> float | None:
    """What a one-hot cell says: 1 for yes, 0 for no or nothing, or its number. None if it is no such cell."""
    if cell is None or isinstance(cell, int | float):
        return cell if cell and cell == cell else 0
    word = str(cell).strip().lower()
    if word in YES or word in NO:
        return int(word in YES)
    number = parse_number(word, ".")
    return parse_number(word, ",") if number is None else number
