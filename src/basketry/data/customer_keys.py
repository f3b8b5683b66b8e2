"""When two ids are one customer's. The reader and the recommender must agree on that."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

#: A whole number as pandas writes it once its column has a blank.
_WHOLE_AS_FLOAT = r"^([0-9]+)\.0$"


def customer_key(customer: Any) -> str:
    """A customer's id as text. `17850`, `17850.0` and `"17850"` are alike."""
    return re.sub(_WHOLE_AS_FLOAT, r"\1", str(customer).strip())


def customer_keys(texts: pa.Array) -> pa.Array:
    """The `customer_key` of each text."""
    return pc.replace_substring_regex(pc.utf8_trim_whitespace(texts), _WHOLE_AS_FLOAT, r"\1")
