"""The pairs among some results, as the network and the heatmap draw them."""

from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array, pair_keys
from basketry.patterns.ordering import key_values, sort_keys
from basketry.patterns.pairs import as_rules, once_each, pair_codes
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.set_table import SetTable
from basketry.patterns.significance import passing
from basketry.patterns.table import where
from basketry.plots import style

#: The share of the ties that may be chance.
ALPHA = 0.05


class RankedPairs(NamedTuple):
    """The results with two items, best first, and each pair once."""

    rules: RuleTable  # all of them, in no order
    codes: Array  # (pairs, 2)
    counts: Array
    lifts: Array
    lift_name: str  # lifts allow for basket size and the calendar, unless the results have no baskets behind them
    by: str
    #: Whether each pair passes the tests. None where the results have no baskets behind them.
    is_real: Array | None
    real: RuleTable | None  # the rules that do

    @classmethod
    def of(cls, results: SetTable) -> "RankedPairs":
        """Unless `top` has chosen an order, those that pass the tests come first, and the most surprising of them."""
        pairs = where(results, results.numbers("length") == 2)
        rules, is_real, real = as_rules(pairs), None, None
        lift = "adjusted_lift" if rules.has_expected else "lift"
        by = results.sorted_by or ("surprise" if rules.has_expected else results.default_order)
        order = np.argsort(key_values(rules if by == "surprise" else pairs, sort_keys(by)[0]), kind="stable")
        if rules.has_expected:
            real, passed = passing(rules, ALPHA, "fdr")
            keys = pair_keys(*pair_codes(rules))
            is_real = np.isin(keys, keys[passed])
            if by == "surprise":
                order = order[np.argsort(~is_real[order], kind="stable")]
        rows = once_each(rules, order)
        codes, lifts = np.column_stack(pair_codes(rules))[rows], rules.numbers(lift)[rows]
        is_real = None if is_real is None else is_real[rows]
        return cls(rules, codes, rules.counts[rows], lifts, lift.replace("_", " "), by, is_real, real)

    @property
    def is_tested(self) -> bool:
        """Whether the tests decide which pairs are ties. They do not where the user has chosen another order."""
        return self.is_real is not None and self.by == "surprise"

    @property
    def n_ties(self) -> int:
        """How many of the first pairs are ties."""
        return int(self.is_real.sum()) if self.is_real is not None and self.is_tested else len(self.codes)

    def described(self, row: int) -> str:
        """A pair with its figures, to show under the pointer."""
        first, second = (style.wrapped(self.rules.metadata.catalogue.labels[code], 40) for code in self.codes[row])
        return f"{first}<br>{second}<br>{self.counts[row]:,} baskets, {self.lift_name} {self.lifts[row]:.2f}"
