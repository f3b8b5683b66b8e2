"""Plots of bars, dots, pairs and trees."""

import random

import numpy as np
import oracle
import pytest
from oracle import words

import basketry as bk


def lines_of(figure):
    return [trace for trace in figure.data if getattr(trace, "mode", None) == "lines"]


def two_kinds_of_trip():
    """Items a, c and e go together, and so do b, d and f. Their names interleave, so no sort would group them."""
    chance = random.Random(0)
    kinds = [chance.choice(["ace", "bdf"]) for _ in range(1500)]
    return [[item for item in "abcdef" if chance.random() < (0.7 if item in kind else 0.1)] for kind in kinds]


def test_the_heatmap_has_lifts_above_and_below_one_and_related_items_as_neighbours():
    rules = bk.mine_rules(two_kinds_of_trip(), min_count=1, max_len=2, min_confidence=0)
    figure = rules.plot("heatmap")
    order, cells = "".join(figure.layout.yaxis.ticktext), figure.data[0]
    assert {frozenset(order[:3]), frozenset(order[3:])} == {frozenset("ace"), frozenset("bdf")}
    lifts = {}
    for (first,), (second,), lift in rules.to_polars("all")["antecedent", "consequent", "adjusted_lift"].rows():
        lifts.setdefault(frozenset([order.index(first), order.index(second)]), []).append(lift)
    assert all(cells.customdata[min(cell)][max(cell)] in both for cell, both in lifts.items())
    assert cells.z[0][1] > 0 > cells.z[0][5] and cells.zmin == -cells.zmax
    assert {"0.5", "1"} <= set(cells.colorbar.ticktext)


def test_the_network_is_coloured_by_theme(sample):
    baskets = bk.read(sample, label="description")
    figure = bk.mine_rules(baskets, min_count=5, max_len=2, min_confidence=0).significant().plot("network")
    groups = [trace for trace in figure.data if trace.mode == "markers+text"]
    themes = bk.themes(baskets)
    assert [set(trace.text) for trace in groups] == list(map(set, themes["items"].to_list()))
    assert [trace.name for trace in groups] == themes["name"].to_list()
    assert len({trace.marker.color for trace in groups}) == len(groups) > 3


def test_a_line_of_the_network_answers_all_along_for_its_own_pair():
    figure = bk.mine_rules(two_kinds_of_trip(), min_count=1, max_len=2).plot("network")
    nodes = [trace for trace in figure.data if trace.mode == "markers+text"]
    places = {
        name: np.array(place) for trace in nodes for name, *place in zip(trace.text, trace.x, trace.y, strict=True)
    }
    points, shares = figure.data[len(lines_of(figure))], {}
    for text, *point in zip(points.hovertext, points.x, points.y, strict=True):
        start, end = (places[name] for name in text.split("<br>")[:2])
        near, far, whole = (np.hypot(*step) for step in (point - start, point - end, end - start))
        assert near + far == pytest.approx(whole)
        shares.setdefault(text, []).append(near / whole)
    assert len(shares) == 6
    assert all(min(along) < 0.25 < 0.75 < max(along) for along in shares.values())


def test_colour_keys_have_round_ticks_and_bars_are_labelled_like_their_axis():
    rules = bk.mine_rules(oracle.trips(0, 200), min_count=3)
    assert all(len(tick.rstrip("+")) <= 3 for tick in rules.plot("scatter").data[0].marker.colorbar.ticktext)
    assert rules.plot("bars").data[0].texttemplate == "%{x:.3~p}"


@pytest.mark.parametrize("kind", ["bars", "scatter", "network", "heatmap"])
def test_plots_draw_the_best_and_say_so(kind):
    chance = random.Random(0)
    baskets = [chance.sample(range(30), 6) for _ in range(300)]
    rules = bk.mine_rules([basket + [item + 30 for item in basket] for basket in baskets], min_count=4, max_len=2)
    figure = rules.plot(kind, n=7)
    assert figure.layout.title.subtitle.text.startswith("The top 7 of ")
    drawn = {"network": lines_of(figure), "heatmap": getattr(figure.data[0], "z", None)}.get(kind, figure.data[0].x)
    assert len(drawn) == 7
    assert "There are no" in bk.mine_rules(words("a b")).plot(kind).layout.title.subtitle.text


def test_plots_of_itemsets():
    itemsets = bk.mine_itemsets(words("ab*3 a c*4"), min_count=2)
    assert list(itemsets.plot().layout.yaxis.ticktext) == ["a", "c", "a, b", "b"]
    assert itemsets.plot("heatmap").data[0].customdata[0][1] == 2
    with pytest.raises(bk.SettingError, match="'bars', 'network', 'heatmap'"):
        itemsets.plot("scatter")


def test_a_long_label_without_spaces_is_cut_not_dropped():
    assert bk.FPTree([["x" * 99]], min_count=1).plot().data[2].text == ("x" * 23 + "…: 1",)


def test_the_plot_of_a_tree():
    links, _, header, nodes = bk.FPTree([["<a>", "b"], ["<a>"], ["<a>"], ["b"]], min_count=1).plot().data
    assert header.text == ("&lt;a&gt;: 3", "b: 2")
    assert nodes.text == ("root", "&lt;a&gt;: 3", "b: 1", "b: 1")
    assert links.x.count(None) == 3


def test_plots_of_pairs_go_by_the_false_discovery_rate():
    noise = bk.mine_rules(oracle.trips(0, 2000), min_count=5, max_len=2)
    assert lines_of(noise.plot("network")) == []
    assert "stands out from chance" in noise.plot("network").layout.title.subtitle.text
    assert "<b>" not in str(noise.plot("heatmap").data[0].text)
    real = bk.mine_rules(two_kinds_of_trip(), min_count=5, max_len=2)
    assert len(lines_of(real.plot("network"))) == 6
    assert str(real.plot("heatmap").data[0].text).count("<b>") == 12
    assert all("1 in 20 may be chance" in real.plot(kind).layout.title.subtitle.text for kind in ("network", "heatmap"))


def test_bars_of_valuable_sets_show_their_value(sample):
    found = bk.mine_valuable(sample, top=3)
    assert list(found.plot("bars").data[0].x) == found.top(None).to_polars()["value"].to_list()
