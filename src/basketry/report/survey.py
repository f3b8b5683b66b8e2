"""What all parts of a report start from: the shop, one search for pairs, and the words for its products and money."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import polars as pl

from basketry.analysis.pairs import pair_rules
from basketry.analysis.shop import Shop
from basketry.data.basket_data import BasketData, with_catalogue
from basketry.data.catalogue import COLUMN_LEVEL, Catalogue
from basketry.data.money import currencies_of, margins_by_item, sales_by_item
from basketry.mining.thresholds import Threshold, least_count
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.significance import significant
from basketry.report.wording import Currency, shortened, span, strong

#: The share of the findings that may be chance.
ALPHA = 0.05
#: With fewer baskets than this, only the strongest patterns can be told from chance, and pairs are tried from two.
FEW_BASKETS = 200
#: With fewer categories than this, they are aisles: flour and sugar share one, and are no versions of one product.
_FEWEST_KINDS = 50
#: One step may take this share of the memory. The rest is for its tests, and for what the earlier steps have found.
_STEP_SHARE = 0.6


@dataclass(frozen=True)
class Survey:
    shop: Shop  # Its items' ids are their codes, so that any analysis can answer in codes.
    is_count_given: bool
    least_count: int  # of anything that is reported
    pairs: RuleTable  # the significant ones, most surprising first
    n_pairs_tested: int
    #: By code: `name`, `id`, `category` (the narrowest), `baskets`, `share`, `is_fee` and, where known, `sales`
    #: and `margin`.
    products: pl.DataFrame
    names: list[str]  # by code, as the report shows them
    kinds: Catalogue  # with categories only if the narrowest are kinds of product, whose members are variants
    period: tuple[datetime, datetime] | None
    currencies: list[str]  # those that the data states. With several there is no money, since it cannot be added up.
    money: Currency
    sales: float | None  # with the charges
    margin: float | None  # of all that has a cost

    @property
    def when(self) -> str:
        """The end of a sentence about the whole period."""
        if not self.period:
            return ", over the whole of the data"
        dates = span(self.period)
        return f", {'from' if ' to ' in dates else 'on'} {dates}"

    def earned(self, sales: float, margin: float | None) -> str:
        """A sum of sales, and what was made on it if that is known."""
        if margin is None:
            return self.money(sales)
        return f"{self.money(sales)}, {'at a loss' if margin < 0 else 'with a margin'} of {self.money(abs(margin))}"

    def name(self, code: int) -> str:
        """A product's name, marked to stand out in a sentence."""
        return strong(self.names[code])


def survey_of(shop: Shop, threshold: Threshold, currency: str | None) -> Survey:
    products, n_baskets, visits = _products(shop), len(shop.baskets), shop.visits
    given_count = threshold.count(n_baskets) if threshold.is_fixed else None
    floor = given_count or (2 if n_baskets < FEW_BASKETS else least_count(n_baskets))
    resources = shop.resources
    if given_count is None:  # Otherwise a refusal may come, and it must name the user's own limit.
        resources = resources.within(resources.max_bytes * _STEP_SHARE)
    pairs = pair_rules(baskets := _by_code(shop.baskets), resources, given_count, floor=floor)
    times, currencies = visits.times[visits.is_timed], currencies_of(shop.baskets)
    return Survey(
        shop=replace(shop, baskets=baskets, resources=resources),
        is_count_given=given_count is not None,
        least_count=floor,
        pairs=significant(pairs, ALPHA, "fdr"),
        n_pairs_tested=len(pairs) // 2,
        products=products,
        names=list(map(shortened, products["name"])),
        kinds=_kinds(baskets.catalogue),
        period=(times.min().item(), times.max().item()) if len(times) else None,
        currencies=currencies,
        money=Currency.named(currency or next(iter(currencies), None)),
        sales=float(products["sales"].sum()) if "sales" in products.columns else None,
        margin=float(products["margin"].sum()) if "margin" in products.columns else None,
    )


def _by_code(baskets: BasketData) -> BasketData:
    coded = with_catalogue(baskets, replace(baskets.catalogue, ids=pl.Series(np.arange(len(baskets.catalogue)))))
    coded.attributes = replace(baskets.attributes, columns={})  # A kept column called "month" would win over the time.
    return coded


def _products(shop: Shop) -> pl.DataFrame:
    baskets, catalogue = shop.with_fees, shop.with_fees.catalogue
    levels = [catalogue.categories_at(level) for level in catalogue.categories if level != COLUMN_LEVEL]
    table = {
        "name": catalogue.names.cast(pl.String),
        "id": catalogue.ids.cast(pl.String),
        "category": levels[-1] if levels else pl.Series([None] * len(catalogue), dtype=pl.String),
        "baskets": baskets.item_counts,
        "share": baskets.item_counts / max(1, len(baskets)),
        "is_fee": np.isin(np.arange(len(catalogue)), shop.fees),
    }
    if shop.money is not None and baskets.money is not None:
        table["sales"] = sales_by_item(baskets, baskets.money)
    if shop.margins is not None and baskets.margins is not None:
        table["margin"] = margins_by_item(baskets, baskets.margins)
    return pl.DataFrame(table, nan_to_null=True)


def _kinds(catalogue: Catalogue) -> Catalogue:
    narrowest = list(catalogue.categories.values())[-1:]
    return catalogue if narrowest and narrowest[0].n_unique() >= _FEWEST_KINDS else replace(catalogue, categories={})
