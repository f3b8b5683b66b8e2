"""`evaluate`, and the baselines against dense arithmetic."""

import random
from datetime import date, timedelta

import numpy as np
import oracle
import polars as pl
import pytest
from oracle import words

import basketry as bk
from basketry._util.resources import Resources
from basketry.recommend.baselines import Baselines


def test_evaluate_holds_out_the_latest_baskets():
    """The pairs change partners for the last fifth, so whatever trained on the past alone never hits."""
    baskets = words("ab cd") * 40 + words("ac bd") * 10
    lines = [
        (order, item, date(2024, 1, 1) + timedelta(order)) for order, items in enumerate(baskets) for item in items
    ]
    frame = pl.DataFrame(random.Random(0).sample(lines, len(lines)), ["order_id", "item", "date"], orient="row")
    timed, untimed = bk.evaluate(frame, k=1).row(0, named=True), bk.evaluate(baskets, k=1).row(0, named=True)
    assert (timed["hit_rate"], timed["carts"], timed["held_out"]) == (0, 20, "latest")
    assert untimed["hit_rate_low"] < untimed["hit_rate"] == untimed["mrr"] < untimed["hit_rate_high"]
    assert (untimed["hit_rate"] > 0.5, untimed["held_out"]) == (True, "random")


def test_the_baselines_agree_with_dense_arithmetic():
    train = bk.read(oracle.random_baskets(0, 400, 30, 4))
    onehot = np.array([np.isin(train.labels, basket) for basket in train], float)
    gram = onehot.T @ onehot
    cosine, inverse = (
        gram / np.sqrt(np.outer(gram.diagonal(), gram.diagonal())),
        np.linalg.inv(gram + 20 * np.eye(len(gram))),
    )
    carts = train._data.sets.take(np.flatnonzero(train._data.sets.lengths() > 0)[:50])
    customers, baselines = np.arange(len(train)) % 7, Baselines(train._data, carts, 5, Resources(1e9, 2))
    found = [
        baselines.bestsellers(),
        *baselines.item_cosines(),
        baselines.ease_with(*baselines.gram(99), 20),
        baselines.own_commonest(customers, customers[:50]),
    ]
    for row in range(carts.size):
        cart = carts.slice(row, row + 1).codes
        ease, own = -(inverse / inverse.diagonal())[cart].sum(0), onehot[customers == customers[row]].sum(0)
        for answers, by_item in zip(
            found, [onehot.sum(0), cosine[cart].max(0), cosine[cart].sum(0), ease, own], strict=True
        ):
            wanted = np.sort(np.delete(by_item, cart))[::-1][:5]
            assert by_item[answers.slice(row, row + 1).codes] == pytest.approx(wanted, abs=1e-5)


def test_evaluate_fits_a_clone_of_the_estimator_that_it_is_given(sample):
    seen = []

    class Forgetful(bk.Recommender):
        def fit(self, X, y=None):
            seen.append((len(X), X.customers() is not None, X.times() is not None))
            return super().fit(X[:1])

    given, usual = Forgetful(), bk.evaluate(sample, k=3)
    assert bk.evaluate(sample, given, k=3)["hit_rate"][0] < usual["hit_rate"][0] / 2
    assert seen == [(1280, True, True)]
    assert not hasattr(given, "rules_")
    assert bk.evaluate(sample, bk.Recommender(n_jobs=1), k=3).equals(usual)


def test_a_subclass_that_takes_no_customers_has_no_personal_row(sample):
    class Reversed(bk.Recommender):
        def recommend(self, carts, k=5, *, ids=False):
            return super().recommend(carts, k, ids=ids).with_columns(rank=k + 1 - pl.col("rank"))

    table, usual = bk.evaluate(sample, Reversed()), bk.evaluate(sample)
    assert table["method"].to_list() == usual["method"].to_list()[:-1]
    assert table["hit_rate"][0] == usual["hit_rate"][0]
    assert table["mrr"][0] < usual["mrr"][0] / 2


def test_with_customers_the_personal_score_is_measured_with_paired_intervals():
    chance = random.Random(0)
    usual = {customer: chance.sample(range(60), 8) for customer in range(80)}
    lines = [(order, order % 80, item) for order in range(1600) for item in chance.sample(usual[order % 80], 2)]
    table = bk.evaluate(pl.DataFrame(lines, ["order_id", "customer_id", "item"], orient="row"), k=7)
    rows = {row["method"]: row for row in table.iter_rows(named=True)}
    assert list(rows)[-3:] == ["EASE", "customer's commonest", "recommender, personal"]
    personal, anonymous = rows["recommender, personal"], rows["recommender"]
    assert personal["difference"] == pytest.approx(personal["hit_rate"] - anonymous["hit_rate"])
    assert 0.3 < personal["difference_low"] < personal["difference"] < personal["difference_high"]
    assert anonymous["personal_difference_high"] == pytest.approx(-personal["difference_low"])
    assert anonymous["difference_low"] == anonymous["difference_high"] == 0


def test_a_charge_is_never_the_hidden_item():
    baskets = [[*pair, "Postage"] for pair in words("ab cd ef")] * 40
    assert bk.evaluate(baskets, k=1)["hit_rate"][0] == bk.Recommender().fit(baskets).score(baskets, k=1) == 1


def test_evaluate_hides_an_item_from_each_basket_of_a_weighted_row():
    recommender = bk.evaluate(bk.read(words("ab ac bc da"), weight=[1000] * 4), k=1).row(0, named=True)
    assert 0.42 < recommender["hit_rate_low"] < recommender["hit_rate_high"] < 0.58


def test_evaluate_refuses_what_it_cannot_measure():
    with pytest.raises(bk.BasketryError, match="two items"):
        bk.evaluate(words("a*50"))
    with pytest.raises(bk.BasketryError, match="none to train on"):
        bk.evaluate(words("ab*50"), test_share=1)


def test_the_intervals_are_those_of_a_bootstrap_by_customer():
    """A third of the customers always buy a pair, which always hits. The others' items are new, and never do."""
    is_loyal = np.arange(150) % 3 == 0
    orders = [
        {"customer": who, "date": date(2024, 1, 1) + timedelta(day), "items": ["a", "b"] if loyal else [*fresh]}
        for day in range(50)
        for who, loyal in enumerate(is_loyal)
        for fresh in [(f"{day} {who} x", f"{day} {who} y")]
    ]
    row = bk.evaluate(orders, k=1).row(0, named=True)
    resampled = np.random.default_rng(0).choice(is_loyal, (4000, 150)).mean(axis=1)
    assert (row["carts"], row["hit_rate"]) == (1500, pytest.approx(1 / 3))
    for measure in ("hit_rate", "mrr"):
        interval = [row[f"{measure}_low"], row[f"{measure}_high"]]
        assert interval == pytest.approx(np.quantile(resampled, [0.025, 0.975]), abs=0.012)
