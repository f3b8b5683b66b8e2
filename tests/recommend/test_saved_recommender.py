"""Saving and loading a recommender, and the commands that do so."""

import io
import json
import random
import subprocess
import sys
import zipfile
from dataclasses import replace

import polars as pl
import pytest
from places import PROJECT

import basketry as bk
from basketry.cli import main

SAVED = PROJECT / "tests" / "saved" / "recommender-1" / "shop.basketry"
HEADER = "basketry-recommender.json"


def small_shop():
    """Ann always buys tea and jam, and Bob eggs and ham. The saved sample was fitted on these orders."""
    names = {1: "Tea", 2: "Jam", 3: "Eggs", 4: "Ham", 5: "Café", 6: "Postage"}
    carts = [("ann", [1, 2, 6]), ("bob", [3, 4]), (None, [1, 5]), ("bob", [3, 4, 5])] * 6
    lines = [(order, who, item, names[item]) for order, (who, cart) in enumerate(carts) for item in cart]
    baskets = bk.read(
        pl.DataFrame(lines, ["order_id", "customer", "sku", "name"], orient="row"), item="sku", label="name"
    )
    aisles = pl.Series(["Drinks", "Fresh", "Fresh", None, None, "Drinks"])
    baskets._data.catalogue = replace(baskets._data.catalogue, categories={"aisle": aisles})
    return baskets


def test_a_loaded_model_gives_the_same_answers(tmp_path):
    model = bk.Recommender(min_count=2, smoothing=0.5).fit(small_shop())
    model.save(tmp_path / "model.parquet")
    loaded = bk.load(tmp_path / "model.parquet")
    assert (loaded.get_params(), loaded.fees_) == (model.get_params(), ["Postage"])
    assert loaded.rules_.to_polars().equals(model.rules_.to_polars())
    for options in {}, {"ids": True}, {"customers": ["ann", "bob", None]}, {"across": "aisle"}:
        assert loaded.recommend([[], [1], ["Ham"]], **options).equals(model.recommend([[], [1], ["Ham"]], **options))


def test_format_1_still_opens():
    found = bk.load(SAVED).recommend([[], ["Tea"]], 1, customers=["bob", None], across="aisle")
    assert found.drop("score").rows() == [(0, 1, "Eggs", ["bought before"]), (1, 1, "Jam", ["Tea"])]
    assert found["score"].to_list() == pytest.approx([3.814, 0.508], abs=1e-3)


def test_a_model_saved_without_histories_holds_no_customer(tmp_path):
    model = bk.Recommender().fit(small_shop())
    model.save(tmp_path / "model", histories=False)
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert [len(pl.read_parquet(archive.read(f"{name}.parquet"))) for name in ("customers", "histories")] == [0, 0]
    assert bk.load(tmp_path / "model").recommend([[1], []]).equals(model.recommend([[1], []]))
    assert model.recommend([[]], 1, customers=["ann"])["because"].to_list() == [["bought before"]]


def test_a_damaged_file_is_refused_or_unharmed(tmp_path):
    whole, chance, path = SAVED.read_bytes(), random.Random(0), tmp_path / "model"
    wanted = bk.load(SAVED).recommend([[1], []], customers=["ann", "bob"])
    for place in [*chance.sample(range(len(whole)), 150), *range(len(whole) - 120, len(whole))]:
        for damaged in (
            whole[:place],
            whole[:place] + bytes([whole[place] ^ chance.randrange(1, 256)]) + whole[place + 1 :],
        ):
            path.write_bytes(damaged)
            try:
                assert bk.load(path).recommend([[1], []], customers=["ann", "bob"]).equals(wanted)
            except bk.InputError as error:
                assert "damaged" in str(error)


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        (HEADER, {"format": 3}, "from a newer Basketry"),
        (HEADER, {"format": "1"}, "format must be"),
        (HEADER, {"repeat_share": 7}, "repeat_share must be"),
        (HEADER, {"n_baskets": 2}, '"count" has an impossible value'),
        (HEADER, {"categories": ["aisle", "shelf"]}, "category_1"),
        ("weights.parquet", pl.col("item") + 6, '"item" has an impossible value'),
        ("weights.parquet", pl.col("item").cast(pl.Int8), '"item" is of the wrong type'),
        ("weights.parquet", pl.col("source").reverse(), "out of order"),
        ("weights.parquet", pl.col("value") * float("nan"), '"value" has an impossible value'),
        ("weights.parquet", pl.col("together") + 12, "commoner than its items"),
        ("histories.parquet", pl.col("source") + 1, '"source" has an impossible value'),
        ("histories.parquet", -pl.col("value"), '"value" has an impossible value'),
        ("items.parquet", pl.col("id") * 0, "missing or repeated"),
        ("items.parquet", pl.col("name").reverse(), "out of order"),
        ("items.parquet", pl.col("base") - 1, '"base" has an impossible value'),
    ],
)
def test_an_impossible_file_is_refused(member, change, message, tmp_path):
    with zipfile.ZipFile(SAVED) as saved, zipfile.ZipFile(tmp_path / "model", "w") as changed:
        for name in saved.namelist():
            content = saved.read(name)
            if name == member == HEADER:
                content = json.dumps(json.loads(content) | change)
            elif name == member:
                pl.read_parquet(content).with_columns(change).write_parquet(packed := io.BytesIO())
                content = packed.getvalue()
            changed.writestr(name, content)
    with pytest.raises(bk.InputError, match=message):
        bk.load(tmp_path / "model")


@pytest.fixture
def command(capsysbinary):
    def run(*arguments):
        main(list(map(str, arguments)))
        out, err = capsysbinary.readouterr()
        return pl.read_csv(out) if out else err.decode()

    return run


def test_the_commands_fit_save_and_serve(command, sample, tmp_path):
    path = tmp_path / "shop.basketry"
    assert "purchase histories of" in command("fit", sample, "-o", path)
    assert command("recommend", path, "--cart", "tea").equals(command("recommend", sample, "--cart", "tea"))
    assert "purchase histories" not in command("fit", sample, "-o", path, "--no-histories")
    assert len(bk.load(path)._scorer.histories.ids) == 0


def test_the_command_takes_customers_stock_and_categories(command, tmp_path):
    assert command("recommend", SAVED, "--customers", "ann,,bob", "-k", 1)["item"].to_list() == ["Tea", "Café", "Eggs"]
    (tmp_path / "carts.csv").write_text("order_id,customer,item\n1,ann,Café\n2,bob,Café\n", encoding="utf-8")
    assert command("recommend", SAVED, "--carts", tmp_path / "carts.csv", "-k", 1)["item"].to_list() == ["Tea", "Eggs"]
    stock = pl.DataFrame({"sku": [4, 5], "in_stock": [2, 3]})
    stock.write_csv(tmp_path / "stock.csv")
    stock.write_parquet(tmp_path / "stock.parquet")
    for among in "Ham, 5", tmp_path / "stock.csv", tmp_path / "stock.parquet":
        assert sorted(command("recommend", SAVED, "--cart", "Tea", "--among", among)["item"]) == ["Café", "Ham"]
    assert "Café" not in command("recommend", SAVED, "--cart", "Tea", "--across", "aisle")["item"]


def test_the_commands_refuse_what_cannot_apply(command, sample, tmp_path, capsysbinary):
    rules = PROJECT / "tests" / "saved" / "format-1" / "rules.parquet"
    for message, arguments in {
        b"--min-count cannot apply": ["recommend", SAVED, "--cart", "Tea", "--min-count", 9],
        b"--among cannot apply": ["recommend", rules, "--cart", "tea", "--among", "jam"],
        b"no table": ["fit", sample, "-o", tmp_path / "model.csv"],
    }.items():
        with pytest.raises(SystemExit):
            command(*arguments)
        assert message in capsysbinary.readouterr().err


def test_serving_from_the_command_imports_no_scikit_learn():
    arguments = ["recommend", str(SAVED), "--cart", "Tea"]
    code = f"import sys, basketry.cli; basketry.cli.main({arguments}); sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_a_loaded_model_keeps_its_bins(tmp_path):
    table = pl.DataFrame({"age": [20.5 + at % 40 for at in range(200)], "likes": ["tea", "rum"] * 100})
    baskets = bk.read(table, layout="table")
    model, carts = bk.Recommender().fit(baskets), bk.read(table.head(3), bins=baskets.bins)
    model.save(tmp_path / "model")
    assert bk.load(tmp_path / "model").recommend(carts).equals(model.recommend(carts))


def test_format_2_still_opens():
    model = bk.load(SAVED.parent.with_name("recommender-2") / "table.basketry")
    carts = bk.read(pl.DataFrame({"age": [21.5]}), bins={"age": [40]})
    assert model.recommend(carts, 1)["item"].to_list() == ["likes=tea"]
