"""Tables with no list in any cell, for spreadsheets and BI tools."""

from collections.abc import Callable

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from basketry.data.catalogue import COLUMN_LEVEL, Catalogue

#: The columns, of all results and analyses, that hold items.
_ITEM_COLUMNS = ("items", "antecedent", "consequent", "steps", "first", "second", "item", "partner")
_BETWEEN_ITEMS, _BETWEEN_STEPS = " + ", " → "

Mapper = Callable[[pl.Series], pl.Series]


def flattened(frame: pl.DataFrame, catalogue: Catalogue | None = None) -> pl.DataFrame:
    """A table with each list as one text. With a catalogue, items also get columns of their ids and categories."""
    columns: dict[str, pl.Series] = {}
    for column in frame:
        columns[column.name] = _as_text(column, lambda labels: labels)
        if catalogue is not None and column.name in _ITEM_COLUMNS:
            for suffix, by_code in _descriptions(catalogue).items():
                if (name := f"{column.name}_{suffix}") not in frame.columns:
                    columns[name] = _as_text(column, _looking_up(catalogue, by_code))
    return pl.DataFrame(columns)


def _descriptions(catalogue: Catalogue) -> dict[str, pl.Series]:
    levels = {level: catalogue.categories_at(level) for level in catalogue.categories if level != COLUMN_LEVEL}
    return {"id": catalogue.ids} | levels if catalogue.has_ids else levels


def _looking_up(catalogue: Catalogue, by_code: pl.Series) -> Mapper:
    def look_up(labels: pl.Series) -> pl.Series:
        known = labels.drop_nulls().unique()
        codes = pl.Series([catalogue.find(label) for label in known], dtype=pl.UInt32)
        return by_code.gather(labels.replace_strict(known, codes, default=None, return_dtype=pl.UInt32))

    return look_up


def _as_text(cells: pl.Series, mapper: Mapper) -> pl.Series:
    """The cells with their labels mapped and their lists joined. A set of items has each category once."""
    if not isinstance(cells.dtype, pl.List):
        return mapper(cells)
    lists = cells.rechunk().to_arrow()
    members = _as_text(pl.Series(lists.flatten()), mapper).cast(pl.String)
    offsets = pc.subtract(lists.offsets, lists.offsets[0])
    texts = pl.Series(pa.LargeListArray.from_arrays(offsets, members.to_arrow())).list.drop_nulls()
    if isinstance(cells.dtype.inner, pl.List):
        return texts.list.join(_BETWEEN_STEPS).replace("", None)
    return texts.list.unique(maintain_order=True).list.join(_BETWEEN_ITEMS).replace("", None)
