"""The report as a formatted workbook."""

from typing import IO, Any

import polars as pl

from basketry.plots import colours
from basketry.report.content import Report
from basketry.report.model import Column, Table
from basketry.report.wording import MARK, shortened
from basketry.results.export import add_sheet, new_workbook, write_text

_LINE_CHARACTERS, _LINE_POINTS = 90, 15
_CHARTED_PRODUCTS = 12
#: The sheet of products ends here. A longer one would take minutes to write.
_MOST_PRODUCTS = 120_000
#: A cell lists this many of a set's products, which at any length of name is within what a cell can hold.
_MOST_IN_CELL = 150


def write(report: Report, file: IO[bytes]) -> None:
    opening = [report.source, "; ".join(f"{name}: {value}" for name, value in report.facts.items())]
    if lead := report.lead:
        opening += [f"{lead.money} {lead.sentence}", f"{lead.caution} See the sheet “{lead.table.title}”."]
    findings = [f"{finding.heading}: {finding.sentence}" for finding in report.findings]
    summary = [
        (report.title, opening),
        ("Findings", [*findings, report.verdict]),
    ]
    for section in report.sections:
        sheets = [f"See the sheet “{table.title}”. {table.intro}".strip() for table in section.tables]
        summary.append((section.question(), [section.intro(), *sheets, *section.notes()]))
    if len(report.rules.rows):
        summary.append((f"{report.rules.title}?", [f"See the sheet “{report.rules.title}”. {report.rules.intro}"]))
    with new_workbook(file) as workbook:
        _add_prose(workbook, "Findings", summary)
        for section in report.sections:
            for table in section.tables:
                _add_table(workbook, report, table)
            section.add_sheets(workbook)
        if len(report.rules.rows):
            _add_table(workbook, report, report.rules)
        if len(report.categories.rows):
            _add_table(workbook, report, report.categories, _MOST_PRODUCTS)
        _add_products(workbook, report)
        _add_prose(workbook, "About", list(report.about.items()))
        for sheet in workbook.worksheets():
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)  # one page wide


def _add_table(workbook: Any, report: Report, table: Table, n_rows: int | None = None) -> Any:
    before, after = (
        f'"{sign}"' if sign and '"' not in sign else ""
        for sign in (report.survey.money.before, report.survey.money.after)
    )
    patterns = {"count": "#,##0", "share": "0.0%", "ratio": "0.0", "money": f"{before}#,##0.00{after}"}
    formats = {column.heading: patterns[column.form] for column in table.columns if column.form in patterns}
    cells = {column.heading: _cells(report, table.rows[column.name][:n_rows], column) for column in table.columns}
    sheet = add_sheet(workbook, table.title, pl.DataFrame(cells), formats)
    sheet.repeat_rows(0)
    return sheet


def _cells(report: Report, values: pl.Series, column: Column) -> pl.Series:
    def named(codes: int | list[int]) -> str:
        if isinstance(codes, int):
            return report.survey.names[codes]
        names = [report.survey.names[code] for code in codes[:_MOST_IN_CELL]]
        if len(codes) > _MOST_IN_CELL:
            names.append(f"{len(codes) - _MOST_IN_CELL:,} more")
        return " + ".join(names)

    if column.form == "products":
        return pl.Series(list(map(named, values.to_list())), dtype=pl.String)
    return (
        pl.Series([text and shortened(text) for text in values], dtype=pl.String) if column.form == "text" else values
    )


def _add_products(workbook: Any, report: Report) -> None:
    table, n_all = report.products, len(report.products.rows)
    sheet, beside = _add_table(workbook, report, table, _MOST_PRODUCTS), len(table.columns) + 1
    if n_all > _MOST_PRODUCTS:
        write_text(sheet, 0, beside, f"These are the {_MOST_PRODUCTS:,} commonest of {n_all:,} products.")
    if not n_all:
        return
    chart, counted_in = workbook.add_chart({"type": "bar"}), [column.name for column in table.columns].index("baskets")
    names, counts = ([table.title, 1, column, min(n_all, _CHARTED_PRODUCTS), column] for column in (0, counted_in))
    chart.add_series({"categories": names, "values": counts, "fill": {"color": colours.ACCENT}, "gap": 40})
    chart.set_title({"name": "Bestsellers, in baskets"})
    chart.set_y_axis({"reverse": True})
    chart.set_legend({"none": True})
    chart.set_size({"width": 640, "height": 420})
    sheet.insert_chart(1, beside, chart)


def _add_prose(workbook: Any, title: str, sections: list[tuple[str, list[str]]]) -> None:
    sheet, row = workbook.add_worksheet(title), 0
    heading = workbook.add_format({"bold": True, "font_size": 14, "font_color": colours.ACCENT})
    paragraph = workbook.add_format({"text_wrap": True, "valign": "top"})
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, _LINE_CHARACTERS)
    for name, sentences in sections:
        write_text(sheet, row, 0, name, heading)
        for sentence in sentences:
            row += 1
            write_text(sheet, row, 0, sentence.replace(MARK, ""), paragraph)
            sheet.set_row(row, _LINE_POINTS * (len(sentence) // _LINE_CHARACTERS + 1) + 4)
        row += 2
