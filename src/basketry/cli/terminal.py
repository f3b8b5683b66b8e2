"""Messages on standard error."""

import re
import shlex
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from basketry.data.notes import Option

#: The keyword names that are also flags. The command fills this from its own signatures.
FLAG_NAMES: set[str] = set()

# Text in quotes is the user's own, such as a label or a file name, and is matched first so that it stays as it is.
_QUOTED_OR_KEYWORD = re.compile(
    r""""[^"\n]*"|(?<!\w)'[^'\n]*'(?!\w)|(?<![\w./-])(?P<name>[a-z_]+)\b(?P<assignment>=(?:\[[^]]*]|True\b|False\b)?)?"""
)


def tell(message: str) -> None:
    from basketry._util.display import printable

    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def as_flag(option: "Option") -> str:
    """An option as the command takes it, as in `--keep "Region" --keep "Till"`."""
    name, value = option
    flag = f"--{name.replace('_', '-')}"
    if value is None or value is True:
        return flag
    if value is False and name == "tidy":
        return "--no-tidy"
    return " ".join(_with_value(flag, each) for each in (value if isinstance(value, list) else [value]))


def _with_value(flag: str, value: Any) -> str:
    """A flag and its value, to paste into a shell. Every shell takes double quotes, but some expand text in them."""
    if not isinstance(value, str):
        return f"{flag} {value}"
    quoted = shlex.quote(value) if set(value) & set('"$`!\\') else f'"{value}"'
    return f"{flag}={quoted}" if value.startswith("-") else f"{flag} {quoted}"


def as_flags(message: str) -> str:
    """An error or a warning with its keyword arguments written as flags: `min_count=5` becomes `--min-count 5`."""

    def flag(match: re.Match[str]) -> str:
        name, assignment = match["name"], match["assignment"]
        if name not in FLAG_NAMES or not (assignment or "_" in name):
            return match[0]
        dashed = f"--{name.replace('_', '-')}"
        if assignment in (None, "=True"):
            return dashed
        if assignment == "=":
            return dashed + (" " if re.match(r"[^\s,.;)]", message[match.end() :]) else "")
        if assignment == "=False":
            return "--no-tidy" if name == "tidy" else f"{dashed} False"
        return " ".join(f"{dashed} {value}" for value in re.findall(r'"[^"]*"|[^, ]+', assignment[2:-1]))

    return _QUOTED_OR_KEYWORD.sub(flag, message)


def once(message: str) -> Callable[[], None]:
    """A function that tells a message the first time that any thread calls it."""
    told = threading.Lock()
    return lambda: tell(message) if told.acquire(blocking=False) else None
