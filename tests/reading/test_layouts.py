"""Layouts and headers are recognised where they are clear, and asked about where they are not."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest

import basketry as bk

BASKETS = [["jam", "tea"], ["tea"], ["egg", "jam", "tea"]]

CLEAR = {
    "lists": "tea,jam\ntea\njam,egg,tea\n",
    "padded lists": "tea,jam,\ntea,,\n,,\njam,egg,tea\n",
    "numbered header": "Item 1,Item 2,Item 3\ntea,jam\ntea\njam,egg,tea\n",
    "sizes and numbered header": "Item(s),Item 1,Item 2,Item 3\n2,tea,jam,\n1,tea,,\n3,jam,egg,tea\n",
    "pandas header": ",0,1,2\n0,tea,jam,\n1,tea,,\n2,jam,egg,tea\n",
    "one heading": "Products\ntea,jam\ntea\njam,egg,tea\n",
    "ids and ragged rows": "TID,Items\nT1,tea,jam\nT2,tea\nT3,jam,egg,tea\n",
    "a basket in a cell": 'id,items\n1,"tea, jam"\n2,tea\n3,"jam, egg, tea"\n',
    "a Python list in a cell": "order,items\n1,\"['tea', 'jam']\"\n2,['tea']\n3,\"['jam', 'egg', 'tea']\"\n",
    "quoted rows": '"tea,jam"\n"tea"\n"jam,egg,tea"\n',
    "lines": "InvoiceNo,Description\nA,tea\nB,tea\nC,jam\nA,jam\nC,egg\nC,tea\n",
    "lines with a row id": "id,transaction,item\n1,1,tea\n2,1,jam\n3,2,tea\n4,3,egg\n5,3,jam\n6,3,tea\n",
    "booleans": ",tea,jam,egg\n0,TRUE,TRUE,FALSE\n1,TRUE,FALSE,FALSE\n2,TRUE,TRUE,TRUE\n",
    "counts with ids": "Receipt,tea,jam,egg\n7,2,1,0\n8,1,0,0\n9,1,5,1\nTotal,4,6,1\n",
    "flags with names": "who,tea,jam,egg\nAnn,y,y,n\nBo,y,n,n\nCy,y,y,y\n",
    "crosses": "tea,jam,egg\nx,x,\nx,,\nx,x,x\n",
    "counts and a blank column": "tea,jam,egg,\n2,1,0,\n1,0,0,\n1,5,1,\n",
}
UNCLEAR = {
    "unknown names": "visit,thing\n1,tea\n1,jam\n2,tea\n",
    "lines without a header": "1,tea\n1,jam\n2,tea\n3,egg\n3,jam\n",
    "two order columns": "order_id,invoice_no,item\n1,5,tea\n1,5,jam\n",
    "two item columns": "order,product,description\n1,tea,hot\n1,jam,sweet\n",
    "line numbers": "order,item_no,product\n" + "".join(f"{n // 2},{n % 2},p{n}\n" for n in range(12)),
    "no order column": "Member_number,Date,itemDescription\n1,2024-01-01,tea\n1,2024-01-01,jam\n",
    "categories": "colour,size\nred,small\nblue,small\nred,large\n",
    "numbers under unknown names": "u,v\n1,5\n1,6\n2,5\n",
}


@pytest.mark.parametrize("case", CLEAR)
def test_a_clear_layout_needs_no_option(read_text, case):
    assert list(read_text(CLEAR[case])) == BASKETS


@pytest.mark.parametrize("case", UNCLEAR)
def test_an_unclear_layout_shows_the_columns_and_the_options(read_text, case):
    with pytest.raises(bk.InputError, match=r"(?s)orders.csv.*Its columns.*basket=.*item=.*layout="):
        read_text(UNCLEAR[case])


def test_the_options_settle_it(read_text):
    wanted = [["jam", "tea"], ["tea"]]
    assert list(read_text(UNCLEAR["unknown names"], basket="VISIT", item="thing")) == wanted
    assert list(read_text(UNCLEAR["unknown names"], basket=0, item=1)) == wanted
    assert list(read_text(UNCLEAR["lines without a header"], basket="column_1", item="column_2"))[:2] == wanted
    assert list(read_text(UNCLEAR["no order column"], basket=["Member_number", "Date"])) == wanted[:1]
    assert next(iter(read_text(UNCLEAR["categories"], layout="table"))) == ["colour=red", "size=small"]
    assert len(read_text(UNCLEAR["categories"], layout="lists")) == 4


@pytest.mark.parametrize(
    "text",
    [
        "date,jam\ndate\njam,tea\n",
        "item1,item2\nitem2,item1\nitem1\n",
        "a,b\nc,d\n",
        "x,y\ny\nx,y\n",
        "1,2,3\n2,3\n1,3\n",
    ],
)
def test_a_first_basket_is_never_taken_for_a_header(read_text, text):
    assert list(read_text(text)) == [sorted(line.split(",")) for line in text.splitlines()]


def test_a_first_row_that_may_be_a_title_gets_a_note(read_text):
    baskets = read_text("Weekly report\n" + CLEAR["lists"] * 2)
    assert len(baskets) == 7
    assert any('"Weekly report"' in note for note in baskets.notes)


def test_spaces_separate_only_where_that_is_clear(write):
    assert list(bk.read(write("1 2\n\n2\n", "x.txt"))) == [["1", "2"], ["2"]]
    assert list(bk.read(write("green tea\njam\n", "x.csv"))) == [["green tea"], ["jam"]]
    with pytest.raises(bk.InputError, match='sep="space"'):
        bk.read(write("green tea\njam\n", "x.txt"))


def test_which_empty_baskets_count(read_text):
    assert len(bk.read([["tea"], []])) == 2
    assert len(read_text("tea,jam\n1,0\n0,0\n,\n\n")) == 2
    assert len(bk.read(pl.DataFrame({"tea": [True, False]}))) == 2
    assert len(read_text("tea,jam\n\n,\ntea\n")) == 2


def test_the_index_of_a_onehot_frame_is_no_item():
    lines = pd.DataFrame({"Invoice": [5, 5, 6], "Name": ["tea", "jam", "tea"], "Quantity": [2, 1, 1]})
    unstacked = lines.groupby(["Invoice", "Name"]).sum().unstack()
    for frame in (unstacked, unstacked["Quantity"].fillna(0), unstacked["Quantity"].reset_index()):
        baskets = bk.read(frame)
        assert list(baskets) == BASKETS[:2]
        assert baskets.details["Invoice"].to_list() == [5, 6]


def test_a_matrix_of_numbers_is_counts_or_labels_as_told():
    matrix = np.array([[2, 0], [1, 3]])
    with pytest.raises(bk.InputError, match="layout="):
        bk.read(matrix)
    assert list(bk.read(matrix, layout="onehot")) == [[0], [0, 1]]
    assert list(bk.read(matrix, layout="lists")) == [[0, 2], [1, 3]]


def test_measurements_may_be_set_aside_or_binned_beforehand():
    frame = pd.DataFrame({"colour": ["red", None, "red"], "doors": [2, 4, 2], "mass": [1.25, 2.5, 1.5]})
    assert list(bk.read(frame, layout="table", keep="mass"))[:2] == [["colour=red", "doors=2"], ["doors=4"]]
    binned = frame.assign(mass=pd.cut(frame["mass"], [1, 2, 3]))
    assert bk.read(binned, layout="table").count("mass=(1, 2]") == 2


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ([[70001, 5_000_000_000], [-1]], [-1, 70001, 5_000_000_000]),
        ([[1.0, float("nan")], [2.0, 1.0], [np.int32(2), None]], [1, 2]),
        ([[1.5, 2]], [1.5, 2.0]),
        ([["tea", float("nan"), pd.NA, ""], ["NA", None], ["a\0b"]], ["NA", "a\0b", "tea"]),
        ([[1], [2], [1], ["tea"]], ["1", "2", "tea"]),
        ([[2**70, 2**70 + 1]], [str(2**70), str(2**70 + 1)]),
        ([[("size", 4)]], ["('size', 4)"]),
    ],
)
def test_labels_keep_their_type_where_they_have_one(small_blocks, rows, labels):
    found = bk.read(rows).labels
    assert (found, list(map(type, found))) == (labels, list(map(type, labels)))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (["tea", "jam"], "Baskets are lists of items, not strings"),
        ([["tea"], "jam"], "the str 'jam'"),
        (pd.Series(["tea", "jam"]), "Cannot tell"),
        ([1, 2], "the int 1"),
        ([[["tea"]]], "single label"),
        ([[1], [2], ["1"]], "1 and '1' look alike"),
        ({"a": ["tea"]}, "dict"),
        (None, "NoneType"),
    ],
)
def test_what_is_not_baskets_is_refused(small_blocks, source, message):
    with pytest.raises(bk.InputError, match=message):
        bk.read(source)


def test_the_callers_data_is_left_alone():
    rows = [["tea", "tea", float("nan")], ["jam"]]
    bk.read(rows)
    assert list(map(len, rows)) == [3, 1]
    frame = pl.DataFrame({"order": [1, 1, 1], "item": [2, 2, 1]}, schema_overrides={"item": pl.UInt32})
    bk.read(frame)
    assert frame["item"].to_list() == [2, 2, 1]


def test_rows_that_an_iterator_reuses():
    assert list(bk.read(group for _, group in itertools.groupby([1, 2, 11], lambda n: n // 10))) == [[1, 2], [11]]


def test_text_is_tidied_and_typed_data_is_not(read_text):
    rows = [["Tea", "jam"], [" tea"], ["tea ", "TEA"]]
    text = "\n".join(map(",".join, rows))
    assert list(read_text(text)) == list(bk.read(rows, tidy=True)) == [["jam", "tea"], ["tea"], ["tea"]]
    assert read_text(text, tidy=False).labels == bk.read(rows).labels == [" tea", "TEA", "Tea", "jam", "tea "]
    assert any("Merged 3 spellings" in note for note in read_text(text).notes)
    assert any("Kept apart 3 labels" in note for note in bk.read(rows).notes)


def test_public_files(data_dir, expected):
    for name, facts in expected.items():
        baskets = bk.read(data_dir / name, **facts.get("read", {}))
        assert (len(baskets), len(baskets.labels)) == (facts["baskets"], facts["items"]), name
        for case in facts["itemsets"]:
            assert bk.count_itemsets(baskets, min_count=case["min_count"]) == case["all"], name
    with pytest.raises(bk.InputError, match=r'basket=\["Member_number", "Date"\], item="itemDescription"'):
        bk.read(data_dir / "shop/Groceries_dataset.csv")


def test_padding_that_became_text_is_no_item():
    padded = np.array([["jam", "tea", "nan"], ["tea", "nan", "nan"], ["egg", "jam", "tea"]])
    assert list(bk.read(padded)) == list(bk.read(pd.DataFrame(padded))) == BASKETS
    assert "nan" in bk.read(padded, tidy=False).labels


def test_ids_beside_lists_with_no_header_are_no_items():
    assert list(bk.read(pd.DataFrame([(f"o{n}", basket) for n, basket in enumerate(BASKETS)]))) == BASKETS
