"""What some cells of a table look like. These are mostly its first rows, so they only propose a reading."""

import collections
import itertools
import re
from collections.abc import Iterable
from typing import Any

from basketry.reading.parse.cells import SEPARATORS, notation_of
from basketry.reading.parse.numbers import UNKNOWN, as_count
from basketry.reading.parse.objects import is_collection

Cells = list[Any]
DATE = re.compile(r"^\d{1,4}[-/.]\d\d?[-/.]\d{2,4}(?:[^-\d./]|$)")
_OTHER_DATE = re.compile(
    r"(19|20)\d\d[01]\d[0-3]\d$|(\d\d?[ -][A-Za-z]{3,9}|[A-Za-z]{3,9}\.? \d\d?),?[ -](19|20)\d\d\b"
)
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d|$| ?[AaPp])")
#: Three digits after a mark may be thousands, and so may belong to an id. So may the ".0" that pandas adds.
_FRACTION = re.compile(r"\W{0,4}\d+[.,](?!0$)(\d\d?|\d{4,})\W{0,4}$")

#: The share of rows that counts as all of them, allowing for a footer or a slip.
NEARLY_ALL = 0.9
#: Fewer rows than this show a pattern by chance.
FEW_ROWS = 5
#: Numbers that all differ over this many rows are ids or measurements. Counts of an item would have repeated.
MANY_VALUES = 8
#: A column of whole numbers with more distinct values than this is a measurement or an id, not a category.
MAX_NUMBER_CATEGORIES = 32
#: Half of the quantities in a shop are no larger than this.
_USUAL_QUANTITY = 10
#: A separator in more than this share of cells is not the odd comma in a product's name.
_SHARE_OF_LISTS = 0.2
#: Many prices are whole, so a column of them is known by this share of values with a fraction.
_SHARE_OF_FRACTIONS = 0.3
#: Order lines with no header have at most this many columns; of numbers alone, at most an id, item, quantity and price.
_MOST_LINE_COLUMNS, _MOST_NUMBER_COLUMNS = 12, 4


def known(cells: Iterable[Any]) -> Cells:
    return [cell for cell in cells if cell is not None]


def count_distinct(cells: Iterable[Any]) -> int:
    return len(set(map(str, known(cells))))


def are_distinct(cells: Cells) -> bool:
    return count_distinct(cells) == len(known(cells))


def as_counts(cells: Iterable[Any]) -> set[float | None]:
    """What the cells say as one-hot cells; None for a cell that is neither yes, no nor a number."""
    return set(map(as_count, {cell if isinstance(cell, int | float | None) else str(cell) for cell in cells}))


def are_flags(*columns: Iterable[Any]) -> bool:
    """Whether all cells are yes or no."""
    return as_counts(itertools.chain(*columns)) <= {0, 1}


def is_wordy(cells: Cells) -> bool:
    """Whether most of the cells that are filled are neither yes, no, nor a number."""
    return None in as_counts(cells) and 2 * list(map(as_count, known(cells))).count(None) > len(known(cells))


def are_quantities(cells: Cells) -> bool:
    """Whether cells are whole numbers, most of them small and some of them 1, as money is not."""
    counts = sorted(float(text) for text in map(str, known(cells)) if re.fullmatch(r"-?\d+(\.0)?", text))
    return len(counts) == len(known(cells)) and 1 in counts and counts[len(counts) // 2] <= _USUAL_QUANTITY


def are_filled(cells: Cells) -> bool:
    """Whether nearly every cell has something other than a mark such as "NA"."""
    n_unknown = sum(count for text, count in collections.Counter(map(str, cells)).items() if text.lower() in UNKNOWN)
    return len(cells) - n_unknown >= NEARLY_ALL * len(cells)


def are_words(cells: Cells) -> bool:
    """Whether most cells are names, with more letters than digits, and not codes."""
    texts = list(map(str, known(cells)))
    return 2 * sum(sum(map(str.isalpha, text)) > sum(map(str.isdigit, text)) for text in texts) > len(texts)


def are_dates(cells: Cells) -> bool:
    return _mostly(cells, DATE) or _mostly(cells, _OTHER_DATE)


def are_clocks(cells: Cells) -> bool:
    return _mostly(cells, _CLOCK)


def are_fractions(cells: Cells) -> bool:
    """Whether many cells are numbers with a fraction, as prices and measurements are."""
    return _mostly(cells, _FRACTION, _SHARE_OF_FRACTIONS)


def _mostly(cells: Cells, pattern: re.Pattern[str], share: float = NEARLY_ALL) -> bool:
    texts = set(map(str, known(cells)))
    return sum(1 for text in texts if pattern.match(text)) > share * len(texts)


def are_line_numbers(cells: Cells) -> bool:
    """Whether the cells are 1, 2, 3 and so on, or from 0, or in tens."""
    texts = set(map(str, known(cells)))
    numbers = sorted(map(int, texts)) if all(text.isdecimal() and len(text) < 10 for text in texts) else []
    return len(numbers) > 1 and numbers[0] in (0, 1, 10) and len({b - a for a, b in itertools.pairwise(numbers)}) == 1


def is_nested(cell: Any) -> bool:
    return is_collection(cell) or isinstance(cell, dict)


def have_digits(cells: Cells) -> bool:
    return all(re.search(r"\d", str(cell)) for cell in known(cells))


def counts_up(cells: Cells) -> bool:
    """Whether each number is one more than the one before, as row numbers are."""
    return all(a is not None and b == a + 1 for a, b in itertools.pairwise(map(as_count, cells)))


def id_signs(cells: Cells) -> int:
    """How many signs of basket ids cells show, of two: all have digits; they repeat, and only next to each other."""
    ids = list(map(str, known(cells)))
    come_in_runs = len(list(itertools.groupby(ids))) == len(set(ids)) < len(ids)
    return have_digits(ids) + come_in_runs if len(set(ids)) > 1 else 0


def could_be_lines(columns: list[Cells], *, numbers_suffice: bool = True) -> bool:
    """Whether rows with no header are all of one small size, and have something like an order's id."""
    rows = [known(row) for row in zip(*columns, strict=True)]
    size, n_rows = max(collections.Counter(map(len, rows)).items(), key=lambda pair: pair[1], default=(0, 0))
    if n_rows < max(FEW_ROWS - 1, NEARLY_ALL * len(rows)) or not 2 <= size <= _MOST_LINE_COLUMNS:
        return False
    if None in as_counts(itertools.chain(*columns)):
        n_columns = collections.Counter(text for cells in columns for text in set(map(str, cells)))
        has_own_values = any(all(n_columns[str(cell)] == 1 for cell in cells) for cells in columns)  # Lists share them.
        return has_own_values and any(id_signs(cells) + (count_distinct(cells) >= FEW_ROWS) > 1 for cells in columns)
    is_narrow = numbers_suffice and size <= _MOST_NUMBER_COLUMNS and n_rows >= 2 * FEW_ROWS
    return n_rows == len(rows) and (is_narrow or id_signs(columns[0]) == 2)  # Shuffled ids look just like items.


def hold_collections(cells: Cells) -> bool:
    return any(map(is_collection, known(cells)[:1]))


def inner_separator(cells: Cells) -> str | None:
    """What separates the items in cells such as "tea, jam", if anything does."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    joined = "".join(texts)
    uses = {sep: sum(sep in text for text in texts) for sep in SEPARATORS if sep in joined}
    return notation_of(texts) or (max(uses, key=uses.__getitem__) if uses else None)


def hold_lists(cells: Cells, *, ids_differ: bool) -> bool:
    """Whether text cells are lists of items, and not names that have a comma.

    A notation settles it. Otherwise many cells must have a separator, and either each row has its own id or what
    follows the separator also starts cells, as "jam" of "tea, jam" does and "fine" of "Salt, fine" does not.
    """
    sep, texts = inner_separator(cells), [cell for cell in cells if isinstance(cell, str)]
    if sep is None or notation_of(texts):
        return sep is not None
    if sum(sep in text for text in texts) <= _SHARE_OF_LISTS * len(texts):
        return False
    parts = [[part.strip() for part in text.split(sep)] for text in texts]
    firsts, later = {first for first, *_ in parts}, [part for _, *others in parts for part in others]
    return ids_differ or 2 * sum(part in firsts for part in later) > len(later)
