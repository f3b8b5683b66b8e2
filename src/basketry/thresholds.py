"""Checking the settings of a search, and turning a support into a count."""

import functools
import math
import numbers
import re
from dataclasses import dataclass
from typing import Any

import psutil

from basketry.errors import SettingError

DEFAULT_TOP = 1000


@dataclass(frozen=True)
class Threshold:
    """How often an itemset must occur, as the caller put it."""

    min_support: float | None = None
    min_count: int | None = None
    top: int | None = None

    def __post_init__(self) -> None:
        if self.min_support is not None and self.min_count is not None:
            raise SettingError("Give min_support (a share of the baskets) or min_count (a number of them), not both.")
        support = self.min_support
        if support is not None and not (_is_number(support) and 0 < support <= 1):
            message = f"min_support must be a share above 0 and at most 1, not {support!r}."
            if _is_number(support) and 1 < support < math.inf:
                message += f" For a number of baskets, use min_count={math.ceil(support)}"
                message += f"; for {support:g}%, use min_support={support / 100:g}." if support <= 100 else "."
            raise SettingError(message)
        if _is_number(self.min_count) and 0 < self.min_count < 1:  # type: ignore[operator]
            raise SettingError(f"min_count is a number of baskets, not a share such as min_support={self.min_count}.")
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


def check_whole(name: str, value: Any, lowest: int = 1, *, required: bool = False) -> None:
    """Check that a setting is a whole number of at least `lowest`, or None where it is not required."""
    if (required or value is not None) and not (
        _is_number(value) and isinstance(value, numbers.Integral) and int(value) >= lowest
    ):
        raise SettingError(f"{name} must be a whole number of at least {lowest}, not {value!r}.")


def check_between(name: str, value: Any, lowest: float, highest: float = math.inf) -> None:
    """Check that a setting is a number in a range, its ends included."""
    if not (_is_number(value) and lowest <= value <= highest):
        span = f"of at least {lowest}" if highest == math.inf else f"from {lowest} to {highest}"
        raise SettingError(f"{name} must be a number {span}, not {value!r}.")


def memory_limit(max_memory: int | float | str | None) -> float:
    """`max_memory` in bytes: a number, a text such as "500 MB", or by default 4 GB or half the machine's."""
    if max_memory is None:
        return _default_memory_limit()
    size = re.fullmatch(r"\s*(\d+\.?\d*(?:e\+?\d+)?)\s*(?:([kmgt])(i)?)?b?\s*", str(max_memory).lower())
    if size is None or float(size[1]) == 0:
        raise SettingError(f'max_memory must be a number of bytes or a size such as "2 GB", not {max_memory!r}.')
    return float(size[1]) * (1024 if size[3] else 1000) ** " kmgt".index(size[2] or " ")


@functools.cache
def _default_memory_limit() -> float:
    return min(4e9, psutil.virtual_memory().total / 2)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)
