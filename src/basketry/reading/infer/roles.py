"""What each column of a table is for, where the options do not say."""

import itertools
from collections.abc import Callable

from basketry._util.display import listed
from basketry.data.notes import Note, Option
from basketry.errors import InputError, SettingError
from basketry.reading.infer import samples
from basketry.reading.infer.column_names import heading_key, numbered, words
from basketry.reading.infer.probe import Probe, count_varied
from basketry.reading.infer.question import unclear
from basketry.reading.infer.schema import TableSchema, find_column
from basketry.reading.infer.whole_table import leads_rows
from basketry.reading.options import LINE_ROLES, ReadOptions
from basketry.reading.parse.cells import separator_name
from basketry.reading.parse.columns import to_arrow
from basketry.reading.parse.numbers import NO_CODE, as_count

#: An item's code and its name pair up in at most this many ways for each value, since spellings vary.
_PAIRS_PER_ITEM = 1.5
#: After discounts and tax, a line's total is between these shares of its price times its quantity.
_LEAST_PAID, _MOST_PAID = 0.2, 1.35
#: So many cells may stand before the number that counts a row's items: a customer and a step, as SPADE has them.
_MOST_BEFORE_SIZE = 2


def of_lines(schema: TableSchema, options: ReadOptions) -> None:
    sample = schema.table.sample
    if options.counts is not None:
        raise SettingError("With order lines, weight is the name of a column.")
    if not schema.basket:
        indexes = _holding(schema, lambda cells: len(sample) == 2 or not samples.are_distinct(cells), "index")
        if len(ids := _fullest(schema, _holding(schema, samples.known, "basket") or indexes)) != 1:
            raise unclear([schema])
        schema.basket = ids
    if not schema.item:
        codes, names = (_fullest(schema, schema.free(meaning)) for meaning in ("item code", "item"))
        is_named = len(codes) == len(names) == 1 and options.label is None
        if len(codes or names) != 1:
            raise unclear([schema])
        if is_named and not schema.table.export and not _go_together(sample[codes[0]], sample[names[0]]):
            raise unclear([schema], f"{listed(codes)} and {listed(names)} do not stand for the same items")
        schema.item, schema.label = codes or names, names if is_named else schema.label
    if len(schema.item) != 1 or schema.item[0] in schema.basket:
        raise SettingError(f"Order lines have one item column, which is not the basket's: not {listed(schema.item)}.")
    if options.quantity is None:
        vague = [n for n in _holding(schema, samples.are_quantities, "total") if heading_key(n) in words("vague")]
        schema.quantity = _fullest(schema, schema.free("quantity") or schema.free("count") or vague)
        if len(schema.quantity) > 1:
            raise InputError(
                f"{schema.table.name} has several columns of quantities: {listed(schema.quantity)}. "
                f"Choose one, as in quantity={listed(schema.quantity[:1])}, or none with quantity=False."
            )
    if options.label is None and not schema.label and (names := _holding(schema, samples.is_wordy, "item")):
        advice = (Option("label", names[0]), " does so everywhere.")
        schema.notes.append(Note("Bundles and reports show names in place of ids", advice=advice))
        is_code = schema.table.meanings[schema.item[0]] == "item code"  # Then a name stands in for a missing code.
        schema.described = names[:1] if options.needs == "all" or is_code else []
    if options.needs == "all" and not (schema.price or schema.amount or options.price is False):
        amounts, prices = schema.free("amount"), schema.free("price")
        totals = _holding(schema, lambda cells: not samples.is_wordy(cells), "total")  # "Sales" may name the seller.
        own_totals = [name for name in totals if prices and _is_total_of_line(schema, name, prices[0])]
        ranked = list(dict.fromkeys(amounts + own_totals + prices + totals))
        chosen = _choose(schema, prices if options.amount is False else ranked, "price", "amount")
        schema.price, schema.amount = (chosen, []) if set(chosen) & set(prices) else ([], chosen)
    if schema.price or schema.amount:
        if options.cost is None and options.needs == "all":
            costs = _holding(schema, lambda cells: not samples.is_wordy(cells), "cost", "line cost")
            schema.cost = _choose(schema, sorted(costs, key=lambda name: schema.table.meanings[name] != "cost"), "cost")
        schema.currency = [n for n in schema.named("currency") if all(isinstance(c, str | None) for c in sample[n])][:1]
    schema.category = [find_column(schema.table, name, "category") for name in options.columns("category")]
    if options.category is None and options.products is None and options.needs == "all":
        schema.category = schema.free("category")
    if options.level is not None and options.products is None:
        schema.category = list(dict.fromkeys([*schema.category, find_column(schema.table, options.level, "level")]))
    _of_details(schema, options)


def of_rows(schema: TableSchema, options: ReadOptions) -> None:
    """The layouts in which a row is a basket."""
    table = schema.table
    if given := [role for role in (*LINE_ROLES, "category") if options.columns(role)]:
        raise SettingError(f'{given[0]}= goes with order lines, not with layout="{schema.layout}".')
    if not schema.item and schema.layout == "lists":
        schema.item = _list_columns(schema) if table.headed else _holding(schema, samples.hold_collections)
    if not schema.item:
        schema.item = item_columns(schema, is_onehot=schema.layout == "onehot")
        if schema.layout == "onehot":
            _pass_over_remarks(schema)
        elif options.layout is None and not (table.headed or schema.basket):
            _pass_over_sizes(schema, options)
            if not (schema.leading or table.is_fimi):
                _pass_over_first_cells(schema, options)
    if not schema.item:
        raise InputError(f"{table.name} has no column of items. Its columns: {listed(table.columns)}.")
    _of_details(schema, options)
    if not schema.basket:
        ids = [*schema.free("basket"), *table.index, table.columns[0], *schema.free("index")]
        if schema.layout == "table":  # Its first column, or one called "session", may be a category or a measurement.
            ids = [name for name in ids if name in table.index or _is_about_row(schema, name)]
        schema.basket = [name for name in ids if name in schema.free() and samples.known(table.sample[name])][:1]
    if schema.layout == "lists" and len(schema.item) == 1 and not table.runs_on:
        _infer_split(schema, options)


def item_columns(schema: TableSchema, *, is_onehot: bool) -> list[str]:
    """The free columns, less those that say which row or whose it is."""
    free = [name for name in schema.free() if name not in schema.table.index]
    return [name for name in free if not _is_about_row(schema, name, is_onehot=is_onehot, is_alone=len(free) == 1)]


def _is_about_row(schema: TableSchema, name: str, *, is_onehot: bool = False, is_alone: bool = False) -> bool:
    meaning, cells = schema.table.meanings[name], schema.table.sample[name]
    is_party = meaning in ("basket", "customer")
    if meaning == "index" or (is_party and heading_key(name).endswith(("id", "no"))):
        return True
    if schema.layout == "table":  # An order may also be a rank, and a customer "new" or "old".
        n_distinct, has_digits = samples.count_distinct(cells), samples.have_digits(cells)
        are_many = n_distinct > samples.MAX_NUMBER_CATEGORIES and (has_digits or meaning == "customer")
        are_unique = samples.are_distinct(cells) and (has_digits or n_distinct >= samples.MANY_VALUES)
        return is_party and (are_many or are_unique)
    if meaning == "basket" or (is_onehot and meaning in ("customer", "date", "clock")):
        most = samples.FEW_ROWS if meaning == "date" else 2  # Dates are also a fruit, and so may be counted.
        return not is_alone and not samples.as_counts(cells) <= set(range(most))
    if not (is_onehot and schema.table.headed and name == schema.table.columns[0]) or schema.basket:
        return False
    is_varied = len(cells) >= samples.MANY_VALUES or (len(cells) > 2 and samples.counts_up(cells))
    return samples.is_wordy(cells) or (is_varied and samples.count_distinct(cells) == len(cells))


def _of_details(schema: TableSchema, options: ReadOptions) -> None:
    """The status, customer and time. The last two may be part of the basket's id as well."""
    needs = options.needs if schema.layout == "lines" else "all"
    statuses = ("status", "payment", "cancelled", "cancelled at")
    schema.status = _holding(schema, lambda cells: not samples.is_nested(cells[0]), *statuses)
    if options.customer is None and needs != "items" and not schema.customer:
        schema.customer = _choose(schema, schema.named("customer"), "customer")
    if options.time is None and needs != "items" and not schema.time:
        schema.time = _choose(schema, schema.named("date"), "time") + _choose(schema, schema.named("clock"), "time")


def _holding(schema: TableSchema, fits: Callable[[samples.Cells], object], *meanings: str) -> list[str]:
    """The free columns whose first cells pass a test; if meanings are given, those with such names."""
    return [name for name in schema.free(*meanings) if fits(schema.table.sample[name])]


def _fullest(schema: TableSchema, names: list[str]) -> list[str]:
    """Those of some columns that have the fewest blanks."""
    sizes = {name: len(samples.known(schema.table.sample[name])) for name in names}
    return [name for name in names if sizes[name] == max(sizes.values())]


def _choose(schema: TableSchema, names: list[str], role: str, other_role: str | None = None) -> list[str]:
    """The first of the fullest columns, with a note if there was a choice; a guess if their names mean the same."""
    chosen = _fullest(schema, names)[:1]
    if others := [name for name in names if name not in chosen]:
        is_guess = schema.table.meanings[chosen[0]] in map(schema.table.meanings.get, others)
        alternative: tuple[str | Option, ...] = (" or ", Option(other_role)) if other_role else ()
        advice = ("Name another with ", Option(role), *alternative, ".")
        schema.notes.append(Note(f"Used {listed(chosen)} and not {listed(others)}", advice=advice, is_guess=is_guess))
    return chosen


def _go_together(codes: samples.Cells, names: samples.Cells) -> bool:
    """Whether two columns name the same things. An "item no" that numbers an order's lines does not."""
    lines = zip(map(str, codes), names, strict=True)
    coded = [(code, str(name).casefold()) for code, name in lines if name and code.lower() not in NO_CODE]
    pairs = set(coded)
    n_codes, n_names = len({code for code, _ in pairs}), len({name for _, name in pairs})
    are_variants = len(pairs) == n_codes < len(coded)  # Sizes have a code each, and share a name.
    return are_variants or len(pairs) < 1 + _PAIRS_PER_ITEM * min(n_codes, n_names)


def _is_total_of_line(schema: TableSchema, total: str, price: str) -> bool:
    """Whether a column with a vague name differs within orders, and is near each line's price times its quantity."""
    sample, probe = schema.table.sample, Probe.of_sample(schema.table)
    if not count_varied(probe.groups(*schema.basket).codes, probe.codes(total)):
        return False
    quantities = sample[schema.quantity[0]] if schema.quantity else [1] * probe.n_rows
    numbers = [list(map(as_count, cells)) for cells in (sample[total], sample[price], quantities)]
    ratios = [paid / (each * n) for paid, each, n in zip(*numbers, strict=True) if paid and each and n]
    n_near = sum(_LEAST_PAID <= ratio <= _MOST_PAID for ratio in ratios)
    return n_near > samples.NEARLY_ALL * len(ratios)


def _list_columns(schema: TableSchema) -> list[str]:
    """The columns that a header shows to hold lists. A row's items may run on under blank headings."""
    table = schema.table
    series = [table.columns[at] for at in numbered(table.columns)]
    named = _holding(schema, samples.hold_collections) or series or schema.free("item", "item code")
    if len(named) > 1 and named is not series:
        raise InputError(
            f"{table.name} has several columns of items: {listed(named)}. Choose, as in item={listed(named[:1])}."
        )
    is_split = len(named) == 1 and not table.runs_on and samples.inner_separator(table.sample[named[0]])
    after = table.columns_after(named[-1]) if named and not is_split else []
    return named + list(itertools.takewhile(lambda name: table.headings[name] == "", after))


def _pass_over_remarks(schema: TableSchema) -> None:
    remarks = [name for name in schema.item if samples.is_wordy(schema.table.sample[name])]
    if 0 < len(remarks) < len(schema.item) / 2:
        schema.item = [name for name in schema.item if name not in remarks]
        fact = f"Passed over {listed(remarks, 5)}: such text marks no item in a one-hot table"
        schema.notes.append(Note(fact, is_guess=True))


def _pass_over_sizes(schema: TableSchema, options: ReadOptions) -> None:
    """Rows may give the number of their items, after an id or after a customer and a step."""
    rows = [samples.known(row) for row in zip(*(schema.table.sample[name] for name in schema.item), strict=True)]
    if len(rows) < samples.FEW_ROWS or len(set(map(len, rows))) < 2:
        return
    for at in range(min(_MOST_BEFORE_SIZE + 1, *map(len, rows))):
        if all(str(row[at]) == str(len(row) - at - 1) for row in rows):
            schema.leading, schema.item, schema.size = schema.item[: at + 1], schema.item[at + 1 :], schema.item[at]
            if at == _MOST_BEFORE_SIZE and options.customer is None:
                schema.customer = schema.leading[:1]
            what = [
                "its number of items",
                "an id and its number of items",
                "a customer, a step and its number of items",
            ]
            advice = ("For items, pass ", Option("layout", "lists"), ".")
            schema.notes.append(Note(f"Took the start of each row for {what[at]}", advice=advice, is_guess=True))
            return


def _pass_over_first_cells(schema: TableSchema, options: ReadOptions) -> None:
    """Basket lists with no header may have a row number, an id or a date before the items."""
    columns = [list(map(str, samples.known(schema.table.sample[name]))) for name in schema.item]
    for n_leading in (1, 2) if schema.item[0] == schema.table.columns[0] and samples.have_digits(columns[0]) else ():
        items = list(set(itertools.chain(*columns[n_leading:])))
        if items and all(leads_rows(to_arrow(cells, str), to_arrow(items)) for cells in columns[:n_leading]):
            schema.leading = schema.item[:n_leading]
    if schema.leading:
        schema.item = schema.item[len(schema.leading) :]
        dates = [name for name, cells in zip(schema.leading, columns, strict=False) if samples.DATE.match(cells[0])]
        schema.time = dates[:1] if options.time is None else schema.time
        which = "first cell" if len(schema.leading) == 1 else "first two cells"
        advice = ("For items, pass ", Option("layout", "lists"), ".")
        schema.notes.append(Note(f"Took the {which} of each row for an id or date", advice=advice, is_guess=True))


def _infer_split(schema: TableSchema, options: ReadOptions) -> None:
    """A lone column of text may hold a whole basket in each cell."""
    cells = schema.table.sample[schema.item[0]]
    is_open = options.layout is None and options.sep is None
    if schema.table.headed or (is_open and samples.hold_lists(cells, ids_differ=True)):
        schema.split = samples.inner_separator(cells)
    if options.layout == "lists" and schema.basket and any(isinstance(cell, str) for cell in cells):
        schema.split = schema.split or ","  # The first basket of several items may come after the first rows.
    if schema.split:
        schema.notes.append(Note(f"Split each cell into items at {separator_name(schema.split)}"))
