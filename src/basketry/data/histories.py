"""Each customer's baskets as steps in order, which is what sequences are found in."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from basketry._util.display import counted
from basketry._util.sorting import order_by
from basketry.data.attributes import Deferred
from basketry.data.basket_data import BasketData, noted
from basketry.data.customers import persons
from basketry.data.notes import Note
from basketry.data.visits import Visits, weekdays
from basketry.engine.arrays.recoding import recode
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.sequences.histories import StepLists

Step = Literal["basket", "day", "week", "month"]

#: Among fewer customers than this, one person may well have a large share of the baskets.
_FEWEST_WITH_SHARED_ACCOUNTS = 20


@dataclass(frozen=True, eq=False)
class Histories:
    """A list of steps for each customer."""

    baskets: BasketData  # what the steps were made of, for its items and notes
    steps: StepLists
    days: Array | None  # int64: for each step, the number of its first calendar day
    customers: Deferred[pl.Series]  # for each list, its customer as the data names them
    step: Step = "basket"

    @cached_property
    def item_counts(self) -> Array:
        """For each item code, the number of customers who bought it."""
        return self.steps.item_counts(len(self.baskets.catalogue))


def by_time(baskets: BasketData, step: Step) -> Histories:
    """The histories of baskets that have customers and times. Baskets of one time, or one period, are one step."""
    baskets, customers = _known_customers(baskets)
    visits = Visits.of(baskets.sets.size, baskets.times(), customers)
    rows = visits.by_customer.codes
    baskets, rows = _placed(baskets, rows, visits.is_timed[rows], "time")
    days = visits.days[rows]
    if step == "week":
        days -= weekdays(days)
    elif step == "month":
        days = days.astype("datetime64[D]").astype("datetime64[M]").astype("datetime64[D]").view(np.int64)
    return _merged(baskets, rows, customers[rows], visits.times[rows] if step == "basket" else days, days, step)


def by_number(
    baskets: BasketData, numbers: Array, is_numbered: Array, *, are_days: bool, may_be_shared: bool
) -> Histories:
    """The histories of baskets that have customers, and whole numbers that rise with time."""
    baskets, customers = _known_customers(baskets, may_be_shared=may_be_shared)
    rows = np.flatnonzero(customers >= 0)
    baskets, rows = _placed(baskets, rows, is_numbered[rows], "number")
    rows = rows[order_by(customers[rows], np.unique(numbers[rows], return_inverse=True)[1])]
    return _merged(baskets, rows, customers[rows], numbers[rows], numbers[rows] if are_days else None, "basket")


def _known_customers(baskets: BasketData, *, may_be_shared: bool = True) -> tuple[BasketData, Array]:
    """Each row's customer, or -1 where that is nobody or many people; and the baskets with notes on those."""
    written = customers = np.asarray(baskets.customers())
    if n_unknown := np.count_nonzero(written < 0):
        baskets = noted(baskets, Note(f"Left out {counted(int(n_unknown), 'basket')} with no known customer"))
    if may_be_shared and written.max(initial=0) + 1 >= _FEWEST_WITH_SHARED_ACCOUNTS:
        own = persons(baskets)
        customers = written if own is None else own
    if len(shared := written[customers != written]):
        accounts = counted(len(np.unique(shared)), "account")
        baskets = noted(
            baskets, Note(f"Left out {counted(len(shared), 'basket')} of {accounts} that many people share")
        )
    return baskets, customers


def _placed(baskets: BasketData, rows: Array, has_place: Array, lacking: str) -> tuple[BasketData, Array]:
    if n_without := np.count_nonzero(~has_place):
        baskets = noted(baskets, Note(f"Left out {counted(int(n_without), 'basket')} with no {lacking}"))
    return baskets, rows[has_place]


def _merged(
    baskets: BasketData, rows: Array, customers: Array, keys: Array, days: Array | None, step: Step
) -> Histories:
    """Histories from some rows, sorted by customer and key. A customer's rows with one key are one step."""
    begins_history, begins_step = np.ones((2, len(rows) + 1), bool)
    begins_history[1:-1] = customers[1:] != customers[:-1]
    begins_step[1:-1] = begins_history[1:-1] | (keys[1:] != keys[:-1])
    steps, n_items = baskets.sets.take(rows), len(baskets.catalogue)
    if not begins_step.all():
        steps, _ = recode(Sets(steps.offsets[begins_step], steps.codes), np.arange(n_items), n_items)
    return Histories(
        baskets,
        StepLists(np.flatnonzero(begins_history[begins_step]), steps),
        None if days is None else days[begins_step[:-1]],
        Deferred(_customers_at, baskets, rows[begins_history[:-1]]),
        step,
    )


def customer_column(baskets: BasketData) -> str | None:
    return baskets.attributes.customers.get().name if baskets.attributes.customers else None


def _customers_at(baskets: BasketData, rows: Array) -> pl.Series:
    return baskets.column(str(customer_column(baskets))).gather(rows)
