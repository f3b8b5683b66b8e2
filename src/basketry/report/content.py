"""What a report says. Every figure in it comes from the survey."""

import polars as pl

from basketry._util.display import counted
from basketry.analysis.survey import Survey
from basketry.analysis.survey.gather import ALPHA, FEW_BASKETS, N_PARTNERS, TRIPLE_CONFIDENCE
from basketry.analysis.survey.highlights import highlights
from basketry.analysis.survey.tables import Question
from basketry.data.basket_data import BasketData, notes_of
from basketry.report.answers import OFTEN_COLUMNS, Answers
from basketry.report.model import Column, Report, Table
from basketry.report.wording import Currency, joined, plain_notes, shortened, span, strong

_N_FEES_NAMED = 10


def compose(baskets: BasketData, found: Survey, title: str | None, currency: str | None) -> Report:
    names, money = _names(found.products), Currency.named(currency or next(iter(found.currencies), None))
    answers = Answers(found, names, money)
    findings = [answers.finding(highlight) for highlight in highlights(found, baskets.catalogue)]
    sections = answers.sections()
    about = {
        "What it does not show": _gaps(found, money),
        "How the data was read": plain_notes([note.text() for note in notes_of(baskets)]) + _fee_notes(found, names),
        "How the figures were made": _method(found),
    }
    return Report(
        title=shortened(title or "What is bought together"),
        source=shortened(baskets.source),
        facts=_facts(found),
        lead=answers.lead(),
        findings=findings,
        verdict=_verdict(found, has_findings=bool(findings), has_sections=bool(sections)),
        sections=sections,
        products=_product_table(found),
        rules=_rule_table(found),
        about={heading: sentences for heading, sentences in about.items() if sentences},
        names=names,
        currency=money,
        survey=found,
    )


def _names(products: pl.DataFrame) -> list[str]:
    """A product that has only a number is shown with its category, as in "BANANAS (1082185)"."""
    described = pl.format("{} ({})", "category", "name")
    is_number = ~pl.col("name").str.contains(r"\p{L}") & pl.col("category").is_not_null()
    return list(map(shortened, products.select(pl.when(is_number).then(described).otherwise("name")).to_series()))


def _facts(found: Survey) -> dict[str, str]:
    facts = {
        "Baskets": f"{found.n_baskets:,}",
        "Products": f"{(found.products['baskets'] > 0).sum():,}",
        "Products in a basket": f"{found.mean_size:.1f}",
    }
    return facts | ({"Period": span(found.period)} if found.period else {})


def _verdict(found: Survey, *, has_findings: bool, has_sections: bool) -> str:
    if has_findings:
        return (
            "“By chance” is what would happen if products had nothing to do with each other, allowing for the fact "
            "that big baskets hold more of everything. These findings are too strong for that. They show what was "
            "bought, and not that one product sells another."
        )
    if has_sections or found.n_rules:
        return "No pair of products stands out from chance. The patterns below are weaker, or take three products."
    why = (
        f"Of the pairs of products that share {counted(found.pair_count, 'basket')} or more, none does so clearly more "
        "often than by chance, given that big baskets hold more of everything."
    )
    if not found.n_pairs_tested:
        why = f"No two products are together in as many as {counted(found.pair_count, 'basket')}."
    elif found.products.filter(pl.col("baskets") > 0)["is_fee"].all():
        why = "They hold only charges, such as postage."
    elif found.n_baskets < FEW_BASKETS:
        why = "That is too few to tell any but the strongest pattern from chance."
    return f"There is nothing to find in the {counted(found.n_baskets, 'basket')}. {why}"


def _product_table(found: Survey) -> Table:
    rows = found.products.with_row_index("code").filter(pl.col("baskets") > 0)
    columns = [Column("code", "Product", "products")]
    columns += [Column("id", "Id")] * (rows["id"] != rows["name"]).any()
    columns += [Column("category", "Category")] * (
        rows["category"].is_not_null() & rows["name"].str.contains(r"\p{L}")
    ).any()
    columns += [Column("baskets", "Baskets", "count"), Column("share", "Share of all baskets", "share")]
    columns += [Column("sales", "Sales", "money")] * (found.sales is not None)
    return Table("products", "Products", rows.sort("baskets", descending=True, maintain_order=True), columns)


def _rule_table(found: Survey) -> Table:
    columns = [
        Column("given", "When they buy", "products"),
        Column("second", "They also buy", "products"),
        Column("together", "Baskets together", "count"),
        *OFTEN_COLUMNS,
        Column("adjusted_lift", "Times as often", "ratio"),
    ]
    intro = (
        "“How often” is the share of the baskets with the first that also held the second, so it differs when a pair "
        "is turned round. “Times as often” sets that against chance. Every row is beyond chance."
    )
    return Table("rules", "What goes with what", found.rules, columns, intro)


def _gaps(found: Survey, money: Currency) -> list[str]:
    """Why a question has no section."""
    gaps = []
    if len(found.currencies) > 1:
        gaps.append(f"Money: the prices are in {joined(found.currencies)}, which cannot be added up.")
    elif found.sales is None:
        gaps.append("Money: no prices above zero were found in the data.")
    elif money == Currency():
        gaps.append("The currency: the data does not name it, so sums of money have no sign.")
    no_dates = (
        "the dates could not be read with certainty" if found.are_dates_unclear else "no dates were found in the data"
    )
    no_customers = "too few customers came back" if found.has_customers else "no column of customers was found"
    questions: list[tuple[Question, str, str]] = [
        ("categories", "Categories that go together", "the products are not sorted into two categories or more"),
        ("substitutes", "Products that stand in for each other", no_customers),
        ("months", "Products that peak in a month", "that needs two months of baskets" if found.period else no_dates),
        (
            "weekdays",
            "Products that peak on a weekday",
            "that needs several weekdays over two weeks" if found.period else no_dates,
        ),
    ]
    for question, subject, lack in questions:
        if question in found.too_large:
            gaps.append(f"{subject}: working that out would take more memory than this report was allowed.")
        elif not len(found.table(question)):
            gaps.append(f"{subject}: {lack if getattr(found, question) is None else 'none stood out from chance'}.")
    return gaps


def _fee_notes(found: Survey, names: list[str]) -> list[str]:
    fees = [strong(names[code]) for code in found.products["is_fee"].arg_true()]
    if len(fees) > _N_FEES_NAMED:
        fees[_N_FEES_NAMED:] = [f"{len(fees) - _N_FEES_NAMED:,} more"]
    return [f"Left out of the findings, as charges or placeholders and not products: {joined(fees)}."] if fees else []


def _method(found: Survey) -> list[str]:
    method = [
        "A basket is one order or receipt. A product counts once in it, however many were bought.",
        f"A pair was tested if it is in at least {counted(found.pair_count, 'basket')}. It is beyond chance if it "
        f"beats baskets of the same sizes so clearly that the risk of even one fluke among all pairs is {ALPHA:.0%} "
        "at most. Where customers are known, one who repeats an order does not make a pattern alone.",
    ]
    if found.is_weighted:
        method.append("Each row of the data counts as many baskets as its weight says.")
    if found.sales is not None and found.products["is_fee"].any():
        method.append("“All sales” includes the charges that were left out of the findings.")
    if found.n_rules:
        method.append(
            f"The look-up has up to {N_PARTNERS} partners for each product. It also has groups of three that are in "
            f"at least {counted(found.triple_count, 'basket')}, where the third follows {TRIPLE_CONFIDENCE:.0%} of "
            "the time or more. Such a group is left out if it says no more than its pairs do."
        )
    return method
