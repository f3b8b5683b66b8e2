"""The guesses that drop or multiply data, each of which is judged on every row of a table."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry._util.display import listed
from basketry.data.notes import Note, Option, as_keyword
from basketry.engine.arrays.sets import Array, Sets
from basketry.errors import InputError
from basketry.reading.infer import samples
from basketry.reading.infer.column_names import says_total
from basketry.reading.infer.question import unclear
from basketry.reading.infer.schema import TableSchema
from basketry.reading.parse.columns import count_codes, to_arrow, to_numpy
from basketry.reading.parse.numbers import UNKNOWN

_ID = r"^[A-Za-z]{0,3}[-#]?\d[-\d/.:T ]*$"
#: Where more of the items than this look like ids themselves, a first cell that does so too is one of them.
_SHARE_OF_CODED_ITEMS = 0.2
#: A measurement, such as an age, is neither 0 nor 1 in this share of the rows. No item is bought by the pair so often.
_SHARE_MEASURED = 0.7
#: A line tells a unit price from a total if it has at least this many times the item's least quantity.
_TELLING_RATIO = 1.5
#: How far, in standard deviations of a coin toss, the lines that look like totals must outnumber the others.
_CLEAR_MAJORITY = 3
#: A total that is rounded to cents is within this share of the unit price times the quantity.
_ROUNDING = 0.01


def leads_rows(firsts: pa.Array, items: pa.Array) -> bool:
    """Whether the first cells of rows with no header are their numbers, ids or dates, given the items after them."""
    if len(firsts) < samples.FEW_ROWS:
        return False
    for form, fewest_values in (samples.DATE.pattern, 1), (_ID, 2):
        is_all = pc.all(pc.match_substring_regex(firsts, form)).as_py()
        if is_all and to_numpy(pc.match_substring_regex(items, form)).mean() < _SHARE_OF_CODED_ITEMS:
            return len(firsts[:100].unique()) >= fewest_values
    if len(firsts) < 2 * samples.FEW_ROWS or not pc.all(pc.ascii_is_decimal(firsts)).as_py():
        return False
    numbers = to_numpy(firsts.cast(pa.float64()))
    return bool(numbers[0] <= 1 and np.all((np.diff(numbers) == 1) | ((numbers[1:] <= 1) & (numbers[:-1] > 2))))


def padding(rows: Sets, labels: pa.Array) -> tuple[list[int], Note | None]:
    """The labels, such as "nan", that only fill lists up to one length, and a note on them."""
    if rows.size < 2 or not len(rows.codes) or np.ptp(rows.lengths()):
        return [], None
    is_unknown = to_numpy(pc.is_in(pc.utf8_lower(pc.utf8_trim(labels, " <>")), to_arrow(list(UNKNOWN - {""}))))
    cells = is_unknown[rows.codes if is_unknown.any() else rows.codes[: rows.size]].reshape(rows.size, -1)
    is_padding = cells.shape[1] > 1 and np.all(cells[:, 1:] >= cells[:, :-1])  # No item follows such a cell.
    marks = listed(labels.filter(to_arrow(is_unknown)).to_pylist())
    note = Note("Took a mark for no value at the end of rows for a blank", f": {marks}", is_guess=True)
    return np.flatnonzero(is_unknown & is_padding).tolist(), note


def non_item_columns(
    schema: TableSchema, rows: Sets, names: list[str], counted: Array, *, may_ask: bool
) -> tuple[list[int], Note | None]:
    """The columns of a one-hot table that are totals, or measurements among yes and no, and a note on them.

    `rows` hold positions in `names`, and `counted` says how many numbers other than 0 and 1 each column has.
    """
    n_counts = dict(zip(names, counted.tolist(), strict=True))
    if not any(n_counts[name] or says_total(name, or_all=True) for name in names):
        return [], None
    n_marked = dict(zip(names, count_codes(rows.codes, len(names)).tolist(), strict=True))
    n_rows = int(np.count_nonzero(rows.lengths()))
    totals = [
        n for n in names if (says_total(n) and n_counts[n]) or (says_total(n, or_all=True) and n_marked[n] == n_rows)
    ]
    numeric = [name for name in names if n_counts[name] and name not in totals]
    is_among_flags = len(names) - len(totals) - len(numeric) >= 2 and n_rows > 2
    fewest_values = min((samples.count_distinct(schema.table.sample.get(name, [])) for name in numeric), default=0)
    are_measured = all(n_counts[name] >= _SHARE_MEASURED * n_rows for name in numeric)
    measures = numeric if is_among_flags and are_measured and fewest_values >= min(samples.FEW_ROWS, n_rows) else []
    suspects = [name for name in numeric if n_marked[name] >= samples.NEARLY_ALL * n_rows and not measures]
    if may_ask and suspects and n_rows >= samples.FEW_ROWS:
        if 2 * len(suspects) >= len(names):
            raise unclear([schema])
        keeping = as_keyword(Option.of_columns("keep", schema.keep + suspects))
        raise InputError(
            f"Nearly every row of {schema.table.name} has a number in {listed(suspects)}, which is unlike an item. To "
            f'set that aside, pass {keeping}. If it is one, pass layout="onehot".'
        )
    note = Note(
        f"Passed over {listed(totals + measures, 5)}: totals and measurements are no items",
        advice=(Option("item"), " names the items."),
        is_guess=True,
    )
    return list(map(names.index, totals + measures)), note


def rise_with_quantity(prices: Array, quantities: Array, items: Array) -> bool:
    """Whether prices are line totals: an item costs more on the lines that have more of it.

    Each such line is compared with the item's lines of least quantity, and votes for the nearer reading. Offers
    blur the votes, so a clear majority decides. In a file too small for one, every line must be an exact multiple.
    """
    sold = (prices > 0) & (quantities > 0) & np.isfinite(prices + quantities)
    prices, quantities, items = prices[sold], quantities[sold], items[sold]
    least = np.full(int(items.max(initial=0)) + 1, np.inf)
    np.minimum.at(least, items, quantities)
    ratios = quantities / least[items]
    is_least, telling = ratios == 1, np.flatnonzero(ratios >= _TELLING_RATIO)
    log_sums = np.bincount(items[is_least], np.log(prices[is_least]))
    items, ratios, n_least = items[telling], ratios[telling], np.bincount(items[is_least])
    rises = prices[telling] / np.exp(log_sums[items] / n_least[items])
    if 2 * np.count_nonzero(rises**2 > ratios) - len(rises) > _CLEAR_MAJORITY * np.sqrt(len(rises)):
        return True
    return np.allclose(rises, ratios, rtol=_ROUNDING) and len(set(zip(items, ratios, strict=True))) > 1
