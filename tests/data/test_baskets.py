import pickle
from datetime import datetime

import numpy as np
import polars as pl
import pytest

import basketry as bk


@pytest.fixture
def baskets():
    lines = [
        (1, "tea", 2.0, "ann", "FR", "2024-01-05"),
        (1, "coffee", 3.0, "ann", "FR", "2024-01-05"),
        (2, "jam", 4.0, None, "ES", "2024-02-05"),
        (2, "tea", 2.0, None, "ES", "2024-02-05"),
        (3, "jam", 5.0, "bo", "FR", "2024-03-05"),
    ]
    frame = pl.DataFrame(lines, schema=["order", "item", "price", "customer", "country", "date"], orient="row")
    return bk.read(frame, keep="country")


def test_size_labels_and_counts(baskets):
    assert (len(baskets), baskets.labels) == (3, ["coffee", "jam", "tea"])
    assert [baskets.count(items) for items in ("tea", ["tea", "jam"], ["jam", "coffee"], [])] == [2, 1, 0, 3]
    assert repr(baskets) == "<Baskets: 3 baskets of 3 items, from the table>"
    with pytest.raises(bk.SettingError, match="Did you mean 'coffee'"):
        baskets.count("cofee")


def test_weights_count_everywhere():
    baskets = bk.read([[1, 2], [2]], weight=[2, 3])
    assert (len(baskets), baskets.count("2"), baskets._data.item_counts.tolist()) == (5, 5, [2, 5])
    assert list(baskets) == [[1, 2]] * 2 + [[2]] * 3


def test_filter_carries_everything_along(baskets):
    french = baskets.filter(pl.col("country") == "FR")
    assert list(french) == [["coffee", "tea"], ["jam"]]
    assert french._data.catalogue is baskets._data.catalogue
    assert french.money.tolist() == [3, 2, 5]
    assert french.notes[-1] == "A filter kept 2 of 3 baskets."
    late = french.filter(pl.col("date") >= datetime(2024, 2, 1))
    assert late.details.rows() == [(3, "bo", datetime(2024, 3, 5), "FR")]
    assert (late.labels, late.customers().tolist()) == (["jam"], [1])
    assert len(late.filter(pl.col("country") == "ES")) == 0


def test_filter_names_the_columns_that_exist(baskets):
    with pytest.raises(bk.SettingError, match=r'no column "town".*"country".*keep="town"'):
        baskets.filter(pl.col("town") == "Oslo")


def test_take_by_position_or_mask(baskets):
    assert list(baskets.take(np.array([2, 0, 2]))) == [["jam"], ["coffee", "tea"], ["jam"]]
    assert baskets.take(np.array([False, True, False])).times().to_list() == [datetime(2024, 2, 5)]


def test_relabel_merges_items_and_adds_their_money(baskets):
    table = pl.DataFrame({"item": ["tea", "coffee", "wine"], "aisle": "drinks"})
    for mapping in (dict(table.rows()), table, table.to_pandas()):
        aisles = baskets.relabel(mapping)
        assert list(aisles) == [["drinks"], ["drinks", "jam"], ["jam"]]
        assert aisles.money.tolist() == [5, 2, 4, 5]
        assert aisles.notes[-1].endswith('that the mapping lacks: "jam".')
    assert list(baskets.relabel({"jam": None})) == [["coffee", "tea"], ["tea"], []]
    assert list(baskets) == [["coffee", "tea"], ["jam", "tea"], ["jam"]]
    with pytest.raises(bk.SettingError, match="none of the items"):
        baskets.relabel({"wine": "drinks"})


def test_goods_roll_up_to_their_types(data_dir):
    goods = bk.read(data_dir / "shop/GoodsOrder.csv")
    types = dict(pl.read_csv(data_dir / "shop/GoodsTypes.csv", encoding="gbk").rows())
    assert list(goods.relabel(types)) == [sorted({types.get(good, good) for good in basket}) for basket in goods]


def test_pickling_keeps_what_has_not_been_worked_out_yet(baskets):
    chosen = baskets.filter(pl.col("country") == "FR").relabel({"tea": "coffee"})
    copy = pickle.loads(pickle.dumps(chosen))
    assert (list(copy), copy.notes, copy.money.tolist()) == (list(chosen), chosen.notes, [5, 5])
    assert copy.details.equals(chosen.details)


def test_baskets_can_be_narrowed_but_not_read_again(baskets):
    assert bk.read(baskets)._data is baskets._data
    assert list(bk.read(baskets, exclude="coffee", max_size=1)) == [["tea"], ["jam"]]
    with pytest.raises(bk.SettingError, match="item= cannot apply"):
        bk.read(baskets, item="price")


@pytest.mark.parametrize("rows", [3, [10**6], [0.5], [True], [[0], [1, 2]], "tea"])
def test_take_refuses_what_is_no_choice_of_rows(baskets, rows):
    with pytest.raises(bk.SettingError):
        baskets.take(rows)


@pytest.mark.parametrize("mapping", ["GoodsTypes.csv", str.upper])
def test_relabel_refuses_what_is_no_mapping(baskets, mapping):
    with pytest.raises(bk.SettingError, match="a dict or a table"):
        baskets.relabel(mapping)


def test_a_column_name_may_be_in_another_case(baskets):
    assert baskets.column("COUNTRY").to_list() == ["FR", "ES", "FR"]
    assert len(baskets.filter(pl.col("Country") == "FR")) == 2


def test_indexing_follows_iteration():
    weighted = bk.read([["tea"], ["jam", "tea"], []], weight=[2, 3, 1])
    rows = list(weighted)
    assert weighted.shape == (6,)
    assert [weighted[at] for at in range(-6, 6)] == rows * 2
    assert list(weighted[1:4]) == rows[1:4]
    assert list(weighted[::-2]) == rows[::-2]
    assert list(weighted[np.array([4, 0, 0, 5])]) == [rows[4], rows[0], rows[0], rows[5]]
    assert list(weighted[[]]) == []
    with pytest.raises(IndexError):
        weighted[6]


def test_scikit_learn_can_split_baskets():
    from sklearn.model_selection import GridSearchCV, cross_val_score

    weighted = bk.read([["jam", "tea"], ["egg", "ham"]] * 6, weight=[3] * 12)
    assert cross_val_score(bk.Recommender(), weighted, cv=3).tolist() == [1, 1, 1]
    assert GridSearchCV(bk.Recommender(), {"min_count": [1, 2]}, cv=3).fit(weighted).best_score_ == 1


def test_take_agrees_with_indexing_and_take_rows_with_details():
    weighted = bk.read([["tea"], ["jam"]], weight=[2, 3])
    assert list(weighted.take([1])) == list(weighted[[1]]) == [["tea"]]
    assert list(weighted.take_rows([1])) == [["jam"]] * 3


def test_relabel_says_what_it_drops_and_refuses_lists(baskets):
    for missing in (None, float("nan")):
        assert 'Left out 1 item with no new name: "jam".' in baskets.relabel({"jam": missing}).notes
    with pytest.raises(bk.SettingError, match="an item has one name"):
        baskets.relabel({"jam": ["food", "sweet"]})


def test_money_is_in_the_order_of_iteration():
    lines = {"order": [1, 1, 2, 2], "item": ["tea", "jam", "rum", "egg"], "amount": [3, 2, 9, 1], "n": [1, 1, 2, 2]}
    baskets = bk.read(pl.DataFrame(lines), weight="n", amount="amount")
    items = [item for basket in baskets for item in basket]
    paid = [("jam", 2), ("tea", 3), ("egg", 1), ("rum", 9), ("egg", 1), ("rum", 9)]
    assert list(zip(items, baskets.money, strict=True)) == paid
