"""mlxtend's frequent-pattern interface on Basketry's engine, so that a script changes only its import.

Import from here, or from `basketry.mlxtend.frequent_patterns` and `basketry.mlxtend.preprocessing`.
"""

from basketry.mlxtend.frequent_patterns import apriori, association_rules, fpgrowth, fpmax, hmine
from basketry.mlxtend.preprocessing import TransactionEncoder

__all__ = ["TransactionEncoder", "apriori", "association_rules", "fpgrowth", "fpmax", "hmine"]
