"""The text formats of SPMF and arulesSequences for sequences. Both become a table with a row for each step."""

import re

import numpy as np
import pyarrow as pa

from basketry.data.notes import Note
from basketry.engine.arrays.sets import Array, Sets, offsets_of
from basketry.errors import InputError
from basketry.reading.infer.table import Table
from basketry.reading.options import ReadOptions
from basketry.reading.parse.columns import to_arrow
from basketry.reading.sources.attributes import as_lists, baskets_table
from basketry.reading.sources.csv import join_rows, split_rows
from basketry.reading.sources.spmf import open_spmf
from basketry.reading.sources.text import File

#: The columns of those tables, as arulesSequences calls them. Steps that have no times are numbered under POSITION.
SEQUENCE_ID, EVENT_ID, POSITION = "sequenceID", "eventID", "position"

_COMMENT = re.compile(rb"(?m)^[@#%].*\n")
_SPMF_START = re.compile(rb"(\s*[@#%][^\r\n]*+|\s*-2(?=\s))*+\s*(<\d+>\s)?\s*(\d+[ \t]+)+-1\s")
_SPMF_WORD = re.compile(r"\d+|-[12]|<\d{1,18}>")
_ARULES_HEADER = re.compile(rb"\s*sequenceID\W+eventID\b.*\n", re.IGNORECASE)
_LINES_TRIED = 50


def open_sequences(file: File, options: ReadOptions) -> Table | None:
    """A file in one of the two formats as a table; None for any other file."""
    if _SPMF_START.match(file.start):
        return _open_spmf(file, options)
    header = _ARULES_HEADER.match(file.start)
    lines = [line for line in file.start[header.end() if header else 0 :].splitlines()[:_LINES_TRIED] if line.strip()]
    for sep in " \t,;":
        if lines and all(_is_event(line, sep.encode()) for line in lines):
            return _open_arules(file, sep, has_header=bool(header))
    return None


def is_of_sequences(table: Table) -> bool:
    """Whether `open_sequences` made a table."""
    return not table.is_text and table.columns[:2] == ["items", SEQUENCE_ID]


def _is_event(line: bytes, sep: bytes) -> bool:
    """Whether a line has an id, a number, a size, and then that many items."""
    cells = [cell.strip() for cell in line.split(sep) if cell.strip()]
    is_sized = len(cells) > 3 and cells[1].isdigit() and cells[2] == b"%d" % (len(cells) - 3)
    return is_sized and b"{" not in line


def _words(blocks: list[bytes], sep: str) -> tuple[Sets, list[str]]:
    """The lines that are not blank, as positions in a list of words."""
    lines, words = join_rows(split_rows(block, sep) for block in blocks if block)
    words = [word.strip() for word in words]
    lines = lines.keep_elements(np.array(list(map(bool, words)), bool)[lines.codes])
    return lines.take(np.flatnonzero(lines.lengths())), words


def _open_spmf(file: File, options: ReadOptions) -> Table:
    """A line is a sequence. In it, -1 ends a step and -2 the sequence, and a step may begin with its time, as <7>."""
    blocks = [block.replace(b"\r", b"\n").replace(b"\t", b" ") for block in file.blocks()]
    comments = b"".join(comment for block in blocks for comment in _COMMENT.findall(block))
    lines, words = _words([_COMMENT.sub(b"", block) if comments else block for block in blocks], " ")
    if odd := [word for word in words if word and not _SPMF_WORD.fullmatch(word)]:
        raise InputError(
            f'{file.name} starts as SPMF\'s sequences do, but "{odd[0][:80]}" is not the number of an item.'
        )
    is_item = np.array([word.isdigit() for word in words])[lines.codes]
    is_mark = np.array([word.startswith("-") for word in words])[lines.codes]
    # A mark ends a step unless it follows another. A line's end does too, so that even an empty sequence has a row.
    is_first, is_last = np.zeros((2, len(lines.codes)), bool)
    is_first[lines.offsets[:-1]] = is_last[lines.offsets[1:] - 1] = True
    ends_step = np.where(is_mark, is_first | ~np.roll(is_mark, 1), is_last)
    ends = np.flatnonzero(ends_step)
    steps = Sets(offsets_of(is_item)[np.append(0, ends + 1)], lines.codes[is_item])
    times = np.array([int(word[1:-1]) if word.startswith("<") else -1 for word in words])[lines.codes]
    is_time = times >= 0
    if not is_time.any():
        heading, order = POSITION, np.arange(steps.size)
    else:
        heading, order = EVENT_ID, np.full(steps.size, -1)
        order[np.searchsorted(ends, np.flatnonzero(is_time))] = times[is_time]
        if ((order < 0) & (steps.lengths() > 0)).any():
            raise InputError(f"Some steps of {file.name} begin with a time such as <7>, and others do not.")
    file.notes.append(Note(f"Read {file.name} as sequences in SPMF's format"))
    items = as_lists(steps, _named(words, comments, file, options))
    return _steps_table(file, items, to_arrow(lines.owners()[ends].astype(np.int64)), heading, order)


def _named(words: list[str], comments: bytes, file: File, options: ReadOptions) -> list[str]:
    """The words, with the names that @ITEM lines give. The reader of SPMF's baskets knows those, so it gets them."""
    if b"@ITEM=" not in comments:
        return words
    numbers = [word for word in words if word.isdigit()]
    one_each = File(file.name, comments + "\n".join([*numbers, ""]).encode(), "utf-8", notes=file.notes)
    names = dict(zip(numbers, open_spmf(one_each, options).head(len(numbers))["items"], strict=True))
    return [names[word][0] if word in names else word for word in words]


def _open_arules(file: File, sep: str, *, has_header: bool) -> Table:
    """A line is a step: the id of its sequence, its time, its number of items, and the items."""
    lines, words = _words(list(file.blocks()), sep)
    lines = lines.slice(int(has_header), lines.size)
    numbers = np.array([int(word) if re.fullmatch(r"[0-9]{1,18}", word) else -1 for word in words])
    starts, last = lines.offsets[:-1], lines.offsets[1:] - 1
    times, sizes = (numbers[lines.codes[np.minimum(starts + column, last)]] for column in (1, 2))
    if (is_wrong := (times < 0) | (sizes < 0) | (sizes != lines.lengths() - 3)).any():
        row = int(is_wrong.argmax())
        line = " ".join(words[code] for code in lines.slice(row, row + 1).codes)
        raise InputError(
            f'{file.name} starts in the layout of arulesSequences, but the line "{line[:80]}" is not '
            "a sequenceID, an eventID, a SIZE and that many items."
        )
    ids = lines.codes[starts]
    customers = to_arrow(numbers[ids]) if (numbers[ids] >= 0).all() else to_arrow(words).take(to_arrow(ids))
    file.notes.append(Note(f"Read {file.name} in the layout of arulesSequences"))
    items = as_lists(Sets.from_ranges(lines.codes, starts + 3, last + 1), words)
    return _steps_table(file, items, customers, EVENT_ID, times)


def _steps_table(file: File, items: pa.Array, customers: pa.Array, heading: str, order: Array) -> Table:
    return baskets_table(file.name, file.notes, [items, customers, to_arrow(order)], [SEQUENCE_ID, heading])
