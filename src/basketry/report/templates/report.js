"use strict";
// Labels reach the page through textContent alone, so none is ever read as markup.
const data = JSON.parse(document.getElementById("report-data").textContent);
const byId = (id) => document.getElementById(id);
const [FIRST, SECOND, CONFIDENCE, LIFT] = [0, 1, 3, 5];
const PAGE = 15;

const number = (options) => new Intl.NumberFormat("en-US", options).format;
const whole = number({ maximumFractionDigits: 0 });
const smallShare = number({ style: "percent", maximumSignificantDigits: 1 });
const share = number({ style: "percent", minimumFractionDigits: 1 });
const FORMS = {
  text: String,
  count: whole,
  money: whole,
  share: (value) => (value < 0.001 ? smallShare(value) : share(value)),
  ratio: number({ minimumFractionDigits: 2, maximumFractionDigits: 2 }),
};
const folded = (text) => text.normalize("NFC").toLowerCase().trim();

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

// Returns a function that shows the first of some rows, in the order that the reader has chosen.
function sortableTable(id, columns) {
  const table = byId(id);
  const head = add(add(table, "thead"), "tr");
  const body = add(table, "tbody");
  let [rows, limit, order] = [[], 0, () => 0];

  function show(newRows, newLimit = Infinity) {
    [rows, limit] = [newRows, newLimit];
    table.style.display = rows.length ? "" : "none";
    body.replaceChildren();
    for (const row of [...rows].sort(order).slice(0, limit)) {
      const line = add(body, "tr", "", row.holdsUp === false ? "unproven" : "");
      columns.forEach(({ form, heading }, at) => (add(line, "td", row[at] === null ? "no price" : FORMS[form](row[at]), form).dataset.heading = heading));
    }
  }

  columns.forEach(({ form, heading }, at) => {
    const cell = add(head, "th", "", form);
    add(cell, "button", heading).onclick = () => {
      const before = cell.getAttribute("aria-sort");
      const ascending = before ? before === "descending" : form === "text";
      for (const other of head.children) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      order = (a, b) => (ascending ? 1 : -1) * (form === "text" ? a[at].localeCompare(b[at]) : a[at] - b[at]);
      show(rows, limit);
    };
  });
  return show;
}

function setUpRules() {
  const { columns, rows, holdsUp } = data.rules;
  const show = sortableTable("rule-table", columns);
  rows.forEach((row, at) => Object.assign(row, { holdsUp: holdsUp[at], words: folded(`${row[FIRST]} ${row[SECOND]}`) }));
  let limit = PAGE;

  function update(newLimit) {
    limit = newLimit;
    const words = folded(byId("search").value).split(/\s+/);
    const [confidence, lift] = [byId("min-confidence").value / 100, Number(byId("min-lift").value)];
    const isWanted = (row) => row[CONFIDENCE] >= confidence && row[LIFT] >= lift && words.every((word) => row.words.includes(word));
    const found = rows.filter((row) => (row.holdsUp || !byId("holds-up").checked) && isWanted(row));
    show(found, limit);
    const doubt = found.some((row) => !row.holdsUp) ? " Those in italics could be chance." : "";
    const shown = `${whole(Math.min(limit, found.length))} of ${whole(found.length)} rules shown.${doubt}`;
    byId("rule-count").textContent = found.length ? shown : "No rule matches.";
    byId("more").hidden = found.length <= limit;
  }

  byId("holds-up").checked = holdsUp.includes(true);
  for (const id of ["search", "min-confidence", "min-lift", "holds-up"]) byId(id).oninput = () => update(PAGE);
  byId("more").onclick = () => update(4 * limit);
  update(PAGE);
}

function setUpLookUp() {
  const { columns, rows } = data.partners;
  const show = sortableTable("partner-table", columns.slice(SECOND));
  for (const [name] of data.products) add(byId("product-names"), "option").value = name;

  function update() {
    const typed = byId("product").value;
    const tests = [(name) => name === typed, (name) => folded(name) === folded(typed), (name) => folded(name).includes(folded(typed))];
    const [name, count] = tests.map((test) => data.products.find(([other]) => test(other))).find(Boolean) ?? [];
    const partners = rows.filter((row) => row[FIRST] === name).map((row) => row.slice(SECOND));
    const outcome = partners.length ? "It is often bought with these:" : `No pair with it is both in ${whole(data.pairCount)} baskets or more and clearly beyond chance.`;
    byId("answer").textContent = count
      ? `${name} is in ${whole(count)} of ${whole(data.nBaskets)} baskets. ${outcome}`
      : `None of the ${whole(data.products.length)} products listed here has that in its name.`;
    show(partners);
  }

  byId("product").value = rows[0]?.[FIRST] ?? "";
  byId("product").oninput = update;
  update();
}

sortableTable("bundle-table", data.bundles.columns)(data.bundles.rows);
setUpRules();
setUpLookUp();
document.querySelectorAll(".plot").forEach((plot, at) => {
  const { data: traces, layout } = data.figures[at];
  Plotly.newPlot(plot, traces, { ...layout, dragmode: false }, { displayModeBar: false, responsive: true });
  // A narrow screen starts in the middle of the network, where its hubs are.
  if (layout.xaxis.visible === false) plot.parentNode.scrollLeft = (plot.clientWidth - plot.parentNode.clientWidth) / 2;
});
