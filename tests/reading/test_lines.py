"""Baskets give their lines back, with quantities and money, however they were read or changed."""

import collections
import pickle

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basketry as bk

AISLES = {"tea": "drinks", "cola": "drinks", "jam": "food", "egg": "food"}
PRICES = {"tea": 3, "cola": 2, "jam": 4, "egg": 1}


@settings(max_examples=40)
@given(
    lines=st.lists(st.tuples(st.integers(0, 5), st.sampled_from(list(AISLES)), st.integers(1, 4)), min_size=1),
    priced=st.booleans(),
)
def test_lines_agree_with_sums_over_the_orders(lines, priced):
    frame = pl.DataFrame(lines, schema=["order", "item", "qty"], orient="row")
    if priced:
        frame = frame.with_columns(price=pl.col("item").replace_strict(PRICES))
    products = pl.DataFrame({"item": list(AISLES), "aisle": list(AISLES.values())})
    baskets = bk.read(frame, products=products, basket="order", item="item", keep="order")

    def check(changed, rename=str):
        totals = collections.defaultdict(lambda: [0, 0])
        for position, order in enumerate(changed.column("order")):
            for _, item, quantity in (line for line in lines if line[0] == order and rename(line[1])):
                totals[position, rename(item)][0] += quantity
                totals[position, rename(item)][1] += quantity * PRICES[item]
        wanted = [(*key, *sums)[: 4 if priced else 3] for key, sums in sorted(totals.items())]
        assert changed.lines().rows() == wanted
        assert changed.lines()["item"].to_list() == [item for basket in changed for item in basket]

    first = lines[0][1]
    check(baskets)
    check(baskets[::-1])
    check(baskets.filter(pl.col("order") > 1))
    check(baskets.at_level("aisle")[::-1], AISLES.get)
    check(baskets.relabel(AISLES), AISLES.get)
    check(baskets.without(first), lambda item: None if item == first else item)


def test_without_quantities_there_are_only_baskets_and_items():
    lines = bk.read([["tea", "jam"], [], ["egg"]], weight=[2, 1, 1]).lines()
    assert lines.to_dict(as_series=False) == {"basket": [0, 0, 1, 1, 3], "item": ["jam", "tea", "jam", "tea", "egg"]}
    assert bk.read(pl.DataFrame({"tea": [1, 0], "jam": [1, 1]})).lines().columns == ["basket", "item"]


def test_quantities_are_parsed_only_when_they_are_asked_for(read_text):
    text = "order;item;qty\n1;tea;1,250\n1;jam;\n"
    baskets = pickle.loads(pickle.dumps(read_text(text)))
    assert list(baskets[:1]) == [["jam", "tea"]]
    with pytest.raises(bk.InputError, match="decimal="):
        baskets.lines()
    assert read_text(text, decimal=",").lines()["quantity"].to_list() == [1, 1.25]


def test_a_reversed_or_cancelled_sale_adds_no_units(read_text):
    text = "order,item,qty,customer,status\n1,tea,900,7,\n1,jam,2,7,\n1,jam,5,7,void\n2,tea,-900,7,\n3,tea,1,7,\n"
    assert read_text(text).lines().rows() == [(0, "jam", 2), (0, "tea", 0), (1, "tea", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "tea x2,jam,tea\n\njam x12,egg x0\ntea,egg\n",
        'order,items\n1,"tea x2, jam, tea"\n2,jam x12\n3,"egg, tea"\n',
        "order,tea,jam,egg\n1,3,1,0\n,,,\n2,0,12,0\n3,1,0,1\nTotal,4,13,1\n",
        "order,tea,jam,egg\n1,2,1,0\n2,0,12,0\n1,1,0,0\n3,1,0,1\n",
    ],
)
def test_quantities_where_a_row_is_a_basket(read_text, small_blocks, text):
    wanted = [(0, "jam", 1), (0, "tea", 3), (1, "jam", 12), (2, "egg", 1), (2, "tea", 1)]
    assert read_text(text).lines().rows() == wanted


def test_counts_keep_their_rows_across_batches(small_blocks):
    counts = pl.DataFrame({"tea": [0, 1, 2, 0, 0, 5, 0], "jam": [3, 0, 0, 0, 4, 1, 2]})
    wanted = [(row, item, counts[item][row]) for row in range(7) for item in ("jam", "tea") if counts[item][row]]
    assert bk.read(counts).lines().rows() == wanted


def test_a_measurement_among_flags_is_no_quantity():
    table = pl.DataFrame({"tea": [1, 0] * 4, "jam": [0, 1] * 4, "age": [34, 51, 34, 20, 67, 45, 29, 30]})
    assert bk.read(table).lines().columns == ["basket", "item"]
