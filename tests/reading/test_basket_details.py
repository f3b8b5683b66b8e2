"""A value that is written in two ways within a basket is still one value."""

import pytest

import basketry as bk


def orders(heading, cells):
    """Eighty orders of tea and jam. `cells` gives an order's two cells in the third column."""
    lines = (f"{n},{item},{cell}\n" for n in range(80) for item, cell in zip(["tea", "jam"], cells(n), strict=True))
    return f"Order,Item,{heading}\n" + "".join(lines)


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        ([("North", "north "), ("North", "North"), ("South", ""), ("South", "SOUTH")], {"North", "South"}),
        ([("1", "1.0"), ("2.0", "2"), ("", "2"), ("1", "1")], {1, 2}),
    ],
)
def test_two_spellings_in_a_basket_can_be_compared_by(read_text, spellings, expected):
    baskets = read_text(orders("Area", lambda n: spellings[n % 4]), keep="Area")
    assert set(baskets.column("Area")) == expected
    assert not any("differs" in note for note in baskets.notes)
    assert len(bk.compare(baskets, by="Area")) == 0


@pytest.mark.parametrize(("cells", "tidy"), [(("1", "1.5"), True), (("07", "7"), True), (("North", "north"), False)])
def test_two_values_in_a_basket_are_noted(read_text, cells, tidy):
    baskets = read_text(orders("Area", lambda n: cells), basket="Order", keep="Area", tidy=tidy)
    assert any('"Area" differs between the lines of 80 baskets' in note for note in baskets.notes)


def test_a_weight_may_be_written_in_two_ways(read_text):
    assert len(read_text(orders("N", lambda n: ("2", "2.0")), weight="N")) == 160


def test_a_customer_written_in_two_ways_does_not_refute_the_orders(read_text):
    baskets = read_text(orders("Customer", lambda n: (f"{n % 5}", f"{n % 5}.0")), keep="Customer")
    assert list(baskets) == [["jam", "tea"]] * 80
    assert len(set(baskets.customers())) == 5
    assert not any("differs" in note for note in baskets.notes)
