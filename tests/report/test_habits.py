"""The report's sections on customers over time."""

import functools

import households
import oracle
import pytest
from households import strollers, then
from test_report import data_of, findings_of, sections_of, text_of

import basketry as bk


@functools.cache
def shop():
    soap = [(who, day, "soap") for who in range(200, 260) for day in range(who % 30, 365, 30)]
    kinds = [{"item": f"item {number}", "kind": f"kind {number // 2}"} for number in range(150)]
    kinds += [{"item": "printer", "kind": "Printers"}, {"item": "ink", "kind": "Inks"}]
    return households.read(strollers(0) + then("printer", "ink", range(100), range(300)) + soap, products=kinds)


@pytest.fixture
def source_of(tmp_path):
    def source_of(baskets):
        bk.write_report(baskets, tmp_path / "report.html")
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return source_of


def test_each_section_has_its_planted_answer_and_no_customer(source_of):
    source = source_of(shop())
    assert sections_of(source) == ["next", "again"]
    assert findings_of(source)[:2] == [("Bought next", {"Printers", "Inks"}), ("Bought again", {"soap"})]
    assert "Of the 60 customers for soap, 100% buy it again, usually after 30 days." in text_of(source)
    tables = data_of(source)["tables"]
    assert tables["next-products"]["cells"]["direction"] == ["In this order"]
    assert tables["repeat-products"]["cells"]["customers"] == [60]
    assert "c200" not in source


def test_swapped_within_weeks_there_is_nothing_to_find(source_of):
    source = source_of(oracle.swapped(shop(), 0, within="1w"))
    assert "There is nothing to find" in source
    assert "What customers come back for: none stood out from chance." in source


def test_a_short_period_says_how_long_it_would_have_to_be(source_of):
    assert "buy next: that needs 81 days of baskets." in source_of(households.read(strollers(0, 50, 60)))
