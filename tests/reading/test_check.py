"""A reading that the values refute is refused, is not advised, and gets a warning if the user named it."""

import json
import pickle
import random
import threading
import warnings

import numpy as np
import places
import polars as pl
import pytest

import basketry as bk
from basketry.reading.infer.question import UnclearColumns

DISHES = ["bun", "pie", "rice", "soup", "tea", "jam", "egg", "fig", "ham", "oat"]
_chance = random.Random(0)
BASKETS = [sorted(_chance.sample(DISHES, _chance.randint(1, 4))) for _ in range(60)]


def lines(**columns):
    """Order lines. Each column is a function of the order's number and the dish."""
    return pl.DataFrame(
        [{name: cell(n, dish) for name, cell in columns.items()} for n, basket in enumerate(BASKETS) for dish in basket]
    )


def day(n, _dish):
    return f"2024-03-{10 + n // 10}"


def dish(_n, dish):
    return dish


def number(n, _dish):
    return n


REFUTED = {
    "several customers": lines(Session=lambda n, _: n // 3, Customer=lambda n, _: n % 7, Bong=number, Item=dish),
    "several days": lines(Cart=lambda n, _: n // 20, Date=day, Bong=number, Item=dish),
    "tells apart": lines(Order=lambda n, _: n % 4, Asiakas=lambda n, _: n // 4, Item=dish),
    "lost their last digits": lines(Order=lambda n, _: f"5.{n // 25}E+17", Bong=number, Item=dish),
    "as a spreadsheet rounds": lines(Order=lambda n, _: float(10**18 + n), Bong=number, Item=dish),
    "like a measurement": lines(Ticket=lambda n, _: n % 30 + 0.25, Bong=number, Item=dish),
    "only one item": lines(Order=number, Barcode=lambda *_: "NA", Ruoka=dish),
    "one value for each basket": lines(Order=number, Description=lambda n, _: f"table {n % 9}", Ruoka=dish),
    "numbers the lines": lines(Order=number, Item=lambda n, dish: 10 + 10 * BASKETS[n].index(dish), Ruoka=dish),
    "no two lines share": lines(Transaction=lambda n, dish: f"{n}-{dish}", Bong=number, Item=dish),
}


@pytest.mark.parametrize("reason", REFUTED)
def test_an_inferred_reading_that_fails_is_refused_with_advice_that_passes(reason):
    with pytest.raises(UnclearColumns, match=reason) as refusal:
        bk.read(REFUTED[reason])
    with warnings.catch_warnings(action="error"):
        assert list(bk.read(REFUTED[reason], **refusal.value.question.advice._asdict())) == BASKETS


@pytest.mark.parametrize("reason", list(REFUTED)[:-1])
def test_a_named_reading_that_fails_gets_one_warning(reason):
    table = REFUTED[reason]
    item = "Item" if "Item" in table.columns else table.columns[1]
    with pytest.warns(UserWarning, match=f"looks wrong: .*{reason}") as caught:
        bk.mine_itemsets(bk.read(table, basket=table.columns[0], item=item), min_count=50)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_dozen_baskets_in_thousands_of_lines_are_refused():
    table = pl.DataFrame({"Order": np.arange(30_000) // 2500, "Item": np.arange(30_000)})
    with pytest.raises(bk.InputError, match="only 12 baskets of 30,000 lines"):
        bk.read(table)


def test_baskets_of_one_item_over_and_over_are_refused():
    table = lines(Order=lambda n, _: n // 20, Item=dish)
    with pytest.raises(bk.InputError, match='% of the lines repeat a value of "Item"'):
        bk.read(table)


@pytest.mark.parametrize(
    "table",
    [
        pytest.param(lines(Order=number, Date=lambda n, d: day(n + (n == 9 and d > "f"), d), Item=dish), id="midnight"),
        pytest.param(lines(Order=number, Shop=lambda _, dish: len(dish), Item=dish), id="a marketplace"),
        pytest.param(
            lines(Order=number, Toimitus=lambda n, d: day(n + 9 * ord(d[0]) % 50, d), Item=dish), id="shipped"
        ),
        pytest.param(lines(Order=number, Osasto=lambda _, d: d[0], Item=dish).sort("Osasto"), id="sorted by aisle"),
        pytest.param(lines(Order=number, SKU=lambda _, d: "N/A" if d != "tea" else "T", Item=dish), id="few codes"),
        pytest.param(
            pl.concat([lines(Order=number, Customer=number, Item=dish)] * 3).sort("Order"), id="a line for each unit"
        ),
    ],
)
def test_a_right_reading_passes(table):
    with warnings.catch_warnings(action="error"):
        assert sorted(bk.read(table)) == sorted(BASKETS)


def test_a_basket_for_each_customer_can_be_meant():
    table = lines(Customer=lambda n, _: n % 25, Date=day, Item=dish)
    with pytest.warns(UserWarning, match='basket=\\["Date", "Customer"\\].*time=False'):
        bk.read(table, basket="Customer")
    with warnings.catch_warnings(action="error"):
        assert len(bk.read(table, basket="Customer", time=False)) == 25


@pytest.mark.parametrize("headings", [("Store", "Order", "Item"), ("Myymälä", "Kuitti", "Tuote")])
def test_ids_that_start_again_far_down_the_file(write, headings):
    rows = (f"S{n // 6000},{n % 6000},{dish}\n" for n in range(12_000) for dish in BASKETS[n * n % 59])
    path = write(",".join(headings) + "\n" + "".join(rows))
    with pytest.raises(UnclearColumns) as refusal:
        bk.read(path)
    assert refusal.value.question.advice == (list(headings[:2]), headings[2])


def test_a_measurement_of_the_day_is_not_advised():
    table = lines(Date=day, Time=lambda n, _: f"10:0{n % 10}:00", Item=dish, Temp=lambda n, _: 60.0 + n // 10 % 4)
    with pytest.raises(bk.InputError, match=r'basket=\["Date", "Time"\], item="Item"'):
        bk.read(table)
    with pytest.raises(bk.InputError, match="name the columns, basket= and item="):
        bk.read(table.drop("Time"))


def test_blank_rows_inside_orders_do_not_stop_the_advice(read_text):
    rows = lines(Kuitti=number, Tuote=dish).write_csv().splitlines()
    with pytest.raises(bk.InputError, match='basket="Kuitti", item="Tuote"'):
        read_text("".join(row + ("\n  \n" if at % 9 == 8 else "\n") for at, row in enumerate(rows)))


def test_totals_by_item_are_no_baskets(read_text):
    with pytest.raises(bk.InputError, match="totals by item"):
        read_text(",product\ntea,31\njam,27\negg,12\nfig,12\n")


@pytest.mark.parametrize(("start", "n_customers"), [("{customer} {step} ", 3), ("T{step} ", 0), ("", 0)])
def test_the_number_of_items_before_them_is_no_item(write, start, n_customers):
    rows = [[DISHES.index(dish) + 100 for dish in basket] for basket in BASKETS]
    starts = (start.format(customer=n // 20, step=n) for n in range(len(rows)))
    text = "".join(f"{first}{len(row)} {' '.join(map(str, row))}\n" for first, row in zip(starts, rows, strict=True))
    baskets = bk.read(write(text.replace(" ", "," if "T" in start else " "), "events.txt"))
    assert list(baskets) == [sorted(map(str, row)) for row in rows]
    assert (0 if baskets.customers() is None else baskets.customers().max() + 1) == n_customers


def test_the_error_shows_the_columns():
    with pytest.raises(bk.InputError) as refusal:
        bk.read(lines(Kuitti=number, Tuote=dish))
    shown = list(map(str.split, str(pickle.loads(pickle.dumps(refusal.value))).splitlines()))
    assert ['"Kuitti"', "60", '"0",', '"1"'] in shown
    assert ['"Tuote"', "10", f'"{BASKETS[0][0]}",', f'"{BASKETS[0][1]}"'] in shown


@pytest.mark.parametrize("letter", ["w", "\x1b", "牛"])
def test_the_error_is_short_for_any_file(write, letter):
    long = letter * 500
    records = [{f"{long}{at}": f"{n}{long}" for at in range(300)} | {"data": {"a": [long] * 99}} for n in range(9)]
    with pytest.raises(bk.InputError) as refusal:
        bk.read(write("\n".join(map(json.dumps, records)), "x" * 200 + ".jsonl"))
    assert len(str(refusal.value)) < 3000
    assert str(refusal.value).replace("\n", "").isprintable()


def test_one_job_starts_no_thread_to_read(monkeypatch):
    table = pl.DataFrame({"order": np.arange(600_000) // 2, "item": np.arange(600_000) % 7})
    sources = [table, table.group_by("order").agg("item")]
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("A thread was started."))
    for source in sources:
        assert bk.count_itemsets(source, 0.2, n_jobs=1) == 7


@pytest.mark.skipif(not places.FIELD.exists(), reason="the data from the field is absent")
@pytest.mark.parametrize(
    ("name", "n_baskets", "n_items", "money"),
    [
        ("amazon_quote.txt", 2, 2, 13),
        ("empty_barcode.csv", 6, 5, None),
        ("odoo_discount.csv", 6, 5, 665),
        ("order_number_per_customer.csv", 6, 5, None),
        ("shopify_refunded.csv", 1, 2, 7),
        ("shopify_shared_sku.csv", 5, 2, 150),
        ("spade_events_numbers.txt", 8, 5, None),
        ("square_blank_sku.csv", 6, 5, 50),
        ("square_sizes.csv", 4, 6, 25),
        ("toast_rounded_ids.csv", 6, 5, 50),
        ("weather_as_basket.csv", 18, 5, None),
        ("woo_refund.csv", 3, 3, None),
    ],
)
def test_files_that_were_read_wrongly(name, n_baskets, n_items, money):
    try:
        baskets = bk.read(places.FIELD / "traps" / name)
    except UnclearColumns as error:
        baskets = bk.read(places.FIELD / "traps" / name, **error.question.advice._asdict())
    assert (len(baskets), len(baskets.labels)) == (n_baskets, n_items)
    assert (None if baskets.money is None else baskets.money.sum()) == money
