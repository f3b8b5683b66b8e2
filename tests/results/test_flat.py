"""Tables with no list in any cell."""

import polars as pl
import pytest

import basketry as bk

PRODUCTS = pl.DataFrame({"sku": ["A1", "B2", "C3"], "name": ["Jam", "Scones", "Tea"], "aisle": ["Food", "Food", None]})
LINES = pl.DataFrame({"order_id": [1, 1, 1, 2, 2, 2], "sku": ["A1", "B2", "C3"] * 2})


@pytest.fixture(scope="module")
def rules():
    return bk.mine_rules(bk.read(LINES, products=PRODUCTS), min_count=2, min_len=3)


def test_each_side_has_names_ids_and_categories(rules):
    table = rules.to_polars("jaccard", flat=True)
    sides = [f"{side}{part}" for side in ("antecedent", "consequent") for part in ("", "_id", "_aisle")]
    assert table.columns == [*sides, *rules.to_polars("jaccard").columns[2:]]
    assert sorted(table[sides].rows()) == [
        ("Jam + Scones", "A1 + B2", "Food", "Tea", "C3", None),
        ("Jam + Tea", "A1 + C3", "Food", "Scones", "B2", "Food"),
        ("Scones + Tea", "B2 + C3", "Food", "Jam", "A1", "Food"),
    ]
    assert rules[:0].to_polars("jaccard", flat=True).schema == table.schema


def test_numbers_and_sequences_are_flat_too():
    assert "1 + 2" in bk.mine_itemsets([[1, 2]], min_count=1).to_polars(flat=True)["items"]
    sequences = bk.mine_sequences([[["a", "b"], ["a"], ["a"]]], min_count=1)
    assert "a + b → a → a" in sequences.to_polars(flat=True)["steps"]


@pytest.mark.parametrize(("name", "read"), [("rules.csv", pl.read_csv), ("rules.parquet", pl.read_parquet)])
def test_a_flat_file_holds_that_table(rules, tmp_path, name, read):
    rules.save(tmp_path / name, flat=True)
    assert read(tmp_path / name).equals(rules.top(None).to_polars(flat=True))


def test_a_flat_cell_that_looks_like_a_formula_stays_text(tmp_path):
    bk.mine_itemsets([["=1+1"]], min_count=1).save(tmp_path / "items.csv", flat=True)
    assert pl.read_csv(tmp_path / "items.csv")["items"].to_list() == ["'=1+1"]
