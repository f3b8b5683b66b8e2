"""Categories and names from a table of products, or from the order lines."""

import pickle

import pandas as pd
import polars as pl
import pytest
from places import FIELD

import basketry as bk
from basketry.cli import main

LINES = "order_id,sku,amount\n1,39,2\n1,40,3\n1,41,5\n2,39,7\n2,99,11\n3,42,13\n"
PRODUCTS = pl.DataFrame(
    {
        "Category": ["Tea", "tea ", "Jam", None, "Unsold"],
        "SKU": [39, 40, 41, 42, 43],
        "Product name": ["Assam", "Ceylon", "Plum", "Assam", "Soap"],
        "Department": ["Food"] * 4 + ["Home"],
        "brand": list("xyxyx"),
    }
)


@pytest.fixture
def lines(write):
    return write(LINES)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_product_file_needs_no_other_option(lines, tmp_path, suffix):
    path = tmp_path / f"products.{suffix}"
    PRODUCTS.write_csv(path, separator=";") if suffix == "csv" else PRODUCTS.write_excel(path)
    baskets = bk.read(lines, products=path)
    assert baskets.products.columns == ["item", "id", "Department", "Category", "baskets", "sales"]
    assert baskets.products.rows() == [
        ("99", "99", None, None, 1, 11),
        ("Assam (39)", "39", "Food", "Tea", 2, 9),
        ("Assam (42)", "42", "Food", None, 1, 13),
        ("Ceylon", "40", "Food", "Tea", 1, 3),
        ("Plum", "41", "Food", "Jam", 1, 5),
    ]
    assert f'Kept 1 item that {path.name} does not list: "99".' in baskets.notes
    assert 'Kept 1 item with no "Category".' in baskets.notes
    for aisles in (baskets.at_level("category"), bk.read(lines, products=path, level="category")):
        assert list(aisles) == [["Jam", "Tea"], ["99", "Tea"], ["Assam (42)"]]
        assert aisles.products["item", "Department", "sales"].rows()[2:] == [("Jam", "Food", 5), ("Tea", "Food", 12)]


def test_named_columns_lists_and_baskets_that_were_read(lines):
    baskets = bk.read(lines, products=PRODUCTS, category=["department", "brand"], label=False, exclude=99)
    assert baskets.products.columns[:3] == ["item", "Department", "brand"]
    assert list(bk.read(lines, products=PRODUCTS, level="brand", exclude="Plum")) == [["x", "y"], ["99", "x"], ["y"]]
    first = PRODUCTS.select(code=pl.col("SKU").cast(str), shelf="brand")
    for source in ([[39, 40], [41]], bk.read([[39, 40], [41]])):
        assert list(bk.read(source, products=first.to_pandas(), level="shelf")) == [["x", "y"], ["x"]]
    assert bk.read([[39, 40]], products=first, label="shelf").labels == ["x", "y"]


ORDERS = "order,article\n1,1\n1,2\n2,3\n2,1\n"
NAMED = [("Egg", "3", "Food"), ("Jam", "2", "Food"), ("Tea", "1", "Drinks")]
GROUPED = [("1", "Drinks"), ("2", "Food"), ("3", "Food")]
TABLES = {
    "a row number": ("No,Item Code,Name,Category\n1,3,Egg,Food\n2,1,Tea,Drinks\n3,2,Jam,Food\n", NAMED),
    "a row number and no usual name": ("No,Vara,Category\n1,3,Food\n2,1,Drinks\n3,2,Food\n", GROUPED),
    "ids in order": ("id,name,category,rank\n1,Tea,Drinks,3\n2,Jam,Food,1\n3,Egg,Food,2\n", NAMED),
    "WooCommerce": (
        "ID,Type,SKU,Name,Description,Categories\n"
        "2,simple,1,Tea,<p>Hot</p>,Drinks\n9,variable,2,Jam,<p>Red</p>,Food\n5,simple,3,Egg,,Food\n",
        NAMED,
    ),
    "a description first": ("sku,Description,Title\n1,Hot,Tea\n2,Red,Jam\n3,Raw,Egg\n", [row[:2] for row in NAMED]),
    "Shopify": (
        "Handle,Title,Type,Variant SKU\ntea,Tea,Drinks,1\njam,Jam,Food,2\negg,Egg,Food,3\n",
        NAMED,
    ),
    "a title": ("sku,Title\n1,Tea\n2,Jam\n3,Egg\n", [row[:2] for row in NAMED]),
    "no header": ("1,Drinks\n2,Food\n3,Food\n", GROUPED),
    "zeros": ("sku,category\n001,Drinks\n002,Food\n3,Food\n", GROUPED),
    "floats": ("sku,category\n1.0,Drinks\n2.0,Food\n3.0,Food\n", GROUPED),
    "an index": (pd.DataFrame({"category": ["Drinks", "Food", "Food"]}, index=[1, 2, 3]), GROUPED),
    "a series": (pd.Series({3: "Food", 1: "Drinks", 2: "Food"}), GROUPED),
    "the index of a sorted frame": (
        pd.DataFrame({"vara": [1, 2, 3], "shelf": ["Drinks", "Food", "Food"]}, index=[3, 1, 2]),
        GROUPED,
    ),
}


@pytest.mark.parametrize("case", TABLES)
def test_the_columns_of_a_product_table_are_found(write, case):
    table, wanted = TABLES[case]
    products = write(table, "products.csv") if isinstance(table, str) else table
    baskets = bk.read(write(ORDERS), products=products, label=False if wanted is GROUPED else None)
    assert baskets.products.drop("baskets").rows() == wanted


def test_items_are_joined_by_name_and_with_no_header(write):
    table = write("id,name,description,category\n1,tea,Hot,Drinks\n2,jam,Red,Food\n", "a.csv")
    assert bk.read([["tea", "jam"]], products=table).products.rows() == [("jam", "Food", 1), ("tea", "Drinks", 1)]
    table = write("tea,Assam,Drinks\njam,Plum,Food\n", "b.csv")
    baskets = bk.read([["tea", "jam"]], products=table, label="column_2", category="column_3")
    assert baskets.products.rows() == [("Assam", "tea", "Drinks", 1), ("Plum", "jam", "Food", 1)]


def test_padded_numbers_match_only_where_one_can_be_meant():
    table = pl.DataFrame({"sku": ["7", "8", "09", "009"], "aisle": list("abcd")})
    baskets = bk.read([["007", "08", "008", "9"]], products=table, label=False)
    assert baskets.products["item", "aisle"].rows() == [("007", "a"), ("008", None), ("08", None), ("9", None)]
    assert any("keeps its own name: 3 items" in note for note in baskets.at_level("aisle").notes)


def test_categories_in_the_lines(read_text):
    text = "order,item,category,dept\n1,tea,Drinks,Food\n1,jam,Spreads,Food\n2,tea,drinks,Food\n2,egg,,Food\n3,tea,,\n"
    baskets = read_text(text)
    assert baskets.products.rows() == [
        ("egg", "Food", None, 1),
        ("jam", "Food", "Spreads", 1),
        ("tea", "Food", "Drinks", 3),
    ]
    assert read_text(text, category=False).products.columns == ["item", "baskets"]
    assert list(read_text(text, level="dept")) == [["Food"]] * 3
    clashing = text + "4,tea,Herbs,Food\n"
    assert read_text(clashing).products.columns == ["item", "dept", "baskets"]
    for options in ({"category": "category"}, {"level": "category"}):
        with pytest.raises(
            bk.InputError, match='"tea" has more than one category in column "category": "Drinks", "Herbs"'
        ):
            read_text(clashing, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"products": pl.DataFrame({"sku": [39, 39], "aisle": ["a", "b"]})},
            '"39" has more than one category.*"a", "b"',
        ),
        (
            {"products": pl.DataFrame({"code": ["A1"], "aisle": ["a"]})},
            r'"code" of the product table \("A1"\) matches none',
        ),
        ({"products": pl.DataFrame({"sku": [39], "x": [1], "y": [2]})}, "Name them with category="),
        ({"products": pl.DataFrame({"sku": [39, 40], "price": [2, 2]})}, "Name them with category="),
        ({"products": pl.DataFrame({"sku": [39, 40], "kilos": [2.5, 2.5]})}, "Name them with category="),
        ({"products": pl.DataFrame({"No": [39, 40], "EAN": [7, 5], "aisle": ["a", "b"]})}, '"EAN".*matches none'),
        ({"products": PRODUCTS, "category": "aisle"}, 'No column "aisle"'),
        ({"products": PRODUCTS, "level": "aisle"}, 'They have "Department", "Category"'),
        ({"products": {39: "Tea"}}, "one file or data frame"),
        ({"level": "aisle"}, 'No column "aisle"'),
    ],
)
def test_what_cannot_be_joined_is_named(lines, options, message):
    with pytest.raises(bk.BasketryError, match=message):
        bk.read(lines, **options)


def test_categories_are_saved_with_results_and_follow_their_items(lines, tmp_path):
    baskets = bk.read(lines, products=PRODUCTS, tidy=True, label=False).without(99)
    bk.mine_itemsets(baskets, min_count=1).save(tmp_path / "itemsets.parquet")
    wanted = bk.mine_rules(baskets, min_count=1, across="Department").to_polars()
    assert len(wanted) == 0 < len(bk.mine_rules(baskets, min_count=1, across="category"))
    loaded = bk.load(tmp_path / "itemsets.parquet")
    assert (
        bk.mine_rules(loaded, across="category")
        .to_polars()
        .equals(bk.mine_rules(baskets, min_count=1, across="category").to_polars())
    )
    assert pickle.loads(pickle.dumps(baskets)).products.equals(baskets.products)


def test_a_command_never_writes_over_the_product_table(lines, tmp_path, capsys):
    PRODUCTS.write_csv(path := tmp_path / "products.csv")
    with pytest.raises(SystemExit):
        main(["rules", str(lines), "--products", str(path), "-o", str(path)])
    assert "this command's input" in capsys.readouterr().err
    assert path.read_text().startswith("Category,SKU")


def test_groceries_by_category_give_arules_rules(data_dir):
    baskets = bk.read(data_dir / "shop/groceries.csv", products=FIELD / "shop/groceries_products.csv", level="category")
    assert len(bk.mine_rules(baskets, 0.005, min_confidence=0.5)) == 1822


def test_chinese_goods_take_their_types(data_dir):
    baskets = bk.read(data_dir / "shop/GoodsOrder.csv", products=data_dir / "shop/GoodsTypes.csv")
    assert baskets.products.filter(item="白酒")["Types"].item() == "酒精饮料"
