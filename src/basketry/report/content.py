"""What a report says, whatever its format."""

from dataclasses import dataclass

from basketry._util.display import counted, printable
from basketry.data.basket_data import notes_of
from basketry.report.highlights import highlights
from basketry.report.lookup import N_PARTNERS, TRIPLE_CONFIDENCE, LookUp, look_up
from basketry.report.model import Finding, Lead, Table
from basketry.report.sections import SECTIONS, Section
from basketry.report.survey import FEW_BASKETS, Survey
from basketry.report.wording import Currency, joined, shortened, span

_N_FEES_NAMED = 10


@dataclass(frozen=True)
class Report:
    title: str
    source: str
    name: str  # what the names of its downloads start with
    facts: dict[str, str]
    lead: Lead | None
    findings: list[Finding]
    verdict: str  # what to make of the findings, or why there are none
    sections: list[Section]  # those that have an answer
    products: Table
    categories: Table
    rules: Table
    about: dict[str, list[str]]  # by heading
    survey: Survey


def compose(survey: Survey, title: str | None) -> Report:
    tables, every_section = look_up(survey), [section(survey) for section in SECTIONS]
    rivals = [pair for section in every_section for pair in section.rivals()]
    for section in every_section:
        section.keep_apart(rivals)
    sections = [section for section in every_section if section.tables]
    has_ties = bool(len(tables.rules.rows)) or any(section.shows_ties for section in sections)
    findings = highlights(sections, survey.kinds) if has_ties else []
    verdict = (
        _verdict(survey, has_findings=bool(findings)) if has_ties else _why_nothing(survey, has_more=bool(sections))
    )
    facts_of_reading = [f"{printable(note.fact)}." for note in notes_of(survey.shop.baskets)]
    gaps = _money_gaps(survey) + _season_gaps(survey) + [gap for section in every_section for gap in section.gaps]
    about = {
        "What it does not show": gaps,
        "How the data was read": facts_of_reading + _fee_notes(survey),
        "How the figures were made": _method(survey, tables),
    }
    return Report(
        title=shortened(title or "What is bought together"),
        source=shortened(survey.shop.baskets.source),
        name=shortened(title or survey.shop.baskets.source.partition(".")[0]),
        facts=_facts(survey),
        lead=next(filter(None, (section.lead() for section in sections)), None),
        findings=findings,
        verdict=verdict,
        sections=sections,
        products=tables.products,
        categories=tables.categories,
        rules=tables.rules,
        about={heading: sentences for heading, sentences in about.items() if sentences},
        survey=survey,
    )


def _facts(survey: Survey) -> dict[str, str]:
    n_baskets, counts = len(survey.shop.baskets), survey.shop.with_fees.item_counts
    facts = {
        "Baskets": f"{n_baskets:,}",
        "Products": f"{(counts > 0).sum():,}",
        "Products in a basket": f"{counts.sum() / max(1, n_baskets):.1f}",
    }
    if survey.period:
        facts["Period"] = span(survey.period)
    return facts


def _verdict(survey: Survey, *, has_findings: bool) -> str:
    if has_findings:
        return (
            f"“By chance” is what would happen if products had nothing to do with each other, {_allowing(survey)}. "
            "These findings are too strong for that, though up to one in twenty may be chance. They show what was "
            "bought, and not that one product sells another."
        )
    return "No pair of products stands out from chance. The patterns below are weaker, or take three products."


def _why_nothing(survey: Survey, *, has_more: bool) -> str:
    n_baskets, least = len(survey.shop.baskets), counted(survey.pairs.metadata.min_count, "basket")
    if len(survey.shop.fees) and not survey.shop.is_product.any():
        why = "They hold only charges, such as postage."
    elif not survey.n_pairs_tested:
        why = f"No two products are together in as many as {least}."
    elif n_baskets < FEW_BASKETS:
        why = "That is too few to tell any but the strongest pattern from chance."
    else:
        why = (
            f"Of the pairs of products that share {least} or more, none does so clearly more often than by chance, "
            f"{_allowing(survey)}."
        )
    if has_more:
        why += " What follows is about single products."
    return f"There is nothing to find in the {counted(n_baskets, 'basket')}. {why}"


def _allowing(survey: Survey) -> str:
    sizes = "given that big baskets hold more of everything"
    return f"{sizes}, and that each product has its seasons" if survey.pairs.metadata.settings.dated else sizes


def _season_gaps(survey: Survey) -> list[str]:
    if survey.pairs.metadata.settings.dated:
        return []
    return ["Seasons: with no dates to go by, two products may seem tied only because they sell in the same weeks."]


def _money_gaps(survey: Survey) -> list[str]:
    if len(survey.currencies) > 1:
        return [f"Money: the prices are in {joined(survey.currencies)}, which cannot be added up."]
    if survey.sales is None:
        return ["Money: no prices above zero were found in the data."]
    if survey.money == Currency():
        return ["The currency: the data does not name it, so sums of money have no sign."]
    return []


def _fee_notes(survey: Survey) -> list[str]:
    fees = list(map(survey.name, survey.shop.fees))
    if len(fees) > _N_FEES_NAMED:
        fees[_N_FEES_NAMED:] = [f"{len(fees) - _N_FEES_NAMED:,} more"]
    return [f"Left out of the findings, as charges or placeholders and not products: {joined(fees)}."] if fees else []


def _method(survey: Survey, tables: LookUp) -> list[str]:
    baskets = survey.shop.baskets
    method = [
        "A basket is one order or receipt. A product counts once in it, however many were bought.",
        f"A pair was tested if it is in at least {counted(survey.pairs.metadata.min_count, 'basket')}. It is beyond "
        "chance if it beats like baskets so clearly that, of all the pairs that do, at most one in twenty is expected "
        "to be a fluke. Where customers are known, one who repeats an order does not make a pattern alone.",
    ]
    if survey.pairs.metadata.settings.dated:
        method.append("Like baskets are of the same size and the same weeks. What happened on one day is no pattern.")
    if len(baskets) > baskets.sets.size:
        method.append("Each row of the data counts as many baskets as its weight says.")
    if survey.sales is not None and len(survey.shop.fees):
        method.append("“All sales” includes the charges that were left out of the findings.")
    if len(tables.rules.rows):
        method.append(
            f"The look-up has up to {N_PARTNERS} partners for each product. It also has groups of three that are in "
            f"at least {counted(tables.triple_count, 'basket')}, where the third follows {TRIPLE_CONFIDENCE:.0%} of "
            "the time or more. Such a group is left out if it says no more than its pairs do."
        )
    return method
