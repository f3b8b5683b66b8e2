"""The columns that describe whole baskets: id, time, customer, weight and those to keep."""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from basketry._util.display import counted
from basketry.data.attributes import AnyNote, BasketAttributes, Deferred
from basketry.data.customer_keys import customer_keys
from basketry.data.notes import Note, Option
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError
from basketry.reading.build.labels import spellings
from basketry.reading.infer.column_names import words
from basketry.reading.infer.probe import count_varied
from basketry.reading.infer.samples import are_flags
from basketry.reading.infer.schema import TableSchema
from basketry.reading.infer.table import Batch
from basketry.reading.options import ReadOptions
from basketry.reading.parse.columns import (
    TEXT,
    Column,
    blanked,
    changes,
    concat,
    is_blank,
    is_text,
    scalar,
    to_arrow,
    to_numpy,
    trimmed,
    whole,
)
from basketry.reading.parse.dates import parse_times
from basketry.reading.parse.numbers import UNKNOWN, as_count, as_weights, column_numbers, numbers

DETAIL_ROLES = ("basket", "customer", "time", "keep", "weight", "status", "leading")
#: What tills and web shops call a customer whom they do not know.
_NOBODY = r"^\s*(walk[- _]?in|guest|anonymous|cash|unknown|no)([- _]?(customer|client|sale|user|checkout|name))?\s*$"


@dataclass
class Details:
    """Cells gathered from each row, or from each run of order lines. They stay as they are until needed."""

    is_text: bool
    tidy: bool
    decimal: str | None
    customer: list[str]  # the column of customers, if there is one
    parts: dict[str, list[pa.Array]] = field(default_factory=dict)
    owners: Array | None = None  # the basket of each run; None where each is a basket of its own
    n_baskets: int = 0

    @classmethod
    def of(cls, schema: TableSchema, options: ReadOptions) -> "Details":
        parts: dict[str, list[pa.Array]] = {name: [] for name in schema.columns(DETAIL_ROLES)}
        return cls(schema.table.is_text, bool(options.tidy), options.decimal, schema.customer, parts)

    def add(self, batch: Batch) -> None:
        for name, cells in batch.items():
            self.parts[name].append(cells)

    def attributes(self, schema: TableSchema, options: ReadOptions) -> BasketAttributes:
        ids = schema.columns(["basket", "customer", "time"])
        columns = {name: Deferred(self._series, name, name in ids) for name in ids + schema.keep}
        customer, time = (self._unless_blank(schema, names) for names in (schema.customer, schema.time))
        return BasketAttributes(
            columns,
            customers=Deferred(self._customers, customer[0]) if customer else None,
            time_column=time[0] if time else None,
            times=Deferred(self._times, time, schema.where("time"), options.date_order) if time else None,
            n_varied={name: Deferred(self._count_varied, name) for name in columns},
        )

    def cancelled(self, schema: TableSchema, ids: Array | None = None) -> Array:
        """Which runs are cancelled. What is written on one line for a whole order holds for all with its id."""
        masks = []
        for name in schema.status:
            codes, values = Column.encode(self._run_cells(name))
            meaning, cells = schema.table.meanings[name], values.to_pylist()
            if meaning == "cancelled at" or (meaning == "cancelled" and are_flags(cells)):
                mask = np.array([as_count(cell) != 0 for cell in cells], bool)[codes]
            else:
                lapsed = words("lapsed") if meaning == "payment" else ()
                mask = np.array([_says_cancelled(cell) or cell in lapsed for cell in cells], bool)[codes]
            if ids is not None and (meaning in ("cancelled at", "payment") or _is_once_an_order(codes, values, ids)):
                mask = np.isin(ids, ids[mask])
            masks.append(mask)
        return np.any(masks, axis=0)

    def filled_cells(self, name: str) -> pa.Array:
        """The cells of a column as text, without the blank ones."""
        cells = self._run_cells(name)
        return cells.filter(to_arrow(~is_blank(cells))).cast(TEXT)

    def weights(self, schema: TableSchema, unwanted: Array) -> Array:
        name, where = schema.weight[0], schema.where("weight")
        if n_varied := self._count_varied(name):
            raise InputError(f"{where} differs between the lines of {counted(n_varied, 'basket')}, so it is no weight.")
        counts = np.zeros(len(unwanted))
        counts[~unwanted] = column_numbers(Column.encode(self._cells(name)).take(~unwanted), where, self.decimal)
        return as_weights(counts, where)

    def notes(self, schema: TableSchema) -> list[AnyNote]:
        return [Deferred(self._varied_note, name) for name in schema.keep]

    def run_ids(self, name: str) -> Column:
        """A code for each run's cell in an id column."""
        parts = (trimmed(cells) if self.is_text else cells for cells in self.parts[name])
        ids = Column.join(map(Column.plain, parts))
        return _one_spelling_each(ids) if name in self.customer else ids

    def _unless_blank(self, schema: TableSchema, names: list[str]) -> list[str]:
        """Exports have a column for the customer whether or not the shop knows any."""
        return [name for name in names if any(schema.table.sample[name]) or not is_blank(self._run_cells(name)).all()]

    def _run_cells(self, name: str) -> pa.Array:
        cells = concat(self.parts[name] or [pa.nulls(0)])
        return trimmed(cells) if self.is_text else cells

    def _cells(self, name: str) -> pa.Array:
        """Each basket's first cell that is not blank."""
        cells = self._run_cells(name)
        blank = is_blank(cells)
        if self.owners is None:
            return blanked(cells, blank)
        filled = np.flatnonzero(~blank)
        first = np.full(self.n_baskets, len(cells))
        np.minimum.at(first, self.owners[filled], filled)
        return cells.take(blanked(to_arrow(first), first == len(cells)))

    def _count_varied(self, name: str) -> int:
        if self.owners is None or len(self.owners) == self.n_baskets or pa.types.is_nested(self._run_cells(name).type):
            return 0
        cells = Column.encode(self._run_cells(name))
        n_varied = count_varied(self.owners, cells.known_codes())
        if not (n_varied and is_text(cells.values)):
            return n_varied
        return count_varied(self.owners, self._as_read(name, cells).known_codes())

    def _as_read(self, name: str, texts: Column) -> Column:
        """A column with one code for all the ways in which a customer, a number or a label is written."""
        if name in self.customer:
            return _one_spelling_each(texts)
        if self.is_text and (parsed := self._numbers(texts.values)) is not None:
            return Column.encode(parsed).take(texts.codes)
        if not self.tidy:
            return texts
        groups, spelt = spellings(texts.values.fill_null(scalar("")), np.ones(len(texts.values)))
        return Column(groups, spelt).take(texts.codes)

    def _varied_note(self, name: str) -> list[Note]:
        if not (n_varied := self._count_varied(name)):
            return []
        return [Note(f'"{name}" differs between the lines of {counted(n_varied, "basket")}; the first is kept')]

    def _series(self, name: str, is_id: bool) -> pl.Series:
        cells = self._cells(name)
        if name in self.customer and is_text(cells):
            cells = _one_spelling_each(Column.encode(cells)).cells().cast(cells.type)
        if is_id or not is_text(cells):
            return pl.Series(name, whole(cells) if is_id else cells)
        codes, values = Column.encode(cells)
        if self.is_text and (parsed := self._numbers(values)) is not None:
            values = parsed
        elif self.tidy:
            groups, spelt = spellings(values.fill_null(to_arrow([""])[0]), np.bincount(codes, minlength=len(values)))
            values = blanked(spelt.take(to_arrow(groups)), is_blank(values))
        return pl.Series(name, Column(codes, values).cells())

    def _numbers(self, texts: pa.Array) -> pa.Array | None:
        """Text as numbers, so that filters can compare them; but not codes such as "007" or "2 B"."""
        if any(re.search(r"^0\d|\d{16}|\d [^\W\d]", text or "") for text in texts.to_pylist()):
            return None
        try:
            parsed = numbers(texts, "", self.decimal)
        except InputError:
            return None
        return None if np.isnan(parsed).all() else whole(to_arrow(parsed))

    def _customers(self, name: str) -> pl.Series:
        codes, values = _one_spelling_each(Column.encode(self._cells(name)))
        unknown = is_blank(values)
        if is_text(values):
            texts = pc.utf8_lower(values)
            is_nobody = pc.match_substring_regex(texts, _NOBODY)
            if self.is_text:
                is_nobody = pc.or_(is_nobody, pc.is_in(texts, to_arrow(list(UNKNOWN))))
            unknown = unknown | to_numpy(pc.and_kleene(is_nobody, pc.is_valid(is_nobody)))
        return pl.Series(name, np.where(unknown, -1, np.cumsum(~unknown) - 1)[codes])

    def _times(self, names: list[str], where: str, order: str | None) -> pl.Series:
        return parse_times(names[0], [self._cells(name) for name in names], where, order)


def _one_spelling_each(customers: Column) -> Column:
    """Where a customer's id is written in two ways, as 17850 and 17850.0, all ids become their keys."""
    if not is_text(customers.values):
        return customers
    keys = Column.encode(customer_keys(customers.values))
    return customers if len(keys.values) == len(customers.values) else keys.take(customers.codes)


def _is_once_an_order(codes: Array, statuses: pa.Array, ids: Array) -> bool:
    """Whether every order has a status on its first line and no other. That of a line is mostly blank, or never."""
    is_blank_status = is_blank(statuses)
    if not is_blank_status.any() or all(map(_says_cancelled, statuses.filter(to_arrow(~is_blank_status)).to_pylist())):
        return False
    return bool(np.array_equal(~is_blank_status[codes], changes(to_arrow(ids))))


def _says_cancelled(status: object) -> bool:
    text = str(status).strip().lower()
    parts = set(re.split(r"[-\s_,.:;/()]+", text))
    return text in words("unpaid") or (parts.isdisjoint(words("partly")) and not parts.isdisjoint(words("cancelled")))


def cancelled_note(schema: TableSchema, how_many: str) -> Note:
    advice = ("To count those too, pass ", Option.of_columns("keep", schema.status), ".")
    return Note(f"Left out {how_many} of cancelled or refunded orders", advice=advice)
