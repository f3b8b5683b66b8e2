"""The report as one web page that needs no network."""

from typing import IO, Any

import jinja2
import polars as pl

from basketry.report import wording
from basketry.report.content import Report
from basketry.report.model import Table

#: People send the page by mail. Past this size, the search leaves the rarest products out.
_MOST_BYTES = 9_500_000
#: No more products than this would fit.
_MOST_PRODUCTS = 120_000
#: Money keeps the decimals that CSV gives it, and other figures have enough digits for any format.
_MONEY_DECIMALS, _DIGITS = 4, 6
#: The script uses these columns of the products, and does not show them.
_UNSEEN = {"is_fee": pl.Int64(), "n_rules": pl.Int64(), "categories": pl.List(pl.Int64)}


def write(report: Report, file: IO[bytes]) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("basketry.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    templates.filters |= {
        "times": wording.times,
        "percent": wording.percent,
        "pieces": lambda sentence: sentence.split(wording.MARK),
    }
    template, n_products = templates.get_template("report.html"), min(len(report.products.rows), _MOST_PRODUCTS)
    while (
        len(page := template.render(report=report, data=_data(report, n_products)).encode()) > _MOST_BYTES
        and n_products
    ):
        n_products = n_products * 2 // 3
    file.write(page)


def _data(report: Report, n_products: int) -> dict[str, Any]:
    """What the script needs, with only so many of the commonest products in the search and its rules."""
    survey = report.survey
    products, rules = report.products.rows.head(n_products), report.rules.rows
    codes = products["code"].cast(pl.Int64).implode()
    rules = rules.filter(pl.concat_list("given", "second").list.eval(pl.element().is_in(codes)).list.all())
    shown = [(table, table.rows) for section in report.sections for table in section.tables]
    categories, products = _own_categories(report.categories.rows, products)
    shown += [(report.products, products), (report.categories, categories), (report.rules, rules)]
    named = set[int]()
    for table, rows in shown:
        for cells in (rows[column.name] for column in table.columns if column.form == "products"):
            named.update(cells.explode(empty_as_null=False) if cells.dtype == pl.List else cells)
    return {
        "name": report.name,
        "nBaskets": len(survey.shop.baskets),
        "nProducts": len(report.products.rows),
        "hasCustomers": survey.shop.baskets.customers() is not None,
        "pairCount": survey.pairs.metadata.min_count,
        "money": {"before": survey.money.before, "after": survey.money.after, "small": wording.SMALL_SUM},
        "names": {code: survey.names[code] for code in sorted(named)},
        "tables": {table.key: _table(table, rows) for table, rows in shown},
    }


def _own_categories(categories: pl.DataFrame, products: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Only the categories that some products are in, and those products with their categories numbered anew."""
    kept = products["categories"].explode(empty_as_null=False).unique().sort()
    renumbered = pl.col("categories").list.eval(
        pl.element().replace(kept, pl.Series(range(len(kept)), dtype=kept.dtype))
    )
    return categories[kept], products.with_columns(renumbered)


def _table(table: Table, rows: pl.DataFrame) -> dict[str, Any]:
    """A table's cells by column name, with those that the script needs and does not show."""
    cells = {name: rows[name].cast(dtype).to_list() for name, dtype in _UNSEEN.items() if name in rows.columns}
    for name, _, form, order, *_ in table.columns:
        values = rows[name]
        if values.dtype.is_float():
            values = values.fill_nan(None)
            values = values.round(_MONEY_DECIMALS) if form == "money" else values.round_sig_figs(_DIGITS)
        cells[name] = [text and wording.shortened(text) for text in values] if form == "text" else values.to_list()
        if order:
            cells[order] = rows[order].to_list()
    return {
        "title": table.title,
        "columns": [
            column._asdict() | {"level": column.level and wording.shortened(column.level)} for column in table.columns
        ],
        "cells": cells,
        "mention": table.mention and table.mention._asdict(),
    }
