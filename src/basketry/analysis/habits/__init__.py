"""Customers over time: what they go on to buy, and what they will buy again."""
