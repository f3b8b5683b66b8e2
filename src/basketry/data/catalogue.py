"""The label table: what each item code stands for, and which item a user's label means."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from basketry._util.arrow import arrow_lists, arrow_view, python_sets
from basketry._util.display import listed
from basketry.data.bins import Bins
from basketry.data.categories import distinct_categories
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.runtime.threads import in_threads, spans
from basketry.errors import SettingError

_SETS_PER_CHUNK = 1 << 16
_N_HINTS = 3
#: From this many items on, integer labels take the narrowest type: they would be most of the memory.
_MANY_ITEMS = 1 << 23
#: Polars hashes each label that it is given, so past this many it gets only those that the column holds.
_MANY_LABELS = 1000
#: In a table of categories, this level of `Catalogue.categories` has the column that each item is a value of.
COLUMN_LEVEL = "column"


def tidy_key(label: str) -> str:
    """What labels have in common when they differ only in case, spacing, width or Unicode composition."""
    label = re.sub("[\uff01-\uff5e]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), label)  # full-width ASCII
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", " ".join(label.split())).casefold())


def one_or_many(labels: Any) -> list[Any]:
    """An argument that is one label or a collection of labels, as a list."""
    return list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str | bytes) else [labels]


def is_missing(cell: Any) -> bool:
    """Whether a cell is None, NaN, or pandas' NA or NaT."""
    return cell is None or (isinstance(cell, Real) and cell != cell) or type(cell).__name__ in ("NAType", "NaTType")


def _meant(name: Any, known: Iterable[str]) -> str | None:
    """The known name that a user's name means: itself, or the only one that differs from it just in case or spaces."""
    alike = [other for other in known if tidy_key(other) == tidy_key(str(name))]
    return name if name in alike else alike[0] if len(alike) == 1 else None


def _hint(label: Any, names: Mapping[str, Any]) -> str:
    """A sentence with the nearest of some names, given by their `tidy_key`. Those that hold the label are nearest."""
    key = tidy_key(str(label))
    holding = sorted((other for other in names if f" {key}" in f" {other}"), key=len)[:_N_HINTS] if len(key) > 2 else []
    near = holding or difflib.get_close_matches(key, names, n=_N_HINTS)
    return f" Did you mean {' or '.join(dict.fromkeys(repr(names[other]) for other in near))}?" if near else ""


class _Category(NamedTuple):
    level: str
    name: str
    codes: list[int]  # of its items


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The items of some baskets. An item's code is its position here, and codes ascend with names."""

    ids: pl.Series  # what identifies each item in the data; unique
    names: pl.Series  # what tables show; unique and ascending; the ids themselves without `label=`
    tidy: bool = False  # whether labels with the same `tidy_key` are one item
    #: For each level of categories, broadest first: every item's category as text, or null where it has none.
    categories: Mapping[str, pl.Series] = field(default_factory=dict)
    level_of_items: str | None = None  # after `at_level`, the level whose categories the items are
    bins: Mapping[str, Bins] = field(default_factory=dict)  # for each column of a table whose numbers were binned

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def has_ids(self) -> bool:
        """Whether items have ids as well as names."""
        return self.ids is not self.names

    @cached_property
    def labels(self) -> list[Any]:
        """The names as Python objects."""
        return self.names.to_list()

    def find(self, label: Any, *, loosely: bool | None = None) -> int | None:
        """The code of the item with this id or name, if there is one. `39` and `"39"` are alike.

        `loosely` says whether case and spacing may differ. By default they may if the items were tidied.
        """
        whole = isinstance(label, float | np.floating) and float(label).is_integer()
        text = str(int(label) if whole else label)
        code = self._codes.get(text)
        is_flag = text.lower().endswith(("=true", "=false"))  # Frames and files spell these differently.
        is_loose = is_flag or (self.tidy if loosely is None else loosely)
        return self._tidy_codes.get(tidy_key(text)) if code is None and is_loose else code

    def require(self, labels: Any, setting: str, *, or_columns: bool = False) -> Array:
        """The ascending codes of one label or several, all of which must be known.

        With `or_columns`, the name of a table's column stands for all its values.
        """
        codes: set[int] = set()
        for label in one_or_many(labels):
            code = self.find(label)
            if code is None and or_columns and tidy_key(str(label)) in map(tidy_key, self.table_columns):
                codes.update(self.values_of(label, setting).tolist())
                continue
            if code is None:
                raise SettingError(f"No item {label!r} in the data (given as {setting}).{self._hint_at_item(label)}")
            codes.add(code)
        return np.array(sorted(codes), np.uint32)

    def select(self, labels: Any, setting: str) -> Array:
        """For each item, whether any of one or more labels names it or one of its categories."""
        is_selected = np.zeros(len(self), bool)
        for label in one_or_many(labels):
            members = [code for category in self._categories_called(label) for code in category.codes]
            if (code := self.find(label, loosely=True)) is not None:
                members.append(code)
            if not members:
                names = {key: self.labels[code] for key, code in self._tidy_codes.items()}
                names |= {key: alike[0].name for key, alike in self._categories_by_key.items()}
                advice = _hint(label, names)
                if self.level_of_items is not None:
                    advice += f' The items here are the categories of "{self.level_of_items}", and not products.'
                raise SettingError(f"No item or category {label!r} in the data (given as {setting}).{advice}")
            is_selected[members] = True
        return is_selected

    def values_of(self, column: Any, setting: str) -> Array:
        """The codes of the items that one column of a table gave."""
        if not self.table_columns:
            raise SettingError(f'{setting} names a column of a table of categories. Read the data with layout="table".')
        name = _meant(column, self.table_columns)
        if name is None:
            known = f"Its columns: {listed(self.table_columns)}."
            raise SettingError(f'No column "{column}" with any value in the data (given as {setting}). {known}')
        return np.array([code for code, own in enumerate(self.categories[COLUMN_LEVEL]) if own == name], np.uint32)

    @property
    def bins_option(self) -> dict[str | None, Any] | None:
        """The `bins` with which `read` gives these items from other rows of the same table. None if it is no table."""
        binned = [(name, self.bins[name]) for name in self.table_columns if name in self.bins]
        return dict([(None, False), *binned]) if self.table_columns else None

    def check_bins(self, other: "Catalogue") -> None:
        """Refuse items that were binned otherwise than these, since none of them would match."""
        shared = [name for name in self.table_columns if name in other.table_columns]
        if differing := [name for name in shared if self.bins.get(name) != other.bins.get(name)]:
            raise SettingError(
                f"The numbers of {listed(differing, 5)} are in other bins than when they were mined. Pass the table "
                "itself, or read it with the bins of the baskets that were mined: read(table, bins=baskets.bins)."
            )

    def take(self, codes: Array) -> "Catalogue":
        """The catalogue of the items with some codes, which must ascend unless the names are then replaced."""
        names = self.column(codes)
        categories = {level: column.gather(codes) for level, column in self.categories.items()}
        ids = self.column(codes, ids=True) if self.has_ids else names
        return replace(self, ids=ids, names=names, categories=categories)

    def level(self, name: Any, setting: str) -> str:
        """The level of categories that a user's name means. `setting` is the argument that it was given as."""
        if (level := _meant(name, self.categories)) is not None:
            return level
        known = f"They have {listed(self.categories)}." if self.categories else "Read them with category= or products=."
        raise SettingError(f'The items have no categories called "{name}" (given as {setting}). {known}')

    def categories_at(self, level: str) -> pl.Series:
        """Each item's category at a level. Namesakes under different parents are told apart by those."""
        if level not in self._distinct_categories:
            self._distinct_categories[level] = distinct_categories(self.categories, level)
        return self._distinct_categories[level]

    @property
    def narrowest_categories(self) -> pl.Series | None:
        return self.categories_at(next(reversed(list(self.categories)))) if self.categories else None

    def category_codes(self, name: Any, setting: str) -> Array:
        """For each item, a uint32 that its category at one level shares. An item with no category has its own."""
        cells = self.categories_at(self.level(name, setting)).to_list()
        keys = [code if category is None else category for code, category in enumerate(cells)]
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        return np.array([numbers[key] for key in keys], np.uint32)

    def column(self, codes: Array, *, ids: bool = False) -> pl.Series:
        """The labels of some codes."""
        return (self.ids if ids else self.names).gather(codes)

    def list_column(self, sets: Sets, *, ids: bool = False, n_threads: int = 1) -> pl.Series:
        """The labels of some sets, a list for each. Very many integers are narrowed.

        Text comes out as Polars' global Categorical, which unlike an Enum is one type for every data set.
        """
        labels = self.ids if ids else self.names
        is_text = labels.dtype == pl.String
        if is_text and len(labels) > _MANY_LABELS:
            is_used = np.zeros(len(labels), bool)
            is_used[sets.codes] = True
            labels = labels.gather(np.flatnonzero(is_used))
            sets = Sets(sets.offsets, (np.cumsum(is_used, dtype=np.uint32) - 1)[sets.codes])
        if labels.dtype == pl.Int64 and len(sets.codes) >= _MANY_ITEMS:
            labels = labels.shrink_dtype()
        texts = labels.to_arrow() if is_text else None

        def labelled(span: tuple[int, int]) -> pl.Series:
            offsets, codes = sets.slice(*span)
            if texts is None:
                return pl.Series(arrow_lists(offsets, labels.gather(codes).to_arrow()))
            return pl.Series(arrow_lists(offsets, pa.DictionaryArray.from_arrays(arrow_view(codes), texts, safe=False)))

        first, *others = in_threads(labelled, spans(sets.size, max(_SETS_PER_CHUNK, 2 * len(labels))), n_threads)
        for chunk in others:
            first.append(chunk)
        return first

    def python_lists(self, sets: Sets, *, ids: bool = False) -> list[list[Any]]:
        return python_sets(sets, self.ids.to_list() if ids else self.labels, list)

    @cached_property
    def table_columns(self) -> list[str]:
        """The columns of a table that gave the items; none for other baskets."""
        return [name for name in dict.fromkeys(self.categories.get(COLUMN_LEVEL, ())) if name is not None]

    def _hint_at_item(self, label: Any) -> str:
        if categories := self._categories_called(label):
            return (
                f' It is a category. Bundles, themes and the like take one as about="{categories[0].name}". To mine '
                f'categories as items, read with level="{categories[0].level}", or use at_level.'
            )
        return _hint(label, {key: self.labels[code] for key, code in self._tidy_codes.items()})

    def _categories_called(self, label: Any) -> list["_Category"]:
        return self._categories_by_key.get(tidy_key(str(label)), [])

    @cached_property
    def _categories_by_key(self) -> dict[str, list["_Category"]]:
        """Every category under the `tidy_key` of its name, both with and without a parent that tells it apart."""
        found = defaultdict[str, list[_Category]](list)
        for level, column in self.categories.items():
            members = defaultdict[str, list[int]](list)
            for code, names in enumerate(zip(column.to_list(), self.categories_at(level).to_list(), strict=True)):
                for name in set(names) - {None}:
                    members[name].append(code)
            for name, codes in members.items():
                found[tidy_key(name)].append(_Category(level, name, codes))
        return found

    @cached_property
    def _distinct_categories(self) -> dict[str, pl.Series]:
        return {}

    @cached_property
    def _codes(self) -> dict[str, int]:
        """Codes by the text of each name and each id. Where the two clash, the id wins."""
        columns = [self.labels, self.ids.to_list()] if self.has_ids else [self.labels]
        return {str(label): code for column in columns for code, label in enumerate(column)}

    @cached_property
    def _tidy_codes(self) -> dict[str, int]:
        return {tidy_key(text): code for text, code in self._codes.items()}
