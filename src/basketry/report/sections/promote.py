"""What to promote together."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from basketry._util.display import counted
from basketry.analysis.bundle_money import USUAL_DISCOUNT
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
_COLUMNS_WITH_COSTS = [
    *_COLUMNS[:2],
    Column("margin_together", "Margin together", "money"),
    *_COLUMNS[2:-1],
    Column("discount_cost", f"Cost of {USUAL_DISCOUNT:.0%} off", "money"),
    Column("break_even_baskets", "More baskets to pay for it", "count"),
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
        columns = _COLUMNS if self.survey.margin is None else _COLUMNS_WITH_COSTS
        return [
            Table.of("bundles", "Pairs of different products", mixed, columns, mention=_MENTION),
            Table.of(
                "range-bundles",
                "Pairs within a range",
                alike,
                columns,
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
            example += (
                f" In those baskets the two sold for {survey.earned(sold, row.get('margin_together'))}{survey.when}."
            )
        if n_without := row["without_second"]:
            example += f" The other {n_without:,} lacked the second, and that is where an offer could add a sale."
        return example + self._discount(row)

    def notes(self) -> list[str]:
        if self.survey.sales is None:
            return ["Pairs were chosen for a strong tie. No product is in a table twice."]
        if self.survey.margin is not None:
            return [
                "Pairs were chosen for a strong tie, and for the margin on the second product that is left to earn. No "
                "product is in a table twice, and a product with no cost has no margin.",
                "A discount also goes to those who buy both already. The last two columns say what that would have "
                "cost, and how many more baskets with both would have paid for it; none is given where the discount "
                "leaves no margin. That is arithmetic on past sales, and not a forecast.",
            ]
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
        if survey.margin is not None and 0 < (total := float(table.rows["margin_together"].sum())) <= survey.margin:
            sentence = (
                f"is the margin on the {self._pairs('margin_together', 'costed')} to promote, when customers bought "
                f"both in one basket{survey.when}. That is {percent(total / survey.margin)} of all the margin that is "
                f"known, which was {survey.money(survey.margin)}."
            )
        elif survey.sales is not None and survey.sales > 0 and (total := float(table.rows["sales_together"].sum())) > 0:
            sentence = (
                f"is what customers paid for the {self._pairs('sales_together', 'priced')} to promote, when they "
                f"bought both in one basket{survey.when}. That is {percent(total / survey.sales)} of all sales, "
                f"which were {survey.money(survey.sales)}."
            )
        else:
            return None
        if survey.money == Currency():
            sentence += " Sums are in the currency of your prices."
        return Lead(survey.money(total), sentence, _CAUTION, table)

    def _pairs(self, column: str, known: str) -> str:
        """Words for the pairs of the first table that have some money, and are `known` if others do not."""
        table = self.tables[0]
        n_known = table.rows[column].count()
        pairs = "pair" if n_known == len(table.rows) else f"{known} pair"
        if n_known > 1:
            pairs = f"{n_known} {pairs}s"
        return f"{pairs} of different products" if table.key == "bundles" else pairs

    def _discount(self, row: Row) -> str:
        if row.get("margin_together") is None or not row["discount_cost"]:
            return ""
        cost = (
            f" Taking {USUAL_DISCOUNT:.0%} off both would have cost {self.survey.money(row['discount_cost'])} on the "
            f"{counted(row['together'], 'basket')} with both"
        )
        if row["break_even_baskets"] is None:
            return f"{cost}, and left no margin to pay for it."
        return f"{cost}, which is the margin of {row['break_even_baskets']:,} more like them."

    def _bundles(self, pairs: RuleTable, n: int) -> pl.DataFrame:
        """Bundles in the order of the first sum of money that is shown for them."""
        table = choose_bundles(self.survey.shop, pairs, n, ALPHA, ids=True)
        if sums := [name for name in ("margin_together", "sales_together") if name in table.columns]:
            table = table.sort(sums, descending=True, nulls_last=True, maintain_order=True)
        return table.with_columns(first_baskets=pl.col("together") + pl.col("without_second"))

    def _finding(self, row: Row) -> Finding:
        sentence = (
            f"Of {counted(row['first_baskets'], 'basket')} with {self.survey.name(row['first'])}, "
            f"{percent(row['confidence'])} also held {self.survey.name(row['second'])}. By chance it would be "
            f"{percent(row['usual_share'])}."
        )
        if sold := row.get("sales_together"):
            sentence += f" Together they sold for {self.survey.earned(sold, row.get('margin_together'))}."
        return Finding(self.key, "Promote together", sentence, [row["first"], row["second"]])
