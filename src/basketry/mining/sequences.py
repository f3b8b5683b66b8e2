"""Mining sequences: what customers buy in order."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from basketry._util.display import listed
from basketry._util.progress import Progress
from basketry._util.resources import Resources
from basketry._util.validation import check_whole
from basketry.data.histories import Histories, Step
from basketry.engine.arrays.sets import Array
from basketry.engine.fpgrowth.workspace import NO_LIMIT
from basketry.errors import SettingError
from basketry.mining.request import MiningRequest
from basketry.mining.sequence_search import KINDS, holders_of_items, list_sequences
from basketry.mining.thresholds import Threshold
from basketry.mining.top import answer
from basketry.patterns.metadata import MiningMetadata
from basketry.patterns.sequence_table import SequenceSettings, SequenceTable
from basketry.reading.histories import read_histories
from basketry.results.sequences import Sequences


def mine_sequences(
    data: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    top: int | None = None,
    kind: Literal["all", "closed", "maximal"] = "all",
    min_len: int = 1,
    max_len: int | None = None,
    step: Step | None = None,
    order: str | None = None,
    max_gap: int | None = None,
    max_days: int | None = None,
    containing: Any = None,
    starting: Any = None,
    ending: Any = None,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> Sequences:
    """Find what many customers buy in the same order.

    A sequence is a list of steps, and a step is a set of items. A customer holds it if each step is within a later
    step of theirs than the one before, and counts once however often they do.

    Args:
        data: Order lines with customers and with times or order numbers, as `Baskets` or as a file or table; a file in
            the format of SPMF or arulesSequences; or a list of histories, each a list of steps. A step there is a
            collection of items, or one item. A dict of histories names their customers.
        min_support: The least share of the customers who must hold a sequence, in (0, 1].
        min_count: The same, as a number of customers.
        top: Choose the highest count that gives this many sequences of two or more items. A threshold beside it is a
            floor. With no threshold at all, a count is chosen that gives about 1000.
        kind: "all"; "closed", for those in no longer sequence with the same count; or "maximal", for those in no
            longer frequent one. The last two do not go with `max_gap` or `max_days`.
        min_len: The fewest items in a sequence, over all its steps.
        max_len: The most items in a sequence.
        step: By default a basket is a step, and baskets with one time are one step. "day", "week" or "month" merges a
            customer's baskets of that period.
        order: A column of whole numbers that puts each customer's baskets in order, in place of their times. Without
            times, it is the order number by default.
        max_gap: The most steps from one step of a match to the next. 1 is the very next step.
        max_days: The most calendar days from one step of a match to the next.
        containing: An item, or several, that every sequence must hold.
        starting: An item, or several, one of which must be in the first step.
        ending: An item, or several, one of which must be in the last step.
        max_memory: Bytes, or a size such as "2 GB". A larger result raises `TooManyResults`.
        n_jobs: Threads to use; by default, one for each core.
        progress: True for a bar on standard error, or a function of the share that is done.

    Returns:
        `Sequences`, with the columns `steps`, `count` and `support`.

    Raises:
        InputError: The data cannot be read, or lacks customers or an order.
        SettingError: A setting is out of range, names an unknown item, or does not suit the data or another setting.
        TooManyResults: The result would pass `max_memory`. The message names a setting that fits.

    Example:
        >>> import basketry as bk
        >>> histories = [[["tea", "jam"], ["scones"]], [["jam", "tea"], ["milk"], ["scones"]], [["scones"], ["tea"]]]
        >>> found = bk.mine_sequences(histories, min_count=2, kind="maximal")
        >>> print(found[0].steps, found[0].count)
        jam + tea → scones 2
    """
    threshold = Threshold(min_support, min_count, top, unit="customers")
    resources = Resources.of(max_memory, n_jobs, progress)
    if kind not in KINDS:
        raise SettingError(f"kind must be one of {listed(KINDS)}, not {kind!r}.")
    check_whole("min_len", min_len)
    check_whole("max_len", max_len, lowest=min_len or 1)
    check_whole("max_gap", max_gap)
    check_whole("max_days", max_days, lowest=0)
    if kind != "all" and (max_gap is not None or max_days is not None):
        gap = "max_gap" if max_gap is not None else "max_days"
        raise SettingError(
            f'kind="{kind}" does not go with {gap}=. Under a gap, a sequence can be commoner than a part of it, '
            "so the longer ones do not stand for the shorter. Leave out one of the two."
        )
    histories = read_histories(data, step, order, n_threads=resources.n_threads)
    if max_days is not None and histories.days is None:
        raise SettingError("max_days= needs dates, and the data has only an order. max_gap= limits the steps instead.")
    catalogue = histories.baskets.catalogue
    settings = SequenceSettings(
        kind=kind,
        step=histories.step,
        max_gap=None if max_gap is None else int(max_gap),
        max_days=None if max_days is None else int(max_days),
        containing=[] if containing is None else catalogue.require(containing, "containing").tolist(),
        starting=None if starting is None else catalogue.require(starting, "starting").tolist(),
        ending=None if ending is None else catalogue.require(ending, "ending").tolist(),
    )
    searched = holders_of_items(histories, settings)
    request = SequenceRequest(
        histories=histories,
        searched=searched,
        settings=settings,
        n_baskets=histories.steps.size,
        n_items=len(catalogue),
        item_counts=searched.item_counts,
        min_len=int(min(min_len or 1, NO_LIMIT)),
        max_len=int(min(max_len or NO_LIMIT, NO_LIMIT)),
        resources=resources,
    )
    return Sequences(answer(request, threshold))


@dataclass(frozen=True, kw_only=True)
class SequenceRequest(MiningRequest[SequenceTable]):
    """A call to `mine_sequences`, apart from its threshold."""

    noun = "sequences"
    default_floor = 2
    advice_bytes = 8e6  # A sequence takes a hundred times as long to find as an itemset.

    histories: Histories
    searched: Histories  # those of them that can hold a wanted sequence
    settings: SequenceSettings

    def find(self, min_count: int, limits: Resources) -> SequenceTable:
        max_len = None if self.max_len == NO_LIMIT else self.max_len
        settings, histories = replace(self.settings, min_len=self.min_len, max_len=max_len), self.histories
        is_trial = limits.max_visits < self.resources.max_visits
        sequences, counts = list_sequences(self.searched, min_count, settings, limits, is_trial=is_trial)
        metadata = MiningMetadata(
            histories.baskets.catalogue, histories.item_counts, self.n_baskets, min_count, settings
        )
        return SequenceTable(
            sequences=sequences, counts=counts, histories=histories, metadata=metadata, resources=self.resources
        )

    def find_top(self, wanted: int, min_count: int, limits: Resources, *, or_fewer: bool) -> SequenceTable | None:
        if self.settings.kind != "maximal":
            return super().find_top(wanted, min_count, limits, or_fewer=or_fewer)
        # What is maximal depends on the count, so each count is searched, by halving the range.
        found, too_high = self.find(min_count, limits), self.highest_count + 1
        if len(self.counts_towards_top(found)) < wanted:
            return found if or_fewer else None
        while too_high - found.metadata.min_count > 1:
            higher = self.find((too_high + found.metadata.min_count) // 2, limits)
            if len(self.counts_towards_top(higher)) >= wanted:
                found = higher
            else:
                too_high = higher.metadata.min_count
        return found

    def counts_towards_top(self, found: SequenceTable) -> Array:
        """Single items do not count towards `top`, unless nothing longer is allowed."""
        return found.counts[found.sequences.lengths() >= min(2, self.max_len)]

    def compact_forms(self) -> dict[str, Self]:
        if self.settings.kind != "all" or self.settings.gaps.are_limited:
            return {}
        return {'kind="closed"': replace(self, settings=replace(self.settings, kind="closed"))}
