"""Notes on how data was read. Each is kept in parts, so that every reader of it takes only the parts that suit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from basketry._util.display import listed


class Option(NamedTuple):
    """An option that a note names. Python and the command spell it differently."""

    name: str
    value: Any = None  # None where the user is to choose one

    @classmethod
    def of_columns(cls, name: str, columns: Sequence[str]) -> "Option":
        """An option that takes one column or several."""
        return cls(name, columns[0] if len(columns) == 1 else list(columns))


def as_keyword(option: Option) -> str:
    """An option as Python takes it, as in `keep=["Region", "Till"]`."""
    name, value = option
    if value is None:
        return f"{name}="
    if isinstance(value, list):
        return f"{name}=[{listed(value, len(value))}]"
    return f"{name}={listed([value])}"


def spelt(parts: Sequence[str | Option], spell: Callable[[Option], str]) -> str:
    """Pieces of text and options, joined."""
    return "".join(spell(part) if isinstance(part, Option) else part for part in parts)


@dataclass(frozen=True)
class Note:
    """Something that was assumed, merged or left out."""

    #: What was done, in words that a manager can read, with no full stop. It quotes no cell and names no option.
    fact: str
    #: Cells of the data that show it, with the words that join them to the fact, as in ', such as "Café"'. They could
    #: be a customer's, so they reach no saved file, pickle or report.
    example: str = ""
    #: The options that say the same as what was done.
    options: tuple[Option, ...] = ()
    #: What a programmer can do about it: whole sentences, in pieces of text and options.
    advice: tuple[str | Option, ...] = ()
    #: Whether a guess changed the data. That becomes a warning where nobody would see the notes.
    is_guess: bool = False
    #: Whether the values speak against the columns that the user named. That is a warning however the data is read.
    is_warning: bool = False

    def text(self, spell: Callable[[Option], str] = as_keyword) -> str:
        """The whole note."""
        text = self.fact + self.example
        if self.options:
            text += ", with " + ", ".join(map(spell, self.options))
        return f"{text}. {spelt(self.advice, spell)}".rstrip()

    def without_example(self) -> "Note":
        return replace(self, example="")
