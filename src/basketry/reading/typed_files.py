"""Files whose columns have types: Parquet and JSON."""

import contextlib
import functools
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pyarrow as pa

from basketry.errors import InputError
from basketry.reading.columns import unchunked
from basketry.reading.tables import BATCH_ROWS, Batch, Load, Table
from basketry.reading.text import File


@contextlib.contextmanager
def _blaming(file: File, form: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {file.name} as {form}: {error}") from None


class ParquetTable(Table):
    def __init__(self, file: File) -> None:
        self._file = file
        with self._open() as parquet:
            self._metadata = parquet.metadata
            self._flat = {field.name for field in parquet.schema_arrow if not pa.types.is_nested(field.type)}
            super().__init__(file.name, parquet.schema_arrow.names)

    def head(self, n_rows: int) -> dict[str, list[Any]]:
        with self._open() as parquet:
            first = next(parquet.iter_batches(n_rows, use_threads=False), None)
            return {name: first.column(at).to_pylist() if first else [] for at, name in enumerate(self.columns)}

    def loads(self, columns: Sequence[str], coded: Collection[str] = ()) -> Iterator[Load]:
        groups: list[int] = []
        n_rows = 0
        for group in range(self._metadata.num_row_groups):
            groups.append(group)
            n_rows += self._metadata.row_group(group).num_rows
            if n_rows >= BATCH_ROWS * 0.9 or group == self._metadata.num_row_groups - 1:
                yield functools.partial(self._read, groups, columns, coded)
                groups, n_rows = [], 0

    def _read(self, groups: list[int], columns: Sequence[str], coded: Collection[str]) -> Batch:
        stored = {name: self.headings[name] for name in columns}
        dictionaries = list(self._flat.intersection(self.headings[name] for name in coded))
        with self._open(metadata=self._metadata, read_dictionary=dictionaries) as parquet:
            table = parquet.read_row_groups(groups, list(stored.values()), use_threads=False)
            table.validate(full=True)  # The reader does not check that text is UTF-8.
        if len(set(table.column_names)) < table.num_columns:
            raise InputError(f"{self.name} has several columns of one name. Rename them.")
        return {name: unchunked(table[heading]) for name, heading in stored.items()}

    @contextlib.contextmanager
    def _open(self, **options: Any) -> Iterator[Any]:
        import pyarrow.parquet

        content = self._file.content
        source = pa.BufferReader(content) if isinstance(content, bytes) else content
        with (
            _blaming(self._file, "Parquet"),
            pyarrow.parquet.ParquetFile(source, pre_buffer=False, **options) as parquet,
        ):
            yield parquet


class JsonTable(Table):
    """JSON Lines, or one JSON array, of records or of baskets."""

    is_tidy = True

    def __init__(self, file: File) -> None:
        self._file = file
        self._is_one_array = bool(re.match(rb"\s*\[\s*[\[{]", file.start))
        self._first = self._parse(next(self._blocks()))
        super().__init__(file.name, self._first.column_names)

    def head(self, n_rows: int) -> dict[str, list[Any]]:
        with _blaming(self._file, "JSON"):
            return {name: self._first.column(at)[:n_rows].to_pylist() for at, name in enumerate(self.columns)}

    def loads(self, columns: Sequence[str], coded: Collection[str] = ()) -> Iterator[Load]:
        for position, block in enumerate(self._blocks()):
            yield functools.partial(self._read, block if position else None, columns)

    def _blocks(self) -> Iterator[bytes]:
        return iter([b"".join(self._file.blocks())]) if self._is_one_array else filter(bytes.strip, self._file.blocks())

    def _read(self, block: bytes | None, columns: Sequence[str]) -> Batch:
        table = self._first if block is None else self._parse(block)
        present, keys = table.column_names, {name: self.headings[name] for name in columns}
        return {name: unchunked(table[key]) if key in present else pa.nulls(len(table)) for name, key in keys.items()}

    def _parse(self, block: bytes) -> pa.Table:
        """Arrow reads only objects, so an array is wrapped in one."""
        import pyarrow.json

        if self._is_one_array:
            block = b'{"items":%b}' % block
        elif block.lstrip().startswith(b"["):
            block = re.sub(rb"(?m)^\s*(\[.*)$", rb'{"items":\1}', block)
        with _blaming(self._file, "JSON"):
            table = pyarrow.json.read_json(
                pa.BufferReader(block),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
                pyarrow.json.ParseOptions(newlines_in_values=True),
            )
        if not self._is_one_array:
            return table
        rows = unchunked(table["items"]).flatten()
        return (
            pa.Table.from_struct_array(rows)
            if pa.types.is_struct(rows.type)
            else pa.Table.from_arrays([rows], ["items"])
        )
