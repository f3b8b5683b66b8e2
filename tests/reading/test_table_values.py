"""A table's cells keep their meaning: codes in two cases, a region called NA, units, and numbers past old bins."""

import warnings

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_tables import counts, holds

import basketry as bk


@pytest.fixture
def column(read_text):
    def read(cells, **options):
        return read_text("x;remark\n" + "".join(f"{cell};\n" for cell in cells), layout="table", **options)

    return read


@pytest.mark.parametrize("codes", ["AA Aa aa", "AaBb AABB aabb", "AAA Aaa Baa", "A/A A/a unknown", "mW MW", "F f G"])
def test_case_tells_short_codes_apart(column, codes):
    assert column(codes.split()).labels == sorted(f"x={code}" for code in codes.split())


def test_words_are_tidied_beside_codes(read_text):
    text = "gene,ill,sure,pet\nAA,No,Y,Dog\nAa,no,y,Dog\naa ,No,Y,dog\naa,maybe,n,big  cat\n"
    baskets = read_text(text, layout="table")
    genes = {"gene=AA": 1, "gene=Aa": 1, "gene=aa": 2}
    others = {"ill=No": 3, "ill=maybe": 1, "sure=Y": 3, "sure=n": 1, "pet=Dog": 3, "pet=big cat": 1}
    assert counts(baskets) == genes | others
    assert counts(baskets.without("gene")) == others
    assert counts(read_text(text, layout="table", tidy=True)) == {"gene=aa": 4} | others


def test_columns_whose_names_differ_in_case_stay_apart(read_text):
    assert read_text("R,r\nhigh,high\nlow,high\n", layout="table").labels == ["R=high", "R=low", "r=high"]


def test_genotypes_make_no_false_rule(write):
    path = write("gene,colour\n" + "AA,red\nAa,pink\naa,white\n" * 5)
    with pytest.warns(UserWarning, match='letter case to matter in "gene"'):
        rules = bk.mine_rules(path, target="colour", min_count=1)
    assert sorted((*rule.antecedent, *rule.consequent, rule.confidence) for rule in rules) == [
        ("gene=AA", "colour=red", 1),
        ("gene=Aa", "colour=pink", 1),
        ("gene=aa", "colour=white", 1),
    ]


@pytest.mark.parametrize(
    ("rows", "n_called_na", "warning"),
    [
        ("NA,1\nEU,2\nAPAC,3\n", 1, '"NA" for a code'),
        ("NA,1\nEU,NA\nAPAC,3\n", 0, '"NA" for no value'),
        ("NA,1\nEurope,2\nAsia,3\n", 0, '"NA" for no value'),
        ("EU,NA\nEU,2\nAPAC,3\n", 0, None),
        ("NA,1\nTRUE,2\nFALSE,3\n", 0, None),
    ],
)
def test_na_among_words_is_a_warning(write, rows, n_called_na, warning):
    path = write("region,score\n" + rows)
    assert counts(bk.read(path, layout="table")).get("region=NA", 0) == n_called_na
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        bk.mine_rules(path, target="score", min_count=1)
    assert [warning in str(each.message) for each in caught] == ([True] if warning else [])


def test_units_are_converted(column):
    baskets = column(["900 g", "100 g", "2 lbs", "0", *(f"{n} kg" for n in range(36, 41))], bins=2)
    assert counts(baskets) == {"x=[0, 30) kg": 4, "x=[30, 40] kg": 5}
    assert counts(column(["18 months", "1 year", "2 Years", "3 years"], bins={"x": [1.5]})) == {
        "x=(-inf, 1.5]": 2,
        "x=(1.5, inf)": 2,
    }
    assert column(["1 child"] * 9 + ["2 children", "3 children"], bins={"x": [1]}).count("x=(1, inf)") == 2


@pytest.mark.parametrize("odd", [["900 ml"], ["€5"], ["3 boxes"], ["900 g", "700"]])
def test_units_that_cannot_be_compared_are_not_binned(column, odd):
    cells = [*odd, *(f"{n} kg" for n in range(40))]
    assert column(cells).labels == sorted(f"x={cell}" for cell in cells)
    with pytest.raises(bk.InputError, match=r'"x".*has numbers of'):
        column(cells, bins={"x": 3})


def test_saved_bins_keep_their_unit(write, tmp_path):
    mined = write("x,big\n" + "".join(f"{n} kg,{'yes' if n >= 30 else 'no'}\n" for n in range(40)))
    bk.mine_rules(mined, target="big", min_count=10, min_confidence=1).save(tmp_path / "rules.parquet")
    rules = bk.load(tmp_path / "rules.parquet").rescore(write("x,big\n900 g,no\n35 g,no\n35000 g,yes\n", "new.csv"))
    assert {rule.antecedent[0]: rule.count for rule in rules if rule.count} == {"x=[0, 10)": 2, "x=[30, 39]": 1}


def test_an_age_past_the_old_bins_gets_its_own():
    bins = bk.read(pl.DataFrame({"age": range(18, 74)}), layout="table").bins
    ages = bk.read(pl.DataFrame({"age": [5, 18, 73, 74]}), bins=bins)
    assert list(ages) == [["age=(-inf, 18)"], ["age=[18, 32)"], ["age=[60, 73]"], ["age=(73, inf)"]]
    assert ages.bins == bins


some_numbers = st.lists(
    st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([0.0, 0.1, 40.0]), min_size=1, max_size=30
)


@settings(max_examples=100)
@given(some_numbers, some_numbers, st.integers(2, 5))
def test_reused_bins_hold_every_number_that_they_label(old, new, n_bins):
    bins = bk.read(pl.DataFrame({"x": old}), bins=n_bins).bins
    for number, (label,) in zip(new + old, bk.read(pl.DataFrame({"x": new + old}), bins=bins), strict=True):
        assert holds(label[2:], number)
