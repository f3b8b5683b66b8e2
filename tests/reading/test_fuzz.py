"""Whatever a file holds, reading ends in sound baskets or in one of our own errors."""

import contextlib
import gzip
import io

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basketry as bk

LINES = pl.DataFrame(
    {
        "order_id": [1, 1, 2, 3],
        "item": ["tea", "jam, red", "tea", "thé"],
        "quantity": [1, 2, -1, 1],
        "price": [1.5, 2.0, 1.5, 3.0],
        "date": ["2024-01-30"] * 4,
        "customer": [7, 7, 7, None],
    }
)
CELLS = [
    "tea",
    "Jam",
    "1",
    "0",
    "-2",
    "1,5",
    "1e999",
    "nan",
    "true",
    "é",
    "01/02/2024",
    "order_id",
    "item",
    "qty",
    "price",
    "date",
]
MARKS = [",", ",", ";", "\t", "|", " ", "\n", "\n", "\r\n", "\r", '"', '""', "\0", "\ufeff", "[", "]", "{", "#"]


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


SOUND_FILES = {
    "x.csv": written(LINES.write_csv),
    "x.csv.gz": gzip.compress(written(LINES.write_csv), mtime=0),
    "x.txt": LINES.write_csv(separator="\t").encode("utf-16"),
    "x.jsonl": written(LINES.write_ndjson),
    "x.parquet": written(LINES.write_parquet),
    "x.xlsx": written(LINES.write_excel),
}


def check(source, **options):
    with contextlib.suppress(bk.BasketryError):
        baskets = bk.read(source, **options)
        rows = list(baskets)
        assert len(rows) == len(baskets)
        assert all(len(set(row)) == len(row) for row in rows)
        assert np.array_equal(
            baskets._data.item_counts,
            baskets._data.sets.item_totals(baskets._data.weights, len(baskets._data.catalogue)),
        )
        assert all(isinstance(note, str) for note in baskets.notes)
        for column in (baskets.details, baskets.customers(), baskets.times()):
            assert column is None or len(column) in (0, len(rows))
        assert baskets.money is None or len(baskets.money) == len(baskets._data.sets.codes)


@settings(max_examples=max(400, settings().max_examples))
@given(
    st.lists(st.sampled_from(CELLS + MARKS), max_size=40),
    st.sampled_from([None, None, "lists", "lines", "onehot", "table"]),
)
def test_any_text(tmp_path, pieces, layout):
    (tmp_path / "x.csv").write_bytes("".join(pieces).encode())
    check(tmp_path / "x.csv", layout=layout)


@given(st.binary(max_size=200))
def test_any_bytes(content):
    check(io.BytesIO(content))


@pytest.mark.parametrize("name", SOUND_FILES)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), st.binary(max_size=3)), min_size=1, max_size=3))
def test_a_damaged_file(tmp_path, name, edits):
    content = bytearray(SOUND_FILES[name])
    for place, n_removed, added in edits:
        at = int(place * len(content))
        content[at : at + n_removed] = added
    (tmp_path / name).write_bytes(content)
    check(tmp_path / name)


@given(
    st.lists(
        st.lists(st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=20) | st.binary(max_size=2))
    )
)
def test_any_python_labels(rows):
    check(rows)


@given(
    st.lists(st.lists(st.text("ab\0é", min_size=1, max_size=20))) | st.lists(st.lists(st.integers(-(2**63), 2**63 - 1)))
)
def test_text_and_integer_labels_come_back_as_they_were(rows):
    assert list(bk.read(rows)) == list(bk.read(iter(rows))) == [sorted(set(row)) for row in rows]
