"""What the report says, in its page and its workbook. `test_page` has what needs a browser."""

import html
import json
import re
import tracemalloc

import numpy as np
import openpyxl
import oracle
import polars as pl
import pytest
import shop
from oracle import words
from places import PUBLIC_FILES

import basketry as bk
from basketry.report import page as report_page
from basketry.report.wording import percent


@pytest.fixture
def source_of(tmp_path):
    def source_of(baskets, **settings):
        bk.write_report(baskets, tmp_path / "report.html", **settings)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return source_of


@pytest.fixture
def workbook_of(tmp_path):
    def workbook_of(baskets, **settings):
        bk.write_report(baskets, tmp_path / "report.xlsx", **settings)
        return openpyxl.load_workbook(tmp_path / "report.xlsx")

    return workbook_of


def text_of(source):
    return html.unescape(re.sub(r"<[^>]+>", "", source[source.index("<header>") : source.index("</main>")]))


def sections_of(source):
    return re.findall(r'<section id="([\w-]+)"', source)[1:-2]


def data_of(source):
    return json.loads(re.search(r'id="report-data">(.*?)</script>', source)[1])


def findings_of(source):
    cards = re.findall(r'<li><a href="#\w+">(.*?)</a><p>(.*?)</p>', source)
    return [(heading, set(map(html.unescape, re.findall("<b>(.*?)</b>", sentence)))) for heading, sentence in cards]


def test_each_question_gets_its_planted_answer_in_plain_words(source_of):
    source = source_of(shop.baskets())
    assert sections_of(source) == ["promote", "sets", "categories", "substitutes", "calendar"]
    findings = dict(findings_of(source))
    assert findings.pop("Promote together") in map(set, shop.GROUPS)
    assert findings.pop("Place near each other") in [set(group.values()) for group in shop.GROUPS]
    assert findings == {
        "Sells as a set": {"LUNCH BAG"},
        "One or the other": {"GREEN TEA", "COFFEE"},
        "Popular in December": {"SLEDGE"},
        "Popular on Sundays": {"NEWSPAPER"},
    }
    assert not re.findall(r"(?i)\b(?:leverage|support|confidence|lift|median|interval)\b|\w=", text_of(source))


def test_findings_are_not_colours_of_one_product(source_of):
    colours = ["red", "blue", "green", "pink", "grey", "teal"]
    bags = [[f"jumbo bag {one}", f"jumbo bag {other}"] for one, other in zip(colours[::2], colours[1::2], strict=True)]
    findings = findings_of(source_of(bags * 90 + [["tea", "jam"], ["gin", "tonic"]] * 20))
    assert sum("jumbo" in str(names) for _, names in findings) == 1
    assert len(findings) == 3


def test_a_faint_tie_of_categories_has_its_section_but_is_no_finding(source_of, sample):
    source = source_of(bk.read(sample, products=sample.with_name("products.csv")))
    assert 1 < max(data_of(source)["tables"]["category-pairs"]["cells"]["adjusted_lift"]) < 1.25
    assert {heading for heading, _ in findings_of(source)} == {
        "Promote together",
        "Sells as a set",
        "Bought next",
        "Bought again",
    }


def test_a_section_appears_only_if_the_data_can_answer_it(source_of):
    source = source_of(shop.lines().select("order", "description"))
    assert sections_of(source) == ["promote", "sets"]
    assert 'class="lead"' not in source
    assert "Money: no prices above zero were found" in source and "peak in a month: no dates were found" in source


def test_dates_that_could_be_read_in_two_ways_only_lose_the_calendar(source_of):
    source = source_of(shop.lines().with_columns(date=pl.format("0{}/03/2024", pl.col("order") % 9 + 1)))
    assert sections_of(source) == ["promote", "sets", "categories", "substitutes"]
    assert "the dates could not be read with certainty" in source


@pytest.mark.parametrize(
    ("stated", "given", "lead"),
    [("EUR", None, r"€[\d,]+"), ("SEK", None, "[\\d,]+\xa0SEK"), ("EUR", "R$", r"R\$[\d,]+"), (None, None, r"[\d,]+")],
)
def test_the_currency_is_the_datas_or_the_one_given(source_of, stated, given, lead):
    source = source_of(shop.lines().with_columns(currency=pl.lit(stated, pl.String)), currency=given)
    assert re.search(f"<strong>{lead}</strong>", source)
    assert ("in the currency of your prices" in source) == (stated is None)


def test_money_in_several_currencies_is_not_added_up(source_of):
    mixed = pl.when(pl.col("order") % 2 == 0).then(pl.lit("EUR")).otherwise(pl.lit("JPY"))
    source = source_of(shop.lines().with_columns(currency=mixed))
    assert "the prices are in EUR and JPY, which cannot be added up" in source
    assert "sold for" not in text_of(source) and "sales" not in data_of(source)["tables"]["products"]["cells"]


def test_no_customer_is_named_even_by_a_note(source_of, workbook_of, tmp_path):
    path = tmp_path / "orders.csv"
    lines = shop.lines().with_columns(address=pl.lit("1 Rue Hélène")).write_csv()
    path.write_text(f"Sent to person1@example.com. Private\n\n{lines}", encoding="utf-8")
    baskets = bk.read(path, keep="address")
    assert "person1@" in str(baskets.notes)
    cells = str([row for sheet in workbook_of(baskets) for row in sheet.values])
    for text in (source_of(baskets), cells):
        assert "above the header of orders.csv." in text
        assert "example.com" not in text and "Rue" not in text


def test_a_share_is_never_rounded_to_none_or_all():
    assert list(map(percent, [0, 0.00004, 0.0333, 0.125, 0.999, 1])) == [
        "0%",
        "0.004%",
        "3.3%",
        "13%",
        "over 99%",
        "100%",
    ]


def test_a_rule_that_says_no_more_than_a_simpler_one_is_left_out(source_of):
    # c follows a and b together, and either alone far less. d follows a, whatever else is there.
    trips = oracle.trips(1, 3000, n_items=20)
    baskets = [[*map(str, trip), *(["ad", "b", "abcd", "c", "", "", "", ""][at % 8])] for at, trip in enumerate(trips)]
    data = data_of(source_of(baskets))
    cells, names = data["tables"]["rules"]["cells"], data["names"]
    rules = {
        ("".join(names[str(code)] for code in given), names[str(second)])
        for given, second in zip(cells["given"], cells["second"], strict=True)
    }
    assert {("a", "d"), ("ab", "c")} <= rules
    assert ("ab", "d") not in rules


@pytest.mark.parametrize("baskets", [words("ab a b c") * 100, words("a"), [[]], "swapped"])
def test_with_nothing_to_find_it_says_so(source_of, workbook_of, baskets):
    baskets = oracle.swapped(shop.baskets(), 0) if baskets == "swapped" else baskets
    source, workbook = source_of(baskets), workbook_of(baskets)
    assert "There is nothing to find" in source
    assert sections_of(source) == findings_of(source) == []
    assert [name for name in workbook.sheetnames if name != "All categories"] == ["Findings", "Products", "About"]
    assert "There is nothing to find" in workbook["Findings"]["A6"].value


def test_the_workbook_has_what_the_page_has(source_of, workbook_of):
    source, workbook = source_of(shop.baskets()), workbook_of(shop.baskets())
    data = data_of(source)
    assert set(workbook.sheetnames) == {
        "Findings",
        "Category map",
        "About",
        *(table["title"] for table in data["tables"].values()),
    }
    for table in data["tables"].values():
        for column, (heading, *cells) in zip(
            table["columns"], workbook[table["title"]].iter_cols(values_only=True), strict=True
        ):
            assert heading == column["heading"]
            own = table["cells"][column["name"]]
            if column["form"] == "products":
                own = [" + ".join(data["names"][str(code)] for code in np.ravel(codes)) for codes in own]
            assert cells == (own if isinstance(own[0], str) else pytest.approx(own, rel=1e-5))
    assert workbook["Pairs of different products"]["C2"].number_format == '"£"#,##0.00'
    assert "not a forecast" in workbook["Findings"]["A5"].value
    for sentence in (workbook["Findings"]["A4"].value, *(row[0] for row in workbook["About"].values if row[0])):
        assert sentence in text_of(source)


def test_labels_stay_text_in_the_workbook(workbook_of):
    workbook = workbook_of(shop.hostile_baskets(), title="=title")
    assert {cell.data_type for sheet in workbook for row in sheet for cell in row} == {"s", "n"}
    sheet = workbook["Pairs of different products"]
    assert {cell.value for cell in workbook["Products"]["A"][1:]} == {"plain", *shop.HOSTILE}
    assert (sheet["D2"].value, sheet["D2"].number_format) == (1, "0.0%")


def test_products_with_only_a_number_are_shown_with_their_category(source_of):
    baskets = bk.read([[1, 2]] * 30 + [[3]] * 50, products=pl.DataFrame({"id": [1, 2], "aisle": ["Gin", "Tonic"]}))
    assert sorted(data_of(source_of(baskets))["names"].values()) == ["3", "Gin (1)", "Tonic (2)"]


def test_a_page_that_would_be_too_large_leaves_the_rarest_products_out(source_of, monkeypatch):
    monkeypatch.setattr(report_page, "_MOST_BYTES", 100_000)
    source = source_of([["tea", "jam"]] * 50 + [[f"{number} {'é' * 300}"] for number in range(1000)])
    data = data_of(source)
    assert 50_000 < len(source.encode()) <= 100_000
    assert len(data["names"]) < data["nProducts"] == 1002
    assert len(data["tables"]["rules"]["cells"]["given"]) == 2


def test_max_memory_raises_the_threshold_or_refuses_a_given_one(source_of):
    chance = np.random.default_rng(0)
    baskets = bk.read([chance.choice(1500, 50, replace=False).tolist() for _ in range(6000)])
    assert data_of(source_of(shop.baskets(), min_count=7))["pairCount"] == 7
    assert data_of(source_of(baskets))["pairCount"] == 5  # This also compiles what is measured below.
    tracemalloc.start()
    source = source_of(baskets, max_memory="60 MB")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert data_of(source)["pairCount"] > 5 and peak < 60e6
    with pytest.raises(bk.TooManyResults):
        source_of(baskets, min_count=2, max_memory="60 MB")


def test_a_question_that_would_pass_max_memory_is_named_as_left_out(source_of):
    source = source_of(shop.baskets(), max_memory="2 MB")
    assert "promote" in sections_of(source) and "substitutes" not in sections_of(source)
    assert "stand in for each other: working that out would take more memory" in source


def test_a_currency_is_text(tmp_path):
    with pytest.raises(bk.SettingError, match="currency must be a sign or a code"):
        bk.write_report(words("ab"), tmp_path / "report.html", currency=5)


@pytest.mark.parametrize("name", [name for name in PUBLIC_FILES if name.startswith("shop")])
def test_a_report_of_each_public_file(data_dir, expected, source_of, name):
    source = source_of(bk.read(data_dir / name, **expected[name].get("read", {})))
    assert len(source.encode()) < 10_000_000
    assert bool(findings_of(source)) != ("There is nothing to find" in source)


def test_a_supermarket_gets_an_answer_to_every_question(journey, source_of):
    source = source_of(journey)
    assert len({heading for heading, _ in findings_of(source)}) == 6
    assert ("Place near each other", {"CHEESES", "DELI MEATS"}) in findings_of(source)
    assert len(source.encode()) < 10_000_000
    assert len(data_of(source)["names"]) == len(journey.labels)


def test_addresses_that_were_read_as_items_stay_off_the_page(source_of, workbook_of):
    rows = [[f"person{at % 9}@example.com", f"drink {at % 9}", "bread"] for at in range(600)]
    assert "example.com" not in source_of(rows)
    assert not any("example.com" in str(row) for sheet in workbook_of(rows) for row in sheet.values)


def test_the_opening_sum_counts_priced_pairs_and_the_gaps_have_their_true_causes(source_of, sample):
    lines = pl.read_csv(sample).drop("customer").filter(pl.col("date") < "2025-02-15")
    text = text_of(source_of(lines))
    assert "no column of customers was found" in text
    assert "that needs two months of baskets" in text
    lines = pl.read_csv(sample).with_columns(unit_price=pl.when(pl.col("description") != "Brie").then("unit_price"))
    assert re.search(r"paid for the \d+ priced pairs", text_of(source_of(lines)))
    assert "only charges" in text_of(source_of([["Postage", "Discount"]] * 50))


@pytest.mark.parametrize("price", [1e307, 1e19])
def test_prices_too_large_to_add_up_are_refused(source_of, price):
    lines = shop.lines().with_columns(price=pl.when(description="SLEDGE").then(price).otherwise("price"))
    for analysis in (source_of, bk.bundles):
        with pytest.raises(bk.InputError, match=r'"SLEDGE" sold for 1e\+\d+ in one basket'):
            analysis(lines)


def test_categories_are_counted_by_their_baskets(workbook_of):
    products = pl.DataFrame({"id": list("abcd"), "department": ["Food"] * 4, "aisle": ["Jam", "Jam", "Tea", "Gin"]})
    sheet = workbook_of(bk.read(words("ab ab a bc e"), products=products))["All categories"]
    assert list(sheet.values)[1:] == [
        ("Food", "department", 3, 4, 0.8),
        ("Jam", "aisle", 2, 4, 0.8),
        ("Tea", "aisle", 1, 1, 0.2),
    ]


def test_returns_that_reverse_no_sale_are_owned_up_to(source_of):
    lines = {"order_id": [1, 1, 2], "product": ["tea", "jam", "tea"], "quantity": [1, 1, -1], "price": 2.0}
    assert "Sales are not reduced by 1 returned line" in text_of(source_of(pl.DataFrame(lines)))
