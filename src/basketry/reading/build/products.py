"""Items' categories and names, from a table of products or from the order lines."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from basketry._util.display import counted, listed
from basketry.data.attributes import AnyNote
from basketry.data.basket_data import BasketData, noted, with_catalogue
from basketry.data.catalogue import Catalogue
from basketry.data.notes import Note, Option
from basketry.data.relabelling import with_names
from basketry.engine.arrays.recoding import NO_ITEM
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError
from basketry.reading.build.built_names import described, joined, lacks_names, with_ids
from basketry.reading.build.costs import CostColumn, with_unit_costs
from basketry.reading.build.labels import Descriptions, display_names, spellings
from basketry.reading.build.product_table import ProductTable
from basketry.reading.infer.column_names import heading_key
from basketry.reading.options import ReadOptions
from basketry.reading.parse.columns import TEXT, Column, is_blank, to_arrow, whole


def with_products(baskets: BasketData, products: ProductTable, decimal: str | None) -> BasketData:
    """The baskets with the categories, names and costs that a table gives their items. Items that it lacks are kept."""
    catalogue = baskets.catalogue
    key, codes = products.match(catalogue)
    costs = products.cost_columns() if baskets.attributes.money or products.cost else []
    table, (names, levels) = products.table, products.columns(key, costs)
    for name in costs:
        table.keep_numbers(name)
    builds_names = bool(levels) and not names and _needs_names(baskets, products.label)
    details = products.detail_columns(key, levels) if builds_names else []
    cells = products.cells(names + levels + costs + details) if names or levels or costs else {}

    def given(name: str) -> Descriptions:
        return Descriptions(codes, cells[name], np.ones(len(codes), np.int64))

    categories = {
        level: _one_each(catalogue, given(level), f'"{level}" of {table.name}', table.is_tidy) for level in levels
    }
    categories = {**categories, **catalogue.categories}
    if products.category is None or catalogue.categories:
        categories = _broadest_first(categories)
    roles = {"label": names, "category": [level for level in categories if level in levels], "cost": costs}
    used = tuple(Option.of_columns(role, columns) for role, columns in roles.items() if columns)
    fact = f'Joined {table.name} on "{key}"'
    notes: list[AnyNote] = [Note(fact, options=used) if used else Note(f"{fact}, with no column")]
    is_listed = np.isin(np.arange(len(catalogue)), codes)
    if len(missing := np.flatnonzero(~is_listed & (baskets.item_counts > 0))):
        examples = listed(catalogue.column(missing).to_list(), 3)
        notes.append(Note(f"Kept {counted(len(missing), 'item')} that {table.name} does not list", f": {examples}"))
    notes += _without_category({level: categories[level] for level in levels}, is_listed & (baskets.item_counts > 0))

    baskets = with_catalogue(baskets, replace(catalogue, categories=categories))
    for name in costs:
        where = f'Column "{name}" of {table.name}'
        column = CostColumn(Column.encode(cells[name]), where, products.cost is not None, decimal)
        baskets, products.gave_costs = with_unit_costs(baskets, column, codes), True
    # Names that the order lines gave stay, unless `label` asks for the table's.
    if names and (products.label is not None or catalogue.names is catalogue.ids):
        texts = joined([pl.Series(cells[name]) for name in names]).to_arrow()
        own_names = display_names(catalogue.ids.to_arrow(), given(names[0])._replace(texts=texts), table.is_tidy, notes)
        baskets = with_names(baskets, pl.Series(own_names))
    elif builds_names:
        # Namesakes are sought in the whole table, so that a product has the same name whatever else was sold.
        by_row = described(*([pl.Series(cells[name]) for name in own] for own in (roles["category"], details)))
        by_item = pl.Series([None], dtype=pl.String).new_from_index(0, len(catalogue))
        rows = np.flatnonzero(codes != NO_ITEM)
        baskets = with_names(baskets, with_ids(by_item.scatter(codes[rows], by_row.gather(rows)), catalogue.ids))
        notes.append(_built_note(roles["category"][-2:] + details))
    return noted(baskets, *notes)


def with_names_from_categories(baskets: BasketData, options: ReadOptions) -> BasketData:
    """The baskets with names built from the categories of their order lines, if the items have only codes."""
    catalogue = baskets.catalogue
    if not catalogue.categories or not _needs_names(baskets, options.label):
        return baskets
    names = with_ids(described(list(catalogue.categories.values())), catalogue.ids)
    return noted(with_names(baskets, names), _built_note(list(catalogue.categories)[-2:]))


def _needs_names(baskets: BasketData, label: Any) -> bool:
    return label is None and baskets.attributes.named is None and lacks_names(baskets.catalogue)


def _built_note(columns: list[str]) -> Note:
    fact = f"The items have only codes, so their names are built from {listed(columns)}"
    return Note(fact, advice=(Option("label", False), " keeps the codes."))


def with_line_categories(
    catalogue: Catalogue, given: dict[str, Descriptions], new_codes: Array, options: ReadOptions, notes: list[AnyNote]
) -> Catalogue:
    """The catalogue with the categories of the order lines. `new_codes` has the item code of each written label."""
    categories, is_asked = {}, options.category is not None
    for level, written in given.items():
        by_item = written._replace(labels=new_codes[written.labels])
        try:
            categories[level] = _one_each(catalogue, by_item, f'"{level}"', bool(options.tidy))
        except InputError as error:  # A usual name alone does not make a column the item's, so it stops nothing.
            if is_asked or heading_key(level) == heading_key(options.level or " "):
                raise
            notes.append(Note(f'Passed over "{level}"', f". {str(error).removesuffix('.')}"))
    categories = {level: column for level, column in categories.items() if is_asked or column.count()}
    if categories:
        notes.append(Note(f"Took the items' categories from {listed(categories)}"))
    notes += _without_category(categories, np.ones(len(catalogue), bool))
    return replace(catalogue, categories=categories if is_asked else _broadest_first(categories))


def _one_each(catalogue: Catalogue, given: Descriptions, where: str, tidy: bool) -> pl.Series:
    """Each item's category, or null. A blank says nothing, and two categories for one item are an error."""
    usable = (given.labels != NO_ITEM) & ~is_blank(given.texts)
    items, (codes, texts) = given.labels[usable], Column.encode(whole(given.texts.filter(to_arrow(usable))).cast(TEXT))
    if tidy:
        groups, texts = spellings(texts, np.bincount(codes, given.counts[usable], len(texts)))
        codes = groups[codes]
    chosen = np.full(len(catalogue), len(texts))
    chosen[items] = codes
    if len(clashes := np.flatnonzero(chosen[items] != codes)):
        item, n_others = items[clashes[0]], len(np.unique(items[clashes])) - 1
        both = listed(sorted(texts.take(to_arrow(np.unique(codes[items == item]))).to_pylist()), 3)
        others = f", as do {counted(n_others, 'more item')}" if n_others else ""
        raise InputError(
            f"The item {listed([catalogue.labels[item]])} has more than one category in column {where}: "
            f"{both}{others}. Give each item one."
        )
    return pl.Series(pa.concat_arrays([texts.cast(TEXT), pa.nulls(1, TEXT)]).take(to_arrow(chosen)))


def _broadest_first(categories: dict[str, pl.Series]) -> dict[str, pl.Series]:
    return dict(sorted(categories.items(), key=lambda level: len(set(level[1].to_list()))))


def _without_category(categories: dict[str, pl.Series], is_counted: Array) -> list[AnyNote]:
    n_without = {
        level: np.count_nonzero(column.is_null().to_numpy() & is_counted) for level, column in categories.items()
    }
    return [Note(f'Kept {counted(int(n), "item")} with no "{level}"') for level, n in n_without.items() if n]
