"""Draw the manual's pictures from the bundled sample. It needs the `test` extra and Chromium.

Usage: python docs/draw_pictures.py
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import plotly.graph_objects as go
from playwright.sync_api import sync_playwright
from plotly.subplots import make_subplots

import basketry as bk

DOCS = Path(__file__).parent
SAMPLE = DOCS.parent / "examples" / "sample_orders.csv"
BANDS = {
    "1 to 2": range(1, 3),
    "3 to 5": range(3, 6),
    "6 to 9": range(6, 10),
    "10+": range(10, 99),
    "All": range(99),
}


def seasonal_baskets():
    """By month, baskets in which candles and paper have nothing to do with each other, but share December."""
    generator = np.random.default_rng(0)
    rates = {month: 0.35 if month == 12 else 0.02 for month in range(1, 13)}
    return [
        (month, [item for item in ("Candles", "Paper") if generator.random() < rate])
        for month, rate in rates.items()
        for _ in range(3000)
    ]


def by_size(baskets, second):
    return {name: [b for b in baskets if len(set(b) - {second}) in sizes] for name, sizes in BANDS.items()}


def chance_figure():
    baskets, year = list(bk.read(SAMPLE)), seasonal_baskets()
    seasons = {"January to November": range(1, 12), "December": [12], "All": range(1, 13)}
    by_season = {name: [basket for month, basket in year if month in months] for name, months in seasons.items()}
    panels = [
        ("Eggs and milk: only basket size", "Eggs", "Milk", by_size(baskets, "Milk"), "Other items in the basket"),
        ("Candles and paper: only the season", "Candles", "Paper", by_season, "Month"),
        ("Yogurt and granola: real", "Yogurt", "Granola", by_size(baskets, "Granola"), "Other items in the basket"),
    ]
    figure = make_subplots(1, 3, subplot_titles=[panel[0] for panel in panels], horizontal_spacing=0.08)
    for column, (_, first, second, groups, axis) in enumerate(panels, 1):
        for has_first, colour in [(False, "#b8c2c9"), (True, "#16756b")]:
            shares = [np.mean([second in b for b in group if (first in b) == has_first]) for group in groups.values()]
            name = f"Baskets {'with' if has_first else 'without'} the first product"
            bars = go.Bar(x=list(groups), y=shares, name=name, marker_color=colour, showlegend=column == 1)
            figure.add_trace(bars.update(texttemplate="%{y:.0%}", textposition="outside"), 1, column)
        figure.update_xaxes(title=axis, tickangle=0, row=1, col=column)
        figure.update_yaxes(title=f"Share that hold {second.lower()}", tickformat=".0%", row=1, col=column)
    legend = {"orientation": "h", "y": -0.25}
    return figure.update_layout(template="simple_white", legend=legend, margin={"t": 40, "r": 10}, height=400)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        chance_figure().write_html(Path(folder, "chance.html"), config={"displayModeBar": False})
        shop = bk.read(SAMPLE, products=SAMPLE.with_name("products.csv"))
        bk.write_report(shop, Path(folder, "report.html"), currency="£")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, width, height in [("chance", 1300, 420), ("report", 1000, 1032)]:
            page = browser.new_page(viewport={"width": width, "height": height})
            page.goto(Path(folder, f"{name}.html").as_uri())
            page.wait_for_selector(".main-svg, .rows td")
            page.screenshot(path=DOCS / f"{name}.png")
