"""The commands, piped and on a terminal."""

import io
import json
import os
import subprocess
import sys

import polars as pl
import pytest
from places import PROJECT

import basketry as bk
from basketry.cli import main


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        try:
            main(list(map(str, arguments)))
            assert status == 0
        except SystemExit as stop:
            if stop.code != status:
                raise AssertionError(capsys.readouterr().err) from None
        return capsys.readouterr()

    return run


@pytest.fixture
def lists(tmp_path):
    path = tmp_path / "lists.csv"
    path.write_text('tea,"jam, red"\n' * 6 + "tea\n" * 2 + "牛奶,=cmd\n" * 8, encoding="utf-8")
    return path


def table(text):
    return pl.read_csv(io.StringIO(text))


def process(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "basketry", *map(str, arguments)], **options)


def test_piped_itemsets_are_csv_best_first_with_ties_by_label(run, lists):
    printed = run("itemsets", lists, "--min-support", 0.3)
    rows = [(json.loads(items), count) for items, count, _ in table(printed.out).rows()]
    assert rows[:4] == [(["=cmd"], 8), (["=cmd", "牛奶"], 8), (["tea"], 8), (["牛奶"], 8)]
    assert rows[4:] == [(["jam, red"], 6), (["jam, red", "tea"], 6)]
    assert "6 itemsets in 16 baskets, --min-count 5" in printed.err


def test_control_characters_do_not_reach_a_pipe(run, tmp_path):
    label, path = "\x1b[2J\x9b\u202ejam\x7f", tmp_path / "lists.jsonl"
    path.write_text((json.dumps(["tea", label]) + "\n") * 30 + '["salt"]\n' * 30)
    printed = {name: run(name, path).out for name in ("itemsets", "bundles")}
    printed["recommend"] = run("recommend", path, "--cart", "tea").out
    assert all(line.isprintable() for text in printed.values() for line in text.split("\n"))
    assert [label] in map(json.loads, table(printed["itemsets"])["items"])
    assert r"\x1b[2J\x9b\u202ejam\x7f" in printed["recommend"]
    run("recommend", path, "--cart", "tea", "-o", tmp_path / "out.csv")
    assert label in (tmp_path / "out.csv").read_text(encoding="utf-8")


def test_rules_with_options(run, sample):
    printed = run(
        "rules", sample, "--consequent", "jam", "--significant", "--measures", "phi,cosine", "--by", "lift", "--ids"
    )
    wanted = (
        bk.mine_rules(sample, consequent="jam", significant=True)
        .top(None, "lift")
        .to_polars(["phi", "cosine"], ids=True)
    )
    found = table(printed.out)
    assert found.columns == wanted.columns
    assert list(map(json.loads, found["antecedent"])) == wanted["antecedent"].to_list() != []
    assert "--min-count 5" in printed.err
    assert "chosen for --top 1000" in run("rules", sample).err


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_output_files(run, lists, tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    assert run("rules", lists, "-o", path).out == ""
    read = {"csv": pl.read_csv, "jsonl": pl.read_ndjson, "parquet": pl.read_parquet, "xlsx": pl.read_excel}[suffix]
    assert read(path)["count"].to_list() == [8, 8, 6, 6]


def test_a_command_will_not_write_over_its_input(run, lists, tmp_path):
    (tmp_path / "link.csv").symlink_to(lists)
    before = lists.read_bytes()
    for source, output in [(lists, lists), (tmp_path / "lis*.csv", lists), (lists, tmp_path / "link.csv")]:
        assert "this command's input" in run("itemsets", source, "-o", output, status=1).err
    assert lists.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--min-support", 5], "use --min-count 5"),
        (["--min-support", 0.1, "--min-count", 2], "not both"),
        (["--containing", "tae"], "Did you mean 'tea'"),
        (["--max-memory", "10"], "more than --max-memory"),
        (["-o", "x.txt"], "End the name in one of"),
        (["-o", "nowhere/x.csv"], "no folder nowhere"),
        (["--by", "nonsense"], "no measure 'nonsense'"),
    ],
)
def test_errors_are_one_message(run, lists, arguments, message):
    assert message in run("itemsets", lists, *arguments, status=1).err


def test_missing_and_empty_files(run, tmp_path):
    (tmp_path / "empty.csv").touch()
    assert "empty.csv is empty" in run("itemsets", tmp_path / "empty.csv", status=1).err
    assert "No file" in run("tree", tmp_path / "absent.csv", status=1).err


def test_tree(run, lists):
    assert "`-- tea: 8\n    `-- jam, red: 6" in run("tree", lists, "--min-count", 2).out
    assert '[label="tea: 6"]' in run("tree", lists, "--conditional", "jam, red", "--dot").out


def test_inspect(run, sample, tmp_path):
    printed = run("inspect", sample).out
    assert "1,600 baskets, 36 items" in printed
    assert ["0.01", "16", "36", str(bk.count_itemsets(sample, 0.01))] in map(str.split, printed.splitlines())
    (tmp_path / "long.dat").write_text(" ".join(map(str, range(500))))
    assert "more than 10,000,000" in run("inspect", tmp_path / "long.dat").out


def test_recommend_from_data_and_from_saved_rules(run, lists, tmp_path):
    from_data = table(run("recommend", lists, "--cart", '"jam, red"', "--cart", "牛奶, nails", "-k", 2).out)
    assert from_data.select("cart", "item").rows() == [(0, "tea"), (0, "'=cmd"), (1, "'=cmd"), (1, "tea")]
    run("rules", lists, "-o", tmp_path / "rules.parquet")
    (tmp_path / "carts.csv").write_text("TEA\nnails,screws\n")
    from_rules = table(run("recommend", tmp_path / "rules.parquet", "--carts", tmp_path / "carts.csv").out)
    assert from_rules.rows() == [(0, 1, "jam, red", 0.75, '["tea"]')]


def test_evaluate_bundles_compare_and_report(run, sample, tmp_path):
    assert table(run("evaluate", sample, "-k", 3).out).equals(bk.evaluate(sample, k=3))
    assert table(run("bundles", sample, "-n", 3).out)["first"].equals(bk.bundles(sample, 3)["first"])
    assert '"[""Beer""]",North,South' in run("compare", sample, "--by", "region").out
    assert "No difference" in run("compare", sample, "--by", "2025-07-01").err
    run("report", sample, "-o", tmp_path / "report.html", "--title", "Our shop")
    assert "<h1>Our shop</h1>" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_standard_input_and_a_closed_pipe():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with process("itemsets", "-", "--min-count", 1, **pipes) as child:
        child.stdin.write(" ".join(map(str, range(18))).encode())
        child.stdin.close()
        assert child.stdout.readline() == b"items,count,support\n"
        child.stdout.close()
        assert b"Error" not in child.stderr.read()
    assert child.returncode == 141


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_a_full_disk(lists):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        child = process("rules", lists, stdout=full, stderr=subprocess.PIPE, text=True)
    assert child.communicate()[1].endswith("No space left on device\n")
    assert child.returncode == 1


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("encoding", "milk"), [("utf-8", "牛奶"), ("ascii", r"\u725b\u5976")])
def test_a_terminal_gets_a_table_of_the_best_rows(lists, encoding, milk):
    ours, theirs = os.openpty()
    environment = os.environ | {"PYTHONIOENCODING": encoding, "COLUMNS": "100"}
    assert process("rules", lists, "--rows", 2, stdout=theirs, stderr=theirs, env=environment).wait(120) == 0
    shown = os.read(ours, 10_000).decode()
    assert milk in shown
    assert "and 2 more" in shown
    assert "tea" not in shown


def test_messages_keep_users_text_and_turn_keywords_into_flags():
    from basketry.cli.terminal import as_flags

    message = """No item 'unit price=high' in "top=1, min_count.csv". Pass basket=["a, b", "c"] or tidy=False."""
    assert as_flags(message) == (
        """No item 'unit price=high' in "top=1, min_count.csv". Pass --basket "a, b" --basket "c" or --no-tidy."""
    )


@pytest.mark.parametrize(("command", "usual"), [("bundles", 20), ("themes", 20), ("substitutes", 50)])
def test_a_file_gets_every_row(run, tmp_path, command, usual):
    trips = [(who, day, who % 60) for who in range(600) for day in range(12)]
    lines = [
        (f"{who}-{day}", who, item)
        for who, day, kind in trips
        for item in (f"left {kind}", f"right {kind}", f"{['tea', 'coffee'][day % 2]} {kind}")
    ]
    pl.DataFrame(lines, ["order_id", "customer", "item"], orient="row").write_csv(file := tmp_path / "orders.csv")
    assert len(run(command, file).out.splitlines()) == 1 + usual
    run(command, file, "-o", tmp_path / "all.csv")
    run(command, file, "-o", tmp_path / "some.csv", "-n", 3)
    assert [len(pl.read_csv(tmp_path / name)) for name in ("all.csv", "some.csv")] == [60, 3]


@pytest.mark.parametrize(
    ("command", "side"),
    [("rules", "consequent"), ("itemsets", "items"), ("sequences", "steps"), ("themes", "items"), ("bundles", "first")],
)
def test_flat_output_has_ids_and_categories_and_no_list(run, sample, tmp_path, command, side):
    run(command, sample, "--products", PROJECT / "examples/products.csv", "--flat", "-o", tmp_path / "flat.parquet")
    table = pl.read_parquet(tmp_path / "flat.parquet")
    assert not any(dtype.is_nested() for dtype in table.dtypes)
    assert table[f"{side}_id"].str.starts_with("P").all() and table[f"{side}_aisle"].null_count() == 0


@pytest.mark.parametrize("command", ["bundles", "themes", "bought-together", "bought-next"])
def test_about_narrows_a_command(run, sample, command):
    about = "Flour" if command == "bought-next" else "Tea"
    rows = run(command, sample, "--about", about).out.splitlines()[1:]
    assert rows and all(about in row for row in rows)


@pytest.mark.parametrize("command", ["bundles", "themes", "substitutes"])
def test_finding_nothing_about_one_product_is_not_said_of_the_whole_shop(run, sample, command):
    assert 'Among the pairs with "Eggs", no ' in run(command, sample, "--about", "Eggs").err
