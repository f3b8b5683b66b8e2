"""Saving, loading and exporting."""

import contextlib
import csv
import io
import json
import os
import sys

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import as_dict, words
from places import PROJECT

import basketry as bk
from basketry.patterns.table import frame
from basketry.results import export, parquet

FORMAT_1 = PROJECT / "tests" / "saved" / "format-1"
ODD_LABELS = ["=1+1", "@cmd", 'say "hi", \\', "<r>x</r>", "牛奶", "-5"]


def test_labels_that_look_alike_stay_apart(tmp_path):
    bk.mine_itemsets([["salt, fine", "007"]] * 2 + [["007"], ["7"]], min_count=1).save(tmp_path / "x.parquet")
    loaded = as_dict(bk.load(tmp_path / "x.parquet"))
    assert (loaded[frozenset(["007"])], loaded[frozenset(["7"])], loaded[frozenset(["007", "salt, fine"])]) == (3, 1, 2)


@pytest.mark.parametrize("mine", [bk.mine_itemsets, bk.mine_rules])
@pytest.mark.parametrize("baskets", [[[1, 5_000_000_000]] * 6 + [[1]], [ODD_LABELS[:4]] * 5, words("a b"), [[]]])
def test_a_round_trip_twice(tmp_path, mine, baskets):
    mined = mine(baskets)
    mined.save(tmp_path / "x.parquet")
    bk.load(tmp_path / "x.parquet").save(tmp_path / "x.parquet")
    loaded = bk.load(tmp_path / "x.parquet")
    assert (type(loaded), repr(loaded)) == (type(mined), repr(mined))
    assert loaded.to_polars().equals(mined.to_polars())
    plain = pl.read_parquet(tmp_path / "x.parquet")
    assert plain.select(mined.to_polars().columns).rows() == mined.to_polars().rows()


def test_ids_names_and_tidying_are_saved(tmp_path, sample):
    mined = bk.mine_rules(sample, min_count=30)
    mined.save(tmp_path / "x.parquet")
    loaded = bk.load(tmp_path / "x.parquet")
    assert loaded.to_polars("all", ids=True).equals(mined.to_polars("all", ids=True))
    assert not loaded.to_polars(ids=True).equals(loaded.to_polars())
    assert len(loaded.involving(" TEA")) == len(mined.involving("Tea")) > 0
    assert loaded.rescore(sample).to_polars().equals(mined.to_polars())
    assert loaded.recommend([["tea"]]).equals(mined.recommend([["tea"]]))


def test_rules_from_loaded_itemsets(tmp_path):
    bk.mine_itemsets(words("abc*3 ab c"), min_count=2).save(tmp_path / "x.parquet")
    wanted = bk.mine_rules(words("abc*3 ab c"), min_count=2).to_polars("adjusted_p")
    assert bk.mine_rules(bk.load(tmp_path / "x.parquet")).to_polars("adjusted_p").equals(wanted)


def test_format_1_opens():
    """These files were saved from 30 baskets of tea and jam, 5 of tea, and 40 of salt. Never rewrite them."""
    itemsets, rules = bk.load(FORMAT_1 / "itemsets.parquet"), bk.load(FORMAT_1 / "rules.parquet")
    assert itemsets.top().to_polars(ids=True)[:, :2].rows() == [([7], 40), ([1], 35), ([2], 30), ([2, 1], 30)]
    assert (itemsets.n_baskets, itemsets.min_count, len(bk.mine_rules(itemsets))) == (75, 5, 2)
    with pytest.warns(UserWarning, match="rescore"):
        strong = rules.significant().non_redundant().top(by="confidence").to_polars("antecedent_count")
    assert strong.select("antecedent", "consequent", "count", "antecedent_count").rows() == [
        (["jam"], ["tea"], 30, 30),
        (["tea"], ["jam"], 30, 35),
    ]
    assert rules.recommend([[2]]).row(0) == (0, 1, "tea", 1.0, ["jam"])


def test_format_2_opens():
    """These files were saved from the same baskets, with a product table. Never rewrite them."""
    itemsets, rules = (bk.load(FORMAT_1.with_name("format-2") / f"{name}.parquet") for name in ("itemsets", "rules"))
    assert as_dict(itemsets) == {
        frozenset(k.split()): n for k, n in [("salt", 40), ("tea", 35), ("jam", 30), ("jam tea", 30)]
    }
    assert (
        itemsets.notes
        == rules.notes
        == ['Joined the product table on "sku", with label="name", category=["department", "category"].']
    )
    assert (len(bk.mine_rules(itemsets, across="category")), rules.n_baskets) == (2, 75)
    assert rules.summary().endswith('across="department"')
    solid = rules.significant().top(by="confidence").to_polars("expected", ids=True)
    assert solid["antecedent", "consequent", "count", "expected"].rows() == [
        (["J1"], ["T1"], 30, 14),
        (["T1"], ["J1"], 30, 14),
    ]


def test_format_3_opens():
    """These files were saved from the same baskets, with dates, prices and costs. Never rewrite them."""
    itemsets, rules = (bk.load(FORMAT_1.with_name("format-3") / f"{name}.parquet") for name in ("itemsets", "rules"))
    assert itemsets.top(None).to_polars("sales")["items", "count", "value", "sales"].rows() == [
        (["jam", "tea"], 30, 75, 150),
        (["tea"], 35, 70, 105),
        (["jam"], 30, 15, 60),
    ]
    assert rules.summary().endswith("up to 1 in 20 may be chance")
    solid = rules.significant().top(by="confidence").to_polars(["expected", "margin"], flat=True)
    assert solid["antecedent_id", "consequent_aisle", "count", "expected", "margin"].rows() == [
        ("P2", "Drinks", 30, pytest.approx(14), 75),
        ("P1", "Pantry", 30, pytest.approx(14), 75),
    ]


def test_files_that_are_not_ours(tmp_path, monkeypatch):
    pl.DataFrame({"x": [1]}).write_parquet(tmp_path / "other.parquet")
    (tmp_path / "text.parquet").write_text("a,b")
    with monkeypatch.context() as future:
        future.setattr(parquet, "FORMAT_VERSION", 99)
        bk.mine_itemsets(words("a*2")).save(tmp_path / "newer.parquet")
    pq.write_table(pq.read_table(FORMAT_1 / "rules.parquet").slice(1), tmp_path / "edited.parquet")
    causes = {
        "other": "not written by",
        "text": "damaged",
        "newer": "format 99",
        "absent": "No such file",
        "edited": "damaged|rewritten",
    }
    for name, cause in causes.items():
        with pytest.raises(bk.InputError, match=f"{name}.parquet.*({cause})"):
            bk.load(tmp_path / f"{name}.parquet")


@pytest.mark.parametrize(
    ("name", "column", "value", "cause"),
    [
        ("rules", "count", 600_000, "not between 0 and the 75 baskets"),
        ("rules", "count", -1, "not between 0 and"),
        ("rules", "count", 36, "counts of the two sides"),
        ("rules", "count", 29, "support is not what the counts give"),
        ("rules", "antecedent_count", 1, '"antecedent" does not fit the counts of its items'),
        ("rules", "adjusted_p", 1.5, "independence_p is not between 0 and 1"),
        ("rules", "consequent", [], '"consequent" is empty'),
        ("rules", "antecedent", ["jam", "jam"], "an item twice"),
        ("itemsets", "count", 41, "does not fit the counts of its items"),
    ],
)
def test_impossible_counts_are_refused(tmp_path, name, column, value, cause):
    saved = pq.ParquetFile(FORMAT_1 / f"{name}.parquet")
    table = saved.read()
    edited = pa.array([*table[column].to_pylist()[:-1], value], table[column].type)
    table = table.set_column(table.column_names.index(column), column, edited)
    pq.write_table(table.replace_schema_metadata(saved.metadata.metadata), tmp_path / "x.parquet")
    with pytest.raises(bk.InputError, match=f"edited since it was saved: in row {len(table)}, .*{cause}"):
        bk.load(tmp_path / "x.parquet")


def test_rescored_rules_that_never_apply_load(tmp_path):
    rescored = bk.mine_rules(words("abc*5")).rescore(words("a*2 d"))
    rescored.save(tmp_path / "x.parquet")
    assert bk.load(tmp_path / "x.parquet").to_polars().equals(rescored.to_polars())


@settings(max_examples=400)
@given(st.sampled_from(["itemsets", "rules"]), st.floats(0, 1, exclude_max=True), st.integers(0, 255))
def test_a_damaged_file_is_refused_or_still_right(tmp_path, name, place, change):
    content = bytearray((FORMAT_1 / f"{name}.parquet").read_bytes())
    content[int(place * len(content))] ^= change
    (tmp_path / "x.parquet").write_bytes(content if change else content[: int(place * len(content))])
    whole = bk.load(FORMAT_1 / f"{name}.parquet")
    with contextlib.suppress(bk.InputError):
        loaded = bk.load(tmp_path / "x.parquet")
        assert frame(loaded._table, names := whole._table.saved_columns()).equals(frame(whole._table, names))


def test_exports(tmp_path):
    mined = bk.mine_itemsets([[label] for label in ODD_LABELS], min_count=1)
    for suffix in ("csv", "jsonl", "xlsx"):
        mined.save(tmp_path / f"x.{suffix}")
    wanted = [[label] for label in sorted(ODD_LABELS)]
    with (tmp_path / "x.csv").open(encoding="utf-8") as file:
        assert [json.loads(row["items"]) for row in csv.DictReader(file)] == wanted
    assert pl.read_ndjson(tmp_path / "x.jsonl")["items"].to_list() == wanted
    cells = openpyxl.load_workbook(tmp_path / "x.xlsx").active["A"][1:]
    assert {cell.data_type for cell in cells} == {"s"}
    assert {"=1+1", "<r>x</r>", "牛奶"} <= {cell.value for cell in cells}


def test_json_lines_keep_an_infinite_value(tmp_path):
    frame = pl.DataFrame({"items": [ODD_LABELS, ["a\nb"], [], []], "conviction": ["inf", "-inf", "1e-300", "NaN"]})
    export.write_table(frame.cast({"conviction": pl.Float64}), tmp_path / "x.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "x.jsonl").read_text(encoding="utf-8").splitlines()]
    assert [row["conviction"] for row in rows] == ["Infinity", "-Infinity", 1e-300, None]
    assert [row["items"] for row in rows] == frame["items"].to_list()


def test_csv_rounds_money_and_nothing_else(tmp_path):
    numbers = {"open_value": 63065.5200000005, "p_value": 1.25e-30, "money_share": 1 / 3, "lift": 10 / 3}
    export.write_table(pl.DataFrame(numbers), tmp_path / "x.csv")
    assert (tmp_path / "x.csv").read_text().splitlines()[1] == f"63065.52,1.25e-30,{1 / 3},{10 / 3}"


def test_printing_on_a_stream_that_is_not_unicode(monkeypatch):
    assert b"------" in str(bk.mine_rules(words("ab*5"))).encode("cp1252")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    baskets = [["crêpe", "牛奶"]] * 5
    tree = bk.FPTree(baskets)
    for show in (lambda: print(bk.mine_rules(baskets)), tree.show, tree.root.show, tree.header[1].show):
        show()
    printed = sys.stdout.buffer.getvalue().decode("cp1252")
    assert "------" in printed
    assert "crêpe" in printed
    assert printed.count(r"\u725b\u5976") == 6


def test_a_csv_cell_is_never_a_formula(tmp_path):
    export.write_table(pl.DataFrame({"item": ["=1+1", " @x", "-5", "tea"]}), tmp_path / "x.csv")
    assert (tmp_path / "x.csv").read_text().splitlines() == ["item", "'=1+1", "' @x", "-5", "tea"]


@pytest.mark.parametrize("suffix", export.TABLE_FORMATS)
@pytest.mark.parametrize(
    ("failure", "raised"), [(OSError(28, "No space left"), bk.OutputError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch, suffix, failure, raised):
    def fail(_descriptor):
        raise failure

    path = tmp_path / f"x{suffix}"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        bk.mine_itemsets(words("a*2")).save(path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_a_result_too_long_for_a_worksheet(tmp_path):
    with pytest.raises(bk.OutputError, match="1,048,575 rows"):
        export.write_table(pl.DataFrame({"x": range(2**20)}), tmp_path / "x.xlsx")
