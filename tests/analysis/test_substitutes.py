"""Products that stand in for each other."""

import collections
import itertools
import math
import random
from datetime import date, datetime, timedelta

import oracle
import polars as pl
import pytest
from oracle import swapped

import basketry as bk


def orders(seed, n_customers=150, n_trips=30):
    """Everyone takes one size of milk. Cats and dogs have different owners, and sun cream and gloves their seasons."""
    chance, rows = random.Random(seed), []
    for number, basket in enumerate(oracle.trips(seed, n_customers * n_trips, 20, scales=(1, 1, 2.5))):
        customer, month = number % n_customers, chance.choice([1, 7])
        choices = [
            chance.choice(["pint", "quart"]),
            "cat" if customer % 2 else "dog",
            "cream" if month == 7 else "gloves",
        ]
        items = [*map(str, basket), *(item for item in choices if chance.random() < 0.4)]
        rows.append({"customer": customer, "date": date(2025, month, 1), "items": items})
    return rows


def pairs(table):
    return [set(pair) for pair in table["first", "second"].rows()]


@pytest.mark.parametrize("seed", range(3))
def test_planted_substitutes_are_found_but_not_other_peoples_products_or_other_seasons(seed):
    rows = orders(seed)
    found = bk.substitutes(rows)
    assert pairs(found) == [{"pint", "quart"}]
    bought = collections.defaultdict(set)
    for row in rows:
        bought[row["customer"]].update(row["items"])
    assert found["together", "customers"].row(0) == (0, sum({"pint", "quart"} <= own for own in bought.values()))


def test_without_customers_it_answers_and_says_that_the_evidence_is_weaker():
    with pytest.warns(UserWarning, match="evidence is weaker"):
        found = bk.substitutes(pl.DataFrame(orders(0)).drop("customer"))
    assert sorted(map(sorted, pairs(found))) == [["cat", "dog"], ["pint", "quart"]]
    assert found["customers"].null_count() == 2


@pytest.mark.parametrize("seed", range(3))
def test_counts_agree_with_a_walk_through_the_baskets(seed):
    chance = random.Random(seed)
    rows = [
        {
            "customer": chance.choice([None, *range(40)]),
            "items": [*row["items"], chance.choice("uvwx")],
            "n": chance.randint(1, 2),
        }
        for row in orders(seed, 40, 40)
    ]
    found = bk.substitutes(bk.read(rows, weight="n"), 1000, alpha=1)
    assert {frozenset(pair) for pair in pairs(found)} >= set(map(frozenset, itertools.combinations("uvwx", 2)))
    groups = collections.defaultdict(list)
    for row in rows:
        if row["customer"] is not None:
            groups[row["customer"], math.ceil(math.log2(len(row["items"])))] += [row["items"]] * row["n"]
    for first, second, together, expected in found[:, :4].rows():
        wanted = 0
        for group in groups.values():
            sizes = list(map(len, group))
            chance_of_pair = min(1 / len(group), sum(size * (size - 1) for size in sizes) / sum(sizes) ** 2)
            wanted += oracle.count(group, [first]) * oracle.count(group, [second]) * chance_of_pair
        assert together == sum(oracle.count(group, [first, second]) for group in groups.values())
        assert expected == pytest.approx(wanted)


def cafe(seed, choose):
    """Twenty weeks in which everyone takes tea or coffee. `choose` picks "x" or "y" from the time and a generator."""
    generator, rows = random.Random(seed), []
    for basket in oracle.trips(seed, 6000, 20, scales=(1, 1, 2.5)):
        time = datetime(2025, 1, 6, generator.randrange(8, 16)) + timedelta(generator.randrange(140))
        choices = [generator.choice(["tea", "coffee"]), choose(time, generator)]
        items = [*map(str, basket), *(item for item in choices if generator.random() < 0.5)]
        rows.append({"customer": generator.randrange(100), "time": time, "items": items})
    return pl.DataFrame(rows)


def replaced_shop_by_shop(time, generator):
    """The new code takes over in the course of six weeks, in which baskets hold one or the other."""
    return "xy"[(time - datetime(2025, 2, 24)).days > generator.randrange(42)]


@pytest.mark.filterwarnings("ignore:No returning customers")
@pytest.mark.parametrize(
    "choose",
    [
        pytest.param(lambda time, _: "xy"[time.hour >= 12], id="morning and afternoon"),
        pytest.param(lambda time, _: "xy"[time.weekday() >= 4], id="weekdays and weekends"),
        pytest.param(lambda time, _: "xy"[time.isocalendar().week % 2], id="weeks in turn"),
        replaced_shop_by_shop,
    ],
)
def test_products_of_different_times_are_no_choice(choose):
    rows = cafe(0, choose)
    assert pairs(bk.substitutes(rows)) == pairs(bk.substitutes(rows.drop("customer"))) == [{"tea", "coffee"}]
    assert {"x", "y"} in pairs(bk.substitutes(rows.drop("time")))


def test_swapping_within_weeks_leaves_nothing_of_offers_that_take_turns():
    baskets = bk.read(cafe(0, lambda time, _: "xy"[time.isocalendar().week % 2]))
    assert [len(bk.substitutes(swapped(baskets, seed, within="1w"))) for seed in range(3)] == [0, 0, 0]


def test_one_customer_with_two_orders_makes_no_substitutes():
    rows = [{"customer": at % 200, "items": list(map(str, row))} for at, row in enumerate(oracle.trips(0, 3000))]
    rows += [{"customer": -1, "items": list(items)} for items in ["abc", "xyz"] * 100]
    assert len(bk.substitutes(rows)) == 0


@pytest.mark.parametrize("baskets", [[[]], [["tea"]], [["tea", "jam"]] * 9])
def test_too_little_data(baskets):
    with pytest.warns(UserWarning, match="weaker"):
        assert bk.substitutes(baskets).columns == ["first", "second", "together", "expected", "customers", "adjusted_p"]


def test_swapping_takes_planted_substitutes_away():
    baskets = bk.read(orders(0))
    assert len(bk.substitutes(baskets)) > 0
    assert len(bk.substitutes(swapped(baskets, 0))) == 0


def test_a_supermarkets_substitutes_share_a_category_and_swapped_baskets_have_none(journey):
    found, category = bk.substitutes(journey), dict(journey.products["item", "product_category"].rows())
    assert len(found) == 50
    assert sum(category[first] == category[second] for first, second in pairs(found)) >= 45
    assert len(bk.substitutes(swapped(journey, 0))) == 0
    assert len(bk.substitutes(swapped(journey, 0, within="1w"))) == 0


@pytest.mark.parametrize("name", ["groceries.csv", "Market_Basket_Optimisation.csv", "BreadBasket_DMS.csv"])
def test_swapped_baskets_without_customers_have_none(data_dir, name):
    with pytest.warns(UserWarning, match="weaker"):
        assert len(bk.substitutes(swapped(bk.read(data_dir / "shop" / name), 0), keep_fees=True)) == 0


def test_little_memory_keeps_the_clearest_pairs():
    """Each basket has one of 60 flavours, so all 1,770 pairs of them fall short. Tea and coffee do so the most."""
    trips = [[f"flavour {day % 60}", ["tea", "coffee"][day // 60 % 2], "bread"] for day in range(120)]
    baskets = bk.read([{"customer": who, "items": items} for who in range(400) for items in trips])
    assert len(bk.substitutes(baskets, 5000)) == 1771
    assert bk.substitutes(baskets, 5000, max_memory="14.42 MB")["first", "second"].rows() == [("coffee", "tea")]
    with pytest.raises(bk.TooManyResults, match='max_memory="24 MB" fits'):
        bk.substitutes(baskets, max_memory="14 MB")
