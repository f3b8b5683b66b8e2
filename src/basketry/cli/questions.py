"""Asking on a terminal which columns hold the orders, where the reader cannot tell."""

import itertools
import re
import sys
from collections.abc import Callable
from typing import Any

from rich.console import Console
from rich.prompt import Confirm, InvalidResponse, PromptBase
from rich.text import Text

from basketry._util.display import counted, listed
from basketry.cli.terminal import as_flag, as_flags, tell
from basketry.data.basket_data import BasketData, notes_of, take_rows
from basketry.data.baskets import Baskets
from basketry.data.notes import Option
from basketry.errors import BasketryError
from basketry.reading.infer.question import Question, shortened

_SHOWN_BASKETS, _SHOWN_ITEMS, _ITEM_WIDTH = 3, 6, 40
#: For each role: its question, the most columns that it takes, and the meanings of headings that suggest one.
_ROLES = {
    "basket": ("Which column says what order a row belongs to? Several may do so together", None, ()),
    "item": ("Which column has the item?", 1, ()),
    "time": ("Which has the date? A second may have the time", 2, ("date", "clock")),
    "customer": ("Which has the customer?", 1, ("customer",)),
    "amount": ("Which has the amount paid for the line?", 1, ("amount",)),
}
_NEEDED = ("basket", "item")


class _ColumnPrompt(PromptBase[list[int]]):
    """Asks for the numbers of some columns. 0 is none."""

    def __init__(self, role: str, n_columns: int, console: Console) -> None:
        question, self.most, _ = _ROLES[role]
        self.n_columns, self.is_needed = n_columns, role in _NEEDED
        super().__init__(Text(question if self.is_needed else f"{question} [0 for none]"), console=console)

    def render_default(self, default: Any) -> Text:
        return Text(f"({' '.join(map(str, default)) or 0})", "prompt.default")

    def process_response(self, value: str) -> list[int]:
        words = re.findall(r"[^\s,+]+", value)
        if words == ["0"] and not self.is_needed:
            return []
        numbers = list(dict.fromkeys(int(word) if word.isdecimal() else 0 for word in words))
        if not numbers or not all(1 <= number <= self.n_columns for number in numbers):
            raise InvalidResponse(f"Give a number from 1 to {self.n_columns}.")
        if self.most and len(numbers) > self.most:
            raise InvalidResponse(f"Give at most {counted(self.most, 'number')}.")
        return numbers


def can_ask() -> bool:
    """Whether a person is there. A command whose output is piped may be part of a script, which must not wait."""
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))


def ask_for_columns(question: Question, given: dict[str, Any], read: Callable[..., BasketData]) -> BasketData | None:
    """Ask until the user accepts the baskets that `read` makes of their answers. None if their input ends."""
    console = Console(stderr=True, highlight=False)
    heading, *lines = question.table()
    tell(as_flags(question.problem))
    tell("\n".join([f"    {heading}", *(f"{number:>2}  {line}" for number, line in enumerate(lines, 1))]))
    if (n_more := question.n_columns - len(lines)) > 0:
        tell(f"    and {n_more:,} more, which flags can name")
    tell(f"If its rows are not lines of orders, press Ctrl-C and pass {as_flag(Option('layout'))}.")
    answers = _suggestions(question)
    try:
        while True:
            answers = _ask(question, given, answers, console)
            chosen = {role: _as_argument(names) for role, names in answers.items() if _differs(question, role, names)}
            if (baskets := _try(read, chosen)) is not None and Confirm.ask("Is that right?", console=console):
                tell("Next time, pass: " + " ".join(as_flag(Option(*option)) for option in chosen.items()))
                return baskets
    except EOFError:
        tell("")
        return None


def _suggestions(question: Question) -> dict[str, list[str]]:
    found = {role: _usual(question, role) for role in _ROLES}
    if question.advice:
        found |= {"basket": question.advice.basket, "item": [question.advice.item]}
    return found


def _usual(question: Question, role: str) -> list[str]:
    """The columns whose headings say that they have a role."""
    filled = [column for column in question.columns if column.n_different]
    firsts = (next((c.name for c in filled if c.meaning == meaning), None) for meaning in _ROLES[role][2])
    return [name for name in firsts if name is not None]


def _differs(question: Question, role: str, names: list[str]) -> bool:
    """Whether an answer needs a flag. "None" does only where the reader would find a column by its name."""
    return bool(names or _usual(question, role))


def _as_argument(names: list[str]) -> Any:
    return Option.of_columns("", names).value if names else False


def _ask(
    question: Question, given: dict[str, Any], defaults: dict[str, list[str]], console: Console
) -> dict[str, list[str]]:
    names = [column.name for column in question.columns]
    answers = {}
    for role in _ROLES:
        is_settled = role in given or (role == "amount" and "price" in given)
        if is_settled and role not in _NEEDED:
            continue
        prompt = _ColumnPrompt(role, len(names), console)
        default = [names.index(name) + 1 for name in defaults[role] if name in names]
        numbers = prompt() if prompt.is_needed and not default else prompt(default=default)
        answers[role] = [names[number - 1] for number in numbers]
    return answers


def _try(read: Callable[..., BasketData], chosen: dict[str, Any]) -> BasketData | None:
    """Read with some answers, and show what comes of them."""
    try:
        baskets = read(**chosen)
    except BasketryError as error:
        tell(as_flags(str(error)))
        return None
    n_items = int((baskets.item_counts > 0).sum())
    tell(f"That makes {counted(len(baskets), 'basket')} of {counted(n_items, 'item')}, such as:")
    longer_first = (baskets.sets.lengths() < 2).argsort(kind="stable")[:_SHOWN_BASKETS]
    for basket in itertools.islice(Baskets(take_rows(baskets, longer_first)), _SHOWN_BASKETS):
        tell(f"  {listed([shortened(item, _ITEM_WIDTH) for item in basket], _SHOWN_ITEMS)}")
    for note in notes_of(baskets):
        if note.is_warning:
            tell(f"Warning: {note.text(as_flag)}")
    return baskets
