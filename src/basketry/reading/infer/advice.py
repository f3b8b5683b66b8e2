"""The basket and item columns to suggest for a table that could not be read, if its values leave no doubt.

Each column is tried as the basket's id, and joined with those that cut its baskets into orders. A reading must pass the
check, and have evidence for it too. Wrong advice is worse than none, so where two readings remain there is none.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from basketry.reading.infer import check, samples
from basketry.reading.infer.column_names import words
from basketry.reading.infer.probe import By, Day, Probe, count_varied
from basketry.reading.infer.schema import TableSchema

#: The most columns in a basket's id, as in shop, day and number, and the most that are tried as the item.
_MOST_JOINED, _MOST_ITEMS = 3, 12
#: Of the columns that cut an id's baskets, so many are tried with it.
_MOST_CUTTING = 5
#: Without a heading that says so, orders have no more lines than this on the mean, nor a larger share of repeats.
_MOST_LINES, _SHARE_OF_REPEATS = 50, 0.2
#: Fewer scattered lines than this have too few repeats to choose between ids by.
_FEW_LINES = 300
#: An id keeps its lines together if no more than this share of its baskets are scattered.
_SHARE_SCATTERED = 0.02
#: A column that varies in no more than this share of the baskets cuts none: some orders run past midnight.
_SHARE_CUT = 0.05
#: A column that adds a line to fewer than this share of the rows groups them by accident.
_SHARE_GROUPED = 0.1
#: Two columns go together if so many times as many pairs of rows agree in both as chance gives, and so many more.
_TIMES_CHANCE, _MORE_PAIRS = 3, 10
#: Of two columns of scattered codes, the id has so many times fewer pairs of equal cells, by whether it comes first.
_FINER, _FINER_IF_FIRST = 10, 3
#: A code and a name stand for the same items if neither has so many times the other's values.
_SAME_ITEMS = 1.3


class Advice(NamedTuple):
    basket: list[str]
    item: str


def advise(schemas: list[TableSchema], probe: Probe, columns: list[str]) -> Advice | None:
    """The reading that some first rows suggest, if the rest bear it out. The schemas hold only what the user named."""
    search = _Search(schemas[0], probe, columns)
    if found := search.of_lists():
        return found
    if not (found := search.best()) or (len(schemas) == 1 and probe.n_rows < check.PROBE_ROWS):
        return found
    while len(found.basket) <= _MOST_JOINED:
        proposed = [_proposed(schema, found) for schema in schemas]
        if not (faults := check.faults_in_table(proposed, check.read_ids(proposed))):
            return found
        if not faults[0].witness or faults[0].witness in found.basket:
            break
        found = Advice([faults[0].witness, *found.basket], found.item)  # The ids start again further down.
    return None


def _proposed(schema: TableSchema, advice: Advice) -> TableSchema:
    return replace(schema, layout="lines", basket=advice.basket, item=[advice.item])


class _Search:
    def __init__(self, schema: TableSchema, probe: Probe, columns: list[str]) -> None:
        self.schema, self.probe, self.columns = schema, probe, columns
        self.sample, self.meanings = schema.table.sample, schema.table.meanings
        taken = schema.columns(["item", "label", "quantity", "price", "amount", "weight"])
        self.filled = [name for name in columns if name not in taken and samples.are_filled(self.sample[name])]
        self.varied = [name for name in self.filled if probe.groups(name).size > 1]
        self.dates = [n for n in self.filled if self.meanings[n] == "date" or samples.are_dates(self.sample[n])]
        clocks = [n for n in self.filled if self.meanings[n] == "clock" or samples.are_clocks(self.sample[n])]
        self._is_measured = {name: samples.are_fractions(self.sample[name]) for name in self.filled}
        self.times = list(dict.fromkeys(self.dates + clocks))

    def of_lists(self) -> Advice | None:
        """A column with a whole basket in each cell, and one with a different id in each row."""
        is_pair = len(self.sample) == 2  # Beside other columns, cells with commas may well be addresses.
        lists = [
            n for n in self.varied if n not in self.times and samples.hold_lists(self.sample[n], ids_differ=is_pair)
        ]
        ids = [name for name in self.ids if name not in lists and self.probe.groups(name).size == self.probe.n_rows]
        return Advice(self.schema.basket or ids[:1], lists[0]) if len(lists) == 1 and ids else None

    def best(self) -> Advice | None:
        own = {item: basket for item in self.items if (basket := self._basket_for(item))}
        found = [Advice(basket, item) for item, basket in own.items()]
        for item in [name for name in self.items if name not in own]:  # It is a rival all the same.
            found += [Advice(b, item) for b in own.values() if item not in b and self._passes(b, item)][:1]
        found = [each for each in found if not self._may_be_quantities(each)]
        winners = [one for one in found if all(one is other or self._beats(one, other) for other in found)]
        winners = [one for one in winners if one.item in own or self._convinces(*one)]
        return winners[0] if winners and self._is_the_item(winners[0]) else None

    @cached_property
    def ids(self) -> list[str]:
        """The columns that could be a basket's id, or the main part of one."""
        found = []
        for name in self.varied:
            meaning, cells = self.meanings[name], self.sample[name]
            is_measured = self._is_measured[name] or _says_measurement(name)
            is_code = meaning in (None, "index", "kind") and samples.have_digits(cells) and not is_measured
            if is_code or meaning in ("basket", "customer") or name in self.dates:
                found.append(name)
        return found

    @cached_property
    def items(self) -> list[str]:
        """The columns that could be the item, with usual names and words first."""
        if self.schema.item:
            return [name for name in self.schema.item[:1] if name in self.columns]
        found = []
        for name in self.varied:
            cells, is_each_new = self.sample[name], self.probe.groups(name).size == self.probe.n_rows
            is_line_id = is_each_new and (samples.counts_up(cells) or (len(cells) > 20 and samples.have_digits(cells)))
            is_other = name in self.times or self._is_measured[name] or samples.are_flags(cells)
            is_line_id = is_line_id or self._counts_lines(name)
            if self.meanings[name] in (None, "item", "item code") and not (is_line_id or is_other):
                found.append(name)
        found = [name for name in found if not self._keeps_to_a_day(name) and name not in self.schema.basket]
        return sorted(found, key=lambda name: (not self.meanings[name], not self._is_wordy(name)))[:_MOST_ITEMS]

    def _basket_for(self, item: str) -> list[str] | None:
        if given := self.schema.basket:
            return given if set(given) <= set(self.columns) and self._passes(given, item) else None
        joined = (basket for name in self.ids if name != item for basket in self._joined([name], item))
        found = [basket for basket in joined if self._passes(basket, item) and self._convinces(basket, item)]
        if not found:
            return None
        best = max(found, key=self._rank)
        rivals = [basket for basket in found if self._is_named(basket) or not self._is_named(best)]
        return (
            best
            if all(check.determines(self.probe, best, other) or self._is_by_time(other, best) for other in rivals)
            else None
        )

    def _rank(self, basket: list[str]) -> tuple[bool, bool, int, int]:
        """A usual name, then an id rather than a time, then the finest baskets, then the fewest columns."""
        return self._is_named(basket), not self._is_time(basket), self.probe.groups(*basket).size, -len(basket)

    def _is_by_time(self, other: list[str], best: list[str]) -> bool:
        """Whether a rival only has the best one's baskets by their times, which a few orders share or straddle."""
        n_both = self.probe.groups(*best, *other).size
        return self._is_time(other) and n_both <= (1 + _SHARE_CUT) * self.probe.groups(*best).size

    def _joined(self, basket: list[str], item: str) -> Iterator[list[str]]:
        """An id, joined in each way with columns that cut its baskets into orders, until plainly no column does."""
        others = [name for name in self.varied if name not in basket and name != item]
        others.sort(key=lambda name: (name not in self.dates, not self.meanings[name]))
        verdicts = {name: self._cuts(basket, name, item) for name in others}
        cutting = [name for name in others if verdicts[name]]
        if not cutting and (None not in verdicts.values() or self._is_named(basket)):
            yield self._without_spare(basket)
        elif len(basket) < _MOST_JOINED:
            for name in cutting[:_MOST_CUTTING]:
                yield from self._joined(sorted([*basket, name], key=self._place_in_id), item)

    def _place_in_id(self, name: str) -> tuple[bool, int]:
        return self.meanings[name] == "basket", self.columns.index(name)

    def _without_spare(self, basket: list[str]) -> list[str]:
        for name in basket[::-1]:
            fewer = [other for other in basket if other != name]
            is_spare = fewer and self.probe.groups(*fewer).size == self.probe.groups(*basket).size
            is_clock_left = set(fewer) <= set(self.times) - set(self.dates)  # It would come again on some later day.
            if is_spare and self.meanings[name] != "basket" and not is_clock_left:
                basket = fewer
        return basket

    def _cuts(self, basket: list[str], name: str, item: str) -> bool | None:
        """Whether a column tells apart orders that an id joins. None if the values do not show."""
        probe, meaning = self.probe, self.meanings[name]
        baskets = probe.groups(*basket)
        if count_varied(baskets.codes, probe.codes(name)) <= _SHARE_CUT * baskets.n_several:
            return False
        is_together = self._is_together(basket)
        if name in self.dates and check.varies(probe, basket, Day(name)):
            n_by_day, n_by_cell = (probe.groups(*basket, by).size for by in (Day(name), name))
            if not self._is_named(basket) or n_by_cell == n_by_day:  # Otherwise its clock times may cut orders too.
                return meaning == "date" or self._shows_orders(basket, Day(name), item, by_default=not is_together)
            return None
        if meaning == "customer" or (meaning == "place" and not is_together):
            return check.varies(probe, basket, name) or None
        if name in self.times and set(basket) <= set(self.dates):
            return True
        if meaning not in (None, "basket", "index", "date", "clock") or self._is_measured[name]:
            return False
        if check.determines(self.probe, [item], [name]):
            return False
        if not check.parts_baskets(probe, basket, name):
            if meaning == "basket" and not self._is_named(basket):
                return self._shows_orders(basket, name, item)
            return not is_together and check.ends_repeats(probe, basket, name, item)
        verdict = meaning == "basket" or self._shows_orders(basket, name, item)
        is_time_of_scan = name in self.times and is_together and not set(basket) & set(self.dates)
        return None if verdict and is_time_of_scan else verdict

    def _shows_orders(self, basket: list[str], column: By, item: str, *, by_default: bool = False) -> bool | None:
        """Whether the items that a basket has under different values of a column show different orders, or one."""
        if check.is_below_chance(*check.repeats_across(self.probe, basket, column, item)):
            return False
        return check.are_other_orders(self.probe, basket, column, item) or by_default or None

    def _passes(self, basket: list[str], item: str) -> bool:
        probe, baskets = self.probe, self.probe.groups(*basket)
        most_repeats = 0.5 if self._is_named(basket) and self.meanings[item] else _SHARE_OF_REPEATS
        if not baskets.n_several or probe.groups(*basket, item).size < (1 - most_repeats) * probe.n_rows:
            return False
        return not check.faults_in_rows(_proposed(self.schema, Advice(basket, item)), probe, self.columns)

    def _convinces(self, basket: list[str], item: str) -> bool:
        """Whether something speaks for an id: its name, lines that follow each other, or baskets with few repeats."""
        probe, baskets = self.probe, self.probe.groups(*basket)
        meanings = {self.meanings[name] for name in basket}
        is_shuffled = not baskets.is_steady
        if not all(self._is_needed(name, basket, item) for name in basket if len(basket) > 1):
            return False
        is_plain_item = bool(self.meanings[item]) or self._is_wordy(item)
        others = [n for n in self.ids if n not in (*basket, item) and not check.determines(probe, [item], [n])]
        if not self._is_together(basket):
            has_rival = not is_plain_item or any(not check.determines(probe, basket, [name]) for name in others)
            is_open = probe.n_rows < _FEW_LINES and has_rival
            if is_open or (len(basket) == 1 and self._counts_lines(basket[0])):
                return False
        if "basket" in meanings or {"customer", "date"} <= meanings:
            return self._is_together(basket) or not self._has_rival_blocks(basket, item)
        is_a_day = any(baskets.size <= probe.groups(Day(name)).size for name in self.dates)
        is_a_shop = all(name in self.times or self.meanings[name] == "place" for name in basket) and "place" in meanings
        if is_a_day or is_a_shop or probe.n_rows > _MOST_LINES * baskets.size:
            return False
        if self._is_together(basket):
            return baskets.size <= (1 - _SHARE_GROUPED) * probe.n_rows
        if len(basket) > 1 and not is_plain_item:
            return False  # Among scattered lines of codes, any part of the id could as well be the item.
        if self._lacks_repeats(Advice(basket, item)):
            return True
        if not is_shuffled or baskets.n_several < samples.MANY_VALUES:
            return False
        if len(basket) > 1:  # A customer and a day come together on far more lines than they would by chance.
            by_chance = probe.groups(*basket[1:]).n_pairs * probe.groups(basket[0]).chance
            return baskets.n_pairs > _TIMES_CHANCE * by_chance + _MORE_PAIRS
        if any(
            name != basket[0] and name in self.varied and check.determines(self.probe, basket, [name])
            for name in self.dates
        ):
            return True
        return all(samples.are_quantities(self.sample[name]) for name in others) and not self._is_quantity(basket[0])

    def _is_needed(self, name: str, basket: list[str], item: str) -> bool:
        """Whether a column belongs in a joined id. A quantity would also make baskets finer, and keep them whole."""
        rest = [other for other in basket if other != name]
        if name in self.times or self.meanings[name] == "customer":
            return True
        is_rest_an_id = self._passes(rest, item) and (self._is_named(rest) or self._convinces(rest, item))
        if self.meanings[name] == "basket":  # It may add nothing to a time, and still be the id.
            adds_nothing = self.probe.groups(*rest).size == self.probe.groups(*basket).size
            return adds_nothing or not is_rest_an_id or bool(self._cuts(rest, name, item))
        if is_rest_an_id or (self._is_named(rest) and not self._is_together(basket)):
            return bool(self._cuts(rest, name, item))
        return self.probe.groups(name).is_steady or not self.probe.groups(*rest).is_steady

    def _has_rival_blocks(self, basket: list[str], item: str) -> bool:
        """Whether an id's runs share items as orders do, with no column to tell them apart."""
        return self.probe.groups(*basket).is_steady and not self._lacks_repeats(Advice(basket, item))

    def _beats(self, one: Advice, other: Advice) -> bool:
        """Whether one reading's item is plainly the better."""
        if bool(self.meanings[one.item]) != bool(self.meanings[other.item]):
            return bool(self.meanings[one.item])
        is_wordier = self._is_wordy(one.item) and not self._is_wordy(other.item)
        if other.item in one.basket:  # The two are each other turned round. Orders are many, and none is a bestseller.
            n_pairs, n_others = (self.probe.groups(*each.basket).n_pairs for each in (one, other))
            is_first = self.columns.index(one.basket[0]) < self.columns.index(one.item)
            if self._is_together(one.basket):
                return is_wordier or is_first or n_pairs < n_others
            is_far_finer = n_pairs * (_FINER_IF_FIRST if is_first else _FINER) < n_others
            return is_wordier or (is_far_finer and not self._is_together(other.basket))
        n_own, n_other = (self.probe.groups(each.item).size for each in (one, other))
        if check.determines(self.probe, [one.item], [other.item]) or check.determines(
            self.probe, [other.item], [one.item]
        ):
            if max(n_own, n_other) >= _SAME_ITEMS * min(n_own, n_other):
                return n_own > n_other
            n_lines, n_others = (self.probe.groups(*one.basket, each.item).size for each in (one, other))
            if n_lines * samples.NEARLY_ALL > n_others or n_others * samples.NEARLY_ALL > n_lines:
                return n_lines > n_others
            return is_wordier or (self._is_wordy(one.item) == self._is_wordy(other.item) and n_own >= n_other)
        return self._lacks_repeats(one) and (is_wordier or not self._lacks_repeats(other))

    def _is_the_item(self, advice: Advice) -> bool:
        """Numbers under an unknown heading need evidence, unless every other column is accounted for."""
        basket, item = advice
        if self.meanings[item] or self._is_wordy(item) or self._lacks_repeats(advice):
            return True
        others = [name for name in self.items if name != item and not self._is_quantity(name)]
        return all(
            check.determines(self.probe, basket, [name]) or check.determines(self.probe, [item], [name])
            for name in others
        )

    def _may_be_quantities(self, advice: Advice) -> bool:
        if self.meanings[advice.item] or len(self.sample) == 2:
            return False
        return self._is_quantity(advice.item) and not self._lacks_repeats(advice)

    def _lacks_repeats(self, advice: Advice) -> bool:
        """Whether baskets hold an item twice far less often than lines that are drawn at random would."""
        by_chance = self.probe.groups(*advice.basket).n_pairs * self.probe.groups(advice.item).chance
        return check.is_below_chance(self.probe.groups(*advice.basket, advice.item).n_pairs, by_chance)

    def _counts_lines(self, name: str) -> bool:
        """Whether a column has 1, 2, 3 and so on, each no more often than the one before, as line numbers do."""
        cells = self.sample[name]
        if len(self.sample) == 2 or not samples.are_line_numbers(cells):
            return False
        counts = [count for _, count in sorted(Counter(int(str(cell)) for cell in samples.known(cells)).items())]
        return all(later * samples.NEARLY_ALL <= count for count, later in itertools.pairwise(counts))

    def _keeps_to_a_day(self, name: str) -> bool:
        """Whether a column is the order's. An item is sold on many days."""
        n_pairs = self.probe.groups(name).n_pairs
        days = (Day(date) for date in self.dates if self.probe.groups(Day(date)).chance < 1 / 2)
        is_telling = n_pairs > samples.MANY_VALUES and not self.meanings[name]
        return is_telling and any(self.probe.groups(name, day).n_pairs == n_pairs for day in itertools.islice(days, 1))

    def _is_together(self, basket: list[str]) -> bool:
        baskets = self.probe.groups(*basket)
        return baskets.n_scattered <= _SHARE_SCATTERED * baskets.n_several

    def _is_time(self, basket: list[str]) -> bool:
        return set(basket) <= set(self.times)

    def _is_named(self, basket: list[str]) -> bool:
        return any(self.meanings[name] == "basket" for name in basket)

    def _is_wordy(self, name: str) -> bool:
        return samples.are_words(self.sample[name])

    def _is_quantity(self, name: str) -> bool:
        return samples.are_quantities(self.sample[name])


def _says_measurement(heading: str) -> bool:
    return not set(re.split(r"[\W_]", heading.lower())).isdisjoint(words("measurement"))
