"""Short tables for people to read, in a terminal or a notebook."""

import html
import io
import itertools
import math
import re
import sys
from collections.abc import Collection, Iterable
from typing import Any

import polars as pl

#: Control characters could move a terminal's cursor, and direction marks could reorder a line.
UNPRINTABLE = "".join(map(chr, [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]))
_UNPRINTABLE = re.compile(f"[{UNPRINTABLE}]")
#: The line under a table's headings. As text it is drawn with hyphens, which a file in any code page can take.
_RULE = "─"


def printable(label: Any) -> str:
    """A label as text, with control characters spelled out."""
    text = str(label)
    return text if text.isprintable() else _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def for_stdout(text: str) -> str:
    """Text with escapes for the characters that standard output cannot encode, as on Windows when it is redirected."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(values: Collection[Any], limit: int = 30) -> str:
    """The first of some values, as in '"tea", "jam" and 3 more'."""
    shown = [f'"{value[:80]}"' if isinstance(value, str) else str(value) for value in itertools.islice(values, limit)]
    return ", ".join(shown) + (f" and {len(values) - limit:,} more" if len(values) > limit else "")


def steps_text(steps: Iterable[Iterable[Any]]) -> str:
    """A sequence, as in `tea + jam → scones`. A label that could be taken for two is quoted."""
    labels = (map(printable, step) for step in steps)
    return " → ".join(
        " + ".join(repr(text) if " + " in text or "→" in text else text for text in step) for step in labels
    )


def cell_text(value: Any) -> str:
    if isinstance(value, list) and value and isinstance(value[0], list):
        return steps_text(value)
    if isinstance(value, list):
        return ", ".join(repr(text) if "," in text else text for text in map(printable, value))
    if isinstance(value, float):
        return f"{value:,.0f}" if 1000 <= abs(value) < math.inf else f"{value:#.4g}"
    return "" if value is None else printable(value)


def rich_table(frame: pl.DataFrame, *, narrow: bool = False) -> Any:
    """With `narrow`, the headings of numbers break at underscores, to leave the width to the labels."""
    from rich import box, table, text

    drawn = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=narrow)
    for name, dtype in frame.schema.items():
        number = dtype.is_numeric()
        drawn.add_column(
            text.Text(for_stdout(printable(name)).replace("_", "\n" if narrow and number else "_")),
            justify="right" if number else "left",
            no_wrap=number,
            overflow="fold",
        )
    for row in frame.iter_rows():
        drawn.add_row(*(text.Text(for_stdout(cell_text(value))) for value in row))
    return drawn


def text_table(heading: str, frame: pl.DataFrame, footing: str) -> str:
    from rich.console import Console

    page = io.StringIO()
    if len(frame):
        Console(file=page, width=120, color_system=None, force_jupyter=False).print(rich_table(frame))
    table = re.sub(f"(?m)^{_RULE}+$", lambda rule: "-" * len(rule[0]), page.getvalue())
    return for_stdout("\n".join(line.rstrip() for line in [heading, *table.splitlines(), footing] if line))


def html_table(heading: str, frame: pl.DataFrame, footing: str) -> str:
    def row(tag: str, values: Any) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell_text(value))}</{tag}>" for value in values) + "</tr>"

    body = "".join(row("td", values) for values in frame.iter_rows())
    table = f"<table><thead>{row('th', frame.columns)}</thead><tbody>{body}</tbody></table>"
    content = f"<p>{html.escape(heading)}</p>{table}<p>{html.escape(footing)}</p>"
    # The class stops a notebook from typesetting whatever lies between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'
