"""What to promote together."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from basketry._util.display import counted
from basketry.analysis.bundles import choose_bundles
from basketry.data.names import are_variants
from basketry.patterns.pairs import pair_codes
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.table import where
from basketry.report.model import BY_CHANCE, HOW_OFTEN, TOGETHER, Column, Finding, Lead, Mention, Table
from basketry.report.sections.base import Row, Section
from basketry.report.survey import ALPHA
from basketry.report.wording import Currency, percent

_N_BUNDLES, _N_RANGE_BUNDLES = 12, 8
#: Bundles are chosen among this many of the most surprising rules, since their names are compared one pair at a time.
_MOST_CANDIDATES = 50_000

_COLUMNS = [
    Column("first", "When they buy", "products"),
    Column("second", "They also buy", "products"),
    Column("sales_together", "Sales together", "money"),
    TOGETHER,
    HOW_OFTEN,
    BY_CHANCE,
    Column("without_second", "Baskets without the second", "count"),
]
_MENTION = Mention(
    "Promote together",
    ["first", "second"],
    [
        "{confidence} of the baskets with {first} also held {second}, against {usual_share} by chance.",
        "Together they sold for {sales_together}.",
        "Their margin was {margin_together}.",
    ],
)
_CAUTION = "These are past figures, and not a forecast of what a promotion would add."


class Promote(Section):
    key, short_title = "promote", "Promote"

    def compute(self) -> list[Table]:
        pairs = self.survey.pairs
        pairs = pairs.take(np.arange(min(len(pairs), _MOST_CANDIDATES)))
        is_variant = are_variants(self.survey.kinds, *pair_codes(pairs))
        mixed = self._bundles(where(pairs, ~is_variant), _N_BUNDLES)
        alike = self._bundles(where(pairs, is_variant), _N_RANGE_BUNDLES)
        intro = "These are alike in kind or in name, as two colours or flavours are. They suit a mixed pack."
        return [
            Table.of("bundles", "Pairs of different products", mixed, _COLUMNS, mention=_MENTION),
            Table.of(
                "range-bundles",
                "Pairs within a range",
                alike,
                _COLUMNS,
                intro,
                _MENTION._replace(heading="For a mixed pack"),
            ),
        ]

    def question(self) -> str:
        return "What should we promote together?"

    def intro(self) -> str:
        survey, row = self.survey, self.tables[0].rows.row(0, named=True)
        example = (
            f"Take the first pair. {survey.name(row['first'])} was in {counted(row['first_baskets'], 'basket')}, and "
            f"{row['together']:,} of them ({percent(row['confidence'])}) also held {survey.name(row['second'])}. "
            f"By chance, {percent(row['usual_share'])} would."
        )
        if sold := row.get("sales_together"):
            example += f" In those baskets the two sold for {survey.money(sold)}{survey.when}."
        if n_without := row["without_second"]:
            example += f" The other {n_without:,} lacked the second, and that is where an offer could add a sale."
        return example

    def notes(self) -> list[str]:
        if self.survey.sales is None:
            return ["Pairs were chosen for a strong tie. No product is in a table twice."]
        return [
            "Pairs were chosen for a strong tie, and for how much of the second product is left to sell. No product is "
            "in a table twice.",
            "The sales are past sales, and not a forecast of what a promotion would add.",
        ]

    def findings(self) -> list[Iterator[Finding]]:
        return [map(self._finding, self.rows("bundles"))]

    def lesser_findings(self) -> list[Iterator[Finding]]:
        """A shop knows of its pairs of variants already."""
        return [map(self._finding, self.rows("range-bundles"))]

    def lead(self) -> Lead | None:
        survey, table = self.survey, self.tables[0]
        if not survey.sales or not (sold := float(table.rows["sales_together"].sum())) > 0:
            return None
        n_priced = table.rows["sales_together"].count()
        pairs = "pair" if n_priced == len(table.rows) else "priced pair"
        if n_priced > 1:
            pairs = f"{n_priced} {pairs}s"
        if table.key == "bundles":
            pairs += " of different products"
        sentence = (
            f"is what customers paid for the {pairs} to promote, when they bought both in one basket{survey.when}. "
            f"That is {percent(sold / survey.sales)} of all sales, which were {survey.money(survey.sales)}."
        )
        if survey.money == Currency():
            sentence += " Sums are in the currency of your prices."
        return Lead(survey.money(sold), sentence, _CAUTION, table)

    def _bundles(self, pairs: RuleTable, n: int) -> pl.DataFrame:
        """Bundles in the order of the one sum of money that is shown for them."""
        table = choose_bundles(self.survey.shop, pairs, n, ALPHA, ids=True)
        if "sales_together" in table.columns:
            table = table.sort("sales_together", descending=True, nulls_last=True, maintain_order=True)
        return table.with_columns(first_baskets=pl.col("together") + pl.col("without_second"))

    def _finding(self, row: Row) -> Finding:
        sentence = (
            f"Of {counted(row['first_baskets'], 'basket')} with {self.survey.name(row['first'])}, "
            f"{percent(row['confidence'])} also held {self.survey.name(row['second'])}. By chance it would be "
            f"{percent(row['usual_share'])}."
        )
        if sold := row.get("sales_together"):
            sentence += f" Together they sold for {self.survey.money(sold)}."
        return Finding(self.key, "Promote together", sentence, [row["first"], row["second"]])
