"""Which rows make up one basket, where equal ids alone do not settle it."""

import numpy as np
import pyarrow as pa

from basketry._util.display import listed
from basketry.data.notes import Option
from basketry.engine.arrays.sets import Array
from basketry.reading.infer import samples
from basketry.reading.infer.check import read_steps
from basketry.reading.infer.probe import count_varied
from basketry.reading.infer.question import unclear
from basketry.reading.infer.schema import TableSchema
from basketry.reading.infer.table import BATCH_ROWS
from basketry.reading.parse.columns import Column, concat, is_blank
from basketry.reading.parse.dates import day_codes
from basketry.reading.parse.numbers import as_count

#: Merged cells leave blanks under at least this share of the ids. Fewer blanks are ids that were lost.
_SHARE_MERGED = 0.1


def filled_down(schemas: list[TableSchema], ids: Column, offsets: Array, *, may_ask: bool) -> Column | None:
    """The ids of runs of lines, if each is written on only the first line of its order, as merged cells leave it.

    No line may then differ from its order in day, shop or customer, nor in a column to the left of the id.
    """
    schema, blank = schemas[0], ids.blanks()
    n_named = np.count_nonzero(~blank)
    if not blank.any() or blank[0] or np.count_nonzero(blank[1:] & ~blank[:-1]) < max(2, _SHARE_MERGED * n_named):
        return None
    if np.diff(offsets)[~blank].max() > 1 or len(np.unique(ids.codes[~blank])) < n_named:
        return None
    witnesses = schema.witnesses("time") + schema.named("place") + schema.witnesses("customer")
    after = schema.table.columns_after(schema.basket[0])
    left = [name for name in schema.free(None, "basket", "kind") if name not in after]
    names = witnesses + [name for name in left if not samples.are_distinct(schema.table.sample[name])]
    names = [name for name in names if not samples.hold_collections(schema.table.sample[name])]
    batches = list(read_steps(schemas, names, BATCH_ROWS))
    written, *others = (concat([batch[name] for batch in batches]) for name in [*schema.basket, *names])
    varied = _first_varied(schema, np.cumsum(~is_blank(written)), dict(zip(names, others, strict=True)))
    if varied and may_ask and varied not in witnesses:
        otherwise = ("To leave those lines out, pass ", Option.of_columns("basket", schema.basket), ".")
        raise unclear(schemas, f"{listed(schema.basket)} is blank on many lines", otherwise)
    if varied:
        return None
    return ids.take(np.maximum.accumulate(np.where(blank, 0, np.arange(len(blank))))).compact()


def rows_belong_together(schema: TableSchema, ids: Column, owners: Column, lengths: Array) -> bool:
    """Whether rows that share an id are one basket, in a column that was recognised and not named."""
    meaning = schema.table.meanings[schema.basket[0]]
    if schema.layout == "table" or meaning in ("customer", "date", "clock"):
        return False
    sizes = list(map(as_count, ids.values.to_pylist())) if 1 < len(ids.values) <= lengths.max() else []
    if sizes and np.array_equal(np.array(sizes, float)[ids.codes], lengths):  # The column counts each row's items.
        return False
    if meaning == "index":  # Row numbers come again where tables were joined, but not next to each other.
        return _count_runs(owners) == len(owners.values)
    return (meaning == "basket" and len(schema.table.index) < 2) or lengths.max() <= 1


def _count_runs(ids: Column) -> int:
    return int(np.count_nonzero(ids.codes[1:] != ids.codes[:-1])) + 1


def _first_varied(schema: TableSchema, owners: Array, columns: dict[str, pa.Array]) -> str | None:
    """The first column that differs between the rows of some owner. A day's moments count as one."""
    for name, cells in columns.items():
        is_time = name in schema.witnesses("time")
        if count_varied(owners, day_codes(cells) if is_time else Column.encode(cells).known_codes()):
            return name
    return None
