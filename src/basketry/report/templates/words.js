// How well some typed words fit a name, and which names are nearest to words that fit none.
const UNSPACED = /^[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Script=Thai}]/u;
// The English endings of a singular and its plural.
const ENDINGS = [["", "s"], ["y", "ies"], ["f", "ves"], ["fe", "ves"], ...["s", "x", "z", "ch", "sh", "o"].map((end) => [end, `${end}es`])];
const SHORTEST_SINGULAR = 3; // "as" and "us" are no plurals.
const TYPOS_PER_LETTER = 1 / 3;

// Case, accents, apostrophes, punctuation and spacing make no difference.
const folded = (text) => text.replace(/['’‘`´ʼ]/g, "").normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replace(/[^\p{L}\p{N}\p{So}]+/gu, " ").trim();

// A word, and whatever may be its singular or its plural.
function inflections(word) {
  const forms = [word];
  if (!/[a-z]$/.test(word)) return forms;
  const swapped = (from, to) => word.slice(0, word.length - from.length) + to;
  for (const [one, many] of ENDINGS) {
    if (word.endsWith(one) && word.length >= SHORTEST_SINGULAR) forms.push(swapped(one, many));
    if (word.endsWith(many) && !word.endsWith("ss") && swapped(many, one).length >= SHORTEST_SINGULAR) forms.push(swapped(many, one));
  }
  return forms;
}

// Patterns for folded text, which holds no sign that a pattern would read. A name may have spaces inside a typed word,
// as "lunch bag" has, but not inside a number, nor before a plural's ending: "mug s" is a size.
const spaced = (word) => word.replace(/(?<=\D)(?=.)(?!s$)|(?<=\d)(?=\D)(?!s$)/gu, " ?");
const inflected = (word) => `(?:${inflections(word).map(spaced).join("|")})`;
// The ways in which a word can be in a name, the best first: whole, at the start of a word, and anywhere.
const FITS = [
  (word) => (UNSPACED.test(word) ? word : `(?:^| )${inflected(word)}(?: |$)`),
  (word) => `(?:^| )${spaced(word)}`,
  (word) => `(?:${inflections(word).filter((form) => form.length <= word.length).join("|")})`,
];

class Query {
  constructor(typed) {
    this.text = folded(typed);
    this.words = this.text.split(" ");
    this.entire = new RegExp(`^${inflected(this.words.join(""))}$`, "u");
    const joined = this.words.slice(1).map((word, at) => this.words[at] + word); // "tea cup" may be one word in a name
    this.patterns = FITS.map((fit) => [this.words, joined].map((words) => words.map((word) => new RegExp(fit(word), "u"))));
  }

  // Whether a name is all that was typed, apart from its spaces and a plural.
  is(name) {
    return this.entire.test(name);
  }

  // The position in FITS of the best way in which a text has all the words, or -1.
  fit(text) {
    return this.patterns.findIndex(([singles, pairs]) => {
      let [toHere, toLast] = [true, false]; // whether it has the words before this one, and those before the last
      for (let at = 0; at < singles.length && (toHere || toLast); at++) {
        [toHere, toLast] = [(toHere && singles[at].test(text)) || (toLast && pairs[at - 1].test(text)), toHere];
      }
      return toHere;
    });
  }

  // The names that are most like the words, by their positions. Of equally near ones, the earlier come first.
  nearest(names, count) {
    const known = new Map();
    const likenesses = (term) => known.get(term) ?? known.set(term, this.words.map((word) => likeness(word, term))).get(term);
    const scores = names.map((name) => {
      const words = name.split(" ").filter((word) => /\D/.test(word));
      const terms = [...words, ...words.slice(1).map((word, at) => words[at] + word)].map(likenesses);
      return this.words.reduce((sum, _, at) => sum + Math.max(0, ...terms.map((term) => term[at])), 0);
    });
    return [...names.keys()].filter((at) => scores[at]).sort((one, other) => scores[other] - scores[one]).slice(0, count);
  }
}

// The letters of a typed word that a term has right, or none if it would take too many typos.
function likeness(word, term) {
  const allowed = TYPOS_PER_LETTER * Math.max(word.length, term.length);
  if (Math.abs(word.length - term.length) > allowed) return 0;
  const typos = editDistance(word, term);
  return typos <= allowed ? word.length - typos : 0;
}

// Optimal string alignment: a letter added, dropped or changed, or two swapped, is one edit.
function editDistance(one, other) {
  let [before, last] = [[], Array.from({ length: other.length + 1 }, (_, at) => at)];
  for (let row = 0; row < one.length; row++) {
    const edits = [row + 1];
    for (let at = 0; at < other.length; at++) {
      const isSwap = row && at && one[row] === other[at - 1] && one[row - 1] === other[at];
      edits.push(Math.min(edits[at] + 1, last[at + 1] + 1, last[at] + (one[row] === other[at] ? 0 : 1), isSwap ? before[at - 1] + 1 : Infinity));
    }
    [before, last] = [last, edits];
  }
  return last[other.length];
}
