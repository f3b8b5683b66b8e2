"""Naive twins of the search for sequences. A sequence is a tuple of frozensets."""

import itertools

from hypothesis import strategies as st

ITEMS = "abcde"


def histories(most_in_step=3, items=ITEMS):
    steps = st.lists(st.sampled_from(items), max_size=most_in_step)
    return st.lists(st.lists(steps, max_size=5), min_size=1, max_size=8)


def as_dict(found):
    rows = {tuple(map(frozenset, row.steps)): row.count for row in found}
    assert len(rows) == len(found)
    return rows


def holds(history, sequence, max_gap=None, days=None, max_days=None):
    def is_near(earlier, later):
        is_within_steps = max_gap is None or later - earlier <= max_gap
        return earlier < later and is_within_steps and (max_days is None or days[later] - days[earlier] <= max_days)

    def goes_on(last, rest):
        places = (place for place, step in enumerate(history) if last is None or is_near(last, place))
        return not rest or any(rest[0] <= set(history[place]) and goes_on(place, rest[1:]) for place in places)

    return goes_on(None, sequence)


def holders(lists, sequence, max_gap=None, days=None, max_days=None):
    days = days or [None] * len(lists)
    return [row for row, history in enumerate(lists) if holds(history, sequence, max_gap, days[row], max_days)]


def frequent(lists, min_count, **gaps):
    """Level by level, adding each item to the last step or after it."""
    items = {item for history in lists for step in history for item in step}
    found, level = {}, {(frozenset([item]),) for item in items}
    while level:
        counts = {sequence: len(holders(lists, sequence, **gaps)) for sequence in level}
        kept = {sequence: count for sequence, count in counts.items() if count >= min_count}
        found |= kept
        level = {(*sequence, frozenset([item])) for sequence in kept for item in items}
        level |= {(*sequence[:-1], sequence[-1] | {item}) for sequence in kept for item in items - sequence[-1]}
    return found


def of_kind(found, kind):
    """Whatever is in a longer frequent sequence is in one with a single item more, and a count no lower."""
    absorbed = set()
    for sequence, count in found.items() if kind != "all" else ():
        for place, item in itertools.chain(*(itertools.product([at], step) for at, step in enumerate(sequence))):
            shorter = tuple(filter(None, (*sequence[:place], sequence[place] - {item}, *sequence[place + 1 :])))
            if kind == "maximal" or found.get(shorter) == count:
                absorbed.add(shorter)
    return {sequence: count for sequence, count in found.items() if sequence not in absorbed}


def wanted(found, min_len=1, max_len=None, containing=None, starting=None, ending=None):
    return {
        sequence: count
        for sequence, count in found.items()
        if min_len <= sum(map(len, sequence)) <= (max_len or 10**6)
        and set(containing or ()) <= set().union(*sequence)
        and (starting is None or sequence[0] & set(starting))
        and (ending is None or sequence[-1] & set(ending))
    }
