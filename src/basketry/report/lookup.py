"""The tables behind the report's look-up: every product and category, and what goes with each product."""

from typing import NamedTuple

import numpy as np
import polars as pl

from basketry._util.matrices import as_matrix
from basketry._util.sorting import ranks_within
from basketry.engine.arrays.sets import Sets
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

_MONEY = [Column("sales", "Sales", "money"), Column("margin", "Margin", "money")]
_FIGURES = [Column("baskets", "Baskets", "count"), Column("share", "Share of all baskets", "share"), *_MONEY]


class LookUp(NamedTuple):
    #: The commonest first, with each one's `code`, `is_fee`, `n_rules` (listed or not) and `categories` (rows below).
    products: Table
    categories: Table  # of every level, the broadest level first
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
    categories, of_products = _categories(survey)
    return LookUp(
        products=_product_table(survey.products.with_columns(n_rules=n_rules, categories=of_products)),
        categories=categories,
        rules=Table("rules", "What goes with what", rows, columns, intro),
        triple_count=triples.metadata.min_count,
    )


def _product_table(products: pl.DataFrame) -> Table:
    rows = products.with_row_index("code").filter(pl.col("baskets") > 0)
    columns = [Column("code", "Product", "products")]
    name, id_, category = pl.col("name"), pl.col("id"), pl.col("category")
    shows_id = (name == id_) | name.str.ends_with(pl.format("({})", id_))
    shows_category = name.str.contains(category.str.replace(r" \(.*", ""), literal=True)  # without its parents
    has_built_names = rows.select(shows_id.all()).item()
    if (rows["id"] != rows["name"]).any():
        columns.append(Column("id", "Id", is_repeat=has_built_names))
    if (rows["category"].is_not_null() & rows["name"].str.contains(r"\p{L}")).any():
        is_repeat = has_built_names and rows.select(shows_category.all()).item()
        columns.append(Column("category", "Category", is_repeat=is_repeat))
    rows = rows.sort("baskets", descending=True, maintain_order=True)
    return Table.of("products", "Products", rows, columns + _FIGURES)


def _categories(survey: Survey) -> tuple[Table, pl.Series]:
    """The table of the categories that were sold, and for each product's code its rows of that table."""
    baskets, products = survey.shop.with_fees, survey.products.with_row_index("code")
    sums = [column.name for column in _MONEY if column.name in products.columns]
    levels = [pl.DataFrame(schema={"name": pl.String, "level": pl.String, "codes": pl.List(pl.UInt32)})]
    for level in baskets.catalogue.categories:
        sold = products.with_columns(name=baskets.catalogue.categories_at(level)).filter(pl.col("baskets") > 0)
        known_sums = [pl.when(pl.col(name).count() > 0).then(pl.sum(name)) for name in sums]
        own = sold.drop_nulls("name").group_by("name").agg(*known_sums, level=pl.lit(level), codes="code")
        levels.append(own.sort("name"))
    rows = pl.concat(levels, how="diagonal").with_columns(size=pl.col("codes").list.len())
    memberships = rows.with_row_index("row").select("row", code="codes").explode("code", empty_as_null=False)
    members = Sets.from_lengths(rows["size"].to_numpy(), memberships["code"].to_numpy())
    counts = np.zeros(0, np.int64)
    if len(rows):
        held = as_matrix(baskets.sets, len(products)) @ as_matrix(members, len(products)).T
        counts = baskets.weights.astype(np.int64) @ held.astype(bool)
    rows = rows.with_columns(baskets=counts, share=counts / max(1, len(baskets)))
    columns = [Column("name", "Category"), Column("level", "Level"), Column("size", "Products", "count"), *_FIGURES]
    by_product = products.join(memberships.group_by("code").agg("row"), "code", "left", maintain_order="left")
    return Table.of("all-categories", "All categories", rows, columns), by_product["row"].fill_null([])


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
