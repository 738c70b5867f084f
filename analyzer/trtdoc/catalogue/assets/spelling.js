// Typed words: where they part, their stems, and what a misspelt one stands for. It mirrors knowledge/search/words.py.
"use strict";

const Spelling = (() => {
  const ENDING = /(?<=[a-z]{4})(ations?|ions?|es|e)$|(?<=[a-z]{3})(ings?|ed|(?<!s)s)$/;
  const SOUNDS = [
    [/sh[aeiou]n|[st]ion/g, "X"], [/ph/g, "f"], [/qu/g, "kw"], [/x/g, "ks"], [/c(?=[eiy])|z/g, "s"], [/[cq]/g, "k"],
    [/(?<=.)[aeiouyh]/g, ""], [/(.)\1+/g, "$1"],
  ];
  const [SHORTEST, LONGEST, TWO_SLIPS_FROM, PART] = [3, 40, 7, 30];
  const split = (text) => text.toLowerCase().replace(/['’]/g, "").match(/[\p{L}\p{N}]+/gu) ?? [];
  const stem = (word) => (word.length > 6 ? word.replaceAll("is", "iz") : word).replace(ENDING, "");
  const sound = (word) => SOUNDS.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), word);
  const isNumber = (word) => /^\d+$/.test(word);

  // Letters that were added, dropped, changed or swapped with a neighbour.
  function slipsBetween(a, b) {
    let [older, last] = [[], Array.from({ length: b.length + 1 }, (_, at) => at)];
    for (let i = 1; i <= a.length; i++) {
      const row = [i];
      for (let j = 1; j <= b.length; j++) {
        row[j] = Math.min(last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
        if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) row[j] = Math.min(row[j], older[j - 2] + 1);
      }
      [older, last] = [last, row];
    }
    return last[b.length];
  }

  // The nearest of the words, and of those that are equally near the first.
  function within(word, slips, words) {
    let best = [];
    for (const known of words) {
      const found = Math.abs(known.length - word.length) > slips ? Infinity : slipsBetween(word, known);
      if (found <= slips) [best, slips] = [[known], found - 1];
    }
    return best;
  }

  class Vocabulary {
    constructor(weights, small) {
      Object.assign(this, { weights, small });
      this.words = [...weights.keys()].sort((a, b) => weights.get(b) - weights.get(a) || (a < b ? -1 : 1));
      this.stems = new Set(this.words.map(stem));
    }

    // The known words that a typed one stands for; itself if it is known, or like nothing.
    read(word) {
      if (this.stems.has(stem(word)) || this.small.has(word) || isNumber(word)) return [word];
      if (word.length < SHORTEST || word.length > LONGEST) return [word];
      for (const way of [this.oneSlip, this.parted, this.completed, this.byEar, this.twoSlips, this.partedWithASlip]) {
        const words = way.call(this, word);
        if (words.length) return words;
      }
      return [word];
    }

    oneSlip(word) {
      return word.length > SHORTEST ? within(word, 1, this.words) : [];
    }

    twoSlips(word) {
      return word.length >= TWO_SLIPS_FROM ? within(word, 2, this.words) : [];
    }

    completed(word) {
      return this.words.filter((known) => known.startsWith(word)).slice(0, 1);
    }

    byEar(word) {
      this.sounds ??= this.words.filter((known) => /^\p{L}+$/u.test(known)).map((known) => [sound(known), known]);
      const heard = sound(word);
      return within(word, Math.floor((word.length + 1) / 3), this.sounds.filter(([key]) => key === heard).map(([, known]) => known));
    }

    isPart(word) {
      return this.small.has(word) || (this.weights.get(word) ?? 0) * word.length >= PART;
    }

    parted(word) {
      const best = new Map([[0, []]]);
      for (let end = 2; end <= word.length; end++) {
        const starts = [...best.keys()].filter((at) => end - at > 1 && this.isPart(word.slice(at, end)));
        const ways = starts.map((at) => [...best.get(at), word.slice(at, end)]);
        if (ways.length) best.set(end, ways.reduce((a, b) => (b.length < a.length ? b : a)));
      }
      const parts = best.get(word.length) ?? [];
      return word.length >= SHORTEST * parts.length ? parts : [];
    }

    partedWithASlip(word) {
      for (let at = SHORTEST + 1; at < word.length - SHORTEST; at++) {
        const [first, second] = [word.slice(0, at), word.slice(at)];
        const [after] = this.isPart(first) ? this.oneSlip(second) : [];
        if (after) return [first, after];
        const [before] = this.isPart(second) ? this.oneSlip(first) : [];
        if (before) return [before, second];
      }
      return [];
    }
  }

  return { split, stem, isNumber, Vocabulary };
})();
