"""From labels as they were written to the catalogue: tidying, display names and order."""

import collections
import re
import unicodedata
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from basketry._util.display import counted, listed
from basketry.data.attributes import AnyNote, Deferred
from basketry.data.catalogue import Catalogue, tidy_key
from basketry.data.notes import Note, Option
from basketry.engine.arrays.recoding import NO_ITEM
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError
from basketry.reading.parse.columns import TEXT, Column, commonest, is_blank, is_text, to_arrow, to_numpy, whole

#: A run of spaces of any kind, such as no-break ones. Tabs and line breaks stay as they were written.
_SPACES = re.compile(r"[^\S\t\r\n]+")


class Descriptions(NamedTuple):
    """How often each label was written with each description."""

    labels: Array  # positions among the labels
    texts: pa.Array
    counts: Array


class Named(NamedTuple):
    catalogue: Catalogue
    new_codes: Array  # for each label, the code of its item, or NO_ITEM
    notes: list[AnyNote]


def name_items(labels: pa.Array, counts: Array, tidy: bool, descriptions: Descriptions | None = None) -> Named:
    """The catalogue of some distinct labels, each written `counts` times. Blank and unused ones are no items."""
    if pa.types.is_nested(labels.type):
        raise InputError(f"An item must be a single label, such as text or a number, not of type {labels.type}.")
    used = np.flatnonzero((counts > 0) & ~is_blank(labels))
    ids = whole(labels.take(to_arrow(used))) if len(used) else pa.nulls(0, TEXT)
    items = np.arange(len(used))
    notes: list[AnyNote] = []
    if is_text(ids) and tidy:
        items, ids, notes = _merge_spellings(ids, counts[used])
    elif is_text(ids):
        notes = [Deferred(_near_duplicates, ids)]

    new_codes = np.full(len(labels), NO_ITEM, np.uint32)
    new_codes[used] = items
    names = ids
    if descriptions is not None:
        names = display_names(ids, descriptions._replace(labels=new_codes[descriptions.labels]), tidy, notes)
    order = pc.sort_indices(names)
    new_codes[used] = np.argsort(to_numpy(order))[items]
    name_series = pl.Series(names.take(order))
    id_series = name_series if names is ids else pl.Series(ids.take(order))
    return Named(Catalogue(id_series, name_series, tidy), new_codes, notes)


def spellings(texts: pa.Array, counts: Array) -> tuple[Array, pa.Array]:
    """The group of each text, where texts that tidy alike are a group, and each group's commonest spelling."""
    groups = Column.encode(_tidied(texts, fold_case=True))
    bare = _tidied(texts, fold_case=False)
    same = Column.encode(bare).codes
    winners = commonest(groups.codes, np.bincount(same, counts)[same], bare, len(groups.values))
    return groups.codes, bare.take(to_arrow(winners))


def _tidied(texts: pa.Array, *, fold_case: bool) -> pa.Array:
    """Texts with plain single spaces and composed accents; with `fold_case`, their `tidy_key`."""
    texts = texts.cast(TEXT)
    # Arrow does the bulk, which is printable ASCII with single spaces, many times faster than Python.
    is_odd = pc.match_substring_regex(texts, r"[^ -~]|  |^ | $")
    tidy = tidy_key if fold_case else lambda text: unicodedata.normalize("NFC", _SPACES.sub(" ", text.strip()))
    odd = to_arrow(list(map(tidy, texts.filter(is_odd).to_pylist())), pl.String).cast(TEXT)
    return pc.replace_with_mask(pc.ascii_lower(texts) if fold_case else texts, is_odd, odd)


def _merge_spellings(labels: pa.Array, counts: Array) -> tuple[Array, pa.Array, list[AnyNote]]:
    if to_numpy(pc.ascii_is_decimal(labels)).all():  # Digits have one spelling.
        return np.arange(len(labels)), labels, []
    items, ids = spellings(labels, counts)
    if len(ids) == len(labels):
        return items, ids, []
    fact = f"Merged {counted(len(labels) - len(ids), 'spelling')} that differed only in case, spaces or Unicode form"
    return items, ids, [Note(fact, _example(labels, items), advice=(Option("tidy", False), " keeps them apart."))]


def _near_duplicates(labels: pa.Array) -> list[Note]:
    items, ids = Column.encode(_tidied(labels, fold_case=True))
    if len(ids) == len(labels):
        return []
    how_many = counted(len(labels) - len(ids), "label")
    fact = f"Kept apart {how_many} differing from another only in case, spaces or Unicode form"
    return [Note(fact, _example(labels, items), advice=(Option("tidy", True), " merges them."))]


def _example(labels: pa.Array, groups: Array) -> str:
    alike = labels.filter(to_arrow(groups == np.bincount(groups).argmax()))
    return ", such as " + " and ".join(listed([label]) for label in sorted(alike.to_pylist())[:2])


def display_names(ids: pa.Array, described: Descriptions, tidy: bool, notes: list[AnyNote]) -> pa.Array:
    """Each item's commonest description, with its id added where another item has the same."""
    usable = (described.labels != NO_ITEM) & ~is_blank(described.texts)
    items, counts = described.labels[usable], described.counts[usable]
    texts = whole(described.texts.filter(to_arrow(usable))).cast(TEXT)
    if tidy:
        groups, spelt = spellings(texts, counts)
        texts = spelt.take(to_arrow(groups))
    pairs = Column.zip([Column.encode(to_arrow(items)), Column.encode(texts)])
    winners = commonest(items, np.bincount(pairs.codes, counts)[pairs.codes], texts, len(ids))
    if n_varied := np.count_nonzero(np.bincount(items[np.unique(pairs.codes, return_index=True)[1]]) > 1):
        notes.append(Note(f"Took the commonest description for {counted(int(n_varied), 'item')} with more than one"))

    id_texts, choices = ids.cast(TEXT).to_pylist(), texts.to_pylist()
    names = [choices[winner] if winner >= 0 else id_ for winner, id_ in zip(winners.tolist(), id_texts, strict=True)]
    extended: set[int] = set()
    # The resolver takes an id before a name, so a name must not be another item's id either.
    owners = {id_: item for item, id_ in enumerate(id_texts)}
    while clashes := _clashes(names, owners):
        extended.update(clashes)
        for item in clashes:
            names[item] = f"{names[item]} ({id_texts[item]})"
    if extended:
        notes.append(Note(f"Added the id to the name of {counted(len(extended), 'item')} that shared a description"))
    return to_arrow(names, pl.String)


def _clashes(names: list[str], owners: dict[str, int]) -> list[int]:
    if len(set(names)) == len(names) and owners.keys().isdisjoint(names):
        return []
    uses = collections.Counter(names)
    return [item for item, name in enumerate(names) if owners.get(name, item if uses[name] == 1 else -1) != item]
