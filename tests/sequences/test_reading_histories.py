"""Every form of input gives the same histories, or a message that says what is missing."""

import gzip
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sequence_oracle import as_dict, frequent

import basketry as bk

LISTS = [[["tea", "jam"], ["milk"], ["scones"]], [["jam", "tea"], ["scones"]], [["scones"], ["tea"]]]
EXPECTED = frequent(LISTS, 1)
#: Out of order, with numbers that would sort otherwise as text.
LINES = pl.DataFrame(
    [
        (f"C{customer}", f"2024-01-{8 + place:02}", 9 + place, 1000 * customer + 9 + place, item)
        for customer, history in enumerate(LISTS)
        for place, step in reversed(list(enumerate(history)))
        for item in step
    ],
    ["customer", "date", "order_number", "order_id", "item"],
    orient="row",
)
NAMES = "@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n@ITEM=2=jam\n@ITEM=3=milk\n@ITEM=4=scones\n@ITEM=-1=|\n"
SPMF = "1 2 -1 3 -1 4 -1 -2\n2 1 -1 4 -1 -2\n4 -1 1 -1 -2\n"
ARULES = "1 10 2 tea jam\n1 15 1 milk\n1 100 1 scones\n2 5 2 jam tea\n2 7 1 scones\n3 1 1 scones\n3 2 1 tea\n"


def everything(data, **options):
    return as_dict(bk.mine_sequences(data, min_count=1, **options))


SOURCES = {
    "lists": lambda: LISTS,
    "tuples and sets": lambda: tuple(tuple(map(set, history)) for history in LISTS),
    "generators": lambda: (map(iter, history) for history in LISTS),
    "bare items among steps": lambda: [[step[0] if len(step) == 1 else step for step in own] for own in LISTS],
    "a bare item first": lambda: [["scones", ("tea",)], *LISTS[:2]],
    "a dict": lambda: dict(zip("xyz", LISTS, strict=True)),
    "a pandas series": lambda: pd.Series(LISTS, list("xyz")),
    "a Polars series": lambda: pl.Series(LISTS),
    "dates alone": lambda: LINES.select("customer", "date", "item"),
    "dates and orders": lambda: LINES.drop("order_number").to_pandas(),
    "records": lambda: LINES.drop("order_number").to_dicts(),
    "numbers that start again": lambda: LINES.select("customer", "order_number", "item"),
    "numbers beside ids in no order": lambda: LINES.drop("date").with_columns(order_id=9999 - pl.col("order_id")),
    "numbers with a prefix": lambda: LINES.select("customer", "item", order="#" + pl.col("order_id").cast(str)),
    "positions as times": lambda: LINES.select("customer", "item", time="order_number"),
    "sessions": lambda: LINES.select("item", session_id="customer", timestamp="date"),
    "baskets with dates": lambda: bk.read(LINES.drop("order_number")),
    "baskets with ids": lambda: bk.read(
        LINES.select("customer", "item", Beleg="order_id"), basket="Beleg", item="item"
    ),
    "a CSV stream": lambda: io.StringIO(LINES.select("customer", "date", "item").write_csv()),
    "SPMF": lambda: io.StringIO(NAMES + SPMF),
    "SPMF, packed and untidy": lambda: io.BytesIO(
        gzip.compress(f"# x\n{NAMES}\n{SPMF}".replace(" -1 -2", "  -2 ", 1).replace("\n", "\r\n").encode())
    ),
    "arulesSequences": lambda: io.StringIO(ARULES),
    "arulesSequences with a header": lambda: io.StringIO(f"sequenceID eventID SIZE items\n{ARULES}".replace(" ", ";")),
    "arulesSequences as a frame": lambda: pl.DataFrame(
        [
            (row, place, len(step), "{" + ",".join(step) + "}")
            for row, own in enumerate(LISTS)
            for place, step in enumerate(own)
        ],
        ["sequenceID", "eventID", "SIZE", "items"],
        orient="row",
    ),
}


@pytest.mark.parametrize("name", SOURCES)
def test_every_source(name):
    assert everything(SOURCES[name]()) == EXPECTED


def test_flat_lists_have_one_item_a_step():
    flat = [[3, 1, 3], [1, 3, 3]]
    assert everything(flat) == everything(np.array(flat)) == frequent([[[item] for item in own] for own in flat], 1)


def test_empty_histories_count_as_customers():
    for data in ([["1"], []], io.StringIO("1 -1 -2\n-2\n")):
        assert bk.mine_sequences(data, min_count=1).to_polars().rows() == [([["1"]], 1, 0.5)]
    assert len(bk.mine_sequences([])) == len(bk.mine_sequences([[]])) == 0


def test_the_times_of_other_miners_count_as_days():
    timed = "<0> 1 -1 <3> 2 -1 -2\n<5> 1 -1 <9> 2 -1 -2\n"
    assert everything(io.StringIO(timed), max_days=3, min_len=2) == {(frozenset("1"), frozenset("2")): 1}
    found = everything(io.StringIO(ARULES), max_days=5, starting="jam", ending="scones", max_len=2)
    assert found == {(frozenset(["jam"]), frozenset(["scones"])): 1}


def test_order_overrides_the_dates():
    lines = LINES.select("customer", "date", "item", visit=-pl.col("order_number"))
    assert everything(lines, order="visit") == frequent([history[::-1] for history in LISTS], 1)


@pytest.mark.parametrize(
    ("step", "steps"),
    [
        (None, [["a", "b"], ["c"], ["d"], ["e"], ["f"]]),
        ("day", [["a", "b", "c"], ["d"], ["e"], ["f"]]),
        ("week", [["a", "b", "c", "d"], ["e", "f"]]),
        ("month", [["a", "b", "c", "d", "e"], ["f"]]),
    ],
)
def test_steps(step, steps):
    """Two orders at one time, one later that Monday, then Sunday, and a week that runs into the next month."""
    times = ["01-22 09:00", "01-22 09:00", "01-22 23:59", "01-28 23:59", "01-29 00:00", "02-01 08:00"]
    lines = pl.DataFrame(
        {"order_id": range(6), "customer": 1, "time": [f"2024-{t}" for t in times], "item": list("abcdef")}
    )
    found = bk.mine_sequences(bk.read(lines, basket="order_id", item="item"), min_count=1, kind="maximal", step=step)
    assert [row.steps for row in found] == [steps]


def test_days_are_those_of_the_shops_clock():
    times = pl.Series(["2024-01-01T16:00:00Z", "2024-01-02T14:00:00Z"]).str.to_datetime(time_zone="Asia/Tokyo")
    lines = pl.DataFrame({"customer": 1, "time": times, "item": ["a", "b"]})
    assert everything(lines, max_days=0, min_len=2) == {(frozenset("a"), frozenset("b")): 1}


def test_nobodies_and_shared_accounts_are_left_out_with_a_note():
    random = np.random.default_rng(0)
    customers = [
        *(f"C{number}" for number in range(30) for _ in range(2)),
        *["guest", None] * 5,
        *["Till 1"] * 50,
        "C0",
    ]
    dates = [*(f"2024-01-{1 + order % 28:02}" for order in range(120)), None]
    lines = pl.DataFrame(
        {"order_id": range(121), "customer": customers, "date": dates, "item": random.integers(0, 20, 121)}
    )
    found = bk.mine_sequences(bk.read(lines, basket="order_id", item="item"), min_count=1)
    assert (found.n_customers, max(len(row.steps) for row in found)) == (30, 2)
    assert found.notes[-3:] == [
        "Left out 10 baskets with no known customer.",
        "Left out 50 baskets of 1 account that many people share.",
        "Left out 1 basket with no time.",
    ]


def test_categories():
    products = pl.DataFrame({"item": ["tea", "milk", "jam", "scones"], "category": ["drink", "drink", "food", "food"]})
    baskets = bk.read(LINES.drop("order_number"), products=products).at_level("category")
    group = dict(products.rows())
    assert everything(baskets) == frequent([[list(map(group.get, step)) for step in own] for own in LISTS], 1)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (LINES.drop("customer", "order_number"), {}, "customer="),
        (bk.read(LISTS[0]), {}, "customer="),
        (LINES.select("customer", "item"), {}, "time= .* order="),
        (LINES.select("customer", "item", order_id=pl.format("a{}-f", "order_id")), {}, "does not number .* time="),
        (LINES.drop("date"), {"step": "day"}, "needs dates"),
        (LINES.drop("date"), {"max_days": 3}, "needs dates.* max_gap="),
        (LINES, {"order": "visit"}, 'No column "visit"'),
        (LINES, {"step": "year"}, '"day", "week", "month"'),
        (LISTS, {"step": "day"}, "goes with order lines"),
        (LISTS, {"max_days": 3}, "needs dates"),
        (LISTS, {"kind": "closed", "max_gap": 1}, "does not go with max_gap"),
        (LISTS, {"kind": "generators"}, "kind must be"),
        (LISTS, {"max_gap": 0}, "max_gap"),
        (LISTS, {"ending": "scone"}, "Did you mean 'scones'"),
        ([{"tea", "jam"}], {}, "must be a list of steps"),
        ([[[["tea"]]]], {}, "single label"),
        ([[["tea"], [["tea"]]]], {}, "single label"),
        (7, {}, "the type int"),
        (io.StringIO("1 -1 -2\n2 x -1 -2\n"), {}, '"x" is not the number'),
        (io.StringIO("<0> 1 -1 2 -1 -2\n"), {}, "and others do not"),
        (io.StringIO(ARULES * 10 + "4 1 2 tea\n"), {}, '"4 1 2 tea" is not'),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(bk.BasketryError, match=message):
        bk.mine_sequences(data, **options)


def test_the_customers_of_two_files_of_sequences_are_never_mixed(tmp_path):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text(SPMF)
    with pytest.raises(bk.InputError, match="one file"):
        bk.mine_sequences(tmp_path / "*.txt")


CLICKS = pl.DataFrame(
    [(1, "10:00", "home"), (1, "10:01", "cart"), (2, "11:00", "home"), (2, "11:05", "cart")],
    ["session_id", "timestamp", "page"],
    orient="row",
).with_columns(timestamp="2024-01-01 " + pl.col("timestamp"))


@pytest.mark.parametrize(
    "source",
    [
        lambda: CLICKS,
        lambda: CLICKS.rename({"page": "what"}),
        lambda: CLICKS.with_columns(device=pl.lit("phone"), event=pl.lit("view")).rename({"page": "Page Path"}),
        lambda: CLICKS.with_columns(item="page", page=pl.lit("shop")),
        lambda: CLICKS.select("page", user="session_id", order_number=pl.Series([1, 2, 1, 2])),
        lambda: bk.read(
            CLICKS.with_columns(user_id=1), basket=["session_id", "timestamp"], customer="session_id", item="page"
        ),
    ],
)
def test_a_log_of_clicks_needs_no_options_and_raises_no_doubt(source):
    found = bk.mine_sequences(source(), min_len=2)
    assert as_dict(found) == {(frozenset(["home"]), frozenset(["cart"])): 2}
    assert not any("No two lines" in note for note in found.notes)


def test_a_log_with_two_unknown_columns_is_not_guessed_at():
    with pytest.raises(bk.InputError, match="item="):
        bk.mine_sequences(CLICKS.rename({"page": "what"}).with_columns(device=pl.lit("phone")))


def test_an_empty_table_is_not_said_to_lack_customers():
    with pytest.raises(bk.InputError, match="no baskets"):
        bk.mine_sequences(LINES.drop("order_number").clear())


@pytest.mark.parametrize("options", [{"min_support": 5}, {"min_count": 0.5}, {"min_support": 0.5, "min_count": 2}])
def test_thresholds_are_of_customers(options):
    with pytest.raises(bk.SettingError, match=r"of (the )?customers"):
        bk.mine_sequences(LISTS, **options)


def test_a_one_hot_column_named_like_an_event_is_one_item():
    rentals = CLICKS.select("timestamp", user="session_id").with_columns(
        Action=pl.Series([1, 0, 1, 0]), Drama=pl.Series([0, 1, 0, 1])
    )
    assert everything(rentals, min_len=2) == {(frozenset(["Action"]), frozenset(["Drama"])): 2}
