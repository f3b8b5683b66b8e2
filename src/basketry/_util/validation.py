"""Checking the settings that users give."""

import math
import numbers
from typing import Any

from basketry.errors import SettingError


def check_whole(name: str, value: Any, lowest: int = 1, *, required: bool = False) -> None:
    """Check that a setting is a whole number of at least `lowest`, or None where it is not required."""
    if (required or value is not None) and not (
        is_number(value) and isinstance(value, numbers.Integral) and int(value) >= lowest
    ):
        raise SettingError(f"{name} must be a whole number of at least {lowest}, not {value!r}.")


def check_between(name: str, value: Any, lowest: float, highest: float = math.inf) -> None:
    """Check that a setting is a number in a range, its ends included."""
    if not (is_number(value) and lowest <= value <= highest):
        span = f"of at least {lowest}" if highest == math.inf else f"from {lowest} to {highest}"
        raise SettingError(f"{name} must be a number {span}, not {value!r}.")


def is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)
