"""Going through the batches of one table or several."""

import functools
from collections.abc import Callable, Iterator
from typing import TypeVar

from basketry.display import listed
from basketry.errors import InputError
from basketry.reading.options import ROLES
from basketry.reading.plans import Plan
from basketry.reading.tables import Batch, Load, in_order

Result = TypeVar("Result")


def scan(plans: list[Plan], work: Callable[[Batch, Plan], Result]) -> Iterator[Result]:
    """`work` on each batch, in order and on all cores. It gets the columns of the plan, and the plan."""

    def run(load: Load, plan: Plan) -> Result:
        return work(load(), plan)

    def jobs() -> Iterator[Callable[[], Result]]:
        for plan in plans:
            coded = set(plan.columns(["item", "label", "described", "quantity", "price"])) - set(
                plan.columns(["basket", "keep"])
            )
            for load in plan.table.loads(plan.columns(), coded):
                yield functools.partial(run, load, plan)

    return in_order(jobs())


def check_alike(plans: list[Plan]) -> None:
    """Files are read together only if the same roles are filled in each."""
    for plan in plans[1:]:
        if _shape(plan) != _shape(plans[0]):
            first, other = (f"{each.table.name} ({listed(each.table.columns, 12)})" for each in (plans[0], plan))
            raise InputError(f"Cannot read {first} together with {other}: their layouts or columns differ.")


def _shape(plan: Plan) -> list[object]:
    return [
        plan.layout,
        plan.table.is_text,
        *(len(getattr(plan, role)) for role in (*ROLES, "described") if role != "item"),
    ]
