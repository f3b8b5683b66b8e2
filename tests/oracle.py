"""Naive twins of the engine, written from the definitions, and strategies that feed both."""

import dataclasses
import itertools
import random

import numpy as np
import polars as pl
from hypothesis import strategies as st
from scipy import special

import basketry as bk
from basketry.data.basket_data import BasketData
from basketry.data.baskets import Baskets

small_baskets = st.lists(st.lists(st.sampled_from("abcdefgh"), max_size=8), min_size=1, max_size=24).filter(any)


def words(text):
    """Baskets from words of one-letter items; `pq*7` is seven baskets `pq`."""
    parts = (word.partition("*") for word in text.split())
    return [list(letters) for letters, _, times in parts for _ in range(int(times or 1))]


def random_baskets(seed, n_baskets, n_items, size):
    """Baskets of about `size` items, some of them near-copies of earlier ones."""
    chance, baskets = random.Random(seed), []
    for _ in range(n_baskets):
        copied = chance.choice(baskets)[1:] if baskets and chance.random() < 0.3 else []
        fresh = chance.sample(range(n_items), min(n_items, chance.randint(0, 1 if copied else 2 * size)))
        baskets.append(list(dict.fromkeys(copied + fresh)))
    return baskets


def weighted(baskets, weights):
    plain = bk.read(baskets)
    return Baskets(BasketData(plain._data.sets, np.array(weights, np.int64), plain._data.catalogue))


def count(baskets, items):
    return sum(set(items) <= set(basket) for basket in baskets)


def frequent(baskets, min_count, max_len=None, weights=None):
    """Every frequent itemset with its count, by trying each larger item on each frequent set."""
    rows = list(zip(map(set, baskets), weights or itertools.repeat(1), strict=False))
    found, waiting = {}, [((), rows)]
    while waiting:
        items, rows = waiting.pop()
        for item in {item for basket, _ in rows for item in basket if not items or item > items[-1]}:
            holders = [row for row in rows if item in row[0]]
            if (total := sum(weight for _, weight in holders)) >= min_count:
                found[frozenset((*items, item))] = total
                if len(items) + 1 != max_len:
                    waiting.append(((*items, item), holders))
    return found


def of_kind(found, kind, n_baskets):
    """The closed sets, maximal sets or generators among all frequent itemsets."""
    counts, spoiled = {frozenset(): n_baskets, **found}, set()
    for items, total in found.items():
        for subset in (items - {item} for item in items):
            if kind == "maximal" or (kind == "closed" and counts[subset] == total):
                spoiled.add(subset)
            elif kind == "generators" and counts[subset] == total:
                spoiled.add(items)
    return {items: total for items, total in found.items() if items not in spoiled}


def subsets(items, longest=None):
    sizes = range(len(items) + 1 if longest is None else longest + 1)
    return [frozenset(chosen) for size in sizes for chosen in itertools.combinations(items, size)]


def rules(
    baskets,
    min_count,
    min_confidence=0.2,
    min_lift=None,
    max_len=None,
    max_consequent_len=1,
    antecedent=None,
    consequent=None,
):
    """{(antecedent, consequent): (count, antecedent count, consequent count)}"""
    found, result = frequent(baskets, min_count, max_len), {}
    for items, total in found.items():
        for right in subsets(items, max_consequent_len):
            left = items - right
            if not left or not right or total / found[left] < min_confidence:
                continue
            if total * len(baskets) / (found[left] * found[right]) < (min_lift or 0):
                continue
            if left <= set(left if antecedent is None else antecedent) and right <= set(
                right if consequent is None else consequent
            ):
                result[left, right] = (total, found[left], found[right])
    return result


def as_dict(itemsets):
    rows = itemsets.to_polars().rows()
    found = {frozenset(items): total for items, total, _ in rows}
    assert len(found) == len(rows), "an itemset is listed twice"
    return found


def rules_as_dict(mined):
    columns = ["antecedent", "consequent", "count", "antecedent_count", "consequent_count"]
    rows = mined.to_polars(columns[3:])[columns].rows()
    found = {(frozenset(left), frozenset(right)): tuple(counts) for left, right, *counts in rows}
    assert len(found) == len(rows), "a rule is listed twice"
    return found


def scan(rules, cart, k):
    """[(item, score, the antecedents that give that score)], by trying every rule."""
    offers = {}
    for left, right, score in rules.select("antecedent", "consequent", "confidence").rows():
        for item in set(right) - set(cart) if set(left) <= set(cart) else ():
            offers.setdefault(item, {}).setdefault(score, []).append(left)
    best = [(item, max(by_score), by_score[max(by_score)]) for item, by_score in offers.items()]
    return sorted(best, key=lambda offer: (-offer[1], offer[0]))[:k]


def swapped(baskets, seed, within=None):
    """Baskets in which nothing goes with anything: items change places, and every size and count stays as it was.

    With `within`, a Polars period such as "1w", they stay in their own period, which also keeps every season.
    """
    chance, rows = np.random.default_rng(seed), baskets._data.sets.owners().astype(np.int64)
    codes, n_items = baskets._data.sets.codes.astype(np.int64), len(baskets._data.catalogue)
    periods = baskets.times().dt.truncate(within).rank("dense").fill_null(0).to_numpy()[rows] if within else 0 * rows
    for _ in range(25):
        shuffled = np.argsort(periods + chance.random(len(codes)))
        one, other = shuffled[: len(codes) // 2 * 2].reshape(-1, 2).T
        one, other = (side[periods[one] == periods[other]] for side in (one, other))
        wanted = np.concatenate([rows[one] * n_items + codes[other], rows[other] * n_items + codes[one]])
        is_free = pl.Series(np.concatenate([wanted, rows * n_items + codes])).is_unique().to_numpy()[: len(wanted)]
        one, other = (side[is_free.reshape(2, -1).all(axis=0)] for side in (one, other))
        codes[one], codes[other] = codes[other], codes[one]
    sets = baskets._data.sets._replace(codes=codes.astype(np.uint32))
    return Baskets(dataclasses.replace(baskets._data, sets=sets))


def size_moments(baskets, antecedent, consequent, part=(), band_of=int):
    """The mean and variance of a rule's count, among the baskets with `part` of its antecedent, matched on size."""
    bands = {}
    for basket in map(set, baskets):
        if basket >= set(part):
            bands.setdefault(band_of(len(basket - set(consequent))), []).append(basket)
    mean = variance = 0
    for band in bands.values():
        n_left, share = count(band, antecedent), count(band, consequent) / len(band)
        mean += n_left * share
        variance += n_left * share * (1 - share) * (len(band) - n_left) / max(1, len(band) - 1)
    return mean, variance


def trips(seed, n_baskets, n_items=12, scales=(0.3, 0.3, 2.5)):
    """Small and large trips of independent items."""
    chance = random.Random(seed)
    scaled = [chance.choice(scales) for _ in range(n_baskets)]
    return [[item for item in range(n_items) if chance.random() < scale / (3 + item / 4)] for scale in scaled]


def upper_tail(seen, mean, variance):
    """The p-value of a count among baskets that are matched on size."""
    excess = seen - mean
    is_slight = variance <= 0 or excess <= variance**0.5 or excess < min(0.1 * mean, variance)
    return 1 if is_slight else special.gammainc(variance + excess, variance)


def size_shares(baskets, consequent):
    """For each basket, the share that hold a consequent among those of its size, which is one less where they do."""
    held = [set(consequent) <= set(basket) for basket in baskets]
    sizes = [len(basket) - holds for basket, holds in zip(baskets, held, strict=True)]
    shares = {size: np.mean(np.array(held)[np.equal(sizes, size)]) for size in set(sizes)}
    return [shares[size] for size in sizes]


def seasonal_factor(baskets, periods, antecedent, consequent):
    """How many times likelier the periods make a consequent in the baskets with an antecedent."""
    shares = size_shares(baskets, consequent)
    seen, expected = dict.fromkeys(periods, 0), dict.fromkeys(periods, 0)
    for basket, period, share in zip(baskets, periods, shares, strict=True):
        seen[period] += set(consequent) <= set(basket)
        expected[period] += share
    terms = [(seen[period] - mean) ** 2 / mean for period, mean in expected.items() if mean]
    variance = max(0, (sum(terms) - (len(terms) - 1)) / sum(expected.values()))
    factors = {period: (1 + variance * seen[period]) / (1 + variance * expected[period]) for period in seen}
    own = [row[1:] for row in zip(baskets, shares, periods, strict=True) if set(antecedent) <= set(row[0])]
    return sum(min(1, share * factors[period]) for share, period in own) / sum(share for share, _ in own)


def valued(baskets, weights=None, max_len=None):
    """{itemset: (count, value)} for every set that is in some basket. A basket is a dict of its items' values."""
    found = {}
    for basket, weight in zip(baskets, weights or itertools.repeat(1), strict=False):
        for items in subsets(basket, max_len)[1:]:
            total, value = found.get(items, (0, 0))
            found[items] = (total + weight, value + weight * sum(basket[item] for item in items))
    return found


def valued_lines(baskets, weights=None):
    """Such baskets as order lines, with their values as amounts."""
    rows = [
        (number, item, float(value), weights[number] if weights else 1)
        for number, basket in enumerate(baskets)
        for item, value in basket.items()
    ]
    return pl.DataFrame(rows, ["order", "item", "paid", "times"], orient="row")
