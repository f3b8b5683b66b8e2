"""Write sample_orders.csv, a year of orders in an invented grocery, and its products.csv. All of it is synthetic.

Run `python examples/make_sample.py`. The patterns and habits below are planted. Every other pairing is chance, though
large trips make many of those pairings beat independence.
"""

import csv
import random
from collections import defaultdict
from datetime import date, timedelta
from pathlib import Path

N_ORDERS, N_CUSTOMERS = 1600, 400
#: Most trips are for a few things, and the rest are a week's shopping, with so many times the usual shares.
LARGE_TRIPS, SMALL_SCALE, LARGE_SCALE = 0.2, 0.5, 3.0

#: name: (unit price, share of the baskets that hold it for its own sake)
PRODUCTS = {
    "Milk": (1.20, 0.26), "Bread": (1.60, 0.22), "Eggs": (2.40, 0.15), "Bananas": (1.10, 0.15),
    "Apples": (2.10, 0.11), "Coffee": (5.50, 0.10), "Tea": (3.20, 0.10), "Pasta": (1.30, 0.10),
    "Cheddar": (3.80, 0.08), "Yogurt": (1.70, 0.08), "Chicken": (5.90, 0.08), "Rice": (1.90, 0.07),
    "Butter": (2.60, 0.05), "Potatoes": (1.50, 0.07), "Orange juice": (2.30, 0.06), "Beer": (6.50, 0.07),
    "Red wine": (8.90, 0.06), "Tortilla chips": (1.80, 0.06), "Burgers": (4.40, 0.05), "Chocolate": (1.90, 0.06),
    "Onions": (0.90, 0.06), "Flour": (1.10, 0.06), "Sugar": (1.20, 0.06), "Strawberries": (3.10, 0.05),
    "Scones": (2.20, 0.02), "Jam": (2.40, 0.02), "Tomato sauce": (1.70, 0.02), "Parmesan": (4.20, 0.01),
    "Salsa": (2.10, 0.01), "Burger buns": (1.40, 0.01), "Granola": (3.40, 0.02), "Cream": (1.60, 0.02),
    "Brie": (3.60, 0.02), "Curry paste": (2.50, 0.01), "Olive oil": (6.20, 0.03), "Washing-up liquid": (1.50, 0.04),
}  # fmt: skip

#: With all of these in a basket, this one joins with a chance that is (in the North, in the South).
PATTERNS = [
    (["Tea"], "Scones", (0.5, 0.5)),
    (["Scones"], "Jam", (0.55, 0.55)),
    (["Pasta"], "Tomato sauce", (0.6, 0.6)),
    (["Pasta", "Tomato sauce"], "Parmesan", (0.5, 0.5)),
    (["Tortilla chips"], "Salsa", (0.65, 0.65)),
    (["Burgers"], "Burger buns", (0.75, 0.75)),
    (["Bread"], "Butter", (0.25, 0.25)),
    (["Yogurt"], "Granola", (0.35, 0.35)),
    (["Strawberries"], "Cream", (0.45, 0.45)),
    (["Rice"], "Curry paste", (0.35, 0.35)),
    (["Red wine"], "Brie", (0.02, 0.75)),
    ([], "Beer", (0.12, 0.0)),
]

#: An order with the second of these goes to someone who first bought the first so many days ago, and never the second.
NEXT_PURCHASES, WAIT_DAYS = [("Pasta", "Olive oil"), ("Flour", "Chocolate")], range(5, 41)
#: An order with one of these goes to one of its regulars: the one in its region who has gone longest without it.
REGULARS = {"Coffee": range(0, 20), "Orange juice": range(20, 34), "Bananas": range(34, 60)}
#: The share of such orders that follow a habit. The others stay with a random customer.
HABITUAL = 0.8

AISLES = {
    "Dairy": "Milk, Eggs, Cheddar, Yogurt, Butter, Parmesan, Cream, Brie",
    "Bakery": "Bread, Scones, Burger buns",
    "Produce": "Bananas, Apples, Potatoes, Onions, Strawberries",
    "Drinks": "Coffee, Tea, Orange juice, Beer, Red wine",
    "Meat": "Chicken, Burgers",
    "Snacks": "Tortilla chips, Salsa, Chocolate",
    "Pantry": "Pasta, Rice, Flour, Sugar, Jam, Tomato sauce, Granola, Curry paste, Olive oil",
    "Household": "Washing-up liquid",
}
#: The share of its price that a product costs the shop, by its name or else its aisle. Milk is a loss leader.
COST_SHARES = {
    "Dairy": 0.68, "Bakery": 0.45, "Produce": 0.62, "Drinks": 0.66, "Meat": 0.8, "Snacks": 0.55, "Pantry": 0.6,
    "Household": 0.7, "Milk": 1.05, "Beer": 0.94, "Butter": 0.88,
}  # fmt: skip
SKUS = {name: f"P{number}" for number, name in enumerate(PRODUCTS, 10)}


class Customers:
    """Chooses who buys each basket, which gives customers habits and leaves the baskets as they are."""

    def __init__(self):
        self.chance = random.Random(2025)
        self.first_bought, self.last_bought = defaultdict(dict), defaultdict(dict)  # days, by product and customer

    def buyer(self, basket, day, stranger):
        """A customer of the stranger's region."""
        likely = self.likely_buyers(basket, day) if self.chance.random() < HABITUAL else []
        customer = next((each for each in likely if each % 2 == stranger % 2), stranger)
        for name in basket:
            self.first_bought[name].setdefault(customer, day)
            self.last_bought[name][customer] = day
        return customer

    def likely_buyers(self, basket, day):
        for first, second in NEXT_PURCHASES:
            if second in basket:
                for customer, then in self.first_bought[first].items():
                    if (day - then).days in WAIT_DAYS and customer not in self.first_bought[second]:
                        yield customer
        for name, regulars in REGULARS.items():
            if name in basket:
                last_days = self.last_bought[name]
                yield from sorted(regulars, key=lambda customer: last_days.get(customer, date.min))


def order_lines():
    chance, customers = random.Random(2024), Customers()
    for order in range(N_ORDERS):
        customer, basket = int(chance.random() * N_CUSTOMERS), []
        scale = LARGE_SCALE if chance.random() < LARGE_TRIPS else SMALL_SCALE
        while not basket:
            basket = [name for name, (_, share) in PRODUCTS.items() if chance.random() < share * scale]
        for causes, effect, chances in PATTERNS:
            if effect not in basket and set(causes) <= set(basket) and chance.random() < chances[customer % 2]:
                basket.append(effect)
        day = date(2025, 1, 1) + timedelta(days=order * 365 // N_ORDERS)
        customer = customers.buyer(basket, day, customer)
        for name in basket:
            quantity = 1 + (chance.random() < 0.2)
            region = ("North", "South")[customer % 2]
            yield (
                1001 + order,
                day,
                f"C{customer}",
                region,
                SKUS[name],
                name,
                quantity,
                f"{PRODUCTS[name][0]:.2f}",
            )


if __name__ == "__main__":
    with Path(__file__).with_name("sample_orders.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["order_id", "date", "customer", "region", "sku", "description", "quantity", "unit_price"])
        writer.writerows(order_lines())
    aisle_of = {name: aisle for aisle, names in AISLES.items() for name in names.split(", ")}
    rows = ["sku,aisle,unit_cost"]
    for name, (price, _) in PRODUCTS.items():
        cost = price * COST_SHARES.get(name, COST_SHARES[aisle_of[name]])
        rows.append(f"{SKUS[name]},{aisle_of[name]},{cost:.2f}")
    Path(__file__).with_name("products.csv").write_text("\n".join(rows) + "\n", newline="")
