"""The same baskets give the same itemsets through every layout and source."""

import csv
import gzip
import io
import json
import multiprocessing
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import basketry as bk

LABELS = ["tea", "jam", "salt, fine", 'pizza 12"', "NA", "null", "007", "7", "crème", "牛奶", "two\nlines", "a;b"]
baskets_strategy = st.lists(st.lists(st.sampled_from(LABELS), min_size=1, max_size=6), min_size=1, max_size=12)


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def grid_files(rows, folder, name):
    """Rows of cells in each text format and as a workbook, with the options that each needs."""
    (folder / f"{name}.csv").write_bytes(as_csv(rows).encode())
    yield folder / f"{name}.csv", {"sep": ","}
    (folder / f"{name}.tsv.gz").write_bytes(gzip.compress(as_csv(rows, delimiter="\t").encode("utf-16")))
    yield folder / f"{name}.tsv.gz", {"sep": "tab"}
    yield io.StringIO(as_csv(rows, quoting=csv.QUOTE_ALL)), {"sep": ","}
    with xlsxwriter.Workbook(folder / f"{name}.xlsx") as book:
        sheet = book.add_worksheet()
        for position, row in enumerate(rows):
            sheet.write_row(position, 0, row)
    yield folder / f"{name}.xlsx", {}


def typed_tables(frame, folder, name):
    frame.write_parquet(folder / f"{name}.parquet", row_group_size=2)
    frame.write_ndjson(folder / f"{name}.jsonl")
    frame.write_json(folder / f"{name}.json")
    files = [folder / f"{name}.{suffix}" for suffix in ("parquet", "jsonl", "json")]
    tables = [frame, frame.lazy(), frame.to_arrow(), frame.to_arrow().to_reader(2), frame.to_pandas(), frame.to_dicts()]
    return [(source, {}) for source in files + tables]


def as_lists(baskets, folder, _random):
    column = pl.Series("bought", baskets)
    padded = pd.DataFrame([basket + [None] * (6 - len(basket)) for basket in baskets])
    (folder / "arrays.jsonl").write_text("\n".join(map(json.dumps, baskets)))
    objects = [baskets, (iter(basket) for basket in baskets), list(map(set, baskets)), padded.values.tolist()]
    columns = [column, column.to_arrow(), pd.Series(list(map(tuple, baskets))), padded, padded.to_numpy()]
    yield from ((source, {}) for source in [*objects, *columns, folder / "arrays.jsonl"])
    yield from typed_tables(column.to_frame(), folder, "lists")
    yield from grid_files(baskets, folder, "lists")


def as_lines(baskets, folder, random):
    lines = [(position, label) for position, basket in enumerate(baskets) for label in basket]
    random.shuffle(lines)
    frame = pl.DataFrame(lines, schema=["order_id", "product"], orient="row")
    yield from typed_tables(frame, folder, "lines")
    yield frame.cast({"product": pl.Categorical}), {}
    yield frame.to_pandas().astype("category").set_index("order_id"), {}
    yield frame.to_arrow(compat_level=pl.CompatLevel.newest()), {}
    yield lines, {"basket": 0, "item": 1}
    yield from grid_files([frame.columns, *lines], folder, "lines")
    for part in range(2):
        frame[part::2].write_csv(folder / f"part{part}.csv")
    yield str(folder / "part*.csv"), {"sep": ","}


def as_onehot(baskets, folder, _random):
    frame = pl.DataFrame({label: [basket.count(label) for basket in baskets] for label in LABELS})
    flags = frame.cast(pl.Boolean)
    yield from typed_tables(flags, folder, "flags")
    yield frame, {}
    yield flags.to_pandas().astype(pd.SparseDtype(bool, False)), {}
    yield from grid_files([["", *LABELS], *flags.with_row_index().rows()], folder, "flags")
    yield from grid_files([LABELS, *frame.rows()], folder, "counts")


def itemsets(data):
    return bk.mine_itemsets(data, min_count=1).to_polars().select("items", "count").rows()


@pytest.mark.parametrize(("layout", "sources"), [("lists", as_lists), ("lines", as_lines), ("onehot", as_onehot)])
@settings(max_examples=20)
@given(baskets=baskets_strategy, random=st.randoms(use_true_random=False))
def test_every_source_gives_the_same_itemsets(layout, sources, tmp_path, small_blocks, baskets, random):
    wanted = itemsets(baskets)
    for source, options in sources(baskets, tmp_path, random):
        # Odd labels in a few rows could be read in several ways, so the layout is named.
        read = bk.read(source, layout=layout, **options)
        assert sorted(read) == sorted(sorted(set(basket)) for basket in baskets), source
        assert itemsets(read) == wanted, source


@settings(max_examples=20)
@given(rows=st.lists(st.tuples(*[st.sampled_from(LABELS)] * 2), min_size=1, max_size=12))
def test_a_table_of_categories_gives_the_itemsets_of_its_pairs(tmp_path, small_blocks, rows):
    wanted = itemsets([[f"left={left}", f"right={right}"] for left, right in rows])
    frame = pl.DataFrame(rows, schema=["left", "right"], orient="row")
    for source, options in [*typed_tables(frame, tmp_path, "t"), *grid_files([frame.columns, *rows], tmp_path, "t")]:
        assert itemsets(bk.read(source, layout="table", missing=False, **options)) == wanted, source


@given(baskets=st.lists(st.lists(st.integers(0, 9), min_size=1, unique=True), min_size=1, max_size=12))
@settings(max_examples=30)
def test_numbered_items_come_through_matrices_and_fimi_files(write, small_blocks, baskets):
    matrix = np.array([[label in basket for label in range(10)] for basket in baskets])
    wanted = list(map(sorted, baskets))
    sparse = [scipy.sparse.csr_array(matrix), scipy.sparse.coo_matrix(matrix * 3), scipy.sparse.csc_array(matrix)]
    for source in [
        baskets,
        matrix,
        matrix.tolist(),
        matrix.astype(int),
        pd.DataFrame(matrix),
        pa.array(baskets),
        *sparse,
    ]:
        assert list(bk.read(source)) == wanted
    fimi = write("".join(f"{' '.join(map(str, basket))} \n" for basket in baskets), "baskets.dat")
    assert list(bk.read(fimi)) == [list(map(str, basket)) for basket in wanted]


def test_every_source_of_order_lines_gives_the_same_money(tmp_path, small_blocks):
    lines = [(1, "tea", 2, 3.5), (2, "tea", 1, 3.5), (1, "jam", 3, 4.0), (1, "tea", 1, 3.5), (3, "jam", 1, 4.0)]
    frame = pl.DataFrame(lines, schema=["order", "item", "quantity", "price"], orient="row")
    for source, options in [*typed_tables(frame, tmp_path, "t"), *grid_files([frame.columns, *lines], tmp_path, "t")]:
        assert bk.read(source, **options).products.select("item", "sales").rows() == [("jam", 16), ("tea", 14)], source


def test_reading_a_file_does_not_import_pandas(write):
    path = write("order,item,qty,price,date\n1,tea,1,2.5,2024-01-31\n1,jam,-1,1,2024-01-31\n")
    code = f"import sys, basketry; b = basketry.read({str(path)!r}); b.notes, b.money; print('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_forked_child_can_read(tmp_path, write):
    frame = pl.DataFrame({"order": np.arange(200_000) // 2, "item": ["tea", "jam"] * 100_000, "price": 2.0})
    frame.group_by("item").len()  # starts Polars' threads, which the child does not inherit
    frame.write_csv(tmp_path / "lines.csv")
    frame.write_parquet(tmp_path / "lines.parquet")
    lines = [tmp_path / "lines.csv", tmp_path / "lines.parquet", frame, frame.to_pandas()]
    lists = [[["tea", "jam"]] * 100_000, write("tea,jam\n" * 100_000, "lists.csv")]

    def read_all():
        for baskets in map(bk.read, lists):
            assert baskets.count(["tea", "jam"]) == 100_000, baskets.notes
        for baskets in map(bk.read, lines):
            assert baskets.count(["tea", "jam"]) == 100_000, baskets.notes
            assert baskets.money.sum() == 400_000

    child = multiprocessing.get_context("fork").Process(target=read_all, daemon=True)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0
