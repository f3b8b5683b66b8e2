"""The command that lists the most valuable sets."""

import sys
from typing import Annotated, Literal

from cyclopts import Parameter

import basketry as bk
from basketry.cli.options import By, File, Ids, KeepFees, Measures, NJobs, Output, OwnSearch, listed_names
from basketry.cli.reading import Reading


def valuable(
    file: File,
    /,
    *,
    value: Annotated[Literal["sales", "margin", "quantity"], OwnSearch] = "sales",
    min_value: Annotated[float | None, OwnSearch] = None,
    top: Annotated[int | None, OwnSearch] = None,
    min_count: Annotated[int | None, OwnSearch] = None,
    min_len: Annotated[int | None, OwnSearch] = None,
    max_len: Annotated[int | None, OwnSearch] = None,
    keep_fees: Annotated[KeepFees, OwnSearch] = False,
    max_memory: Annotated[str | None, OwnSearch] = None,
    n_jobs: Annotated[NJobs, OwnSearch] = None,
    progress: Annotated[bool | None, OwnSearch, Parameter(negative="--no-progress")] = None,
    output: Output = Output(),
    by: By = None,
    measures: Measures = None,
    ids: Ids = False,
    reading: Reading = Reading(),
) -> None:
    """List the sets of items that bring in the most: with no threshold, the best 1,000 of two or three items.

    Args:
        value: What to add up, over a set's own items in the baskets that hold it.
        min_value: The least value of a set.
        top: Choose the least value that gives this many sets.
        min_count: The least number of baskets; by default, 5 or more. 1 gives the textbook's high-utility itemsets.
        min_len: The fewest items in a set.
        max_len: The most items in a set.
        max_memory: Refuse a result that is larger than this, such as 500MB.
        progress: Show a bar during long work; by default, on a terminal.
    """
    from basketry.results.base import table_of

    output.check(reading.inputs(file))
    found = bk.mine_valuable(
        reading.read(file, needs="all" if value == "quantity" else "money"),
        min_value=min_value,
        top=top,
        value=value,
        min_count=min_count,
        min_len=min_len,
        max_len=max_len,
        keep_fees=keep_fees,
        max_memory=max_memory,
        n_jobs=n_jobs,
        progress=sys.stderr.isatty() if progress is None else progress,
    )
    output.deliver_results(found, by, table_of(found).columns_with(listed_names(measures)), ids=ids)
