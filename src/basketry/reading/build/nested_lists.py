"""Customers' histories from Python lists."""

import itertools
from typing import Any

import numpy as np
import polars as pl

from basketry.data.attributes import Deferred
from basketry.data.histories import Histories
from basketry.engine.arrays.interning import intern
from basketry.engine.arrays.sets import Sets, offsets_of
from basketry.engine.sequences.histories import StepLists
from basketry.errors import InputError
from basketry.reading.build.assemble import RawBaskets, finish
from basketry.reading.options import ReadOptions
from basketry.reading.parse.columns import Column
from basketry.reading.parse.objects import is_collection, number_rows, objects_to_arrow


def read_nested(data: Any, options: ReadOptions) -> Histories:
    """A history is a list of steps. A step is a collection of items, or one item."""
    keys = None
    if hasattr(data, "keys"):  # a dict, or a pandas series
        keys, data = list(data.keys()), [history for _, history in data.items()]
    if not is_collection(data):
        raise InputError(f"Cannot read sequences from the type {type(data).__name__}. Pass a path, a table, or lists.")
    lists = data.to_list() if isinstance(data, pl.Series) else list(data)
    if not set(map(type, lists)) <= {list, tuple}:
        lists = list(map(_as_history, lists))
    steps, labels = _numbered_steps(lists)
    distinct = Column.encode(objects_to_arrow(labels))
    steps = Sets(steps.offsets, distinct.codes.astype(np.uint32)[steps.codes])
    baskets = finish(RawBaskets(steps, distinct.values), "the data", options)
    offsets = offsets_of(np.fromiter(map(len, lists), np.int64, len(lists)))
    return Histories(baskets, StepLists(offsets, baskets.sets), None, Deferred(_customers, keys, len(lists)))


def _as_history(history: Any) -> list[Any]:
    if not is_collection(history) or isinstance(history, set | frozenset):
        raise InputError(
            f"Each customer's history must be a list of steps, but one is the {type(history).__name__} "
            f'{history!r:.60}. Write them as in [[["tea", "jam"], ["scones"]], [["tea"], ["scones"]]].'
        )
    return history.tolist() if isinstance(history, np.ndarray) else list(history)


def _numbered_steps(lists: list[Any]) -> tuple[Sets, list[Any]]:
    """The steps of all histories as runs of positions in a list of labels. The two usual forms take no Python loop."""
    if is_collection(next(itertools.chain.from_iterable(lists), None)):
        numbered = intern(list(itertools.chain.from_iterable(lists)))
    else:
        runs, labels = number_rows(lists)
        is_flat = not any(map(is_collection, {type(label): label for label in labels}.values()))
        numbered = (Sets(np.arange(len(runs.codes) + 1), runs.codes), labels) if is_flat else None
    steps, labels = numbered or number_rows(
        step if is_collection(step) else [step] for step in itertools.chain.from_iterable(lists)
    )
    if labels and is_collection(labels[0]):
        raise InputError(f"An item must be a single label, such as text or a number, not {labels[0]!r:.60}.")
    return steps, labels


def _customers(keys: list[Any] | None, n_lists: int) -> pl.Series:
    return pl.Series(np.arange(n_lists) if keys is None else objects_to_arrow(keys))
