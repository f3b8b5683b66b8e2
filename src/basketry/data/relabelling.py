"""The same baskets with other items: renamed, merged into categories, or left out."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basketry._util.display import counted, listed
from basketry.data.basket_data import BasketData, noted
from basketry.data.catalogue import Catalogue, is_missing, tidy_key
from basketry.data.matching import codes_in
from basketry.data.notes import Note
from basketry.engine.arrays.recoding import NO_ITEM, recoded_copy
from basketry.engine.arrays.sets import Array
from basketry.errors import SettingError


def recoded(baskets: BasketData, new_codes: Array, catalogue: Catalogue) -> BasketData:
    """The same rows with each item replaced by its new code, or left out for NO_ITEM. Items with one code merge."""
    sets = recoded_copy(baskets.sets, new_codes, len(catalogue))
    attributes = baskets.attributes.recode(baskets.sets, new_codes, sets)
    return replace(baskets, sets=sets, catalogue=catalogue, attributes=attributes)


def without(baskets: BasketData, items: Any) -> BasketData:
    """The same number of baskets, without the items that a user names."""
    catalogue = baskets.catalogue
    codes = catalogue.require(items, "exclude", or_columns=True)
    kept = np.delete(np.arange(len(catalogue)), codes)
    new_codes = np.full(len(catalogue), NO_ITEM, np.uint32)
    new_codes[kept] = np.arange(len(kept))
    note = Note(f"Excluded {counted(len(codes), 'item')}", f": {listed(catalogue.column(codes).to_list(), 5)}")
    return noted(recoded(baskets, new_codes, catalogue.take(kept)), note)


def described(baskets: BasketData) -> BasketData:
    """The same baskets with descriptions for names, if the data has them and `label` was not given."""
    if baskets.attributes.named is None:
        return baskets
    descriptions = baskets.attributes.named.get()
    return with_names(baskets, descriptions.column(codes_in(baskets.catalogue, descriptions)))


def with_names(baskets: BasketData, names: pl.Series) -> BasketData:
    """The same baskets with a distinct new name for each item. Ids and categories stay."""
    order = np.array(sorted(range(len(names)), key=names.to_list().__getitem__), np.int64)
    return _renamed(baskets, np.argsort(order), replace(baskets.catalogue.take(order), names=names.gather(order)))


def relabel(baskets: BasketData, mapping: Any) -> BasketData:
    """What `Baskets.relabel` gives."""
    catalogue, renamed = baskets.catalogue, dict[int, Any]()
    for old, given in _pairs(mapping):
        new = None if is_missing(given) else given
        if isinstance(new, Iterable) and not isinstance(new, str):
            raise SettingError(f"The mapping gives {old!r} {new!r:.60}, but an item has one name.")
        if (code := catalogue.find(old)) is not None and renamed.setdefault(code, new) != new:
            raise SettingError(f"The mapping gives {old!r} two names: {renamed[code]!r} and {new!r}.")
    if not renamed:
        sold = catalogue.column(np.flatnonzero(baskets.item_counts)).to_list()
        raise SettingError(f"The mapping names none of the items, such as {listed(sold, 3)}.")
    labels = [renamed.get(code, label) for code, label in enumerate(catalogue.labels)]
    names, new_codes = _distinct_names(labels)
    notes = [Note(f"Relabelled {counted(len(renamed), 'item')}, which leaves {len(names):,}")]
    if dropped := [catalogue.labels[code] for code, label in enumerate(labels) if label is None]:
        notes.append(Note(f"Left out {counted(len(dropped), 'item')} with no new name", f": {listed(dropped, 3)}"))
    if others := [label for code, label in enumerate(labels) if code not in renamed]:
        notes.append(Note(f"Kept {counted(len(others), 'item')} that the mapping lacks", f": {listed(others, 3)}"))
    return noted(_renamed(baskets, new_codes, Catalogue(names, names, catalogue.tidy)), *notes)


def at_level(baskets: BasketData, name: str) -> BasketData:
    """What `Baskets.at_level` gives."""
    catalogue = baskets.catalogue
    if catalogue.level_of_items is not None and tidy_key(str(name)) == tidy_key(catalogue.level_of_items):
        return baskets
    level = catalogue.level(name, "level")
    categories = catalogue.categories_at(level)
    pairs = zip(categories, catalogue.labels, strict=True)
    names, new_codes = _distinct_names([str(own) if category is None else category for category, own in pairs])
    broader = {
        other: _commonest(catalogue.categories[other], new_codes, baskets.item_counts, len(names))
        for other in itertools.takewhile(level.__ne__, catalogue.categories)
    }
    fact = f'Items are the categories of "{level}"'
    if n_told_apart := len(set(categories.to_list()) - set(catalogue.categories[level].to_list())):
        fact += f". Those whose names clash have their parents in brackets: {n_told_apart:,} in all"
    if n_without := np.count_nonzero(baskets.item_counts[categories.is_null().to_numpy()]):
        fact += f". An item with no category keeps its own name: {counted(int(n_without), 'item')} in all"
    return noted(_renamed(baskets, new_codes, Catalogue(names, names, True, broader, level)), Note(fact))


def _renamed(baskets: BasketData, new_codes: Array, catalogue: Catalogue) -> BasketData:
    """The descriptions of the old items say nothing of the new."""
    baskets = replace(baskets, attributes=replace(baskets.attributes, named=None))
    return recoded(baskets, new_codes, catalogue)


def _distinct_names(labels: list[Any]) -> tuple[pl.Series, Array]:
    """The distinct labels in order, as text unless all are integers, and each label's code, or NO_ITEM for None."""
    if not all(isinstance(label, int | np.integer | None) for label in labels):
        labels = [None if label is None else str(label) for label in labels]
    names = sorted(set(labels) - {None})
    codes = {name: code for code, name in enumerate(names)}
    return pl.Series(names), np.array([codes.get(label, NO_ITEM) for label in labels], np.uint32)


def _commonest(categories: pl.Series, groups: Array, counts: Array, n_groups: int) -> pl.Series:
    """For each group of items, the category that most of its purchases are in."""
    totals: list[Counter[str]] = [Counter() for _ in range(n_groups)]
    for category, group, count in zip(categories.to_list(), groups.tolist(), counts.tolist(), strict=True):
        if category is not None:
            totals[group][category] += count
    return pl.Series([total.most_common(1)[0][0] if total else None for total in totals], dtype=pl.String)


def _pairs(mapping: Any) -> Iterator[tuple[Any, Any]]:
    if not hasattr(mapping, "columns"):
        if not hasattr(mapping, "items"):
            raise SettingError(
                f"relabel takes a dict or a table of two columns, not {mapping!r:.60}. "
                "Read a file into a table first, and apply a function to `labels` to make a dict."
            )
        return iter(mapping.items())
    if len(mapping.columns) != 2:
        raise SettingError("A table for relabel needs two columns: the items, then their new names.")
    old, new = (mapping[name].to_list() for name in mapping.columns)
    return zip(old, new, strict=True)
