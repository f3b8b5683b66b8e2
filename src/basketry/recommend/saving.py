"""The saved form of a recommender: a ZIP archive of one JSON header and four Parquet tables.

docs/recommending.md specifies the format. Raise FORMAT_VERSION with any change that an older release would misread,
which includes any change to how `Scoring` combines the saved numbers.
"""

import dataclasses
import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from basketry._util.arrow import arrow_view
from basketry._util.validation import check_between, check_whole
from basketry.data.basket_data import MAX_TOTAL_WEIGHT
from basketry.data.stored_catalogue import catalogue_columns, catalogue_header, restored_catalogue
from basketry.engine.arrays.sets import Array, offsets_of
from basketry.engine.match.neighbours import Links
from basketry.errors import InputError
from basketry.recommend.histories import Histories
from basketry.recommend.scorer import Scorer, Settings
from basketry.results.export import PathLike, file_name, replacing

FORMAT_VERSION = 2

_HEADER = "basketry-recommender.json"
#: A ZIP archive starts with these bytes, and has the name of its first member from this offset.
_ZIP_MARK, _NAME_OFFSET = b"PK\x03\x04", 30
#: Fitted scores are near 1. Below this bound, no sum of them overflows a float32.
_LARGEST_SCORE = 1e15


class _NewerFormat(InputError):
    pass


def write(scorer: Scorer, path: PathLike, *, histories: bool) -> None:
    import pyarrow.parquet as pq

    scorer = scorer if histories else dataclasses.replace(scorer, histories=Histories.empty())
    catalogue, settings = scorer.catalogue, scorer.settings
    header = {
        "format": FORMAT_VERSION,
        "n_baskets": scorer.n_baskets,
        "min_count": int(settings.min_count),
        "smoothing": float(settings.smoothing),
        "keep_fees": bool(settings.keep_fees),
        **catalogue_header(catalogue),
        "repeat_share": scorer.histories.repeat_share,
    }
    items = catalogue_columns(catalogue)
    tables: dict[str, dict[str, Any]] = {
        "items": {**items, "count": scorer.item_counts, "popularity": scorer.bases[0], "base": scorer.bases[1]},
        "weights": {**_link_columns(scorer.links), "together": scorer.together.astype(np.int64)},
        "customers": {"id": scorer.histories.ids},
        "histories": _link_columns(scorer.histories.purchases),
    }
    with replacing(file_name(path)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1))
        for name, columns in tables.items():
            arrays = [each.to_arrow() if isinstance(each, pl.Series) else arrow_view(each) for each in columns.values()]
            rows, packed = pa.record_batch(arrays, names=list(columns)), io.BytesIO()
            with pq.ParquetWriter(packed, rows.schema, compression="zstd", use_dictionary=False) as writer:
                writer.write_batch(rows)
            archive.writestr(zipfile.ZipInfo(f"{name}.parquet"), packed.getbuffer())


def is_saved_recommender(path: PathLike) -> bool:
    """Whether a file starts as a saved recommender does, whatever has become of the rest."""
    file = Path(file_name(path)).expanduser()
    try:
        if not file.is_file():  # To read from a pipe would take its first bytes away.
            return False
        with file.open("rb") as stream:
            start = stream.read(_NAME_OFFSET + len(_HEADER))
    except OSError:
        return False
    return start.startswith(_ZIP_MARK) and start[_NAME_OFFSET:] == _HEADER.encode()


def read(path: PathLike) -> Scorer:
    """Kernels index by what the file holds, so all of it is checked, and not only its checksums."""
    name = file_name(path)
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as archive:
            header = json.loads(archive.read(_HEADER))
            check_whole("format", header["format"], required=True)
            if header["format"] > FORMAT_VERSION:
                raise _NewerFormat(
                    f"{name} is in format {header['format']}, from a newer Basketry. "
                    f"This one reads recommenders up to {FORMAT_VERSION}: upgrade it."
                )
            return _decode(header, *(_table(archive, part) for part in ("items", "weights", "customers", "histories")))
    except _NewerFormat:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name} is a damaged recommender: {str(error).strip('.')}. Save or copy it again.") from error


_DAMAGE = (
    *(OSError, EOFError, ValueError, KeyError, TypeError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error, pa.ArrowException, pl.exceptions.PolarsError),
)


def _link_columns(links: Links) -> dict[str, Array]:
    return {"source": links.sets.owners(), "item": links.codes, "value": links.values}


def _table(archive: zipfile.ZipFile, name: str) -> dict[str, pl.Series]:
    import pyarrow.parquet as pq

    table = pq.ParquetFile(pa.BufferReader(archive.read(f"{name}.parquet"))).read()
    return {column: pl.Series(column, table[column]) for column in table.column_names}


def _decode(header: dict[str, Any], *tables: dict[str, pl.Series]) -> Scorer:
    items, weights, customers, histories = tables
    check_whole("min_count", header["min_count"], required=True)
    check_whole("n_baskets", header["n_baskets"], lowest=0, required=True)
    check_between("n_baskets", header["n_baskets"], 0, MAX_TOTAL_WEIGHT)
    check_between("smoothing", header["smoothing"], 0)
    check_between("repeat_share", header["repeat_share"], 0, 1)

    if header["format"] == 1:  # It has no bins.
        header = header | {"levels": header["categories"], "bins": {}}
    catalogue = restored_catalogue(header, items)
    _require(catalogue.names.is_sorted(), "the names of its items are out of order")
    counts = _numbers(items["count"], pl.Int64, 0, header["n_baskets"])
    bases = np.array([_numbers(items[name], pl.Float32, 0, _LARGEST_SCORE) for name in ("popularity", "base")])
    _require(not np.signbit(bases).any(), "a base score is negative")

    links = _links(weights, len(catalogue), len(catalogue), -_LARGEST_SCORE)
    together, sources = _numbers(weights["together"], pl.Int64, 0, header["n_baskets"]), links.sets.owners()
    _require((sources != links.codes).all(), "an item has a weight to itself")
    _require((together <= np.minimum(counts[sources], counts[links.codes])).all(), "a pair is commoner than its items")
    ids = customers["id"]
    _require(ids.dtype == pl.String and not ids.null_count(), "a customer's id is not text")
    purchases = _links(histories, len(ids), len(catalogue), 0)
    return Scorer(
        Settings(header["min_count"], header["smoothing"], bool(header["keep_fees"])),
        catalogue,
        counts,
        header["n_baskets"],
        bases,
        links,
        together.astype(np.min_scalar_type(together.max(initial=0))),
        Histories(ids, purchases, float(header["repeat_share"])),
    )


def _numbers(column: pl.Series, dtype: Any, lowest: float, highest: float) -> Array:
    _require(column.dtype == dtype and not column.null_count(), f'the column "{column.name}" is of the wrong type')
    numbers = column.to_numpy(writable=True)
    _require(((lowest <= numbers) & (numbers <= highest)).all(), f'the column "{column.name}" has an impossible value')
    return numbers


def _links(table: dict[str, pl.Series], n_sources: int, n_items: int, lowest: float) -> Links:
    sources, codes = (
        _numbers(table["source"], pl.UInt32, 0, n_sources - 1),
        _numbers(table["item"], pl.UInt32, 0, n_items - 1),
    )
    keys = sources.astype(np.uint64) << np.uint64(32) | codes
    _require((keys[1:] > keys[:-1]).all(), "its rows are repeated or out of order")
    values = _numbers(table["value"], pl.Float32, lowest, _LARGEST_SCORE)
    return Links(offsets_of(np.bincount(sources, minlength=n_sources)), codes, values)


def _require(is_true: Any, fault: str) -> None:
    if not is_true:
        raise ValueError(fault)
