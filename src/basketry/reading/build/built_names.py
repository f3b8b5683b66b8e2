"""Names for products that the data gives only a code, built from their categories and details."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from basketry.data.catalogue import Catalogue
from basketry.reading.parse.columns import TEXT, Column, to_arrow, to_numpy, whole

#: Items are codes if this share of them are one word with a digit in it.
_SHARE_OF_CODES = 0.9
#: Words that begin with so many of the same letters are one word, as "cookie" and "cookies" are.
_STEM_LENGTH = 4
_SEPARATOR = ", "


def lacks_names(catalogue: Catalogue) -> bool:
    """Whether the items are bare codes, such as 910032 or "P25"."""
    if catalogue.has_ids or catalogue.level_of_items is not None or not len(catalogue):
        return False
    n_codes = catalogue.ids.cast(pl.String).str.contains(r"^\S*\d\S*$").sum()
    return n_codes >= _SHARE_OF_CODES * len(catalogue)


def joined(parts: Sequence[pl.Series]) -> pl.Series:
    """For each row, the cells of some columns as one text. It is null where all of them are blank."""
    text = pl.select(pl.concat_str([_filled(part) for part in parts], separator=_SEPARATOR, ignore_nulls=True))
    return _filled(text.to_series())


def joined_cells(first: Column, second: Column) -> Column:
    """What `joined` gives, for columns of order lines. Each distinct pair of cells is joined once."""
    n_values = np.uint64(max(len(second.values), 1))
    pairs = Column.encode(to_arrow(first.codes * n_values + second.codes))
    codes = np.divmod(to_numpy(pairs.values), n_values)
    parts = [pl.Series(whole(part.values)).gather(own) for part, own in zip((first, second), codes, strict=True)]
    return Column(pairs.codes, joined(parts).to_arrow().cast(TEXT))


def described(levels: Sequence[pl.Series], details: Sequence[pl.Series] = ()) -> pl.Series:
    """What each product is, as in "HOT DOGS: PREMIUM, 1 LB". It is null for a product in no category.

    That is its narrowest category, led by the parent unless the two share a word, and then each detail that
    differs among its namesakes. The levels come broadest first.
    """
    paths = pl.DataFrame({str(depth): _filled(level) for depth, level in enumerate(levels)})
    distinct = paths.unique()
    kinds = distinct.with_columns(name=pl.Series(map(_kind, distinct.iter_rows()), dtype=pl.String))
    names = paths.join(kinds, on=paths.columns, how="left", nulls_equal=True, maintain_order="left")["name"]
    for detail in details:
        products = pl.DataFrame({"name": names, "detail": _filled(detail)})
        tells_apart = pl.col("detail").is_not_null() & (pl.col("detail").n_unique().over("name") > 1)
        longer = pl.concat_str("name", "detail", separator=_SEPARATOR)
        names = products.select(pl.when(tells_apart).then(longer).otherwise("name")).to_series()
    return names


def with_ids(descriptions: pl.Series, ids: pl.Series) -> pl.Series:
    """Distinct names. Each ends in its id, which is all that the shop can look the product up by."""
    id_texts = ids.cast(pl.String)
    return (descriptions + " (" + id_texts + ")").fill_null(id_texts)


def _filled(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).str.strip_chars().replace("", None)


def _kind(path: tuple[str | None, ...]) -> str | None:
    known = [category for category in path if category is not None]
    if len(known) < 2:
        return known[0] if known else None
    parent, own = known[-2:]
    return own if _stems(parent) & _stems(own) else f"{parent}: {own}"


def _stems(text: str) -> set[str]:
    return {word[:_STEM_LENGTH] for word in re.findall(r"[^\W\d_]{3,}", text.casefold())} - {"and"}
