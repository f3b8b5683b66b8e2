"""The scikit-learn estimators."""

import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import scan, small_baskets, words
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer
from sklearn.utils import estimator_checks

import basketry as bk

some_carts = st.lists(st.lists(st.sampled_from("abcdefghz"), max_size=5), max_size=6)


def test_fit_transform_reads_an_iterator_once():
    assert bk.FPGrowth(0.5).fit_transform(iter(words("ab a"))).shape == (2, 3)


@given(small_baskets, some_carts)
def test_predict_and_transform(baskets, carts):
    model, carts = bk.FPGrowth(min_count=2, max_len=3).fit(baskets), [*carts, max(baskets, key=len)]
    table = model.rules_.to_polars()
    assert model.predict(carts) == [[item for item, *_ in scan(table, cart, 99)] for cart in carts]
    itemsets = model.itemsets_.to_polars()["items"].to_list()
    assert model.transform(carts).toarray().tolist() == [
        [set(items) <= set(cart) for items in itemsets] for cart in carts
    ]
    assert list(model.get_feature_names_out()) == ["{" + ", ".join(items) + "}" for items in itemsets]


def test_estimators_before_fit():
    model, recommender = bk.FPGrowth(0.1), bk.Recommender()
    calls = [
        model.predict,
        model.get_feature_names_out,
        lambda: model.rules_,
        lambda: model.tree_,
        lambda: recommender.rules_,
        lambda: model.transform([["a"]]),
    ]
    for call in [*calls, lambda: recommender.recommend([["a"]]), lambda: recommender.score([["a", "b"]])]:
        with pytest.raises(NotFittedError):
            call()


def test_estimators_clone_and_pickle(sample):
    model, recommender = bk.FPGrowth(0.01, max_len=3).fit(sample), bk.Recommender(smoothing=1).fit(sample)
    assert [clone(each).get_params() for each in (model, recommender)] == [model.get_params(), recommender.get_params()]
    assert pickle.loads(pickle.dumps(model)).predict([["tea"]]) == model.predict([["tea"]]) != [[]]
    assert pickle.loads(pickle.dumps(recommender)).recommend([["tea"]]).equals(recommender.recommend([["tea"]]))


def test_estimators_in_pipelines_and_grid_searches():
    baskets = words("ab ac bc abc a b c d cd ad") * 12
    either_alone = [("a" in basket) != ("b" in basket) for basket in baskets]
    pipeline = make_pipeline(bk.FPGrowth(0.05), LogisticRegression(C=100))
    search = GridSearchCV(pipeline, {"fpgrowth__max_len": [1, 2]}, cv=3).fit(baskets, either_alone)
    assert (search.best_params_, search.best_score_) == ({"fpgrowth__max_len": 2}, 1)
    pairs = [[item, item + 1] for item in range(0, 60, 2)] * 9
    search = GridSearchCV(make_pipeline(bk.Recommender()), {"recommender__min_count": [500, 2]}, cv=3).fit(pairs)
    assert (search.best_params_, search.best_score_) == ({"recommender__min_count": 2}, 1)


def test_listing_an_estimators_attributes_mines_nothing():
    model = bk.FPGrowth(0.5).fit([list(range(60))])
    assert "tree_" in dict(inspect.getmembers(model))
    assert "FPGrowth" in model._repr_html_()


RAGGED = "predict gives a list of items for each row, which the check cannot make an array of"
EXPECTED_FAILURES = {
    "check_estimator_sparse_array": RAGGED,
    "check_estimator_sparse_matrix": RAGGED,
    "check_estimators_pickle": RAGGED,
    "check_fit_idempotent": RAGGED,
    "check_methods_sample_order_invariance": RAGGED,
    "check_methods_subset_invariance": RAGGED,
}


class OnlyTransforming(bk.FPGrowth):
    """With no `predict`, the checks that it fails go on to `transform`."""

    predict = property()


def names(model, *input_features):
    return list(model.get_feature_names_out(*input_features))


def test_scikit_learns_checks():
    results = estimator_checks.check_estimator(
        bk.FPGrowth(0.1, max_len=2), expected_failed_checks=EXPECTED_FAILURES, on_skip=None
    )
    assert {result["check_name"] for result in results if result["status"] == "xfail"} == set(EXPECTED_FAILURES)


@pytest.mark.parametrize(
    "check",
    [
        *EXPECTED_FAILURES,
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
    ],
)
def test_scikit_learns_checks_of_transform(check):
    getattr(estimator_checks, check)("FPGrowth", OnlyTransforming(0.1, max_len=2, layout="table"))


@pytest.mark.parametrize(
    "columns",
    [
        {"tea": [True, True, False], "jam": [True, False, True]},
        {"items": [["tea", "jam"], ["tea"], ["jam"]]},
        {"items": ["tea, jam", "tea", "jam, tea"], "status": ["paid", "cancelled", "paid"]},
    ],
)
def test_one_row_in_is_one_row_out(columns):
    frame = pd.DataFrame(columns, index=pd.Index([7, 8, 9], name="order_id"))
    rows = [0, 0, 2, 1, 1]
    for source in (frame, frame.reset_index()):
        model, resampled = bk.FPGrowth(min_count=1).fit(source), source.iloc[rows]
        assert (model.transform(resampled) != model.transform(source)[rows]).nnz == 0
        assert model.predict(resampled) == [model.predict(source)[row] for row in rows]
        assert bk.FPGrowth(min_count=1).fit_transform(resampled).shape[0] == len(rows)


def test_a_weighted_basket_gives_a_row_for_each_that_it_stands_for():
    baskets = bk.read([["tea"], ["jam"]], weight=[2, 1])
    model = bk.FPGrowth(min_count=1)
    assert model.fit_transform(baskets).toarray().tolist() == model.transform(list(baskets)).toarray().tolist()


def test_order_lines_give_a_row_for_each_order(tmp_path):
    lines = pd.DataFrame({"order_id": [1, 1, 2], "product": ["tea", "jam", "tea"]})
    lines.to_csv(tmp_path / "lines.csv", index=False)
    for source in (lines, pl.DataFrame(lines.to_dict("list")), tmp_path / "lines.csv"):
        model = bk.FPGrowth(min_count=1).fit(source)
        assert model.transform(source).sum(axis=1).tolist() == [[3], [1]]
        assert model.predict([["jam"]]) == [["tea"]]
    dummies = pd.get_dummies(lines.set_index("order_id")["product"])
    model = bk.FPGrowth(min_count=1)
    assert model.fit_transform(dummies).shape == (3, 3)
    assert model.predict([["jam"]]) == [["tea"]]


@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize("strategy", ["uniform", "kmeans"])
def test_ordinal_bins_are_categories(output, strategy):
    binner = KBinsDiscretizer(3, encode="ordinal", strategy=strategy).set_output(transform=output)
    assert bk.FPGrowth(min_count=1, max_len=1).fit_transform(binner.fit_transform(load_wine().data)).shape == (178, 39)


def test_quantities_under_headings_are_one_hot():
    frame = pd.DataFrame({"tea": [2, 0, 0, 1] * 9, "jam": [0, 0, 3, 0] * 9, "ham": [0, 1, 0, 0] * 9})
    assert sorted(names(bk.FPGrowth(0.2).fit(frame))) == ["{ham}", "{jam}", "{tea}"]


def test_an_array_of_categories_keeps_its_columns_and_padded_lists_pool_theirs():
    model = bk.FPGrowth(0.6).fit(np.array([["yes", "no"], ["yes", "yes"], ["no", "no"]]))
    assert names(model) == ["{x1=no}", "{x0=yes}"]
    assert names(model, ["smokes", "runs"]) == ["{runs=no}", "{smokes=yes}"]
    padded = pd.DataFrame([["tea", "jam"], ["jam", "tea"], ["tea", None]])
    for rows in (padded, padded.to_numpy()):
        assert sorted(names(bk.FPGrowth(0.6).fit(rows))) == ["{jam, tea}", "{jam}", "{tea}"]


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, lambda rows: np.array(rows, bool), pd.DataFrame])
def test_one_hot_matrices(form):
    rows = [[1, 0, 1], [1, 0, 0]]
    model = bk.FPGrowth(1.0).fit(form(rows))
    assert (model.n_features_in_, names(model), names(model, ["tea", "jam", "ham"])) == (3, ["{0}"], ["{tea}"])
    for other in (form, np.array, list):
        assert model.transform(other([[0, 1, 1], [1, 1, 1]])).toarray().tolist() == [[0], [1]]
    with pytest.raises(ValueError, match="X has 2 features"):
        model.transform(form([[1, 0]]))


def test_edges_are_learnt_in_fit():
    frame = pd.DataFrame({"age": range(20, 60), "pet": ["cat", "dog"] * 20})
    model = bk.FPGrowth(0.1, max_len=1, bins=2).fit(frame)
    new = pd.DataFrame({"age": [5, 39.5, 40, 99, None], "pet": ["cat", "eel", None, "dog", "eel"]})
    wanted = [{"pet=cat"}, {"age=[20, 40)"}, {"age=[40, 59]"}, {"pet=dog"}, set()]
    labels = [items[0] for items in model.itemsets_.to_polars()["items"]]
    assert [{labels[at] for at in row.indices} for row in model.transform(new)] == wanted
    assert (model.transform(new[1:2]) != model.transform(new)[1]).nnz == 0
    with pytest.warns(UserWarning, match="feature names"):
        assert (model.transform(new.to_numpy()) != model.transform(new)).nnz == 0
    with pytest.raises(ValueError, match="feature names"):
        model.transform(new[["pet"]])


def test_raw_measurements_before_a_classifier():
    pipeline = make_pipeline(bk.FPGrowth(0.1, max_len=2, layout="table"), LogisticRegression())
    assert cross_val_score(pipeline, *load_breast_cancer(return_X_y=True), cv=3).mean() > 0.92


@pytest.mark.parametrize("layout", ["lines", "table"])
def test_a_pickle_holds_no_ids(layout):
    frame = pd.DataFrame({"order_id": [f"order{n // 2}" for n in range(80)], "product": ["tea", "jam"] * 40})
    frame["customer"] = [f"secret{n // 2}" for n in range(80)]
    model = bk.FPGrowth(0.1, layout=layout).fit(frame)
    n_rules, saved = len(model.rules_.significant()), pickle.dumps(model)
    assert b"secret" not in saved
    assert b"order1" not in saved
    assert len(pickle.loads(saved).rules_.significant()) == n_rules


def test_a_given_layout_holds_for_later_files(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("1,2\n1,3\n2,3\n" * 4)
    assert bk.FPGrowth(0.5, layout="lists").fit(path).transform(path).shape == (12, 3)


def test_polars_and_arrow_tables():
    frame = pl.DataFrame({"age": range(40), "pet": ["cat", "dog"] * 20})
    for table in (frame, frame.to_arrow()):
        model = bk.FPGrowth(0.5, max_len=1, bins=2).fit(table)
        assert sorted(names(model)) == ["{'age=[0, 20)'}", "{'age=[20, 39]'}", "{pet=cat}", "{pet=dog}"]
        assert model.transform(table[:1]).nnz == 2


def test_a_row_is_transformed_alike_in_any_batch():
    table = pd.DataFrame({"age": ["refused"] * 10 + [*map(str, range(18, 80))], "sex": "m"})
    model = bk.FPGrowth(0.05, max_len=1, layout="table").fit(table)
    assert model.transform(table[:1]).toarray().tolist() == model.transform(table)[:1].toarray().tolist()
    assert model.transform(table[:1]).sum() == 2


def test_measurements_are_a_table_as_lists_and_under_names():
    frame = load_wine(as_frame=True).data
    wanted = bk.FPGrowth(0.05, max_len=1).fit_transform(frame.to_numpy()).shape
    for X in (frame, frame.to_numpy().tolist()):
        assert bk.FPGrowth(0.05, max_len=1).fit(X).transform(X).shape == wanted
