"""The command that mines sequences."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any, Literal

import basketry as bk
from basketry.cli.options import By, File, Ids, Output, OwnOutput, OwnSearch, Search, announce_compiling, given
from basketry.cli.reading import Reading
from basketry.cli.terminal import as_flag, tell


@dataclasses.dataclass(frozen=True, kw_only=True)
class SequenceSearch(Search):
    min_support: float | None = None
    """The least share of the customers, such as 0.01."""
    min_count: int | None = None
    """The least number of customers."""
    max_len: int | None = None
    """The most items in a sequence."""


def sequences(
    file: File,
    /,
    *,
    search: SequenceSearch = SequenceSearch(),
    kind: Annotated[Literal["all", "closed", "maximal"], OwnSearch] = "all",
    min_len: Annotated[int, OwnSearch] = 1,
    step: Annotated[Literal["basket", "day", "week", "month"] | None, OwnSearch] = None,
    order: Annotated[str | None, OwnSearch] = None,
    max_gap: Annotated[int | None, OwnSearch] = None,
    max_days: Annotated[int | None, OwnSearch] = None,
    containing: Annotated[list[str] | None, OwnSearch] = None,
    starting: Annotated[list[str] | None, OwnSearch] = None,
    ending: Annotated[list[str] | None, OwnSearch] = None,
    output: Output = Output(),
    rules: Annotated[bool, OwnOutput] = False,
    min_confidence: Annotated[float | None, OwnOutput] = None,
    by: By = None,
    ids: Ids = False,
    reading: Reading = Reading(),
) -> None:
    """List what many customers buy in the same order.

    Args:
        kind: Every frequent sequence, or only one of the compact kinds.
        min_len: The fewest items in a sequence.
        step: What one step is: a basket, or all of a customer's baskets in a day, a week or a month.
        order: A column of whole numbers that puts each customer's baskets in order, in place of their times.
        max_gap: The most steps from one step of a match to the next. 1 is the very next step.
        max_days: The most calendar days from one step of a match to the next.
        containing: An item that every sequence must hold. Repeat it for several.
        starting: An item that the first step must hold. Repeat it for a choice.
        ending: An item that the last step must hold. Repeat it for a choice.
        rules: List each sequence as "the earlier steps, then the last", with its confidence and lift.
        min_confidence: The least confidence of those rules. It implies --rules.
    """
    output.check(reading.inputs(file))
    histories = _read(file, reading, step, order)
    found = bk.mine_sequences(
        histories,
        kind=kind,
        min_len=min_len,
        max_gap=max_gap,
        max_days=max_days,
        containing=containing,
        starting=starting,
        ending=ending,
        **search.arguments(),
    )
    as_rules = rules or min_confidence is not None
    output.deliver_results(found.rules(min_confidence or 0) if as_rules else found, by, ids=ids)


def _read(files: list[str], reading: Reading, step: Any, order: str | None) -> Any:
    """Read the histories, and tell how they were read."""
    from basketry.data.basket_data import notes_of
    from basketry.reading.histories import read_histories

    def read(source: Any, **options: Any) -> Any:
        flags: Any = reading
        return dataclasses.replace(flags, **options).open([source], "all")

    announce_compiling()
    source = files[0] if len(files) == 1 else [Path(file) for file in files]
    options = {name: False if value in ("False", ["False"]) else value for name, value in given(reading).items()}
    histories = read_histories(source, step, order, read, **options)
    for note in notes_of(histories.baskets):
        tell(f"Note: {note.text(as_flag)}")
    return histories
