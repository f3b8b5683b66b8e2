"""Order lines as shops export them."""

import collections
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import basketry as bk

SHOP = """InvoiceNo,StockCode,Description,Quantity,UnitPrice,CustomerID,Country
1,A,Mug,2,3.00,17,France
2,B,Mug,1,5.00,,Spain
1,A,mug?,1,3.00,17,France
1,POST,Postage,1,9.00,17,France
2,A,Mug,1,3.00,,Spain
2,C,,0,1.00,,Spain
C3,D,Discount,-1,2.00,18,Spain
,A,Mug,1,3.00,19,Spain
4,,,1,1.00,19,Spain
5,C,,4,0.50,18,Spain
"""


def money(baskets):
    """What was paid, by basket id and item id."""
    orders = baskets.details.to_series().gather(baskets._data.sets.owners())
    items = baskets._data.catalogue.column(baskets._data.sets.ascending().codes, ids=True)
    return dict(zip(zip(orders, items, strict=True), baskets.money, strict=True))


def test_only_purchases_count_and_the_notes_say_so(read_text):
    baskets = read_text(SHOP)
    assert list(baskets) == [["Mug (A)", "Postage"], ["Mug (A)", "Mug (B)"], ["C"]]
    assert baskets._data.catalogue.ids.to_list() == ["C", "A", "B", "POST"]
    assert baskets.customers().tolist() == [0, -1, 1]
    assert money(baskets) == {("1", "A"): 9, ("1", "POST"): 9, ("2", "A"): 3, ("2", "B"): 5, ("5", "C"): 2}
    assert {
        "Left out 1 line with no basket id.",
        "Left out 1 line with no item.",
        "Left out 2 lines with a quantity of zero or less.",
        "Left out 2 orders with no purchase line.",
        "An item counts once in a basket: passed over 1 repeat.",
    } <= set(baskets.notes)


def test_recognition_can_be_turned_off(read_text):
    baskets = read_text(SHOP, quantity=False, price=False, customer=False, label=False)
    assert baskets.labels == ["A", "B", "C", "D", "POST"]
    assert baskets.money is baskets.customers() is baskets.times() is None


def test_exclude_keeps_the_baskets_and_max_size_drops_them(read_text):
    baskets = read_text(SHOP, exclude=["postage", "C", "D"])
    assert list(baskets) == [["Mug (A)"], ["Mug (A)", "Mug (B)"], []]
    assert sum(money(baskets).values()) == 17
    assert money(read_text(SHOP, exclude="POST", max_size=1)) == {("1", "A"): 9, ("5", "C"): 2}
    with pytest.raises(bk.SettingError, match="Did you mean 'Postage'"):
        read_text(SHOP, exclude="Postag")


def test_kept_columns_get_types_and_take_a_baskets_first_value(read_text):
    text = "order,item,total,zip,town\n1,tea,9.5,007,\n1,jam,,007,Oslo\n"
    text += "2,tea,12,010,oslo\n2,jam,12,010,Rome\n3,tea,1,1,Oslo\n"
    baskets = read_text(text, keep=["total", "zip", "town"])
    assert baskets.details.rows() == [("1", 9.5, "007", "Oslo"), ("2", 12, "010", "Oslo"), ("3", 1, "1", "Oslo")]
    assert '"town" differs between the lines of 1 basket; the first is kept.' in baskets.notes


def test_spellings_of_a_kept_value_do_not_differ(read_text):
    baskets = read_text("order,item,region\n1,tea,North\n2,tea,South\n1,jam,north \n", keep="region")
    assert not any("differs" in note for note in baskets.notes)


def test_weights(read_text):
    text = "order,item,n\n1,tea,3\n1,jam,3\n2,tea,0\n3,egg,1\n"
    assert list(read_text(text, weight="n")) == [["jam", "tea"]] * 3 + [["egg"]]
    assert len(read_text("n,items\n3,tea,jam\n2,tea\n", weight="n")) == 5
    assert len(bk.read([["tea"], ["jam"]], weight=[2, 5])) == 7
    for wrong, message in ("-1", "holds -1"), ("1.5", "holds 1.5"), ("", "holds a blank"):
        with pytest.raises(bk.InputError, match=f'"n" of orders.csv {message}'):
            read_text(text.replace("egg,1", f"egg,{wrong}"), weight="n")
    with pytest.raises(bk.InputError, match="differs between the lines of 1 basket"):
        read_text(text.replace("jam,3", "jam,4"), weight="n")


def test_ids_in_order_and_out_of_order_group_alike(write):
    lines = [f"{line // 3},item{line % 7}\n" for line in range(300_000)]
    forward, mixed = (bk.read(write("order,item\n" + "".join(some))) for some in (lines, lines[::2] + lines[1::2]))
    assert len(forward) == 100_000
    assert list(forward) == list(mixed)


@pytest.mark.parametrize(
    "prices",
    [
        ("1234.5", "2"),
        ("1234,5", "2,00"),
        ("1.234,50 €", "2 €"),
        ("$1,234.50", "$2"),
        ("1 234,5", "2"),
        ("1.2345E3", "2"),
    ],
)
def test_spellings_of_numbers(read_text, prices):
    text = "order;item;qty;price\n1;tea;1;{}\n1;jam;2 pcs;{}\n1;egg;(1);0\n1;ham;1-;0\n1;oil;−1;0\n".format(*prices)
    assert money(read_text(text)) == {("1", "tea"): 1234.5, ("1", "jam"): 4}


def test_an_unclear_decimal_mark_is_asked_about_only_for_money(read_text):
    text = "order;item;price\n1;tea;1,250\n"
    baskets = read_text(text)
    with pytest.raises(bk.InputError, match=r'"1,250".*decimal='):
        baskets.money.sum()
    assert read_text(text, decimal=",").money.tolist() == [1.25]
    assert read_text(text, decimal=".").money.tolist() == [1250]


@pytest.mark.parametrize(
    "written",
    [
        "2024-01-31 18:30:00", "2024-01-31T18:30:00.000+01:00", "31/01/2024 18:30", "1/31/24 6:30 PM",
        "31.01.2024 18:30", "31 Jan 2024 18:30", "January 31, 2024 18:30", "2024年1月31日 18:30",
        "20240131 18:30", "1706725800", "45322.7708333",
    ],
)  # fmt: skip
def test_spellings_of_dates(read_text, written):
    baskets = read_text(f"order;item;date\n1;tea;{written}\n2;tea;\n", sep=";")
    assert baskets.times().to_list() == [datetime(2024, 1, 31, 18, 30), None]


def test_a_date_and_a_time_column_go_together(read_text):
    baskets = read_text("Date,Time,Transaction,Item\n2016-10-30,09:58:11,1,Bread\n")
    assert baskets.times().to_list() == [datetime(2016, 10, 30, 9, 58, 11)]


def test_day_or_month_first_is_asked_about_only_for_times(read_text):
    text = "order,item,date\n1,tea,01/02/2024\n"
    baskets = read_text(text)
    assert baskets.details["date"].to_list() == ["01/02/2024"]
    with pytest.raises(bk.InputError, match=r'"01/02/2024".*date_order='):
        baskets.times()
    assert read_text(text, date_order="dmy").times()[0] == datetime(2024, 2, 1)
    assert read_text(text, date_order="mdy").times()[0] == datetime(2024, 1, 2)
    assert read_text(text + "2,tea,13/02/2024\n").times()[0] == datetime(2024, 2, 1)


@given(
    st.lists(
        st.tuples(st.integers(0, 7), st.sampled_from("ab"), st.sampled_from([1, 2, -1, -2, 0]), st.integers(1, 9)),
        min_size=1,
    ),
    st.permutations(range(8)),
)
def test_money_agrees_with_a_walk_through_the_lines(lines, days):
    def customer(order):
        return None if order < 2 else order % 2

    standing = collections.defaultdict(list)
    paid = {(order, item): 0 for order, item, quantity, _ in lines if quantity > 0}
    for order, item, quantity, price in sorted(lines, key=lambda line: days[line[0]]):
        sales = standing[customer(order) if order >= 2 else f"unknown {order}", item, abs(quantity)]
        if quantity > 0:
            sales.append((order, quantity * price))
            paid[order, item] += quantity * price
        elif quantity < 0 and sales:
            undone, amount = sales.pop()
            paid[undone, item] -= amount

    rows = [(*line, customer(line[0]), datetime(2024, 1, 1 + days[line[0]])) for line in lines]
    frame = pl.DataFrame(rows, schema=["order", "item", "quantity", "price", "customer", "date"], orient="row")
    assert money(bk.read(frame)) == paid


def test_online_retail(data_dir):
    baskets = bk.read(data_dir / "shop/online_retail.csv.gz")
    assert baskets.money.max() < 50_000  # the lines of 168,470 and 77,184 were both reversed
    assert baskets.count("85123a") == baskets.count("WHITE HANGING HEART T-LIGHT HOLDER")
    assert any("(2.8% of all) supply 75% of the pairs" in note for note in baskets.notes)
    assert any("that a later line reversed" in note for note in baskets.notes)


def test_a_customer_is_one_whether_or_not_pandas_made_a_float_of_the_id(write):
    files = [
        write("order,item,customer,date\n1,tea,17850,2024-03-01\n2,egg,12,2024-03-01\n", "a.csv"),
        write(
            "order,item,customer,date\n3,jam,17850.0,2024-03-01\n4,oat,,2024-03-02\n5,egg,12.5,2024-03-02\n", "b.csv"
        ),
    ]
    baskets = bk.read(files)
    assert baskets.customers().tolist() == [0, 1, 0, -1, 2]
    assert baskets.column("customer").to_list() == ["17850", "12", "17850", None, "12.5"]
    assert bk.read(files, basket=["customer", "date"])[0] == ["jam", "tea"]
    assert bk.read(files[1]).column("customer")[0] == "17850.0"
