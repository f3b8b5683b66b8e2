"""Notes are records: cells stay in their examples, and the command spells their options as flags."""

import shlex

import pytest

from basketry.cli import main
from basketry.cli.terminal import as_flag
from basketry.data.basket_data import notes_of
from basketry.data.notes import Option
from basketry.reading import read_for

PRODUCTS = [{"item": "tea", "category": "drinks"}]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Sales for SECRET\norder,item\n1,tea\n1,jam\n", {}),
        ("SECRET,Weekly\n" + "tea,jam\ntea\n" * 3, {}),
        ("SECRET,secret\ntea\n", {}),
        ("SECRET,secret\ntea\n", {"tidy": False}),
        ("SECRET x2,tea\nSECRET,tea\n", {}),
        ("SECRET1: tea, jam\nSECRET2: tea\nSECRET3: jam\n", {}),
        ("order,item,category\n1,SECRET,hot\n2,SECRET,cold\n", {}),
        ("order,item\n1,tea\n1,SECRET\n", {"products": PRODUCTS}),
    ],
)
def test_a_cell_is_only_in_an_example(write, text, options):
    notes = notes_of(read_for("all", write(text), **options))
    assert any("SECRET" in note.text() for note in notes)
    assert not any("secret" in note.without_example().text().lower() for note in notes)


def test_the_command_spells_options_and_leaves_the_data_alone(write, capsys):
    main(
        [
            "inspect",
            str(write("Day,No.,min_count=2,status\n1,1,tea,\n1,1,jam,void\n", "max_size.csv")),
            "--basket",
            "Day",
            "--basket",
            "No.",
            "--item",
            "min_count=2",
        ]
    )
    printed = " ".join(capsys.readouterr().out.split())
    assert 'with --basket "Day" --basket "No.", --item "min_count=2".' in printed
    assert 'pass --keep "status".' in printed


@pytest.mark.parametrize("name", ["Order ID", 'size 12"', "$(id)", "it's `x`!", "a\\b"])
def test_a_flag_can_be_pasted_into_a_shell(name):
    flag = as_flag(Option("item", name))
    assert shlex.split(flag) == ["--item", name]
    assert flag.startswith("--item '") or name == "Order ID"


def test_flags_without_text():
    options = [
        Option("tidy", False),
        Option("tidy", True),
        Option("max_size", 9),
        Option("time", False),
        Option("item"),
    ]
    assert list(map(as_flag, options)) == ["--no-tidy", "--tidy", "--max-size 9", "--time False", "--item"]
    assert as_flag(Option("item", "-x")) == '--item="-x"'
