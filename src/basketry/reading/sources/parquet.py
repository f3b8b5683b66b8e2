"""Parquet files, and folders of them whose names hold the values of partition columns."""

import contextlib
import functools
import re
import urllib.parse
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from basketry._util.display import counted, listed
from basketry.errors import InputError
from basketry.reading.infer.basket_ids import count_varied
from basketry.reading.infer.schema import TableSchema
from basketry.reading.infer.table import BATCH_ROWS, Batch, BatchLoader, Table
from basketry.reading.parse.columns import Column, changes, decoded, scalar, storage, to_arrow, unchunked
from basketry.reading.sources.text import File

#: What Hive, Spark and Arrow call the folder of rows whose partition column is null.
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
#: Row groups are read together until they make this many batches. Just under one, as writers often stop there.
_FULL_BATCH = 0.9

Partition = dict[str, str | int | None]


def partitions_of(files: Sequence[File]) -> list[Partition]:
    """For each file, the values that its folders name, as in store=7/day=2024-01-31/part-0.parquet."""
    partitions = [_named_by_folders(file.content) if isinstance(file.content, Path) else {} for file in files]
    for key in {key for partition in partitions for key in partition}:
        having = [partition for partition in partitions if partition.get(key) is not None]
        if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", str(partition[key])) for partition in having):
            for partition in having:
                partition[key] = int(str(partition[key]))
    return partitions


def _named_by_folders(path: Path) -> Partition:
    partition: Partition = {}
    for folder in path.parents:
        key, _, value = map(urllib.parse.unquote, folder.name.partition("="))
        if not (key and "=" in folder.name):
            break
        partition = {key: None if value == _NULL_PARTITION else value, **partition}
    return partition


class ParquetTable(Table):
    """The columns of a Parquet file, and after them those of its partition."""

    def __init__(self, file: File, partition: Mapping[str, Any]) -> None:
        self._file = file
        with self._open() as parquet:
            self._metadata = parquet.metadata
            self._flat = {field.name for field in parquet.schema_arrow if not pa.types.is_nested(field.type)}
            stored = parquet.schema_arrow.names
        partition = {key: value for key, value in partition.items() if key not in stored}
        super().__init__(file.name, [*stored, *partition])
        self.partition, self.notes = partition, file.notes

    def head(self, n_rows: int) -> dict[str, list[Any]]:
        with self._open() as parquet:
            if not (first := next(parquet.iter_batches(n_rows, use_threads=False), None)):
                return {name: [] for name in self.columns}
            cells = [column.to_pylist() for column in first.columns]
        cells += [[value] * len(first) for value in self.partition.values()]
        return dict(zip(self.columns, cells, strict=True))

    def loads(self, columns: Sequence[str], coded: Collection[str] = ()) -> Iterator[BatchLoader]:
        groups: list[int] = []
        n_rows = 0
        for group in range(self._metadata.num_row_groups):
            groups.append(group)
            n_rows += self._metadata.row_group(group).num_rows
            if n_rows >= BATCH_ROWS * _FULL_BATCH or group == self._metadata.num_row_groups - 1:
                yield functools.partial(self._read, groups, columns, coded)
                groups, n_rows = [], 0

    def _read(self, groups: list[int], columns: Sequence[str], coded: Collection[str]) -> Batch:
        stored = {name: self.headings[name] for name in columns if name not in self.partition}
        dictionaries = list(self._flat.intersection(self.headings[name] for name in coded))
        with self._open(metadata=self._metadata, read_dictionary=dictionaries) as parquet:
            table = parquet.read_row_groups(groups, list(stored.values()), use_threads=False)
            table.validate(full=True)  # The reader does not check that text is UTF-8.
        if len(set(table.column_names)) < table.num_columns:
            raise InputError(f"{self.name} has several columns of one name. Rename them.")
        n_rows = sum(self._metadata.row_group(group).num_rows for group in groups)
        return {
            name: storage(unchunked(table[stored[name]]))
            if name in stored
            else pa.repeat(scalar(self.partition[name]), n_rows)
            for name in columns
        }

    @contextlib.contextmanager
    def _open(self, **options: Any) -> Iterator[Any]:
        import pyarrow.parquet

        content = self._file.content
        source = pa.BufferReader(content) if isinstance(content, bytes) else content
        with (
            self._file.parsed_as("Parquet"),
            pyarrow.parquet.ParquetFile(source, pre_buffer=False, **options) as parquet,
        ):
            yield parquet


def check_ids_across_partitions(schemas: list[TableSchema]) -> None:
    """Refuse to join lines of several partitions by an id that the user did not name.

    Each store may count its receipts from 1, or one order may be spread over departments. Only the user knows which.
    """
    first = schemas[0]
    partitions = [schema.table.partition for schema in schemas]
    keys = [key for key in partitions[0] if key not in first.basket + first.item + first.label]
    keys = [key for key in keys if len({partition.get(key) for partition in partitions}) > 1]
    if not keys or len(first.basket) != 1:
        return
    parts, tables = [], []
    for position, schema in enumerate(schemas):
        for load in schema.table.loads(schema.basket):
            cells = decoded(load()[schema.basket[0]])
            if pa.types.is_nested(cells.type):
                return
            parts.append(Column.plain(cells.filter(to_arrow(changes(cells)))))
            tables.append(np.full(len(parts[-1].codes), position))
    ids = Column.join(parts)
    is_known = ~ids.blanks()
    owners, table_of = ids.codes[is_known], np.concatenate(tables)[is_known]
    n_shared = {}
    for key in keys:
        values = np.unique([str(partition.get(key)) for partition in partitions], return_inverse=True)[1]
        n_shared[key] = count_varied(owners, values[table_of])
    if shared := [key for key in keys if n_shared[key]]:
        raise InputError(
            f'Column "{first.basket[0]}" has {counted(max(n_shared.values()), "id")} in more than one partition by '
            f"{listed(shared)}. If the ids start again in each, pass basket=[{listed([*shared, *first.basket])}]. "
            f"If each id is one basket, pass basket={listed(first.basket)}."
        )
