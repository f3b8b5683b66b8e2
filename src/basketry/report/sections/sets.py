"""Which ranges and themes sell as sets."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import polars as pl

from basketry._util.display import counted
from basketry.analysis.themes import ranked_themes, theme_table
from basketry.patterns.communities import Theme
from basketry.patterns.pairs import once_each, pair_codes
from basketry.patterns.rule_table import RuleTable
from basketry.plots import colours
from basketry.report.model import Column, Finding, Mention, Table
from basketry.report.sections.base import Row, Section
from basketry.report.survey import ALPHA
from basketry.report.wording import shortened, strong, times

_N_THEMES, _N_LINKS = 9, 5
#: The themes that are shown are chosen among so many of the best.
_THEMES_SEEN = 45
#: A tie that joins a theme's leading products. Each brings in its `second`.
_LINK = pl.Struct({"first": pl.Int64, "second": pl.Int64, "together": pl.Int64, "adjusted_lift": pl.Float64})

_COLUMNS = [
    Column("name", "Set"),
    Column("size", "Products", "count"),
    Column("baskets", "Baskets with two or more", "count"),
    Column("sales", "Sales in those baskets", "money"),
    Column("margin", "Margin in those baskets", "money"),
    Column("items", "Its products", "products"),
]
_MENTION = Mention(
    "Sells as a set",
    ["items"],
    ["The set “{name}” has {size:product}, with {found}.", "{baskets:basket} held two or more."],
)


class Arc(NamedTuple):
    """A line between two rows of a card, in a box that is 1 wide and as high as the rows are many."""

    path: str
    width: float
    tip: str


class Card(NamedTuple):
    """A theme as a small network, in text and SVG. Its products are rows, so that no two names can overlap."""

    name: str
    colour: str
    summary: str
    leaders: list[str]
    arcs: list[Arc]
    others: list[str]


class Sets(Section):
    key, short_title, template = "sets", "Sets", "sets.html"

    def compute(self) -> list[Table]:
        self._found = self._themes()
        return [self._table(self._found)]

    def keep_apart(self, rivals: list[tuple[int, int]]) -> None:
        themes = [_without_rivals(theme, rivals, self.survey.pairs) for theme in self._found]
        if themes != self._found:
            themes = [theme for theme in themes if len(theme.codes) > 2]
            self.tables = [self._table(themes)] if themes else []

    def _table(self, themes: list[Theme]) -> Table:
        pairs = self.survey.pairs
        pairs = pairs.take(once_each(pairs, np.arange(len(pairs))))
        links = pl.Series([_links(pairs, theme.codes) for theme in themes], dtype=pl.List(_LINK))
        rows = theme_table(self.survey.shop, themes, ids=True)
        rows = rows.with_columns(size=pl.col("items").list.len(), links=links)
        return Table.of("themes", "Sets", rows, _COLUMNS, mention=_MENTION)

    def question(self) -> str:
        return "Which ranges and themes sell as sets?"

    def intro(self) -> str:
        return "Customers pick several products from one set. Show a set in one place, and keep all of it in stock."

    def findings(self) -> list[Iterator[Finding]]:
        return [map(self._finding, self.rows("themes"))]

    def groups(self) -> list[list[int]]:
        return [row["items"] for row in self.rows("themes")]

    def cards(self) -> list[Card]:
        return list(map(self._card, self.rows("themes"), colours.THEME_COLOURS))

    def _themes(self) -> list[Theme]:
        """The best themes, but only one that is led by each kind of product: a shop has many ranges of yogurt."""
        levels, by_kind = list(self.survey.kinds.categories.values()), dict[Any, Theme]()
        for theme in ranked_themes(self.survey.shop, self.survey.pairs, ALPHA, _THEMES_SEEN):
            if len(theme.codes) > 2:  # Two products are a pair, and pairs have their own answer.
                kind = levels[-1][theme.codes[0]] if levels else None
                by_kind.setdefault(kind or theme.codes[0], theme)
        return list(by_kind.values())[:_N_THEMES]

    def _sales(self, row: Row) -> str:
        if not row.get("sales"):
            return ""
        return f" In those, the set sold for {self.survey.earned(row['sales'], row.get('margin'))}."

    def _finding(self, row: Row) -> Finding:
        sentence = (
            f"{strong(row['name'])} is a set of {row['size']:,} products. "
            f"{counted(row['baskets'], 'basket')} held two or more of them.{self._sales(row)}"
        )
        leaders = [row["items"][0], *(link["second"] for link in row["links"])]
        return Finding(self.key, "Sells as a set", sentence, leaders)

    def _card(self, row: Row, colour: str) -> Card:
        names, links, leaders = self.survey.names, row["links"], row["items"][:1]
        for link in links:  # A product goes right below the one that brought it in, so arcs nest and never cross.
            leaders.insert(leaders.index(link["first"]) + 1, link["second"])
        arcs, most = [], max(link["together"] for link in links)
        for link in links:
            top, bottom = leaders.index(link["first"]) + 0.5, leaders.index(link["second"]) + 0.5
            reach = 1 - 1.25 * ((bottom - top) / len(leaders)) ** 0.7
            tip = (
                f"{names[link['first']]}\n{names[link['second']]}\nTogether in {counted(link['together'], 'basket')}, "
                f"{times(link['adjusted_lift'])} times as often as by chance"
            )
            path = f"M1 {top}C{reach:.3f} {top} {reach:.3f} {bottom} 1 {bottom}"
            arcs.append(Arc(path, round(1.5 + 2.5 * link["together"] / most, 1), tip))
        summary = f"{counted(row['baskets'], 'basket')} held two or more.{self._sales(row)}"
        others = [names[code] for code in row["items"] if code not in leaders]
        return Card(shortened(row["name"]), colour, summary, [names[code] for code in leaders], arcs, others)


def _without_rivals(theme: Theme, rivals: list[tuple[int, int]], pairs: RuleTable) -> Theme:
    """A theme without the weaker of any two rivals, and without the products that only that one tied to the leader."""
    kept, rivalry = list[int](), nx.Graph(rivals)
    for code in theme.codes:
        if not any(rivalry.has_edge(code, stronger) for stronger in kept):
            kept.append(code)
    if kept == theme.codes:
        return theme
    ends = np.column_stack(pair_codes(pairs))
    ties = nx.Graph(ends[np.isin(ends, kept).all(axis=1)].tolist())
    ties.add_node(kept[0])
    tied = nx.node_connected_component(ties, kept[0])
    return theme._replace(codes=[code for code in kept if code in tied])


def _links(pairs: RuleTable, members: list[int]) -> list[Row]:
    """From a theme's leader on, the most surprising pair that brings in one more of its products, a few times."""
    codes, lifts = np.column_stack(pair_codes(pairs)), pairs.numbers("adjusted_lift")
    rows = np.flatnonzero(np.isin(codes, members).all(axis=1))
    joined, links = members[:1], list[Row]()
    while len(links) < _N_LINKS and len(reaching := rows[np.isin(codes[rows], joined).sum(axis=1) == 1]):
        row = reaching[0]
        first, second = sorted(codes[row].tolist(), key=lambda code: code not in joined)
        together, lift = int(pairs.counts[row]), float(lifts[row])
        links.append({"first": first, "second": second, "together": together, "adjusted_lift": lift})
        joined.append(second)
    return links
