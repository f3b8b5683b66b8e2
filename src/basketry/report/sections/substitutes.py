"""Which products stand in for each other."""

from collections.abc import Iterator

from basketry._util.display import counted
from basketry.analysis.substitutes import find_substitutes, returning_customers
from basketry.report.model import EXPECTED, TOGETHER, Column, Finding, Mention, Table
from basketry.report.sections.base import Row, Section
from basketry.report.survey import ALPHA

_N_PAIRS = 50
_COLUMNS = [
    Column("first", "Product", "products"),
    Column("second", "Or instead", "products"),
    Column("customers", "Customers who bought both", "count"),
    TOGETHER,
    EXPECTED,
]
_MENTION = Mention(
    "One or the other",
    ["first", "second"],
    ["{first} or {second}: {customers:customer} bought both, but seldom in one basket."],
)


class Substitutes(Section):
    key, short_title = "substitutes", "Substitutes"

    def compute(self) -> list[Table]:
        shop, lack = self.survey.shop, None
        if shop.baskets.customers() is None:
            lack = "no column of customers was found"
        elif returning_customers(shop) is None:
            lack = "too few customers came back"
        subject = "Products that stand in for each other"
        rows = self.attempt(subject, lack, lambda: find_substitutes(shop, _N_PAIRS, ALPHA, ids=True))
        return [Table("substitute-pairs", "Substitutes", rows, _COLUMNS, mention=_MENTION)]

    def question(self) -> str:
        return "Which products stand in for each other?"

    def intro(self) -> str:
        return (
            "The same customers buy both, but seldom in one basket. Offer one when the other is out of stock, and do "
            "not bundle them."
        )

    def notes(self) -> list[str]:
        return ["This does not show how customers respond to price. Up to one pair in twenty may be chance."]

    def findings(self) -> list[Iterator[Finding]]:
        return [map(self._finding, self.rows("substitute-pairs"))]

    def rivals(self) -> list[tuple[int, int]]:
        return [(row["first"], row["second"]) for row in self.rows("substitute-pairs")]

    def _finding(self, row: Row) -> Finding:
        together = f"only {counted(row['together'], 'basket')}" if row["together"] else "no basket"
        sentence = (
            f"{counted(row['customers'], 'customer')} bought {self.survey.name(row['first'])} and also "
            f"{self.survey.name(row['second'])}, but {together} held both. "
            f"By chance it would be {row['expected']:,.0f}."
        )
        return Finding(self.key, "One or the other", sentence, [row["first"], row["second"]])
