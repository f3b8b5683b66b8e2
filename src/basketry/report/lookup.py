"""The tables behind the report's look-up: every product, and what goes with each."""

from typing import NamedTuple

import numpy as np
import polars as pl

from basketry._util.sorting import ranks_within
from basketry.mining.rule_request import RuleRequest
from basketry.mining.thresholds import Threshold
from basketry.mining.top import answer
from basketry.patterns.metadata import SearchSettings
from basketry.patterns.pairs import pair_codes
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.significance import significant
from basketry.patterns.table import where
from basketry.report.model import BY_CHANCE, HOW_OFTEN, TIMES_AS_OFTEN, Column, Table
from basketry.report.survey import ALPHA, Survey

#: The rules are each product's so many best partners, but so many pairs at most, and so many rules of three products.
N_PARTNERS, _MOST_PAIRS, _MOST_TRIPLES = 10, 30_000, 3000
TRIPLE_CONFIDENCE = 0.1


class LookUp(NamedTuple):
    products: Table  # the commonest first, with each one's `code`, `is_fee` and `n_rules` (listed or not)
    rules: Table
    triple_count: int  # the least number of baskets of a rule of three products


def look_up(survey: Survey) -> LookUp:
    triples = _triples(survey)
    in_rules = [rules.sets_of(side).codes for rules in (survey.pairs, triples) for side in rules.label_columns]
    n_rules = np.bincount(np.concatenate(in_rules), minlength=len(survey.products))
    rows = pl.concat([_rows(_best_partners(survey.pairs)), _rows(triples).head(_MOST_TRIPLES)])
    columns = [
        Column("given", "When they buy", "products"),
        Column("second", "They also buy", "products"),
        Column("together", "Baskets together", "count"),
        HOW_OFTEN,
        BY_CHANCE,
        TIMES_AS_OFTEN,
    ]
    intro = (
        "“How often” is the share of the baskets with the first that also held the second, so it differs when a pair "
        "is turned round. “Times as often” sets that against chance. Up to one row in twenty may be chance."
    )
    products = _product_table(survey.products.with_columns(n_rules=n_rules))
    return LookUp(products, Table("rules", "What goes with what", rows, columns, intro), triples.metadata.min_count)


def _product_table(products: pl.DataFrame) -> Table:
    rows = products.with_row_index("code").filter(pl.col("baskets") > 0)
    columns = [Column("code", "Product", "products")]
    if (rows["id"] != rows["name"]).any():
        columns.append(Column("id", "Id"))
    if (rows["category"].is_not_null() & rows["name"].str.contains(r"\p{L}")).any():
        columns.append(Column("category", "Category"))
    columns += [
        Column("baskets", "Baskets", "count"),
        Column("share", "Share of all baskets", "share"),
        Column("sales", "Sales", "money"),
    ]
    return Table.of("products", "Products", rows.sort("baskets", descending=True, maintain_order=True), columns)


def _triples(survey: Survey) -> RuleTable:
    """The significant rules of three products: all from a given count, or else those of the commonest itemsets."""
    # With a least confidence, `top` would search far down in data that has few such rules.
    top, min_confidence = (None, TRIPLE_CONFIDENCE) if survey.is_count_given else (3 * _MOST_TRIPLES, 0)
    threshold = Threshold(min_count=survey.pairs.metadata.min_count, top=top)
    settings = SearchSettings(min_len=3, max_len=3, min_confidence=min_confidence)
    rules = answer(RuleRequest.for_analysis(survey.shop.baskets, settings, survey.shop.resources), threshold)
    return significant(where(rules, rules.numbers("confidence") >= TRIPLE_CONFIDENCE), ALPHA, "fdr")


def _best_partners(pairs: RuleTable) -> RuleTable:
    """Of rules in order, each antecedent's first few. If those are too many, the later of every product's go first."""
    ranks = ranks_within(pair_codes(pairs)[0])
    rows = np.argsort(ranks, kind="stable")[: min(_MOST_PAIRS, np.count_nonzero(ranks < N_PARTNERS))]
    return pairs.take(np.sort(rows))


def _rows(rules: RuleTable) -> pl.DataFrame:
    table = {
        "given": rules.label_series("antecedent", ids=True),
        "second": rules.sets_of("consequent").codes.astype(np.int64),
        "together": rules.counts.astype(np.int64),
        "confidence": rules.numbers("confidence"),
        "usual_share": rules.numbers("expected") / rules.numbers("antecedent_count"),
        "adjusted_lift": rules.numbers("adjusted_lift"),
    }
    return pl.DataFrame(table)
