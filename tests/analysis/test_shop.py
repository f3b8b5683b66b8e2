"""Every analysis takes names, charges, dates, memory and threads in the same way."""

import pickle
import threading

import polars as pl
import pytest

import basketry as bk

NAMES = {"P1": "Brie", "P2": "Wine", "P3": "Freight (board game)", "P4": "Postage", "P5": "Tea", "P6": "Coffee"}


def lines(date="2025-{month:02}-{day:02}"):
    """Brie goes with wine, tea stands in for coffee, and the North has the charges."""
    rows = []
    for order in range(1200):
        region, when = ["North", "South"][order % 2], date.format(month=1 + order // 100, day=1 + order % 11)
        skus = [["P5", "P6"][order // 120 % 2], f"F{order % 7}", *(["P1", "P2"] if order % 12 in (0, 2, 4, 5) else [])]
        skus += ["P3", "P4"] if order % 4 == 2 else []
        rows += [
            (order, order // 2 % 59 * 2 + order % 2, when, region, sku, NAMES.get(sku, f"Filler {sku}")) for sku in skus
        ]
    return pl.DataFrame(rows, ["order_id", "customer", "date", "region", "sku", "description"], orient="row")


def report(baskets, **options):
    bk.write_report(baskets, "report.html", **options)


ANALYSES = {
    "bundles": bk.bundles,
    "themes": bk.themes,
    "substitutes": bk.substitutes,
    "compare": lambda baskets, **options: bk.compare(baskets, "region", **options),
    "bought_together": bk.bought_together,
    "recommend": lambda baskets, **options: bk.Recommender(**options).fit(baskets).recommend([[], ["P1"]], k=20),
    "evaluate": lambda baskets, **options: bk.evaluate(baskets, bk.Recommender(**options)),
    "report": report,
}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ANALYSES)
def test_products_are_named_and_charges_are_left_out_with_one_warning(name):
    with pytest.warns(UserWarning, match='"Freight .board game.", "Postage". keep_fees=True') as caught:
        table = ANALYSES[name](bk.read(lines(), item="sku", keep="region"))
    assert [warning.filename for warning in caught] == [__file__]
    if name not in ("evaluate", "report"):
        text = str(table.select(pl.exclude("item_id", "partner_id")).rows())
        assert ("Tea" if name == "substitutes" else "Brie") in text
        assert "'P" not in text and "Freight" not in text


@pytest.mark.parametrize("name", ["compare", "recommend"])
@pytest.mark.filterwarnings("error")
def test_keep_fees_keeps_them(name):
    assert "Freight (board game)" in str(
        ANALYSES[name](bk.read(lines(), item="sku", keep="region"), keep_fees=True).rows()
    )


@pytest.mark.parametrize("name", ANALYSES)
def test_ambiguous_dates_get_one_warning_and_the_answer_without_them(name):
    dated = lines("{month:02}/{day:02}/2025")
    with pytest.warns(UserWarning, match="Went on without the dates.*date_order") as caught:
        table = ANALYSES[name](bk.read(dated, item="sku", keep="region"), keep_fees=True)
    assert len(caught) == 1
    if table is not None:
        assert table.equals(ANALYSES[name](bk.read(dated.drop("date"), item="sku", keep="region"), keep_fees=True))


def test_a_question_about_time_needs_the_dates():
    with pytest.raises(bk.InputError, match="date_order"):
        bk.compare(lines("{month:02}/{day:02}/2025"), "month")


@pytest.fixture
def threads(monkeypatch):
    """The threads that are started, with every part of the work small enough to be shared out."""
    for constant in (
        "engine.rules.redundancy._RULES_PER_CALL",
        "engine.rules.size_test._RULES_PER_CALL",
        "engine.match.matcher._BASKETS_PER_CALL",
        "patterns.rule_columns._RULES_AT_ONCE",
        "patterns.rule_index._CARTS_PER_CALL",
        "recommend.scorer._CARTS_PER_CALL",
    ):
        monkeypatch.setattr(f"basketry.{constant}", 2)
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda thread: (started.append(thread), start(thread))[1])
    return started


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_results_remember_their_threads(threads, n_jobs):
    baskets = bk.read(lines(), item="sku")
    rules = bk.mine_rules(baskets, min_count=5, max_len=2, n_jobs=n_jobs)
    half, other = baskets[:600], bk.mine_rules(baskets[600:], min_count=5, max_len=3)
    for use in (rules.significant, lambda: rules.rescore(half).significant(), lambda: (rules | other).significant()):
        threads.clear()
        use().to_polars("all")
        assert bool(threads) == (n_jobs > 1)


@pytest.mark.parametrize("name", [name for name in ANALYSES if name != "evaluate"])
def test_one_job_starts_no_thread(threads, name):
    baskets = bk.read(lines(), item="sku", keep="region")
    threads.clear()
    ANALYSES[name](baskets, keep_fees=True, n_jobs=1)
    assert threads == []


def test_rescoring_and_unions_keep_max_memory():
    baskets = bk.read(lines(), item="sku")
    rules, other = bk.mine_rules(baskets, min_count=5, max_memory="8 MB"), bk.mine_rules(baskets[600:], min_count=1)
    assert len(rules | other) > len(rules)
    assert [each._table.resources.max_bytes for each in (rules.rescore(baskets[:600]), rules | other)] == [8e6, 8e6]


def shop(products):
    rows = [(order, sku, name) for order in range(10) for sku, name in products.items()]
    return bk.read(pl.DataFrame(rows, ["order_id", "sku", "name"], orient="row"), item="sku", label="name")


@pytest.mark.parametrize(
    ("products", "count"),
    [
        pytest.param({1: "Tea", 2: "Jam", 9: "Egg"}, 10, id="a new code"),
        pytest.param({1: "Tea", 2: "Jam", 3: "Eggs, large"}, 10, id="a new name"),
        pytest.param({2: "Tea", 3: "Jam", 1: "Egg"}, 10, id="another shop with these products"),
        pytest.param({1: "Saw", 2: "Nail", 3: "Glue"}, 0, id="another shop with these codes"),
    ],
)
@pytest.mark.filterwarnings("ignore:None of these items")
def test_equality_and_rescoring_match_items_alike(products, count):
    rules = bk.mine_rules(shop({1: "Tea", 2: "Jam", 3: "Egg"}), min_count=1)
    assert (rules == bk.mine_rules(shop(products), min_count=1)) == (count > 0)
    assert {rule.count for rule in rules.rescore(shop(products))} == {count}


def test_nothing_saved_quotes_the_data(tmp_path):
    rows = [
        f"{order},{'Jane Müller' if order == 3 else 'Ann'},{item}" for order in range(30) for item in ("tea", "jam")
    ]
    text = "\n".join(["Exported by jane@example.com", "order_id,customer,item", *rows])
    (tmp_path / "orders.csv").write_bytes(text.encode("cp1252"))
    baskets = bk.read(tmp_path / "orders.csv")
    assert "Müller" in str(baskets.notes) and "jane@" in str(baskets.notes)
    for found in (bk.mine_rules(baskets), bk.mine_itemsets(baskets), bk.FPGrowth(0.5).fit(baskets).rules_):
        found.save(tmp_path / "found.parquet")
        notes = bk.load(tmp_path / "found.parquet").notes
        assert len(notes) == len(baskets.notes)
        for kept in (str(notes).encode(), pickle.dumps(found), pickle.dumps(bk.FPGrowth(0.5).fit(baskets))):
            assert b"Jane" not in kept and b"jane@" not in kept


def test_every_priced_bundle_has_its_sales():
    """With `across`, or one direction alone significant, a product can be a first and never a second."""
    from basketry.analysis.bundles import choose_bundles
    from basketry.analysis.shop import open_shop

    opened = open_shop(lines().with_columns(price=2.0), keep_fees=True)
    one_way = bk.mine_rules(opened.baskets, min_count=5, max_len=2, antecedent="Brie", consequent="Wine")
    assert choose_bundles(opened, one_way._table, 1, 0.05)["together", "sales_together"].rows() == [(400, 1600)]


def test_every_bundle_of_a_supermarket_has_its_sales(journey):
    assert bk.bundles(journey, n=1000)["sales_together"].null_count() == 0
