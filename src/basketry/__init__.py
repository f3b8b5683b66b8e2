"""Basketry finds what is bought together: frequent itemsets, rules, recommendations and reports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that importing the package loads neither Numba nor scikit-learn.
_HOMES = {
    "BasketryError": "errors",
    "Baskets": "baskets",
    "FPGrowth": "estimators",
    "FPTree": "fptree",
    "InputError": "errors",
    "Itemsets": "itemsets",
    "SettingError": "errors",
    "TooManyResults": "errors",
    "count_itemsets": "mining",
    "mine_itemsets": "mining",
    "read": "reading",
    "bundles": "analysis.bundling",
    "compare": "analysis.comparing",
    "write_report": "report",
    "Recommender": "estimators",
    "evaluate": "analysis.evaluation",
    "Rules": "rules",
    "load": "loading",
    "mine_rules": "mining",
    "OutputError": "errors",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from basketry.analysis.bundling import bundles as bundles
    from basketry.analysis.comparing import compare as compare
    from basketry.analysis.evaluation import evaluate as evaluate
    from basketry.baskets import Baskets as Baskets
    from basketry.errors import BasketryError as BasketryError
    from basketry.errors import InputError as InputError
    from basketry.errors import OutputError as OutputError
    from basketry.errors import SettingError as SettingError
    from basketry.errors import TooManyResults as TooManyResults
    from basketry.estimators import FPGrowth as FPGrowth
    from basketry.estimators import Recommender as Recommender
    from basketry.fptree import FPTree as FPTree
    from basketry.itemsets import Itemsets as Itemsets
    from basketry.loading import load as load
    from basketry.mining import count_itemsets as count_itemsets
    from basketry.mining import mine_itemsets as mine_itemsets
    from basketry.mining import mine_rules as mine_rules
    from basketry.reading import read as read
    from basketry.report import write_report as write_report
    from basketry.rules import Rules as Rules


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'basketry' has no attribute {name!r}")
    return getattr(import_module(f"basketry.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
