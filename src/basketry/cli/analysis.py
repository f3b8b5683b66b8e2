"""The commands that answer a manager's questions: bundles, themes, substitutes and report."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import basketry as bk
from basketry.cli.options import (
    About,
    Alpha,
    File,
    Frequency,
    Ids,
    KeepFees,
    MaxMemory,
    N,
    NJobs,
    Output,
    check_output,
    given,
    tell_limits,
)
from basketry.cli.reading import Reading
from basketry.cli.terminal import tell

#: A terminal shows this many of a theme's items.
_ITEMS_SHOWN = 5


def bundles(
    file: File,
    /,
    *,
    n: N = None,
    about: About = None,
    min_count: int | None = None,
    alpha: Alpha = 0.05,
    across: str | None = None,
    discount: float = 0.1,
    keep_fees: KeepFees = False,
    max_memory: MaxMemory = None,
    n_jobs: NJobs = None,
    output: Output = Output(),
    ids: Ids = False,
    reading: Reading = Reading(),
) -> None:
    """List the pairs of products that are worth promoting together.

    Args:
        min_count: The least number of baskets that a pair must be in.
        across: A level of categories that the two products of a pair may not share.
        discount: With costs, the share off both products' prices whose cost is worked out.
    """
    from basketry.analysis.bundles import bundle_notes

    output.check(reading.inputs(file))
    baskets = reading.read(file, needs="money")
    table = bk.bundles(
        baskets,
        output.limit(n, 20),
        about=about,
        min_count=min_count,
        alpha=alpha,
        across=across,
        discount=discount,
        keep_fees=keep_fees,
        ids=ids,
        max_memory=max_memory,
        n_jobs=n_jobs,
    )
    if len(table):
        for note in bundle_notes(table, discount):
            tell(note)
    else:
        reason = "no pair of products is both common enough and clearly beyond chance"
        _tell_none(f"{reason}, so there is none to suggest", about)
    tell_limits(table, baskets, alpha)
    details = ["without_second", "confidence", "usual_share", "lift", "leverage", "surprise", "open_value"]
    if "open_margin" in table.columns:
        details += ["expected", "variants", "sales_together", "cautious_value", "open_margin"]
    output.deliver(table.drop(details, strict=False) if output.is_shown else table, baskets)


def themes(
    file: File,
    /,
    *,
    n: N = None,
    about: About = None,
    min_count: int | None = None,
    alpha: Alpha = 0.05,
    keep_fees: KeepFees = False,
    max_memory: MaxMemory = None,
    n_jobs: NJobs = None,
    output: Output = Output(),
    ids: Ids = False,
    reading: Reading = Reading(),
) -> None:
    """List the groups of products that are bought together.

    Args:
        min_count: The least number of baskets that a pair must be in to link its products.
    """
    import polars as pl

    output.check(reading.inputs(file))
    baskets = reading.read(file, needs="money")
    table = bk.themes(
        baskets,
        output.limit(n, 20),
        about=about,
        min_count=min_count,
        alpha=alpha,
        keep_fees=keep_fees,
        ids=ids,
        max_memory=max_memory,
        n_jobs=n_jobs,
    )
    if not len(table):
        _tell_none("no products are bought together more than chance explains, so there is no theme", about)
    tell_limits(table, baskets, alpha)
    leading = pl.col("items").list.head(_ITEMS_SHOWN).alias("leading_items")
    shown = ["theme", "name", pl.col("items").list.len().alias("size"), leading, *table.columns[3:]]
    output.deliver(table.select(shown) if output.is_shown else table, baskets)


def substitutes(
    file: File,
    /,
    *,
    n: N = None,
    about: About = None,
    alpha: Alpha = 0.05,
    keep_fees: KeepFees = False,
    max_memory: MaxMemory = None,
    n_jobs: NJobs = None,
    output: Output = Output(),
    ids: Ids = False,
    reading: Reading = Reading(),
) -> None:
    """List the pairs of products that the same customers buy, but seldom in one basket."""
    output.check(reading.inputs(file))
    baskets = reading.read(file, needs="all")
    table = bk.substitutes(
        baskets,
        output.limit(n, 50),
        about=about,
        alpha=alpha,
        keep_fees=keep_fees,
        ids=ids,
        max_memory=max_memory,
        n_jobs=n_jobs,
    )
    if not len(table):
        _tell_none("no two products keep apart more than chance explains, so there is no substitute to name", about)
    output.deliver(table, baskets)


def report(
    file: File,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    title: str | None = None,
    currency: str | None = None,
    keep_fees: KeepFees = False,
    max_memory: str | None = None,
    n_jobs: NJobs = None,
    frequency: Frequency = Frequency(),
    reading: Reading = Reading(),
) -> None:
    """Write a report for a manager: what to promote, what sells as a set, and a product look-up.

    Args:
        output: An .html page that opens offline, or an .xlsx workbook.
        title: The heading.
        currency: The sign or code to write with money, such as £ or CHF. By default, the one that the data states.
        max_memory: The most memory that the analyses may take, such as 500MB.
    """
    from basketry.data.baskets import data_of
    from basketry.data.money import currencies_of
    from basketry.report import REPORT_FORMATS

    check_output(output, reading.inputs(file), REPORT_FORMATS)
    baskets = reading.read(file, needs="money")
    data = data_of(baskets)
    if not currency and data.money is not None and data.money.any() and not currencies_of(data):
        tell("Note: The data does not name its currency. To show one, pass --currency with a sign or a code.")
    bk.write_report(
        baskets,
        output,
        title=title,
        currency=currency,
        keep_fees=keep_fees,
        max_memory=max_memory,
        n_jobs=n_jobs,
        **given(frequency),
    )
    tell(f"Wrote {output}.")


def _tell_none(clause: str, about: list[str] | None) -> None:
    """Say that nothing was found. If only some products were asked about, that says nothing of the others."""
    from basketry._util.display import listed

    tell(f"Among the pairs with {listed(about, 3)}, {clause}." if about else f"{clause.capitalize()}.")
