"""Recommending only what a customer has never bought, and measuring that."""

import households
import polars as pl
import pytest

import basketry as bk
from basketry.cli import main

ROWS = households.strollers(0, n_customers=40, n_days=100, n_items=40)


def test_the_list_is_the_anonymous_one_without_the_customers_items(tmp_path):
    model, bought = bk.Recommender().fit(households.read(ROWS)), households.days_bought(ROWS)
    model.save(tmp_path / "shop.basketry")
    carts, customers = [[], ["item 1"], ["item 2", "item 3"]] * 200, [*range(41)] * 14 + [None] * 26
    wanted = [
        row
        for row in model.recommend(carts, 40).select("cart", "item", "score").rows()
        if (customers[row[0]], row[1]) not in bought
    ]
    for each in (model, bk.load(tmp_path / "shop.basketry")):
        names = [None if who is None else f"c{who}" for who in customers]
        assert (
            each.recommend(carts, 40, customers=names, new_only=True).select("cart", "item", "score").rows() == wanted
        )


def test_it_needs_customers():
    with pytest.raises(bk.SettingError, match="needs customers="):
        bk.Recommender().fit(households.read(ROWS)).recommend([["item 1"]], new_only=True)


def test_the_command(tmp_path, capsys):
    households.frame(ROWS).write_csv(tmp_path / "orders.csv")
    main(["recommend", str(tmp_path / "orders.csv"), "--customers", "c3", "--new-only", "-k", "40"])
    offered = set(pl.read_csv(capsys.readouterr().out.encode())["item"])
    assert offered == {item for *_, item in ROWS} - {item for who, _, item in ROWS if who == 3}


def test_evaluate_measures_the_carts_whose_hidden_item_is_new():
    """Each customer has two habits out of three. In the last fifth, half of them buy the third with a novelty."""
    rows = [(who, day, "abc"[(who + each) % 3]) for who in range(60) for day in range(4) for each in (0, 1)]
    rows += [(who, 4, item) for who in range(30) for item in ("abc"[(who + 2) % 3], "unseen")]
    rows += [(who, 4, "abc"[(who + each) % 3]) for who in range(30, 60) for each in (0, 1)]
    table = {row["method"]: row for row in bk.evaluate(households.read(rows), k=1).iter_rows(named=True)}
    personal = table["recommender, personal"]
    assert (personal["carts"], personal["new_carts"], personal["new_hit_rate"]) == (60, 30, 0)
    # The third habit is the only new item that can be offered, so it hits whenever it is the hidden one.
    assert 0.25 < personal["new_only_hit_rate"] == table["bestsellers"]["new_only_hit_rate"] < 0.75
    assert personal["new_only_hit_rate_low"] < personal["new_only_hit_rate"] < personal["new_only_hit_rate_high"]
    assert table["EASE"]["new_only_hit_rate"] is None
