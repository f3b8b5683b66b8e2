"""Themes: the communities in a graph of pairs."""

import itertools
from typing import NamedTuple

import networkx as nx
import numpy as np

from basketry.data.names import group_name
from basketry.engine.arrays.sets import pair_keys
from basketry.patterns.pairs import hold_up, pair_codes, pair_surprise
from basketry.patterns.rule_table import RuleTable

#: Only this many of the most surprising pairs are links. Weaker ones would only blur the groups, and take time.
_MOST_LINKS = 3000
#: A link must be at least this share as surprising as the best link of each of its ends. Without that, weak links
#: through bestsellers chain all of a shop's groups into a few.
_LEAST_OF_BEST = 0.15


class Theme(NamedTuple):
    name: str
    codes: list[int]  # the best connected first


def find_themes(pairs: RuleTable, alpha: float, n: int | None = None) -> list[Theme]:
    """The Louvain communities of some significant rules between two items, by the total surprise of their links.

    A share of `alpha` of them may be chance.
    """
    graph = _strong_links(pairs)
    if not graph:
        return []
    communities = [graph.subgraph(nodes) for nodes in nx.community.louvain_communities(graph, seed=0) if len(nodes) > 1]
    p_values = pairs.numbers("unadjusted_p")
    surest = [min((row for *_, row in links.edges(data="row")), key=p_values.__getitem__) for links in communities]
    groups = []  # For each community, the strength of its members by their codes, strongest first.
    for community in itertools.compress(communities, hold_up(pairs, np.array(surest, np.int64), alpha)):
        groups.append(dict(sorted(community.degree(weight="weight"), key=lambda member: (-member[1], member[0]))))
    groups.sort(key=lambda strengths: (-sum(strengths.values()), next(iter(strengths))))
    found: list[Theme] = []
    for strengths in groups[:n]:
        codes, taken = list(strengths), {theme.name for theme in found}
        found.append(Theme(group_name(pairs.metadata.catalogue, codes, list(strengths.values()), taken), codes))
    return found


def _strong_links(pairs: RuleTable) -> nx.Graph:
    """The links are added in an order that depends on the data alone, since Louvain's result follows that order."""
    first, second = pair_codes(pairs)
    rows = np.unique(pair_keys(first, second), return_index=True)[1]
    ends, surprise = np.sort(np.column_stack([first, second]))[rows], pair_surprise(pairs)[rows]
    best = np.zeros(len(pairs.metadata.catalogue))
    np.maximum.at(best, ends, surprise[:, None])
    strong = np.flatnonzero(surprise >= _LEAST_OF_BEST * best[ends].max(axis=1, initial=0))
    strong = strong[np.argsort(-surprise[strong], kind="stable")[:_MOST_LINKS]]
    graph = nx.Graph()
    for link in strong.tolist():
        graph.add_edge(*ends[link].tolist(), weight=float(surprise[link]), row=rows[link])
    return graph
