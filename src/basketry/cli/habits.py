"""The command about what customers go on to buy."""

import basketry as bk
from basketry.cli.options import About, Alpha, File, Ids, KeepFees, MaxMemory, N, NJobs, Output
from basketry.cli.reading import Reading
from basketry.cli.terminal import tell


def bought_next(
    file: File,
    /,
    *,
    days: int = 60,
    n: N = None,
    about: About = None,
    across: str | None = None,
    alpha: Alpha = 0.05,
    keep_fees: KeepFees = False,
    max_memory: MaxMemory = None,
    n_jobs: NJobs = None,
    output: Output = Output(),
    ids: Ids = False,
    reading: Reading = Reading(),
) -> None:
    """List what customers go on to try after they first buy a product.

    Args:
        days: How long after the first product the second may come.
        across: A level of categories that the two products of a pair may not share.
    """
    output.check(reading.inputs(file))
    baskets = reading.read(file, needs="all")
    table = bk.bought_next(
        baskets,
        days,
        output.limit(n, 50),
        about=about,
        across=across,
        alpha=alpha,
        keep_fees=keep_fees,
        ids=ids,
        max_memory=max_memory,
        n_jobs=n_jobs,
    )
    if not len(table):
        tell("No product follows another more often than customers' visits and the season explain.")
    output.deliver(table.drop("expected", "adjusted_p") if output.is_shown else table, baskets)
