"""The options of `read`, checked once."""

from collections.abc import Mapping
from numbers import Integral
from types import SimpleNamespace
from typing import Any

from basketry._util.display import listed
from basketry.data.catalogue import one_or_many
from basketry.errors import SettingError

LAYOUTS = ("lists", "lines", "onehot", "table")
#: The options that name columns.
ROLES = ("basket", "item", "label", "quantity", "price", "amount", "cost", "time", "customer", "keep", "weight")
#: Those of them that only order lines have.
LINE_ROLES = ("label", "quantity", "price", "amount", "cost")

_CHOICES = {"layout": LAYOUTS, "decimal": (".", ","), "date_order": ("dmy", "mdy", "ymd")}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


class ReadOptions(SimpleNamespace):
    """An attribute for each keyword argument of `read`, which declares and describes them.

    `needs` says which columns of order lines the caller uses, so that the others are passed over. With `keep_rows`,
    no row that is a basket is joined to another or left out. `on_read` is called with a table's schema once it is read.
    `n_threads` is the most threads to read on. With `as_sequences`, the text formats of sequences are recognised.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"keep_rows": None, "as_sequences": None, "on_read": None, "n_threads": None} | options)
        self.is_tidy_given = False  # Once a table is open, `tidy` also holds its default.
        self.product_table: Any = None  # `products`, once it has been read
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) is not None and value not in choices:
                raise SettingError(f"{name} must be one of {listed(choices)}, not {value!r}.")
        if self.max_size is not None and not (isinstance(self.max_size, Integral) and int(self.max_size) >= 1):
            raise SettingError(f"max_size must be a whole number of items, 1 or more, not {self.max_size!r}.")
        if self.tidy not in (None, True, False):
            raise SettingError(f"tidy must be True or False, not {self.tidy!r}.")
        if self.columns("price") and self.columns("amount"):
            raise SettingError("Pass either price=, the price of one unit, or amount=, the total of a line.")
        self.layout: Any
        if for_tables := [name for name in ("bins", "missing") if getattr(self, name) is not None]:
            if self.layout not in (None, "table"):
                raise SettingError(f'{for_tables[0]}= goes with layout="table", not with layout="{self.layout}".')
            self.layout = "table"
        self.sep: Any
        if self.sep is not None:
            self.sep = _SEPARATOR_NAMES.get(self.sep, self.sep)
            if len(self.sep) != 1 or not self.sep.isascii() or self.sep in '"\r\n\0':
                raise SettingError(f'sep must be one ASCII character, "tab" or "space", not {self.sep!r}.')
        if self.encoding is not None:
            try:
                "".encode(self.encoding)  # This also refuses codecs that are not for text, such as "hex".
            except (LookupError, TypeError, ValueError):
                raise SettingError(f'Unknown encoding {self.encoding!r}. Try a name like "cp1250".') from None

    def blank(self) -> "ReadOptions":
        """Options with nothing given."""
        return ReadOptions(**dict.fromkeys(vars(self)))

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

    def by_column(self, setting: str) -> dict[Any, Any]:
        """What `bins` or `missing` says of each column. None stands for all that it does not name."""
        given = getattr(self, setting)
        pairs = given.items() if isinstance(given, Mapping) else [(None, given)]
        return {column: value for column, value in pairs if value is not None}

    def all_columns(self) -> list[Any]:
        return [column for role in ROLES for column in self.columns(role)]
