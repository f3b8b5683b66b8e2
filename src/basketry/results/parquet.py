"""The saved form of itemsets, rules and sequences: a plain Parquet table, with the rest in its metadata.

docs/rules.md specifies the format. Raise FORMAT_VERSION with any change that an older release would misread.
"""

import base64
import dataclasses
import hashlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from basketry._util.arrow import arrow_lists, arrow_view
from basketry.data.stored_catalogue import catalogue_columns, catalogue_header, restored_catalogue
from basketry.engine.arrays.sets import Array, Sets, offsets_of
from basketry.engine.sequences.histories import StepLists
from basketry.errors import InputError
from basketry.patterns.corrections import corrections_by_length
from basketry.patterns.metadata import MiningMetadata, SearchSettings
from basketry.patterns.sequence_table import SequenceSettings
from basketry.results.consistency import first_impossibility
from basketry.results.export import PathLike, file_name, replacing
from basketry.results.sequence_checks import first_impossible_sequence

FORMAT_VERSION = 3

#: The column that holds sequences, which alone has lists of lists.
STEPS = "steps"

_HEADER, _CHECKSUM = b"basketry", b"basketry.sha256"
_ROWS_PER_GROUP = 1 << 19


class Stored(NamedTuple):
    noun: str  # that of the table of patterns
    metadata: MiningMetadata
    sets: dict[str, Any]  # the columns of labels: `Sets`, or `StepLists` for sequences
    numbers: dict[str, Array]


def write(stored: Stored, path: PathLike) -> None:
    import pyarrow.parquet as pq

    catalogue = stored.metadata.catalogue
    columns = {name: _labelled(sets, catalogue.names) for name, sets in stored.sets.items()}
    columns |= {name: arrow_view(values) for name, values in stored.numbers.items()}
    if catalogue.has_ids:
        columns |= {f"{name}_ids": _labelled(sets, catalogue.ids) for name, sets in stored.sets.items()}
    rows, header = pa.record_batch(list(columns.values()), names=list(columns)), _header(stored)
    labels = ".list.element" * (2 if STEPS in columns else 1)
    repeated = [name + labels for name, column in columns.items() if pa.types.is_large_list(column.type)]
    options = {
        "compression": "zstd",
        "use_dictionary": repeated,
        "write_statistics": False,
        "write_page_checksum": True,
    }
    with replacing(path) as file, pq.ParquetWriter(file, rows.schema, store_schema=False, **options) as writer:
        for start in range(0, rows.num_rows, _ROWS_PER_GROUP):
            writer.write_batch(rows.slice(start, _ROWS_PER_GROUP))
        writer.add_key_value_metadata({_HEADER: header, _CHECKSUM: _checksum(header, rows.num_rows)})


def read(path: PathLike) -> Stored:
    import pyarrow.parquet as pq

    name = file_name(path)
    try:
        file = Path(path).expanduser().open("rb")
    except OSError as error:
        raise InputError(f"Cannot open {name}: {error.strerror}.") from error
    try:
        with file:
            parquet = pq.ParquetFile(file, page_checksum_verification=True, thrift_string_size_limit=2**31 - 1)
            header = _checked_header(parquet.metadata, name)
            table = parquet.read([*header["sets"], *header["numbers"]])
        if table.num_rows != parquet.metadata.num_rows:
            raise ValueError("rows are missing")
        stored = _decode(*_from_format_1(header, table)) if header["format"] == 1 else _decode(header, table)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        raise InputError(f"{name} is damaged, or is no Parquet file, the only kind that loads: {error}") from error
    if STEPS in stored.sets:
        fault = first_impossible_sequence(stored.metadata, stored.sets[STEPS], stored.numbers)
    else:
        fault = first_impossibility(stored.metadata, stored.sets, stored.numbers)
    if fault:
        raise InputError(f"{name} is damaged, or has been edited since it was saved: {fault}.")
    return _with_unadjusted_p(stored) if header["format"] < 3 and stored.noun == "rule" else stored


def is_saved_result(path: PathLike) -> bool:
    import pyarrow.parquet as pq

    try:
        return _HEADER in (pq.read_metadata(os.fspath(path)).metadata or {})
    except (OSError, pa.ArrowException):
        return False


def _labelled(sets: Sets | StepLists, labels: pl.Series) -> pa.Array:
    if isinstance(sets, StepLists):
        return arrow_lists(sets.offsets, _labelled(sets.steps, labels))
    return arrow_lists(
        sets.offsets, pa.DictionaryArray.from_arrays(arrow_view(sets.codes), labels.to_arrow(), safe=False)
    )


def _header(stored: Stored) -> bytes:
    metadata, catalogue = stored.metadata, stored.metadata.catalogue
    columns = {name: column.to_arrow() for name, column in catalogue_columns(catalogue).items()}
    columns["count"] = arrow_view(metadata.item_counts)
    items, packed = pa.record_batch(list(columns.values()), names=list(columns)), pa.BufferOutputStream()
    with pa.ipc.new_stream(packed, items.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as stream:
        stream.write_batch(items)
    header = {
        "format": FORMAT_VERSION,
        "holds": stored.noun,
        "sets": list(stored.sets),
        "numbers": {name: values.dtype.name for name, values in stored.numbers.items()},
        "n_baskets": metadata.n_baskets,
        "min_count": metadata.min_count,
        "settings": dataclasses.asdict(metadata.settings),
        "notes": list(metadata.notes),
        **catalogue_header(catalogue),
        "items": base64.b64encode(packed.getvalue()).decode(),
    }
    return json.dumps(header).encode()


def _checksum(header: bytes, n_rows: int) -> bytes:
    return hashlib.sha256(b"%d:%s" % (n_rows, header)).hexdigest().encode()


def _checked_header(parquet_metadata: Any, name: str) -> dict[str, Any]:
    metadata = parquet_metadata.metadata or {}
    if _HEADER not in metadata:
        raise InputError(f"{name} was not written by Basketry's save(), or has been rewritten by another tool since.")
    header = json.loads(metadata[_HEADER])
    version = header.get("format") if isinstance(header, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{name} is in format {version}, from a newer Basketry. This one reads up to {FORMAT_VERSION}: upgrade it."
        )
    if metadata.get(_CHECKSUM) != _checksum(metadata[_HEADER], parquet_metadata.num_rows):
        raise ValueError("its checksum does not match")
    return header


def _decode(header: dict[str, Any], table: pa.Table) -> Stored:
    import pyarrow.compute as pc

    items = pa.ipc.open_stream(base64.b64decode(header["items"])).read_next_batch()
    catalogue = restored_catalogue(header, {name: pl.Series(items[name]) for name in items.schema.names})

    def numbers(column: Any, dtype: str) -> Array:
        if column.null_count or column.type != pa.from_numpy_dtype(np.dtype(dtype)):
            raise ValueError("a column holds values that do not belong in it")
        return pl.Series(column).to_numpy(writable=True)

    def sets(column: pa.ChunkedArray) -> Sets:
        labels = pc.list_flatten(column).cast(items["name"].type)
        codes = numbers(pc.index_in(labels, value_set=items["name"]), "int32")
        return Sets.from_lengths(numbers(pc.list_value_length(column), "int32"), codes)

    def labels(name: str) -> Sets | StepLists:
        if name != STEPS:
            return sets(table[name])
        n_steps = numbers(pc.list_value_length(table[name]), "int32")
        return StepLists(offsets_of(n_steps), sets(pc.list_flatten(table[name])))

    counts = numbers(items["count"], "int64")
    settings = (SequenceSettings if STEPS in header["sets"] else SearchSettings)(**header["settings"])
    metadata = MiningMetadata(catalogue, counts, header["n_baskets"], header["min_count"], settings, header["notes"])
    columns = {name: numbers(table[name], dtype) for name, dtype in header["numbers"].items()}
    return Stored(header["holds"], metadata, {name: labels(name) for name in header["sets"]}, columns)


def _from_format_1(header: dict[str, Any], table: pa.Table) -> tuple[dict[str, Any], pa.Table]:
    """Format 1 has no notes or categories, and its `adjusted_p` is of the textbook test alone."""
    new_names = {name: "independence_p" if name == "adjusted_p" else name for name in table.column_names}
    numbers = {new_names[name]: dtype for name, dtype in header["numbers"].items()}
    return header | {"numbers": numbers, "notes": [], "levels": [], "bins": {}}, table.rename_columns(new_names)


def _with_unadjusted_p(stored: Stored) -> Stored:
    """Before format 3, rules have only their corrected p-values. One that reached 1 has lost what it was."""
    lengths = sum(sets.lengths() for sets in stored.sets.values())
    corrections = corrections_by_length(stored.metadata, int(np.max(lengths, initial=1)))[lengths]
    numbers = dict(stored.numbers)
    for name, unadjusted in [("independence_p", "unadjusted_independence_p"), ("adjusted_p", "unadjusted_p")]:
        if name in numbers:
            numbers[unadjusted] = np.where(numbers[name] < 1, numbers[name] / corrections, 1)
    return stored._replace(numbers=numbers)
