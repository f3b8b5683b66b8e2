// Tables that sort, grow and download. Labels reach the page through textContent alone, so none is read as markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("report-data").textContent);
const WIDE_ROWS = 12;
const FIRST_ROWS = matchMedia("(max-width: 700px)").matches ? 5 : WIDE_ROWS; // On a phone each row is a card.

const number = (options) => new Intl.NumberFormat("en-US", options).format;
const fixed = (digits) => number({ minimumFractionDigits: digits, maximumFractionDigits: digits });
const [whole, tenths, cents] = [0, 1, 2].map(fixed);
const [percent, smallPercent, tinyPercent] = [{}, { minimumFractionDigits: 1 }, { maximumSignificantDigits: 1 }].map((digits) => number({ style: "percent", ...digits }));
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const FORMS = {
  text: (text) => text,
  products: (codes) => [codes].flat().map((code) => data.names[code]).join(" + "),
  count: whole,
  ratio: (ratio) => (ratio < 9.95 ? tenths : whole)(ratio),
  share: (share) => (share >= 0.995 && share < 1 ? "over 99%" : (share < 0.00095 ? tinyPercent : share < 0.0995 ? smallPercent : percent)(share)),
  money: (sum) => `${sum < 0 ? "-" : ""}${data.money.before}${(Math.abs(sum) < data.money.small ? cents : whole)(Math.abs(sum))}${data.money.after}`,
};
// The number that a reader sees, which a filter must not contradict.
const asShown = (text) => Number(text.replace(/[^\d.]/g, ""));
const MOST_IN_FILE_NAME = 60; // for each of its parts
const isText = ({ form }) => form === "text" || form === "products";

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

class Table {
  constructor(key, { title, columns, cells, mention }) {
    Object.assign(this, { key, title, columns, mention, element: byId(key), order: null, limit: Infinity, filters: [] });
    const names = Object.keys(cells);
    this.all = cells[names[0]].map((_, at) => Object.fromEntries(names.map((name) => [name, cells[name][at]])));
    this.rows = this.all;
    this.downloadButton = document.querySelector(`[data-table="${key}"]`);
    if (this.downloadButton) this.downloadButton.onclick = () => this.download();
    if (!this.element) return; // The page draws these rows in another way.
    const head = add(add(this.element, "thead"), "tr");
    this.drawn = columns.filter((column) => !column.is_repeat);
    for (const column of this.drawn) {
      const cell = add(head, "th", "", isText(column) ? "text" : "");
      cell.dataset.heading = column.heading;
      add(cell, "button", column.heading).onclick = () => this.sortBy(column, cell);
    }
    this.body = add(this.element, "tbody");
    byId(`${key}-more`).onclick = () => this.showMore();
  }

  // The button may vanish, so the keyboard goes on from the first new row.
  showMore() {
    const nBefore = this.limit;
    this.show(this.rows, 4 * nBefore);
    Object.assign(this.body.rows[nBefore], { tabIndex: -1 }).focus({ preventScroll: true });
  }

  // What a cell is in a spreadsheet, and sorts by.
  value(row, column) {
    return column.form === "products" ? FORMS.products(row[column.name]) : row[column.name];
  }

  sortBy(column, cell) {
    const before = cell.getAttribute("aria-sort");
    const ascending = before ? before === "descending" : isText(column);
    for (const other of cell.parentNode.children) other.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const key = (row) => (column.order ? row[column.order] : this.value(row, column));
    const compare = isText(column) && !column.order ? new Intl.Collator("en", { numeric: true }).compare : (one, other) => one - other;
    this.order = (one, other) => (ascending ? 1 : -1) * compare(key(one) ?? "", key(other) ?? "");
    this.show(this.rows, this.limit);
  }

  sorted() {
    return this.order ? [...this.rows].sort(this.order) : this.rows;
  }

  show(rows, limit) {
    Object.assign(this, { rows, limit });
    this.element.hidden = this.downloadButton.hidden = !rows.length;
    this.body.replaceChildren();
    for (const row of this.sorted().slice(0, limit)) {
      const line = add(this.body, "tr");
      for (const column of this.drawn) {
        const value = row[column.name];
        const text = value === null ? (column.form === "money" ? "no price" : "") : FORMS[column.form](value);
        add(line, "td", text, isText(column) ? "text" : "").dataset.heading = column.heading;
      }
      this.decorate?.(line, row);
    }
    byId(`${this.key}-more`).hidden = rows.length <= limit;
    byId(`${this.key}-status`).textContent = rows.length > limit ? `The first ${whole(limit)} of ${counted(rows.length, "row")}.` : "";
  }

  download() {
    const sign = (data.money.before + data.money.after).trim();
    const columns = this.columns.map(({ form, heading }) => ({ form, heading: form === "money" && sign ? `${heading} (${sign})` : heading }));
    const file = workbook(this.title, columns, this.sorted().map((row) => this.columns.map((column) => this.value(row, column))));
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: this.fileName() }).click();
  }

  // It names the report, the table and what the rows were narrowed to, in signs that any system allows.
  fileName() {
    const parts = [data.name, this.title, ...this.filters];
    const plain = parts.map((part) => part.replace(/[\\/:*?"<>|\s]+/g, " ").slice(0, MOST_IN_FILE_NAME).replace(/^[ .]+|[ .]+$/g, ""));
    return `${plain.filter(Boolean).join(" - ")}.xlsx`;
  }
}

const tables = Object.fromEntries(Object.entries(data.tables).map(([key, table]) => [key, new Table(key, table)]));
for (const table of Object.values(tables)) {
  if (table.element && !table.element.closest("#look-up")) table.show(table.all, FIRST_ROWS);
}

// Paper has the rows that a wide screen has, wherever the page was opened.
addEventListener("beforeprint", () => {
  for (const table of Object.values(tables)) if (table.element && table.limit < WIDE_ROWS) table.show(table.rows, WIDE_ROWS);
});
