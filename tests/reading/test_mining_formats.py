"""The formats of other miners: Weka's ARFF, SPMF's notation, and Orange's .basket and .tab."""

import places
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basketry as bk

NAMES = ["tea", "rye bread", "salt, fine", "mum's 100% jam", 'pizza 12"', "a\\b", "{x}", "crème"]
some_baskets = st.lists(st.sets(st.sampled_from(NAMES), min_size=1).map(sorted), min_size=1, max_size=12)


def quoted(text):
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def arff(attributes, rows, end="\n"):
    declared = [f"@ATTRIBUTE {quoted(name)} {kind} % a remark" for name, kind in attributes.items()]
    return end.join(["% It's made up.", "@relation shop", *declared, "", "@data", "% rows", *rows, ""])


@pytest.mark.parametrize(
    ("kind", "yes", "no"),
    [("{ t}", "t", "?"), ("{0,1}", "1", "0"), ("{'false', 'true'}", "'true'", "false"), ("numeric", "1", "0")],
)
@settings(max_examples=15)
@given(baskets=some_baskets, end=st.sampled_from(["\n", "\r\n", "\r"]), sep=st.sampled_from([",", ", ", "\t"]))
def test_arff_of_flags_gives_the_names_of_the_attributes(write, small_blocks, kind, yes, no, baskets, end, sep):
    baskets = [*baskets, []]
    dense = [sep.join(yes if name in basket else no for name in NAMES) for basket in baskets]
    sparse = ["{" + ", ".join(f"{NAMES.index(name)} {yes}" for name in basket) + "}" for basket in baskets]
    for rows in dense, sparse:
        assert list(bk.read(write(arff(dict.fromkeys(NAMES, kind), rows, end), "shop.arff"))) == baskets


def test_sparse_arff_leaves_out_the_first_value(read_text):
    attributes = {"tea": "{t}", "jam": "{t}", "fig": "{yes,no}", "size": "{small,big}"}
    baskets = read_text(arff(attributes, ["{0 ?,2 no}", "{1 ?,3 big}"]))
    assert list(baskets) == [["jam", "size=small"], ["fig", "size=big", "tea"]]


def test_arff_keeps_ids_and_measurements_out_of_the_items(read_text):
    attributes = {"customer_id": "integer", "tea": "{t}", "jam": "{t}", "age": "real"}
    text = arff(attributes, ["7,t,?,31.5", "7,t,t,?", "8,?,t,40"])
    baskets = read_text(text)
    assert list(baskets) == [["tea"], ["jam", "tea"], ["jam"]]
    assert baskets.customers().tolist() == [0, 0, 1]
    assert any('Passed over "age"' in note for note in baskets.notes)
    assert read_text(text, keep="Age").details["age"].to_list() == [31.5, None, 40]
    assert list(read_text(text, basket="customer_id")) == [["jam", "tea"], ["jam"]]


def test_arff_of_categories_or_of_order_lines(read_text):
    table = arff({"sky": "{sun,'rain, heavy'}", "windy": "{TRUE,FALSE}"}, ["sun,FALSE", "'rain, heavy',TRUE", "?,TRUE"])
    assert list(read_text(table)) == [["sky=sun", "windy=FALSE"], ["sky=rain, heavy", "windy=TRUE"], ["windy=TRUE"]]
    lines = arff(
        {"order": "numeric", "item": "string", "qty": "numeric"}, ["1,tea,1", "1,'a b',2", "2,tea,1", "2,x,-1"]
    )
    assert list(read_text(lines)) == [["a b", "tea"], ["tea"]]
    votes = arff({"tax": "{n,y}", "aid": "{n,y}"}, ["y,n"])
    assert list(read_text(votes, layout="table")) == [["aid=n", "tax=y"]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (arff({"tea": "{t}", "jam": "{t}"}, ["t,t", "t"]), "Row 2 .* does not fit"),
        (arff({"tea": "{t}"}, ["{1 t}"]), "Row 1 .* does not fit"),
        (arff({"tea": "{t}"}, ["{0 t}, {5}"]), "declares only|does not fit"),
        (arff({"tea": "{t}"}, ["maybe"]), '"maybe", but declares only "t"'),
        (arff({"age": "numeric"}, ["old"]), '"age".*numeric'),
        (arff({"bag": "relational"}, []), "not nominal"),
        (arff({"tea": "{t}"}, []), "holds no baskets"),
        ("@relation shop\n@attribute tea {t}\n", "@data"),
    ],
    ids=range(8),
)
def test_bad_arff_is_refused(read_text, text, cause):
    with pytest.raises(bk.InputError, match=cause):
        read_text(text)


@pytest.mark.skipif(not places.FIELD.is_dir(), reason="no field data here")
def test_wekas_supermarket():
    baskets = bk.read(places.FIELD / "tables" / "supermarket.arff.gz")
    assert len(baskets) == 4627
    assert [baskets.count([item]) for item in ("bread and cake", "total=high")] == [3330, 1679]


@settings(max_examples=20)
@given(baskets=some_baskets, with_utilities=st.booleans(), end=st.sampled_from(["\n", "\r\n"]))
def test_spmf_names_may_come_between_the_baskets(write, small_blocks, baskets, with_utilities, end):
    lines, numbers = ["@CONVERTED_FROM_TEXT"], {}
    for basket in baskets:
        for name in basket:
            if name not in numbers:
                numbers[name] = len(numbers) + 1
                lines.append(f"@ITEM={numbers[name]}={name}")
        utilities = f":{5 * len(basket)}:{' '.join('5' * len(basket))}" if with_utilities else " "
        lines.append(" ".join(str(numbers[name]) for name in basket) + utilities)
    assert list(bk.read(write(end.join(lines), "shop.txt"))) == baskets


def test_spmf_utilities_and_sequences(write):
    assert list(bk.read(write("# profit\n4 7:9:4 5\n7:-2:-2\n", "u.txt"))) == [["4", "7"], ["7"]]
    with pytest.raises(bk.InputError, match='"7:x" is not the number of an item'):
        bk.read(write("4 7:9:4 5\n7:x\n", "u.txt"))
    sequences = write("1 -1 2 3 -1 -2\n2 -1 -2\n", "s.txt")
    with pytest.raises(bk.InputError, match=r'sequences.*layout="lists"'):
        bk.read(sequences)
    assert list(bk.read(sequences, layout="lists")) == [["1", "2", "3"], ["2"]]
    assert list(bk.read(write("10:30:15\n10:30:16\n", "times.csv"))) == [["10:30:15"], ["10:30:16"]]


def test_orange_basket_has_amounts(write):
    path = write("rye bread, egg=12, size=big\n\negg = 0.5, egg, ham=0\nham\n", "shop.basket")
    assert list(bk.read(path)) == [["egg", "rye bread", "size=big"], ["egg"], ["ham"]]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("egg\tham\nd\td\n\t\n1\t\n1\t1\n\t\n?\t1\n", [["egg"], ["egg", "ham"], ["ham"]]),
        ("egg\tham\n1\t1\n\n1\n\t1\n", [["egg"], ["ham"]]),
        ("egg\tham\tfig\tnote\nc\tc\td\ts\n\t\ti\tmeta\n1\t0\t1\thi\n1\t1\t1\tho\n", [["egg"], ["egg", "ham"]]),
        ("sky\tplay\nsun light\\ rain\td\n\tclass\nlight rain\tgolf\n", [["play=golf", "sky=light rain"]]),
        ("bought\nbasket\nmeta\negg ham=2\nham fig=0\n", [["egg", "ham"], ["ham"]]),
        ("order\titem\n1\tegg\n\n1\tham\n2\tegg\n", [["egg", "ham"], ["egg"]]),
    ],
    ids=["flags", "listed values", "ignored and meta", "categories", "basket column", "plain"],
)
def test_orange_tab(write, text, wanted):
    assert list(bk.read(write(text, "shop.tab"))) == wanted


def test_orange_header_in_a_csv_file_with_weights(read_text):
    baskets = read_text("egg,ham,n\ndiscrete,discrete,continuous\n,,weight\n1,0,3\n1,1,2\n")
    assert (baskets.labels, baskets.count(["egg"])) == (["egg", "ham"], 5)


def test_declared_names_keep_their_case(read_text, write):
    genes = arff({"gene": "{AA,Aa,aa}", "kind": "{Rose,rose}"}, ["AA,Rose", "Aa,rose", "aa,rose"])
    assert read_text(genes).labels == ["gene=AA", "gene=Aa", "gene=aa", "kind=Rose", "kind=rose"]
    flags = arff({"Tea": "{t}", "tea": "{t}", "gene": "{AA,Aa}"}, ["t,?,AA", "?,t,Aa"])
    assert list(read_text(flags)) == [["Tea", "gene=AA"], ["gene=Aa", "tea"]]


@pytest.mark.parametrize(
    "rows",
    [
        ["t 'a b' 1", "? c 2"],
        ["t,'a b',1,", "?,c,2,"],
        ["t, 'a b' 1 ,", "?\tc,,2"],
        ["{0 t 1 'a b' 2 1}", "{0 ?, 1 c, 2 2,}"],
    ],
)
@pytest.mark.parametrize("values", ["{c, 'a b'}", "{c 'a b'}", "{c,'a b',}"])
def test_arff_with_spaces_or_spare_commas(read_text, values, rows):
    baskets = read_text(arff({"tea": "{t}", "kind": values, "n": "real"}, rows), layout="table")
    assert list(baskets) == [["kind=a b", "n=1", "tea=t"], ["kind=c", "n=2"]]


@pytest.mark.parametrize(
    ("declared", "cell", "wanted"),
    [
        ("dd/MM/yyyy", "01/02/2024", "2024-02-01 00:00:00"),
        ('"MM/dd/yy hh:mm a"', "'01/02/24 03:30 PM'", "2024-01-02 15:30:00"),
        ("\"yyyy-dd-MM'T'HH:mm:ssZ\"", "2024-01-02T23:30:00-0500", "2024-02-01 23:30:00"),
        ("'ddMMyyyy'", "20122011", "2011-12-20 00:00:00"),
        ("", "2024-01-02T08:00:00", "2024-01-02 08:00:00"),
        ("yyyy-MM-dd", "'2024-01-02 08:00'", "2024-01-02 08:00:00"),
    ],
)
@pytest.mark.parametrize("name", ["date", "seen"])
def test_arff_dates_are_read_as_declared(read_text, name, declared, cell, wanted):
    flags = arff({name: f"date {declared}", "tea": "{t}", "jam": "{t}"}, [f"{cell},t,t", "?,t,?"])
    lines = arff({name: f"date {declared}", "order": "real", "item": "string"}, [f"{cell},1,tea", "?,2,tea"])
    for text in flags, lines:
        assert list(map(str, read_text(text).times())) == [wanted, "None"]


def test_spmf_items_that_share_a_name_stay_apart(write):
    baskets = bk.read(write("@ITEM=1=tea\n@ITEM=2=Tea\n@ITEM=3=jam\n@ITEM=4=5\n1 3\n2 4 5\n", "s.txt"))
    assert list(baskets) == [["jam", "tea (1)"], ["5", "5 (4)", "Tea (2)"]]
    with pytest.raises(bk.InputError, match='item 1 two names: "jam", "tea"'):
        bk.read(write("@ITEM=1=tea\n1\n@ITEM=1=jam\n1\n", "s.txt"))


@pytest.mark.parametrize("text", ["5|{0}\n3 1|{1}\n", "@ITEM=9=x\r\n5|{0}\r\n3 1 | {1}", "5:2:2:{0}\n3 1:9:4 5:{1}\n"])
def test_spmf_timestamps(write, text):
    counted, timed = (bk.read(write(text.format(*times), "s.txt")) for times in [(1, 2), (1704067200, 1704153600)])
    assert list(counted) == list(timed) == [["5"], ["1", "3"]]
    assert counted.times() is None
    assert [time.day for time in timed.times()] == [1, 2]


@pytest.mark.parametrize("header", ["sun rain\td\n\tclass", "sun rain\tgolf chess\n\t", "sun rain\td\n\t"])
def test_an_undeclared_value_under_oranges_header_is_named(write, header):
    with pytest.raises(bk.InputError, match=r'"sky".*holds "snow", but declares only "sun", "rain"'):
        bk.read(write(f"sky\tplay\n{header}\nsun\tgolf\nsnow\tchess\n", "t.tab"))


@pytest.mark.parametrize("options", [{}, {"layout": "table"}, {"keep": "name"}])
def test_oranges_meta_attributes_are_no_items(write, options):
    header = "sky\tplay\tname\tgroup\tcustomer\nd\td\tstring\td\td\n\tclass\t\tmeta\tmeta\n"
    baskets = bk.read(write(header + "sun\tgolf\tAnn\ta\tx\nrain\tchess\tBo\tb\tx\n", "t.tab"), **options)
    assert list(baskets) == [["play=golf", "sky=sun"], ["play=chess", "sky=rain"]]
    assert baskets.details["name"].to_list() == ["Ann", "Bo"]
    assert baskets.customers().tolist() == [0, 0]
