"""The report as a page in Chromium and in Firefox: on a desk, on a phone and on paper."""

import io
import itertools
import re
import shutil
import subprocess
import unicodedata

import browsers
import openpyxl
import polars as pl
import pypdf
import pytest
import shop
import test_habits

import basketry as bk
from basketry.report import lookup

DESK, PHONE = {"width": 1024, "height": 800}, {"width": 390, "height": 700}


@pytest.fixture(scope="module", params=[browsers.chromium, browsers.firefox], ids=["chromium", "firefox"])
def page(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("browser")) as page:
        yield page


@pytest.fixture(scope="module")
def shop_page(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    bk.write_report(shop.baskets(), path)
    return path


@pytest.fixture
def visit(page, shop_page, tmp_path):
    """Opens the shop's report or another, and afterwards checks that it fetched nothing and logged no error."""
    page.trouble.clear()

    def visit(baskets=None, size=DESK):
        path = tmp_path / "report.html"  # A new address, since a browser keeps the search for one that it has open.
        if baskets is None:
            path.write_bytes(shop_page.read_bytes())
        else:
            bk.write_report(baskets, path)
        page.resize(size)
        page.open(path)
        return page

    yield visit
    assert page.trouble == []


def column(page, table, heading):
    return page.texts(f'#{table} td[data-heading="{heading}"]')


def downloaded(page, table):
    return io.BytesIO(page.download(f'[data-table="{table}"]').read_bytes())


def test_a_pair_has_the_same_figures_in_the_lead_the_finding_and_the_table(visit):
    page, lines = visit(), shop.lines()
    pairs = list(zip(*(column(page, "bundles", side) for side in ("When they buy", "They also buy")), strict=True))
    both = [lines.filter(pl.col("description").is_in(pair)).filter(pl.len().over("order") == 2) for pair in pairs]
    sales = [rows["price"].sum() for rows in both]
    assert len(pairs) == 3
    assert column(page, "bundles", "Sales together") == [f"£{sold:,.0f}" for sold in sorted(sales, reverse=True)]
    assert page.text(".lead strong") == f"£{sum(sales):,.0f}"
    assert "from 1 Jan 2024 to 31 Dec 2024" in page.text(".lead")

    (first, second), n_first = pairs[0], shop.baskets().count(pairs[0][0])
    often, usual = (column(page, "bundles", heading)[0] for heading in ("How often", "By chance"))
    assert often == f"{len(both[0]) / 2 / n_first:.0%}"
    assert page.text(".findings p") == (
        f"Of {n_first} baskets with {first}, {often} also held {second}. By chance it would be {usual}. "
        f"Together they sold for £{sales[0]:,.0f}."
    )
    for _ in range(2):
        page.click("#bundles th button", "Sales together")
    assert column(page, "bundles", "When they buy")[-1] == first


def test_one_search_finds_products_in_any_spelling_and_lists_the_matches(visit):
    page = visit()
    sku = shop.lines().filter(description="CAKE STAND")["sku"][0]
    for typed, names in {
        "lunch bag black": ["LUNCH BAG BLACK SKULL."],
        "LUNCH BAG  BLACK SKULL.": ["LUNCH BAG BLACK SKULL."],
        "teacup pink": ["PINK REGENCY TEACUP"],
        "50’s": ["PAPER CHAIN 50'S CHRISTMAS"],
        "creme": ["CRÈME CANDLE"],
        "牛奶": ["全脂牛奶"],
        sku: ["CAKE STAND"],
        "teacup stand": [],
    }.items():
        page.fill("#search", typed)
        assert column(page, "products", "Product") == names
    assert page.text("#matches") == "No product or category matches “teacup stand”. The nearest:"

    page.fill("#search", "hat")
    *hats, last = column(page, "products", "Product")
    assert (sorted(hats), last) == (["HAT BOX", "SUN HAT"], "SIGN FRENCH CHATEAU")
    assert page.text("#matches").startswith("2 products match “hat”.")

    # Its words are all in the rule from the jumbo bag to the lunch box, but not in one product.
    page.fill("#search", "lunch bag red retrospot")
    rows = page.texts("#rules tbody tr")
    assert rows and all("LUNCH BAG RED RETROSPOT" in row for row in rows)

    page.fill("#search", "lunch")
    page.click("#products button", "LUNCH BOX")
    assert page.text("#ties-title") == "What goes with LUNCH BOX"
    assert column(page, "rules", "They also buy") == ["JUMBO BAG RED RETROSPOT", "LUNCH BOX"]


def test_the_look_up_gives_the_true_reason_for_having_no_rows(visit):
    page = visit()
    for typed, reason in {
        "postage": "charge or a placeholder, so it was left out",
        "rare vase": "It is in 1 of 2,9",
        "vase": "too few to test",
        "mug": "none is sure: chance, big baskets or the habits of regular customers could explain",
    }.items():
        page.fill("#search", typed)
        assert reason in page.text("#answer")
        assert "What goes with" not in page.text("#look-up")
    assert page.text("#coverage") == f"In all, the rows cover 9 of the {len(shop.baskets().labels)} products."


def test_a_download_has_all_the_filtered_rows_in_their_order(visit):
    page = visit(size=PHONE)
    page.fill("#search", "lunch bag")
    page.click("#rules th button", "How often")
    file = downloaded(page, "rules")
    rows = pl.read_excel(file)
    assert len(rows) > len(column(page, "rules", "How often")) == 5
    assert page.text("#rules-status") == f"The first 5 of {len(rows)} rows."
    assert rows["How often"].is_sorted(descending=True)
    assert rows["They also buy"].str.starts_with("LUNCH BAG").all()
    page.click("#rules-more")
    assert column(page, "rules", "When they buy") == rows["When they buy"].str.replace("  ", " ").to_list()

    headings, *products = openpyxl.load_workbook(downloaded(page, "products")).active.values
    assert headings == ("Product", "Id", "Category", "Baskets", "Share of all baskets", "Sales (£)")
    assert {row[1] for row in products} == set(shop.lines().filter(aisle="Bags")["sku"])  # with their leading zeros
    assert all(row[-1] == round(row[-1], 2) for row in products)
    assert pl.read_excel(downloaded(page, "months")).select("Month", "Product").rows() == [("December", "SLEDGE")]


def test_labels_stay_text_in_the_page_and_its_downloads(visit):
    page = visit(shop.hostile_baskets())
    assert page.evaluate("document.title") == "What is bought together"
    assert set(page.texts("#findings li:first-child b")) < set(shop.HOSTILE)
    assert set(column(page, "rules", "They also buy")) == set(shop.HOSTILE)
    assert set(page.texts(".network li")) == set(shop.HOSTILE)
    assert len(page.texts("main img, main script")) == 0
    file = downloaded(page, "rules")
    assert set(pl.read_excel(file)["They also buy"]) == set(shop.HOSTILE)
    assert {cell.data_type for row in openpyxl.load_workbook(file).active for cell in row} == {"s", "n"}


def test_after_back_the_tables_match_the_boxes(visit, tmp_path):
    page, elsewhere = visit(), tmp_path / "elsewhere.html"
    elsewhere.write_text("<link rel=icon href=data:,>")
    page.fill("#search", "teacup")
    page.fill("#least-share", "10")
    before = page.text("#look-up")
    page.open(elsewhere)
    page.go_back()
    assert page.each("#search, #least-share", "box => box.value") == ["teacup", "10"]
    assert page.text("#look-up") == before
    assert column(page, "products", "Product") == ["PINK REGENCY TEACUP"]


def printed_sheets(page):
    """The text of each sheet of A4, without spaces or ligatures."""
    sheets = pypdf.PdfReader(io.BytesIO(page.pdf())).pages
    return ["".join(unicodedata.normalize("NFKC", sheet.extract_text()).split()) for sheet in sheets]


def test_on_paper_a_long_table_repeats_its_headings(visit):
    page = visit([[f"thing {number}"] for number in range(100)])
    for _ in range(2):
        page.click("#products-more")
    with_rows = [sheet for sheet in printed_sheets(page) if "1.0%" in sheet]
    assert len(with_rows) > 2
    assert all("ProductBasketsShareofallbaskets" in sheet for sheet in with_rows)


def test_on_paper_every_column_and_label_is_there_and_a_filter_is_stated(visit):
    page = visit()
    page.fill("#least-times", "2")
    page.click("#products-more")
    shown = "h1, h2, h3, h4, .rows th, .rows td, .network li, .heatmap th, .heatmap td, .key span, .periods p"
    texts = page.texts(shown)
    printed = "".join(printed_sheets(page))
    # Without a Chinese font there would be no glyphs to print.
    assert [text for text in texts if "牛" not in text and "".join(text.split()) not in printed] == []
    assert "rows:atleast2timesasoften." in printed

    page.style_as_paper()
    page.resize({"width": 700, "height": 1000})  # A4 within its margins
    assert max(box["right"] for box in page.boxes("td")) <= 700
    assert page.each("h1", "title => getComputedStyle(title).color") == ["rgb(11, 63, 58)"]


#: For each line of the first network with several: its pair, and places on the screen along it.
PLACES = """(() => {
  const network = [...document.querySelectorAll(".network")].find((each) => each.querySelectorAll(".link").length > 1);
  network.scrollIntoView({ block: "center" });
  const shares = [0.25, 0.4, 0.5, 0.6, 0.75];
  return [...network.querySelectorAll(".link")].map((line) => [line.dataset.tip, shares.map((share) => {
    const { x, y } = line.getPointAtLength(share * line.getTotalLength()).matrixTransform(line.getScreenCTM());
    return [x, y];
  })]);
})()"""


@pytest.mark.parametrize("size", [DESK, PHONE], ids=["desk", "phone"])
def test_pictures_answer_the_pointer_and_fit(visit, size):
    page = visit(size=size)

    def tip_at(x, y):
        page.evaluate("new Promise(requestAnimationFrame)")  # Scrolling hides the tip, a frame later.
        page.point(x, y)
        (box,) = page.boxes("#tip")
        assert 0 <= box["x"] <= size["width"] - box["width"] and 0 <= box["y"] <= size["height"] - box["height"]
        return page.each("#tip:not([hidden])", "tip => tip.textContent")[0]

    assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    for tip, places in page.evaluate(PLACES):
        assert f"Together in {shop.baskets().count(tip.splitlines()[:2])} baskets" in tip
        assert {tip_at(*place) for place in places} == {tip}
    boxes = page.boxes(".network li")
    for one, other in itertools.combinations(boxes, 2):
        assert any(
            a[end] <= b[start] + 0.5
            for a, b in [(one, other), (other, one)]
            for start, end in [("left", "right"), ("top", "bottom")]
        )

    cell, name = ".heatmap tbody tr:first-child td:last-child", ".heatmap tbody th"
    page.each(cell, "cell => cell.scrollIntoView({ block: 'center', inline: 'end' })")
    (box,) = page.boxes(cell)
    assert page.boxes(name)[0]["x"] >= 0
    assert tip_at(box["x"] + box["width"] - 3, box["y"] + 5).startswith(page.text(name))
    assert page.texts(".key span") == ["0.25", "0.5", "1", "2", "4"]


def test_with_nothing_to_find_the_look_up_still_works(visit):
    page = visit([["tea", "jam"], ["tea"], ["jam"], ["bun"]] * 100)
    assert page.text(".nothing").startswith("There is nothing to find in the 400 baskets.")
    assert page.texts("nav a") == ["Findings", "Look up", "About"]
    page.fill("#search", "tea")
    assert page.text("#answer").startswith("It is in 200 of 400 baskets. It may have partners")


def test_a_page_opened_on_a_phone_prints_all_its_first_rows(visit, sample):
    page = visit(sample, PHONE)
    assert len(page.texts("#bundles tbody tr")) == 5
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(page.texts("#bundles tbody tr")) > 5


def test_a_name_of_signs_alone_matches_only_itself(visit):
    page = visit([["+++", "tea"], ["jam"]])
    page.fill("#search", "+++")
    assert page.text("#matches").startswith("1 product matches")


def supermarket():
    """Dogs go with buns, and litter with scoops. No name says which category its product is in."""
    shelves = {
        ("Meat", "Hot dogs"): ["Beef franks", "Wieners"],
        ("Bakery", "Rolls"): ["Finger bun", "Cherry bun"],
        ("Pets", "Cat litter"): ["Clumping clay", "Scoop"],
        ("Deli", "Counter"): ["Hot dogs"],
        ("Deli", "Roll"): ["Wrap"],
        ("Deli", "Litter"): ["Bin bag"],
        ("Home", "Kitchen"): ["Red mug", "Set of 2 mugs", "Muggle hat", "Bread knife", "Wine glass", "Box 1 2", "Cane"],
    }
    rows = [(name, *path) for path, names in shelves.items() for name in names]
    baskets = [["Beef franks", "Finger bun"]] * 40 + [["Wieners", "Beef franks"], ["Clumping clay", "Scoop"]] * 30
    products = pl.DataFrame(rows, ["product", "department", "aisle"], orient="row")
    return bk.read(baskets + [[name] for name, *_ in rows], products=products)


def mentions(page):
    return {
        card[0]: card[1:] for card in (list(filter(None, text.splitlines())) for text in page.texts("#mentions li"))
    }


def test_the_search_finds_categories_plurals_and_joined_words(visit):
    page = visit(supermarket())
    for typed, names in {
        "cat litter": ["Clumping clay", "Scoop"],
        "hotdog": ["Beef franks", "Wieners", "Hot dogs"],
        "meat beef": ["Beef franks"],
        "mug": ["Red mug", "Set of 2 mugs", "Muggle hat"],
        "mugs": ["Red mug", "Set of 2 mugs", "Muggle hat"],
        "cherries": ["Cherry bun"],
        "knives": ["Bread knife"],
        "wineglasses": ["Wine glass"],
        "boxes": ["Box 1 2"],
        "wie ners": ["Wieners"],
        "clump": ["Clumping clay"],
        "12": [],
    }.items():
        page.fill("#search", typed)
        assert column(page, "products", "Product") == names, typed
    for typed in ("mug", "mugs"):
        page.fill("#search", typed)
        assert page.text("#matches") == f"2 products match “{typed}”. The list also has 1 with that inside a word."

    page.fill("#search", "hot dogs")
    assert page.text("#matches") == "1 category and 3 products match “hot dogs”."
    assert page.text("#answer") == "This category has 2 products, and is in 72 of 116 baskets. It belongs to Meat."
    assert column(page, "rules", "They also buy")[0] == "Finger bun"  # before the other hot dog
    page.click("#products button", "Hot dogs")
    assert page.text("#answer").startswith("It is in 1 of 116 baskets. It belongs to Deli › Counter.")
    for typed, subject in {"roll": "Rolls", "litter": "the products that match “litter”"}.items():
        page.fill("#search", typed)  # A tiny category of just that name hides no larger one.
        assert page.text("#subject-title") == f"About {subject}"


def test_a_chosen_category_narrows_the_list_and_outlasts_a_visit_elsewhere(visit, tmp_path):
    page, elsewhere = visit(), tmp_path / "elsewhere.html"
    elsewhere.write_text("<link rel=icon href=data:,>")
    page.click("#category-choices button", "Bags")
    page.open(elsewhere)
    page.go_back()
    bags = shop.lines().filter(aisle="Bags")
    assert len(column(page, "products", "Product")) == 3
    assert page.text("#answer") == (
        f"This category has 3 products, and is in {bags['order'].n_unique()} of {len(shop.baskets()):,} baskets. "
        f"Sales: £{bags['price'].sum():,.0f}."
    )


def test_with_no_match_the_nearest_names_are_offered(visit):
    page = visit()
    for typed, nearest in {
        "cofee": "COFFEE",
        "slegde": "SLEDGE",
        "tablewear": "Tableware",
        "lunchbix": "LUNCH BOX",
    }.items():
        page.fill("#search", typed)
        assert page.text("#nearest button").startswith(nearest)
    page.click("#nearest button")
    assert (page.text("#subject-title"), page.texts("#nearest button")) == ("About LUNCH BOX", [])
    page.fill("#search", "qqqq")
    assert page.text("#matches") == "No product or category matches “qqqq”."


def test_the_answer_brings_together_what_each_section_knows(visit):
    page, baskets = visit(), shop.baskets()
    page.fill("#search", "coffee")
    (sentence,) = mentions(page)["One or the other"]
    assert re.fullmatch(r"(COFFEE or GREEN TEA|GREEN TEA or COFFEE): 60 customers bought both, but seldom .*", sentence)
    page.fill("#search", "sledges")
    assert list(mentions(page)) == ["By month"]
    assert re.match(r"SLEDGE was in \d\d% of the baskets in December, against", mentions(page)["By month"][0])

    page.fill("#search", "polkadot")
    (sentence,) = mentions(page)["Sells as a set"]
    assert sentence.startswith("The set “LUNCH BAG” has 3 products, with LUNCH BAG PINK POLKADOT.")

    both = baskets.count(["PINK REGENCY TEACUP", "CAKE STAND"])
    for typed in ("teacups", "tableware"):
        page.fill("#search", typed)
        assert f"share {both} baskets" in mentions(page)["Categories that go together"][0]
        assert "CAKE STAND" in column(page, "rules", "They also buy")
        (promotion,) = mentions(page)["Promote together"]
        assert promotion.endswith(f"Together they sold for {column(page, 'bundles', 'Sales together')[0]}.")
    page.click("#mentions a", "Categories")
    assert page.evaluate("location.hash") == "#categories"


def test_the_answer_tells_what_is_bought_next_and_again(visit):
    page = visit(test_habits.shop())
    page.fill("#search", "printers")
    assert re.match(r"After printer, \d+% go on to try ink, .* In this order", mentions(page)["Bought next"][0])
    assert re.match(r"After Printers, \d+% go on to try Inks", mentions(page)["Categories bought next"][0])
    page.fill("#search", "soap")
    assert mentions(page) == {"Bought again": ["100% of the customers for soap buy it again, usually after 30 days."]}


def test_ties_that_found_no_room_are_not_said_to_be_listed(visit, monkeypatch):
    monkeypatch.setattr(lookup, "_MOST_PAIRS", 2)
    page = visit([["dry gin", "dry tonic"]] * 90 + [["tea", "jam"]] * 20)
    for typed in ("gin", "dry"):
        page.fill("#search", typed)
        assert page.text("#answer").endswith("ties beyond chance, but this page has room only for stronger ones.")
        assert "What goes with" not in page.text("#look-up")


def test_a_filter_keeps_the_rows_that_are_shown_as_reaching_it(visit):
    page = visit([["tea", "jam"]] * 149 + [["tea"]] * 151 + [["gin", "ice"]] * 400 + [["gin"]])
    page.fill("#search", "jam")
    page.fill("#least-share", "50")
    assert sorted(column(page, "rules", "How often")) == ["100%", "50%"]
    for shown in column(page, "rules", "Times as often"):
        page.fill("#least-times", shown)
        assert shown in column(page, "rules", "Times as often")
    page.fill("#least-times", "0")
    page.fill("#least-share", "51")
    assert column(page, "rules", "How often") == ["100%"]
    page.fill("#search", "gin")
    page.fill("#least-share", "100")
    assert column(page, "rules", "How often") == ["100%"]  # and not the row of "over 99%"


def test_the_keyboard_keeps_its_place(visit):
    page = visit(size=PHONE)
    for group, name in [("#category-choices", "Sundries"), ("#products", "COFFEE")]:
        page.focus(f"{group} button", name)
        page.press("Enter")
        assert page.text("#subject-title") == f"About {name}"
        assert page.focused().startswith(name)
    for n_rows in (5, 20):  # The second time, the button vanishes.
        page.focus("#products-more")
        page.press("Enter")
        page.press("Tab")
        assert page.focused() == column(page, "products", "Product")[n_rows]
    page.focus("#category-choices button", "and ")
    page.press("Enter")
    assert page.focused() == page.texts("#category-choices button")[5]


def test_the_opening_sum_has_its_warning_and_leads_to_its_pairs(visit):
    page = visit()
    assert "below" not in page.text(".lead") and "not a forecast" in page.text(".lead b")
    page.click(".lead a")
    assert page.evaluate("document.querySelector(':target').id") == "bundles"


def test_a_set_holds_only_one_of_two_substitutes(visit):
    page = visit(shop.breakfasts())
    assert {column(page, "substitute-pairs", side)[0] for side in ("Product", "Or instead")} == {"JAM", "HONEY"}
    assert sorted(page.texts(".themes li li")) == ["BUTTER", "JAM", "TOAST"]
    assert max(map(len, bk.themes(shop.breakfasts())["items"])) == 4


def test_large_sums_fit_a_phone(visit):
    page = visit(
        shop.lines().drop("date", "customer").with_columns(pl.col("price") * 1e6, currency=pl.lit("IDR")), PHONE
    )
    assert re.fullmatch(r"\d+(,\d{3}){3}\sIDR", page.text(".lead strong"))
    assert page.boxes(".lead strong")[0]["height"] < 45  # one line
    ends = (
        "cell => { const text = new Range(); text.selectNodeContents(cell); return text.getBoundingClientRect().right }"
    )
    cells = ".lead strong, .rows td"
    for end, box in zip(page.each(cells, ends), page.boxes(cells), strict=True):
        assert end <= min(box["right"] + 1, PHONE["width"])


def test_a_download_is_named_for_its_data_its_table_and_its_filters(visit, sample):
    page = visit(sample)
    names = [page.download('[data-table="bundles"]').name]
    page.fill("#search", "brie")
    page.fill("#least-times", "2")
    names.append(page.download('[data-table="rules"]').name)
    page.fill("#search", "wine/red")
    names.append(page.download('[data-table="products"]').name)
    assert names == [
        "sample_orders - Pairs of different products.xlsx",
        "sample_orders - What goes with what - Brie - at least 2 times as often.xlsx",
        "sample_orders - Products - wine red.xlsx",
    ]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not on PATH")
def test_a_download_opens_in_libreoffice(visit, tmp_path):
    page = visit([*shop.hostile_baskets(), ["00123"]])
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    as_shown = "csv:Text - txt - csv (StarCalc):44,34,76"  # commas, quotes and UTF-8
    file = page.download('[data-table="products"]').rename(tmp_path / "products.xlsx")
    subprocess.run(["soffice", profile, "--headless", "--convert-to", as_shown, file], cwd=tmp_path, check=True)
    rows = pl.read_csv(tmp_path / "products.csv", infer_schema=False)
    assert set(rows["Product"]) == {*shop.HOSTILE, "plain", "00123"}
    assert rows.row(0) == ("plain", "50", "41.32%")


def test_a_built_name_is_not_followed_by_its_id_and_category_again(visit):
    products = pl.DataFrame(
        {"item": [101, 102, 103], "department": ["Food", "Drinks", "Food"], "category": ["Other", "Other", "Bread"]}
    )
    page = visit(bk.read([[101, 102]] * 30 + [[103]] * 20, products=products))
    assert page.texts("#products th") == ["Product", "Baskets", "Share of all baskets"]
    page.fill("#search", "103")
    assert page.text("#subject-title") == "About Food: Bread (103)"
    headings, row = openpyxl.load_workbook(downloaded(page, "products")).active.values
    assert headings[:3] == ("Product", "Id", "Category") and row[:3] == ("Food: Bread (103)", "103", "Bread")
