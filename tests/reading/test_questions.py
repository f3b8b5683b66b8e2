"""On a terminal the command asks which columns to read. Anywhere else it refuses."""

import os
import re
import select
import shlex
import subprocess
import sys

import pytest

from basketry.cli import main

ORDERS = "Päivä,Kuitti,Tuote,Asiakas,Summa\n" + "".join(
    f"2024-03-1{n // 4},{n},{item},C{n % 3},{len(item)}.50\n"
    for n in range(12)
    for item in (["tea", "jam"], ["bread", "egg", "tea"], ["jam"])[n % 3]
)
needs_terminal = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")


def converse(path, dialogue, **streams):
    """Run `inspect` on a pseudo-terminal, and answer each question once it shows. Returns the status and the screen."""
    ours, theirs = os.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs} | streams
    environment = os.environ | {"TERM": "dumb", "COLUMNS": "200", "PYTHONIOENCODING": "utf-8"}
    command = subprocess.Popen([sys.executable, "-m", "basketry", "inspect", path], env=environment, **streams)
    screen, seen, dialogue = b"", 0, list(dialogue)
    try:
        while command.poll() is None or select.select([ours], [], [], 0)[0]:
            if select.select([ours], [], [], 0.05)[0]:
                screen += os.read(ours, 10_000)
            if dialogue and dialogue[0][0].encode() in screen[seen:] and screen.endswith(b": "):
                seen = len(screen)
                os.write(ours, dialogue.pop(0)[1].encode())
    finally:
        command.kill()
        os.close(ours)
        os.close(theirs)
    assert not dialogue
    return command.returncode, screen.decode()


@needs_terminal
def test_the_command_asks_until_the_baskets_are_right(write, capsys):
    path = write(ORDERS)
    wrong = [("what order", "9\n"), ("from 1 to 5", "4\n"), ("item?", "3 5\n"), ("at most 1", "\n")]
    wrong += [("date?", "1\n"), ("customer?", "\n"), ("amount", "0\n"), ("right?", "n\n")]
    right = [("what order", "2\n"), ("item?", "\n"), ("date?", "\n"), ("customer?", "4\n"), ("amount", "5\n")]
    status, screen = converse(path, [*wrong, *right, ("right?", "y\n")])
    assert status == 0
    assert ["3", '"Tuote"', "4", '"tea",', '"jam"'] in map(str.split, screen.splitlines())
    assert 'looks wrong: many baskets of "Asiakas" span several days' in screen
    assert '12 baskets of 4 items, such as:\r\n  "jam", "tea"\r\n  "bread", "egg", "tea"\r\n  "jam", "tea"' in screen
    flags = re.search("Next time, pass: (.*)\r", screen)[1]
    assert flags == '--basket "Kuitti" --item "Tuote" --time "Päivä" --customer "Asiakas" --amount "Summa"'
    main(["inspect", str(path), *shlex.split(flags)])
    assert capsys.readouterr().out.splitlines()[:6] == screen[screen.rindex("orders.csv: 12") :].splitlines()[:6]


@needs_terminal
def test_the_end_of_input_ends_the_questions(write):
    status, screen = converse(write(ORDERS), [("what order", "\x04")])
    assert status == 1
    assert '--basket "Kuitti", --item "Tuote"' in screen


@needs_terminal
@pytest.mark.parametrize("stream", ["stdin", "stdout"])
def test_a_command_in_a_pipe_never_asks(write, stream):
    status, screen = converse(write(ORDERS), [], **{stream: subprocess.DEVNULL})
    assert status == 1
    assert "Which column" not in screen


def test_a_named_reading_that_looks_wrong_is_one_warning_with_flags(write, capsys):
    main(["itemsets", str(write(ORDERS)), "--basket", "Asiakas", "--item", "Tuote", "--time", "Päivä"])
    [warning] = [line for line in capsys.readouterr().err.splitlines() if "looks wrong" in line]
    assert warning.startswith("Warning: ")
    assert 'pass --basket "Päivä" --basket "Asiakas".' in warning


@pytest.mark.parametrize(
    ("text", "unused"),
    [
        ("order,item,till,remark\n1,tea,1,\n1,jam,1,\n", '2 columns: "till", "remark".'),
        ("id,tea,jam,age\n" + "".join(f"{n},{n % 2},{1 - n % 2},{20 + n}\n" for n in range(9)), '1 column: "age".'),
        ("till,Item 1,Item 2,Item 3\n1,tea,jam,\n2,tea,,\n", None),
        ("tea,jam\ntea\n", None),
    ],
)
def test_inspect_lists_the_columns_that_were_not_used(write, capsys, text, unused):
    main(["inspect", str(write(text))])
    assert re.findall("Did not use (.*)", capsys.readouterr().out) == ([unused] if unused else [])
