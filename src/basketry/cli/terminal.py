"""Messages on standard error."""

import re
import sys
import threading
from collections.abc import Callable

_SETTINGS = (
    "min_support|min_count|min_confidence|min_lift|min_len|max_len|max_consequent_len|max_memory|max_size|n_jobs|"
    "top|kind|containing|antecedent|consequent|layout|basket|item|label|quantity|price|time|customer|keep|weight|"
    "exclude|encoding|sep|sheet|tidy|by|test_share|decimal|date_order|segments|keep_fees"
)
_KEYWORD = re.compile(rf"""(?<![\w'"./-])({_SETTINGS})(=(?:\[[^]]*])?|\b)""")


def tell(message: str) -> None:
    from basketry.display import printable

    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def as_flags(message: str) -> str:
    """A library message with its keyword arguments written as flags: `min_count=5` becomes `--min-count 5`."""

    def flag(match: re.Match[str]) -> str:
        name, assignment = f"--{match[1].replace('_', '-')}", match[2]
        if len(assignment) > 1:
            return " ".join(f"{name} {value}" for value in assignment[2:-1].split(", "))
        if assignment:
            return name + (" " if re.match(r"[^\s,.;)]", message[match.end() :]) else "")
        return name if "_" in match[1] else match[0]

    flagged = _KEYWORD.sub(flag, message).replace("--tidy False", "--no-tidy")
    return re.sub(r"(--[\w-]+) True", r"\1", flagged)


def once(message: str) -> Callable[[], None]:
    """A function that tells a message the first time that any thread calls it."""
    told = threading.Lock()
    return lambda: tell(message) if told.acquire(blocking=False) else None
