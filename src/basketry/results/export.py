"""Writing tables to files: whole or not at all, and with users' text kept as text."""

import contextlib
import io
import json
import math
import os
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import polars as pl

from basketry._util.display import UNPRINTABLE, cell_text, printable
from basketry._util.forks import require_polars_threads
from basketry.errors import OutputError, SettingError

PathLike = str | os.PathLike[str]

TABLE_FORMATS = (".csv", ".parquet", ".jsonl", ".xlsx")

_ROWS_PER_WRITE = 1 << 17
_SHEET_ROWS, _CELL_CHARACTERS = 1_048_575, 32_767
# Spreadsheets run a CSV cell that starts like this, unless it is a plain number.
_FORMULA, _NUMBER = r"^\s*[=+@-]|^[\t\r]", r"^[+-]?\d+(\.\d+)?$"
#: A column of money has one of these words in its name, and amounts above 1, which a share or a p-value never has.
_MONEY_NAME = re.compile(r"(^|_)(value|money|revenue|sales|margin|cost|worth|amount|price|spend)(_|$)")
#: Enough for any currency and for unit prices in fractions of a cent, and far above the errors of summing floats.
_MONEY_DECIMALS = 4
#: JSON escapes the characters below a space by itself. These are the others that a terminal might act on.
_JSON_ESCAPES = {character: f"\\u{ord(character):04x}" for character in UNPRINTABLE if character > " "}
_TEXT_ESCAPES = {character: printable(character) for character in UNPRINTABLE if character not in "\t\n"}


def file_name(path: PathLike) -> str:
    if not isinstance(path, str | os.PathLike):
        raise SettingError(f"Give the path of a file, not {path!r:.60}.")
    return os.fspath(path)


def format_of(path: PathLike, formats: Sequence[str] = TABLE_FORMATS) -> str:
    suffix = Path(file_name(path)).suffix.lower()
    if suffix not in formats:
        raise OutputError(
            f"Cannot tell what to write to {os.fspath(path)}. End the name in one of {', '.join(formats)}."
        )
    return suffix


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` only once it is complete."""
    target = Path(path).expanduser().resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError("it is read-only")
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OutputError(f"Cannot write {os.fspath(path)}: {error.strerror or error}.") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_table(frame: pl.DataFrame, path: PathLike) -> None:
    """Write a table in the format that the path's ending names."""
    require_polars_threads("Exporting a table")
    suffix = format_of(path)
    with replacing(path) as file:
        if suffix == ".csv":
            write_csv(frame, file)
        elif suffix == ".xlsx":
            with new_workbook(file) as workbook:
                add_sheet(workbook, "Results", frame)
        elif suffix == ".jsonl":
            _write_json_lines(frame, file)
        else:
            packed = io.BytesIO()
            frame.write_parquet(packed)
            file.write(packed.getbuffer())


def write_csv(frame: pl.DataFrame, file: IO[bytes], *, may_reach_terminal: bool = False) -> None:
    """UTF-8 CSV. A list is a JSON array, and text that a spreadsheet would run gets an apostrophe before it.

    With `may_reach_terminal`, as for a pipe, the control characters in text are spelled out.
    """
    require_polars_threads("Exporting a table")
    cells = []
    for name, dtype in frame.schema.items():
        cell = pl.col(name)
        if dtype == pl.List:
            cell = _as_json(cell).str.replace_many(_JSON_ESCAPES) if may_reach_terminal else _as_json(cell)
        elif dtype in (pl.String, pl.Enum, pl.Categorical):
            cell = cell.cast(pl.String).str.replace_many(_TEXT_ESCAPES) if may_reach_terminal else cell.cast(pl.String)
            cell = pl.when(cell.str.contains(_FORMULA) & ~cell.str.contains(_NUMBER)).then("'" + cell).otherwise(cell)
        elif dtype.is_float() and _MONEY_NAME.search(name) and (frame[name].abs() > 1).any():
            cell = cell.round(_MONEY_DECIMALS)
        cells.append(cell.alias(name))
    for start in range(0, max(1, len(frame)), _ROWS_PER_WRITE):
        text = io.BytesIO()
        frame.slice(start, _ROWS_PER_WRITE).select(cells).write_csv(text, include_header=start == 0)
        file.write(text.getbuffer())


def _write_json_lines(frame: pl.DataFrame, file: IO[bytes]) -> None:
    """JSON has no infinite number and Polars would write null, so those are the texts "Infinity" and "-Infinity"."""
    fields = []
    for name, dtype in frame.schema.items():
        cell = pl.col(name)
        value = _as_json(cell)
        if dtype.is_float():
            infinite = pl.when(cell > 0).then(pl.lit('"Infinity"')).otherwise(pl.lit('"-Infinity"'))
            value = pl.when(cell.is_infinite()).then(infinite).otherwise(value)
        fields.append(pl.lit(f"{json.dumps(name)}:") + value)
    line = "{" + pl.concat_str(fields, separator=",") + "}"
    for rows in frame.iter_slices(_ROWS_PER_WRITE):
        has_infinite = any(column.is_infinite().any() for column in rows if column.dtype.is_float())
        # Polars' own writer is several times as fast as joining the fields.
        text = rows.select(line).write_csv(include_header=False, quote_style="never") if has_infinite else None
        file.write((text or rows.write_ndjson()).encode())


def _as_json(cell: pl.Expr) -> pl.Expr:
    return pl.struct(_=cell).struct.json_encode().str.strip_prefix('{"_":').str.strip_suffix("}")


@contextlib.contextmanager
def new_workbook(file: IO[bytes]) -> Iterator[Any]:
    import xlsxwriter

    packed = io.BytesIO()
    workbook = xlsxwriter.Workbook(packed, {"in_memory": True})
    yield workbook
    workbook.close()
    file.write(packed.getbuffer())


def add_sheet(workbook: Any, title: str, frame: pl.DataFrame, number_formats: Mapping[str, str] | None = None) -> Any:
    """A sheet that holds a table, with a frozen header and a filter."""
    if len(frame) > _SHEET_ROWS:
        raise OutputError(
            f"A worksheet holds {_SHEET_ROWS:,} rows, and there are {len(frame):,}. Write .parquet or .csv."
        )
    sheet, bold = workbook.add_worksheet(title), workbook.add_format({"bold": True, "bottom": 1})
    for column, values in enumerate(frame):
        pattern = (number_formats or {}).get(values.name)
        style = workbook.add_format({"num_format": pattern}) if pattern else None
        write_text(sheet, 0, column, values.name, bold)
        width = max(10, len(values.name) + 4)
        for row, value in enumerate(values.to_list(), 1):
            if type(value) in (int, float) and abs(value) < 1e15:
                sheet.write_number(row, column, value, style)
            elif value is not None and not (isinstance(value, float) and math.isnan(value)):
                text = value if isinstance(value, str) else cell_text(value)
                write_text(sheet, row, column, text)
                width = max(width, len(text) + 2)
        sheet.set_column(column, column, min(60, width))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(frame), frame.width - 1)
    return sheet


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    """Write a cell that is text, whatever it looks like."""
    if len(text) > _CELL_CHARACTERS:
        raise OutputError(
            f"A cell holds {_CELL_CHARACTERS:,} characters, and one would have {len(text):,}. Write .parquet or .csv."
        )
    if text.startswith("<r>"):  # XlsxWriter would take this for markup of its own.
        sheet.write_rich_string(row, column, "<", "r", text[2:])
    else:
        sheet.write_string(row, column, text, style)
