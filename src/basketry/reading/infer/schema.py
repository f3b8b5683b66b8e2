"""How a table is to be read: its layout, and what each of its columns is for."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from basketry._util.display import listed
from basketry.data.bins import Bins
from basketry.data.notes import Note, Option
from basketry.errors import InputError, SettingError
from basketry.reading.infer.column_names import heading_key
from basketry.reading.infer.table import Table
from basketry.reading.options import LINE_ROLES, ROLES, ReadOptions

ALL_ROLES = (*ROLES, "described", "category", "currency", "status", "leading")
_MOST_COLUMNS = {role: 1 for role in (*LINE_ROLES, "customer", "weight") if role != "label"} | {"time": 2}
_LAYOUT_WORDS = {
    "lists": "a basket a row",
    "lines": "order lines",
    "onehot": "a one-hot table, an item a column",
    "table": "a table of categories",
}


@dataclass
class TableSchema:
    """How to read a table. Each role has a list of columns, which is empty if it has none."""

    table: Table
    layout: str = "lists"
    basket: list[str] = field(default_factory=list)
    item: list[str] = field(default_factory=list)
    label: list[str] = field(default_factory=list)
    quantity: list[str] = field(default_factory=list)
    price: list[str] = field(default_factory=list)
    amount: list[str] = field(default_factory=list)
    cost: list[str] = field(default_factory=list)
    time: list[str] = field(default_factory=list)
    customer: list[str] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)
    weight: list[str] = field(default_factory=list)
    described: list[str] = field(default_factory=list)  # names for the items, where `label` is not to be used
    category: list[str] = field(default_factory=list)  # of order lines: the groups that the item is in
    currency: list[str] = field(default_factory=list)  # of order lines: what their money is in
    status: list[str] = field(default_factory=list)  # says which orders were cancelled
    leading: list[str] = field(default_factory=list)  # the id or date before each list, in a file with no header
    listed: list[str] = field(default_factory=list)  # of lists: their columns, where the table loads them as one
    passed_over: list[str] = field(default_factory=list)  # of a one-hot table: what proved to be no item
    size: str | None = None  # the last of `leading`, if it counts each row's items
    split: str | None = None  # what separates items that share a cell
    bins: dict[str, Bins | bool] = field(default_factory=dict)  # once a table is read; False for categories
    notes: list[Note] = field(default_factory=list)
    given: frozenset[str] = frozenset()  # the roles whose columns the user named
    turned_off: frozenset[str] = frozenset()  # "time" and "customer", if the user's own baskets may span several

    @classmethod
    def of_options(cls, table: Table, options: ReadOptions) -> "TableSchema":
        """A schema with only the columns that the options name."""
        schema = cls(table, given=frozenset(role for role in ROLES if options.columns(role)))
        if "basket" in schema.given:
            schema.turned_off = frozenset(role for role in ("time", "customer") if getattr(options, role) is False)
        for role in ROLES:
            setattr(schema, role, names := [find_column(table, name, role) for name in options.columns(role)])
            if len(names) > _MOST_COLUMNS.get(role, len(names)):
                raise SettingError(f"Too many columns for {role}: {listed(names)}.")
        return schema

    def as_given(self) -> "TableSchema":
        """The schema again, with only the columns that the user named."""
        columns = {role: getattr(self, role) for role in self.given}
        return TableSchema(self.table, given=self.given, turned_off=self.turned_off, **columns)

    def columns(self, roles: Iterable[str] = ALL_ROLES) -> list[str]:
        return list(dict.fromkeys(name for role in roles for name in getattr(self, role)))

    def free(self, *meanings: str | None) -> list[str]:
        """The columns that have no role yet; if meanings are given, those with such names."""
        taken, found = set(self.columns()), self.table.meanings.items()
        return [name for name, meaning in found if name not in taken and (not meanings or meaning in meanings)]

    def unused(self) -> list[str]:
        """The columns that gave nothing to the baskets, once they are read."""
        return self.passed_over + [name for name in self.free() if name not in self.listed]

    def named(self, meaning: str) -> list[str]:
        """The columns with such a name that are not items, whatever other role they have."""
        return [name for name, found in self.table.meanings.items() if found == meaning and name not in self.item]

    def witnesses(self, role: str) -> list[str]:
        """The column of each basket's "time" or "customer", if there is one, whether or not it is to be read."""
        if role in self.turned_off:
            return []
        usual = self.named("customer") if role == "customer" else self.named("date") or self.named("clock")
        return (getattr(self, role) or usual)[:1]

    def where(self, role: str) -> str:
        return f'Column "{getattr(self, role)[0]}" of {self.table.name}'

    def describe(self) -> Note:
        shown = ROLES if self.layout == "lines" else ("basket", "time", "customer", "weight")
        used = tuple(Option.of_columns(role, getattr(self, role)) for role in shown if getattr(self, role))
        export = f" from {self.table.export}" if self.table.export else ""
        return Note(f"Read as {_LAYOUT_WORDS[self.layout]}{export}", options=used)


def find_column(table: Table, wanted: Any, role: str) -> str:
    """The column that a name, in any spelling, or a position stands for."""
    if isinstance(wanted, str) and wanted in table.headings and list(table.headings.values()).count(wanted) < 2:
        return wanted
    matches = [name for name, heading in table.headings.items() if heading_key(heading) == heading_key(wanted)]
    if len(matches) == 1:
        return matches[0]
    if not matches and isinstance(wanted, int) and 0 <= wanted < len(table.columns):
        return table.columns[wanted]
    problem = "More than one column is called" if matches else "No column"
    raise InputError(
        f"{problem} {listed([wanted])} in {table.name} (given as {role}). Its columns: {listed(table.columns)}."
    )
