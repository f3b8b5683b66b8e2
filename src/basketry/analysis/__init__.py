"""Answers to a merchant's questions, built on itemsets and rules. Each starts from `shop.open_shop`."""
