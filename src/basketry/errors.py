"""The errors that Basketry raises on purpose."""


class BasketryError(Exception):
    """The base of every error that Basketry raises on purpose."""


class SettingError(BasketryError, ValueError):
    """An argument is out of range, or contradicts another."""


class InputError(BasketryError, ValueError):
    """Data cannot be read, or could be read in more than one way."""


class OutputError(BasketryError):
    """A file cannot be written."""


class TooManyResults(BasketryError):
    """A result would take more memory than `max_memory` allows."""
