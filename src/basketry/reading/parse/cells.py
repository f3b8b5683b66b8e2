"""Cells that hold a whole basket: `tea, jam`, `2× tea, 1× jam`, or a collection as Python, NumPy or JSON prints it."""

import ast
import contextlib
import json
import re

import pyarrow as pa
import pyarrow.compute as pc

from basketry.reading.parse.columns import scalar, to_arrow, trimmed

#: Stands for the separator of cells such as "2× tea, 1× jam", where only a comma before a quantity ends an item.
TIMES = "×"

#: What may separate the items of a cell. Where two are equally common, the first does.
SEPARATORS = "\n,;|\uff0c\uff1b\u3001"
#: A keyboard for Chinese or Japanese has commas of both widths, and people mix them.
_COMMAS = ",\uff0c"

#: A quantity before its item. WooCommerce puts an apostrophe before a refund, so that spreadsheets see no formula.
QUANTITY = r"'?(?P<quantity>-?\d+(?:\.\d+)?) ?[×x] "
_COUNTED = re.compile(QUANTITY)
# A name may start with a quantity too, as "2x AA battery" does, but not with 1, and it has no second one.
_SURELY_COUNTED = re.compile(rf"^'?-?1 ?[×x] |[,;|\n]\s*{QUANTITY}")
_LITERAL = re.compile(r"""(?s)(?:(?:frozen)?set\()?[\[{(](?:np\.\w+\(|['"]|[\d\s,]*[\]}]$).*(?<=[)\]}])""")
_MARK = "\x1f"  # is put before each item, to split at
# Round brackets are common in names, so they are taken off only around quoted items or numbers.
_WRAPPED = r"""(?s)^(?:[\[{](.*)[\]}]|(?:frozen)?set\((?:[\[{](.*)[\]}])?\)|\((['"].*|[-\d, ]*)\))$"""
#: Text in single or double quotes, with backslash escapes.
STRING_LITERAL = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""


def notation_of(texts: list[str]) -> str | None:
    """The separator of cells that are all in a notation for lists, which no product's name is."""
    if all(map(_COUNTED.match, texts)) and any(map(_SURELY_COUNTED.search, texts)):
        return TIMES
    return "," if all(text.endswith(tuple(")]}")) for text in texts) and any(map(_LITERAL.fullmatch, texts)) else None


def separator_name(sep: str) -> str:
    """What a message calls a separator."""
    return {"\n": "line breaks", TIMES: "their quantities"}.get(sep, f'"{sep}"')


def split_cells(cells: pa.Array, sep: str) -> pa.Array:
    """Text cells as lists of items. Where quantities separate them, each item still starts with its own."""
    marked = _marked_by_quantity(trimmed(cells)) if sep == TIMES else _marked_by_separator(trimmed(cells), sep)
    lists = pc.split_pattern(marked.fill_null(scalar("").cast(marked.type)), _MARK)
    written = pc.dictionary_encode(lists.values)
    return pa.ListArray.from_arrays(lists.offsets, _unquoted(trimmed(written.dictionary)).take(written.indices))


def _marked_by_quantity(cells: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(cells, rf"(?:^|[,;|\n])\s*({QUANTITY})", _MARK + r"\1")


def _marked_by_separator(cells: pa.Array, sep: str) -> pa.Array:
    inner = pc.replace_substring_regex(cells, _WRAPPED, r"\1\2\3")
    if pc.any(pc.starts_with(cells, "[")).as_py():  # NumPy prints an array with only spaces between its items.
        is_array = pc.match_substring_regex(
            cells, rf"^\[\s*(?:(?:{STRING_LITERAL}|\d+)\s+)+(?:{STRING_LITERAL}|\d+)\]$"
        )
        if pc.any(is_array).as_py():
            inner = pc.if_else(
                is_array, pc.replace_substring_regex(inner, rf"({STRING_LITERAL}|\d+)", r"\1" + sep), inner
            )
    seps = _COMMAS if sep in _COMMAS else sep
    return pc.replace_substring_regex(inner, rf"(?:^|[{seps}])\s*({STRING_LITERAL}|[^{seps}]*)", _MARK + r"\1")


def _unquoted(items: pa.Array) -> pa.Array:
    items = pc.replace_substring_regex(items, r"(?s)^np\.\w+\((.*)\)$", r"\1")  # as in np.int64(7)
    bare = pc.replace_substring_regex(items, r"""(?s)^(?:'(.*)'|"(.*)")$""", r"\1\2")
    is_escaped = pc.match_substring_regex(items, r"""(?s)^(?:'.*\\.*'|".*\\.*")$""")
    if escaped := items.filter(is_escaped).to_pylist():
        bare = pc.replace_with_mask(bare, is_escaped, to_arrow(list(map(_unescaped, escaped))).cast(bare.type))
    return trimmed(bare)


def _unescaped(quoted: str) -> str:
    """JSON comes first, since only it joins the two halves of an emoji. A stray backslash stays."""
    is_python = re.fullmatch(r"""(?:[^\\]|\\[\\'"nrtxuU])*""", quoted)
    for parse in (json.loads, ast.literal_eval) if is_python else (json.loads,):
        with contextlib.suppress(ValueError, SyntaxError):
            return str(parse(quoted)).encode().decode()
    return quoted[1:-1]
