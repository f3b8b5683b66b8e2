"""A guess holds for the whole file and is told, or else the reader asks, with advice that works."""

import ast
import re
import warnings

import polars as pl
import pytest

import basketry as bk
from basketry.cli import main

BASKETS = [["jam", "tea"], ["tea"], ["egg", "jam", "tea"], ["egg", "oat"], ["jam"], ["jam", "oat"]]
LINES = [(number, item) for number, basket in enumerate(BASKETS, 1) for item in basket]
ITEMS = ["egg", "jam", "oat", "tea"]


def lines(header, row, rows=LINES):
    """Order lines as text. `row` is a format with the order `n`, the `item`, the line `at` and a quantity `q`."""
    body = "".join(
        row.format(n=n, item=item, at=at, q=at % 3 + 1, day=10 + n // 3) + "\n" for at, (n, item) in enumerate(rows)
    )
    return f"{header}\n{body}" if header else body


def onehot(header, lead, mark=lambda n: 1):
    rows = (
        f"{lead(n)},{','.join(str(mark(n) * (item in basket)) for item in ITEMS)}\n" for n, basket in enumerate(BASKETS)
    )
    return f"{header},{','.join(ITEMS)}\n{''.join(rows)}"


def advice_in(error):
    """The options of the first way out that a message offers."""
    option = r'\w+=(?:"[^"]*"|\[[^]]*]|False)'
    call = ast.parse(f"read({re.search(rf'{option}(?:, {option})*', str(error))[0]})", mode="eval").body
    return {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}


REFUSED = {
    "unknown names": lines("Kvitto,Vara,Antal", "{n},{item},{q}"),
    "the id after a date": lines("Dag,Kassa,Kvitto,Vara,Pris", "2024-03-{day},1,K{n},{item},{q}.25"),
    "the item first": lines("Vara,Antal,Kvitto", "{item},{q},{n}"),
    "row numbers": lines("Rad,Kvitto,Grupp,Vara", "{at},{n},mat,{item}"),
    "a blank column": lines("Order,Kvitto,Item,Kommentar", ",{n},{item},"),
    "a known date and item": lines("Date,Kvitto,Product", "2024-03-{day},{n},{item}"),
    "a customer on a day": "Customer,Date,Item\n" + "".join(f"{n % 2},2024-03-1{n // 2},{item}\n" for n, item in LINES),
    "ratings": "user,film,stars\n" + "".join(f"{n},{item},{n % 3}\n" for n, item in LINES),
    "two ids": lines("Session,Order,Item", "{day},{n},{item}"),
    "line numbers": lines("Order,Item No,Product", "{n},{at},{item}"),
    "an id and a date before lists in one cell": "".join(
        f'{n},2024-03-01,"{", ".join(b)}"\n' for n, b in enumerate(BASKETS)
    ),
    "no header": lines("", "{n},{item}"),
    "no header and text ids": lines("", "K-{n},{item}"),
    "no header and the item first": lines("", "{item},{n},{q}"),
    "lists under unknown names": "Kvitto,Varor\n" + "".join(f'{n},"{", ".join(b)}"\n' for n, b in enumerate(BASKETS)),
    "receipts on some orders": "Ref,Receipt,Item\n"
    + "".join(f"R{n},{n if n % 2 and item == BASKETS[n - 1][0] else ''},{item}\n" for n, item in LINES),
    "ids that restart": "Date,Order,Item\n" + "".join(f"2024-03-1{(n - 1) // 3},{(n - 1) % 3},{i}\n" for n, i in LINES),
    "two quantities": lines("Order,Item,Qty,Units", "{n},{item},1,{q}"),
    "details among counts": onehot("order_id,till,hour", lambda n: f"{n},{n % 2 + 1},{9 + n}", lambda n: n % 3 + 1),
    "two columns of lists": pl.DataFrame({"bought": BASKETS, "seen": [ITEMS] * 6}),
    "a frame": pl.DataFrame(
        {"Pris": [n + 0.5 for n, _ in LINES], "Vara": [i for _, i in LINES], "K": [n for n, _ in LINES]}
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_gives_advice_that_reads_the_data_rightly(write, case):
    source = write(REFUSED[case]) if isinstance(REFUSED[case], str) else REFUSED[case]
    with pytest.raises(bk.InputError) as refusal:
        bk.read(source)
    assert list(bk.read(source, **advice_in(refusal.value))) == BASKETS


def test_a_measurement_is_not_suggested_as_an_id(read_text):
    with pytest.raises(bk.InputError, match="name the columns, basket= and item="):
        read_text("person_age,job\n30,cook\n30,nurse\n41,cook\n41,vet\n")


def test_the_advice_for_shuffled_lines_with_item_codes(write):
    rows = [(1000 + n * 37 % 300, f"P{n * n % 41}", n % 3 + 1) for n in range(900)]
    path = write("Vara,Antal,Kvitto\n" + "".join(f"{item},{q},{n}\n" for n, item, q in rows))
    with pytest.raises(bk.InputError, match='basket="Kvitto", item="Vara"'):
        bk.read(path)


LISTS = "".join(",".join(basket) + "\n" for basket in BASKETS)
PADDED = "".join(",".join([*basket, "nan", "nan"][:3]) + "\n" for basket in BASKETS)
CELLS = {
    "NumPy's arrays": lambda basket: str(basket).replace(",", ""),
    "NumPy's strings": lambda basket: f"[{', '.join(f'np.str_({item!r})' for item in basket)}]",
    "full-width commas": "\uff0c".join,
    "commas of both widths": lambda basket: "\uff0c".join(basket).replace("g\uff0cj", "g,j"),
    "a line for each item": "\r\n".join,
    "quantities": lambda basket: ", ".join(f"{len(item)}x {item}" for item in basket),
}
CLEAR = {
    "a header that comes again": "Item 1,Item 2,Item 3\n"
    + LISTS.replace("\negg,oat", "\nItem 1,Item 2,Item 3\negg,oat"),
    "numbered headings in another order": "Item 3,Item 2,Item 1\n" + LISTS,
    "a code fence": f"```csv\n{LISTS}```\n",
    "a code fence and ids": f"```\n{onehot('id', str)}```\n",
    "dashes under the header": onehot("id", str).replace("\n", "\n,-,-,-,-\n", 1),
    "a separator after the last cell": "order,items,\n"
    + "".join(f'{n},"{",".join(b)}",\n' for n, b in enumerate(BASKETS)),
    "lists over a row of totals": "order,items,total\n"
    + "".join(f'{n},"{",".join(b)}",2\n' for n, b in enumerate(BASKETS))
    + "Total:,,12\n",
    "pandas' headings": "0,1,2\n" + PADDED.replace("nan", ""),
    "a saved series": "0\n" + "".join(f'"{basket}"\n' for basket in BASKETS),
    "sizes under the name of an id": "Transaction,Item 1,Item 2,Item 3\n"
    + "".join(f"{len(basket)},{','.join(basket)}\n" for basket in BASKETS),
    "a blank column with a usual name": lines("Invoice,Order,SKU,Item", ",{n},,{item}"),
    **{
        name: "order,items\n" + "".join(f'{n},"{form(b)}"\n' for n, b in enumerate(BASKETS))
        for name, form in CELLS.items()
    },
}


@pytest.mark.parametrize("case", CLEAR)
def test_notation_is_no_item_and_no_basket(read_text, case):
    assert list(read_text(CLEAR[case])) == BASKETS


GUESSED = {
    "Passed over .age": onehot("id,age", lambda n: f"{n},{20 + 7 * n}"),
    "Passed over .remark": onehot("id,remark", lambda n: f"{n},paid late"),
    "Joined 11 rows": "order,egg,jam,oat,tea\n"
    + "".join(f"{n},{','.join(str(int(item == each)) for each in ITEMS)}\n" for n, item in LINES),
    "merged cells": "order,item\n" + "".join(f"{n if item == BASKETS[n - 1][0] else ''},{item}\n" for n, item in LINES),
    "first cell": "".join(f"C{n}7,{','.join(basket)}\n" for n, basket in enumerate(BASKETS)),
    "first two cells": "".join(f"{n},2024-03-01,{','.join(basket)}\n" for n, basket in enumerate(BASKETS)),
    "two cells": "".join(f"1.3.2024 09:0{n},T{n},{','.join(basket)}\n" for n, basket in enumerate(BASKETS)),
    '"T0: jam"': "".join(f"T{n}: {', '.join(basket)}\n" for n, basket in enumerate(BASKETS)),
    '"Order 0:.jam"': "TID: Items\n" + "".join(f"Order {n}:{{{','.join(b)}}}\n" for n, b in enumerate(BASKETS)),
    '"0: jam"': "".join(f'"{n}: {", ".join(basket)}"\n' for n, basket in enumerate(BASKETS)),
    '"jam x1"': "order,items\n"
    + "".join(f'{n},"{f" x{n + 1}, ".join([*b, "fig"])} x0"\n' for n, b in enumerate(BASKETS)),
    '"tea ×2"': LISTS.replace("tea", "tea ×2", 2),
    '"nan"': PADDED,
}


@pytest.mark.parametrize("words", GUESSED)
def test_a_guess_is_a_warning_only_where_the_notes_are_not_seen(write, capsys, words):
    path = write(GUESSED[words])
    with pytest.warns(UserWarning, match=words) as caught:
        bk.mine_itemsets(path, min_count=1)
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings(action="error"):
        baskets = bk.read(path)
        bk.mine_itemsets(baskets, min_count=1)
        main(["itemsets", str(path), "--min-count", "1"])
    assert list(baskets) == BASKETS
    told = capsys.readouterr().err
    assert len(re.findall(words, told)) == 1
    assert "C07" not in told


def test_what_only_looks_like_a_quantity_or_an_id_stays(read_text):
    names = ["1:18 car", "1:24 car", "eggs x12", "eggs x6", "tea", "thinkpad x1", "tray", "tray 4 x 6"]
    assert read_text(f"{','.join(names)}\n1:24 car,tea\n").labels == names
    assert read_text("tea x1,jam x2\ntea x1\n", tidy=False).labels == ["jam x2", "tea x1"]
    assert read_text("1: tea,2: jam\n2: jam\n3: egg,1: tea\n").labels == ["1: tea", "2: jam", "3: egg"]
    with pytest.raises(bk.InputError, match='one starts with "egg"'):
        read_text("T1: tea, jam\nT2: tea\negg, tea\n")


def test_a_date_before_numbered_items_is_no_item(read_text):
    baskets = read_text("".join(f"{n},2024-03-01,{'7,8' if n % 2 else 9}\n" for n in range(12)))
    assert (baskets.labels, baskets.times()[0].month) == (["7", "8", "9"], 3)


def test_ids_are_not_filled_down_across_customers(read_text):
    text = "visitor,item,transaction\n1,tea,71\n1,jam,\n2,egg,\n2,tea,72\n3,oat,\n3,jam,73\n"
    assert list(read_text(text)) == [["tea"], ["tea"], ["jam"]]


def test_a_guess_from_the_first_rows_must_hold_for_the_rest(read_text):
    dated = "".join(f"2024-03-01,{','.join(basket)}\n" for basket in BASKETS * 50)
    with pytest.raises(bk.InputError, match="later rows do not"):
        read_text(dated + "tea,jam\n")
    assert "nan" in read_text(PADDED * 50 + "nan,tea,jam\n").labels
    counts = "tea,jam,egg\n" + "".join(f"{n % 2},{1 - n % 2},{(2 + n % 9) * (n < 200)}\n" for n in range(900))
    assert read_text(counts).count("egg") == 200


def test_cells_are_lists_if_their_parts_come_again(read_text):
    lists = 'Dag,Varor\n1,"tea, jam"\n2,"jam, tea"\n2,"oat, jam"\n3,oat\n'
    assert read_text(lists, basket="Dag", item="Varor").labels == ["jam", "oat", "tea"]
    names = 'order,item\n1,"Tee, red"\n1,"Mug, red"\n2,"Tee, blue"\n2,"Mug, red"\n'
    assert read_text(names).labels == ["Mug, red", "Tee, blue", "Tee, red"]
    assert read_text('order,item,qty\n1,"Salt, fine",1\n2,tea,2\n').labels == ["Salt, fine", "tea"]
    assert read_text("order,item\n1,2x AA cell\n1,4x AA cell\n2,4×4 tyre\n").count("2x AA cell") == 1


@pytest.mark.parametrize("name", ["K{}".format, "abcdefg".__getitem__])
def test_positions_lose_no_first_line(read_text, name):
    text = "".join(f"{name(n)},{item}\n" for n, item in [(0, "fig"), *LINES])
    assert list(read_text(text, basket=0, item=1)) == [["fig"], *BASKETS]
    assert list(read_text(lines("Kvitto,Vara", "K{n},{item}"), basket=0, item=1)) == BASKETS


def test_inner_spaces_do_not_split_an_item(read_text):
    baskets = read_text("red\xa0wine,brie\nred  wine\nred  wine,brie\n\uff32ed wine\n")
    assert baskets.labels == ["brie", "red wine"]
    assert baskets.count("red   wine") == 4


def test_a_table_under_names_of_groups_with_numbers_as_floats(read_text):
    baskets = read_text("Looks,,Build\ncolour,size,doors\nred,big,2.0\nred,small,4.0\n", layout="table")
    assert baskets[0] == ["colour=red", "doors=2", "size=big"]


def test_the_note_on_a_quantity_of_zero_shows_it(read_text):
    baskets = read_text("Cable x0,tea\nCable,tea\n")
    assert list(baskets) == [["tea"], ["Cable", "tea"]]
    assert 'Took the end of a label for a quantity, such as "Cable x0". tidy=False keeps it.' in baskets.notes
