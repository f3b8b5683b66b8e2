"""The command that compares segments or periods."""

import io
import sys
from typing import Any

import basketry as bk
from basketry.cli.options import File, Ids, KeepFees, NJobs, Output
from basketry.cli.reading import Reading
from basketry.cli.terminal import tell

_SHOWN = ["finding", "antecedent", "consequent", "where", "confidence", "confidence_against", "ratio"]


def compare(
    file: File,
    /,
    *,
    by: str,
    segments: list[str] | None = None,
    min_count: int | None = None,
    max_len: int = 2,
    alpha: float = 0.05,
    everything: bool = False,
    keep_fees: KeepFees = False,
    max_memory: str | None = None,
    n_jobs: NJobs = None,
    output: Output = Output(),
    ids: Ids = False,
    reading: Reading = Reading(),
) -> None:
    """List what differs between segments or periods.

    Args:
        by: A column; year, quarter, month, weekday or hour; or a date such as 2025-07-01, for before and after.
        segments: A side to set against the rest: a value, or several as in Saturday,Sunday. Repeat it for two sides.
            By default, each segment is set against the rest.
        min_count: The least number of baskets, on all sides together, that a candidate must be in.
        max_len: The most items in a candidate. With 1, only products are compared.
        alpha: The chance of listing any difference where there is none.
        everything: List every candidate, also those with no clear difference.
        max_memory: Refuse work that takes more than this, such as 500MB.
    """
    from basketry.analysis.compare.segments import is_time_part, read_for

    output.check(reading.inputs(file))
    # Data with no column called "month" is opened a second time, which a pipe does not allow.
    piped = sys.stdin.buffer.read() if file == ["-"] and is_time_part(by) else None

    def read(kept: list[str]) -> "bk.Baskets":
        source: list[Any] = file if piped is None else [io.BytesIO(piped)]
        return reading.keeping(kept).read(source, needs="all")

    baskets = read_for(by, read)
    table = bk.compare(
        baskets,
        by,
        segments,
        min_count=min_count,
        max_len=max_len,
        alpha=alpha,
        everything=everything,
        ids=ids,
        keep_fees=keep_fees,
        max_memory=max_memory,
        n_jobs=n_jobs,
    )
    if not len(table):
        tell("No difference can be told from chance, or from the effect of basket size, with this much data.")
    output.deliver(table[_SHOWN] if output.is_shown else table, baskets)
