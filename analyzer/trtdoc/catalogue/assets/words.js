// Ranks the entries for typed words as knowledge/search/index.py does, and finds wordings close to an unknown message.
"use strict";

const Words = (() => {
  const { split, stem, isNumber, Vocabulary } = Spelling;
  const { ranking } = SEARCH;
  const SMALL = new Set(SEARCH.small);
  const NONE = new Map();
  const REFERENCES = 5;
  const CLOSE = 0.7; // the share of a signature's words, by their rarity, that a close message has
  const telling = (text) => new Set(split(text).filter((word) => !SMALL.has(word)).map(stem));
  const literal = (pieces) => pieces.filter((_, at) => at % 2).join(" ");
  const pairs = (stems) => stems.slice(1).map((second, at) => [stems[at], second]);
  const inAnyOrder = (stems) => [...stems].sort().join(" ");
  const add = (sums, key, amount) => sums.set(key, (sums.get(key) ?? 0) + amount);
  const slot = (map, key, Kind) => map.get(key) ?? map.set(key, new Kind()).get(key);

  class Index {
    constructor(entries) {
      this.entries = entries;
    }

    // Only when words are first typed, since a pasted log needs none of it.
    prepare() {
      this.weights = new Map();
      this.phrases = new Map();
      const used = new Map();
      for (const entry of this.entries) {
        for (const [weight, phrases] of SEARCH.entries[entry.id].texts) {
          this.note(entry, weight, phrases);
          for (const word of new Set(phrases.flatMap((phrase) => phrase.split(" ")))) add(used, word, weight);
        }
      }
      this.vocabulary = new Vocabulary(used, SMALL);
    }

    note(entry, weight, phrases) {
      const terms = new Set();
      for (const phrase of phrases) {
        const stems = phrase.split(" ").filter((word) => !SMALL.has(word)).map(stem);
        for (const term of stems) terms.add(term);
        if (weight >= ranking.paired) for (const pair of pairs(stems)) terms.add(pair.join(" "));
        if (weight > ranking.paired) slot(this.phrases, inAnyOrder(stems), Set).add(entry);
      }
      for (const term of terms) {
        const weights = slot(this.weights, term, Map);
        add(weights, entry, weights.has(entry) ? ranking.lesser_texts * weight : weight);
      }
    }

    having(term) {
      return this.weights.get(term) ?? NONE;
    }

    // Each hit with the typed words that it `lacks`, and the words as they were read if their spelling was corrected.
    search(text) {
      if (!this.vocabulary) this.prepare();
      const typed = this.joined(split(text).slice(0, ranking.most_words));
      const read = typed.flatMap((word) => this.vocabulary.read(word)).flatMap((word) => this.apart(word));
      const words = new Map(read.filter((word) => !SMALL.has(word)).map((word) => [stem(word), word]));
      const scores = this.scores([...words.keys()]);
      const least = ranking.least_of_best * Math.max(0, ...scores.values());
      const name = text.trim().toLowerCase();
      const exact = this.entries.filter((entry) => entry.id === name || entry.aliases?.includes(name));
      const listed = [...scores.keys()].filter((entry) => scores.get(entry) >= least && !exact.includes(entry));
      listed.sort((a, b) => scores.get(b) - scores.get(a) || (a.id < b.id ? -1 : 1));
      const lacks = (entry) => [...words].filter(([term, word]) => !this.having(term).has(entry) && !isNumber(word));
      const hits = listed.map((entry) => ({ entry, lacks: lacks(entry).map(([, word]) => word) }));
      const readAs = read.join(" ") === typed.join(" ") ? "" : read.join(" ");
      return { hits: [...exact.map((entry) => ({ entry, lacks: [] })), ...hits], readAs };
    }

    joined(words) {
      const joined = [];
      for (const word of words) {
        const last = joined.at(-1);
        const telling = last && !SMALL.has(last) && !SMALL.has(word);
        if (telling && this.having(stem(last + word)).size > this.having(`${stem(last)} ${stem(word)}`).size) joined.push(joined.pop() + word);
        else joined.push(word);
      }
      return joined;
    }

    apart(word) {
      for (let at = 2; at < word.length - 1; at++) {
        const two = [word.slice(0, at), word.slice(at)];
        if (this.having(two.map(stem).join(" ")).size > this.having(stem(word)).size) return two;
      }
      return [word];
    }

    rarity(term) {
      const count = this.having(term).size;
      if (!count) return isNumber(term) ? 0 : 1;
      return Math.log(1 + this.entries.length / count) / (isNumber(term) ? 2 : 1);
    }

    scores(stems) {
      const [sums, held, scores] = [new Map(), new Map(), new Map()];
      for (const term of stems) {
        const rarity = this.rarity(term);
        for (const [entry, weight] of this.having(term)) {
          add(sums, entry, rarity * weight);
          add(held, entry, rarity);
        }
      }
      for (const pair of pairs(stems)) {
        const rarity = (ranking.neighbours * (this.rarity(pair[0]) + this.rarity(pair[1]))) / 2;
        for (const [entry, weight] of this.having(pair.join(" "))) add(sums, entry, rarity * weight);
      }
      const whole = stems.reduce((sum, term) => sum + this.rarity(term), 0);
      const exact = this.phrases.get(inAnyOrder(stems));
      for (const [entry, sum] of sums) {
        const score = ((sum * held.get(entry)) / whole) * SEARCH.entries[entry.id].rank * (exact?.has(entry) ? ranking.whole_phrase : 1);
        if (held.get(entry) >= ranking.least_of_words * whole) scores.set(entry, Number(score.toFixed(6)));
      }
      return scores;
    }

    // The entries with a signature most of whose words are in one of the messages.
    closest(messages) {
      this.wordings ??= wordingsOf(this.entries.filter(Signatures.specific));
      const scored = messages.map(telling).flatMap((given) =>
        this.wordings.map(({ entry, words, rarity, whole }) => {
          const shared = words.filter((word) => given.has(word));
          const held = shared.length < 3 ? 0 : rarity(shared);
          return { entry, score: held >= CLOSE * whole ? held ** 3 / whole ** 2 : 0 };
        }),
      );
      return ranked(scored);
    }
  }

  function wordingsOf(entries) {
    const all = entries.flatMap((entry) => entry.signatures.map((pieces) => ({ entry, words: [...telling(literal(pieces))] })));
    const counts = new Map();
    for (const { words } of all) for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
    const rarity = (words) => words.reduce((sum, word) => sum + Math.log(1 + all.length / counts.get(word)), 0);
    return all.map((wording) => ({ ...wording, rarity, whole: rarity(wording.words) }));
  }

  // The rows of the reference tables that the text names, as diagnosis/lookups/references.py finds them.
  function references(text) {
    const [tokens, words] = [text.match(/--?\w[\w-]*|\w+/g) ?? [], split(text)];
    const runs = [3, 2, 1].flatMap((size) => words.map((_, at) => words.slice(at, at + size).join("")));
    const keys = [...tokens, ...tokens.map((token) => `.${token.toLowerCase()}`), ...runs];
    const rows = keys.flatMap((key) => (Object.hasOwn(SEARCH.references, key) ? SEARCH.references[key] : []));
    return [...new Map(rows.map((row) => [row.join(), row])).values()].slice(0, REFERENCES).map(([table, name, says]) => ({
      name,
      says: SEARCH.texts[says],
      href: `${SEARCH.texts[table]}?q=${encodeURIComponent(name)}`,
    }));
  }

  function ranked(scored) {
    return [...new Set(scored.filter(({ score }) => score).sort((a, b) => b.score - a.score).map(({ entry }) => entry))];
  }

  return { Index, references };
})();
