"""What the user is told when the values speak against a reading, or when there is no telling which is right."""

import contextlib
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from basketry._util.display import counted, listed, printable
from basketry.data.notes import Note, Option, as_keyword, spelt
from basketry.errors import InputError
from basketry.reading.infer import check, samples
from basketry.reading.infer.advice import Advice, advise
from basketry.reading.infer.probe import Probe, steps
from basketry.reading.infer.schema import TableSchema
from basketry.reading.infer.table import Table

#: An error shows so many columns, and so many characters of a name and of a cell. That keeps it under 3,000 in all.
_SHOWN_COLUMNS, _NAME_WIDTH, _CELL_WIDTH = 20, 28, 18
#: The most characters of a source's name or a reason, and of a column's name in advice, which cannot be cut.
_TEXT_WIDTH, _LONGEST_NAME = 300, 80
#: Fewer lines than this may each have an id of their own by chance.
_FEW_LINES = 20
LINE_EACH_ADVICE = ("Check that it identifies baskets.",)
_LAYOUTS = (
    *("Otherwise pass ", Option("layout", "lists"), " (a row lists the items of a basket), "),
    *(Option("layout", "onehot"), " (a column for each item) or "),
    *(Option("layout", "table"), " (columns of categories and numbers)."),
)


class ColumnSummary(NamedTuple):
    name: str
    meaning: str | None  # what its heading says that it holds
    n_different: int
    examples: str  # two short cells


@dataclass
class Question:
    """What someone needs to know to choose a table's columns."""

    problem: str
    columns: list[ColumnSummary]
    n_columns: int  # of which `columns` are the likeliest
    n_rows: int  # that were looked at
    advice: Advice | None
    otherwise: tuple[str | Option, ...]  # the ways out besides naming other columns

    def table(self, columns: Sequence[ColumnSummary] | None = None) -> list[str]:
        """A line for each column, under one of headings."""
        rows = [("column", "values", "examples")]
        for column in self.columns if columns is None else columns:
            rows.append((f'"{shortened(column.name, _NAME_WIDTH)}"', f"{column.n_different:,}", column.examples))
        width = max(len(name) for name, _, _ in rows)
        return [f"{name:{width}}  {n_different:>6}  {examples}".rstrip() for name, n_different, examples in rows]

    def text(self, spell: Callable[[Option], str] = as_keyword) -> str:
        advised = [*self.advice.basket, self.advice.item] if self.advice else []
        likeliest = sorted(self.columns, key=lambda column: (column.name not in advised, not column.meaning))
        shown = [column for column in self.columns if column in likeliest[:_SHOWN_COLUMNS]]
        lines = [self.problem, f"Its columns, in the first {counted(self.n_rows, 'row')}:"]
        lines += [f"  {line}" for line in self.table(shown)]
        if self.n_columns > len(shown):
            lines.append(f"  and {self.n_columns - len(shown):,} more")
        example: tuple[str | Option, ...] = (Option("basket"), " and ", Option("item"))
        if self.advice:
            example = (
                "as in ",
                Option.of_columns("basket", self.advice.basket),
                ", ",
                Option("item", self.advice.item),
            )
        naming = ("If its rows belong to orders, name the columns, ", *example, ". Several can make up the basket.")
        return "\n".join([*lines, spelt(naming, spell), spelt(self.otherwise, spell)])


class UnclearColumns(InputError):
    """The reader cannot tell which columns hold the baskets and items. On a terminal, the command asks."""

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self.question = question

    def __str__(self) -> str:
        return self.question.text()


def unclear(
    schemas: list[TableSchema], reason: str | None = None, otherwise: tuple[str | Option, ...] = _LAYOUTS
) -> UnclearColumns:
    """An error that shows the columns, and suggests a reading if one passes the check."""
    table = schemas[0].table
    meant = sorted(table.columns, key=lambda name: not table.meanings[name])[: 2 * check.MOST_COLUMNS]
    names = [name for name in table.columns if name in meant]
    single = [name for name in names if not any(map(samples.is_nested, table.sample[name]))]
    probe = _first_rows(table, single)
    advice = None
    with contextlib.suppress(InputError):  # A fault further down the table is for the next try to report.
        advice = advise([schema.as_given() for schema in schemas], probe, single)
    if advice and max(map(len, [*advice.basket, advice.item])) > _LONGEST_NAME:
        advice = None
    columns = []
    for name in names:
        cells = table.sample[name]
        n_different = len(set(probe.codes(name).tolist()) - {-1}) if name in single else samples.count_distinct(cells)
        columns.append(ColumnSummary(name, table.meanings[name], n_different, _examples(cells)))
    problem = f"Cannot tell how {shortened(table.name, _LONGEST_NAME)} holds its baskets"
    problem += f": {shortened(reason, _TEXT_WIDTH)}." if reason else "."
    return UnclearColumns(Question(problem, columns, len(table.columns), probe.n_rows, advice, otherwise))


def judge(schemas: list[TableSchema], ids: check.Ids) -> list[Note]:
    """Refuse a reading that fails the check. If the user named the columns that are at fault, return warnings."""
    schema, faults = schemas[0], check.faults_in_table(schemas, ids)
    for fault in faults:
        if schema.given.isdisjoint(fault.roles):
            insisting = Option.of_columns(fault.roles[0], getattr(schema, fault.roles[0]))
            raise unclear(schemas, fault.fact, ("To read it that way all the same, pass ", insisting, "."))
    if not faults and schema.layout == "lines" and 1 < len(ids.baskets.values) == ids.n_lines:
        return [_line_each(schemas, ids.n_lines)]
    return [_warning(schema, fault) for fault in faults[:1]]


def shortened(value: Any, width: int) -> str:
    text = printable(str(value)[: width + 1])
    return text if len(text) <= width else text[: width - 3] + "..."


def _warning(schema: TableSchema, fault: check.Fault) -> Note:
    advice: tuple[str | Option, ...] = ("Check ", Option(fault.roles[0]), ".")
    if fault.witness:
        joined = Option("basket", [fault.witness, *schema.basket])
        advice = ("If its ids start again, pass ", joined, ".")
        for role in ("time", "customer"):
            if fault.witness in schema.witnesses(role):
                advice += (" If such baskets are meant, pass ", Option(role, False), ".")
    return Note(f"This reading of {schema.table.name} looks wrong: {fault.fact}", advice=advice, is_warning=True)


def _line_each(schemas: list[TableSchema], n_lines: int) -> Note:
    """A shop may sell one item an order. But the id may also number the lines, or the table may count items."""
    schema = schemas[0]
    fact = f"two lines share a value of {listed(schema.basket)}"
    if "basket" not in schema.given:
        if schema.table.meanings[schema.basket[0]] == "index" and samples.is_wordy(
            schema.table.sample[schema.basket[0]]
        ):
            raise unclear(schemas, f"no {fact}, so these look like totals by item and not like baskets")
        if n_lines >= _FEW_LINES and schema.free(None, "index"):
            error = unclear(schemas, f"no {fact}")
            if (advice := error.question.advice) and not any(
                schema.table.meanings[n] == "customer" for n in advice.basket
            ):
                raise error
    return Note(f"No {fact}", advice=LINE_EACH_ADVICE)


def _first_rows(table: Table, names: list[str]) -> Probe:
    with contextlib.suppress(InputError):  # Rows that are ragged, or cells of mixed types, still have a sample.
        batches = steps(table, {name: name for name in names}, check.PROBE_ROWS) if names else ()
        for batch in itertools.islice(batches, 1):
            return Probe.of_batches([batch])
    return Probe.of_sample(table)


def _examples(cells: samples.Cells) -> str:
    different = dict.fromkeys(shortened(cell, _CELL_WIDTH) for cell in samples.known(cells))
    return listed(list(different)[:2])
