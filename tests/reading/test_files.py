"""Files as people save them, and files that cannot be read."""

import bz2
import gzip
import io
import lzma
import random
import subprocess
import sys
import zipfile

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import basketry as bk

CLEAN = 'Order ID,Product,Qty\n1,Café crème,1\n1,"Salt, fine",2\n2,NA,1\n2,Café crème,1\n3,null,1\n'
BASKETS = [["Café crème", "Salt, fine"], ["Café crème", "NA"], ["null"]]
HEADER, _, BODY = CLEAN.partition("\n")


def separated(sep):
    return CLEAN.replace(", ", "\0").replace(",", sep).replace("\0", ", ")


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packer:
        for name, content in files.items():
            packer.writestr(name, content)
    return archive.getvalue()


def written(method):
    file = io.BytesIO()
    getattr(pl.read_csv(CLEAN.encode()), method)(file)
    return file.getvalue()


SAVED = {
    "semicolons": separated(";").replace('"', ""),
    "tabs": separated("\t"),
    "pipes": separated("|"),
    "spaces after commas": separated(", "),
    "sep line": "sep=;\n" + separated(";"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows": CLEAN.encode("cp1252"),
    "decomposed": CLEAN.replace("é", "e\u0301"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "blank rows": "\n" + CLEAN.replace("\n2,NA", "\n\n,,\n  \n2,NA") + "\n\n",
    "title": "Sales, by line\nExported,2024-01-31\n\n" + CLEAN,
    "comment": "# made by the till; do not edit\n" + CLEAN,
    "header case": f"order_id, PRODUCT ,qty\n{BODY}",
    "header again": CLEAN.replace("2,NA", f"{HEADER}\n2,NA"),
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "short row": CLEAN.replace("null,1", "null"),
    "totals": CLEAN + "Total,,6\n",
    "stray NUL": (CLEAN + "3,null,1\n" * 50 + "\0" + "3,null,1\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "quick bzip2": bz2.compress(CLEAN.encode(), 1),
    "two bzip2 streams": bz2.compress(CLEAN[:30].encode()) + bz2.compress(CLEAN[30:].encode()),
    "padded xz streams": lzma.compress(CLEAN[:30].encode()) + bytes(8) + lzma.compress(CLEAN[30:].encode()) + bytes(4),
    "zip": zipped({"out/": "", "out/lines.csv": CLEAN, "__MACOSX/out/._lines.csv": "x", ".DS_Store": "x"}),
    "zip of Parquet": zipped({"lines.parquet": written("write_parquet")}),
    "zip of a workbook": zipped({"lines.xlsx": written("write_excel")}),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read_text, way):
    assert list(read_text(SAVED[way])) == BASKETS


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("gbk", ["全脂牛奶", "酸奶", "热带水果"]),
        ("cp932", ["おにぎり", "緑茶", "パン"]),
        ("cp1251", ["молоко", "хлеб", "сыр"]),
        ("cp1252", ["Thé", "Milk", "Oat"]),
        ("cp1252", ["Limón", "Champiñones", "Maíz"]),
        ("cp1252", ["Crêpe", "Tea", "£5 voucher"]),
        ("cp1250", ["Jabłka", "Śmietana", "Bułka pszenna"]),
        ("cp1254", ["Yoğurt", "Şeker", "Fındık"]),
        ("cp1253", ["γάλα", "ψωμί", "τυρί"]),
        ("cp949", ["사과", "두부", "계란"]),
    ],
)
def test_code_pages_are_recognised(write, encoding, labels):
    baskets = bk.read(write(f"{','.join(labels)}\n{labels[0]}\n" * 3, encoding=encoding))
    assert baskets.labels == sorted(labels)
    assert any('encoding="' in note and f'"{labels[0]}"' in note for note in baskets.notes)


def test_gzip_is_read_without_isal(write):
    code = "import sys; sys.modules['isal'] = None; import basketry; print(len(basketry.read(sys.argv[1])))"
    assert subprocess.check_output([sys.executable, "-c", code, write(SAVED["gzip"])], text=True) == "3\n"


@settings(max_examples=40)
@given(items=st.lists(st.text('a,"\\\n', max_size=5).map("x{}".format).map(str.strip), min_size=1, max_size=60))
def test_quotes_escaped_as_spark_does(read_text, small_blocks, items):
    def cell(item):
        return '"' + item.replace("\\", "\\\\").replace('"', '\\"') + '"' if set(item) & set(',"\n') else item

    text = "order,item\n" + "".join(f"{number},{cell(item)}\n" for number, item in enumerate(items))
    assert list(read_text(text, escape="\\", sep=",", layout="lines", tidy=False)) == [[item] for item in items]


def test_an_encoding_can_be_named(write):
    assert bk.read(write("masło,żółć\n", encoding="cp1250"), encoding="cp1250").labels == ["masło", "żółć"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(write, encoding):
    path = write("tea,jam\n" * 200_000 + "café crème,tea\n", encoding=encoding)
    assert bk.read(path).labels == ["café crème", "jam", "tea"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
@pytest.mark.parametrize("shift", ["", "a", "ab"])
def test_a_block_may_end_inside_a_character(write, encoding, shift):
    path = write(f"茶{shift}\n" + "全脂牛奶,热带水果\n" * 80_000, encoding=encoding)
    assert bk.read(path).count(["全脂牛奶", "热带水果"]) == 80_000


def test_standard_input_and_several_files(monkeypatch, write, tmp_path):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert list(bk.read("-")) == BASKETS
    paths = [write("order,item\n1,tea\n2,tea\n", "a.csv"), write("ITEM;Order\njam;2\n", "b.csv")]
    for source in (paths, tmp_path / "*.csv", tmp_path.glob("*.csv")):
        baskets = bk.read(source)
        assert list(baskets) == [["tea"], ["jam", "tea"]]
    assert "Joined the lines of 1 basket whose id is in more than one file or sheet." in baskets.notes
    with pytest.raises(bk.InputError, match=r"a\.csv.*c\.csv.*differ"):
        bk.read([paths[0], write("tea,jam\ntea\n", "c.csv")])


def test_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Cover").write(0, 0, "Sales by year")
        for year, orders in ("2023", [1, 1]), ("2024", [2, 3]):
            pl.DataFrame({"order": orders, "item": [7, "NA"]}, strict=False).write_excel(book, year, position="B3")
    with pytest.raises(bk.InputError, match=r'several sheets: "2023", "2024".*sheet='):
        bk.read(path)
    assert list(bk.read(path, sheet="2023")) == [["7", "NA"]]
    assert len(bk.read(path, sheet=[1, "2024"])) == 3
    with pytest.raises(bk.InputError, match='No sheet "2025"'):
        bk.read(path, sheet="2025")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        ("\n \n", "is empty"),
        (HEADER, "empty, but for a header"),
        (random.Random(0).randbytes(5000), "is not text"),
        (gzip.compress(CLEAN.encode() * 100)[:-20], "cut off"),
        (lzma.compress(CLEAN.encode())[:-20], "cut off"),
        (lzma.compress(CLEAN.encode()) + b"a second stream, damaged", "damaged"),
        (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), 'several files: "a.csv", "b.csv"'),
        (CLEAN + '4,"pizza 12\\"",1\n', "broken quote on line 7(?s:.*)escape="),
        (b"PAR1" + bytes(100), "as Parquet"),
        (b"PK\x03\x04" + bytes(100), "not a sound workbook"),
        ('{"items": ["a"]}\n{"items": [', "as JSON"),
        (CLEAN.replace("2,NA", '2,"NA'), "broken quote on line 4"),
        (CLEAN.replace("1,Café", '1,"Café'), "broken quote on line 2"),
        ('tea,jam\n"tea,jam\ntea\n', "broken quote on line 2"),
        (CLEAN.replace('"', ""), "row of 4 cells under a header of 3: 1,Salt, fine,2"),
        (CLEAN.replace("NA,1", "NA,some"), '"Qty".*"some"'),
        ("order,item,qty\n1,tea,-1\n", "holds no baskets.*quantity of zero or less"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_bad_input_is_refused_with_the_file_and_the_cause(read_text, content, cause):
    with pytest.raises(bk.InputError, match=cause) as error:
        read_text(content)
    assert "orders.csv" in str(error.value)


def test_a_fault_late_in_a_file_is_found(read_text, small_blocks):
    with pytest.raises(bk.InputError, match="broken quote on line 502"):
        read_text("order,item\n" + "1,tea\n" * 500 + '2,"jam\n' + "3,tea\n" * 500)
    with pytest.raises(bk.InputError, match="not utf-8 text throughout"):
        read_text("thé,café\n".encode() * 500 + "thé,café\n".encode("cp1252"))


def test_missing_files_and_columns(read_text, tmp_path):
    with pytest.raises(bk.InputError, match=r'No file ".*nothing\.csv"'):
        bk.read(tmp_path / "nothing.csv")
    with pytest.raises(bk.InputError, match="is a folder"):
        bk.read(tmp_path)
    with pytest.raises(bk.InputError, match=r'No column "Invoice" in orders.csv.*"Order ID", "Product", "Qty"'):
        read_text(CLEAN, basket="Invoice")


def test_limits(read_text, small_blocks, monkeypatch):
    monkeypatch.setattr("basketry.reading.sources.text.MAX_LINE_BYTES", 1000)
    with pytest.raises(bk.InputError, match="line of more than"):
        read_text("tea," * 1000)
    with pytest.raises(bk.InputError, match="more than 1,099,511,627,775 baskets"):
        bk.read([["tea"], ["jam"]], weight=[2**39, 2**39])
    monkeypatch.setattr("basketry.data.basket_data.MAX_ELEMENTS", 4)
    with pytest.raises(bk.InputError, match="more than 4 rows or items"):
        read_text(CLEAN)


@pytest.mark.parametrize(
    "options",
    [
        {"escape": "ab"},
        {"escape": ","},
        {"layout": "wide"},
        {"max_size": 0},
        {"sep": "::"},
        {"encoding": "runes"},
        {"date_order": "first"},
    ],
)
def test_bad_options_are_named(read_text, options):
    with pytest.raises(bk.SettingError, match=next(iter(options))):
        read_text(CLEAN, **options)
