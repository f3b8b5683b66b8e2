"""Reading baskets from files and objects.

`sources` opens the data as tables, `infer` works out a schema for each, and `build` reads the schema's columns into
`Baskets`. The signature and docstring of `read` are the one declaration of its options: the command takes its flags
from them, so this module imports nothing heavy.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from basketry._util.warning import warn

if TYPE_CHECKING:
    from basketry.data.basket_data import BasketData
    from basketry.data.baskets import Baskets
    from basketry.reading.options import ReadOptions

__all__ = ["as_baskets", "options_for", "read", "read_for"]

#: A column or a sheet, by name or by position from 0.
Name = str | int
#: One name, or several.
Names = Name | Sequence[Name]
#: What a caller uses of order lines: the items alone, the customers and times too, or also the money and names.
#: A caller that names a column needs a "table", so data with columns is read as one unless a layout is given.
Needs = Literal["items", "customers", "all", "table"]


def read(
    source: Any,
    *,
    layout: Literal["lists", "lines", "onehot", "table"] | None = None,
    basket: Names | None = None,
    item: Names | None = None,
    label: Names | None = None,
    quantity: Name | None = None,
    price: Name | None = None,
    amount: Name | None = None,
    cost: Name | None = None,
    time: Names | None = None,
    customer: Name | None = None,
    keep: Names | None = None,
    weight: Any = None,
    products: Any = None,
    category: Names | None = None,
    level: str | None = None,
    bins: Any = None,
    missing: Any = None,
    exclude: Any = None,
    max_size: int | None = None,
    tidy: bool | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    escape: str | None = None,
    sheet: Names | None = None,
    decimal: Literal[".", ","] | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
) -> "Baskets":
    """Read baskets from files, tables, matrices or Python collections.

    The layout, the usual column names and the exports of common shop systems need no options. Where the data could
    be read in more than one way, the error shows the columns and says what to pass. Columns that you name get a
    warning if their values do not look like baskets. `Baskets.notes` tells what was assumed, merged or left out.

    Args:
        source: A path, a glob, a list of paths, a folder of Parquet files, a zip archive of one file, an open file,
            or "-" for standard input; an iterable of baskets; a pandas, Polars or Arrow table or column, or an
            iterable of tables; a database cursor; a NumPy or SciPy matrix; or `Baskets`.
        layout: "lists" (a basket a row), "lines" (an order line a row), "onehot" (a column for each item)
            or "table" (columns of categories and numbers, whose items are `column=value`).
        basket: The column, or columns, that identify a basket.
        item: The column that identifies an item. In the other layouts, the columns that hold items.
        label: The column with each item's display name, or several to join. Items with only a code are named
            after their categories, unless this is `False`.
        quantity: The column of quantities. A line with zero or less is not a purchase.
        price: The column of unit prices. Prices that rise in step with the quantity are read as line totals.
        amount: The column of line totals, in place of a unit price.
        cost: The column of what one unit cost the shop, in the order lines or the product table. It gives margins.
        time: The column of dates and times, or a column of dates and one of times.
        customer: The column that identifies the customer. For this and the six options above, False turns
            off the search for a column with a usual name.
        keep: Further columns to carry with each basket, for `Baskets.filter`.
        weight: The column that says how many baskets each one stands for, or those numbers themselves.
        products: A file or frame with a row for each item. It is joined on the column that has the name of the item's,
            or else on its first, or on one of codes or names. `label`, `category` and `cost` may name its columns.
        category: The columns that group items, broadest first, in the product table or in order lines. Those with
            usual names need no option, and False turns that search off.
        level: One of those columns, whose categories are then the items.
        bins: How a table's numbers are binned; by default, measurements go into quartiles. A number of bins, False for
            none, or a dict that gives a column a number, False, edges, or names with their upper edges, as in
            `{"age": [25, 65], "pay": {"low": 900, "high": 5000}}`. As a flag, which can be repeated: `5`,
            `age=25,65` or `pay=low:900,high:5000`.
        missing: The cells of a table that are no value, besides blanks: one, several, or a dict by column (as a flag,
            `age=-99`). By default, marks such as NA and NULL in text files and workbooks. False for none.
        exclude: Items to leave out, such as postage. The number of baskets stays the same.
        max_size: Leave out baskets with more items than this.
        tidy: Whether labels that differ only in case, spacing or Unicode composition are one item.
            By default they are in text files and workbooks, and not in typed data.
        encoding: The encoding of a text file, where the detected one is wrong.
        sep: The separator of a text file, where the detected one is wrong.
        escape: The character that a text file puts before a quote inside a quoted cell, as Spark puts a backslash.
        sheet: The sheet, or sheets, of a workbook.
        decimal: The decimal mark, for numbers such as 1,250 that could be read in two ways.
        date_order: The order of day, month and year, for dates such as 01/02/2024.

    Returns:
        `Baskets`, which every miner and analysis takes. Prices and dates are parsed when they are first used, so a
        question about `decimal` or `date_order` comes only then.

    Raises:
        InputError: The data cannot be read, or could be read in more than one way.
        SettingError: An option is out of range, or contradicts another.

    Example:
        >>> import basketry as bk
        >>> import polars as pl
        >>> lines = pl.DataFrame({"Order ID": [1, 1, 2], "Product": ["tea", "jam", "tea"], "Paid": [3.5, 4.0, 7.0]})
        >>> baskets = bk.read(lines, amount="Paid")
        >>> list(baskets)
        [['jam', 'tea'], ['tea']]
        >>> baskets.notes
        ['Read as order lines, with basket="Order ID", item="Product", amount="Paid".']
    """
    options = dict(locals())
    from basketry.data.baskets import Baskets

    baskets = read_for("all", **options)
    _warn_of_notes(source, baskets, guesses_too=False)
    return Baskets(baskets)


def read_for(needs: Needs, source: Any, **options: Any) -> "BasketData":
    """As `read`, but the columns of order lines that the caller does not need are passed over."""
    from basketry.reading.dispatch import read_source

    return read_source(source, options_for(needs, **options))


def options_for(needs: Needs, **given: Any) -> "ReadOptions":
    """The checked options of a call to `read` that gives only these."""
    from basketry.reading.options import ReadOptions

    return ReadOptions(**dict.fromkeys(read.__kwdefaults__ or ()) | given, needs=needs)


def as_baskets(source: Any, needs: Needs = "items", **options: Any) -> "BasketData":
    """What a `data` argument stands for. Its owner has seen no notes, so a guess that changed the data is a warning."""
    baskets = read_for(needs, source, **options)
    _warn_of_notes(source, baskets, guesses_too=True)
    return baskets


def _warn_of_notes(source: Any, baskets: "BasketData", *, guesses_too: bool) -> None:
    from basketry.data.basket_data import BasketData
    from basketry.data.baskets import Baskets
    from basketry.data.notes import Note

    if isinstance(source, Baskets | BasketData):  # Its reader has warned already.
        return
    for note in baskets.notes:
        if isinstance(note, Note) and note.is_warning:
            warn(note.text())
        elif isinstance(note, Note) and note.is_guess and guesses_too:
            warn(f"{note.text()} (basketry.read takes options, and does not warn of this.)")
