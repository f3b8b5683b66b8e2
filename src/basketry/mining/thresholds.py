"""How often an itemset must occur: a support, a count, or a number of results wanted."""

import math
from dataclasses import dataclass

from basketry._util.validation import check_whole, is_number
from basketry.errors import SettingError

DEFAULT_TOP = 1000
#: Fewer baskets than this cannot make a pair significant among thousands of others.
_MIN_COUNT = 5
#: A pair in fewer than one basket in 15,000 is not worth a merchant's time, however sure it is.
_LEAST_SHARE = 1 / 15_000


@dataclass(frozen=True)
class Threshold:
    """How often an itemset must occur, as the caller put it."""

    min_support: float | None = None
    min_count: int | None = None
    top: int | None = None
    unit: str = "baskets"  # what is counted

    def __post_init__(self) -> None:
        if self.min_support is not None and self.min_count is not None:
            raise SettingError(
                f"Give min_support (a share of the {self.unit}) or min_count (a number of them), not both."
            )
        support = self.min_support
        if support is not None and not (is_number(support) and 0 < support <= 1):
            message = f"min_support must be a share above 0 and at most 1, not {support!r}."
            if is_number(support) and 1 < support < math.inf:
                message += f" For a number of {self.unit}, use min_count={math.ceil(support)}"
                message += f"; for {support:g}%, use min_support={support / 100:g}." if support <= 100 else "."
            raise SettingError(message)
        if is_number(self.min_count) and 0 < self.min_count < 1:  # type: ignore[operator]
            raise SettingError(
                f"min_count is a number of {self.unit}, not a share such as min_support={self.min_count}."
            )
        check_whole("min_count", self.min_count)
        check_whole("top", self.top)

    @property
    def is_fixed(self) -> bool:
        """Whether a support or a count was given."""
        return self.min_support is not None or self.min_count is not None

    @property
    def wanted(self) -> int | None:
        """How many results should choose the threshold, if it is to be chosen."""
        return DEFAULT_TOP if self.top is None and not self.is_fixed else self.top

    def count(self, n_baskets: int, default: int = 1) -> int:
        """The count that was asked for."""
        if self.min_support is not None:
            return count_for_support(self.min_support, n_baskets)
        return default if self.min_count is None else int(self.min_count)


def count_for_support(min_support: float, n_baskets: int) -> int:
    """The smallest count c with `c / n_baskets >= min_support`. Rounding the product up can be one too high."""
    count = max(1, math.floor(float(min_support) * n_baskets) - 1)
    while count < n_baskets and count / n_baskets < min_support:
        count += 1
    return count


def least_count(n_baskets: int) -> int:
    """The number of baskets below which a pair can be neither told from chance nor worth acting on."""
    return max(_MIN_COUNT, round(n_baskets * _LEAST_SHARE))
