// Sphinx finds the sections that hold every word of a query. These two hooks of its search then rank each section by
// its best passage, and lead there. helpers/book/search.py writes the passages.

var splitQuery = (text) => text.match(/[\p{L}\p{N}]+/gu) ?? []; // so that soft_threshold is two words

var Scorer = (() => {
  const WEIGHT = { heading: 2, prose: 1, code: 0.7, output: 0.5 };
  const stems = new Map();
  const stem = (word) => stems.get(word) ?? stems.set(word, new Stemmer().stemWord(word)).get(word);
  const wordsOf = (text) => splitQuery(text.toLowerCase()).filter((word) => !stopwords.has(word));
  const spell = (text) => ` ${wordsOf(text).map(stem).join("  ")} `;

  function rate({ text, kind, terms }, query) {
    const wanted = wordsOf(query).map(stem);
    const words = wordsOf(text);
    const hits = words.filter((word) => wanted.some((part) => stem(word) === part));
    const share = new Set(hits.map(stem)).size / new Set(wanted).size;
    const phrase = spell(text).includes(spell(query));
    const exact = phrase && text.toLowerCase().includes(query.toLowerCase());
    const defined = terms.some((term) => spell(term) === spell(query)); // a lesson stresses a term where it defines it
    const density = hits.length / (words.length + 5);
    return { hits, score: WEIGHT[kind] * (share ** 2 + 2 * phrase + 0.5 * exact + 2 * defined + density) };
  }

  function excerpt(text, word = "") {
    const from = text.lastIndexOf(" ", text.toLowerCase().indexOf(word) - 60) + 1;
    const to = `${text} `.indexOf(" ", Math.min(from + 200, text.length));
    return (from ? "… " : "") + text.slice(from, to) + (to < text.length ? " …" : "");
  }

  function score(result) {
    const query = document.querySelector("input[name=q]").value.trim();
    const passages = result[5].map((passage) => ({ ...passage, ...rate(passage, query) }));
    const [best, ...others] = passages.toSorted((a, b) => b.score - a.score);
    const quoted = best.kind === "heading" ? (others.find((other) => other.kind === "prose") ?? best) : best;
    const marked = new Set([...best.hits, ...splitQuery(query).filter((word) => wordsOf(word).length)]);
    localStorage.removeItem("sphinx_highlight_terms"); // which would last for only one result
    result[2] = `?highlight=${encodeURIComponent([...marked].join(" "))}#${best.anchor}`;
    result[3] = excerpt(quoted.text, quoted.hits[0]);
    return best.score + others.reduce((sum, other, place) => sum + other.score / (4 * 2 ** place), 0);
  }

  return { score, term: 1, partialTerm: 1 };
})();
