"""A made-up shop in which each of the report's questions has a planted answer."""

import functools
import random
from datetime import date, timedelta

import polars as pl

import basketry as bk

#: Products that are bought together, each with its aisle.
GROUPS = [
    {"PINK REGENCY TEACUP": "Tableware", "CAKE STAND": "Baking"},
    {"LUNCH BAG  BLACK SKULL.": "Bags", "LUNCH BAG RED RETROSPOT": "Bags", "LUNCH BAG PINK POLKADOT": "Bags"},
    {"JUMBO BAG RED RETROSPOT": "Storage", "LUNCH BOX": "Picnic"},
    {"PAPER CHAIN 50'S CHRISTMAS": "Party", "CRÈME CANDLE": "Lights"},
]
LONERS = ["SUN HAT", "HAT BOX", "SIGN FRENCH CHATEAU", "TEA MUG", "全脂牛奶", *(f"PLAIN THING {n}" for n in range(12))]
HOSTILE = [
    "</script><script>document.title='x'</script>",
    "<img src=x onerror=alert(1)>",
    "=cmd|' /C calc'!A0",
    '"q" & $x$ _x0041_',
    "全脂牛奶",
    "<b>bold</b>",
]


def hostile_baskets():
    return [HOSTILE[:3]] * 40 + [HOSTILE[3:]] * 30 + [["plain"]] * 50


@functools.cache
def lines():
    chance, rows = random.Random(0), []
    aisles = {name: aisle for group in GROUPS for name, aisle in group.items()}
    for order in range(3000):
        day, reach = date(2024, 1, 1) + timedelta(days=order * 366 // 3000), chance.choice([0.05, 0.1, 0.3])
        names = [name for name in LONERS if chance.random() < reach]
        for group in GROUPS:
            is_wanted = chance.random() < 0.12
            names += [name for name in group if chance.random() < (0.75 if is_wanted else reach / 8)]
        names += [chance.choice(["GREEN TEA", "COFFEE"])] * (chance.random() < 0.7)
        names += ["SLEDGE"] * (chance.random() < (0.4 if day.month == 12 else 0.01))
        names += ["NEWSPAPER"] * (chance.random() < (0.4 if day.weekday() == 6 else 0.02))
        names += ["POSTAGE"] * ("CAKE STAND" in names) + ["RARE VASE"] * (order == 7)
        customer = f"person{chance.randrange(60)}@example.com"
        rows += [(order, day, customer, name, aisles.get(name, "Sundries")) for name in names]
    table = pl.DataFrame(rows, ["order", "date", "customer", "description", "aisle"], orient="row")
    number = pl.col("description").rank("dense")
    price = 1.1 * pl.when(description="CAKE STAND").then(90).otherwise(number)
    return table.with_columns(sku=number.cast(pl.String).str.zfill(5), price=price, currency=pl.lit("GBP"))


def breakfasts():
    """Toast, butter and one of two spreads sell as a set. The same people buy both spreads, but never at once."""
    chance, rows = random.Random(0), []
    for order in range(3000):
        names = [name for name in LONERS if chance.random() < 0.15]
        if chance.random() < 0.3:
            names += [name for name in ("TOAST", "BUTTER") if chance.random() < 0.9]
            names.append("JAM" if chance.random() < 0.6 else "HONEY")
        customer = chance.randrange(60)
        rows += [(order, customer, name) for name in names]
    return pl.DataFrame(rows, ["order", "customer", "product"], orient="row")


def baskets():
    return bk.read(lines())
