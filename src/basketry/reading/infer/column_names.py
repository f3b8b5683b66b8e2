"""What headings mean. The usual names and the known exports are listed in names.toml."""

import functools
import itertools
import re
import tomllib
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

_NAMES = tomllib.loads(Path(__file__).with_name("names.toml").read_text("utf-8"))


def heading_key(heading: Any) -> str:
    """What spellings of a column name have in common: "Order ID", "order_id" and "OrderId" share one."""
    return _key(str(heading))


@functools.lru_cache(maxsize=1024)  # Finding the header and the roles asks for each heading several times.
def _key(heading: str) -> str:
    letters = unicodedata.normalize("NFKD", heading).casefold().replace("ı", "i").replace("ł", "l")
    return re.sub(r"[\W_]", "", letters)


def _spelt_out(pattern: str, language: dict[str, str]) -> list[str]:
    choices = [language.get(kind.rstrip("?"), "").split() + [""] * kind.endswith("?") for kind in pattern.split()]
    return list(map("".join, itertools.product(*choices)))


_USUAL = {"": "index"} | {
    name: meaning
    for meaning, patterns in _NAMES["patterns"].items()
    for pattern, language in itertools.product(patterns, _NAMES["languages"].values())
    for name in _spelt_out(pattern, language)
}
_SIGNATURES = {title: set(map(heading_key, export["signature"])) for title, export in _NAMES["exports"].items()}


@functools.cache
def words(kind: str) -> tuple[str, ...]:
    """The words of one kind, in all languages."""
    return tuple(word.replace("_", " ") for own in _NAMES["languages"].values() for word in own.get(kind, "").split())


def meaning_of(heading: Any) -> str | None:
    """What a usual name means. A unit, as in "Price (EUR)", and the number in pandas' "Unnamed: 0" are ignored."""
    return _USUAL.get(heading_key(re.sub(r"(?<=\w) +\(.*\)$|(: |(?<=level)_)\d+_*$", "", str(heading))))


def meanings_of(headings: Sequence[Any]) -> tuple[list[str | None], str | None]:
    """What each heading says that its column holds, and the known export that has such headings, if one does."""
    usual, keys = list(map(meaning_of, headings)), list(map(heading_key, headings))
    title = next((title for title, signature in _SIGNATURES.items() if signature.issubset(keys)), None)
    columns = _NAMES["exports"].get(title, {}).get("columns", {})
    own = {key: meaning for name, meaning in columns.items() if (key := heading_key(name)) in keys}
    others = [None if meaning in own.values() else meaning for meaning in usual]
    return [own.get(key, meaning) or None for key, meaning in zip(keys, others, strict=True)], title


def says_total(cell: Any, *, or_all: bool = False) -> bool:
    """Whether a cell marks totals. "All", pandas' name for them, is also a brand, so it needs other evidence."""
    return isinstance(cell, str) and cell.strip(" :").lower() in words("sum") + ("all",) * or_all


def numbered(headings: Sequence[Any]) -> list[int]:
    """The positions of a series of headings such as "Item 1", "Item 2", "Item 3", if there is one."""
    parts = (re.fullmatch(r"(\D+)(\d+)", heading_key(heading)) for heading in headings)
    found = {at: int(p[2]) for at, p in enumerate(parts) if p and _USUAL.get(p[1]) in ("item", "nameless")}
    numbers = sorted(found.values())
    return list(found) if len(found) > 1 and (are_positions(numbers) or are_positions(numbers, 1)) else []


def are_positions(headings: Sequence[Any], start: int = 0) -> bool:
    """Whether headings are 0, 1, 2 and so on, which is how pandas names columns that have no names."""
    return all(str(heading) == str(position) for position, heading in enumerate(headings, start))
