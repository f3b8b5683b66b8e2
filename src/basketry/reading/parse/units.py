"""The units that stand beside numbers, as in "900 g" and "40 kg"."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry._util.display import listed
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError
from basketry.reading.parse.columns import TEXT, Column, is_text

#: For each kind of measure, the spellings of a unit in the singular, and its size in the first unit of that kind.
_SIZES = {
    "mass": {
        "g gr gram gramme": "1",
        "μg mcg microgram": "1e-6",
        "mg milligram": "0.001",
        "kg kilo kilogram": "1000",
        "tonne": "1e6",
        "oz ounce": "28.349523125",
        "lb": "453.59237",
    },
    "volume": {"l litre liter": "1", "ml millilitre milliliter": "0.001", "cl": "0.01", "dl": "0.1"},
    "length": {
        "m metre meter": "1",
        "mm": "0.001",
        "cm": "0.01",
        "km kilometre kilometer": "1000",
        "in inch inches": "0.0254",
        "ft foot feet": "0.3048",
        "yd yard": "0.9144",
        "mi mile": "1609.344",
    },
    "time": {
        "s sec second": "1",
        "ms millisecond": "0.001",
        "min minute": "60",
        "h hr hour": "3600",
        "d day": "86400",
        "wk week": "604800",
        "mo month": "2629800",  # a twelfth of a year of 365.25 days
        "yr year": "31557600",
    },
    "storage": {"kb": "1", "mb": "1e3", "gb": "1e6", "tb": "1e9"},
}
_UNITS = {
    spelling: (kind, Decimal(size))
    for kind, sizes in _SIZES.items()
    for spellings, size in sizes.items()
    for spelling in spellings.split()
}
_BEYOND_DIGITS = r"[^-+0-9.,eE]"
#: All of a cell but its unit or currency.
_NUMBER_PARTS = r"[0-9\s\pZ.,'’()+−-]+(?:[eE][-+]?[0-9]+)?"


class MixedUnitsError(InputError):
    """The numbers of a column are of units that cannot be compared."""


class Measures(NamedTuple):
    numbers: Array
    unit: str  # "" where no number has one
    is_converted: bool = False  # whether any number was written in another


def in_one_unit(numbers: Array, values: pa.Array, counts: Array, where: str, wanted: str = "") -> Measures:
    """The numbers that some values hold, all in the wanted unit, or else in the one that the most cells have."""
    if not (is_text(values) and pc.any(pc.match_substring_regex(values.cast(TEXT), _BEYOND_DIGITS)).as_py()):
        return Measures(numbers, wanted)
    codes, found = Column.encode(pc.replace_substring_regex(values.cast(TEXT), _NUMBER_PARTS, ""))
    units = [unit or "" for unit in found.to_pylist()]
    has_unit = np.array(list(map(bool, units)))[codes] & ~np.isnan(numbers)
    if not has_unit.any():
        return Measures(numbers, wanted)
    is_plural = has_unit & (numbers != 1)
    voters = is_plural if is_plural.any() else has_unit
    keys, key_of = np.unique(list(map(unit_key, units)), return_inverse=True)
    votes = np.bincount(codes[voters], counts[voters], len(units))
    wanted = wanted or units[np.lexsort((votes, np.bincount(key_of, votes)[key_of]))[-1]]
    is_other = (keys != unit_key(wanted))[key_of][codes]
    results = numbers.copy()
    for position in np.flatnonzero(has_unit & is_other):
        number, unit = float(numbers[position]), units[codes[position]]
        result = converted(number, unit, wanted)
        is_singular = number == 1 and len(unit) > 2 and wanted.lower().startswith(unit[:-1].lower())
        if result is None and not is_singular:  # as "1 child" is among "2 children"
            raise MixedUnitsError(f"{where} has numbers of {listed([wanted, unit])}, which cannot be compared.")
        results[position] = number if result is None else result
    is_converted = bool(np.any(has_unit & (results != numbers)))
    if is_converted and np.any(~has_unit & (np.abs(numbers) > 0)):
        raise MixedUnitsError(f"{where} has numbers of several units, and others with none.")
    return Measures(results, wanted, is_converted)


def unit_key(unit: str) -> str:
    """What the spellings of a unit have in common: "Years" and "year" share one. A capital M is a million."""
    unit = unicodedata.normalize("NFKC", unit)
    if unit == "M":
        return unit
    return unit.lower() if unit.lower() in _UNITS else re.sub(r"(?<=\w\w)s$", "", unit.lower())


def converted(number: float, unit: str, wanted: str) -> float | None:
    """A number of one unit in another; None if they measure different things, or are not known."""
    own, other = unit_key(unit), unit_key(wanted)
    if own == other:
        return number
    if own not in _UNITS or other not in _UNITS or _UNITS[own][0] != _UNITS[other][0]:
        return None
    return float(Decimal(repr(number)) * _UNITS[own][1] / _UNITS[other][1])
