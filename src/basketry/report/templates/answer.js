// All that the page knows about a subject: `members` are its products, and it may be a whole `category`.
const { products, rules, "all-categories": categories } = tables;
const MENTIONS_SHOWN = 3;
const FOUND_NAMED = 2;

const sum = (rows, name) => rows.reduce((total, row) => total + row[name], 0);
const productsOf = (rule) => [...rule.given, rule.second];
const keyOf = ({ level, name }) => `${level}\n${name}`;
const categoryAt = new Map(categories.all.map((category) => [keyOf(category), Object.assign(category, { members: [] })]));
for (const product of products.all) {
  product.name = data.names[product.code];
  product.categories = product.categories.map((at) => categories.all[at]);
  for (const category of product.categories) category.members.push(product);
}

// Such as " Sales: £120. Margin: £31."
function aboutMoney(rows) {
  const known = products.columns.filter(({ form, name }) => form === "money" && rows.some((row) => row[name] !== null));
  return known.map(({ name, heading }) => ` ${heading}: ${FORMS.money(sum(rows, name))}.`).join("");
}

function aboutFigures({ category, members }) {
  const [first] = members;
  if (!category && members.length > 1) return `These are ${counted(members.length, "product")}.${aboutMoney(members)}`;
  const row = category ?? first;
  const baskets = `in ${whole(row.baskets)} of ${counted(data.nBaskets, "basket")}.${aboutMoney([row])}`;
  const broader = category ? first.categories.slice(0, first.categories.indexOf(category)) : first.categories;
  const path = broader.length ? ` It belongs to ${broader.map(({ name }) => name).join(" › ")}.` : "";
  return category ? `This category has ${counted(category.size, "product")}, and is ${baskets}${path}` : `It is ${baskets}${path}`;
}

// Why a subject has no rules. It never says "no tie" of a product that was not tested.
function whyNoRules({ members }) {
  const [product] = members;
  if (members.some(({ n_rules }) => n_rules)) return `${members.length > 1 ? "Some of them have" : "It has"} ties beyond chance, but this page has room only for stronger ones.`;
  if (members.length > 1) return "None of these products has a sure partner. Choose one above to see why.";
  if (product.is_fee) return "Its name says that it is a charge or a placeholder, so it was left out of the findings.";
  if (product.baskets < data.pairCount) return `It is in too few to test for partners: a pair needs ${counted(data.pairCount, "basket")}.`;
  const causes = data.hasCustomers ? "chance, big baskets or the habits of regular customers" : "chance or big baskets";
  return `It may have partners, but none is sure: ${causes} could explain each of its pairs.`;
}

// The rules with any of some products. Those that lead from them to other products come first: that cereal goes with
// cereal is the lesser news.
function rulesWith(codes) {
  const place = ({ given, second }) => (given.length > 1 ? 3 : !codes.has(given[0]) ? 2 : codes.has(second) ? 1 : 0);
  return rules.all.filter((rule) => productsOf(rule).some((code) => codes.has(code))).sort((one, other) => place(one) - place(other));
}

// The categories that hold most of some products' purchases, or that those make up most of. So one stray match of a
// search does not bring in all that is known of its aisle.
function categoriesAround(members) {
  const [shared, total] = [new Map(), sum(members, "baskets")];
  for (const product of members) for (const category of product.categories) shared.set(category, (shared.get(category) ?? 0) + product.baskets);
  return new Set([...shared.keys()].filter((category) => 2 * shared.get(category) >= Math.min(total, sum(category.members, "baskets"))));
}

// A sentence of a table's Mention about one row, as text and bold names. It is empty if the row lacks one of its cells.
function filled(sentence, table, row, found) {
  const nodes = document.createDocumentFragment();
  for (const [at, piece] of sentence.split(/[{}]/).entries()) {
    const [name, noun] = piece.split(":");
    const column = table.columns.find((each) => each.name === name);
    if (at % 2 === 0) nodes.append(piece);
    else if (name === "found") {
      add(nodes, "b", found.slice(0, FOUND_NAMED).map(FORMS.products).join(", "));
      if (found.length > FOUND_NAMED) nodes.append(` and ${whole(found.length - FOUND_NAMED)} more of these`);
    } else if (!column || row[name] === null) return "";
    else if (noun) nodes.append(counted(Math.round(row[name]), noun));
    else add(nodes, column.form === "products" || column.level ? "b" : "span", FORMS[column.form](row[name]));
  }
  nodes.append(" ");
  return nodes;
}

function showMentions(table, codes, around) {
  const { heading, subjects, sentences } = table.mention;
  const columns = table.columns.filter(({ name }) => subjects.includes(name));
  const foundIn = (row) => columns.filter(({ level }) => !level).flatMap(({ name }) => row[name]).filter((code) => codes.has(code));
  const hasCategory = (row) => columns.some(({ level, name }) => level && around.has(categoryAt.get(keyOf({ level, name: row[name] }))));
  const rows = table.all.filter((row) => foundIn(row).length || hasCategory(row));
  if (!rows.length) return;
  const card = add(byId("mentions"), "li");
  add(card, "a", heading).href = `#${table.downloadButton.closest("section").id}`;
  let parent = card;
  for (const [at, row] of rows.entries()) {
    if (at === MENTIONS_SHOWN) add((parent = add(card, "details")), "summary", `and ${whole(rows.length - at)} more`);
    add(parent, "p").append(...sentences.map((sentence) => filled(sentence, table, row, foundIn(row))));
  }
}

function showRules(own, name) {
  const [share, times] = [byId("least-share").value, byId("least-times").value].map(Number);
  const reaches = (least, value, text) => value >= least || asShown(text) >= least;
  const kept = !share && !times ? own : own.filter(({ confidence, adjusted_lift: lift }) => reaches(share, 100 * confidence, FORMS.share(confidence)) && reaches(times, lift, FORMS.ratio(lift)));
  rules.filters = [name, share && `how often at least ${share}%`, times && `at least ${times} times as often`].filter(Boolean);
  byId("ties").hidden = !own.length;
  byId("ties-title").textContent = `What goes with ${name ?? "what"}`;
  byId("filter").textContent = rules.filters.length ? `Filtered to ${whole(kept.length)} of ${counted(rules.all.length, "row")}: ${rules.filters.join(", ")}.` : "";
  rules.show(kept, FIRST_ROWS);
}

// With no subject, all the rules are shown.
function showAnswer(subject) {
  byId("subject").hidden = !subject?.members.length;
  byId("mentions").replaceChildren();
  if (!subject?.members.length) return showRules(subject ? [] : rules.all);
  const [codes, around] = [new Set(subject.members.map(({ code }) => code)), categoriesAround(subject.members)];
  const own = rulesWith(codes);
  byId("subject-title").textContent = `About ${subject.name}`;
  byId("answer").textContent = own.length ? aboutFigures(subject) : `${aboutFigures(subject)} ${whyNoRules(subject)}`;
  for (const table of Object.values(tables)) if (table.mention) showMentions(table, codes, around);
  showRules(own, subject.name);
}

const nCovered = new Set(rules.all.flatMap(productsOf)).size;
byId("coverage").textContent = `In all, the rows cover ${whole(nCovered)} of the ${counted(data.nProducts, "product")}.`;
