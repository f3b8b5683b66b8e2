"""Measuring recommendations on baskets that were held out."""

import inspect
from typing import Any

import numpy as np
import polars as pl

from basketry._util.statistics import design_effect
from basketry._util.validation import check_between, check_whole
from basketry.analysis.shop import open_shop
from basketry.data.basket_data import BasketData
from basketry.data.baskets import Baskets
from basketry.data.customers import persons
from basketry.engine.arrays.sets import Array, Sets
from basketry.errors import SettingError
from basketry.patterns.measures import Z_95, wilson_interval
from basketry.recommend.baselines import Baselines
from basketry.recommend.histories import bought_by, customer_ids, totals_by_customer
from basketry.recommend.holdout import hide_one, split
from basketry.recommend.learning import learn
from basketry.recommend.scorer import Settings

_ANONYMOUS, _PERSONAL, _NEW_ONLY = "recommender", "recommender, personal", "recommender, new only"
_SHOP_SETTINGS = ("keep_fees", "max_memory", "n_jobs")

#: A measure, and the ends of its 95% interval.
Estimate = tuple[Any, ...]


def evaluate(
    baskets: Any, recommender: Any = None, *, k: int = 10, test_share: float = 0.2, seed: int = 0
) -> pl.DataFrame:
    """Measure the recommender beside bestsellers, item cosine and EASE, with 95% intervals.

    Each is trained on the earlier baskets. One item is hidden from each later basket that has two or more, and a
    hit is to have that item among `k` recommendations for the rest. Charges such as postage are left out for all.
    Where customers are known, the intervals allow for the likeness of one customer's carts.

    Args:
        baskets: Baskets, or anything that `read` takes.
        recommender: A `Recommender`, or an instance of a subclass. A clone of it is fitted, and it stays as it is.
        k: How many recommendations each cart gets.
        test_share: The share of the baskets to hold out: the latest, or random ones if there are no times.
        seed: For the choice of hidden items, and of held-out baskets if there are no times.

    Returns:
        A row for each `method`. Where customers are known, two more use them: "recommender, personal" and "customer's
        commonest". The measures are `hit_rate`, `mrr` (the mean reciprocal rank), `coverage` (the share of items ever
        offered) and `difference` (the hit rate less the recommender's, on the same carts). With customers,
        `personal_difference` is the hit rate less the personal one. Each has its interval in `_low` and `_high`.
        `carts` is the number tested, and `held_out` is "latest" or "random". With customers, `new_hit_rate` is the hit
        rate on the `new_carts` whose hidden item is new to a known customer. `new_only_hit_rate` is the same when only
        new items are offered, for the personal recommender and for bestsellers.

    Raises:
        InputError: No held-out basket holds two items.
        SettingError: `test_share` leaves nothing to train on or to test on.

    Example:
        >>> import basketry as bk
        >>> table = bk.evaluate([["tea", "jam"], ["egg", "ham"], ["rum", "ice"]] * 30, k=1)
        >>> [(method, hit_rate) for method, hit_rate, *_ in table.rows() if method in ("recommender", "EASE")]
        [('recommender', 1.0), ('EASE', 1.0)]
    """
    check_whole("k", k, required=True)
    check_whole("seed", seed, lowest=0)
    check_between("test_share", test_share, 0, 1)
    if recommender is not None and (isinstance(recommender, type) or not hasattr(recommender, "smoothing")):
        raise SettingError(f"recommender must be a basketry.Recommender(...), not {recommender!r:.60}.")
    settings = {name: getattr(recommender, name) for name in _SHOP_SETTINGS if hasattr(recommender, name)}
    generator, shop = np.random.default_rng(seed), open_shop(baskets, **settings)
    train, test, held_out = split(shop.baskets, test_share, generator)
    holdout = hide_one(test, generator)

    train_customers, test_customers, ids = train.customers(), test.customers(), customer_ids(test)
    customers, own_commonest, new_only, is_new = None, {}, {}, None
    baselines = Baselines(train, holdout.carts.sets, k, shop.resources)
    if train_customers is not None and test_customers is not None and ids is not None and (train_customers >= 0).any():
        customers, cart_customers = ids.gather(holdout.rows).to_list(), test_customers[holdout.rows]
        own_commonest["customer's commonest"] = baselines.own_commonest(train_customers, cart_customers)
        new_only["bestsellers"] = baselines.new_bestsellers(train_customers, cart_customers)
        is_new = _is_new(bought_by(train, train_customers).sets, cart_customers, holdout.hidden)
    ours = _our_answers(recommender, train, holdout.carts, k, customers)
    if _NEW_ONLY in ours:
        new_only[_PERSONAL] = ours.pop(_NEW_ONLY)
    answers = {_ANONYMOUS: ours.pop(_ANONYMOUS), "bestsellers": baselines.bestsellers()}
    answers["item cosine, max"], answers["item cosine, sum"] = baselines.item_cosines()
    answers |= {"EASE": baselines.ease(generator), **own_commonest, **ours}

    reciprocals = {method: holdout.reciprocal_ranks(answer, train.catalogue) for method, answer in answers.items()}
    new_only_hits = {method: holdout.reciprocal_ranks(each, train.catalogue) > 0 for method, each in new_only.items()}
    n_items, rows = int(np.count_nonzero(train.item_counts)), []
    shoppers = None if (known := persons(test)) is None else known[holdout.rows]
    for method, reciprocal in reciprocals.items():
        measures = _measures(answers[method], reciprocal, n_items, shoppers)
        differences = {
            name: _difference(reciprocal > 0, reciprocals[other] > 0, shoppers)
            for name, other in {"difference": _ANONYMOUS, "personal_difference": _PERSONAL}.items()
            if other in answers
        }
        carts = {"carts": len(reciprocal), "held_out": held_out}
        discovery = {} if is_new is None else _discovery(reciprocal > 0, new_only_hits.get(method), is_new, shoppers)
        rows.append({"method": method, **_columns(measures, 0), **carts, **_columns(differences, -1), **discovery})
    return pl.DataFrame(rows)


def _our_answers(
    recommender: Any, train: BasketData, carts: BasketData, k: int, customers: list[Any] | None
) -> dict[str, Sets]:
    """The recommender's anonymous answers, and its personal ones as far as there are customers and it takes them."""
    options: dict[str, dict[str, Any]] = {_ANONYMOUS: {}}
    if customers is not None:
        options |= {_PERSONAL: {"customers": customers}, _NEW_ONLY: {"customers": customers, "new_only": True}}
    if recommender is None:  # The command then needs no scikit-learn. The charges are gone already.
        scorer = learn(open_shop(train, keep_fees=True), Settings())
        return {name: scorer.suggest(carts.sets, k, **given).item_sets(len(carts)) for name, given in options.items()}

    from sklearn.base import clone

    fitted, ids, answers = clone(recommender), train.catalogue.ids, {}
    fitted.fit(Baskets(train))
    for name, given in options.items():
        if not all(_takes(recommender, option) for option in given):
            continue
        table = fitted.recommend(Baskets(carts), k, ids=True, **given).filter(pl.col("rank") <= k).sort("cart", "rank")
        codes = table["item"].cast(ids.dtype).replace_strict(ids, np.arange(len(ids)), return_dtype=pl.UInt32)
        answers[name] = Sets.from_lengths(np.bincount(table["cart"], minlength=len(carts)), codes.to_numpy())
    return answers


def _takes(recommender: Any, option: str) -> bool:
    parameters = inspect.signature(recommender.recommend).parameters.values()
    return any(parameter.name == option or parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


def _is_new(bought: Sets, customers: Array, items: Array) -> Array:
    """For each cart, whether its customer has bought something before, and never its hidden item."""
    owners = bought.owners().astype(np.int64)
    was_bought = np.isin(customers.astype(np.int64) << 32 | items, owners << 32 | bought.codes)
    return np.isin(customers, owners) & ~was_bought


def _discovery(hits: Array, new_only_hits: Array | None, is_new: Array, shoppers: Array | None) -> dict[str, Any]:
    """The columns about the carts whose hidden item is new to their customer; none if there is no such cart."""
    if not is_new.any():
        return {}
    shoppers = None if shoppers is None else shoppers[is_new]
    rates = {"new_hit_rate": _share(hits[is_new], shoppers)}
    if new_only_hits is not None:
        rates["new_only_hit_rate"] = _share(new_only_hits[is_new], shoppers)
    return {"new_carts": int(is_new.sum()), **_columns(rates, 0)}


def _measures(answers: Sets, reciprocal: Array, n_items: int, shoppers: Array | None) -> dict[str, Estimate]:
    return {
        "hit_rate": _share(reciprocal > 0, shoppers),
        "mrr": _mean(reciprocal, shoppers),
        "coverage": _coverage(answers, max(1, n_items), shoppers),
    }


def _difference(hits: Array, other_hits: Array, shoppers: Array | None) -> Estimate:
    """The difference of two hit rates on the same carts, where only those that one method alone hits add variance."""
    return _mean(hits.astype(float) - other_hits, shoppers)


def _share(hits: Array, shoppers: Array | None) -> Estimate:
    effective_size = len(hits) / design_effect(hits, shoppers)
    return hits.mean(), *wilson_interval(hits.mean() * effective_size, effective_size)


def _mean(values: Array, shoppers: Array | None) -> Estimate:
    return _normal(values.mean(), np.sqrt(values.var() * design_effect(values, shoppers) / len(values)))


def _coverage(answers: Sets, n_items: int, shoppers: Array | None) -> Estimate:
    """An item that was offered to m shoppers would be missed in another such sample with chance exp(-m)."""
    offered = answers.codes
    if shoppers is not None:
        everyone = np.where(shoppers >= 0, shoppers, shoppers.max() + 1 + np.arange(len(shoppers)))
        offered = totals_by_customer(answers, everyone, np.ones(len(everyone)), int(offered.max(initial=0)) + 1).codes
    times = np.bincount(offered)
    missed = np.exp(-times)
    return _normal(np.count_nonzero(times) / n_items, np.sqrt((missed * (1 - missed)).sum()) / n_items)


def _normal(value: float, error: float) -> Estimate:
    return value, value - Z_95 * error, value + Z_95 * error


def _columns(estimates: dict[str, Estimate], lowest: int) -> dict[str, float]:
    return {
        name + end: float(np.clip(value, lowest, 1))
        for name, values in estimates.items()
        for end, value in zip(("", "_low", "_high"), values, strict=True)
    }
