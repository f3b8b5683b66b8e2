"""Sequences as a result, as a file and from the command."""

import contextlib
import io
import json
import pickle

import openpyxl
import polars as pl
import pyarrow.parquet as pq
import pytest
from places import PROJECT

import basketry as bk
from basketry.cli import main

SAVED = PROJECT / "tests" / "saved" / "sequences-1"
HISTORIES = {
    "ann@example.org": [["tea", "jam"], ["scones"]],
    "bo@example.org": [["jam", "tea"], ["milk"], ["scones"]],
    "cy@example.org": [["scones"], ["tea"]],
    "di@example.org": [["milk"]],
}
LONGEST = [["jam", "tea"], ["scones"]]


@pytest.fixture
def found():
    return bk.mine_sequences(HISTORIES, min_count=2)


def test_rows_tables_and_text(found):
    best = found.top(1, by="length")
    assert best[0] == (LONGEST, 2, 0.5)
    assert best.to_polars().rows() == [(LONGEST, 2, 0.5)]
    assert best.to_pandas().groupby("steps")["count"].sum().to_dict() == {(("jam", "tea"), ("scones",)): 2}
    assert str(best[0].steps) == "jam + tea → scones"
    assert repr(best).splitlines()[-1].split("   ")[0] == "jam + tea → scones"
    assert "<td>jam + tea → scones</td>" in best._repr_html_()
    assert found.summary() == "8 sequences in 4 customers, min_count=2 (support 0.5)"


def test_labels_that_look_like_two_are_quoted():
    assert str(bk.mine_sequences([["A + B", "\x1bc"]], min_count=1, min_len=2)[0].steps) == "'A + B' → \\x1bc"


def test_sorting_and_filters(found):
    by_label = ["jam", "jam → scones", "jam + tea", "jam + tea → scones", "milk", "scones", "tea", "tea → scones"]
    assert [str(row.steps) for row in found.top(None, by="steps")] == by_label
    assert len(found.filter(pl.col("n_steps") == 2)) == 3
    assert len(found.filter(pl.col("steps").list.first().list.contains("jam"))) == 4
    assert found.filter(pl.col("count") > 9).to_polars().shape == (0, 3)


def test_matching_by_label(found):
    closed = bk.mine_sequences(list(HISTORIES.values())[::-1], min_count=2, kind="closed")
    assert (len(found - closed), len(found & closed)) == (4, 4)
    assert found & closed == closed != found
    assert [["tea", "jam"], "scones"] in closed
    assert found.rules().top(1, by="length")[0] in closed
    assert ["scones", "tea"] not in found


def test_rules_of_a_selection_count_their_sides_in_all_the_data():
    rules = bk.mine_sequences(HISTORIES, min_count=2, containing="jam", min_len=3).rules()
    assert rules.to_polars().rows() == [([["jam", "tea"]], [["scones"]], 2, 0.5, 1.0, pytest.approx(4 / 3))]
    assert rules.matching(-1).to_list() == ["ann@example.org", "bo@example.org"]


@pytest.mark.parametrize("as_rules", [False, True])
def test_saved_and_pickled_results_hold_no_customer(as_rules, tmp_path):
    lines = [
        (who, f"2024-01-0{at + 1}", item)
        for who, own in HISTORIES.items()
        for at, step in enumerate(own)
        for item in step
    ]
    found = bk.mine_sequences(pl.DataFrame(lines, ["customer", "date", "item"], orient="row"), min_count=2, max_days=2)
    result = found.rules() if as_rules else found
    result.save(tmp_path / "found.parquet")
    saved = pq.ParquetFile(tmp_path / "found.parquet")
    assert "example.org" not in f"{saved.read().to_pylist()}{saved.metadata.metadata}{pickle.dumps(result)}"
    for copy in (bk.load(tmp_path / "found.parquet"), pickle.loads(pickle.dumps(result))):
        assert (type(copy), copy.summary(), copy.notes) == (type(result), result.summary(), result.notes)
        assert copy.to_polars().equals(result.to_polars())
        with pytest.raises(bk.SettingError, match="know no customers"):
            copy.matching(0)


@pytest.mark.parametrize("rows", [slice(None), slice(2, 5), slice(0)])
def test_loaded_sequences_still_give_rules(found, rows, tmp_path):
    found[rows].save(tmp_path / "found.parquet")
    assert bk.load(tmp_path / "found.parquet").rules().to_polars().equals(found[rows].rules().to_polars())


def test_the_first_saved_sequences_keep_opening():
    """Six of ten customers bought tea and jam, the rest tea, and four of the six scones. Never rewrite these files."""
    found, rules = bk.load(SAVED / "sequences.parquet"), bk.load(SAVED / "rules.parquet")
    assert found.summary() == '7 sequences in 10 customers, min_count=4 (support 0.4), step="day", max_days=30'
    assert found.top(1, by="length").to_polars(ids=True).rows() == [([["J1", "T1"], ["S1"]], 4, 0.4)]
    assert rules.to_polars().equals(found.rules().to_polars())
    assert rules.top(1, by="length")[0] == ([["jam", "tea"]], [["scones"]], 4, 0.4, 4 / 6, pytest.approx(4 / 3))


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("count", 11, "counts of its items"),
        ("support", 0.01, "support"),
        ("antecedent_count", 1, "two sides"),
        ("steps", [[]], "empty"),
        ("steps", [["tea", "jam"]], "out of order"),
    ],
)
def test_an_edited_file_is_refused(column, value, cause, tmp_path):
    saved = pq.ParquetFile(SAVED / "sequences.parquet")
    rows = saved.read().to_pylist()
    rows[-1][column] = value
    edited = type(saved.read()).from_pylist(rows, saved.schema_arrow.with_metadata(saved.metadata.metadata))
    pq.write_table(edited, tmp_path / "edited.parquet")
    with pytest.raises(bk.InputError, match=f"in row 7, .*{cause}"):
        bk.load(tmp_path / "edited.parquet")


def test_exports(found, tmp_path):
    for ending in ("csv", "jsonl", "xlsx"):
        found.top(1, by="length").save(tmp_path / f"found.{ending}")
    assert json.loads(pl.read_csv(tmp_path / "found.csv")["steps"][0]) == LONGEST
    assert json.loads((tmp_path / "found.jsonl").read_text())["steps"] == LONGEST
    assert openpyxl.load_workbook(tmp_path / "found.xlsx").active["A2"].value == "jam + tea → scones"


def test_the_flow_diagram_never_adds_counts_up():
    found = bk.mine_sequences([["<b>", "x", "y"], ["<b>", "x", "y"], ["<b>", "x"]], min_count=2)
    flow = found.plot().data[0]
    bands = zip(flow.link.source, flow.link.target, flow.link.value, strict=True)
    assert sorted((flow.node.label[source], flow.node.label[target], value) for source, target, value in bands) == [
        ("&lt;b&gt;", "x", 3),
        ("&lt;b&gt;", "y", 2),
        ("x", "y", 2),
        ("x", "y", 2),
    ]
    assert "no sequences" in found[:0].plot().layout.title.subtitle.text


def test_the_command(sample, tmp_path, capsys):
    options = ["--min-count", "8", "--step", "week", "--max-days", "28", "--starting", "Tea", "--min-len", "2"]
    expected = bk.mine_sequences(sample, min_count=8, step="week", max_days=28, starting="Tea", min_len=2)
    main(["sequences", str(sample), *options, "-o", str(tmp_path / "found.parquet")])
    assert bk.load(tmp_path / "found.parquet") == expected
    main(["sequences", str(sample), *options, "--min-confidence", "0.2"])
    printed = capsys.readouterr()
    assert pl.read_csv(io.StringIO(printed.out))["lift"].to_list() == [
        row.lift for row in expected.rules(0.2).top(None)
    ]
    assert '--customer "customer"' in printed.err


def test_the_command_takes_columns_and_formats(tmp_path, capsys):
    (tmp_path / "log.csv").write_text("who,when,page\nu,2024-01-01,home\nu,2024-01-02,cart\nu,2024-01-03,ad\n")
    (tmp_path / "spmf.txt").write_text("@ITEM=1=home\n@ITEM=2=cart\n@ITEM=3=ad\n1 -1 2 -1 3 -1 -2\n")
    for name, flags in {"log.csv": ["--customer", "who", "--time", "when", "--item", "page"], "spmf.txt": []}.items():
        main(["sequences", str(tmp_path / name), "--min-count", "1", "--kind", "maximal", "--exclude", "ad", *flags])
        assert capsys.readouterr().out.splitlines()[1:] == ['"[[""home""],[""cart""]]",1,1.0']
    with pytest.raises(SystemExit):
        main(["sequences", str(tmp_path / "log.csv")])
    assert "--customer" in capsys.readouterr().err


def test_the_help_counts_customers(capsys):
    with contextlib.suppress(SystemExit):
        main(["sequences", "--help"])
    text = capsys.readouterr().out
    assert "least share of the customers" in text
    assert "least number of customers" in text
    assert "Threads to use" in text
