"""Basketry finds what is bought together: frequent itemsets, rules, recommendations and reports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

# Names load on first use, so that importing the package loads neither Numba nor scikit-learn.
_HOMES = {
    "BasketryError": "errors",
    "Baskets": "data.baskets",
    "FPGrowth": "estimators",
    "FPTree": "mining.fptree",
    "InputError": "errors",
    "Itemsets": "results.itemsets",
    "OutputError": "errors",
    "Recommender": "recommend.model",
    "Rules": "results.rules",
    "SequenceRules": "results.sequences",
    "Sequences": "results.sequences",
    "SettingError": "errors",
    "TooManyResults": "errors",
    "bought_next": "analysis.habits.bought_next",
    "bought_together": "recommend.partners",
    "bundles": "analysis.bundles",
    "compare": "analysis.compare",
    "count_itemsets": "mining",
    "evaluate": "recommend.evaluation",
    "load": "loading",
    "mine_itemsets": "mining",
    "mine_rules": "mining",
    "mine_sequences": "mining.sequences",
    "mine_valuable": "analysis.valuable",
    "read": "reading",
    "repurchases": "recommend.repurchase.table",
    "substitutes": "analysis.substitutes",
    "themes": "analysis.themes",
    "write_report": "report",
}

if TYPE_CHECKING:
    from basketry.analysis.bundles import bundles as bundles
    from basketry.analysis.compare import compare as compare
    from basketry.analysis.habits.bought_next import bought_next as bought_next
    from basketry.analysis.substitutes import substitutes as substitutes
    from basketry.analysis.themes import themes as themes
    from basketry.analysis.valuable import mine_valuable as mine_valuable
    from basketry.data.baskets import Baskets as Baskets
    from basketry.errors import BasketryError as BasketryError
    from basketry.errors import InputError as InputError
    from basketry.errors import OutputError as OutputError
    from basketry.errors import SettingError as SettingError
    from basketry.errors import TooManyResults as TooManyResults
    from basketry.estimators import FPGrowth as FPGrowth
    from basketry.loading import load as load
    from basketry.mining import count_itemsets as count_itemsets
    from basketry.mining import mine_itemsets as mine_itemsets
    from basketry.mining import mine_rules as mine_rules
    from basketry.mining.fptree import FPTree as FPTree
    from basketry.mining.sequences import mine_sequences as mine_sequences
    from basketry.reading import read as read
    from basketry.recommend.evaluation import evaluate as evaluate
    from basketry.recommend.model import Recommender as Recommender
    from basketry.recommend.partners import bought_together as bought_together
    from basketry.recommend.repurchase.table import repurchases as repurchases
    from basketry.report import write_report as write_report
    from basketry.results.itemsets import Itemsets as Itemsets
    from basketry.results.rules import Rules as Rules
    from basketry.results.sequences import SequenceRules as SequenceRules
    from basketry.results.sequences import Sequences as Sequences
else:
    # Type checkers do not see this branch, so they refuse a misspelt name.
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'basketry' has no attribute {name!r}")
        return getattr(import_module(f"basketry.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted(__all__)
