"""Working out how a table holds its baskets.

Names decide, values check, and people choose. The headings and first rows only propose a schema (`header`, `layout`,
`roles`). Once every row has been read, `check`, `whole_table` and `basket_ids` judge it. If it fails, the user
is asked.
"""
