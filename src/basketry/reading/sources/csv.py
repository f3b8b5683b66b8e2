"""CSV, TSV and space-separated files."""

import csv
import functools
import io
import itertools
import re
import string
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from basketry._util.display import listed
from basketry.data.notes import Note
from basketry.engine.arrays.sets import Sets
from basketry.engine.arrays.splitting import split_unquoted
from basketry.errors import InputError, SettingError
from basketry.reading.infer.header import TextTable
from basketry.reading.infer.table import SAMPLE_ROWS, Batch, BatchLoader, sample_size
from basketry.reading.options import ReadOptions
from basketry.reading.parse.columns import TEXT, Column, Joiner, bytes_match, is_blank, one_value, to_arrow, unchunked
from basketry.reading.sources.quotes import QUOTED, EscapedFile, UnquotedFile, checked_blocks
from basketry.reading.sources.text import File

_SEPARATORS = ",;\t|"
_CODED = pa.dictionary(pa.int32(), pa.string())
#: A column that is not in the file: all of a row's items, however far they run past the header.
_ITEMS = "\0items"
#: The lines split up for the first rows. There are more lines than rows where cells hold line ends.
_SAMPLE_LINES = 5 * SAMPLE_ROWS
#: The characters that CleverCSV gets to choose a separator by. It is slow, and more do not change its choice.
_DIALECT_CHARACTERS = 20_000
#: If this many first lines, or characters, hold only numbers and spaces, the spaces separate items.
_NUMBER_LINES, _NUMBER_CHARACTERS = 20, 2000
_SPACED_NUMBERS, _SPACED_WORDS = re.compile(r"[\d\s]*\d +\d[\d\s]*"), re.compile(r"\S +\S")
#: A FIMI file has no layout or header to work out, so a few rows are sample enough.
_FIMI_ROWS = 5
#: The header of one of Amazon's reports. These put tabs between cells, and neither add quotes nor escape them.
_AMAZON_HEADER = re.compile(rb"(?i)\s*+(?:[\w -]*+\t)*?(?:amazon-order-id|order-item-id)\t")
#: How much of a row that is too long the message shows.
_SHOWN_CHARACTERS = 200


class DelimitedTable(TextTable):
    """Text with a row a line, and a separator between cells."""

    def __init__(self, file: File, options: ReadOptions) -> None:
        self._file = file = with_escapes(file, options)
        # Excel's "sep=;" line, and comments above the data.
        found = re.match(rb'(?:(?:"?sep=([ -~\t])"?|# .*|@[A-Z_]+(?:=.*)?)\r?\n)*', file.start)
        assert found is not None
        preamble, stream = [(part or b"").decode() for part in (found[0], found[1])], io.BytesIO(file.start)
        stream.seek(found.end())
        lines = list(itertools.islice(io.TextIOWrapper(stream, "utf-8", newline=""), _SAMPLE_LINES))
        self._sep = options.sep or preamble[1] or find_separator(lines, file, found.end())
        only_lists = self._sep == " " and options.layout in (None, "lists") and not options.all_columns()
        self.is_fimi = only_lists and ".dat" in file.suffixes
        reader = csv.reader(lines, delimiter=self._sep, skipinitialspace=True)
        rows: list[list[str]] = []
        ends = [0]
        try:
            for row in reader:
                rows.append(row)
                ends.append(reader.line_num)
                if len(rows) >= (_FIMI_ROWS if self.is_fimi and row else sample_size(len(row))):
                    break
        except csv.Error as error:
            next(checked_blocks(file, self._sep, 0), None)  # A broken quote is the likely cause; this says where.
            raise InputError(f"Cannot read {file.name}: {error}. Check its separator, or pass sep=.") from None
        super().__init__(file.name, rows, options, only_lists=only_lists)
        above = preamble[0] + "".join(lines[: ends[self.first_row]])
        self._skip = len(above.encode())
        self._not_items: list[int] = []
        self.notes = file.notes = [*file.notes, *self.notes]  # the encoding may be settled in a later block
        if comments := [line for line in preamble[0].splitlines() if line.startswith(("#", "@"))]:
            file.notes.append(Note(f"Passed over the comment at the top of {file.name}", f": {listed(comments, 1)}"))

    def list_columns(self, columns: list[str]) -> list[str]:
        if self.columns[-1] not in columns:
            return columns
        self._not_items = [position for position, name in enumerate(self.columns) if name not in columns]
        return [_ITEMS]

    def cell_loads(self, columns: Sequence[str], coded: Collection[str]) -> Iterator[BatchLoader]:
        for block in checked_blocks(self._file, self._sep, self._skip):
            yield functools.partial(self._parse, block, columns, coded)

    def _parse(self, block: bytes, columns: Sequence[str], coded: Collection[str]) -> Batch:
        if _ITEMS not in columns:
            types = {name: _CODED if name in coded else pa.string() for name in columns}
            try:
                table = _read_csv(block, self._sep, self.columns, types, skip_empty=True)
                return {name: unchunked(table[name]) for name in columns}
            except pa.ArrowInvalid:  # Some rows are shorter or longer than the header.
                pass
        by_position = list(columns) != [_ITEMS] or bool(self._not_items)
        rows, values = split_rows(block, self._sep, keep_empty=by_position)
        lengths = rows.lengths()
        blank = len(values) - 1
        batch = {}
        for position, name in enumerate(self.columns):
            if name in columns:
                codes = rows.codes.take(rows.offsets[:-1] + position, mode="clip")
                batch[name] = values.take(to_arrow(np.where(position < lengths, codes, blank)))
        if _ITEMS in columns:
            for position in self._not_items:
                rows.codes[rows.offsets[:-1][position < lengths] + position] = blank
            items = pa.DictionaryArray.from_arrays(to_arrow(rows.codes), values, safe=False)
            batch[_ITEMS] = pa.LargeListArray.from_arrays(to_arrow(rows.offsets), items)
        else:
            self._check_widths(rows, values)
        return batch

    def _check_widths(self, rows: Sets, values: pa.Array) -> None:
        """Refuse a row with something past the last heading: its cells may have slipped into other columns."""
        long = rows.take(np.flatnonzero(rows.lengths() > len(self.columns)))
        positions = np.arange(len(long.codes)) - long.offsets[long.owners()]
        beyond = (positions >= len(self.columns)) & ~is_blank(values)[long.codes]
        if beyond.any():
            row = long.owners()[beyond.argmax()]
            cells = values.take(to_arrow(long.slice(row, row + 1).codes)).to_pylist()
            raise InputError(
                f"{self.name} has a row of {len(cells)} cells under a header of {len(self.columns)}: "
                f'{self._sep.join(cells)[:_SHOWN_CHARACTERS]}\nPut quotes around a cell that holds "{self._sep}".'
            )


def with_escapes(file: File, options: ReadOptions) -> File:
    """The file, read so that `escape=` applies, or else the quoting of its known format."""
    escape = options.escape
    if escape is None and _AMAZON_HEADER.match(file.start):
        return UnquotedFile(file.name, file.content, file.encoding, file.member, file.notes)
    if escape in (None, '"'):  # A quote before a quote is the usual way.
        return file
    separators = options.sep or _SEPARATORS
    if not (isinstance(escape, str) and len(escape) == 1 and escape in string.punctuation and escape not in separators):
        raise SettingError(f"escape must be one punctuation mark that is no separator, not {escape!r}.")
    return EscapedFile(file.name, file.content, file.encoding, file.member, file.notes, escape, separators)


def split_rows(block: bytes, sep: str, *, keep_empty: bool = True) -> tuple[Sets, pa.Array]:
    """Rows of any length, as positions in an array of cells, of which the last is blank.

    A cell may be in the array more than once. Without `keep_empty`, empty cells may be left out of their rows.
    """
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b'"' in block:
        return _split_quoted(block, sep)
    rows, texts = split_unquoted(block, ord(sep), keep_empty=keep_empty)
    buffers = [None, pa.py_buffer(np.append(texts.offsets, len(texts.data))), pa.py_buffer(texts.data)]
    return rows, pa.Array.from_buffers(TEXT, len(texts.offsets), buffers)


def _split_quoted(block: bytes, sep: str) -> tuple[Sets, pa.Array]:
    """Arrow reads only rectangles, so it gets a cell a line, with a NUL line after each row.

    Inside quotes these changes become part of a cell, and are undone there.
    """
    block = block.replace(b"\n", b"\r\0\r").replace(sep.encode(), b"\r")
    table = _read_csv(block, sep, ["cell"], {"cell": _CODED}, skip_empty=False)
    codes, values = Column.encode(unchunked(table["cell"]))
    is_end = codes == codes[-1]
    ends = np.flatnonzero(is_end)
    values = pc.replace_substring(pc.replace_substring(values, "\r\0\r", "\n"), "\r", sep)
    values = pa.concat_arrays([pc.replace_substring(values, "\0", ""), to_arrow([""])])
    return Sets.from_lengths(np.diff(ends, prepend=-1) - 1, codes[~is_end]), values


def join_rows(parts: Iterable[tuple[Sets, pa.Array]]) -> tuple[Sets, list[str]]:
    """The results of `split_rows` for several blocks as one, with each distinct cell once."""
    lengths, cells = [np.empty(0, np.int64)], Joiner()
    for rows, values in parts:
        lengths.append(rows.lengths())
        cells.add(Column(rows.codes, values))
    codes, values = cells.finish()
    return Sets.from_lengths(np.concatenate(lengths), codes), values.to_pylist()


def find_separator(lines: list[str], file: File, skip: int = 0) -> str:
    """The separator of a file that has these lines after `skip` bytes. Where they show none, later lines decide."""
    if _separators_in("".join(lines)):
        return _choose_separator(lines, file)
    is_spaced = _SPACED_NUMBERS.fullmatch("".join(lines[:_NUMBER_LINES])[:_NUMBER_CHARACTERS])
    if is_spaced or (".dat" in file.suffixes and _SPACED_WORDS.search("".join(lines))):
        return " "
    has_spaces, are_numbers = False, True
    for block in _unquoted_blocks(file, skip):
        if any(sep.encode() in block for sep in _SEPARATORS):
            later = filter(_separators_in, io.StringIO(block.decode(), newline=""))
            return _choose_separator(list(itertools.islice(later, SAMPLE_ROWS)), file)
        has_spaces = has_spaces or (b" " in block and bytes_match(block, _SPACED_WORDS.pattern))
        are_numbers = are_numbers and not block.translate(None, b"0123456789 \r\n")
    if ".dat" in file.suffixes or (has_spaces and are_numbers):
        return " "
    if has_spaces and ".csv" not in file.suffixes:
        raise InputError(
            f'Cannot tell whether spaces separate the items of {file.name}. If they do, pass sep="space". '
            'If each line is one item, pass sep=",".'
        )
    return ","


def _separators_in(text: str) -> list[str]:
    unquoted = re.sub(QUOTED, "", text)
    return [sep for sep in _SEPARATORS if sep in unquoted]


def _unquoted_blocks(file: File, skip: int) -> Iterator[bytes]:
    """The text after `skip` bytes, with one letter in place of each quoted cell."""
    opening = b""  # a quote, if the block before ended inside a quoted cell
    for block in file.blocks():
        block, skip = opening + block[skip:], max(0, skip - len(block))
        if b'"' in block:
            block = pc.replace_substring_regex(one_value(block), rf"(^|[\r\n]) *{QUOTED}", r"\1x")[0].as_py()
            unclosed = re.search(rb'(?:^|[\r\n]) *"', block)
            block, opening = (block[: unclosed.start()], b'"') if unclosed else (block, b"")
        yield block


def _choose_separator(lines: list[str], file: File) -> str:
    candidates = _separators_in("".join(lines)) or [","]
    if "\t" in candidates and ({".tsv", ".tab"} & set(file.suffixes) or isinstance(file, UnquotedFile)):
        return "\t"
    if len(candidates) > 1:
        import clevercsv  # 0.15 s, so only where there is a choice to make

        sample = "".join(lines[:SAMPLE_ROWS])[:_DIALECT_CHARACTERS]
        dialect = clevercsv.Detector().detect(sample, delimiters=candidates)
        if dialect is None or not dialect.delimiter:
            raise InputError(f"Cannot tell whether {listed(candidates)} separates the cells of {file.name}. Pass sep=.")
        return dialect.delimiter
    return candidates[0]


def _read_csv(block: bytes, sep: str, names: list[str], types: dict[str, pa.DataType], *, skip_empty: bool) -> pa.Table:
    return pyarrow.csv.read_csv(
        pa.BufferReader(block),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
        pyarrow.csv.ParseOptions(delimiter=sep, newlines_in_values=True, ignore_empty_lines=skip_empty),
        pyarrow.csv.ConvertOptions(check_utf8=False, column_types=types, include_columns=list(types)),
    )
