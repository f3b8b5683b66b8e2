"""The map of categories. It is a table, and not a Plotly figure, so that it fits a phone and prints whole."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from basketry._util.display import counted
from basketry.engine.arrays.sets import Array
from basketry.plots import colours
from basketry.report.wording import shortened
from basketry.results.export import write_text

#: Where chance would give fewer baskets than this, and the pair is not beyond it, a ratio is mostly noise.
_FEWEST_EXPECTED = 5
#: Cells further than this from the middle of the colour scale are dark, and get white figures.
_DARK = 0.85
_HEADING_POINTS = 150


class Cell(NamedTuple):
    lift: float | None = None  # None for a blank
    colour: str = ""
    ink: str = ""
    is_real: bool = False
    tip: str = ""


class CategoryMap(NamedTuple):
    caption: str
    names: list[str]
    rows: list[list[Cell]]
    key: list[Cell]


def category_map(pairs: pl.DataFrame, names: list[str], places: Array, n_categories: int) -> CategoryMap:
    """The map of some of the categories. `places` is a square with each cell's row in `pairs`, or -1."""
    names = list(map(shortened, names))
    steps = colours.lift_steps(pairs["adjusted_lift"].to_numpy()[places[places >= 0]])

    def coloured(lift: float) -> Cell:
        level = float(np.clip(np.log2(lift) / np.log2(steps[-1]), -1, 1))
        return Cell(lift, _colour_at((1 + level) / 2), "#ffffff" if level > _DARK else colours.INK)

    def cell(row: int, column: int) -> Cell:
        if places[row, column] < 0:
            return Cell()
        pair = pairs.row(places[row, column], named=True)
        if not pair["is_real"] and pair["expected"] < _FEWEST_EXPECTED:
            return Cell()
        tip = (
            f"{names[row]}\n{names[column]}\nTogether in {counted(pair['together'], 'basket')}. "
            f"By chance it would be {pair['expected']:,.0f}"
        )
        return coloured(pair["adjusted_lift"])._replace(is_real=pair["is_real"], tip=tip)

    which = (
        "" if len(names) == n_categories else f" It has the {len(names)} of {n_categories:,} with the clearest ties."
    )
    caption = (
        f"Related categories are neighbours here.{which} A figure says how many times as often two share a basket as "
        "by chance. Bold ones are clearly above chance, and a blank pair is seldom or never together."
    )
    rows = [[cell(row, column) for column in range(len(names))] for row in range(len(names))]
    return CategoryMap(caption, names, rows, list(map(coloured, steps)))


def _colour_at(position: float) -> str:
    stops, hexes = zip(*colours.BELOW_AND_ABOVE, strict=True)
    channels = zip(*(bytes.fromhex(str(colour)[1:]) for colour in hexes), strict=True)
    return "#" + bytes(round(np.interp(position, stops, channel)) for channel in channels).hex()


def add_map_sheet(workbook: Any, drawn: CategoryMap) -> None:
    sheet, upright = workbook.add_worksheet("Category map"), workbook.add_format({"rotation": 90, "align": "center"})
    write_text(sheet, 0, 0, drawn.caption, workbook.add_format({"text_wrap": True, "valign": "top"}))
    sheet.set_row(0, _HEADING_POINTS)
    sheet.set_column(0, 0, 40)
    sheet.set_column(1, len(drawn.names), 5)
    sheet.freeze_panes(1, 1)
    for row, (name, cells) in enumerate(zip(drawn.names, drawn.rows, strict=True), 1):
        write_text(sheet, row, 0, name)
        write_text(sheet, 0, row, name, upright)
        for column, cell in enumerate(cells, 1):
            if cell.lift is not None:
                look = {"bg_color": cell.colour, "bold": cell.is_real, "font_color": cell.ink, "num_format": "0.0"}
                sheet.write_number(row, column, cell.lift, workbook.add_format(look))
