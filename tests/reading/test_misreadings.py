"""Data that looks like something else is read rightly, or refused with the option that settles it."""

import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import basketry as bk
from basketry.reading import as_baskets

BASKETS = [["jam", "tea"], ["tea"], ["egg", "jam", "tea"]]


@pytest.fixture
def lines(data_dir):
    frame = pd.read_csv(data_dir / "shop/BreadBasket_DMS.csv", nrows=1500)
    return frame.assign(Date=frame.Date.str[-10:])  # One date has a stray character before it.


def noted(baskets, words):
    return any(words in note for note in baskets.notes)


@pytest.mark.parametrize("mine", [bk.mine_itemsets, bk.mine_rules])
def test_a_result_is_not_baskets(tmp_path, mine):
    result = mine(BASKETS, min_count=1)
    paths = [tmp_path / f"result.{suffix}" for suffix in ("csv", "parquet", "jsonl", "xlsx")]
    for path in paths:
        result.save(path)
    for source in (*paths, result.to_polars(), result.to_pandas()):
        with pytest.raises(bk.InputError, match=r"original data.*basketry\.load"):
            bk.read(source)
    assert len(bk.read(result.to_polars(), layout="lists", item=0)) == len(result)


def test_rows_that_share_an_id_are_one_basket(lines):
    wanted = list(bk.read(lines))
    dummies = pd.get_dummies(lines[["Transaction", "Item"]], columns=["Item"], prefix="", prefix_sep="")
    items = lines.set_index("Transaction").Item
    assert list(bk.read(dummies, basket="Transaction")) == wanted
    for frame in (
        dummies,
        pd.get_dummies(items),
        pd.get_dummies(items, sparse=True),
        pd.get_dummies(items.rename_axis("visit")),
        pd.get_dummies(items.rename_axis("id")),
        lines.assign(Item=[[item] for item in lines.Item]),
    ):
        baskets = bk.read(frame)
        assert list(baskets) == wanted
        assert len(baskets.details) == len(wanted)


def test_rows_with_row_numbers_that_restart_or_with_no_id_stay_apart(read_text):
    part = pd.DataFrame({"tea": [1, 0, 1], "jam": [0, 1, 0]})
    joined = pd.concat([part, part])
    assert len(bk.read(joined)) == len(bk.read(joined.reset_index())) == len(read_text(joined.to_csv())) == 6
    assert len(bk.read(joined.reset_index(), basket="index")) == 3
    assert len(read_text("order,tea,jam\n7,1,0\n,0,1\n,1,0\n7,0,1\n")) == 3


@pytest.mark.parametrize("name", ["Grand Total", "All", "Gesamt"])
def test_the_margins_of_a_pivot_table(tmp_path, lines, name):
    pivot = lines.assign(q=1).pivot_table("q", "Transaction", "Item", "sum", margins=True, margins_name=name)
    pivot.to_csv(tmp_path / "x.csv")
    pivot.to_excel(tmp_path / "x.xlsx")
    crossed = pd.crosstab(lines.Transaction, lines.Item, margins=True, margins_name=name)
    for source in (pivot, crossed, tmp_path / "x.csv", tmp_path / "x.xlsx"):
        assert list(bk.read(source)) == list(bk.read(lines))


def test_a_small_pivot_table(read_text):
    text = "Row Labels,tea,jam,Grand Total\n1,1,2,3\n2,1,,1\n3,,1,1\nGrand Total,2,3,5\n"
    assert list(read_text(text)) == [["jam", "tea"], ["tea"], ["jam"]]
    assert read_text("tea,Total,All\n1,0,0\n0,1,0\n1,0,1\n").labels == ["All", "Total", "tea"]


@pytest.mark.parametrize("numbers", [[34, 51, 34, 20, 67, 45, 29, 30], range(8), [9.5, 0, 3, 4.2, 8, 7, 12, 3]])
def test_a_measurement_among_flags_is_no_item(numbers):
    baskets = bk.read(pd.DataFrame({"tea": [1, 0] * 4, "jam": [0, 1] * 4, "other": numbers}))
    assert baskets.labels == ["jam", "tea"]
    assert noted(baskets, 'Passed over "other"')


def test_an_iterable_of_frames(lines):
    chunks = pd.read_csv(io.StringIO(lines.to_csv(index=False)), chunksize=400)
    assert list(bk.read(chunks)) == list(bk.read([lines[:701], pl.from_pandas(lines[701:])])) == list(bk.read(lines))
    with pytest.raises(bk.InputError, match="type list"):
        bk.read([lines, ["tea"]])


@pytest.mark.parametrize("read", [bk.read, as_baskets])
@pytest.mark.parametrize("column", ["Date", "Store", "Customer"])
def test_ids_that_restart_are_refused(write, lines, read, column):
    daily = lines.assign(Transaction=lines.Transaction - lines.groupby("Date").Transaction.transform("min") + 1)
    daily = daily.rename(columns={"Date": column})
    for source in (daily, daily.sample(frac=1, random_state=0), write(daily.to_csv(index=False))):
        with pytest.raises(bk.InputError, match=rf'basket=\["{column}", "Transaction"\]'):
            read(source)
    assert len(read(daily, basket=[column, "Transaction"])) == lines.Transaction.nunique()
    with pytest.warns(UserWarning, match=f'looks wrong: many baskets of "Transaction" span several .* of "{column}"'):
        assert len(read(daily, basket="Transaction")) == daily.Transaction.max()


def test_shuffled_lines_with_a_moment_each_do_not_restart(lines):
    moments = pd.to_datetime(lines.Date) + pd.to_timedelta(lines.index, "s")
    for dates in (moments, moments.astype(str), moments.astype("datetime64[s]").astype(int)):
        shuffled = lines.assign(Date=dates).sample(frac=1, random_state=0)
        assert len(bk.read(shuffled)) == lines.Transaction.nunique()


def test_order_lines_with_no_header(write, lines):
    assert noted(bk.read(lines[["Transaction", "Item"]].values.tolist()), "basket=0, item=1")
    assert not noted(bk.read([["tea", "jam"], ["egg", "tea"]] * 5), "basket=0")
    pairs = lines[["Transaction"]].assign(item=lines.Item.factorize()[0])
    shuffled = pairs.sample(frac=1, random_state=0)
    for frame, sep, name in ((shuffled, ",", "x.csv"), (pairs, " ", "x.txt"), (shuffled, " ", "x.txt")):
        path = write(frame.to_csv(sep=sep, header=False, index=False), name)
        with pytest.raises(bk.InputError, match='basket="column_1", item="column_2"'):
            bk.read(path)
        assert len(bk.read(path, basket="column_1", item="column_2")) == lines.Transaction.nunique()
        assert len(bk.read(path, layout="lists")) == len(lines)


@pytest.mark.parametrize("lead", [str, "T{}".format, lambda row: f"2024-01-{row // 300 + 1:02}"])
def test_a_number_or_date_before_each_list_is_no_item(read_text, data_dir, lead):
    rows = (data_dir / "shop/groceries.csv").read_text().splitlines()[:900]
    baskets = read_text("".join(f"{lead(number)},{row}\n" for number, row in enumerate(rows, 1)))
    assert list(baskets) == list(read_text("\n".join(rows)))


@pytest.mark.parametrize("form", [tuple, frozenset, set, list, json.dumps])
def test_collections_written_into_a_cell(read_text, form):
    rows = [["café", 'say "hi"'], ["a, b"], ['it\'s "x"', "tea 🍵"], ["(big) mug", "a\\b"]]
    frame = pd.DataFrame({"order": range(4), "items": [str(form(row)) for row in rows]})
    assert list(read_text(frame.to_csv(index=False))) == list(map(sorted, rows))
    assert list(read_text(frame[1:2].to_csv(index=False))) == [["a, b"]]


def test_a_few_cells_with_commas_get_a_hint(read_text):
    text = "order,item\n" + "".join(f"{n},tea\n" for n in range(300)) + '300,"tea, jam"\n'
    assert noted(read_text(text), 'layout="lists"')
    assert read_text(text, layout="lists").labels == ["jam", "tea"]


def test_a_row_of_totals_is_the_last(read_text):
    baskets = read_text("order,item,qty\n1,a,1\n1,b,1\n2,a,1\nTotal,2 products,3\n")
    assert list(baskets) == [["a", "b"], ["a"]]
    assert baskets.notes[1:] == ["Left out 1 row of totals."]
    assert len(read_text("cover,doors\ntotal,2\npart,4\nnone,2\n", layout="table")) == 3
    assert len(read_text("cover,doors\npart,2\nnone,4\nTotal,6\n", layout="table")) == 2


def test_blank_onehot_rows_are_counted_in_a_note(read_text):
    assert noted(read_text("tea,jam\nx,\n,\n,x\nx,x\n"), "1 row with every cell blank")


def test_merged_id_cells_are_filled_down(tmp_path, lines):
    lines.set_index(["Transaction", "Item"])[["Time"]].to_excel(tmp_path / "x.xlsx")
    baskets = bk.read(tmp_path / "x.xlsx")
    assert list(baskets) == list(bk.read(lines))
    assert noted(baskets, "merged cells")


def test_unusual_types_and_keys(write):
    wide = pl.DataFrame({"order": [2**70, 2**70], "item": [1, 2]}, schema={"order": pl.Int128, "item": pl.Int128})
    assert list(bk.read(wide)) == list(bk.read(wide.lazy())) == [[1, 2]]
    assert list(bk.read(write('{"": 1, "item": "tea"}\n{"": 1, "item": "jam"}\n', "x.jsonl"))) == BASKETS[:1]
    assert list(bk.read(np.ma.array([[1, 1], [1, 0]], mask=[[0, 1], [0, 0]]))) == [[0], [0]]
    assert list(bk.read(write("tea,jam\r\ntea\r\n\x1a"))) == BASKETS[:2]


@pytest.mark.parametrize("word", [b"last", b"note"])
def test_parquet_with_text_that_is_not_utf8(write, word):
    file = io.BytesIO()
    frame = pd.DataFrame({"order": range(301), "item": ["tea"] * 300 + ["last"], "note": 1})
    frame.to_parquet(file, compression=None, store_schema=False)
    with pytest.raises(bk.InputError, match="as Parquet"):
        bk.read(write(file.getvalue().replace(word, b"\xff" * 4), "x.parquet"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("<html><table><tr><td>tea</td></tr></table></html>\n", {}, "HTML"),
        ("tea\n", {"encoding": "hex"}, "Unknown encoding"),
        ("tea\n", {"sheet": "Orders"}, "sheet= goes with workbooks"),
        ("tea\n", {"tidy": "no"}, "tidy must be True or False"),
        ("Goods,Types\ntea,drink\njam,food\negg,food\n", {"layout": "lines"}, "name the columns, basket= and item="),
    ],
)
def test_refusals(read_text, text, options, message):
    with pytest.raises(bk.BasketryError, match=message):
        read_text(text, **options)
