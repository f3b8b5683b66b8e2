"""Opening what was saved."""

from typing import Any

import numpy as np

from basketry.patterns.itemset_table import ItemsetTable
from basketry.patterns.money import MONEY_MEASURES
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.sequence_table import SIDE_COUNTS, SequenceRuleTable, SequenceTable
from basketry.recommend import saving
from basketry.results import parquet
from basketry.results.export import PathLike
from basketry.results.itemsets import Itemsets
from basketry.results.rules import Rules
from basketry.results.sequences import SequenceRules, Sequences


def load(path: PathLike) -> Any:
    """Open the itemsets, rules, sequences or recommender that `save` wrote. Nothing in the file is run as code.

    Args:
        path: A Parquet file of itemsets, rules or sequences, or a recommender's file under any name.

    Returns:
        `Itemsets`, `Rules`, `Sequences`, `SequenceRules` or a fitted `Recommender`, whichever the file holds.

    Raises:
        InputError: The file is missing or damaged, was not written by `save`, or is from a newer Basketry.

    Example:
        >>> import pathlib, tempfile, basketry as bk
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "rules.parquet")
        ...     bk.mine_rules([["tea", "jam"]] * 5).save(path)
        ...     bk.load(path).recommend([["tea"]])["item"].to_list()
        ['jam']
    """
    if saving.is_saved_recommender(path):
        from basketry.recommend.model import fitted_recommender  # Only this needs scikit-learn, a slow import.

        return fitted_recommender(saving.read(path))
    noun, metadata, sets, numbers = parquet.read(path)
    if noun == ItemsetTable.noun:
        kept = {name: numbers[name] for name in ("value", *MONEY_MEASURES) if name in numbers}
        return Itemsets(ItemsetTable(sets=sets["items"], counts=numbers["count"], kept=kept, metadata=metadata))
    if parquet.STEPS in sets:
        sides = np.array([numbers[name] for name in SIDE_COUNTS])
        stored = {"sequences": sets[parquet.STEPS], "counts": numbers["count"], "known_sides": sides}
        if noun == SequenceTable.noun:
            return Sequences(SequenceTable(**stored, metadata=metadata))
        return SequenceRules(SequenceRuleTable(**stored, metadata=metadata))
    return Rules(RuleTable.from_columns(sets, numbers, metadata))
