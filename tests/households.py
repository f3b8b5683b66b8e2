"""Made-up customers over time, as rows of (customer, day, item), and naive twins of what is asked about them."""

import random
from collections import defaultdict
from datetime import date, timedelta

import polars as pl
from hypothesis import strategies as st

import basketry as bk

OPENING = date(2024, 1, 1)

small_histories = st.lists(
    st.tuples(st.integers(0, 5), st.integers(0, 40), st.sampled_from("abcd")), min_size=1, max_size=80
)


def frame(rows):
    lines = [(f"{who} {day}", f"c{who}", OPENING + timedelta(day), item) for who, day, item in rows]
    return pl.DataFrame(lines, ["order_id", "customer", "date", "item"], orient="row")


def read(rows, **options):
    return bk.read(frame(rows), basket="order_id", item="item", customer="customer", time="date", **options)


def strollers(seed, n_customers=400, n_days=365, n_items=150):
    """Customers who come about every ten days, and buy a few things at random."""
    chance, items = random.Random(seed), [f"item {number}" for number in range(n_items)]
    return [
        (who, day, item)
        for who in range(n_customers)
        for day in chance.sample(range(n_days), n_days // 10)
        for item in chance.sample(items, chance.randint(1, 4))
    ]


def then(first, second, customers, starts, share=0.5, waits=(10, 30), last_day=364):
    """Each customer buys `first` on one of the days `starts`. An exact share go on to `second`, if the data lasts."""
    chance, rows = random.Random(0), []
    for number, who in enumerate(customers):
        day = chance.choice(starts)
        rows.append((who, day, first))
        if int((number + 1) * share) > int(number * share):
            rows.append((who, day + chance.randint(*waits), second))
    return [row for row in rows if row[1] <= last_day]


def days_bought(rows):
    """{(customer, item): ascending days}"""
    days = defaultdict(set)
    for who, day, item in rows:
        days[who, item].add(day)
    return {key: sorted(each) for key, each in days.items()}


def kaplan_meier(waits):
    """The share that comes to the event, and the wait by which half of those have, from (wait, happened) pairs."""
    curve, waiting = {}, 1
    for day in sorted({wait for wait, happened in waits if happened}):
        waiting *= 1 - waits.count((day, True)) / sum(wait >= day for wait, _ in waits)
        curve[day] = 1 - waiting
    return 1 - waiting, next((day for day, share in curve.items() if share >= (1 - waiting) / 2 - 1e-9), None)
