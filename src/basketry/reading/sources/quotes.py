"""Checking the quotes of delimited text. Arrow alone would let a stray quote swallow rows in silence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow.compute as pc

from basketry.errors import InputError
from basketry.reading.parse.columns import bytes_match, one_value
from basketry.reading.sources import text

QUOTED = r'"(?:[^"]|"")*"'
_OPENING_QUOTE = r'\t *"'

#: Picking out the lines with quotes pays while there are few: this many, and one more for each so many bytes.
_FEW_LINES, _BYTES_PER_LINE = 100, 500
#: How much of a cell with a broken quote the message shows.
_SHOWN_BYTES = 40


@dataclass
class EscapedFile(text.File):
    """A file that puts an escape before a quote in a quoted cell. Its blocks have the usual doubled quotes instead."""

    escape: str = "\\"
    separators: str = ","

    def blocks(self) -> Iterator[bytes]:
        escape, edges = (re.escape(marks.encode()) for marks in (self.escape, self.separators))
        cell = re.compile(rb'(?s)(?<![^%b \r\n])"((?:[^"%b]+|%b.|"")*+)("|\Z)' % (edges, escape, escape))
        escaped = re.compile(rb'%b(["%b])' % (escape, escape))
        is_open = False  # whether the block before ended inside a quoted cell

        def doubled(found: re.Match[bytes]) -> bytes:
            nonlocal is_open
            is_open = not found[2]
            return b'"%b%b' % (escaped.sub(lambda pair: pair[1].replace(b'"', b'""'), found[1]), found[2])

        for block in super().blocks():
            if is_open:
                yield cell.sub(doubled, b'"' + block)[1:]
            elif self.escape.encode() in block or block.count(b'"') % 2:
                yield cell.sub(doubled, block)
            else:
                yield block


@dataclass
class UnquotedFile(text.File):
    """Tab-separated text in which a quote is part of a cell, as in `"Best Dad" mug`. Its blocks quote such cells."""

    def blocks(self) -> Iterator[bytes]:
        for block in super().blocks():
            may_open_quote = b'"' in block and bytes_match(block, _OPENING_QUOTE)
            yield re.sub(rf"{_OPENING_QUOTE}[^\t\r\n]*".encode(), _quoted_cell, block) if may_open_quote else block


def _quoted_cell(found: re.Match[bytes]) -> bytes:
    """A spreadsheet that saves the file again quotes the cells that hold a quote or a comma, and those stay."""
    cell = found[0][1:]
    if re.fullmatch(QUOTED.encode(), cell) and re.search(rb'[",]', cell[1:-1]):
        return found[0]
    return b'\t"%b"' % cell.replace(b'"', b'""')


def checked_blocks(file: text.File, sep: str, skip: int) -> Iterator[bytes]:
    """The text after `skip` bytes, in blocks of whole rows, with no space before an opening quote."""
    edge = rf"\x{ord(sep):02x}\r\n"
    spaces = "" if sep == " " else " *"
    bare = rf'{spaces}(?:[^ "{edge}][^{edge}]*)?'
    # Both patterns match a run of well-quoted cells. Only the second lets spaces come before an opening quote.
    unspaced = rf"^(?:(?:{QUOTED}{spaces}|{bare})[{edge}])*"
    spaced = rf"^(?:(?:{spaces}{QUOTED}{spaces}|{bare})[{edge}])*"
    unfinished, n_bytes = b"", skip
    for block in file.blocks():
        block, unfinished, skip = unfinished + block[skip:], b"", max(0, skip - len(block))
        size = len(block)
        if b'"' in block and not bytes_match(lines := _lines_with_quotes(block), f"{unspaced}$"):
            if bytes_match(lines, f"{spaced}$"):
                block = pc.replace_substring_regex(one_value(block), rf"(^|[{edge}]) *({QUOTED})", r"\1\2")[0].as_py()
            elif size <= text.MAX_LINE_BYTES and bytes_match(lines, rf'{spaced} *"(?:[^"]|"")*$'):
                unfinished = block  # It ends inside a cell of several lines.
                continue
            else:
                raise _broken_quote(file, block, spaced, n_bytes)
        n_bytes += size
        if block:
            yield block
    if unfinished:
        raise _broken_quote(file, unfinished, spaced, n_bytes)


def _lines_with_quotes(block: bytes) -> bytes:
    """The other lines neither open nor close a quote, so the slow check can pass them over."""
    lines: list[bytes] = []
    end = 0
    while (quote := block.find(b'"', end)) >= 0:
        if len(lines) > _FEW_LINES + quote // _BYTES_PER_LINE:
            return block
        start, end = block.rfind(b"\n", 0, quote) + 1, block.find(b"\n", quote) + 1 or len(block)
        lines.append(block[start:end])
    return b"".join(lines)


def _broken_quote(file: text.File, block: bytes, good_cells: str, n_bytes: int) -> InputError:
    """The error for a block that starts `n_bytes` into the text, and matches `good_cells` only up to the fault."""
    fault = len(pc.extract_regex(one_value(block), f"(?P<good>{good_cells})").field(0)[0].as_py())
    line, before = 1, n_bytes + fault
    for earlier in file.blocks():
        line += earlier.count(b"\n", 0, before)
        if (before := before - len(earlier)) <= 0:
            break
    cell = block[fault : fault + _SHOWN_BYTES].splitlines()[0].decode(errors="ignore")
    advice = '\nIf a backslash marks such quotes, as Spark writes them, pass escape="\\\\".'
    return InputError(
        f"{file.name} has a broken quote on line {line:,}, at: {cell}\n"
        'A cell that starts with " must end with one, and a quote inside it is written twice.'
        + (advice if b'\\"' in block[fault:] else "")
    )
