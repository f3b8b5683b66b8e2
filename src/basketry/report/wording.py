"""Figures and names, as a manager would say them."""

import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from basketry._util.display import printable

#: A sentence has this on each side of a name. No name holds it, since names are `printable`.
MARK = "\x02"
#: A longer name is cut, which keeps the page small whatever the data holds.
_MOST_CHARACTERS = 200
#: Sums below this are shown with their cents.
SMALL_SUM = 10
_UNBROKEN = "\N{NO-BREAK SPACE}"
_SIGNS = {"GBP": "£", "EUR": "€", "USD": "US$"}

#: An e-mail address. Where a column of customers was read as items, it would otherwise reach the page as a name.
_ADDRESS = re.compile(r"[\w.+'%-]+@[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}")


@dataclass(frozen=True)
class Currency:
    """What stands before and after a sum of money."""

    before: str = ""
    after: str = ""

    @classmethod
    def named(cls, name: str | None) -> "Currency":
        sign = shortened(_SIGNS.get(name or "", name or ""))
        return cls(after=_UNBROKEN + sign) if sign[-1:].isalpha() else cls(before=sign)

    def __call__(self, amount: float) -> str:
        return f"{'-' * (amount < 0)}{self.before}{abs(amount):,.{2 * (abs(amount) < SMALL_SUM)}f}{self.after}"


def shortened(label: object) -> str:
    text = printable(label)
    text = _ADDRESS.sub("(address)", text[: 2 * _MOST_CHARACTERS]) if "@" in text else text
    return text if len(text) <= _MOST_CHARACTERS else text[: _MOST_CHARACTERS - 1] + "…"


def strong(name: object) -> str:
    return f"{MARK}{shortened(name)}{MARK}"


def percent(share: float) -> str:
    """A share in whole percent, with more digits where it is small. It is never rounded to none or all."""
    if 0 < share < 0.00095:
        return f"{np.format_float_positional(100 * share, 1, fractional=False)}%"
    if 0 < share < 0.0995:
        return f"{int(1000 * share + 0.5) / 10:.1f}%"
    return "over 99%" if 0.995 <= share < 1 else f"{int(100 * share + 0.5)}%"  # Halves go up, as in the tables.


def times(ratio: float) -> str:
    return f"{ratio:,.{int(ratio < 9.95)}f}"


def span(period: tuple[datetime, datetime]) -> str:
    return " to ".join(dict.fromkeys(f"{moment.day} {moment:%b %Y}" for moment in period))


def joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
