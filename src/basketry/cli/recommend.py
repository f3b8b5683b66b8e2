"""The commands about recommendations: fit, recommend, evaluate, repurchases and bought-together."""

import csv
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

import basketry as bk
from basketry.cli.options import (
    About,
    Alpha,
    File,
    Ids,
    KeepFees,
    MaxMemory,
    N,
    NJobs,
    Output,
    OwnOutput,
    announce_compiling,
    check_output,
    tell_limits,
)
from basketry.cli.reading import Reading
from basketry.cli.terminal import tell
from basketry.errors import InputError, OutputError, SettingError
from basketry.reading import as_baskets

if TYPE_CHECKING:
    from basketry.recommend.scorer import Scorer

K = Annotated[int, Parameter(name=["--k", "-k"], help="How many items to recommend for each cart.")]
Among = Annotated[
    list[str] | None,
    Parameter(help="The only items to offer: with commas between them, or a file with them in its first column."),
]
Across = Annotated[str | None, Parameter(help="A level of categories. Offer only items from other categories.")]
MinCount = Annotated[int | None, Parameter(help="The least number of baskets that a pair must be in.")]


def fit(
    file: File,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"]), OwnOutput],
    histories: Annotated[bool, Parameter(negative="--no-histories"), OwnOutput] = True,
    min_count: MinCount = None,
    smoothing: float | None = None,
    keep_fees: KeepFees = False,
    max_memory: str | None = None,
    n_jobs: NJobs = None,
    reading: Reading = Reading(),
) -> None:
    """Learn a recommender from order data and save it, for the command recommend or for basketry.load.

    Args:
        output: The file to write, such as shop.basketry.
        histories: Save what each customer has bought. That is personal data, and personal suggestions need it.
        smoothing: How far to distrust weights, most of all those of rare items; 0.3 unless given.
        max_memory: The most memory to learn in, such as 500MB.
    """
    from basketry._util.display import counted
    from basketry.recommend import saving
    from basketry.results.export import TABLE_FORMATS

    if output.suffix.lower() in TABLE_FORMATS and output.suffix.lower() != ".parquet":
        raise OutputError(f"A recommender is no table. Give it a name such as {output.with_suffix('.basketry')}.")
    check_output(output, reading.inputs(file), (output.suffix.lower(),))
    settings = {"min_count": min_count, "smoothing": smoothing, "keep_fees": keep_fees}
    scorer = _learn(reading.read(file, needs="all"), max_memory, n_jobs, **settings)
    saving.write(scorer, output, histories=histories)
    tell(
        f"Saved a recommender of {counted(len(scorer.catalogue), 'item')}, from {counted(scorer.n_baskets, 'basket')}."
    )
    if histories and (n_customers := len(scorer.histories.ids)):
        tell(f"It holds the purchase histories of {counted(n_customers, 'customer')}. --no-histories leaves them out.")


def recommend(
    file: File,
    /,
    *,
    cart: list[str] | None = None,
    carts: str | None = None,
    customers: list[str] | None = None,
    k: K = 5,
    among: Among = None,
    across: Across = None,
    new_only: bool = False,
    min_count: MinCount = None,
    keep_fees: KeepFees = False,
    output: Output = Output(),
    ids: Ids = False,
    reading: Reading = Reading(),
) -> None:
    """Recommend items for carts. FILE is order data to learn from, a saved recommender, or saved rules.

    Args:
        cart: One cart, as items with commas between them. Repeat it for several.
        carts: A file of carts, in any layout that needs no options. Its column of customers is used, if it has one.
        customers: The customer of each cart, with commas between them. Without carts, predict their next baskets.
        new_only: Offer only what each cart's customer has never bought.
    """
    from basketry.patterns.table import at_threshold
    from basketry.recommend import saving
    from basketry.results import parquet
    from basketry.results.base import table_of

    if (cart is not None and carts is not None) or (cart is None and carts is None and customers is None):
        raise SettingError('Give the carts either as --cart "tea,jam" or in a file, as --carts FILE.')
    output.check([*reading.inputs(file), *([carts] if carts else []), *(among or [])])
    announce_compiling()
    shoppers = [each or None for row in _rows(customers) for each in row or [""]] if customers else None
    wanted = bk.read(carts or _rows(cart or [""] * len(shoppers or [])), tidy=False)
    if len(file) == 1 and saving.is_saved_recommender(file[0]):
        _refuse("is fitted already", file[0], min_count=min_count, keep_fees=keep_fees or None)
        scorer = saving.read(file[0])
    elif len(file) == 1 and parquet.is_saved_result(file[0]):
        rules = bk.load(file[0])
        if not isinstance(rules, bk.Rules):
            raise InputError(f"{file[0]} holds itemsets, not rules. Save rules with: basketry rules DATA -o FILE")
        options = {"customers": customers, "among": among, "across": across, "keep_fees": keep_fees or None}
        _refuse("holds rules and no recommender", file[0], **options, new_only=new_only or None)
        if min_count is not None:
            rules = bk.Rules(at_threshold(table_of(rules), min_count))
        output.deliver(rules.recommend(wanted, k, ids=ids))
        return
    else:
        scorer = _learn(reading.read(file, needs="all"), min_count=min_count, keep_fees=keep_fees)
    if shoppers is None and len(scorer.histories.ids):
        shoppers = _customers_of(wanted)
    limits = {"among": _items(among), "across": across}
    output.deliver(scorer.recommend(wanted, k, customers=shoppers, new_only=new_only, ids=ids, **limits))


def evaluate(
    file: File,
    /,
    *,
    k: K = 10,
    test_share: float = 0.2,
    seed: int = 0,
    output: Output = Output(),
    reading: Reading = Reading(),
) -> None:
    """Measure the recommender on held-out baskets, beside bestsellers, item cosine and EASE.

    Args:
        test_share: The share of the baskets to hold out: the latest, or random ones if there are no times.
        seed: For the choice of hidden items and of random baskets.
    """
    import polars as pl

    output.check(reading.inputs(file))
    table = bk.evaluate(reading.read(file, needs="all"), k=k, test_share=test_share, seed=seed)
    tell(f"One item was hidden from each of {table['carts'][0]:,} {table['held_out'][0]} baskets. Intervals are 95%.")
    forms = {
        "hit_rate": "{:.1%} ({:.1%}-{:.1%})",
        "difference": "{:+.1%} ±{margin:.1%}",
        "mrr": "{:.3f}",
        "coverage": "{:.0%}",
    }
    shown = {"method": table["method"]}
    for name, form in forms.items():
        figures = table.select(name, f"{name}_low", f"{name}_high").rows()
        shown[name] = pl.Series([form.format(*row, margin=(row[2] - row[1]) / 2) for row in figures])
    shown["difference"][0] = ""  # The others are compared with this row.
    if "new_hit_rate" in table.columns:
        shown["new"] = pl.Series([f"{rate:.1%}" for rate in table["new_hit_rate"]])
        rates = [f"{method} {rate:.1%}" for method, rate in table["method", "new_only_hit_rate"].drop_nulls().rows()]
        tell(f"In {table['new_carts'][0]:,} it was new to a known customer, and those have a hit rate of their own.")
        tell(f"Offering only new items makes that: {'; '.join(rates)}.")
    output.deliver(pl.DataFrame(shown) if output.is_shown else table)


def repurchases(
    file: File,
    /,
    *,
    days: int = 28,
    n: N = None,
    k: Annotated[int | None, Parameter(name=["--k", "-k"], help="The most rows for one customer.")] = None,
    customers: list[str] | None = None,
    among: Among = None,
    keep_fees: KeepFees = False,
    max_memory: str | None = None,
    n_jobs: NJobs = None,
    output: Output = Output(),
    ids: Ids = False,
    reading: Reading = Reading(),
) -> None:
    """List what each customer is likely to buy again, with the chance. The rows are personal data.

    Args:
        days: The days, from the end of the data, in which they would buy it.
        customers: The only customers to list, with commas between them.
        max_memory: The most memory to learn in, such as 500MB.
    """
    output.check([*reading.inputs(file), *(among or [])])
    baskets = reading.read(file, needs="all")
    table = bk.repurchases(
        baskets,
        days,
        output.limit(n, 1000),
        k=k,
        customers=[each for row in _rows(customers) for each in row] if customers else None,
        among=_items(among),
        keep_fees=keep_fees,
        ids=ids,
        max_memory=max_memory,
        n_jobs=n_jobs,
    )
    tell(table.summary())
    output.deliver(table, baskets)


def bought_together(
    file: File,
    /,
    *,
    k: Annotated[K, Parameter(help="The most partners for one product.")] = 5,
    about: Annotated[About, Parameter(help="A product or category to list partners for. It can be repeated.")] = None,
    fill: bool = False,
    among: Among = None,
    across: Across = None,
    min_count: MinCount = None,
    alpha: Alpha = 0.05,
    keep_fees: KeepFees = False,
    max_memory: MaxMemory = None,
    n_jobs: NJobs = None,
    wide: Annotated[bool, OwnOutput] = False,
    output: Output = Output(),
    reading: Reading = Reading(),
) -> None:
    """List the partners of every product, as a "frequently bought together" table to upload.

    Args:
        fill: Top each list up with the recommender's best guesses, which are marked as not significant.
        wide: Give one row for each product, with its partners side by side.
    """
    output.check([*reading.inputs(file), *(among or [])])
    baskets = reading.read(file, needs="all")
    table = bk.bought_together(
        baskets,
        k,
        about=about,
        among=_items(among),
        across=across,
        wide=wide,
        fill=fill,
        alpha=alpha,
        min_count=min_count,
        keep_fees=keep_fees,
        max_memory=max_memory,
        n_jobs=n_jobs,
    )
    if fill and not wide:
        tell(f"{table['significant'].sum():,} of {len(table):,} partners are significant. The others are best guesses.")
    elif not fill:
        tell("Only partners that the data supports are listed. --fill tops every list up with best guesses.")
    tell_limits(table, baskets, alpha)
    hidden = [name for name in table.columns if output.is_shown and name.endswith("_id")]
    output.deliver(table.drop(hidden), baskets)


def _learn(baskets: "bk.Baskets", max_memory: str | None = None, n_jobs: int | None = None, **given: Any) -> "Scorer":
    from basketry.analysis.shop import open_shop
    from basketry.recommend.learning import learn
    from basketry.recommend.scorer import Settings

    settings = Settings(**{name: value for name, value in given.items() if value is not None})
    return learn(open_shop(baskets, keep_fees=settings.keep_fees, max_memory=max_memory, n_jobs=n_jobs), settings)


def _refuse(reason: str, file: str, **options: Any) -> None:
    """Refuse the options that were given, and cannot apply to a file."""
    for name, value in options.items():
        if value is not None:
            raise SettingError(f'"{file}" {reason}, so --{name.replace("_", "-")} cannot apply to it.')


def _rows(values: list[str]) -> list[list[str]]:
    """Each value of a repeated flag, split at its commas."""
    return list(csv.reader(values, skipinitialspace=True))


def _items(values: list[str] | None) -> list[Any] | None:
    """The items that --among names, itself or in files."""
    from basketry.results.export import TABLE_FORMATS

    items: list[Any] = []
    for value in values or []:
        is_file = value.lower().endswith((*TABLE_FORMATS, ".txt", ".tsv")) or os.path.isfile(value)  # noqa: PTH113
        items += bk.read(value, layout="lists", item=0).labels if is_file else _rows([value])[0]
    return None if values is None else items


def _customers_of(carts: "bk.Baskets") -> list[Any] | None:
    from basketry.recommend.histories import customer_ids

    ids = customer_ids(as_baskets(carts))
    return None if ids is None else ids.to_list()
