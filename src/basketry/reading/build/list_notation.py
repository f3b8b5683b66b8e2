"""What stands beside the items of a list: an id, as in `T1: tea, jam`, and quantities, as in `tea x2` or `2× tea`.

Either could be part of a name, so all the labels of a table are judged together.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry._util.display import counted, listed
from basketry.data.notes import Note, Option
from basketry.engine.arrays.sets import Array, Sets
from basketry.errors import InputError
from basketry.reading.build.assemble import RawBaskets
from basketry.reading.build.quantities import Counts
from basketry.reading.infer.column_names import meaning_of
from basketry.reading.parse.cells import QUANTITY
from basketry.reading.parse.columns import TEXT, Column, blanked, scalar, to_arrow, to_numpy, trimmed

#: A digit right after the colon would make it a time or a scale, as in "1:18 model car".
_ID = r"^\s*[^\s\d:]* ?#?\d+ ?[:\x{ff1a}](\D|$)"
#: A capital X is part of a model's name, and "tray 4 x 6" has a size.
_QUANTITY = r"([^\d\s]|\pL\S*)(?: +\(?x| *\(?×) ?\d+\)?\s*$"
_ENDS_IN_NUMBER, _ENDS_IN_ONE = (rf"[x×] ?{number}\)?\s*$" for number in (r"(?P<quantity>\d+)", "1"))


def may_have_notation(labels: pa.Array) -> bool:
    """Whether any label has a colon or a times sign. One look at all their bytes is far quicker than the patterns."""
    text = bytes(labels.cast(TEXT).buffers()[2] or b"")
    return any(mark.encode() in text for mark in ":\uff1ax×")


def drop_ids(raw: RawBaskets, source: str) -> None:
    """Take the ids off the first item of each row, if most rows have one of their own. All must then have one."""
    has_id = _matches(raw.labels, _ID)
    if np.count_nonzero(has_id) <= max(1, raw.runs.size / 2):
        return
    firsts = raw.runs.codes[raw.runs.offsets[:-1][raw.runs.lengths() > 0]]
    if np.count_nonzero(has_id[raw.runs.codes]) > np.count_nonzero(has_id[firsts]):
        return  # Later items have such numbers too, so they are the products'.
    if meaning_of(raw.labels[int(firsts[0])].as_py().partition(":")[2]) == "item" and not has_id[firsts[0]]:
        assert raw.unwanted is not None
        raw.unwanted[0], firsts = True, firsts[1:]  # a header, such as "TID: Items"
    if len(odd := firsts[~has_id[firsts]]):
        raise InputError(
            f"Most rows of {source} start with an id and a colon, but one starts with "
            f"{listed([raw.labels[int(odd[0])].as_py()])}. Give it an id too, or pass tidy=False if these are no ids."
        )
    bare = pc.replace_substring_regex(raw.labels, _ID, r"\1")
    if _matches(bare, r"^\s*\{")[firsts].all():
        bare = pc.utf8_trim(bare, "{} ")
    _relabel(raw, trimmed(bare), "start", "the id of its basket")


def drop_quantities(raw: RawBaskets) -> Counts | None:
    """Take quantities off the items. A pack may be called "eggs x6", so these need one of two signs.

    Either most labels have one and some say "x1", or most of the items that have one also come without.
    """
    if not _matches(raw.labels, _ENDS_IN_NUMBER).any():
        return None
    labels = trimmed(raw.labels)
    bare, is_counted = pc.replace_substring_regex(labels, _QUANTITY, r"\1"), _matches(labels, _QUANTITY)
    is_always = is_counted.mean() > 1 / 2 and _matches(labels, _ENDS_IN_ONE).any()
    n_also_bare = np.count_nonzero(to_numpy(pc.is_in(bare, labels)) & is_counted)
    if not is_always and 2 * n_also_bare <= np.count_nonzero(is_counted):
        return None
    quantities = _quantities(labels, is_counted, _ENDS_IN_NUMBER)
    written = quantities[raw.runs.codes]
    _relabel(raw, blanked(bare, quantities == 0), "end", "a quantity")
    return _counts(raw.runs, written)


def drop_leading_quantities(raw: RawBaskets) -> Counts:
    """Take the quantities off items such as `2× tea`. Zero or less is no purchase, and a row of those no basket."""
    pattern = f"^{QUANTITY}"
    quantities = _quantities(raw.labels, _matches(raw.labels, pattern), pattern)
    written = quantities[raw.runs.codes]
    _recode(raw, blanked(trimmed(pc.replace_substring_regex(raw.labels, pattern, "")), quantities <= 0))
    if (is_refund := written <= 0).any():
        assert raw.unwanted is not None
        n_refunds = raw.runs.count_elements(is_refund)
        raw.unwanted |= (n_refunds > 0) & (n_refunds == raw.runs.lengths())
        raw.notes.append(Note(f"Left out {counted(int(n_refunds.sum()), 'item')} with a quantity of zero or less"))
    return _counts(raw.runs, written)


def _quantities(labels: pa.Array, is_counted: Array, pattern: str) -> Array:
    """The quantity that a pattern finds in each of some labels, and 1 for the others."""
    quantities = np.ones(len(labels))
    found = pc.extract_regex(labels.filter(to_arrow(is_counted)), pattern).field("quantity")
    quantities[is_counted] = to_numpy(found.cast(pa.float64()))
    return quantities


def _counts(runs: Sets, quantities: Array) -> Counts:
    elements = np.flatnonzero(quantities != 1)
    return Counts(runs.owners()[elements], runs.codes[elements], quantities[elements])


def _matches(labels: pa.Array, pattern: str) -> Array:
    return to_numpy(pc.match_substring_regex(labels, pattern).cast(pa.uint8())) == 1


def _relabel(raw: RawBaskets, labels: pa.Array, part: str, what: str) -> None:
    is_changed = pc.not_equal(trimmed(raw.labels), labels).fill_null(scalar(True))  # "Cable x0" leaves no label.
    example = f", such as {listed(raw.labels.filter(is_changed).drop_null()[:1].to_pylist())}"
    advice = (Option("tidy", False), " keeps it.")
    raw.notes.append(Note(f"Took the {part} of a label for {what}", example, advice=advice, is_guess=True))
    _recode(raw, labels)


def _recode(raw: RawBaskets, labels: pa.Array) -> None:
    codes, raw.labels = Column.encode(labels)
    raw.runs = Sets(raw.runs.offsets, codes.astype(np.uint32)[raw.runs.codes])
