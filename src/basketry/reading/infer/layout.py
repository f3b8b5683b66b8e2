"""Which layout a table has. Where that is unclear, the user is asked."""

from basketry._util.display import listed
from basketry.errors import InputError
from basketry.reading.infer import roles, samples
from basketry.reading.infer.column_names import are_positions, numbered
from basketry.reading.infer.question import unclear
from basketry.reading.infer.schema import TableSchema
from basketry.reading.infer.table import Table
from basketry.reading.options import LINE_ROLES, ReadOptions

#: A one-hot table may have remarks in up to this share of its columns.
_SHARE_OF_REMARKS = 0.25


def infer_schema(table: Table, options: ReadOptions) -> TableSchema:
    if options.layout is None and (table.export or "").startswith("mined"):
        raise InputError(
            f"{table.name} holds mined itemsets or rules, not baskets: its columns are {listed(table.columns, 6)}. "
            "Pass the original data, or open a result that was saved as Parquet with basketry.load. "
            'To read the rows as baskets all the same, pass layout="lists".'
        )
    schema = TableSchema.of_options(table, options)
    schema.layout = options.layout or _recognise_layout(schema)
    (roles.of_lines if schema.layout == "lines" else roles.of_rows)(schema, options)
    return schema


def _recognise_layout(schema: TableSchema) -> str:
    table, sample = schema.table, schema.table.sample
    if table.only_lists:
        if not table.is_fimi and samples.could_be_lines(list(sample.values())):
            raise unclear([schema])
        return "lists"
    if schema.columns(LINE_ROLES):
        return "lines"
    if not schema.item and table.headed and (series := numbered(table.columns)):
        return "onehot" if samples.are_flags(*(sample[table.columns[at]] for at in series)) else "lists"
    items = schema.item or schema.free("item", "item code")
    has_lists = any(samples.hold_collections(sample[name]) for name in schema.item or schema.free())
    if has_lists or any(_holds_baskets(schema, name) for name in items) or (len(sample) == 1 and table.is_text):
        return "lists"
    has_ids = schema.basket or schema.free("basket", "index")
    if items and has_ids and not _hold_only([sample[items[0]]], "true", "false"):
        return "lines"
    names = schema.item or roles.item_columns(schema, is_onehot=True)
    if names and _is_onehot(table, [sample[name] for name in names]):
        return "onehot"
    names = schema.item or roles.item_columns(schema, is_onehot=False)
    if names and (not table.headed or are_positions(names)) and _is_lists(table, [sample[name] for name in names]):
        return "lists"
    raise unclear([schema])


def _holds_baskets(schema: TableSchema, name: str) -> bool:
    """Whether a column holds whole baskets: as text such as "tea, jam", or by running on past the header."""
    table, cells = schema.table, schema.table.sample[name]
    ids = [table.sample[column] for column in schema.basket or schema.free("basket", "index")[:1]]
    ids_differ = samples.are_distinct(list(zip(*ids, strict=True)))
    runs_on = ids_differ and table.runs_on and not any(table.headings[later] for later in table.columns_after(name))
    is_row_each = ids_differ and not schema.free("quantity", "price")  # Those describe a single item.
    return runs_on or samples.hold_lists(cells, ids_differ=is_row_each)


def _hold_only(columns: list[samples.Cells], *words: str) -> bool:
    return all(str(cell).lower() in words for cells in columns for cell in cells)


def _is_onehot(table: Table, columns: list[samples.Cells]) -> bool:
    """Whether most columns say no, or only yes, as measurements do not. A few may hold remarks."""
    if not table.headed:  # The rows could as well be lists of numbered items, or of items called "x" and "y".
        return _hold_only(columns, "true", "false", "0", "1", *([] if table.is_text else ["0.0", "1.0", "none"]))
    n_marks = sum(counts == {1} or (0 in counts and None not in counts) for counts in map(samples.as_counts, columns))
    return 2 * n_marks >= len(columns) and sum(map(samples.is_wordy, columns)) <= _SHARE_OF_REMARKS * len(columns)


def _is_lists(table: Table, columns: list[samples.Cells]) -> bool:
    """Whether rows with no header are plainly baskets: not a matrix of counts, and not order lines."""
    rows = [samples.known(row) for row in zip(*columns, strict=True)]
    is_numbers = all(isinstance(cell, int | float) or str(cell).isdigit() for row in rows for cell in row)
    is_matrix = is_numbers and len(set(map(len, rows))) == 1
    are_counts = is_matrix and (not table.is_text or sum(map(samples.are_distinct, rows)) < len(rows) / 2)
    return not (are_counts or samples.could_be_lines(columns))
