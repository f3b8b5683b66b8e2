"""Opening saved results."""

import numpy as np

from basketry import storage
from basketry.engine.expansion import Listing
from basketry.engine.lattice import distinct_sets
from basketry.engine.sets import Sets
from basketry.export import PathLike
from basketry.itemsets import Itemsets
from basketry.rules import EVIDENCE, Rules


def load(path: PathLike) -> Itemsets | Rules:
    """The itemsets or rules that `.save("x.parquet")` wrote."""
    noun, origin, sets, numbers = storage.read(path)
    if noun == Itemsets.noun:
        return Itemsets(Listing(sets["items"], numbers["count"]), origin)
    sides, rows = distinct_sets(Sets.concat([sets[side] for side in Rules.set_columns]))
    counts = np.empty(sides.size, np.int64)
    counts[rows] = np.concatenate([numbers[f"{side}_count"] for side in Rules.set_columns])
    columns = dict(zip(Rules.set_columns, np.split(rows, 2), strict=True))
    columns |= {name: numbers[name] for name in ("count", *EVIDENCE, "score") if name in numbers}
    return Rules(Listing(sides, counts), columns, origin)
