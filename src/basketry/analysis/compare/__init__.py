"""What differs between segments or periods.

`segments` divides the baskets into sides, and `candidates` chooses the products and rules to test. `contrasts` tests
them with the arithmetic of `statistics`, and allows for `customers` and `days`, which are both `clusters` of baskets.
`findings` words the evidence, and `differences` makes the table.
"""

from basketry.analysis.compare.differences import compare

__all__ = ["compare"]
