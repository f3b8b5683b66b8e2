"""The options of `read`, checked once."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

from basketry.catalogue import one_or_many
from basketry.display import listed
from basketry.errors import SettingError

LAYOUTS = ("lists", "lines", "onehot", "table")
#: The options that name columns.
ROLES = ("basket", "item", "label", "quantity", "price", "time", "customer", "keep", "weight")

_CHOICES = {"layout": LAYOUTS, "decimal": (".", ","), "date_order": ("dmy", "mdy", "ymd")}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass
class Options:
    """The keyword arguments of `read`, which describes them."""

    layout: str | None = None
    basket: Any = None
    item: Any = None
    label: Any = None
    quantity: Any = None
    price: Any = None
    time: Any = None
    customer: Any = None
    keep: Any = None
    weight: Any = None
    exclude: Any = None
    max_size: int | None = None
    tidy: bool | None = None
    encoding: str | None = None
    sep: str | None = None
    sheet: Any = None
    decimal: str | None = None
    date_order: str | None = None
    items_only: bool | None = None  # whether to pass over the columns of order lines that mining does not need

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) is not None and value not in choices:
                raise SettingError(f"{name} must be one of {listed(choices)}, not {value!r}.")
        if self.max_size is not None and not (isinstance(self.max_size, Integral) and self.max_size >= 1):
            raise SettingError(f"max_size must be a whole number of items, 1 or more, not {self.max_size!r}.")
        if self.tidy not in (None, True, False):
            raise SettingError(f"tidy must be True or False, not {self.tidy!r}.")
        if self.sep is not None:
            self.sep = _SEPARATOR_NAMES.get(self.sep, self.sep)
            if len(self.sep) != 1 or not self.sep.isascii() or self.sep in '"\r\n\0':
                raise SettingError(f'sep must be one ASCII character, "tab" or "space", not {self.sep!r}.')
        if self.encoding is not None:
            try:
                "".encode(self.encoding)  # This also refuses codecs that are not for text, such as "hex".
            except (LookupError, TypeError, ValueError):
                raise SettingError(f'Unknown encoding {self.encoding!r}. Try a name like "cp1250".') from None

    @property
    def counts(self) -> Any:
        """The weights themselves, where `weight` is a number for each row and not the name of a column."""
        return self.weight if hasattr(self.weight, "__len__") and not isinstance(self.weight, str) else None

    def columns(self, role: str) -> list[Any]:
        """The names or positions given for a role."""
        given = getattr(self, role)
        if given is None or given is False or (role == "weight" and self.counts is not None):
            return []
        return one_or_many(given)

    def all_columns(self) -> list[Any]:
        return [column for role in ROLES for column in self.columns(role)]
