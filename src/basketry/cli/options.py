"""The options that several commands share."""

import dataclasses
import glob
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from basketry.cli.terminal import as_flags, once, tell
from basketry.errors import OutputError

if TYPE_CHECKING:
    import polars as pl

    from basketry.data.baskets import Baskets
    from basketry.data.catalogue import Catalogue
    from basketry.results.base import Patterns

File = Annotated[
    list[str],
    Parameter(name="FILE", allow_leading_hyphen=False, help="The data: files, a glob, or - for standard input."),
]

_SEARCH, _OUTPUT, READING = (Group.create_ordered(name) for name in ("Search", "Output", "Reading"))


def given(options: Any) -> dict[str, Any]:
    """The options that were set, as keyword arguments."""
    return {name: value for name, value in dataclasses.asdict(options).items() if value is not None}


@Parameter(name="*", group=_SEARCH)
@dataclasses.dataclass(frozen=True, kw_only=True)
class Frequency:
    min_support: float | None = None
    """The least share of the baskets, such as 0.01."""
    min_count: int | None = None
    """The least number of baskets."""


@Parameter(name="*", group=_SEARCH)
@dataclasses.dataclass(frozen=True, kw_only=True)
class Search(Frequency):
    top: int | None = None
    """Choose the threshold that gives this many results. With no threshold, there are about 1000."""
    max_len: int | None = None
    """The most items in an itemset or a rule."""
    max_memory: str | None = None
    """Refuse a result that is larger than this, such as 500MB."""
    n_jobs: int | None = None
    """Threads to use; by default, one for each core."""
    progress: Annotated[bool | None, Parameter(negative="--no-progress")] = None
    """Show a bar during long work; by default, on a terminal."""

    def arguments(self) -> dict[str, Any]:
        return {"progress": sys.stderr.isatty(), **given(self)}


@Parameter(name="*", group=_OUTPUT)
@dataclasses.dataclass(frozen=True, kw_only=True)
class Output:
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None
    """Write every row to a .csv, .parquet, .jsonl or .xlsx file."""
    rows: int = 20
    """How many rows a terminal shows."""
    flat: bool = False
    """Put no list in any cell, and add the items' ids and categories. For spreadsheets and BI tools."""

    def limit(self, n: int | None, usual: int) -> int | None:
        """The number of rows to find. Unless one was given, a file gets them all."""
        return usual if n is None and self.output is None else n

    def check(self, inputs: list[str]) -> None:
        """Refuse an unusable output before any work is done."""
        from basketry._util.validation import check_whole
        from basketry.results.export import TABLE_FORMATS

        check_whole("--rows", self.rows)
        if self.output is not None:
            check_output(self.output, inputs, TABLE_FORMATS)

    def deliver_results(
        self, results: "Patterns[Any, Any]", by: list[str] | None, columns: list[str] | None = None, *, ids: bool
    ) -> None:
        """Deliver some columns of a result, by default the usual ones, and those that it is sorted by."""
        from basketry.patterns.ordering import with_sort_columns
        from basketry.patterns.table import frame
        from basketry.results.base import table_of

        tell(as_flags(results.summary()))
        if self.output is not None and self.output.suffix.lower() == ".parquet" and not self.flat:
            results.top(None, by).save(self.output)
            return
        best = table_of(results.top(self.rows if self.is_shown else None, by))
        columns = columns or best.usual_columns()
        table = frame(best, with_sort_columns(best, columns) if by else columns, ids=ids)
        self._send(table, best.metadata.catalogue, len(results))

    def deliver(self, frame: "pl.DataFrame", baskets: "Baskets | None" = None) -> None:
        """Deliver the table of an analysis. The baskets describe its items, for --flat."""
        from basketry.data.baskets import data_of
        from basketry.data.relabelling import described

        catalogue = described(data_of(baskets)).catalogue if self.flat and baskets is not None else None
        self._send(frame, catalogue, len(frame))

    def _send(self, frame: "pl.DataFrame", catalogue: "Catalogue | None", n_rows: int) -> None:
        """Write a table to the file, or show its first rows on a terminal, or else print it as CSV."""
        from basketry._util import display
        from basketry.results import export
        from basketry.results.flat import flattened

        frame = flattened(frame, catalogue) if self.flat else frame
        if self.output is not None:
            export.write_table(frame, self.output)
        elif not self.is_shown:
            export.write_csv(frame, sys.stdout.buffer, may_reach_terminal=True)
        elif len(frame):
            from rich.console import Console

            console = Console()
            console.print(display.rich_table(frame.head(self.rows), narrow=console.width < 120))
            if (n_more := n_rows - self.rows) > 0:
                tell(f"and {n_more:,} more: show them with --rows, or write them all with -o FILE")

    @property
    def is_shown(self) -> bool:
        return self.output is None and sys.stdout.isatty()


Ids = Annotated[bool, Parameter(group=_OUTPUT, help="Show items by id rather than by the name from --label.")]
By = Annotated[
    list[str] | None,
    Parameter(group=_OUTPUT, help="The columns or measures to sort by, such as confidence,lift or length:asc."),
]
N = Annotated[
    int | None,
    Parameter(name=["--n", "-n"], help="The most rows to find. Without it, -o writes every row."),
]
About = Annotated[
    list[str] | None, Parameter(help="A product or category that each finding must involve. Repeat it for several.")
]
Alpha = Annotated[float, Parameter(help="The share of the findings that may be chance.")]
Measures = Annotated[
    list[str] | None, Parameter(group=_OUTPUT, help='Further measures, such as sales,margin, or "all".')
]
KeepFees = Annotated[bool, Parameter(help="Treat items named like charges, such as postage, as products.")]
MaxMemory = Annotated[str | None, Parameter(help="The most memory that the pairs may take, such as 500MB.")]
NJobs = Annotated[int | None, Parameter(help="Threads to use; by default, one for each core.")]
OwnSearch = Parameter(group=_SEARCH)
OwnOutput = Parameter(group=_OUTPUT)


def listed_names(flags: list[str] | None) -> list[str]:
    """The names in a flag that can be repeated, and that can hold several with commas between them."""
    return [name.strip() for names in flags or [] for name in names.split(",")]


def check_output(output: Path, inputs: list[str], formats: tuple[str, ...]) -> None:
    from basketry.results.export import format_of

    format_of(output, formats)
    if not output.absolute().parent.is_dir():
        raise OutputError(f"Cannot write {output}: there is no folder {output.parent}.")
    for name in inputs if output.exists() else []:
        pattern = "/dev/stdin" if name == "-" else str(Path(name).expanduser())
        for path in (pattern, *glob.glob(pattern, recursive=True)):  # noqa: PTH207
            if Path(path).exists() and output.samefile(path):
                raise OutputError(f"{output} is this command's input. Choose another name for the output.")


def tell_limits(findings: "pl.DataFrame", baskets: "Baskets", alpha: float) -> None:
    """Say what the tests behind some pairs do not promise."""
    from basketry._util.statistics import may_be_chance
    from basketry.data.baskets import data_of

    if len(findings):
        tell(f"Of these findings, {may_be_chance(alpha)}.")
    if len(findings) and not data_of(baskets).attributes.times:
        tell("Note: There are no dates, so seasons are not allowed for. If the data has them, name them with --time.")


def announce_compiling() -> None:
    from basketry.engine.runtime import jit

    if sys.stderr.isatty() and not jit.compile_listeners:
        jit.compile_listeners.append(once("Compiling for this machine. That takes some seconds, the first time only."))
