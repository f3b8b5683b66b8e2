"""The report, as a web page or a workbook."""

from typing import Any

from basketry._util.forks import require_polars_threads
from basketry.analysis.shop import open_shop
from basketry.errors import SettingError
from basketry.mining.thresholds import Threshold
from basketry.results.export import PathLike, format_of, replacing

REPORT_FORMATS = (".html", ".xlsx")


def write_report(
    baskets: Any,
    path: PathLike,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    title: str | None = None,
    currency: str | None = None,
    keep_fees: bool = False,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
) -> None:
    """Write a report for a manager, as one `.html` page that opens offline or as an `.xlsx` workbook.

    It says what to promote together, which products sell as sets, which categories go together, which products stand
    in for each other, and what changes with the month or weekday, as far as the data can answer. It names no customer.

    Args:
        baskets: Baskets, or anything that `read` takes.
        path: Where to write it.
        min_support: The least share of the baskets that a pair or rule must be in. By default the report chooses.
        min_count: The same, as a number of baskets.
        title: The heading.
        currency: The sign or code to write with money, such as "£" or "CHF". By default, the one that the data states.
        keep_fees: Treat items named like charges, such as postage, as products.
        max_memory: Bytes, or a size such as "2 GB", that the analyses may take. The report says what that left out.
        n_jobs: Threads to use; by default, one for each core.

    Raises:
        InputError: The data cannot be read.
        OutputError: The ending is neither of those, or the file cannot be written.
        SettingError: A setting is out of range.
        TooManyResults: The rules at the given threshold would pass `max_memory`.

    Example:
        >>> import basketry as bk
        >>> bk.write_report("examples/sample_orders.csv", "report.html", title="Our shop", currency="£")
    """
    require_polars_threads("write_report")
    from basketry.report import content, page, survey, workbook

    write = page.write if format_of(path, REPORT_FORMATS) == ".html" else workbook.write
    threshold = Threshold(min_support, min_count)
    if not isinstance(currency, str | None):
        raise SettingError(f'currency must be a sign or a code, such as "£" or "CHF", not {currency!r:.60}.')
    shop = open_shop(baskets, keep_fees=keep_fees, max_memory=max_memory, n_jobs=n_jobs)
    report = content.compose(survey.survey_of(shop, threshold, currency), title)
    with replacing(path) as file:
        write(report, file)
