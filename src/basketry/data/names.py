"""What products' names and categories say about them: which are variants, and what to call a group."""

import itertools
import re
from collections import Counter

import numpy as np
import polars as pl

from basketry.data.catalogue import Catalogue
from basketry.engine.arrays.sets import Array

#: Words that join others, and so say nothing of a product. Numbers and words of one letter are passed over too.
_JOINING_WORDS = frozenset(["of", "in", "on", "and", "the", "for", "with", "to", "de", "la", "con", "et", "und", "mit"])
#: Variants share this many words. One is too few: cat litter and cat food are different things.
_SHARED_BY_VARIANTS = 2
#: A word names a group if the products that have it make up this share of the group's weight.
_NAMING_SHARE = 0.55
#: A category must have this share of its weight and of its products, since people take it for a list of what is there.
_CATEGORY_SHARE = 0.85
#: A word must also be in this many names, since one pair alone can have that share.
_NAMING_PRODUCTS = 3
_LEADING_PRODUCTS = 3


def are_variants(catalogue: Catalogue, first: Array, second: Array) -> Array:
    """For each pair of items, whether they share their narrowest category or, lacking one, two words of their names."""
    if catalogue.level_of_items is not None:  # The items are categories, and no two of those are variants.
        return np.zeros(len(first), bool)
    column = catalogue.narrowest_categories
    narrowest = None if column is None else column.to_list()

    def is_variant(one: int, other: int) -> bool:
        if narrowest and narrowest[one] is not None and narrowest[other] is not None:
            return narrowest[one] == narrowest[other]
        return len(_words(catalogue.labels[one]).keys() & _words(catalogue.labels[other]).keys()) >= _SHARED_BY_VARIANTS

    return np.fromiter(map(is_variant, first.tolist(), second.tolist()), bool, len(first))


def pair_categories(catalogue: Catalogue, first: Array, second: Array) -> dict[str, pl.Series]:
    """The columns that give the narrowest category of each item of some pairs; none without categories."""
    if (narrowest := catalogue.narrowest_categories) is None:
        return {}
    return {"first_category": narrowest.gather(first), "second_category": narrowest.gather(second)}


def group_name(catalogue: Catalogue, codes: list[int], weights: list[float], taken: set[str]) -> str:
    """A name for some items, the leading one first: shared words, a category or the leaders. It is not yet `taken`."""
    labels = [str(catalogue.labels[code]).strip() for code in codes]
    are_products = catalogue.level_of_items is None
    levels = [_short_categories(catalogue, level, codes) for level in catalogue.categories if are_products]
    leaders, shared = labels, list[str | None]()
    are_named = _are_named(catalogue, codes)
    if levels and not are_named:
        leaders = [category or label for category, label in zip(levels[-1], labels, strict=True)]
    if are_products and are_named and len(codes) > 2:
        shared.append(_shared_words(labels, weights))
    if len(codes) > _LEADING_PRODUCTS or not are_named:  # A few names say more than their category does.
        # The broadest of several levels, such as the department, says too little.
        shared += [_shared_category(level, weights) for level in levels[:0:-1] or levels]
    names = [*filter(None, shared), _joined(leaders)]
    numbered = (f"{names[0]} ({number})" for number in itertools.count(2))
    # A name that was built from the categories says them already.
    others = [f"{labels[0]} + …" if names[0] in labels[0] else f"{names[0]}: {labels[0]}"]
    return next(name for name in itertools.chain(names[:1], others, numbered) if name not in taken)


def _short_categories(catalogue: Catalogue, level: str, codes: list[int]) -> list[str | None]:
    """Some items' categories. A parent is named only to tell them apart, or where a name is one word, like "Other"."""
    bare, full = (column.gather(codes) for column in (catalogue.categories[level], catalogue.categories_at(level)))
    are_apart = bare.n_unique() == full.n_unique()
    return [name if are_apart and len(_words(name)) > 1 else path for name, path in zip(bare, full, strict=True)]


def _are_named(catalogue: Catalogue, codes: list[int]) -> bool:
    """Whether any of some items has a name of its own, and not just a code or one that was built from its category."""
    narrowest = list(catalogue.categories.values())[-1].gather(codes).to_list() if catalogue.categories else None
    for place, code in enumerate(codes):
        label = str(catalogue.labels[code])
        if _words(label) and not (narrowest and catalogue.has_ids and (narrowest[place] or "\0") in label):
            return True
    return False


def _words(label: object) -> dict[str, str]:
    """The telling words of a name, in order: each without case, and as written. An id in brackets is no word."""
    written = re.findall(r"[^\W\d_]{2,}(?:['’][^\W\d_])?", re.sub(r" \(\S*\d\S*\)$", "", str(label)))
    return {word.casefold(): word for word in written if word.casefold() not in _JOINING_WORDS}


def _shared_words(labels: list[str], weights: list[float]) -> str:
    words, totals, n_holding = list(map(_words, labels)), Counter[str](), Counter[str]()
    for own, weight in zip(words, weights, strict=True):
        totals.update(dict.fromkeys(own, weight))
        n_holding.update(own.keys())
    shared = {
        word
        for word, total in totals.items()
        if total >= _NAMING_SHARE * sum(weights) and n_holding[word] >= _NAMING_PRODUCTS
    }
    own, label = max(zip(words, labels, strict=True), key=lambda named: len(shared & named[0].keys()))
    kept = [written for word, written in own.items() if word in shared]
    # Joining words between the shared ones stay, as in "plasters in tin".
    phrase = re.search(rf"\W+(?:(?:{'|'.join(_JOINING_WORDS)})\W+)*".join(map(re.escape, kept)), label, re.IGNORECASE)
    return phrase[0] if phrase else " ".join(kept)


def _shared_category(categories: list[str | None], weights: list[float]) -> str | None:
    totals = Counter[str | None]()
    for category, weight in zip(categories, weights, strict=True):
        totals.update({category: weight})
    category, total = totals.most_common(1)[0]
    share = min(total / sum(weights), categories.count(category) / len(categories))
    return category if share >= _CATEGORY_SHARE else None


def _joined(labels: list[str]) -> str:
    distinct = list(dict.fromkeys(labels))
    return " + ".join(distinct[:_LEADING_PRODUCTS]) + (" + …" if len(distinct) > _LEADING_PRODUCTS else "")
