"""Tables of categories and numbers: bins, missing cells, and the column of each item."""

import itertools
import math
import re
from collections import Counter

import numpy as np
import pandas as pd
import places
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basketry as bk
from basketry.cli.reading import Reading

ADULT = places.FIELD / "tables" / "adult.csv.gz"
needs_adult = pytest.mark.skipif(not ADULT.exists(), reason="The Adult table is absent.")


def counts(baskets):
    return dict(Counter(itertools.chain(*baskets)))


def column(values, **options):
    return counts(bk.read(pl.DataFrame({"x": values}), layout="table", **options))


def columns_of(baskets):
    return dict(baskets.products["item", "column"].rows())


def holds(label, number):
    if not (parts := re.fullmatch(r"([\[(])(.+), (.+)([\])])", label)):
        return float(label) == number
    low, high = float(parts[2]), float(parts[3])
    return low < number < high or (parts[1], low) == ("[", number) or (parts[4], high) == ("]", number)


def test_measurements_go_into_quartiles():
    assert column(range(100)) == {"x=[0, 25)": 25, "x=[25, 50)": 25, "x=[50, 75)": 25, "x=[75, 99]": 25}
    assert column(range(100), bins=2) == {"x=[0, 50)": 50, "x=[50, 99]": 50}
    assert len(column(range(100), bins=False)) == 100


def test_edges_are_round():
    numbers = np.random.default_rng(0).uniform(0, 1000, 20_000)
    assert all(re.fullmatch(r"x=\[[\d.]{1,7}, \d+[\])]", label) for label in column(numbers))


def test_a_dominant_value_has_its_own_bin():
    assert column([0] * 900 + list(range(1, 91))) == {"x=0": 900, "x=(0, 31)": 30, "x=[31, 61)": 30, "x=[61, 90]": 30}
    assert column([40] * 99 + list(range(21, 60)), bins=3) == {"x=[21, 40)": 19, "x=40": 100, "x=(40, 59]": 19}


@settings(max_examples=150)
@given(
    st.lists(st.floats(allow_nan=False) | st.sampled_from([0.0, 0.1, 40.0]), min_size=1, max_size=40), st.integers(2, 6)
)
def test_every_number_is_in_the_range_that_its_label_says(numbers, n_bins):
    baskets = bk.read(pl.DataFrame({"x": numbers}), bins=n_bins)
    for number, (label,) in zip(numbers, baskets, strict=True):
        assert [other for other in baskets.labels if holds(other[2:], number)] == [label]
    assert len(baskets.labels) < 2 * n_bins


def test_few_numbers_and_codes_stay_categories(read_text):
    assert column([2, 4, 4]) == {"x=2": 1, "x=4": 2}
    assert column([0.5, 1.5, 0.5]) == {"x=0.5": 2, "x=1.5": 1}
    assert len(column(list(map(str, range(50))))) == 50
    assert len(bk.read(pd.DataFrame({"x": pd.Categorical(range(50))}), layout="table").labels) == 50
    text = "StoreID,area,paid\n" + "".join(f"{n},{n:03},{n}\n" for n in range(50))
    assert Counter(columns_of(read_text(text, layout="table")).values()) == {"StoreID": 50, "area": 50, "paid": 4}


def test_edges_and_names():
    assert column([15, 25, 26, 70], bins={"x": [15, 25, 65]}) == dict.fromkeys(
        ["x=(-inf, 15]", "x=(15, 25]", "x=(25, 65]", "x=(65, inf)"], 1
    )
    assert column([0, 25, 26, 70], bins={"X": {"young": 25, "older": math.inf}}) == {"x=young": 2, "x=older": 2}
    assert column(np.array([0.1, 0.2], np.float32), bins={0: [0.1]}) == {"x=(-inf, 0.1]": 1, "x=(0.1, inf)": 1}


def test_bins_come_from_all_batches_and_files(write, small_blocks):
    first = write("x,kind\n" + "".join(f"{n},a\n" for n in range(200)), "a.csv")
    second = write("kind,x\n" + "".join(f"b,{n}\n" for n in range(200, 400)), "b.csv")
    wanted = column(range(400))
    assert counts(bk.read([first, second], layout="table")) == wanted | {"kind=a": 200, "kind=b": 200}
    assert list(wanted.values()) == [100] * 4


def test_weights_count_and_totals_do_not(read_text):
    frame = pl.DataFrame({"x": range(10), "n": [3] * 3 + [1] * 6 + [3]})
    assert counts(bk.read(frame, weight="n", bins=2)) == {"x=[0, 3)": 9, "x=[3, 9]": 9}
    text = "kind,x\n" + "".join(f"a,{n}\n" for n in range(10)) + "Total,45\n"
    assert counts(read_text(text, bins=2)) == {"kind=a": 10, "x=[0, 5)": 5, "x=[5, 9]": 5}


def test_numbers_as_people_write_them(read_text):
    def read(cells, **options):
        return counts(read_text("x;remark\n" + "".join(f"{cell};\n" for cell in cells), layout="table", **options))

    wanted = column([n + 0.5 for n in range(1000, 1040)])
    assert read(f"1.{n:03},5 €" for n in range(40)) == wanted
    assert read([*(f"{n}.5" for n in range(1000, 1040)), "?", "n/a", "refused"]) == wanted | {"x=refused": 1}
    assert column([*(f"{n}.5" for n in range(1000, 1040)), "?"]) == wanted
    with pytest.raises(bk.InputError, match="decimal="):
        read(f"1.{n:03}" for n in range(40))
    assert read((f"1.{n:03}" for n in range(40)), decimal=",") == column(range(1000, 1040))


def test_missing_cells(read_text):
    text = "region,score\nNA,-99.0\nEU,1\n?,NA\n"
    assert list(read_text(text, layout="table")) == [["score=-99.0"], ["region=EU", "score=1"], ["region=?"]]
    assert read_text(text, missing=False)[0] == ["region=NA", "score=-99.0"]
    assert list(read_text(text, missing={"region": "?", "score": [-99, "NA"]})) == [
        ["region=NA"],
        ["region=EU", "score=1"],
        [],
    ]
    assert column(["NA", None, "EU"]) == {"x=NA": 1, "x=EU": 1}
    assert column([-99] * 50 + list(range(100)), missing=-99) == column(range(100))


def test_constant_and_empty_columns():
    frame = pl.DataFrame({"same": [1.5] * 3, "none": [None] * 3, "nan": [math.nan] * 3})
    baskets = bk.read(frame, bins={"same": 3, "none": 3, "nan": [1, 2]})
    assert counts(baskets) == {"same=1.5": 3}
    assert 'Found no values in "none", "nan".' in baskets.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bins": {"x": [3, 1]}}, 'bins for "x" must rise, but 1 follows 3'),
        ({"bins": {"x": ["a"]}}, "must be a number of bins"),
        ({"bins": {"x": [math.nan]}}, "must be a number of bins"),
        ({"bins": 1}, "must be a number of bins"),
        ({"bins": "many"}, "must be a number of bins"),
        ({"bins": {"z": 3}}, r'No column "z" .*given as bins'),
        ({"missing": {"z": 3}}, r'No column "z" .*given as missing'),
        ({"bins": {"kind": 3}}, '"kind" .* has no numbers'),
        ({"bins": 3, "layout": "onehot"}, 'goes with layout="table"'),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        bk.read(pl.DataFrame({"x": [1, 2], "kind": ["a", "b"]}), **options)


def test_flags(write):
    path = str(write("age,pay,zip\n" + "".join(f"{n},{n * 10},{n % 3}\n" for n in range(10)) + "-9,?,NA\n"))
    flags = Reading(bins=["2", "age=young:4,older:inf", "zip=False"], missing=["NA", "age=-9"])
    wanted = bk.read(path, bins={None: 2, "age": {"young": 4, "older": math.inf}, "zip": False}, missing={"age": -9})
    assert list(bk.Baskets(flags.open([path], "items"))) == list(wanted)
    assert list(wanted)[-2:] == [["age=older", "pay=[50, 90]", "zip=0"], []]
    assert bk.Baskets(Reading(bins=["age=2,7"]).open([path], "items")).count("age=(2, 7]") == 5
    for flag in ("age=", "age=a,b", "age=young:4,7"):
        with pytest.raises(bk.SettingError, match="Cannot read the bins"):
            Reading(bins=[flag]).open([path], "items")


def test_columns_called_order_and_session_are_mined(read_text):
    baskets = read_text("order,session,legs\nrodent,1,4\nrodent,2,4\nprimate,1,2\n", layout="table")
    assert baskets[0] == ["legs=4", "order=rodent", "session=1"]
    assert read_text("order,legs\nA1,4\nA2,4\nA3,2\n", layout="table")[0] == ["legs=4"]


def test_age_is_no_basket_id(read_text):
    text = "age,sex,smokes\n" + "".join(
        f"{20 + n // 2},{'fm'[n % 2]},{['never', 'daily'][n % 3 > 0]}\n" for n in range(30)
    )
    with pytest.raises(bk.InputError) as error:
        read_text(text)
    assert 'basket="age"' not in str(error.value)
    assert "age" not in " ".join(read_text(text, layout="table", item=["sex", "smokes"]).notes)


def test_items_know_their_column_whatever_it_holds():
    baskets = bk.read(pl.DataFrame({"a": ["b=c", "d"], "a=b": ["c", "c"], "x=y": ["=", "z"]}), layout="table")
    assert columns_of(baskets) == {"a=b=c": "a", "a=d": "a", '"a=b"=c': "a=b", "x=y==": "x=y", "x=y=z": "x=y"}
    rules = bk.mine_rules(baskets, min_count=1, target="x=y", antecedent="a")
    assert sorted(rules.to_polars()["antecedent", "consequent"].rows()) == [
        (["a=b=c"], ["x=y=="]),
        (["a=d"], ["x=y=z"]),
    ]


def test_items_of_attributes_know_their_column(read_text, write):
    header = "@relation r\n@attribute tea {t}\n@attribute jam {t}\n@attribute total {low,high}\n"
    wanted = {"tea": "tea", "jam": "jam", "total=low": "total", "total=high": "total"}
    assert columns_of(read_text(header + "@data\nt,?,low\nt,t,high\n")) == wanted
    orange = write("size\tkind\nc\td\n\tclass\n" + "".join(f"{n}.5\t{'ab'[n > 9]}\n" for n in range(20)), "t.tab")
    assert Counter(columns_of(bk.read(orange)).values()) == {"size": 4, "kind": 2}


def test_a_target_makes_a_table_of_a_path_or_frame(write):
    path = write("sky,play\nsun,yes\nsun,yes\nrain,no\n")
    for source in (path, pl.read_csv(path), pl.read_csv(path).to_dicts()):
        rules = bk.mine_rules(source, min_count=2, target="play")
        assert rules.to_polars()["antecedent", "consequent"].rows() == [(["sky=sun"], ["play=yes"])]
    with pytest.raises(bk.SettingError, match=r'No column "pay".*"play"'):
        bk.mine_rules(path, target="pay")


@needs_adult
def test_adult_as_in_the_arules_vignette():
    frame = pl.read_csv(ADULT, null_values="NA")
    bins = {"age": [15, 25, 45, 65, 100], "hours-per-week": [0, 25, 40, 60, 168]}
    bins |= {name: [0, frame[name].filter(frame[name] > 0).median()] for name in ("capital-gain", "capital-loss")}
    baskets = bk.read(ADULT, layout="table", bins=bins, exclude=["fnlwgt", "education-num"])
    assert len(baskets.labels) == 115
    assert len(bk.mine_rules(baskets, 0.01, min_confidence=0.6, max_len=10)) == 276_437


def test_a_word_among_numbers_and_per_cent_signs():
    quartiles = {"x=[0, 25)": 25, "x=[25, 50)": 25, "x=[50, 75)": 25, "x=[75, 99]": 25}
    assert column([*map(str, range(100)), "refused"]) == quartiles | {"x=refused": 1}
    assert column([f"{number}%" for number in range(100)]) == quartiles
    assert column([f"{number},0 %" for number in range(100)]) == quartiles


def test_dates_durations_and_flags():
    assert column(pd.to_datetime(["2020-01-01", "2020-01-02"])) == {"x=2020-01-01": 1, "x=2020-01-02": 1}
    assert column(pd.to_datetime(["2020-01-01 08:30"])) == {"x=2020-01-01 08:30:00": 1}
    assert column(pd.to_timedelta([24, 36], "h")) == {"x=1": 1, "x=1.5": 1}
    assert column([True, False], missing=[False]) == {"x=true": 1}
