"""The recommender against dense arithmetic, and what it does with customers, stock, charges and time."""

import pickle
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import oracle
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import small_baskets, words

import basketry as bk
from basketry.recommend import weights


def orders(rows):
    """Baskets from (customer, items) rows, one a day."""
    lines = [
        (order, customer, date(2020, 1, 1) + timedelta(order), item)
        for order, (customer, items) in enumerate(rows)
        for item in items
    ]
    schema = ["order_id", "customer_id", "date", "item"]
    return bk.read(pl.DataFrame(lines, schema, orient="row", infer_schema_length=None), basket="order_id", item="item")


def items(model, cart, k=5, **options):
    return model.recommend([cart], k, **options)["item"].to_list()


def dense(links, n_items):
    matrix = np.zeros((links.sets.size, n_items))
    matrix[links.sets.owners(), links.codes] = links.values
    return matrix


def naive_weights(baskets, min_count, smoothing, n_inner):
    """One ridge regression for each inner item, and the excess weight of the pair elsewhere."""
    onehot = np.array([np.isin(baskets.labels, basket) for basket in baskets if len(basket) > 1], float)
    counts, gram = onehot.T @ onehot, onehot.T @ (onehot / np.sqrt(onehot.sum(1, keepdims=True)))
    own = gram.diagonal()
    penalties = smoothing * weights._PENALTY * (1 + np.sqrt(own)) + weights._LEAST_PENALTY * own
    partners = gram.sum(1) - own
    excess = np.maximum(0, gram - np.outer(partners, partners) / partners.sum())
    found = weights._PAIR_DISCOUNT * excess / np.maximum(1e-9, own + penalties)[:, None]
    inner = [item for item in np.argsort(-counts.diagonal(), kind="stable") if counts[item, item] >= min_count][
        :n_inner
    ]
    for target in inner:
        others = [item for item in inner if item != target]
        found[others, target] = np.linalg.solve(
            (gram + np.diag(penalties))[np.ix_(others, others)], gram[others, target]
        )
    found[(found > 0) & (counts < min_count) | np.eye(len(found), dtype=bool)] = 0
    scales = ((1 + np.average(own, weights=own)) / (1 + own)) ** weights._POPULARITY_POWER
    return found * (1 + weights._EMPHASIS * np.maximum(found, 0)) * scales


@given(small_baskets, st.integers(1, 3), st.sampled_from([0, 0.3, 2]), st.sampled_from([0, 3, 99]))
def test_the_weights_agree_with_a_regression_for_each_item(baskets, min_count, smoothing, n_inner):
    baskets = bk.read([*baskets, ["a", "b"]])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(weights, "_INNER_ITEMS", n_inner)
        scorer = bk.Recommender(min_count=min_count, smoothing=smoothing).fit(baskets)._scorer
    wanted = naive_weights(baskets, min_count, smoothing, n_inner)
    assert dense(scorer.links, len(wanted)) == pytest.approx(wanted, abs=1e-4)


def test_each_item_keeps_its_largest_weights(monkeypatch):
    baskets = bk.read(oracle.random_baskets(0, 600, 60, 6))
    monkeypatch.setattr(weights, "_LINKS_PER_ITEM", 20)
    wanted = np.abs(naive_weights(baskets, 3, 0.3, 99))
    found = np.abs(dense(bk.Recommender().fit(baskets)._scorer.links, len(wanted)))
    assert (np.count_nonzero(found, axis=1) <= 20).all()
    assert np.sort(found)[:, -20:] == pytest.approx(np.sort(wanted)[:, -20:], abs=1e-5)


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([1, 4, 99]))
def test_suggestions_and_reasons_agree_with_dense_arithmetic(seed, k):
    chance = random.Random(seed)
    rows = [(row % 9, {*basket, row % 9}) for row, basket in enumerate(oracle.random_baskets(seed, 300, 30, 4))]
    baskets = orders(rows)
    model, labels = bk.Recommender().fit(baskets), baskets.labels
    scorer, scoring = model._scorer, model._scorer._ranker._scoring
    links, histories = dense(scorer.links, len(labels)), dense(scorer.histories.purchases, len(labels))
    carts = [chance.sample(range(len(labels)), chance.randrange(5)) for _ in range(40)]
    customers, among = [chance.choice([None, *range(9)]) for _ in carts], chance.sample(range(len(labels)), 20)
    table = model.recommend(
        [[labels[code] for code in cart] for cart in carts],
        k,
        customers=customers,
        among=[labels[code] for code in among],
    )
    for number, (cart, customer) in enumerate(zip(carts, customers, strict=True)):
        bases, history = scorer.bases[min(1, len(cart))], np.zeros(len(labels))
        if customer is not None:
            n_repeats = sum(any(who == customer and labels[code] in held for who, held in rows) for code in cart)
            history = (
                histories[scorer._customer_rows[str(customer)]] * (n_repeats + scoring.repeat_share) / (len(cart) + 1)
            )
        anonymous = np.maximum(bases + links[cart].sum(0), bases / 100)
        gains = anonymous * scoring.boost * np.sqrt(history) + scoring.habit * history
        found = table.filter(cart=number)
        wanted = np.sort((anonymous + gains)[list({*among} - {*cart})])[::-1][:k]
        assert found["score"].to_numpy() == pytest.approx(wanted, abs=1e-5)
        assert found["rank"].to_list() == list(range(1, len(wanted) + 1))
        for item, score, because in found.select("item", "score", "because").rows():
            code = labels.index(item)
            assert score == pytest.approx(anonymous[code] + gains[code], abs=1e-5)
            parts = {"bought before": gains[code]} | {str(labels[source]): links[source, code] for source in cart}
            least = max(max(parts.values()) / 3, bases[code] / 4)
            assert because == [name for name in sorted(parts, key=parts.get, reverse=True)[:3] if parts[name] > least]


@given(small_baskets)
def test_the_rules_are_the_pairs_at_min_count_with_their_weights(baskets):
    model = bk.Recommender(min_count=2).fit(baskets)
    assert oracle.rules_as_dict(model.rules_) == oracle.rules(baskets, 2, 0, max_len=2)
    catalogue = model._scorer.catalogue
    links = dense(model._scorer.links, len(catalogue))
    for (left,), (right,), score in model.rules_.to_polars().select("antecedent", "consequent", "score").rows():
        assert score == links[catalogue.find(left), catalogue.find(right)]


def test_bestsellers_fill_the_places_left_and_the_rules_are_saved_with_their_scores(tmp_path):
    model = bk.Recommender().fit(words("ab*3 c*5 d*4 e"))
    assert model.recommend([["a"], []], k=3).select("item", "because").rows() == [
        *[("b", ["a"]), ("c", []), ("d", [])],
        *[("c", []), ("d", []), ("a", [])],
    ]
    model.rules_.save(tmp_path / "rules.parquet")
    assert bk.load(tmp_path / "rules.parquet").to_polars().equals(model.rules_.to_polars())


def test_the_whole_cart_counts():
    model = bk.Recommender().fit(words("ax*200 ay*260 bx*200 bz*260"))
    assert [items(model, cart, 1) for cart in words("a b")] == [["y"], ["z"]]
    assert model.recommend(words("ab"), 1).select("item", "because").rows() == [("x", ["a", "b"])]


def test_a_weighted_row_counts_as_its_baskets():
    weighted = bk.Recommender().fit(bk.read(words("ab abc cd d"), weight=[5, 3, 4, 9])).recommend(words("a c"))
    repeated = bk.Recommender().fit(words("ab*5 abc*3 cd*4 d*9")).recommend(words("a c"))
    assert weighted.drop("score").equals(repeated.drop("score"))
    assert weighted["score"].to_list() == pytest.approx(repeated["score"].to_list())


@pytest.mark.parametrize("baskets", [[], [[]], [["a"]], [["postage"]]])
def test_data_with_nothing_to_learn_from(baskets, tmp_path):
    bk.Recommender().fit(baskets).save(tmp_path / "model")
    model = bk.load(tmp_path / "model")
    assert items(model, []) == (["a"] if baskets == [["a"]] else [])
    assert len(model.rules_) == len(model.recommend([])) == 0


@pytest.fixture(scope="module")
def regulars():
    """Customer 1 always buys oats and figs, and customer 2 rum. Each of the others once buys a kettle."""
    chance, staples = random.Random(0), ["milk", "bread", "eggs", "tea", "jam"]
    own = {1: ["oats", "figs"], 2: ["rum"]}
    rows = [
        (customer, [*chance.sample(staples, 2), *own.get(customer, ["kettle"] * (visit == customer % 30))])
        for visit in range(30)
        for customer in range(1, 21)
    ]
    return bk.Recommender().fit(orders([*rows, (None, ["milk"])]))


def test_an_empty_cart_with_a_customer_predicts_the_next_basket(regulars):
    found = regulars.recommend([[], []], 2, customers=[1, "2"]).select("cart", "item", "because").rows()
    assert sorted(found[:3]) == [
        (0, "figs", ["bought before"]),
        (0, "oats", ["bought before"]),
        (1, "rum", ["bought before"]),
    ]
    assert (
        items(regulars, ["milk"], 1, customers=[2.0])
        == items(regulars, ["milk"], 1, customers=np.array([2]))
        == ["rum"]
    )
    assert "rum" not in items(regulars, ["milk"], 3) + items(regulars, ["rum"], 99, customers=[2])


def test_what_nobody_buys_twice_is_not_offered_again(regulars):
    assert regulars.recommend([[]], customers=[19], among="kettle")["because"].to_list() == [[]]


def test_an_unknown_customer_is_anonymous(regulars):
    carts = [["milk"], [], ["tea"]]
    assert regulars.recommend(carts, customers=[None, "nobody", float("nan")]).equals(regulars.recommend(carts))
    with pytest.raises(bk.SettingError, match="1 customer for 3 carts"):
        regulars.recommend(carts, customers=[1])
    with pytest.warns(UserWarning, match="no purchase histories"):
        bk.Recommender().fit(words("ab*3")).recommend(words("a"), customers=[1])


def test_among_limits_the_offers_and_follows_a_list_that_changes(regulars):
    stock = ["rum", "never sold", "milk"]
    assert items(regulars, ["milk"], among=stock, customers=[1]) == ["rum"]
    stock[0] = "jam"
    assert items(regulars, ["milk"], among=stock) == items(regulars, ["milk"], among=pl.Series(stock)) == ["jam"]
    assert items(regulars, ["milk"], among=[]) == []
    with pytest.warns(UserWarning, match="'anvil'") as caught:
        assert items(regulars, ["milk"], among={"anvil"}) == []
    assert caught[0].filename == __file__


def test_across_rules_out_the_categories_of_the_whole_cart():
    baskets = bk.read(words("abcdef*9"))
    baskets._data.catalogue = replace(
        baskets._data.catalogue, categories={"Aisle": pl.Series(["x", "x", "y", "y", None, None])}
    )
    model = bk.Recommender().fit(baskets)
    assert [sorted(items(model, cart, across="aisle")) for cart in words("a ac e")] == words("cdef ef abcdf")
    with pytest.raises(bk.SettingError, match='no categories called "shelf"'):
        items(model, ["a"], across="shelf")


def test_charges_are_told_by_description_and_never_offered():
    lines = [(order, *item) for order in range(9) for item in [("T1", "Tea"), ("J1", "Jam"), ("X9", "POSTAGE")]]
    frame = pl.DataFrame(lines, ["order_id", "sku", "description"], orient="row")
    baskets = bk.read(frame, item="sku")
    with pytest.warns(UserWarning, match="POSTAGE"):
        model = bk.Recommender().fit(baskets)
    assert model.recommend([["T1", "X9"], []], ids=True)["item"].to_list() == ["J1", "J1", "T1"]
    assert model.fees_ == ["POSTAGE"]
    assert "X9" in items(bk.Recommender(keep_fees=True).fit(baskets), ["T1"], ids=True)


def test_a_product_that_has_stopped_selling_fades_even_for_its_regular():
    model = bk.Recommender().fit(orders([(1, ["tea", "old"])] * 140 + [(2, ["tea", "new"]), (3, ["tea", "jam"])] * 30))
    for cart in ["tea"], []:
        assert items(model, cart)[-1] == items(model, cart, customers=[1])[-1] == "old"


def test_a_product_that_sells_in_bursts_does_not_fade_between_them():
    week = [(None, ["tea", "roast"])] * 30 + [(None, ["tea", "jam"])] * 10 + [(None, ["egg"])] * 40
    assert items(bk.Recommender().fit(orders(week * 10)), ["tea"], 1) == ["roast"]


def test_unclear_dates_only_turn_fading_off(tmp_path):
    lines = [f"{order},0{order % 9 + 1}/02/2024,{item}" for order in range(20) for item in ("tea", "jam")]
    (tmp_path / "orders.csv").write_text("\n".join(["order_id,date,item", *lines]).replace("01/02", "01/03"))
    with pytest.warns(UserWarning, match="without the dates"):
        assert items(bk.Recommender().fit(tmp_path / "orders.csv"), ["tea"]) == ["jam"]


def test_threads_and_batches_get_what_single_calls_get(sample):
    baskets = bk.read(sample)
    model, carts, customers = bk.Recommender().fit(baskets), list(baskets), baskets.column("customer").to_list()
    with ThreadPoolExecutor(8) as pool:
        singles = pool.map(lambda cart, customer: model.recommend([cart], customers=[customer]), carts, customers)
    assert pl.concat(singles).drop("cart").equals(model.recommend(carts, customers=customers).drop("cart"))


def test_a_pickle_does_not_grow_with_use(regulars):
    model = pickle.loads(pickle.dumps(regulars))
    size = len(pickle.dumps(model))
    assert len(model.rules_) > 0
    assert items(model, [], 1, customers=[2]) == ["rum"]
    assert len(pickle.dumps(model)) < size + 500


def test_huge_baskets_stay_within_max_memory():
    baskets = bk.read([*oracle.random_baskets(0, 2000, 50, 4), *[list(range(2000))] * 3])
    bk.Recommender().fit(words("ab*3"))
    tracemalloc.start()
    model = bk.Recommender(max_memory="10 MB", n_jobs=2).fit(baskets)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6
    assert len(items(model, [1999])) == 5
    for too_little in "1 MB", 1000:
        with pytest.raises(bk.TooManyResults, match="max_memory"):
            bk.Recommender(max_memory=too_little).fit(baskets)


@pytest.mark.parametrize("setting", [{"min_count": 0}, {"min_count": None}, {"smoothing": -1}, {"n_jobs": 0}])
def test_settings_are_checked(setting):
    with pytest.raises(bk.SettingError, match=next(iter(setting))):
        bk.Recommender(**setting).fit(words("ab"))
