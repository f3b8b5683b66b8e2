"""The flags that say how to read the data. They are made from the signature and docstring of `read`."""

import dataclasses
import inspect
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from cyclopts import Parameter

import basketry as bk
from basketry import reading
from basketry.cli.options import READING, announce_compiling, given
from basketry.cli.terminal import as_flag, tell

if typing.TYPE_CHECKING:
    from basketry.data.basket_data import BasketData

Needs = reading.Needs | Literal["money"]


class Reading:
    """The reading flags of one command. It gains a field for each option of `read`, below."""

    keep: list[str] | None

    products: str | None

    def inputs(self, files: list[str]) -> list[str]:
        """All the files that a command reads, which its output must not replace."""
        return [*files, self.products] if self.products else files

    def keeping(self, columns: list[str]) -> Self:
        """The same flags, with further columns to keep."""
        flags: Any = self
        return dataclasses.replace(flags, keep=list(dict.fromkeys([*(self.keep or []), *columns])) or None)

    def read(self, files: list[str], needs: Needs = "items") -> "bk.Baskets":
        """Read the data, and tell how it was read."""
        from basketry.data.basket_data import notes_of

        baskets = self.open(files, needs)
        if needs == "money" and baskets.money is None:  # Asking for the money also adds its notes.
            tell("Note: There are no prices. If the data has them, name their column with --price or --amount.")
        for note in notes_of(baskets):
            tell(f"{'Warning' if note.is_warning else 'Note'}: {note.text(as_flag)}")
        return bk.Baskets(baskets)

    def open(self, files: list[str], needs: Needs, on_read: Callable[[Any], None] | None = None) -> "BasketData":
        """Read the data with no notes. If its columns are unclear and there is someone to ask, ask."""
        from basketry.reading.infer.question import UnclearColumns

        announce_compiling()
        source = files[0] if len(files) == 1 else [Path(file) for file in files]
        options = self._options() | {"on_read": on_read}

        def read(**answers: Any) -> "BasketData":
            return reading.read_for("all" if needs == "money" else needs, source, **options | answers)

        try:
            return read()
        except UnclearColumns as error:
            from basketry.cli.questions import ask_for_columns, can_ask

            is_there_again = all(file != "-" and not Path(file).is_fifo() for file in files if isinstance(file, str))
            baskets = ask_for_columns(error.question, options, read) if is_there_again and can_ask() else None
            if baskets is None:
                raise bk.InputError(error.question.text(as_flag)) from None
            return baskets

    def _options(self) -> dict[str, Any]:
        """The flags as options of `read`. The word False turns one off."""
        options: dict[str, Any]
        options = {name: False if value in ("False", ["False"]) else value for name, value in given(self).items()}
        for name, parse in (("bins", _bins), ("missing", _missing)):
            if options.get(name):
                options[name] = parse(options[name])
        return options


def _bins(flags: list[str]) -> dict[str | None, Any]:
    """`bins` from flags such as 5, age=3, age=25,65, age=young:25,older:65 and zip=False."""
    bins: dict[str | None, Any] = {}
    for flag in flags:
        column, _, text = flag.rpartition("=")
        parts = [part.rpartition(":") for part in text.split(",") if part.strip()]
        try:
            edges = [float(edge) for _, _, edge in parts if text != "False"]
        except ValueError:
            edges = []
        named = {name.strip(): edge for (name, _, _), edge in zip(parts, edges, strict=False) if name.strip()}
        if text != "False" and (not edges or len(named) not in (0, len(edges))):
            raise bk.SettingError(
                f'Cannot read the bins "{flag}". Write a number such as "5" or "age=5", edges such as "age=25,65", '
                'a different name before each upper edge such as "age=young:25,older:65", or "zip=False".'
            )
        bins[column or None] = int(text) if text.isdecimal() else named or edges or False
    return bins


def _missing(flags: list[str]) -> dict[str | None, Any]:
    """`missing` from flags such as ?, age=-99 and region=False. A mark for all columns also holds in a named one."""
    marks: dict[str | None, list[str]] = {}
    for flag in flags:
        column, _, mark = flag.rpartition("=")
        marks.setdefault(column or None, []).append(mark)
    return {column: False if own == ["False"] else [*own, *marks.get(None, [])] for column, own in marks.items()}


def _flag_type(name: str, annotation: Any) -> Any:
    """How the command line spells an option: a flag that can be repeated, a switch, a choice, a number or text."""
    members = typing.get_args(annotation)
    if name in ("exclude", "bins", "missing") or annotation == reading.Names | None:
        return list[str] | None
    if annotation == bool | None:
        return Annotated[annotation, Parameter(negative=f"--no-{name}")]
    is_plain = annotation == int | None or any(typing.get_origin(member) is Literal for member in members)
    return annotation if is_plain else str | None


def _with_read_options(base: type) -> Any:
    options = [option for option in inspect.signature(reading.read).parameters.values() if option.default is None]
    fields: list[Any] = [(option.name, _flag_type(option.name, option.annotation), None) for option in options]
    flags = dataclasses.make_dataclass(base.__name__, fields, bases=(base,), frozen=True, kw_only=True)
    flags.__module__, flags.__doc__ = __name__, reading.read.__doc__
    return Parameter(name="*", group=READING)(flags)


if not typing.TYPE_CHECKING:
    Reading = _with_read_options(Reading)
