"""What a note quotes from a file is its example, and never part of its fact."""

import pytest

import basketry as bk
from basketry.reading import options_for
from basketry.reading.sources.files import open_files


@pytest.mark.parametrize(
    ("content", "cell"),
    [
        ("order,customer,item\n1,Jane Müller,tea\n1,Jane Müller,jam\n".encode("cp1252"), "Jane Müller"),
        (b"# for jane@shop.example\norder,item\n1,tea\n1,jam\n", "jane@shop.example"),
    ],
)
def test_a_cell_is_only_in_the_example(tmp_path, content, cell):
    (path := tmp_path / "orders.csv").write_bytes(content)
    [table] = open_files(path, options_for("items"))
    [note] = table.notes
    assert cell in note.text()
    assert cell not in note.without_example().text()


def test_a_guess_about_the_product_table_is_a_note_too(write):
    products = write("item,department\ntea,Épicerie\njam,Épicerie\n", "products.csv", "cp1252")
    baskets = bk.read(write("order,item\n1,tea\n1,jam\n"), products=products)
    assert any("products.csv in a guessed encoding" in note for note in baskets.notes)
