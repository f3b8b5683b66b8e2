"""From the evidence of one comparison to its rows in the table."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import special

from basketry.analysis.compare.candidates import Family, Tests
from basketry.analysis.compare.contrasts import Contrast, Evidence
from basketry.analysis.compare.statistics import ANTECEDENT, BOTH, CONSEQUENT, quotient
from basketry.data.catalogue import Catalogue
from basketry.engine.arrays.sets import Array, Sets

#: In the order in which the table lists them, except that the first two are mixed.
FINDINGS = (
    "more popular",
    "go together more",
    "sold on one side only",
    "basket size may explain it",
    "no clear difference",
    "too thin to tell",
)
_POPULAR, _TOGETHER, _ONE_SIDE, _SIZE, _NO_DIFFERENCE, _TOO_THIN = range(len(FINDINGS))

#: A count below this, seen or expected, is too small to test.
_FEW = 5


class Findings(NamedTuple):
    """The rows that one family gives in one comparison."""

    is_products: bool
    tests: Tests
    findings: Array  # positions in FINDINGS
    where: Array  # the side that is ahead, 0 or 1
    cells: Array  # (test, cell, side), with that side first
    ratio: Array
    adjusted_ratio: Array
    adjusted_p: Array
    z: Array  # the same evidence in standard errors, which still differ where p values round to 0 or 1

    def frame(self, catalogue: Catalogue, names: tuple[str, str], mean_sizes: Array, ids: bool) -> pl.DataFrame:
        """The columns of `compare`, and `_tier` and `_order` to sort by."""
        total, antecedent, consequent = _margins(self.cells)
        count, given = (consequent, total) if self.is_products else (self.cells[:, BOTH], antecedent)
        # A product's lift is that of the rule "a basket of this side holds it".
        usual = (
            consequent.sum(1, keepdims=True) / total.sum(1, keepdims=True) if self.is_products else consequent / total
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            figures = {"count": count.astype(np.int64), "confidence": count / given, "lift": count / given / usual}
        singles = Sets.from_lengths(np.ones(len(count), np.int64), self.tests.consequents)
        columns: dict[str, Any] = {
            "finding": pl.Series(FINDINGS).gather(self.findings),
            "antecedent": catalogue.list_column(self.tests.antecedents, ids=ids),
            "consequent": catalogue.list_column(singles, ids=ids),
            "where": pl.Series(names).gather(self.where),
            "against": pl.Series(names).gather(1 - self.where),
        }
        for name, figure in figures.items():
            columns[name], columns[f"{name}_against"] = figure.T
        columns |= {"adjusted_p": self.adjusted_p, "ratio": self.ratio, "adjusted_ratio": self.adjusted_ratio}
        columns["basket_size"], columns["basket_size_against"] = mean_sizes[self.where], mean_sizes[1 - self.where]
        columns["segment"] = pl.Series(names).gather(np.zeros_like(self.where))
        columns["_tier"], columns["_order"] = np.maximum(self.findings, _TOGETHER), -self.z
        return pl.DataFrame(columns, nan_to_null=True)


def judge(
    family: Family, tables: Array, contrast: Contrast | None, n_tests: int, alpha: float, everything: bool
) -> Findings:
    """The differences in a family's `tables`, or every test. Without a contrast, a side is too thin for any."""
    plain, cells = family.statistic.difference(tables), tables[..., 0]
    too_thin = _is_too_rare(cells, family.is_products) | (contrast is None)
    # With `everything`, each p below 1 is shown, so it must be followed to the end.
    least_z = -special.ndtri((1 if everything else alpha) / n_tests / 2)
    rows = np.arange(family.size) if everything else np.flatnonzero(~too_thin & (abs(plain.z) >= least_z))
    is_tested = ~too_thin[rows]
    evidence = Evidence(np.zeros(len(rows)), np.zeros(len(rows)), np.full(len(rows), np.nan))
    if contrast:
        for column, tested in zip(evidence, contrast.weigh(family, rows[is_tested], plain, least_z), strict=True):
            column[is_tested] = tested
    plain_p, adjusted_p = _bonferroni(evidence.plain, n_tests), _bonferroni(evidence.beyond_size, n_tests)

    is_second_ahead = plain.z[rows] < 0
    cells = np.where(is_second_ahead[:, None, None], cells[rows, :, ::-1], cells[rows])
    ahead = np.where(is_second_ahead, plain.second[rows], plain.first[rows])
    behind = np.where(is_second_ahead, plain.first[rows], plain.second[rows])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = ahead / behind
    kind = np.where(behind == 0, _ONE_SIDE, _POPULAR) if family.is_products else _TOGETHER
    differs, seems_to = (adjusted_p <= alpha) & (adjusted_p < 1), (plain_p <= alpha) & (plain_p < 1)
    findings = np.select([~is_tested, differs, seems_to], [_TOO_THIN, kind, _SIZE], _NO_DIFFERENCE)

    where = is_second_ahead.astype(np.int64)
    columns = findings, where, cells, ratio, evidence.adjusted_ratio, adjusted_p, evidence.beyond_size
    shown = np.flatnonzero(differs | everything)
    return Findings(family.is_products, family.tests.take(rows[shown]), *(column[shown] for column in columns))


def _bonferroni(z: Array, n_tests: int) -> Array:
    """The two-sided p, corrected for the number of tests."""
    return np.minimum(1, 2 * n_tests * special.ndtr(-z))


def _margins(cells: Array) -> tuple[Array, Array, Array]:
    """By (test, side): all the baskets, those with the antecedent, and those with the consequent."""
    return cells.sum(1), cells[:, ANTECEDENT] + cells[:, BOTH], cells[:, CONSEQUENT] + cells[:, BOTH]


def _is_too_rare(cells: Array, is_products: bool) -> Array:
    """Whether either side has too few baskets, both as seen and as the other side would lead one to expect."""
    total, antecedent, consequent = _margins(cells)
    seen, independent = (consequent, total) if is_products else (cells[:, BOTH], antecedent * consequent / total)
    expected = independent * quotient(seen, independent)[:, ::-1]  # at the other side's share or lift
    too_rare = np.maximum(seen, expected) < _FEW
    if not is_products:
        too_rare |= np.minimum(np.minimum(antecedent, consequent), total - np.maximum(antecedent, consequent)) < _FEW
    return too_rare[:, 0] | too_rare[:, 1]
