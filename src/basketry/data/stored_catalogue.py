"""A catalogue as every saved file holds it: some keys of a JSON header, and some columns of a table of items."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import polars as pl

from basketry.data.bins import Bins
from basketry.data.catalogue import Catalogue


def catalogue_header(catalogue: Catalogue) -> dict[str, Any]:
    bins = {name: dataclasses.astuple(bins) for name, bins in catalogue.bins.items()}
    return {"levels": list(catalogue.categories), "bins": bins, "tidy": catalogue.tidy}


def catalogue_columns(catalogue: Catalogue) -> dict[str, pl.Series]:
    columns = {"name": catalogue.names}
    if catalogue.has_ids:
        columns["id"] = catalogue.ids
    return columns | {f"category_{number}": column for number, column in enumerate(catalogue.categories.values())}


def restored_catalogue(header: Mapping[str, Any], columns: Mapping[str, pl.Series]) -> Catalogue:
    """Raises `ValueError`, `KeyError` or `TypeError` if the parts are damaged."""
    names = _labels(columns["name"], "name")
    ids = _labels(columns["id"], "id") if "id" in columns else names
    categories = {str(level): columns[f"category_{number}"] for number, level in enumerate(header["levels"])}
    if any(column.dtype != pl.String for column in categories.values()):
        raise ValueError("a category is not text")
    bins = {name: Bins(*map(tuple, parts)) for name, parts in dict(header["bins"]).items()}
    return Catalogue(ids, names, bool(header["tidy"]), categories, bins=bins)


def _labels(column: pl.Series, name: str) -> pl.Series:
    if column.dtype.is_nested() or column.null_count() or len(set(column.to_list())) < len(column):
        raise ValueError(f'an item\'s "{name}" is missing or repeated')
    return column.rechunk().alias("")
