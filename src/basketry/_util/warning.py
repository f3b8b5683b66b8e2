"""Warnings that point at the user's own line."""

import inspect
import warnings


def warn(message: str) -> None:
    """Warn in the name of the nearest call from outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "basketry":
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)
