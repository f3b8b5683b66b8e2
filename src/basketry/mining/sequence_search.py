"""One search of some histories at one threshold: its root, its tasks, and its budgets."""

import threading
import traceback
from dataclasses import replace

import numpy as np

from basketry._util.progress import ProgressMeter
from basketry._util.resources import Budget, OverBudget, Resources
from basketry.data.histories import Histories
from basketry.engine.arrays.sets import Array
from basketry.engine.fpgrowth.root import frequent_items
from basketry.engine.fpgrowth.workspace import NO_LIMIT
from basketry.engine.runtime.tasks import share_tasks
from basketry.engine.sequences.histories import StepLists
from basketry.engine.sequences.listing import write_out
from basketry.engine.sequences.root import build_root
from basketry.engine.sequences.tasks import Effort, Searcher, dealt_out
from basketry.engine.sequences.workspace import ALL, CLOSED, ENDS, MAXIMAL, STARTS, Batch, Goal
from basketry.patterns.sequence_table import SequenceSettings

KINDS = {"all": ALL, "closed": CLOSED, "maximal": MAXIMAL}

#: Looking at a sequence and not listing it is charged as this many of the visits that `Resources` allows.
_VISITS_PER_SEQUENCE = 4
#: A trial must be quick, and in dense data one sequence can take long. So for each visit that it is allowed, it may do
#: this much work, and one more for so many items in the histories.
_WORK_PER_VISIT, _ELEMENTS_PER_WORK = 2000, 1000
#: The whole search is first estimated after this much work, which is a few tenths of a second, or after this share of
#: a budget. Each later estimate comes after so many times the work, and takes so many times the walks.
_FIRST_ESTIMATE_WORK, _FIRST_ESTIMATE_SHARE, _ESTIMATE_GROWTH = 2**28, 1 / 8, 4
#: An estimate is the lowest of a few means of random walks. Walks seldom find the largest branches, so each mean is
#: usually too low, and a search that fits is all but never refused with this margin.
_N_MEANS, _FIRST_WALKS, _MARGIN = 4, 24, 1.5


def holders_of_items(histories: Histories, settings: SequenceSettings) -> Histories:
    """The histories that have the items which the settings ask for. No other holds a wanted sequence."""
    groups = [[code] for code in settings.containing]
    groups += [group for group in (settings.starting, settings.ending) if group is not None]
    if not groups:
        return histories
    runs = histories.steps.flattened()
    rows = np.flatnonzero(np.all([runs.count_elements(np.isin(runs.codes, group)) for group in groups], axis=0))
    days = None if histories.days is None else histories.days[histories.steps.step_rows(rows)]
    return replace(histories, steps=histories.steps.take(rows), days=days)


def list_sequences(
    histories: Histories, min_count: int, settings: SequenceSettings, limits: Resources, *, is_trial: bool
) -> tuple[StepLists, Array]:
    """The wanted sequences and their counts. Raises `OverBudget`, early where it can, past the limits."""
    ranked = frequent_items(histories.item_counts, min_count)
    if not len(ranked) or not np.isin(settings.containing, ranked).all():
        return write_out([], ranked)
    work = Budget()
    if is_trial:
        work = Budget(limits.max_visits * (_WORK_PER_VISIT + len(histories.steps.steps.codes) / _ELEMENTS_PER_WORK))
    return write_out(_Search(histories, ranked, min_count, settings, limits, work).collect(), ranked)


def _goal(ranked: Array, min_count: int, settings: SequenceSettings) -> Goal:
    roles = np.zeros(0 if settings.starting is None and settings.ending is None else len(ranked), np.uint8)
    if len(roles):
        for role, codes in ((STARTS, settings.starting), (ENDS, settings.ending)):
            roles[np.isin(ranked, ranked if codes is None else codes)] |= role
    required = np.flatnonzero(np.isin(ranked, settings.containing)).astype(np.uint32)
    return Goal(KINDS[settings.kind], int(min_count), settings.min_len, settings.max_len or NO_LIMIT, required, roles)


def _costs(effort: Effort) -> tuple[float, float]:
    """The bytes of the listed sequences as a table, where each item may be a step; and the visits to the others."""
    return 24 * effort.n_listed + 12 * effort.n_items_listed, _VISITS_PER_SEQUENCE * (
        effort.n_visited - effort.n_listed
    )


class _Search:
    def __init__(
        self,
        histories: Histories,
        ranked: Array,
        min_count: int,
        settings: SequenceSettings,
        limits: Resources,
        work: Budget,
    ) -> None:
        self._root = build_root(histories.steps, histories.days, ranked, len(histories.item_counts), settings.gaps)
        self._counts, self._goal = histories.item_counts[ranked], _goal(ranked, min_count, settings)
        self._limits, self._owned = limits, dealt_out(len(ranked))
        self._budgets, self._work = (Budget(limits.max_bytes), Budget(limits.max_visits)), work
        self._estimate_work, self._n_walks, self._estimating = _FIRST_ESTIMATE_WORK, _FIRST_WALKS, threading.Lock()

    def collect(self) -> list[Batch]:
        """The search's batches, in an order that does not depend on the threads."""
        by_task: dict[int, list[Batch]] = {}

        def receive(task: int, batch: Batch, searcher: Searcher) -> None:
            self._charge(searcher.take_effort())
            by_task.setdefault(task, []).append(batch)

        with ProgressMeter(self._limits.progress, len(self._owned)) as meter:
            try:
                share_tasks(self._searcher, self._owned, self._limits.n_threads, receive, meter.advance)
            except OverBudget as overflow:
                by_task.clear()  # An error from a thread is in a cycle with its frames, which would keep all this.
                traceback.clear_frames(overflow.__traceback__)
                raise
        return [batch for task in sorted(by_task) for batch in by_task[task]]

    def _searcher(self) -> Searcher:
        return Searcher(self._root, self._counts, self._goal)

    def _charge(self, effort: Effort) -> None:
        for budget, cost in zip(self._budgets, _costs(effort), strict=True):
            budget.spend(cost)
        self._work.spend(effort.work)
        with self._estimating:
            is_first = self._n_walks == _FIRST_WALKS
            is_filling = is_first and any(each.spent > _FIRST_ESTIMATE_SHARE * each.limit for each in self._budgets)
            if not is_filling and self._work.spent < self._estimate_work:
                return
            n_walks = self._n_walks
            self._estimate_work, self._n_walks = _ESTIMATE_GROWTH * self._estimate_work, _ESTIMATE_GROWTH * n_walks
        self._refuse_if_hopeless(n_walks)

    def _refuse_if_hopeless(self, n_walks: int) -> None:
        """Estimate the whole search by random walks, and raise `OverBudget` if it is far over a budget."""
        walker, allowed = self._searcher(), [_MARGIN * budget.limit * n_walks for budget in self._budgets]
        walker.walk_at_random(seed=n_walks)
        for _ in range(_N_MEANS):
            total = np.zeros(len(allowed))
            for _ in range(n_walks):
                for _ in walker.run(self._owned):
                    total += _costs(walker.take_effort())
                if not (total <= allowed).all():  # More walks can only add to it.
                    break
            else:
                return
        raise OverBudget
