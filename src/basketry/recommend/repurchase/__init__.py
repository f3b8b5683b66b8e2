"""The chance that each customer buys each of their products again."""
