"""Groups of products that are bought together: what people come for."""

from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import polars as pl

from basketry._util.validation import check_whole
from basketry.analysis.charges import fee_warning, without_fees
from basketry.analysis.groups import baskets_with_two, warn_of_currencies
from basketry.analysis.names import group_name
from basketry.analysis.pairs import pair_codes, pair_surprise, real_pairs
from basketry.data.basket_data import BasketData
from basketry.data.relabelling import described
from basketry.engine.arrays.sets import Sets
from basketry.reading import as_baskets
from basketry.results.rules import Rules

#: Only this many of the most surprising pairs are links. Weaker ones would only blur the groups, and take time.
_MOST_LINKS = 3000
#: A link must be at least this share as surprising as the best link of each of its ends. Without that, weak links
#: through bestsellers chain all of a shop's groups into a few.
_LEAST_OF_BEST = 0.15


class Theme(NamedTuple):
    name: str
    codes: list[int]  # the best connected first


def themes(
    data: Any,
    n: int = 20,
    *,
    min_count: int | None = None,
    alpha: float = 0.05,
    keep_fees: bool = False,
    ids: bool = False,
    max_memory: int | str | None = None,
) -> pl.DataFrame:
    """Up to `n` groups of products that are bought together beyond what basket size explains, strongest first.

    No product is in two themes, and the same data gives the same themes.

    Args:
        data: Baskets, or anything that `read` takes. For themes of categories, pass `baskets.at_level(name)`.
        n: The most themes to give.
        min_count: The least number of baskets that a pair must be in to link its products; by default, 5 or more.
        alpha: The level of the significance test of those pairs.
        keep_fees: Treat items named like charges, such as postage, as products.
        ids: Show products by id rather than by name.
        max_memory: Bytes, or a size such as "2 GB", that the pairs may take.

    Returns:
        The columns `theme` (a number from 1), `name`, `items` (the best connected first) and `baskets` (those that hold
        two or more of the items). Where money is known, `sales` is what those baskets paid for the theme's items.

    Raises:
        InputError: The data cannot be read.
        SettingError: A setting is out of range.
        TooManyResults: The pairs at the given `min_count` would pass `max_memory`.

    Example:
        >>> import basketry as bk
        >>> bk.themes("examples/sample_orders.csv", n=1)["items"].to_list()
        [['Tomato sauce', 'Pasta', 'Parmesan']]
    """
    check_whole("n", n, required=True)
    baskets = described(as_baskets(data, "all"))
    warn_of_currencies(baskets)
    pairs = real_pairs(baskets, min_count, alpha, max_memory=max_memory)
    return theme_table(
        baskets, find_themes(pairs if keep_fees else without_fees(pairs, fee_warning(baskets)), n), ids=ids
    )


def theme_table(baskets: BasketData, found: list[Theme], *, ids: bool = False) -> pl.DataFrame:
    members = Sets.from_lengths(
        np.array([len(theme.codes) for theme in found], np.int64),
        np.array([code for theme in found for code in theme.codes]),
    )
    n_baskets, sales = baskets_with_two(baskets, members)
    table = {
        "theme": np.arange(1, len(found) + 1),
        "name": pl.Series([theme.name for theme in found], dtype=pl.String),
        "items": baskets.catalogue.list_column(members, ids=ids),
        "baskets": n_baskets,
    }
    return pl.DataFrame(table if sales is None else table | {"sales": sales})


def find_themes(pairs: Rules, n: int | None = None) -> list[Theme]:
    """The Louvain communities of some significant rules between two items, by the total surprise of their links."""
    graph = _strong_links(pairs)
    groups = []
    for community in nx.community.louvain_communities(graph, seed=0) if graph else []:
        strengths = dict(graph.subgraph(community).degree(weight="weight"))
        if len(community) > 1:
            groups.append(
                sorted(((strengths[code], code) for code in community), key=lambda member: (-member[0], member[1]))
            )
    groups.sort(key=lambda members: (-sum(strength for strength, _ in members), members[0][1]))
    found: list[Theme] = []
    for members in groups[:n]:
        weights, codes = map(list, zip(*members, strict=True))
        found.append(
            Theme(group_name(pairs._metadata.catalogue, codes, weights, {theme.name for theme in found}), codes)
        )
    return found


def _strong_links(pairs: Rules) -> nx.Graph:
    """The links are added in an order that depends on the data alone, since Louvain's result follows that order."""
    ends, surprise = np.sort(np.column_stack(pair_codes(pairs))).astype(np.int64), pair_surprise(pairs)
    rows = np.unique(ends[:, 0] << 32 | ends[:, 1], return_index=True)[1]
    best = np.zeros(len(pairs._metadata.catalogue))
    np.maximum.at(best, ends[rows], surprise[rows, None])
    rows = rows[surprise[rows] >= _LEAST_OF_BEST * best[ends[rows]].max(axis=1, initial=0)]
    rows = rows[np.argsort(-surprise[rows], kind="stable")[:_MOST_LINKS]]
    graph = nx.Graph()
    graph.add_weighted_edges_from(zip(*ends[rows].T.tolist(), surprise[rows].tolist(), strict=True))
    return graph
