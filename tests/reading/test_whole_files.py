"""No part of a file or folder is lost or changed because the first part did not show it."""

import datetime
import zoneinfo

import polars as pl
import pyarrow as pa
import pyarrow.compute
import pytest
import xlsxwriter

import basketry as bk
from basketry.cli.reading import Reading


def write_order(path, number):
    path.parent.mkdir(parents=True, exist_ok=True)
    pl.DataFrame({"order": [number, number], "item": ["tea", f"gift {number}"]}).write_parquet(path)


def test_parquet_files_of_any_name_and_in_linked_folders(tmp_path):
    folder = tmp_path / "lines"
    for number, name in enumerate(["a.parquet", "000000_0", "b.parq", "C.PARQUET", "_temporary/d.parquet", ".e.crc"]):
        write_order(folder / "store=1" / name, number)
    write_order(tmp_path / "elsewhere" / "f.parquet", 9)
    (folder / "store=2").symlink_to(tmp_path / "elsewhere")
    (folder / "store=1_$folder$").touch()
    baskets = bk.read(folder, keep="store")
    assert baskets.labels == ["gift 0", "gift 1", "gift 2", "gift 3", "gift 9", "tea"]
    assert baskets.details["store"].to_list() == [1, 1, 1, 1, 2]
    assert not any("Passed over" in note for note in baskets.notes)


def test_other_files_in_a_parquet_folder_are_named(tmp_path):
    write_order(tmp_path / "000000_0", 1)
    (tmp_path / "000001_0").write_text("2,tea\n")
    with pytest.warns(UserWarning, match='1 file in the folder whose format is not Parquet: "000001_0"'):
        assert bk.mine_itemsets(tmp_path, min_count=1).n_baskets == 1


def test_a_folder_that_links_to_itself_is_not_read_twice(tmp_path):
    write_order(tmp_path / "a.parquet", 1)
    (tmp_path / "again").symlink_to(tmp_path)
    with pytest.raises(bk.InputError, match=r"Cannot list|not named like a partition"):
        bk.read(tmp_path)


@pytest.mark.parametrize(
    ("kind", "mark", "data"),
    [("Hudi", ".hoodie/x", ""), ("Delta", "_delta_log/x", ""), ("Iceberg", "metadata/1.metadata.json", "data")],
)
def test_tables_with_a_log_are_refused_from_above_and_below(tmp_path, kind, mark, data):
    table = tmp_path / "table"
    write_order(table / data / "store=1" / "a.parquet", 1)
    (table / mark).parent.mkdir()
    (table / mark).touch()
    for folder in tmp_path, table, table / data / "store=1":
        with pytest.raises(bk.InputError, match=f"{kind} table"):
            bk.read(folder)


@pytest.mark.parametrize("sep", ",;\t|")
@pytest.mark.parametrize("name", ["orders.csv", "orders.txt", "orders.basket"])
def test_a_separator_may_come_late(write, small_blocks, sep, name):
    path = write("rye bread\ntea\n" * 600 + f"tea{sep}jam\n", name)
    assert bk.read(path).labels == ["jam", "rye bread", "tea"]


def test_spaces_may_come_late(write):
    assert bk.read(write("1\n2\n" * 600 + "1 3\n", "orders.txt")).labels == ["1", "2", "3"]
    with pytest.raises(bk.InputError, match='sep="space"'):
        bk.read(write("tea\njam\n" * 600 + "tea jam\n", "orders.txt"))


def test_a_late_separator_is_not_one_in_quotes_or_in_a_comment(read_text, small_blocks):
    remark = "salt;\n" * 100 + "fine"
    baskets = read_text("# one; or more\n" + 'tea\npizza 12"\n' * 600 + f'"{remark}"\n"a;b"\ntea|jam\n')
    assert baskets.labels == ["a;b", "jam", 'pizza 12"', remark, "tea"]


@pytest.mark.parametrize(
    ("letter", "encoding", "n_before"),
    [("é", "utf-8", 1), ("€", "utf-8", 1), ("€", "utf-8", 2), ("🍵", "utf-8", 3), ("é", "cp1252", 1)],
)
@pytest.mark.parametrize("after", ["", "\n", "\ntea,jam\n"])
def test_the_first_accent_may_lie_across_two_blocks(write, small_blocks, letter, encoding, n_before, after):
    start = ("tea,jam\n" * 30).ljust(256 - n_before - len("caf"), "\n")
    assert bk.read(write(f"{start}caf{letter}{after}", encoding=encoding)).labels == [f"caf{letter}", "jam", "tea"]


def test_a_guessed_code_page_is_a_warning(write):
    path = write("CRÈME,THÉ\nTHÉ\n", encoding="cp1252")
    with pytest.warns(UserWarning, match="guessed encoding.*encoding="):
        bk.mine_itemsets(path, min_count=1)


AMAZON_NAMES = ['"Best Dad" Mug', 'Pizza stone, 12"', '"Unclosed', '"Whole"', ' "Spaced" cup', "Tea; green"]


@pytest.mark.parametrize("order", ["amazon-order-id", "order-id\torder-item-id"])
@pytest.mark.parametrize("is_saved_again", [False, True])
def test_amazon_does_not_escape_quotes(write, small_blocks, order, is_saved_again):
    names = ['"' + name.replace('"', '""') + '"' if is_saved_again and '"' in name else name for name in AMAZON_NAMES]
    ids = ["\t".join([f"111-{number}"] * len(order.split())) for number in range(5)]
    lines = [f"{id_}\t{name}\tS{sku}\t1\t4.00" for id_ in ids for sku, name in enumerate(names)]
    text = "\r\n".join([f"{order}\tproduct-name\tsku\tquantity\titem-price", *lines])
    baskets = bk.read(write(text, "report.txt"), basket=0, item="product-name")
    assert list(baskets) == [sorted(map(str.strip, AMAZON_NAMES))] * 5


def test_the_sheet_flag_takes_a_position_unless_it_is_a_name(tmp_path):
    path = str(tmp_path / "book.xlsx")
    with xlsxwriter.Workbook(path) as book:
        for name in "first", "second", "1":
            pl.DataFrame({"order": [1, 1], "item": ["tea", f"in {name}"]}).write_excel(book, name)
    assert bk.Baskets(Reading(sheet=["0"]).open([path], "items")).labels == ["in first", "tea"]
    assert bk.Baskets(Reading(sheet=["1"]).open([path], "items")).labels == ["in 1", "tea"]
    with pytest.raises(bk.InputError, match='No sheet "3"'):
        Reading(sheet=["3"]).open([path], "items")


@pytest.mark.parametrize("zone", ["America/New_York", "-05:00"])
@pytest.mark.parametrize("arrow_knows_zones", [True, False])
def test_zones_need_no_database_in_arrow(monkeypatch, zone, arrow_knows_zones):
    def no_database(cells):
        raise pa.ArrowInvalid("Cannot locate timezone")

    if not arrow_knows_zones:
        monkeypatch.setattr(pyarrow.compute, "local_timestamp", no_database)
    evening = datetime.datetime(2024, 1, 31, 23, 30)
    times = pa.array([evening.replace(tzinfo=zoneinfo.ZoneInfo("America/New_York")), None], pa.timestamp("ns", zone))
    lines = pa.table({"order": [1, 2], "item": ["tea", "jam"], "time": times})
    assert bk.read(lines).times().to_list() == [evening, None]
    assert bk.read(lines, layout="table", item="time").labels == ["time=2024-01-31 23:30:00"]
