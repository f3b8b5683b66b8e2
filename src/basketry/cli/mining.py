"""The commands that mine: itemsets, rules and tree."""

from typing import Annotated, Any, Literal

import basketry as bk
from basketry.cli.options import (
    By,
    File,
    Frequency,
    Ids,
    Measures,
    Output,
    OwnOutput,
    OwnSearch,
    Search,
    given,
    listed_names,
)
from basketry.cli.reading import Reading
from basketry.cli.terminal import as_flag


def itemsets(
    file: File,
    /,
    *,
    search: Search = Search(),
    kind: Annotated[Literal["all", "closed", "maximal", "generators"], OwnSearch] = "all",
    min_len: Annotated[int, OwnSearch] = 1,
    containing: Annotated[list[str] | None, OwnSearch] = None,
    output: Output = Output(),
    by: By = None,
    measures: Measures = None,
    ids: Ids = False,
    reading: Reading = Reading(),
) -> None:
    """List the sets of items that are often in one basket.

    Args:
        kind: Every frequent itemset, or only one of the compact kinds.
        min_len: The fewest items in an itemset.
        containing: An item that every itemset must hold. Repeat it for several.
    """
    from basketry.results.base import table_of

    output.check(reading.inputs(file))
    baskets = reading.read(file, needs="all" if _wants_money(by, measures, reading) else "items")
    found = bk.mine_itemsets(baskets, kind=kind, min_len=min_len, containing=containing, **search.arguments())
    output.deliver_results(found, by, table_of(found).columns_with(listed_names(measures)), ids=ids)


def rules(
    file: File,
    /,
    *,
    search: Search = Search(),
    min_confidence: Annotated[float | None, OwnSearch] = None,
    min_lift: Annotated[float | None, OwnSearch] = None,
    min_len: Annotated[int, OwnSearch] = 2,
    max_consequent_len: Annotated[int, OwnSearch] = 1,
    antecedent: Annotated[list[str] | None, OwnSearch] = None,
    consequent: Annotated[list[str] | None, OwnSearch] = None,
    target: Annotated[str | None, OwnSearch] = None,
    across: Annotated[str | None, OwnSearch] = None,
    non_redundant: Annotated[bool, OwnSearch] = False,
    significant: Annotated[bool, OwnSearch] = False,
    baseline: Annotated[Literal["size", "independence"] | None, OwnSearch] = None,
    alpha: Annotated[float | None, OwnSearch] = None,
    correction: Annotated[Literal["familywise", "fdr"] | None, OwnSearch] = None,
    output: Output = Output(),
    by: By = None,
    measures: Measures = None,
    ids: Ids = False,
    reading: Reading = Reading(),
) -> None:
    """List rules of the form "baskets with these items also hold that one".

    Args:
        min_confidence: The least share of the antecedent's baskets that must hold the consequent. It is 0.2 unless
            given, or less for a rare value of a target.
        min_lift: The least ratio of the confidence to the consequent's support.
        min_len: The fewest items on both sides together.
        max_consequent_len: The most items in a consequent; 0 for any number.
        antecedent: An item allowed in antecedents. Repeat it for several.
        consequent: An item allowed in consequents. Repeat it for several.
        target: A column of a table, whose values are the only consequents.
        across: A level of categories that the two sides of a rule may not share.
        non_redundant: Drop rules that a simpler rule matches in confidence.
        significant: Keep only the rules that chance, basket size, the calendar and regulars cannot explain. With no
            threshold, the test chooses them, from a low count and with no least confidence.
        baseline: "independence" is the textbook test alone, in place of "size". It implies --significant.
        alpha: The level of those tests, 0.05 unless given. It implies --significant.
        correction: "fdr" passes more rules, of which a share of alpha may be chance. It implies --significant.
    """
    from basketry.mining.rules import needs_of_rules
    from basketry.results.base import table_of

    output.check(reading.inputs(file))
    test: dict[str, Any] = {"alpha": 0.05 if alpha is None else alpha, "correction": correction or "familywise"}
    is_tested = bool(significant or baseline or correction or alpha is not None)
    needs = needs_of_rules(target, across)
    found = bk.mine_rules(
        reading.read(file, needs="all" if needs != "table" and _wants_money(by, measures, reading) else needs),
        min_confidence=min_confidence,
        min_lift=min_lift,
        max_consequent_len=max_consequent_len or None,
        antecedent=antecedent,
        consequent=consequent,
        target=target,
        across=across,
        min_len=min_len,
        **({"significant": True, **test} if is_tested and baseline != "independence" else {}),
        **search.arguments(),
    )
    if non_redundant:
        found = found.non_redundant()
    if baseline == "independence":
        found = found.significant(baseline=baseline, **test)
    output.deliver_results(found, by, table_of(found).columns_with(listed_names(measures)), ids=ids)


def _wants_money(by: list[str] | None, measures: list[str] | None, reading: Reading) -> bool:
    """Money takes time to read, so it is read only where a flag speaks of it."""
    from basketry.patterns.measures import own_name
    from basketry.patterns.money import MONEY_MEASURES

    names = [name.partition(":")[0] for name in [*listed_names(by), *listed_names(measures)]]
    return "cost" in given(reading) or any(own_name(name, [*MONEY_MEASURES, "all"]) for name in names)


def inspect(file: File, /, *, reading: Reading = Reading()) -> None:
    """Show how a file is read, what it holds, and how many itemsets each support gives."""
    from basketry.analysis.overview import overview

    schemas: list[Any] = []
    baskets = reading.open(file, needs="all", on_read=schemas.append)
    print(overview(baskets, schemas[-1].unused() if schemas else [], as_flag))


def tree(
    file: File,
    /,
    *,
    frequency: Frequency = Frequency(),
    conditional: Annotated[list[str] | None, OwnOutput] = None,
    depth: Annotated[int | None, OwnOutput] = None,
    dot: Annotated[bool, OwnOutput] = False,
    reading: Reading = Reading(),
) -> None:
    """Show the FP-tree and its header table.

    Args:
        conditional: Show this item's conditional tree instead. Repeat it to go deeper.
        depth: How many levels to show; by default, as many as fit on a page.
        dot: Print Graphviz text.
    """
    shown = bk.FPTree(reading.read(file), **given(frequency))
    for item in conditional or []:
        shown = shown.conditional_tree(item)
    print(shown.to_dot(depth) if dot else shown.to_text(depth))
