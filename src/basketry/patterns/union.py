"""The union of two results.

A result has one number of baskets, which all its counts are out of. So a union is counted on the baskets of its left
side, and its settings describe a search wide enough to have found it all, which `significant` then corrects for.
"""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from basketry.data.catalogue import Catalogue
from basketry.data.matching import in_catalogue
from basketry.engine.arrays.lattice import Lattice
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.fpgrowth.expansion import CountedSets
from basketry.engine.match.matcher import Matcher
from basketry.errors import SettingError
from basketry.patterns.baseline import Baseline
from basketry.patterns.itemset_table import ItemsetTable
from basketry.patterns.matching import find_sets, recoded, rows_in, shared_codes
from basketry.patterns.metadata import MiningMetadata, SearchSettings
from basketry.patterns.money import known_money_measures, own_value
from basketry.patterns.rescoring import linked_sides
from basketry.patterns.rule_table import RuleTable, with_score
from basketry.patterns.set_table import SetTable
from basketry.patterns.table import where, with_settings


class _Joined(NamedTuple):
    """Two tables in the codes of one catalogue."""

    sets: list[Sets]  # for each column of labels, the rows of the left side and then those that the right adds
    metadata: MiningMetadata
    baseline: Baseline | None
    known: list[CountedSets]  # sets whose counts in the left side's baskets are known


def unite_itemsets(left: ItemsetTable, right: ItemsetTable) -> ItemsetTable:
    added = where(right, rows_in(right, left) < 0)
    if not len(added):
        return left
    joined = _join(left, right, added)
    (sets,), metadata = joined.sets, joined.metadata
    if metadata.settings.united:  # Neither search need have found all that the wider settings allow.
        metadata = metadata.with_settings(selected=True)
    counts = _count(joined, sets, left.resources.n_threads)
    united = ItemsetTable(
        sets=sets, counts=counts, metadata=metadata, baseline=joined.baseline, resources=left.resources
    )
    return _with_values(united, left, added)


def _with_values(united: ItemsetTable, left: ItemsetTable, added: ItemsetTable) -> ItemsetTable:
    """A union with the left side's `value`, and without baskets, with the money that both sides have."""
    kind = left.metadata.settings.value
    if united.baseline is not None:
        kept = {"value": own_value(united, kind)} if kind else {}
    else:
        names = known_money_measures(left)
        if kind and kind == added.metadata.settings.value:
            names.append("value")
        shared = [name for name in names if name in added.saved_columns()]
        kept = {name: np.concatenate([left.numbers(name), added.numbers(name)]) for name in shared}
    return with_settings(dataclasses.replace(united, kept=kept), value=kind if "value" in kept else None)


def unite_rules(left: RuleTable, right: RuleTable) -> RuleTable:
    added = where(right, rows_in(right, left) < 0)
    if not len(added):
        return left
    joined, n_threads = _join(left, right, added), left.resources.n_threads
    if joined.baseline is None:
        return _unite_saved_rules(left, added, joined)
    antecedents, consequents = joined.sets
    sets, links, rows = linked_sides(antecedents, consequents, n_threads)
    lattice = Lattice.of(sets, _count(joined, sets, n_threads), links, left.metadata.n_baskets)
    united = RuleTable.in_lattice(lattice, rows, joined.metadata, joined.baseline, left.resources)
    if "score" in left.kept and "score" in added.kept:
        return with_score(united, np.concatenate([left.kept["score"], added.kept["score"]]))
    return united


def _unite_saved_rules(left: RuleTable, added: RuleTable, joined: _Joined) -> RuleTable:
    """A union of rules that have no baskets, from the columns that both sides would save."""
    names = [name for name in left.saved_columns()[2:] if name in added.saved_columns()]
    # These were corrected for each side's own search, and are worked out again for the wider one.
    names = [name for name in names if name not in ("independence_p", "adjusted_p")]
    numbers = {name: np.concatenate([left.numbers(name), added.numbers(name)]) for name in names}
    united = RuleTable.from_columns(dict(zip(left.label_columns, joined.sets, strict=True)), numbers, joined.metadata)
    return dataclasses.replace(united, resources=left.resources)


def _join(left: SetTable, right: SetTable, added: SetTable) -> _Joined:
    """`added` are the rows of `right` that `left` lacks."""
    catalogue, left_codes, right_codes = _joint_catalogue(left.metadata.catalogue, right.metadata.catalogue)
    sets = [
        Sets.concat([recoded(left.sets_of(name), left_codes), recoded(added.sets_of(name), right_codes)])
        for name in left.label_columns
    ]
    baseline, item_counts = left.baseline, left.metadata.item_counts
    if baseline is not None and catalogue is not left.metadata.catalogue:
        baseline = Baseline(baseline.baskets, in_catalogue(baseline.baskets, catalogue), len(catalogue))
        item_counts = baseline.item_counts

    on_left, on_right = _known_counts(left, left_codes), _known_counts(right, right_codes)
    same_baskets = left.baskets is not None and left.baskets is right.baskets
    # Shuffled data has equal totals, so the counts of longer sets must agree too.
    same_data = same_baskets or (
        left.metadata.n_baskets == right.metadata.n_baskets
        and len(item_counts) == len(catalogue)
        and np.array_equal(item_counts[right_codes], right.metadata.item_counts)
        and _agree(on_right.counts, on_left.counts, find_sets(on_right.sets, on_left.sets))
        and _agree(right.counts, left.counts, rows_in(right, left))
    )
    if baseline is None and not same_data:
        remedy = "rescore(baskets) on it" if isinstance(left, RuleTable) else "Mining it again"
        raise SettingError(
            f"These {left.noun}s are from different data. A union is counted on the baskets of its left side, "
            f"which has none behind it. {remedy} gives it some; or join the two tables from to_polars()."
        )
    metadata = MiningMetadata(
        catalogue,
        item_counts,
        left.metadata.n_baskets,
        min(left.metadata.min_count, right.metadata.min_count) if same_data else 0,
        _covering_settings(left.metadata, right.metadata, same_data),
        left.metadata.notes,
    )
    return _Joined(sets, metadata, baseline, [on_left, on_right] if same_baskets or baseline is None else [on_left])


def _known_counts(table: SetTable, new_codes: Array) -> CountedSets:
    sets, counts = table.known_counts()
    return CountedSets(recoded(sets, new_codes), counts)


def _agree(counts: Array, other_counts: Array, other_rows: Array) -> bool:
    """Whether some counts equal others, where they have a row there."""
    return np.array_equal(counts[other_rows >= 0], other_counts[other_rows[other_rows >= 0]])


def _count(joined: _Joined, sets: Sets, n_threads: int) -> Array:
    """The counts of some distinct sets in the left side's baskets. Only those that are not known are counted."""
    counts = np.full(sets.size, -1, np.int64)
    for known in joined.known:
        rows = find_sets(sets, known.sets)
        counts[rows >= 0] = known.counts[rows[rows >= 0]]
    if len(unknown := np.flatnonzero(counts < 0)):
        assert joined.baseline is not None
        matcher = Matcher(sets.take(unknown), len(joined.metadata.catalogue))
        counts[unknown] = matcher.count(joined.baseline.sets, joined.baseline.baskets.weights, n_threads)
    return counts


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
    ids = _end_to_end(left.ids, new.ids).gather(order) if left.has_ids else names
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
        "fdr": ours.fdr if ours.fdr == theirs.fdr else None,
        "dated": ours.dated if ours.dated == theirs.dated else None,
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
