"""The commands that answer a manager's questions: bundles, compare and report."""

import dataclasses
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import basketry as bk
from basketry.cli.options import File, Frequency, Ids, Output, Reading, check_output, given
from basketry.cli.terminal import tell


def bundles(
    file: File,
    /,
    *,
    n: Annotated[int, Parameter(name=["--n", "-n"])] = 20,
    min_count: int | None = None,
    alpha: float = 0.05,
    keep_fees: bool = False,
    output: Output = Output(),
    ids: Ids = False,
    reading: Reading = Reading(),
) -> None:
    """List the pairs of products that are worth promoting together.

    Args:
        n: The most pairs to list.
        min_count: The least number of baskets that a pair must be in.
        alpha: The level of the significance test.
        keep_fees: Treat items named like charges, such as postage, as products.
    """
    from basketry.analysis.bundling import bundle_notes

    output.check(file)
    table = bk.bundles(
        reading.read(file, needs="money"), n, min_count=min_count, alpha=alpha, keep_fees=keep_fees, ids=ids
    )
    for note in bundle_notes(table):
        tell(note)
    details = ["without_second", "confidence", "usual_share", "leverage", "open_value"]
    output.deliver(table.drop(details, strict=False) if output.is_shown else table)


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
    output: Output = Output(),
    ids: Ids = False,
    reading: Reading = Reading(),
) -> None:
    """List what differs between two segments or periods.

    Args:
        by: A column, or a date such as 2025-07-01 that divides the baskets into before and after.
        segments: One of the column's values, to set against the rest; by default, the commonest. Repeat it for two.
        min_count: The least number of baskets, on both sides together, that a candidate must be in.
        max_len: The most items in a candidate rule.
        alpha: The chance of reporting any difference where there is none.
        everything: List every candidate, also those with no clear difference.
    """
    from basketry.analysis.segments import as_date

    output.check(file)
    if as_date(by) is None and by not in (reading.keep or []):
        reading = dataclasses.replace(reading, keep=[*(reading.keep or []), by])
    options = {"min_count": min_count, "max_len": max_len, "alpha": alpha, "everything": everything, "ids": ids}
    table = bk.compare(reading.read(file, needs="details"), by, segments, **options)  # type: ignore[arg-type]
    if not len(table):
        tell("No difference can be told from chance with this much data.")
    shown = ["finding", "antecedent", "consequent", "where", "confidence", "confidence_against"]
    output.deliver(table[shown] if output.is_shown else table)


def report(
    file: File,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    title: str | None = None,
    frequency: Frequency = Frequency(),
    reading: Reading = Reading(),
) -> None:
    """Write a report: findings, bundles, plots, rules and a product look-up.

    Args:
        output: An .html page that opens offline, or an .xlsx workbook.
        title: The heading.
    """
    from basketry.report import REPORT_FORMATS

    check_output(output, file, REPORT_FORMATS)
    bk.write_report(reading.read(file, needs="money"), output, title=title, **given(frequency))
    tell(f"Wrote {output}.")
