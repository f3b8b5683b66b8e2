"""Going through the batches of one table or several."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from basketry._util.display import listed
from basketry.engine.runtime.threads import available_cores, in_threads
from basketry.errors import InputError
from basketry.reading.infer.schema import ALL_ROLES, TableSchema
from basketry.reading.infer.table import Batch, BatchLoader
from basketry.reading.options import LINE_ROLES, ReadOptions
from basketry.reading.parse.cells import TIMES

Result = TypeVar("Result")

#: Each thread holds a batch of up to some tens of megabytes, so their number is capped.
_MOST_THREADS = 8


def threads_for(options: ReadOptions) -> int:
    return min(options.n_threads or available_cores(), _MOST_THREADS)


def scan(
    schemas: list[TableSchema],
    work: Callable[[Batch, TableSchema], Result],
    receive: Callable[[Result], None],
    n_threads: int,
) -> None:
    """Call `work` on each batch of the schemas' columns, in threads, and pass the results to `receive` in order."""

    def loaders() -> Iterator[tuple[BatchLoader, TableSchema]]:
        for schema in schemas:
            repetitive = schema.columns(["item", "described", "category", "currency", *LINE_ROLES])
            coded = set(repetitive) - set(schema.columns(["basket", "keep"]))
            yield from ((load, schema) for load in schema.table.loads(schema.columns(), coded))

    def run(part: tuple[BatchLoader, TableSchema]) -> Result:
        load, schema = part
        return work(load(), schema)

    in_threads(run, loaders(), n_threads, receive=receive)


def check_alike(schemas: list[TableSchema]) -> None:
    """Files are read together only if the same roles are filled in each."""
    for schema in schemas[1:]:
        if _shape(schema) != _shape(schemas[0]):
            first, other = (f"{each.table.name} ({listed(each.table.columns, 12)})" for each in (schemas[0], schema))
            raise InputError(f"Cannot read {first} together with {other}: their layouts or columns differ.")


def _shape(schema: TableSchema) -> list[object]:
    sizes = [len(getattr(schema, role)) for role in ALL_ROLES if role not in ("item", "currency", "cost")]
    return [schema.layout, schema.table.is_text, schema.split == TIMES, *sizes]
