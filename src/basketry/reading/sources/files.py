"""From paths, globs and streams to tables."""

import contextlib
import glob
import io
import os
import re
import shlex
import sys
import zipfile
from pathlib import Path
from typing import Any

from basketry._util.display import listed
from basketry.errors import InputError, SettingError
from basketry.reading.infer.table import Table
from basketry.reading.options import ReadOptions
from basketry.reading.sources.folders import PARQUET_START, parquet_files
from basketry.reading.sources.parquet import ParquetTable, Partition, partitions_of
from basketry.reading.sources.text import File

_ZIP, _OLD_EXCEL, _SQLITE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"SQLite format 3\0"
#: Files that mark a zip archive as a workbook: of Excel, and of OpenDocument.
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}

_JSON_START = re.compile(rb'\s*(\{\s*"|\[\s*(["\[\]{]|-?\d+\s*(,|\]\s*$)))', re.MULTILINE)
_MARKUP_START = re.compile(rb"\s*<(!doctype|\?xml|!--|(html|head|body|meta|style|div|table)[\s>])", re.IGNORECASE)
_ARFF_START = re.compile(rb"(\s*%[^\r\n]*+)*+\s*@relation\s", re.IGNORECASE)
#: How a file in SPMF's format starts. The utility of a lone item is that of its basket, which tells it from a time.
_SPMF_START = re.compile(
    rb"""(\s*(?!@ITEM=|@CONVERTED_FROM_)[@\#%][^\r\n]*+)*+\s*  # comments
    ( @ITEM= | @CONVERTED_FROM_
    | \d+ (\ \d+)+ :-?[\d.]+: -?[\d.]+ (\ -?[\d.]+)+ (:\d+)? \ *[\r\n]  # items with utilities, and perhaps a time
    | \d+ :(?P<utility>-?[\d.]+):(?P=utility) (:\d+)? \ *[\r\n]
    | (\d++ \ *+ \| \d++ \s++)*+ \d+ (\ \d+)+ \ * \| \d+ \ *[\r\n]  # items with a time; "1|5" could be an order line
    | (\d[\d\ ]*\ -1\ )+ -2\s  # a sequence
    )""",
    re.VERBOSE,
)
#: A second line with one of the words that Orange declares types in.
_ORANGE_TYPES = re.compile(rb"[^\n]*\n([^\n]*[\t,;])?(discrete|continuous|string)[\t,;\r\n]")


def are_files(source: Any) -> bool:
    """Whether a source is a path, a glob, an open file, or a list of those."""
    if isinstance(source, list | tuple):
        return bool(source) and all(isinstance(part, str | os.PathLike) for part in source)
    return isinstance(source, str | os.PathLike | io.IOBase)


def open_files(source: Any, options: ReadOptions) -> list[Table]:
    several = isinstance(source, list | tuple)
    files = [file for part in (source if several else [source]) for file in find_files(part, options, several)]
    is_lone = isinstance(source, str | os.PathLike) and len(files) == 1 and Path(source).name == files[0].name
    partitions: list[Partition] = [{}] if is_lone else partitions_of(files)  # One file is no data set.
    return [table for pair in zip(files, partitions, strict=True) for table in _open(*pair, options)]


def find_files(source: Any, options: ReadOptions, is_listed: bool) -> list[File]:
    if isinstance(source, io.IOBase):
        return [_from_stream(Path(str(getattr(source, "name", "the stream"))).name, source, options)]
    if source == "-":
        return [_from_stream("standard input", getattr(sys.stdin, "buffer", sys.stdin), options)]
    pattern = os.path.expanduser(os.fspath(source))  # noqa: PTH111 (Path would turn "" into ".")
    if os.path.isdir(pattern):  # noqa: PTH112 (unlike Path's, it takes text that is too long for a path)
        return parquet_files(Path(pattern))
    paths = [pattern] if os.path.lexists(pattern) else sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
    if not paths:
        is_item = is_listed or (isinstance(source, str) and re.fullmatch(r"[\w ]+", source))
        hint = ' Baskets are lists of items, not strings: [["tea", "jam"], ["tea"]].' if is_item else ""
        raise InputError(f'No file "{source}".{hint}')
    files = [File(path.name, path, options.encoding) for path in map(Path, paths)]
    for file, path in zip(files, map(Path, paths), strict=True):
        if path.is_fifo() or path.is_char_device():
            file.content = path.read_bytes()
    return files


def _from_stream(name: str, stream: Any, options: ReadOptions) -> File:
    try:
        content = stream.read()
    except UnicodeError as error:
        raise InputError(f"Cannot read {name}: {error}. Pass its path, or open it as binary.") from None
    return File(name, content.encode(), "utf-8") if isinstance(content, str) else File(name, content, options.encoding)


def _open(file: File, partition: Partition, options: ReadOptions) -> list[Table]:
    """A file's first bytes tell its format. Most readers are imported only when a file needs them."""
    with file.open() as stream:
        signature = stream.read(len(_SQLITE))
    if signature.startswith(_ZIP) and file.member is None and (member := _only_member(file)):
        return _open(File(Path(member).name, file.content, file.encoding, member), partition, options)
    if signature.startswith((_ZIP, _OLD_EXCEL)):
        from basketry.reading.sources.excel import open_workbook

        return open_workbook(file, options)
    if signature == _SQLITE:
        raise _database_advice(file)
    if options.sheet is not None:
        raise SettingError(f"sheet= goes with workbooks, and {file.name} is not one.")
    if not signature.startswith(PARQUET_START):
        return [_open_text(file, options)]
    if file.member:  # Parquet is read from its end, which a packed file cannot skip to.
        with file.open() as stream:
            file = File(file.name, stream.read())
    table = ParquetTable(file, partition)
    if options.layout != "table":  # In a one-hot table, the year or the store of a partition is no item.
        table.index = list(table.partition)
    return [table]


def _open_text(file: File, options: ReadOptions) -> Table:
    start, suffixes = file.start, set(file.suffixes)
    may_be_lists = options.layout in (None, "lists") and not options.all_columns()
    if _MARKUP_START.match(start):
        raise InputError(f"{file.name} holds HTML or XML, which cannot be read. Save its table as CSV or .xlsx.")
    if options.as_sequences:
        from basketry.reading.sources.sequence_files import open_sequences

        if table := open_sequences(file, options):
            return table
    if _ARFF_START.match(start):
        from basketry.reading.sources.arff import open_arff

        return open_arff(file, options)
    if start.strip() and options.sep is None and (_JSON_START.match(start) or {".json", ".jsonl"} & suffixes):
        from basketry.reading.sources.json import JsonTable

        return JsonTable(file)
    if may_be_lists and options.sep in (None, " ") and _SPMF_START.match(start):
        from basketry.reading.sources.spmf import open_spmf

        return open_spmf(file, options)
    if start.strip() and ({".basket", ".tab"} & suffixes or _ORANGE_TYPES.match(start)):
        from basketry.reading.sources.orange import open_basket, open_tab

        if may_be_lists and ".basket" in suffixes:
            return open_basket(file, options)
        if table := open_tab(file, options):
            return table
    from basketry.reading.sources.csv import DelimitedTable

    return DelimitedTable(file, options)


def _only_member(file: File) -> str | None:
    """The name of the one file in a zip archive; None if the archive is a workbook."""
    with file.open() as stream:
        try:
            names = zipfile.ZipFile(stream).namelist()
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise InputError(f"{file.name} is not a sound workbook or zip archive ({error}).") from None
    if _WORKBOOK_PARTS.intersection(names):
        return None
    # macOS adds files of its own to an archive.
    members = [name for name in names if not re.search(r"/$|^__MACOSX/|(^|/)\.[^/]*$", name)]
    if len(members) != 1:
        found = f"several files: {listed(members, 10)}. Unpack it, and name those to read" if members else "no file"
        raise InputError(f"{file.name} holds {found}.")
    return members[0]


def _database_advice(file: File) -> InputError:
    import sqlite3

    tables, path = [], file.name
    if isinstance(file.content, Path):
        path = file.content.as_posix()
        address = f"{file.content.resolve().as_uri()}?immutable=1"  # This leaves no lock or journal behind.
        with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(address, uri=True)) as database:
            query = "select name from sqlite_master where type in ('table', 'view') and name not like 'sqlite_%'"
            tables = [name for (name,) in database.execute(query)]
    table = tables[0] if len(tables) == 1 and tables[0].isidentifier() else "..."
    return InputError(
        f"{file.name} is a SQLite database{f' with the tables {listed(tables)}' if tables else ''}. "
        "Pass a query for its order lines:\n"
        f'  basketry.read(sqlite3.connect({path!r}).execute("select * from {table}"))\n'
        f'  sqlite3 -header -csv {shlex.quote(path)} "select * from {table}" | basketry rules -'
    )
