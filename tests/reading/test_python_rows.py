"""Python rows that are more than a list of items: pairs, rows with names, and padded lists."""

import collections
import itertools
import sqlite3

import pandas as pd
import pytest

import basketry as bk

LINES = [("o1", "tea"), ("o1", "jam"), ("o2", "tea"), ("o3", "egg")]
BASKETS = [["jam", "tea"], ["tea"], ["egg"]]


@pytest.mark.parametrize("collection", [tuple, list, set, frozenset, iter, pd.Series])
@pytest.mark.parametrize("ids", [["o1", "o2", "o3"], [7, 8, 9]])
def test_pairs_of_an_id_and_a_basket(collection, ids):
    assert list(bk.read(zip(ids, map(collection, BASKETS), strict=True))) == BASKETS


def test_pairs_from_groupby():
    groups = itertools.groupby(LINES, key=lambda line: line[0])
    assert list(bk.read((order, (item for _, item in lines)) for order, lines in groups)) == BASKETS
    frame = pd.DataFrame(LINES, columns=["order", "item"])
    assert list(bk.read(iter(frame.groupby("order")["item"]))) == BASKETS
    with pytest.raises(bk.InputError, match="Pass the whole frame"):
        bk.read(iter(frame.groupby("order")))


def test_other_rows_with_a_basket_need_positions():
    counted = [(("tea", "jam"), 3), (("tea",), 2)]
    with pytest.raises(bk.InputError, match=r"item=0.*weight="):
        bk.read(counted)
    assert bk.read(counted, item=0, weight=1).count("tea") == 5
    with pytest.raises(bk.InputError, match="single label"):
        bk.read([("o1", "tea"), ("o2", ("tea", "jam"))])
    assert bk.read([[("size", "M"), ("colour", "red")]]).labels == ["('colour', 'red')", "('size', 'M')"]


def test_rows_keep_their_names():
    line = collections.namedtuple("line", ["product", "order_id"])
    assert list(bk.read([line(item, order) for order, item in LINES])) == BASKETS
    assert list(bk.read(pd.DataFrame(LINES, columns=["order", "item"]).itertuples(index=False))) == BASKETS
    assert list(bk.read(pd.DataFrame([[*basket, None][:2] for basket in BASKETS]).itertuples(index=False))) == BASKETS
    shop = sqlite3.connect(":memory:")
    shop.row_factory = sqlite3.Row
    shop.execute("create table lines (order_id, product)")
    shop.executemany("insert into lines values (?, ?)", LINES)
    assert list(bk.read(shop.execute("select * from lines").fetchall())) == BASKETS
    shop.close()


def test_rows_of_sqlalchemy():
    sqlalchemy = pytest.importorskip("sqlalchemy")
    query = sqlalchemy.text(" union all ".join(f"select '{o}' as order_id, '{i}' as product" for o, i in LINES))
    with sqlalchemy.create_engine("sqlite://").connect() as shop:
        assert list(bk.read(shop.execute(query).all())) == BASKETS
        assert list(bk.read(shop.execute(query).mappings().all())) == BASKETS


@pytest.mark.parametrize("mark", ["nan", "None", "<NA>"])
def test_padding_that_became_text_is_no_item(mark):
    padded = [[*basket, mark][:2] for basket in BASKETS]
    assert list(bk.read(padded)) == BASKETS
    with pytest.warns(UserWarning, match=mark):
        bk.mine_itemsets(padded, min_count=1)
    assert mark in bk.read(padded, tidy=False).labels
    assert mark in bk.read([[mark, "tea"], ["tea", "jam"]]).labels
