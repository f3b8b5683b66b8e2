"""Itemsets and rules as plain records, and the functions over them: measures, tests, order, matching and unions."""
