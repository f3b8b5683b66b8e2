"""The pairs among some results, as the network and the heatmap draw them."""

from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array
from basketry.patterns.ordering import key_values, sort_keys
from basketry.patterns.pairs import as_rules, once_each, pair_codes
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.set_table import SetTable
from basketry.plots import style


class RankedPairs(NamedTuple):
    """The results with two items, best first, and each pair once."""

    rules: RuleTable  # all of them, in no order
    codes: Array  # (pairs, 2)
    counts: Array
    lifts: Array
    lift_name: str  # lifts allow for basket size, unless the results have no baskets behind them
    by: str
    n_linked: int  # how many of the first are ties: by surprise, the rest are rarer than basket sizes would give

    @classmethod
    def of(cls, results: SetTable) -> "RankedPairs":
        """Unless `top` has chosen an order, the most surprising come first."""
        pairs = results.take(np.flatnonzero(results.numbers("length") == 2))
        rules = as_rules(pairs)
        lift = "adjusted_lift" if rules.has_expected else "lift"
        by = results.sorted_by or ("surprise" if rules.has_expected else results.default_order)
        values = key_values(rules if by == "surprise" else pairs, sort_keys(by)[0])
        rows = once_each(rules, np.argsort(values, kind="stable"))
        codes = np.column_stack(pair_codes(rules))[rows]
        n_linked = int(np.count_nonzero(values[rows] < 0)) if by == "surprise" else len(rows)
        return cls(rules, codes, rules.counts[rows], rules.numbers(lift)[rows], lift.replace("_", " "), by, n_linked)

    def described(self, row: int) -> str:
        """A pair with its figures, to show under the pointer."""
        first, second = (style.wrapped(self.rules.metadata.catalogue.labels[code], 40) for code in self.codes[row])
        return f"{first}<br>{second}<br>{self.counts[row]:,} baskets, {self.lift_name} {self.lifts[row]:.2f}"
