// Sphinx finds the sections that hold every word of a query. These two hooks of its search then rank each section by
// its best passage, and lead there. helpers/book/search.py writes the passages.
(() => {
  const stems = new Map();
  const stem = (word) => stems.get(word) ?? stems.set(word, new Stemmer().stemWord(word)).get(word);
  const split = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []; // so that soft_threshold is two words
  const wordsOf = (text) => split(text).filter((word) => !stopwords.has(word));
  const spell = (text) => ` ${wordsOf(text).map(stem).join(" ")} `;

  const indexed = (word) => Object.hasOwn(Search._index.terms, stem(word));

  // Two words become one where the book only ever writes them as one: k-NN, back propagation.
  function joined(words, word) {
    const apart = new RegExp(`\\b${words.at(-1)}[ _-]${word}`, "i");
    const join = words.length && indexed(words.at(-1) + word) &&
      !Search._index.filenames.flat().some(({ text }) => apart.test(text));
    return join ? words.with(-1, words.at(-1) + word) : [...words, word];
  }

  window.splitQuery = (query) =>
    split(query).reduce(joined, []).map((word) => {
      const british = word.replace(/(?<=...)iz/, "is").replace(/(?<=...)or/, "our");
      return indexed(british) ? british : word;
    });

  function rate({ text, terms, weight }, query) {
    const wanted = [...new Set(wordsOf(query).map(stem))];
    const words = wordsOf(text);
    const matches = (word, part) => stem(word) === part || (part.length > 3 && word.startsWith(part));
    const hits = words.filter((word) => wanted.some((part) => matches(word, part)));
    const share = wanted.filter((part) => hits.some((word) => matches(word, part))).length / wanted.length;
    const phrase = spell(text).includes(spell(query));
    const exact = ` ${split(text).join(" ")} `.includes(` ${query} `);
    const named = (term) => term.length === wanted.length && term.every((word, at) => matches(word, wanted[at]));
    const defined = terms.map(wordsOf).some(named); // a lesson stresses a term where it defines it
    const density = hits.length / (words.length + 9);
    return { hits, score: weight * (share ** 2 + 2 * phrase + exact / 2 + 2 * defined + density) };
  }

  function excerpt(text, word = "") {
    const from = text.lastIndexOf(" ", text.toLowerCase().indexOf(word) - 60) + 1;
    const to = `${text} `.indexOf(" ", Math.min(from + 200, text.length));
    return (from ? "… " : "") + text.slice(from, to) + (to < text.length ? " …" : "");
  }

  function score(result) {
    const query = splitQuery(new URLSearchParams(location.search).get("q")).join(" ");
    const passages = result[5].map((passage) => ({ ...passage, ...rate(passage, query) }));
    const [best, ...others] = passages.toSorted((a, b) => b.score - a.score);
    const quoted = (best === passages[0] && others[0]) || best; // the heading is in the link already
    result[2] = `?words=${encodeURIComponent([...new Set(best.hits)].join(" "))}#${best.anchor}`;
    result[3] = excerpt(quoted.text, quoted.hits[0]);
    return best.score + others.reduce((sum, other, place) => sum + other.score / (4 * 2 ** place), 0);
  }

  window.Scorer = { score, term: 1, partialTerm: 1 };
})();
