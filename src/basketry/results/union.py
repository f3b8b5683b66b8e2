"""The union of two results.

A result has one number of baskets, which all its counts are out of. So a union is counted on the baskets of its left
side, and its settings describe a search wide enough to have found it all, which `significant` then corrects for.
"""

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from basketry.data.catalogue import Catalogue
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.match.matcher import Matcher
from basketry.engine.runtime.threads import available_cores
from basketry.errors import SettingError
from basketry.results.baseline import SizeBaseline
from basketry.results.matching import find_sets, recoded, rows_in, shared_codes
from basketry.results.metadata import MiningMetadata, SearchSettings
from basketry.results.rule_index import in_catalogue

if TYPE_CHECKING:
    from basketry.results.base import Results


class Union:
    """What `Itemsets` and `Rules` build a union from. `added` are the rows of `right` that `left` lacks."""

    def __init__(self, left: "Results[Any]", right: "Results[Any]", added: "Results[Any]") -> None:
        self.left, self.added = left, added
        catalogue, left_codes, right_codes = _joint_catalogue(left._metadata.catalogue, right._metadata.catalogue)
        #: For each column of sets, the rows of `left` and then those of `added`, in the codes of the joint catalogue.
        self.sets = [
            Sets.concat([recoded(left._sets_of(name), left_codes), recoded(added._sets_of(name), right_codes)])
            for name in left._set_columns
        ]
        self.baseline, item_counts = left._baseline, left._metadata.item_counts
        if self.baseline is not None and catalogue is not left._metadata.catalogue:
            baskets = self.baseline.baskets
            self.baseline = SizeBaseline(baskets, in_catalogue(baskets, catalogue), len(catalogue))
            item_counts = self.baseline._item_counts

        self._known = [(left._known_counts(), left_codes)]
        same_baskets = bool(left._baseline and right._baseline and left._baseline.baskets is right._baseline.baskets)
        same_data = same_baskets or (
            left.n_baskets == right.n_baskets
            and len(item_counts) == len(catalogue)
            and np.array_equal(item_counts[right_codes], right._metadata.item_counts)
            and self._counts_agree(right, right_codes)
        )
        if self.baseline is None and not same_data:
            remedy = "rescore(baskets) on it" if left._noun == "rule" else "Mining it again"
            raise SettingError(
                f"These {left._noun}s are from different data. A union is counted on the baskets of its left side, "
                f"which has none behind it. {remedy} gives it some; or join the two tables from to_polars()."
            )
        if same_baskets or self.baseline is None:
            self._known.append((right._known_counts(), right_codes))

        min_count = min(left.min_count, right.min_count) if same_data else 0
        settings = _covering_settings(left._metadata, right._metadata, same_data)
        self.metadata = MiningMetadata(catalogue, item_counts, left.n_baskets, min_count, settings, left.notes)

    def count(self, sets: Sets) -> Array:
        """The counts of some distinct sets in the left side's baskets. Only those that are not known are counted."""
        counts = np.full(sets.size, -1, np.int64)
        for known, codes in self._known:
            rows = find_sets(sets, recoded(known.sets, codes))
            counts[rows >= 0] = known.counts[rows[rows >= 0]]
        if len(unknown := np.flatnonzero(counts < 0)):
            assert self.baseline is not None
            matcher = Matcher(sets.take(unknown), len(self.baseline._item_counts))
            counts[unknown] = matcher.count(self.baseline._sets, self.baseline.baskets.weights, available_cores())
        return counts

    def _counts_agree(self, right: "Results[Any]", right_codes: Array) -> bool:
        """Whether the right side's counts hold on the left, as far as can be told. Shuffled data has equal totals."""
        known, left_codes = self._known[0]
        theirs = right._known_counts()
        shared = find_sets(recoded(theirs.sets, right_codes), recoded(known.sets, left_codes))
        pairs = [
            (theirs.counts, known.counts, shared),
            (right._counts, self.left._counts, rows_in(right, self.left)),
        ]
        return all(np.array_equal(on_right[rows >= 0], on_left[rows[rows >= 0]]) for on_right, on_left, rows in pairs)


def _joint_catalogue(left: Catalogue, right: Catalogue) -> tuple[Catalogue, Array, Array]:
    """The items of both, labelled as on the left, and the new code of each item of either."""
    codes = shared_codes(right, left)
    if not (codes >= len(left)).any():
        return left, np.arange(len(left), dtype=np.uint32), codes
    new = right.take(np.flatnonzero(codes >= len(left)))
    names, taken = new.names, set(map(str, left.labels))
    if not taken.isdisjoint(map(str, new.labels)):  # The left has the name for an item with another id.
        pairs = zip(map(str, new.labels), new.ids, strict=True)
        names = pl.Series([f"{name} ({id_})" if name in taken else name for name, id_ in pairs])
    names = _end_to_end(left.names, names)
    order = np.array(sorted(range(len(names)), key=names.to_list().__getitem__))
    names, unknown = names.gather(order), pl.Series([None] * len(new), dtype=pl.String)
    ids = names if left.ids is left.names else _end_to_end(left.ids, new.ids).gather(order)
    categories = {
        level: _end_to_end(column, new.categories.get(level, unknown)).gather(order)
        for level, column in left.categories.items()
    }
    places = np.argsort(order).astype(np.uint32)
    return dataclasses.replace(left, ids=ids, names=names, categories=categories), places[: len(left)], places[codes]


def _end_to_end(first: pl.Series, second: pl.Series) -> pl.Series:
    """Two columns of labels as one, which is text unless they are of one type."""
    parts = [first, second]
    return pl.concat(parts if first.dtype == second.dtype else [part.cast(pl.String) for part in parts], rechunk=True)


def _covering_settings(left: MiningMetadata, right: MiningMetadata, same_data: bool) -> SearchSettings:
    """The settings of a search that covers two others."""
    ours, theirs = left.settings, right.settings
    kept: dict[str, Any] = {
        "selected": ours.selected or theirs.selected,
        "significant": ours.significant and theirs.significant,
        "target": ours.target if ours.target == theirs.target else None,
    }
    # Equal settings are one search only over the same codes, and after `rescore` only if it was one call.
    if (
        same_data
        and left.min_count == right.min_count
        and dataclasses.replace(ours, **kept) == dataclasses.replace(theirs, **kept)
        and left.catalogue.ids.equals(right.catalogue.ids)
        and (ours.n_tested is None or left.item_counts is right.item_counts)
    ):
        return dataclasses.replace(ours, **kept)
    return SearchSettings(
        united=True,
        min_len=min(ours.min_len, theirs.min_len),
        max_len=max(ours.max_len, theirs.max_len) if ours.max_len and theirs.max_len else None,
        max_consequent_len=max(ours.max_consequent_len, theirs.max_consequent_len),
        min_confidence=min(ours.min_confidence, theirs.min_confidence) if same_data else 0,
        min_lift=min(ours.min_lift, theirs.min_lift) if same_data else 0,
        n_tested=ours.n_tested + theirs.n_tested if same_data and ours.n_tested and theirs.n_tested else None,
        **kept,
    )
