// The one search. It finds products and categories, and chooses the subject of the answer below it.
const BOXES = ["search", "least-share", "least-times"].map(byId);
const MATCHES_SHOWN = 5; // so that the answer is near the box
const NEAREST_SHOWN = 5;
// A category that is called just what was typed is meant only if it has this share of the matches' purchases.
const LEAST_OF_MATCHES = 0.1;
const commonestFirst = (one, other) => other.baskets - one.baskets;
// What can be found: categories before products, and the commonest first.
const entries = [...[...categories.all].sort(commonestFirst), ...products.all];
const isCategory = (entry) => "members" in entry;
const isProduct = (entry) => !isCategory(entry);
let picked = {}; // the `category` and the `product` that the reader chose, if any

// Folding every name takes a moment, so it waits until the reader turns to the search. A product also answers to its categories.
function foldNames() {
  for (const entry of entries) {
    entry.keys ??= [entry.name, entry.id ?? ""].map(folded);
    entry.text ??= [...entry.keys, ...(entry.categories ?? []).map(({ text }) => text)].join("  ");
  }
}

// `good` has the best kind of match that there is, `exact` those of them that are just what was typed, and `others` the rest.
function matching(typed) {
  const query = new Query(typed);
  if (!query.text) return { exact: [], good: entries.filter(({ name }) => name.includes(typed)), others: [] };
  foldNames();
  const [literal, alike, fits] = [[], [], FITS.map(() => [])];
  for (const entry of entries) {
    if (entry.keys.includes(query.text)) literal.push(entry);
    else if (query.is(entry.keys[0])) alike.push(entry);
    else fits[query.fit(entry.text)]?.push(entry);
  }
  fits[0] = [...literal, ...alike, ...fits[0]];
  const [good = [], ...others] = fits.filter((found) => found.length);
  // One product that is called "hot dogs" must not hide the category, though an id always means its product.
  const byItsId = literal.filter(({ id, name }) => id !== name && id === typed);
  const least = LEAST_OF_MATCHES * sum(good.filter(isProduct), "baskets");
  const named = [...literal, ...alike].filter((entry) => isCategory(entry) && sum(entry.members, "baskets") >= least).sort(commonestFirst);
  const exact = [byItsId, named, literal.filter(isProduct), alike.filter(isProduct)].find((found) => found.length);
  return { exact: exact ?? [], good, others: others.flat() };
}

// Of categories that share a name the commonest is meant. Products that are just those of one category are that category.
function subjectOf(found, typed) {
  const members = found.filter(isProduct);
  const category = found.find((entry) => isCategory(entry) && (!members.length || entry.members.length === members.length));
  if (category) return { name: category.name, category, members: category.members };
  return { name: members.length === 1 ? members[0].name : `the products that match “${typed}”`, members };
}

function aboutMatches(typed, good, others) {
  const cut = products.all.length < data.nProducts ? ` The search has only the ${whole(products.all.length)} commonest of ${counted(data.nProducts, "product")}.` : "";
  const hasCategories = categories.all.length > 0;
  if (!typed) return `Type a name, or choose ${hasCategories ? "a category or " : ""}one of the bestsellers.${cut}`;
  if (!good.length) return `No product${hasCategories ? " or category" : ""} matches “${typed}”.${cut}`;
  const [nCategories, nProducts] = [isCategory, isProduct].map((kind) => good.filter(kind).length);
  const found = [nCategories && `${whole(nCategories)} ${nCategories === 1 ? "category" : "categories"}`, nProducts && counted(nProducts, "product")];
  const inside = others.length ? ` The list also has ${whole(others.length)} with that inside a word.` : "";
  return `${found.filter(Boolean).join(" and ")} ${good.length === 1 ? "matches" : "match"} “${typed}”.${inside}${cut}`;
}

// Drawing the lists anew takes the keyboard's focus away, so it goes back to the button of the same entry.
function pick(entry) {
  if (isCategory(entry)) picked = picked.category === entry && !picked.product ? {} : { category: entry };
  else picked.product = picked.product === entry ? undefined : entry;
  update({ keepLengths: true });
  remember();
  (entry.button?.isConnected ? entry.button : byId("search")).focus({ preventScroll: true });
  byId("subject-title").scrollIntoView({ block: "nearest" });
}

function makeChoice(button, entry, isChosen) {
  entry.button = Object.assign(button, { onclick: () => pick(entry) });
  button.setAttribute("aria-pressed", isChosen);
}

function addChoice(parent, entry) {
  const button = add(parent, "button", entry.name);
  if (isCategory(entry)) add(button, "span", ` ${counted(entry.size, "product")}`);
  return button;
}

function showCategories(listed, chosen, limit) {
  const box = byId("category-choices");
  box.replaceChildren();
  box.dataset.limit = limit;
  for (const category of listed.slice(0, limit)) makeChoice(addChoice(box, category), category, category === chosen);
  if (listed.length <= limit) return;
  add(box, "button", `and ${whole(listed.length - limit)} more`).onclick = () => {
    showCategories(listed, chosen, 4 * limit);
    listed[limit].button.focus();
  };
}

function showNearest(typed) {
  foldNames();
  const nearest = new Query(typed).nearest(entries.map(({ keys }) => keys[0]), NEAREST_SHOWN).map((at) => entries[at]);
  if (nearest.length) byId("matches").append(" The nearest:");
  for (const entry of nearest) {
    addChoice(byId("nearest"), entry).onclick = () => {
      byId("search").value = entry.name;
      pick(entry);
    };
  }
}

function showProducts(rows, subject, limit) {
  products.decorate = (line, product) => {
    const isChosen = subject?.members.length === 1 && subject.members[0] === product;
    line.firstChild.replaceChildren();
    makeChoice(add(line.firstChild, "button", product.name, "pick"), product, isChosen);
    line.classList.toggle("picked", isChosen);
  };
  products.show(rows, limit);
}

// After a choice the lists keep their lengths, so that what was chosen stays in sight.
function update({ keepLengths = false } = {}) {
  const typed = byId("search").value.trim();
  const { exact, good, others } = typed ? matching(typed) : { exact: [], good: entries, others: [] };
  const choice = picked.product ?? picked.category;
  const subject = choice || typed ? subjectOf(choice ? [choice] : exact.length ? exact : good, typed) : null;
  const listed = [...new Set([...exact, ...good, ...others])];
  const [nCategories, nProducts] = keepLengths ? [Number(byId("category-choices").dataset.limit), products.limit] : [FIRST_ROWS, typed ? MATCHES_SHOWN : FIRST_ROWS];
  const named = exact.find(isCategory)?.members ?? [];
  showCategories(listed.filter(isCategory), picked.category ?? subject?.category, nCategories);
  showProducts(picked.category?.members ?? [...new Set([...named, ...listed.filter(isProduct)])], subject, nProducts);
  products.filters = [picked.category?.name ?? typed];
  byId("matches").classList.toggle("on-screen", !typed);
  byId("matches").textContent = aboutMatches(typed, good, others);
  byId("nearest").replaceChildren();
  if (typed && !good.length) showNearest(typed);
  showAnswer(subject);
}

// The browser is told not to refill the boxes, since it would do so after the tables are drawn. The history keeps them.
function remember() {
  history.replaceState({ texts: BOXES.map((box) => box.value), category: picked.category && keyOf(picked.category), code: picked.product?.code }, "");
}

if (history.state) {
  BOXES.forEach((box, at) => (box.value = history.state.texts[at]));
  picked = { category: categoryAt.get(history.state.category), product: products.all.find(({ code }) => code === history.state.code) };
}
for (const box of BOXES) {
  box.oninput = () => {
    if (box.id === "search") picked = {};
    update({ keepLengths: box.id !== "search" });
    remember();
  };
}
byId("search").onfocus = () => setTimeout(foldNames);
addEventListener("hashchange", remember);
update();
