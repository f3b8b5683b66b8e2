"""From the bytes of a file to UTF-8 text, in blocks of whole lines."""

import codecs
import contextlib
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from json import JSONDecodeError
from pathlib import Path
from typing import IO

import pyarrow as pa

from basketry._util.display import listed
from basketry.data.notes import Note, Option
from basketry.errors import InputError
from basketry.reading.sources.compression import DAMAGE_ERRORS, unpacked

#: A line is held whole, so a file with no line ends could otherwise take any amount of memory.
MAX_LINE_BYTES = 1 << 26

#: Unicode, and the code pages that Windows saves text in. Each rarer one would take wins from these.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1256", "cp874", "cp932", "cp949", "gb18030", "big5"),
]
#: Spanish and French text scores alike as cp1250 and as cp1252, while real cp1250 text wins by far. So the far
#: commoner cp1252 is taken if it reaches this share of the best score.
_NEAR_TIE = 0.9
#: Blocks grow with the file: small ones keep every core busy, large ones repeat fewer distinct values.
_FIRST_BLOCK, _LARGEST_BLOCK = 1 << 20, 1 << 24
#: In bytes, in any of the encodings.
_LONGEST_CHARACTER = 4
#: The 50 lines that are the fewest in `File.start`: enough for a title, a header and some rows.
_ENOUGH_LINES = re.compile(rb"\s*+(?:.*+\n){50}")
#: A message shows at most this many characters on each side of the place that it is about.
_REACH = 30


class _Recoder:
    """Turns the chunks of a file into UTF-8, also where a character is split between two."""

    def __init__(self, encoding: str) -> None:
        self._is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
        self._decoder = codecs.getincrementaldecoder("utf-8" if self._is_utf8 else encoding)()

    def to_utf8(self, chunk: bytes) -> bytes:
        """A chunk without NUL bytes and byte-order marks. An empty chunk is the last."""
        if self._is_utf8 and chunk.isascii() and not self._decoder.getstate()[0]:
            return chunk.replace(b"\0", b"")
        text = self._decoder.decode(chunk, final=not chunk)
        chunk = (chunk if self._is_utf8 else text.encode()).replace(b"\0", b"")
        return chunk.replace(codecs.BOM_UTF8, b"") if "\ufeff" in text else chunk


@dataclass
class File:
    """Bytes that can be read more than once."""

    name: str
    content: Path | bytes  # bytes for what can be read only once, such as a pipe
    encoding: str | None = None
    member: str | None = None  # the file to read, where `content` is a zip archive
    notes: list[Note] = field(default_factory=list)  # its table shares this list: any block may add to it

    @property
    def suffixes(self) -> list[str]:
        return Path(self.name.lower()).suffixes

    @cached_property
    def start(self) -> bytes:
        """The first block of text; more, where lines are so long that it holds only a few."""
        start = b""
        for block in self.blocks():
            start += block
            if len(start) > MAX_LINE_BYTES or _ENOUGH_LINES.match(start):
                break
        return start

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The bytes, unpacked if they are compressed."""
        try:
            with contextlib.ExitStack() as stack:
                raw: IO[bytes] = (
                    io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")
                )
                stream = unpacked(stack.enter_context(raw))
                yield unpacked(stack.enter_context(self._open_member(stream))) if self.member else stream
        except DAMAGE_ERRORS as error:
            raise InputError(f"{self.name} is cut off or damaged: {error}.") from None
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror or error}.") from None

    def _open_member(self, archive: IO[bytes]) -> IO[bytes]:
        try:
            return zipfile.ZipFile(archive).open(self.member or "")
        except (RuntimeError, ValueError) as error:  # a password, a rare method of compression, or a damaged index
            raise InputError(f"Cannot unpack {self.name}: {error}. Unpack the archive first.") from None

    @contextlib.contextmanager
    def parsed_as(self, form: str) -> Iterator[None]:
        """Turn a parser's errors into an `InputError` that names this file."""
        try:
            yield
        except JSONDecodeError as error:  # Its line number counts from the start of a block, so the text is shown.
            near = error.doc[max(error.pos - _REACH, 0) : error.pos + _REACH].strip()
            raise InputError(f"Cannot read {self.name} as {form}: {error.msg}, near {near!r}.") from None
        except (pa.ArrowException, OSError, UnicodeError, RecursionError) as error:
            raise InputError(f"Cannot read {self.name} as {form}: {error}") from None

    def blocks(self) -> Iterator[bytes]:
        """The text as UTF-8 without NUL bytes, each block ending with a line end."""
        rest = b""
        for chunk in self._chunks():
            cut = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r") + 1
            if len(rest) + (0 if cut else len(chunk)) > MAX_LINE_BYTES:
                raise InputError(f"{self.name} has a line of more than {MAX_LINE_BYTES >> 20} MB, the limit.")
            if cut:
                yield b"".join([rest, memoryview(chunk)[:cut]])
            rest = chunk[cut:] if cut else rest + chunk
        if rest := rest.rstrip(b"\x1a"):  # Ctrl-Z ends a DOS file.
            yield rest + b"\n"

    def _chunks(self) -> Iterator[bytes]:
        """ASCII reads the same in every likely encoding, so the first chunk that is not ASCII decides."""
        recoder, n_bytes = None, 0
        with self.open() as stream:
            try:
                while chunk := stream.read(min(max(_FIRST_BLOCK, n_bytes // 8), _LARGEST_BLOCK)):
                    if recoder is None and (self.encoding or not chunk.isascii() or b"\0" in chunk):
                        chunk += stream.read(_LONGEST_CHARACTER)  # The one that decides may be cut in two.
                        self.encoding = self.encoding or self._detect_encoding(chunk)
                        recoder = _Recoder(self.encoding)
                    n_bytes += len(chunk)
                    yield recoder.to_utf8(chunk) if recoder else chunk
                if recoder:
                    recoder.to_utf8(b"")
            except UnicodeError as error:
                raise InputError(
                    f"{self.name} is not {self.encoding} text throughout ({getattr(error, 'reason', error)}). "
                    'Name its encoding, as in encoding="cp1252".'
                ) from None

    def _detect_encoding(self, chunk: bytes) -> str:
        import chardet

        readings = chardet.detect_all(
            chunk,
            ignore_threshold=True,
            max_bytes=len(chunk),
            compat_names=False,
            include_encodings=_ENCODINGS,
            no_match_encoding=None,
        )
        encoding = readings[0]["encoding"]
        if encoding is None:
            raise InputError(
                f"{self.name} is not text, Parquet or a workbook. If it is text, name its encoding with encoding=."
            )
        if encoding.startswith("utf"):
            return encoding
        close = [each["encoding"] for each in readings if each["confidence"] >= _NEAR_TIE * readings[0]["confidence"]]
        encoding = "cp1252" if "cp1252" in close else encoding
        label = listed(_first_foreign_cell(chunk.decode(encoding, "replace")))
        self.notes.append(
            Note(
                f"Read {self.name} in a guessed encoding",
                example=f", which gives {label}" if label else "",
                options=(Option("encoding", encoding),),
                advice=("If that looks wrong, pass another encoding.",),
                is_guess=True,
            )
        )
        return encoding


def _first_foreign_cell(text: str) -> list[str]:
    """The first cell with a character outside ASCII, if any has one. It shows whether the encoding is right."""
    if not (found := re.search(r"[^\0-\x7f\s]", text)):
        return []
    around = text[max(found.start() - _REACH, 0) : found.end() + _REACH]
    return [cell.strip() for cell in re.split(r'[\0-\x1f,;|"]', around) if found[0] in cell][:1]
