"""Categories as paths. A name such as "Other" is a different category under each of its parents."""

from collections import defaultdict
from collections.abc import Mapping

import polars as pl

#: A category's name, and then those of its parents, the nearest first. None is a parent that is not known.
Path = tuple[str | None, ...]


def distinct_categories(categories: Mapping[str, pl.Series], level: str) -> pl.Series:
    """Each item's category at one level. Names that clash have their parent in brackets, as in "Other (Drinks)"."""
    own, levels = categories[level].to_list(), list(categories)
    broader = [categories[other].to_list() for other in reversed(levels[: levels.index(level)])]
    paths = list(zip(own, *(parents for parents in broader if _is_nested(own, parents)), strict=True))
    namesakes = defaultdict[str | None, list[Path]](list)
    for path in set(paths):
        namesakes[path[0]].append(path)
    names = {path: name for alike in namesakes.values() for path, name in _told_apart(alike).items()}
    return pl.Series([names[path] for path in paths], dtype=pl.String)


def _is_nested(names: list[str | None], parents: list[str | None]) -> bool:
    """Whether one level divides another. Where most names have several parents, it cuts across it, as brands do."""
    n_parents = defaultdict[str, int](int)
    for name, parent in set(zip(names, parents, strict=True)):
        if name is not None and parent is not None:
            n_parents[name] += 1
    n_clashing = sum(n > 1 for n in n_parents.values())
    return n_clashing < 2 or 2 * n_clashing <= len(n_parents)


def _told_apart(paths: list[Path]) -> dict[Path, str | None]:
    """A name for each of some paths that end in one name. It has the nearest parents that tell it from the others."""
    names: dict[Path, str | None] = {}
    for path in paths:
        rivals, parents = paths, list[str]()
        for depth, parent in enumerate(path[1:], 1):
            alike = [other for other in rivals if other[depth] in (parent, None)]
            if parent is not None and len(alike) < len(rivals):
                rivals = alike
                parents.append(parent)
        names[path] = f"{path[0]} ({', '.join(parents)})" if parents and path[0] is not None else path[0]
    return names
