"""Working out how a table holds its baskets.

One rule governs every guess. Names, types and known formats may decide. A guess from the values that would drop,
join or multiply data must hold for the whole table, and otherwise the user is asked. So the first rows only propose
a schema (`header`, `layout`, `roles`), and `whole_table` and `basket_ids` judge once every row has been read.
"""
