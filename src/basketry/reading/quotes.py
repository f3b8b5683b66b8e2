"""Checking the quotes of delimited text. Arrow alone would let a stray quote swallow rows in silence."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine.sets import Array
from basketry.errors import InputError
from basketry.reading import text
from basketry.reading.columns import to_arrow

QUOTED = r'"(?:[^"]|"")*"'


def sound_blocks(file: text.File, sep: str, skip: int) -> Iterator[bytes]:
    """The text after `skip` bytes, in blocks of whole rows, with no space before an opening quote."""
    edge = rf"\x{ord(sep):02x}\r\n"
    spaces = "" if sep == " " else " *"
    bare = rf'{spaces}(?:[^ "{edge}][^{edge}]*)?'
    tight = rf"^(?:(?:{QUOTED}{spaces}|{bare})[{edge}])*"
    loose = rf"^(?:(?:{spaces}{QUOTED}{spaces}|{bare})[{edge}])*"
    unfinished, n_bytes = b"", skip
    for block in file.blocks():
        block, unfinished, skip = unfinished + block[skip:], b"", max(0, skip - len(block))
        size = len(block)
        if b'"' in block and not _matches(lines := _lines_with_quotes(block), f"{tight}$"):
            if _matches(lines, f"{loose}$"):
                block = pc.replace_substring_regex(_as_array(block), rf"(^|[{edge}]) *({QUOTED})", r"\1\2")[0].as_py()
            elif size <= text.MAX_LINE_BYTES and _matches(lines, rf'{loose} *"(?:[^"]|"")*$'):
                unfinished = block  # It ends inside a cell of several lines.
                continue
            else:
                raise _broken_quote(file, block, loose, n_bytes)
        n_bytes += size
        if block:
            yield block
    if unfinished:
        raise _broken_quote(file, unfinished, loose, n_bytes)


def _lines_with_quotes(block: bytes) -> bytes:
    """The other lines neither open nor close a quote, so the slow check can pass them over."""
    data = np.frombuffer(block, np.uint8)
    is_quote = data == ord('"')
    if np.count_nonzero(is_quote) > len(data) // 50:
        return block
    edges = np.concatenate([[0], np.flatnonzero(data[:-1] == ord("\n")) + 1, [len(data)]])
    wanted = np.unique(np.searchsorted(edges, np.flatnonzero(is_quote), "right") - 1)
    lines = _as_array(block, edges).take(to_arrow(wanted))
    return lines.buffers()[2][: int((edges[wanted + 1] - edges[wanted]).sum())].to_pybytes()


def _broken_quote(file: text.File, block: bytes, sound_cells: str, n_bytes: int) -> InputError:
    sound = len(pc.extract_regex(_as_array(block), f"(?P<sound>{sound_cells})").field(0)[0].as_py())
    line, before = 1, n_bytes + sound
    for earlier in file.blocks():
        line += earlier.count(b"\n", 0, before)
        if (before := before - len(earlier)) <= 0:
            break
    cell = block[sound : sound + 40].splitlines()[0].decode(errors="ignore")
    return InputError(
        f"{file.name} has a broken quote on line {line:,}, at: {cell}\n"
        'A cell that starts with " must end with one, and a quote inside it is written twice.'
    )


def _as_array(block: bytes, edges: Array | None = None) -> pa.Array:
    """Bytes as one Arrow value, or as the values between some edges."""
    offsets = np.asarray([0, len(block)] if edges is None else edges, np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(block)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def _matches(block: bytes, pattern: str) -> bool:
    return pc.match_substring_regex(_as_array(block), pattern)[0].as_py()
