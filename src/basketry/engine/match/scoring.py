"""The best items for each cart, from the links of its items and from its customer's history."""

from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array, Sets, items_of
from basketry.engine.arrays.sorting import sort_in_place
from basketry.engine.match.heap import clear, item_of, keep_if_better, key_of, score_of
from basketry.engine.match.neighbours import Links
from basketry.engine.runtime.jit import kernel, step, unsigned

#: In place of a customer's row in the histories.
ANONYMOUS = -1
#: The most reasons that one suggestion is given.
MAX_REASONS = 3

# A reason adds at least these shares of what the strongest reason adds, and of the item's base score.
_SHARE_OF_STRONGEST, _SHARE_OF_BASE = 1 / 3, 0.25
#: However much a cart speaks against an item, it keeps this share of its base score, so bestsellers still lead.
_LEAST_SHARE = 0.01
_UNSEEN, _SEEN, _RULED_OUT, _IN_CART = 0, 1, 2, 3


class Scoring(NamedTuple):
    """All that scores a cart.

    An item's anonymous score s is its base plus its links from the cart. With a customer it becomes
    `s * (1 + boost * sqrt(h)) + habit * h`. There h is the item's value in the history, times the share of the cart's
    items that are in the history, for which one more item counts as `repeat_share`.
    """

    links: Links  # by item
    histories: Links  # by customer
    bases: Array  # float32, by item: a row for empty carts, and a row for the others
    by_base: Array  # uint32: for each row of `bases`, the items from the highest down
    repeat_share: float
    boost: float
    habit: float
    adds: bool  # whether links are summed; otherwise the greatest counts


class Request(NamedTuple):
    carts: Sets
    customers: Array  # int64, by cart: a row of the histories, or ANONYMOUS
    allowed: Array  # bool, by item
    categories: Array  # uint32, by item, to rule out the categories of the cart's items; otherwise empty
    new_only: bool  # whether to rule out the items in the customer's history


class Suggestions(NamedTuple):
    """Suggestions in order of cart and rank."""

    carts: Array  # int64
    ranks: Array  # int64, from 1
    items: Array  # uint32
    scores: Array  # float64
    reasons: Sets  # items of the cart, strongest first; the code after the last item's stands for the history

    def item_sets(self, n_carts: int) -> Sets:
        """Each cart's items, best first."""
        return Sets.from_lengths(np.bincount(self.carts, minlength=n_carts), self.items)


class Workspace(NamedTuple):
    """One thread's arrays. Those by item are zero between carts, so that no cart costs a pass over all items."""

    sums: Array  # by item, its links from the cart; float64, so that the cart's order does not show in a score
    habits: Array  # float32, by item: h
    states: Array  # uint8, by item
    is_barred: Array  # bool, by category
    seen: Array  # uint32: the items that are _SEEN or _RULED_OUT
    reasons: Array  # uint64: a heap

    @classmethod
    def of(cls, n_codes: int) -> "Workspace":
        by_item = (np.zeros(n_codes + 1, dtype) for dtype in (np.float64, np.float32, np.uint8, np.bool_, np.uint32))
        return cls._make([*by_item, np.zeros(MAX_REASONS, np.uint64)])


def suggest(scoring: Scoring, request: Request, k: int, workspace: Workspace, first_cart: int) -> Suggestions:
    """Up to `k` allowed items for each cart that it does not hold. The carts are numbered from `first_cart`."""
    most = request.carts.size * k
    carts, ranks, items = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most, np.uint32)
    scores, offsets, reasons = np.empty(most), np.zeros(most + 1, np.int64), np.empty(most * MAX_REASONS, np.uint32)
    found = Suggestions(carts, ranks, items, scores, Sets(offsets, reasons))
    size = _suggest(scoring, request, workspace, np.empty(k, np.uint64), first_cart, found) if k else 0
    given = Sets(offsets[: size + 1], reasons[: offsets[size]])
    return Suggestions(carts[:size], ranks[:size], items[:size], scores[:size], given)


@kernel
def _suggest(
    scoring: Scoring, request: Request, workspace: Workspace, best: Array, first_cart: int, found: Suggestions
) -> int:
    n_found = 0
    for row in range(len(request.customers)):
        cart = items_of(request.carts, row)
        bases, by_base = scoring.bases[min(1, len(cart))], scoring.by_base[min(1, len(cart))]
        _mark_cart(request, cart, workspace, _IN_CART)
        n_seen = _add_links(scoring, cart, workspace)
        if request.customers[row] != ANONYMOUS:
            n_seen = _add_history(scoring, request.customers[row], len(cart), workspace, n_seen)
            if request.new_only:
                _rule_out_history(scoring.histories, request.customers[row], workspace)

        clear(best)
        for item in workspace.seen[:n_seen]:
            score = _anonymous_score(bases, workspace, item)
            key = key_of(score + _gain_from_history(scoring, workspace, item, score), item)
            if key > best[0] and _may_offer(request, workspace, item):
                keep_if_better(best, key)
        for item in by_base:
            key = key_of(bases[item], item)
            if key <= best[0]:
                break
            if workspace.states[item] == _UNSEEN and _may_offer(request, workspace, item):
                keep_if_better(best, key)

        sort_in_place(best)
        for rank in range(1, len(best) + 1):
            key = best[len(best) - rank]
            if key:
                found.carts[n_found], found.ranks[n_found] = first_cart + row, rank
                found.items[n_found], found.scores[n_found] = item_of(key), score_of(key)
                _write_reasons(scoring, cart, bases, workspace, found, n_found)
                n_found += 1

        _mark_cart(request, cart, workspace, _UNSEEN)
        for item in workspace.seen[:n_seen]:
            workspace.sums[item], workspace.habits[item], workspace.states[item] = 0, 0, _UNSEEN
    return n_found


@step
def _mark_cart(request: Request, cart: Array, workspace: Workspace, state: int) -> None:
    for item in cart:
        workspace.states[item], workspace.sums[item], workspace.habits[item] = state, 0, 0
        if len(request.categories):
            workspace.is_barred[request.categories[item]] = state == _IN_CART


@step
def _see(workspace: Workspace, item: int, n_seen: int) -> int:
    workspace.seen[unsigned(n_seen)] = item
    state = workspace.states[item]
    workspace.states[item] = max(state, _SEEN)
    return n_seen + (state == _UNSEEN)


@step
def _add_links(scoring: Scoring, cart: Array, workspace: Workspace) -> int:
    links, sums, n_seen = scoring.links, workspace.sums, 0
    for item in cart:
        for link in range(unsigned(links.offsets[item]), unsigned(links.offsets[item + 1])):
            other, value = links.codes[link], links.values[link]
            sums[other] = sums[other] + value if scoring.adds else max(sums[other], value)
            n_seen = _see(workspace, other, n_seen)
    return n_seen


@step
def _add_history(scoring: Scoring, customer: int, cart_size: int, workspace: Workspace, n_seen: int) -> int:
    histories, n_repeats = scoring.histories, 0
    start, stop = histories.offsets[customer], histories.offsets[customer + 1]
    for item in histories.codes[start:stop]:
        n_repeats += workspace.states[item] == _IN_CART
    familiarity = (n_repeats + scoring.repeat_share) / (cart_size + 1)
    for link in range(unsigned(start), unsigned(stop)):
        workspace.habits[histories.codes[link]] = familiarity * histories.values[link]
        n_seen = _see(workspace, histories.codes[link], n_seen)
    return n_seen


@step
def _rule_out_history(histories: Links, customer: int, workspace: Workspace) -> None:
    for item in histories.codes[histories.offsets[customer] : histories.offsets[customer + 1]]:
        workspace.states[item] = max(workspace.states[item], _RULED_OUT)


@step
def _anonymous_score(bases: Array, workspace: Workspace, item: int) -> float:
    return max(bases[item] + workspace.sums[item], _LEAST_SHARE * bases[item])


@step
def _gain_from_history(scoring: Scoring, workspace: Workspace, item: int, score: float) -> float:
    return score * scoring.boost * np.sqrt(workspace.habits[item]) + scoring.habit * workspace.habits[item]


@step
def _may_offer(request: Request, workspace: Workspace, item: int) -> bool:
    if workspace.states[item] == _RULED_OUT:
        return False
    return request.allowed[item] and not (len(request.categories) and workspace.is_barred[request.categories[item]])


@step
def _write_reasons(
    scoring: Scoring, cart: Array, bases: Array, workspace: Workspace, found: Suggestions, row: int
) -> None:
    item, reasons = found.items[row], workspace.reasons
    clear(reasons)
    gain = _gain_from_history(scoring, workspace, item, _anonymous_score(bases, workspace, item))
    keep_if_better(reasons, key_of(gain, len(bases)))
    for source in cart:
        keep_if_better(reasons, key_of(max(0.0, _link_value(scoring.links, source, item)), source))
    sort_in_place(reasons)
    least = max(_SHARE_OF_STRONGEST * score_of(reasons[-1]), _SHARE_OF_BASE * bases[item])
    end = found.reasons.offsets[row]
    for place in range(len(reasons) - 1, -1, -1):
        if score_of(reasons[place]) > least:
            found.reasons.codes[end] = item_of(reasons[place])
            end += 1
    found.reasons.offsets[row + 1] = end


@step
def _link_value(links: Links, source: int, target: int) -> float:
    """The value of the link between two items, or 0. The search halves without a branch."""
    link, n_left = links.offsets[source], links.offsets[source + 1] - links.offsets[source]
    while n_left > 1:
        half = n_left >> 1
        link += half * (links.codes[unsigned(link + half)] <= target)
        n_left -= half
    return links.values[link] if n_left and links.codes[link] == target else 0.0
