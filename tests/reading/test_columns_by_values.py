"""However the columns of order lines are named, ordered or added to, no reading and no advice is wrong."""

import collections
import datetime
import itertools
import random
import warnings

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import basketry as bk
from basketry.reading.infer.question import UnclearColumns

USUAL = {
    "order": ["Order ID", "Invoice", "Transaction"],
    "customer": ["Customer", "Member ID"],
    "store": ["Store"],
    "date": ["Date", "Order Date"],
    "name": ["Product", "Description"],
    "code": ["SKU", "Item Code"],
    "quantity": ["Qty"],
    "price": ["Price"],
    "category": ["Category"],
}
EXTRAS = ["customer", "store", "date", "quantity", "price", "category", "row", "line", "total", "heat", "till", "noise"]
#: What an order's number starts again with, if anything.
RESTARTS = [None, None, "date", "customer", "store"]


def shop(chance, n_orders, restart):
    """Order lines with many columns. "truth" identifies the orders, whether or not "order" does."""
    n_items = chance.choice([12, 40, 300])
    names = ["".join(letters).title() for letters in itertools.product("bdfgkmp", "aeiou", "lnrst", "aeiou")][:n_items]
    codes, prices = chance.sample(range(1000, 9999), n_items), [chance.randint(50, 2000) / 100 for _ in names]
    popularity = [1 / (rank + 3) for rank in range(n_items)]
    numbers, rows = collections.Counter(), []
    for truth in range(n_orders):
        day = truth * 6 // n_orders
        order = {
            "truth": truth,
            "date": str(datetime.date(2024, 3, 11 + day)),
            "customer": 500 + chance.randrange(max(3, n_orders // 4)),
            "store": f"S{chance.randrange(3)}",
            "till": chance.randrange(1, 5),
            "heat": 60 + day * 7 % 11,
        }
        numbers[order.get(restart)] += 1
        order["order"] = numbers[order.get(restart)] + (0 if restart else 70_000)
        items = dict.fromkeys(chance.choices(range(n_items), popularity, k=chance.randint(1, 6)))
        for line, item in enumerate(items, 1):
            quantity = chance.choice([1, 1, 1, 2, 3])
            own = {"name": names[item], "code": codes[item], "price": prices[item], "category": names[item % 4] + "s"}
            own |= {"quantity": quantity, "total": round(quantity * prices[item], 2), "line": line, "row": len(rows)}
            rows.append(order | own | {"noise": chance.randrange(20, 90)})
    return pl.DataFrame(rows)


def outcome(table):
    """The baskets that the reader gives, by itself or by its advice; None if it only asks."""
    with warnings.catch_warnings(action="error"):
        try:
            return "read", bk.read(table, quantity=False)
        except UnclearColumns as error:
            assert len(str(error)) < 3000
            if (advice := error.question.advice) is None:
                return "asked", None
            return "advised", bk.read(table, basket=advice.basket, item=advice.item, quantity=False)


def is_right(baskets, lines):
    wanted = [sorted(map(sorted, lines.group_by("truth").agg(item)[item].to_list())) for item in ("name", "code")]
    products = baskets.products
    ids = dict(products["item", "id"].rows()) if "id" in products.columns else {}
    by_id = sorted(sorted(ids.get(item, item) for item in basket) for basket in baskets)
    return sorted(baskets) in wanted or by_id in wanted


def disguised(seed, n_orders, restart, order_of_rows, share_named):
    chance = random.Random(seed)
    lines = shop(chance, n_orders, restart)
    if order_of_rows == "shuffled":
        lines = lines.sample(fraction=1, shuffle=True, seed=seed)
    elif order_of_rows == "by customer":
        lines = lines.sort("customer", maintain_order=True)
    items = chance.choice([["name"], ["code"], ["name", "code"]])
    kept = list(dict.fromkeys(["order", restart or "order", *items, *chance.sample(EXTRAS, chance.randrange(9))]))
    chance.shuffle(kept)
    headings = {name: f"Sarake {chr(ord('a') + at)}" for at, name in enumerate(kept)}
    headings |= {name: chance.choice(USUAL[name]) for name in kept if name in USUAL and chance.random() < share_named}
    return lines, lines.select(kept).rename(headings), headings


@settings(max_examples=80)
@example(seed=451110, n_orders=400, restart="customer", order_of_rows="shuffled", share_named=0.5)
@example(seed=573841, n_orders=150, restart="customer", order_of_rows="shuffled", share_named=0.5)
@given(
    seed=st.integers(0, 2**32 - 1),
    n_orders=st.sampled_from([40, 150, 400]),
    restart=st.sampled_from(RESTARTS),
    order_of_rows=st.sampled_from(["by order", "by order", "by customer", "shuffled"]),
    share_named=st.sampled_from([0, 0.5, 1]),
)
def test_no_reading_and_no_advice_is_wrong(seed, n_orders, restart, order_of_rows, share_named):
    lines, table, headings = disguised(seed, n_orders, restart, order_of_rows, share_named)
    how, baskets = outcome(table)
    assert baskets is None or is_right(baskets, lines), (how, headings, baskets.notes[0])


@pytest.mark.parametrize("restart", RESTARTS[1:])
def test_with_no_known_heading_there_is_mostly_advice(restart):
    ways = [outcome(disguised(seed, 150, restart, "by order", 0)[1])[0] for seed in range(10)]
    assert ways.count("advised") >= 8


@pytest.mark.parametrize(
    ("heading", "column"),
    [
        *(("Order", column) for column in ("customer", "store", "heat", "till", "row", "price", "quantity")),
        *(("Product", column) for column in ("customer", "line", "price", "quantity", "date", "store")),
    ],
)
def test_a_misleading_heading_is_refuted(heading, column):
    lines = shop(random.Random(0), 300, None)
    headings = {name: f"Sarake {chr(ord('a') + at)}" for at, name in enumerate(lines.drop("truth").columns)}
    headings |= {"name" if heading == "Order" else "order": "Product" if heading == "Order" else "Order"}
    how, baskets = outcome(lines.drop("truth").rename(headings | {column: heading}))
    assert how == "advised"
    assert is_right(baskets, lines)
