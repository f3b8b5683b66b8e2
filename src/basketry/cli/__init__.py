"""The `basketry` command. Commands import what they need when they run, so `--help` loads no Numba."""

import contextlib
import dataclasses
import inspect
import os
import sys
import warnings
from collections.abc import Callable, Sequence

from cyclopts import App, Parameter

import basketry
from basketry.cli import analysis, compare, habits, mining, recommend, sequences, valuable
from basketry.cli.terminal import FLAG_NAMES, as_flags, tell
from basketry.errors import BasketryError

app = App(
    name="basketry",
    help="Find what is bought together. On a terminal a command shows the best rows; piped, it prints CSV.",
    version=basketry.__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
_COMMANDS: list[Callable[..., None]] = [
    mining.itemsets,
    mining.rules,
    sequences.sequences,
    valuable.valuable,
    mining.inspect,
    mining.tree,
    recommend.fit,
    recommend.recommend,
    recommend.evaluate,
    recommend.bought_together,
    habits.bought_next,
    recommend.repurchases,
    analysis.bundles,
    analysis.themes,
    analysis.substitutes,
    compare.compare,
    analysis.report,
]
for order, command in enumerate(_COMMANDS):
    app.command(command, sort_key=order)
    for parameter in inspect.signature(command).parameters.values():
        is_group = dataclasses.is_dataclass(parameter.default)
        FLAG_NAMES.update(vars(parameter.default) if is_group else [parameter.name])


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. An expected failure ends in one message and a status, with no traceback."""
    with contextlib.suppress(AttributeError):
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {as_flags(str(message))}")
            app(arguments)
        sys.stdout.flush()
    except BasketryError as error:
        _fail(as_flags(str(error)), 1)
    except MemoryError:
        _fail("The machine is out of memory. Raise the threshold, or lower --max-memory to be told one that fits.", 1)
    except OSError as error:
        # What is still buffered for standard output would fail again as Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):
            sys.exit(141)
        _fail(str(error), 1)
    except KeyboardInterrupt:
        os._exit(130)  # Any draft of a file is gone by now, and a usual exit would wait for other threads.


def _fail(message: str, status: int) -> None:
    tell(f"Error: {message}")
    sys.exit(status)
