"""Running the analyses of a survey."""

import copy
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl

from basketry._util.sorting import order_by
from basketry._util.validation import memory_limit
from basketry.analysis.affinities import once_each
from basketry.analysis.bundles import choose_bundles
from basketry.analysis.charges import fees_of, without_fees
from basketry.analysis.groups import known_money
from basketry.analysis.names import are_variants
from basketry.analysis.pairs import least_count, pair_codes, pair_rules
from basketry.analysis.substitutes import find_substitutes, returning_customers
from basketry.analysis.survey.categories import category_affinities
from basketry.analysis.survey.peaks import peaks
from basketry.analysis.survey.tables import Question, Survey
from basketry.analysis.themes import Theme, find_themes, theme_table
from basketry.data.basket_data import BasketData
from basketry.data.catalogue import COLUMN_LEVEL, Catalogue
from basketry.data.money import currencies_of
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError, TooManyResults
from basketry.mining import mine_rules
from basketry.mining.thresholds import Threshold
from basketry.results.rules import Rules

ALPHA = 0.05
#: With fewer baskets than this, only the strongest patterns can be told from chance, and pairs are tried from two.
FEW_BASKETS = 200
_N_BUNDLES, _N_RANGE_BUNDLES, _N_THEMES, _N_LINKS, _N_SUBSTITUTES = 12, 8, 9, 5, 50
#: The themes that are shown are chosen among so many of the strongest.
_THEMES_SEEN = 45
#: The rules are each product's so many best partners, but so many pairs at most, and so many rules of three products.
N_PARTNERS, _MOST_PAIRS, _MOST_TRIPLES = 10, 30_000, 3000
TRIPLE_CONFIDENCE = 0.1
#: Bundles are chosen among this many of the most surprising rules, since their names are compared one pair at a time.
_MOST_CANDIDATES = 50_000
#: With fewer categories than this, they are aisles: flour and sugar share one, and are no versions of one product.
_FEWEST_KINDS = 50
#: In a shorter time, some weekday is a single date, and "other months" are a few days.
_LEAST_FOR_WEEKDAYS, _LEAST_FOR_MONTHS = timedelta(days=13), timedelta(days=55)
#: One step may take this share of the memory. The rest is for its tests, and for what the earlier steps have found.
_SEARCH_SHARE = 0.6

_LINK = pl.Struct({"first": pl.Int64, "second": pl.Int64, "together": pl.Int64, "adjusted_lift": pl.Float64})


def survey(given: BasketData, threshold: Threshold, max_memory: int | str | None = None) -> Survey:
    """Answer each question that some baskets can answer, and that fits in `max_memory`."""
    times = _readable_times(given)
    baskets = _by_code(given, has_times=times is not None)
    fixed = threshold.count(len(baskets)) if threshold.is_fixed else None
    floor, fees = fixed or (2 if len(baskets) < FEW_BASKETS else least_count(baskets)), fees_of(baskets)

    limit = int(memory_limit(max_memory))
    share = limit if fixed else int(limit * _SEARCH_SHARE)  # A refusal must name the user's own limit.

    pairs = pair_rules(baskets, fixed, floor=floor, max_memory=share)
    pair_count, n_pairs_tested = pairs.min_count, len(pairs) // 2
    pairs = without_fees(pairs.significant(ALPHA), fees)
    triples = without_fees(_triples(baskets, pair_count, share, is_fixed=bool(fixed)), fees)

    candidates = pairs[:_MOST_CANDIDATES]
    is_variant = are_variants(kinds_of(baskets.catalogue), *pair_codes(candidates))
    period: Any = None if times is None else (times.min(), times.max())
    length = period[1] - period[0] if period else timedelta(0)
    too_large: list[Question] = []

    def answer(question: Question, is_asked: Any, analysis: Callable[..., Any], *settings: Any) -> Any:
        try:
            return analysis(baskets, *settings, ALPHA, share) if is_asked else None
        except TooManyResults:
            too_large.append(question)
            return None

    products = _products(baskets, given.catalogue.ids, fees, [pairs, triples])
    return Survey(
        n_baskets=len(baskets),
        mean_size=baskets.item_counts.sum() / max(1, len(baskets)),
        period=period,
        are_dates_unclear=times is None and given.attributes.times is not None,
        has_customers=given.customers() is not None,
        is_weighted=len(given) > given.sets.size,
        currencies=currencies_of(given),
        sales=float(products["sales"].sum()) if "sales" in products.columns else None,
        pair_count=pair_count,
        n_pairs_tested=n_pairs_tested,
        triple_count=triples.min_count,
        products=products,
        bundles=_bundles(baskets, candidates._take(np.flatnonzero(~is_variant)), _N_BUNDLES),
        range_bundles=_bundles(baskets, candidates._take(np.flatnonzero(is_variant)), _N_RANGE_BUNDLES),
        themes=_themes(baskets, pairs),
        categories=answer("categories", True, category_affinities, floor),
        substitutes=answer("substitutes", returning_customers(baskets) is not None, _substitutes, fees),
        months=answer("months", length >= _LEAST_FOR_MONTHS, peaks, "month", fees),
        weekdays=answer("weekdays", length >= _LEAST_FOR_WEEKDAYS, peaks, "weekday", fees),
        too_large=too_large,
        rules=pl.concat([_rule_table(_best_partners(pairs)), _rule_table(triples[:_MOST_TRIPLES])]),
        n_rules=len(pairs) + len(triples),
    )


def kinds_of(catalogue: Catalogue) -> Catalogue:
    """A catalogue with its categories only if the narrowest are kinds of product, whose members are variants."""
    narrowest = list(catalogue.categories.values())[-1:]
    return catalogue if narrowest and narrowest[0].n_unique() >= _FEWEST_KINDS else replace(catalogue, categories={})


def _readable_times(baskets: BasketData) -> pl.Series | None:
    """Dates that could be read in two ways are not worth a refusal, since most questions need none."""
    try:
        times = baskets.times()
    except InputError:
        return None
    return times if times is not None and times.count() else None


def _by_code(baskets: BasketData, *, has_times: bool) -> BasketData:
    """The baskets with codes for ids, so that any analysis can answer in codes, and without what cannot be used."""
    coded = copy.copy(baskets)
    coded.catalogue = replace(baskets.catalogue, ids=pl.Series(np.arange(len(baskets.catalogue))))
    own = baskets.attributes
    # A kept column that is called "month" would win over the time.
    coded.attributes = replace(own, columns={}, times=own.times if has_times else None)
    return coded


def _products(baskets: BasketData, ids: pl.Series, fees: Array, rules: list[Rules]) -> pl.DataFrame:
    catalogue, counts = baskets.catalogue, baskets.item_counts
    in_rules = np.concatenate([found._sets_of(side).codes for found in rules for side in Rules._set_columns])
    levels = [column for level, column in catalogue.categories.items() if level != COLUMN_LEVEL]
    table = {
        "name": catalogue.names.cast(pl.String),
        "id": ids.cast(pl.String),
        "category": levels[-1] if levels else pl.Series([None] * len(catalogue), dtype=pl.String),
        "baskets": counts,
        "share": counts / max(1, len(baskets)),
        "is_fee": np.isin(np.arange(len(catalogue)), fees),
        "n_rules": np.bincount(in_rules, minlength=len(catalogue)),
    }
    if (money := known_money(baskets)) is not None:
        paid = np.nan_to_num(money) * np.repeat(baskets.weights, baskets.sets.lengths())
        table["sales"] = np.bincount(baskets.sets.codes, paid, len(catalogue))
    return pl.DataFrame(table)


def _bundles(baskets: BasketData, pairs: Rules, n: int) -> pl.DataFrame:
    """Bundles in the order of the one sum of money that is shown for them."""
    table = choose_bundles(baskets, pairs, n, ids=True)
    if "sales_together" in table.columns:
        table = table.sort("sales_together", descending=True, nulls_last=True, maintain_order=True)
    return table.with_columns(first_baskets=pl.col("together") + pl.col("without_second"))


def _triples(baskets: BasketData, min_count: int, max_memory: int, *, is_fixed: bool) -> Rules:
    """The significant rules of three products: all from a given count, or else those of the commonest itemsets."""
    # With a least confidence, `top` would search far down in data that has few such rules.
    search: Any = {"min_confidence": TRIPLE_CONFIDENCE} if is_fixed else {"min_confidence": 0, "top": 3 * _MOST_TRIPLES}
    rules = mine_rules(baskets, min_count=min_count, min_len=3, max_len=3, max_memory=max_memory, **search)
    return rules._take(np.flatnonzero(rules._numbers("confidence") >= TRIPLE_CONFIDENCE)).significant(ALPHA)


def _substitutes(baskets: BasketData, fees: Array, alpha: float, max_memory: int) -> pl.DataFrame:
    return find_substitutes(baskets, _N_SUBSTITUTES, alpha, fees, ids=True, max_memory=max_memory)


def _themes(baskets: BasketData, pairs: Rules) -> pl.DataFrame:
    """The strongest themes, but only one that is led by each kind of product: a shop has many ranges of yogurt."""
    levels, by_kind = list(kinds_of(baskets.catalogue).categories.values()), dict[Any, Theme]()
    for theme in find_themes(pairs, _THEMES_SEEN):
        if len(theme.codes) > 2:  # Two products are a pair, and pairs have their own answer.
            by_kind.setdefault((levels and levels[-1][theme.codes[0]]) or theme.codes[0], theme)
    found, pairs = list(by_kind.values())[:_N_THEMES], pairs._take(once_each(pairs, np.arange(len(pairs))))
    links = pl.Series([_links(pairs, theme.codes) for theme in found], dtype=pl.List(_LINK))
    return theme_table(baskets, found, ids=True).with_columns(size=pl.col("items").list.len(), links=links)


def _links(pairs: Rules, members: list[int]) -> list[dict[str, Any]]:
    """From a theme's leader on, the most surprising pair that brings in one more of its products, a few times."""
    codes = np.column_stack(pair_codes(pairs))
    rows = np.flatnonzero(np.isin(codes, members).all(axis=1))
    joined, links = members[:1], []
    for _ in range(_N_LINKS):
        for row in rows[np.isin(codes[rows], joined).sum(axis=1) == 1][:1]:
            first, second = sorted(codes[row].tolist(), key=lambda code: code not in joined)
            lift = float(pairs._numbers("adjusted_lift")[row])
            links.append({"first": first, "second": second, "together": int(pairs._counts[row]), "adjusted_lift": lift})
            joined.append(second)
    return links


def _best_partners(pairs: Rules) -> Rules:
    """Of rules in order, each antecedent's first few. If those are too many, the later of every product's go first."""
    first = pair_codes(pairs)[0]
    order = order_by(first, np.arange(len(pairs)))
    ranks = np.empty(len(pairs), np.int64)
    ranks[order] = np.arange(len(pairs)) - np.searchsorted(first[order], first[order])
    rows = np.argsort(ranks, kind="stable")[: min(_MOST_PAIRS, np.count_nonzero(ranks < N_PARTNERS))]
    return pairs._take(np.sort(rows))


def _rule_table(rules: Rules) -> pl.DataFrame:
    table = {
        "given": rules._metadata.catalogue.list_column(rules._sets_of("antecedent"), ids=True),
        "second": rules._sets_of("consequent").codes.astype(np.int64),
        "together": rules._counts.astype(np.int64),
        "confidence": rules._numbers("confidence"),
        "usual_share": rules._numbers("expected") / rules._numbers("antecedent_count"),
        "adjusted_lift": rules._numbers("adjusted_lift"),
    }
    return pl.DataFrame(table)
