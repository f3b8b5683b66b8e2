"""Which layout a table has, and what each of its columns is for. Where that is unclear, the user is asked."""

import functools
import itertools
from typing import Any

from basketry.display import listed
from basketry.errors import InputError, SettingError
from basketry.reading import samples
from basketry.reading.headings import are_of_result, are_positions, heading_key, numbered
from basketry.reading.numbers import as_count
from basketry.reading.options import ROLES, Options
from basketry.reading.plans import Plan
from basketry.reading.tables import Table, sample_size
from basketry.reading.totals import says_total, total_columns

_LINE_ROLES = ("label", "quantity", "price")
_MOST_COLUMNS = {"label": 1, "quantity": 1, "price": 1, "customer": 1, "weight": 1, "time": 2}


def make_plan(table: Table, options: Options) -> Plan:
    if options.layout is None and are_of_result(table.columns):
        raise InputError(
            f"{table.name} holds mined itemsets or rules, not baskets: its columns are {listed(table.columns, 6)}. "
            "Pass the original data, or open a result that was saved as Parquet with basketry.load. "
            'To read the rows as baskets all the same, pass layout="lists".'
        )
    plan = Plan(table)
    for role in ROLES:
        setattr(plan, role, [_find_column(table, name, role) for name in options.columns(role)])
        if len(getattr(plan, role)) > _MOST_COLUMNS.get(role, len(table.columns)):
            raise SettingError(f"Too many columns for {role}: {listed(getattr(plan, role))}.")
    plan.layout = options.layout or _recognise_layout(plan)
    if plan.layout == "lines":
        _plan_lines(plan, options)
    else:
        _plan_rows(plan, options)
    return plan


def _find_column(table: Table, wanted: Any, role: str) -> str:
    if isinstance(wanted, str) and wanted in table.headings and list(table.headings.values()).count(wanted) < 2:
        return wanted
    matches = [name for name, heading in table.headings.items() if heading_key(heading) == heading_key(wanted)]
    if len(matches) == 1:
        return matches[0]
    if not matches and isinstance(wanted, int) and 0 <= wanted < len(table.columns):
        return table.columns[wanted]
    problem = "More than one column is called" if matches else "No column"
    raise InputError(
        f"{problem} {listed([wanted])} in {table.name} (given as {role}). Its columns: {listed(table.columns)}."
    )


def _recognise_layout(plan: Plan) -> str:
    table = plan.table
    if table.only_lists:
        if not table.is_fimi and samples.could_be_lines(list(table.sample.values())):
            raise _unclear(plan)
        return "lists"
    if plan.columns(_LINE_ROLES):
        return "lines"
    items = plan.item or plan.free("item", "item code")
    baskets = plan.basket or plan.free("basket", "index")
    if len(plan.item) == 1 and plan.basket:
        return "lists" if _holds_baskets(plan, plan.item[0]) else "lines"
    if not plan.item and table.headed and numbered(table.columns):
        series = [table.sample[table.columns[at]] for at in numbered(table.columns)]
        return "onehot" if samples.are_flags(series) else "lists"
    if any(_holds_baskets(plan, name) for name in items) or samples.collection_columns(table, plan.item or plan.free()):
        return "lists"
    if len(table.columns) == 1 and table.is_text:
        return "lists"
    if items and baskets and not samples.hold_only([table.sample[items[0]]], "true", "false"):
        return "lines"
    candidates = plan.item or _item_columns(plan)
    if candidates and samples.is_onehot(table, candidates):
        return "onehot"
    if candidates and (not table.headed or are_positions(candidates)) and samples.is_lists(table, candidates):
        return "lists"
    raise _unclear(plan)


def _holds_baskets(plan: Plan, name: str) -> bool:
    """Whether a column holds whole baskets: as collections, as text such as "tea, jam", or by running on."""
    table, cells = plan.table, plan.table.sample[name]
    if samples.collection_columns(table, [name]):
        return True
    runs_on = table.runs_on and not any(table.headings[later] for later in _columns_after(table, name))
    ids = [table.sample[column] for column in plan.basket or plan.free("basket", "index")[:1]]
    if ids and not samples.are_distinct(zip(*ids, strict=True)):
        return False
    # In the first rows of a long file of shuffled lines, too, every id may differ.
    is_all = bool(ids) and len(cells) < sample_size(len(table.columns))
    return runs_on or samples.mostly_split(cells) or (is_all and bool(samples.inner_separator(cells)))


def _columns_after(table: Table, name: str) -> list[str]:
    return table.columns[table.columns.index(name) + 1 :]


def _plan_lines(plan: Plan, options: Options) -> None:
    sample = plan.table.sample
    if options.counts is not None:
        raise SettingError("With order lines, weight is the name of a column.")
    if not plan.basket:
        repeating = [name for name in plan.free("index") if not samples.are_distinct(sample[name])]
        is_pair = len(plan.table.columns) == 2
        plan.basket = plan.free("basket") or repeating or (plan.free("index") if is_pair else [])
        if len(plan.basket) != 1:
            raise _unclear(plan)
    if not plan.item:
        codes, names = plan.free("item code"), plan.free("item")
        plan.item = codes or names
        if len(codes) == len(names) == 1 and options.label is None:
            if not samples.go_together(sample[codes[0]], sample[names[0]]):
                raise _unclear(plan)
            plan.label = names
    if len(plan.item) != 1:
        raise _unclear(plan)
    if plan.item[0] in plan.basket:
        raise SettingError(f'Column "{plan.item[0]}" cannot be both the basket and the item.')
    if options.quantity is None:
        plan.quantity = plan.free("quantity")
        if len(plan.quantity) > 1:
            raise InputError(
                f"{plan.table.name} has several columns of quantities: {listed(plan.quantity)}. "
                "Choose one with quantity=, or none with quantity=False."
            )
    if options.label is None and not plan.label and (names := plan.free("item")):
        plan.notes.append(f'Bundles and reports show names in place of ids; label="{names[0]}" does so everywhere.')
        plan.described = [] if options.items_only else names[:1]
    if not options.items_only:
        if options.price is None:
            plan.price = _only(plan.free("price"))
        _recognise_details(plan, options)


def _plan_rows(plan: Plan, options: Options) -> None:
    table = plan.table
    if given := [role for role in _LINE_ROLES if getattr(plan, role)]:
        raise SettingError(f'{given[0]}= goes with order lines, not with layout="{plan.layout}".')
    if not plan.item and plan.layout == "lists" and table.headed:
        plan.item = _list_columns(plan)
    if not plan.item:
        plan.item = _item_columns(plan, is_onehot=plan.layout == "onehot")
        if plan.layout == "onehot":
            _pass_over_remarks(plan)
            _pass_over_numbers(plan)
        elif options.layout is None and not (table.headed or table.is_fimi or plan.basket):
            _pass_over_first_cells(plan, options)
    if not plan.item:
        raise InputError(f"{table.name} has no column of items. Its columns: {listed(table.columns)}.")
    _recognise_details(plan, options)
    if not plan.basket:
        free = plan.free()
        ids = [*plan.free("basket"), *(name for name in (*table.index, table.columns[0]) if name in free)]
        plan.basket = [name for name in ids + plan.free("index") if samples.known(table.sample[name])][:1]
    if plan.layout == "lists" and len(plan.item) == 1 and not table.runs_on:
        _plan_split(plan, options)


def _list_columns(plan: Plan) -> list[str]:
    """The columns that a header shows to hold lists. A row's items may run on under blank headings."""
    table = plan.table
    series = [table.columns[at] for at in numbered(table.columns)]
    named = samples.collection_columns(table, plan.free()) or series or plan.free("item", "item code")
    if len(named) > 1 and named is not series:
        raise InputError(f"{table.name} has several columns of items: {listed(named)}. Choose with item=.")
    after = _columns_after(table, named[-1]) if named else []
    return named + list(itertools.takewhile(lambda name: table.headings[name] == "", after))


def _pass_over_remarks(plan: Plan) -> None:
    sample = plan.table.sample
    if None in samples.counts_in(sample[name] for name in plan.item):
        remarks = [name for name in plan.item if samples.is_wordy(sample[name])]
        if 0 < len(remarks) < len(plan.item) / 2:
            plan.item = [name for name in plan.item if name not in remarks]
            plan.notes.append(f"Passed over {listed(remarks, 5)}: such text marks no item in a one-hot table.")


def _pass_over_numbers(plan: Plan) -> None:
    """Totals are no items, and nor is an age or an amount among columns of yes and no."""
    sample = plan.table.sample
    numeric = [name for name in plan.item if not samples.are_flags([sample[name]])]
    if not plan.table.headed or not (numeric or any(says_total(name, or_all=True) for name in plan.item)):
        return
    read = functools.cache(as_count)
    counts = {
        name: [read(cell if isinstance(cell, int | float | None) else str(cell)) or 0 for cell in sample[name]]
        for name in plan.item
    }
    plan.totals = total_columns(counts)
    numeric = [name for name in numeric if name not in plan.totals]
    n_flags = len(plan.item) - len(plan.totals) - len(numeric)
    measures = numeric if n_flags >= 2 and all(samples.is_measure(counts[name]) for name in numeric) else []
    plan.item = [name for name in plan.item if name not in plan.totals + measures]
    if plan.totals:
        plan.notes.append(f"Passed over the totals in {listed(plan.totals)}.")
    if measures:
        plan.notes.append(
            f"Passed over {listed(measures, 5)}: such numbers mark no item among columns of yes and no. "
            "item= names the columns to mine."
        )
    elif len(numeric) == 1 and n_flags >= 2:
        plan.notes.append(
            f"Took {listed(numeric)} for an item, though it alone starts with numbers other than 0 and 1. "
            f"If it is none, pass keep={listed(numeric)}."
        )


def _pass_over_first_cells(plan: Plan, options: Options) -> None:
    """Basket lists with no header may have a row number, an id or a date before the items."""
    columns = [plan.table.sample[name] for name in plan.item]
    if plan.item[:1] == plan.table.columns[:1] and samples.leads_rows(columns):
        first = plan.item.pop(0)
        if options.time is None and samples.is_date(columns[0][0]):
            plan.time = [first]
        plan.notes.append(
            f'The first cell of each row, such as {listed(columns[0][:1])}, is no item. If it is, pass layout="lists".'
        )


def _plan_split(plan: Plan, options: Options) -> None:
    """A lone column of text may hold a whole basket in each cell."""
    cells = plan.table.sample[plan.item[0]]
    if plan.table.headed or (options.layout is None and options.sep is None and samples.mostly_split(cells)):
        plan.split = samples.inner_separator(cells)
    if options.layout == "lists" and plan.basket and any(isinstance(cell, str) for cell in cells):
        plan.split = plan.split or ","  # The first basket of several items may come after the first rows.
    if plan.split:
        plan.notes.append(f'Split each cell into items at "{plan.split}".')


def _item_columns(plan: Plan, *, is_onehot: bool = True) -> list[str]:
    """The free columns, less those that say which row or whose it is."""
    table = plan.table
    free = [name for name in plan.free() if name not in table.index]
    if not table.headed:
        return free

    def is_about_row(name: str) -> bool:
        meaning = table.meanings[name]
        if meaning == "index" or (meaning in ("basket", "customer") and heading_key(name).endswith(("id", "no"))):
            return True
        if meaning == "basket" or (is_onehot and meaning in ("customer", "date", "clock")):
            return not samples.are_flags([table.sample[name]]) and len(free) > 1
        is_first = is_onehot and name == table.columns[0] and not plan.basket
        return is_first and samples.are_ids(table.sample[name], [table.sample[other] for other in free[1:]])

    return [name for name in free if not is_about_row(name)]


def _recognise_details(plan: Plan, options: Options) -> None:
    """The customer and the date may be part of the basket's id as well."""
    items = set(plan.item)
    meanings = {name: meaning for name, meaning in plan.table.meanings.items() if name not in items}
    customers, dates, clocks = (
        [name for name in meanings if meanings[name] == meaning] for meaning in ("customer", "date", "clock")
    )
    if options.customer is None:
        plan.customer = _only(customers)
    if options.time is None and not plan.time:
        plan.time = [] if len(dates) > 1 else dates + _only(clocks)


def _only(names: list[str]) -> list[str]:
    return names if len(names) == 1 else []


def _unclear(plan: Plan) -> InputError:
    table = plan.table
    first_row = [cells[0] for cells in table.sample.values() if cells]
    together = plan.free("customer")[:1] + plan.free("date")[:1]
    items = plan.item[:1] or plan.free("item code", "item")[:1] or table.columns[-1:]
    ids = [name for name in plan.basket + plan.free("basket") + table.columns if name not in items]
    basket = f"[{listed(together)}]" if len(together) == 2 else listed(ids[:1])
    as_lines = (
        f"If each row is an order line, name the columns, as in basket={basket}, item={listed(items)}. "
        "Several columns can make up the basket.\nOtherwise pass"
        if ids
        else "Order lines need a column of basket ids as well. Otherwise pass"
    )
    return InputError(
        f"Cannot tell how {table.name} holds its baskets.\n"
        f"Its columns: {listed(table.columns)}.\n"
        f"Its first row{' of data' if table.headed else ''}: {listed(first_row, 10)}.\n"
        f'{as_lines} layout="lists" (a row lists the items of a basket), layout="onehot" (a column for each '
        'item) or layout="table" (columns of categories).'
    )
