"""Ranks the entries for some typed words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from trtdoc.knowledge.search.documents import CAUSE, Document
from trtdoc.knowledge.search.words import LONGEST, Vocabulary, split, stem


class Ranking(NamedTuple):
    """The catalogue's script is given these too."""

    most_words: int = 32
    lesser_texts: float = 0.25
    """What a word counts in each of an entry's texts but the weightiest that has it."""
    neighbours: float = 0.6
    """What two words count on top, where they follow each other in the entry too."""
    whole_phrase: float = 1.5
    """The factor of an entry that has the typed words, and no others, as one phrase."""
    least_of_words: float = 0.3
    """The share of the typed words, by their rarity, that a listed entry has."""
    least_of_best: float = 0.12
    """The share of the best score that it has."""
    paired: int = CAUSE
    """Texts of this weight keep their order of words, and those above it count as phrases."""


RANKING = Ranking()


class Hit(NamedTuple):
    id: str
    lacks: list[str]
    """The typed words that the entry does not have."""


class Found(NamedTuple):
    hits: list[Hit]
    read_as: str
    """The words with their spelling corrected; empty if none was."""


class Index:
    def __init__(self, documents: Sequence[Document], small: Iterable[str]) -> None:
        self._documents = {document.id: document for document in documents}
        self._small = set(small)
        self._weights: dict[str, dict[str, float]] = defaultdict(dict)
        """For a stem, or two with a space between them, its weight in each entry that has it."""
        self._phrases: dict[str, set[str]] = defaultdict(set)
        used: Counter[str] = Counter()
        for document in documents:
            for weight, phrases in sorted(document.texts.items(), reverse=True):
                self._add(document.id, weight, phrases)
                used.update(dict.fromkeys(" ".join(phrases).split(), weight))
        self._vocabulary = Vocabulary(used, self._small)

    def _add(self, name: str, weight: int, phrases: list[str]) -> None:
        terms: set[str] = set()
        for phrase in phrases:
            stems = [stem(word) for word in phrase.split() if word not in self._small]
            terms.update(stems, map(" ".join, pairwise(stems)) if weight >= RANKING.paired else ())
            if weight > RANKING.paired:
                self._phrases[" ".join(sorted(stems))].add(name)
        for term in terms:
            weights = self._weights[term]
            weights[name] = weights[name] + RANKING.lesser_texts * weight if name in weights else weight

    def search(self, text: str) -> Found:
        typed = self._joined(split(text)[: RANKING.most_words])
        read = [word for one in typed for known in self._vocabulary.read(one) for word in self._apart(known)]
        words = {stem(word): word for word in read if word not in self._small}
        scores = self._scores(list(words))
        least = RANKING.least_of_best * max(scores.values(), default=0)
        names = sorted((name for name in scores if scores[name] >= least), key=lambda name: (-scores[name], name))
        name = text.strip().lower()
        exact = [one.id for one in self._documents.values() if name == one.id or name in one.aliases]
        hits = [Hit(one, []) for one in exact]
        hits += [Hit(one, self._lacks(one, words)) for one in names if one not in exact]
        return Found(hits, " ".join(read) if read != typed else "")

    def _joined(self, words: list[str]) -> list[str]:
        """`work space` as `workspace`, where the entries have more of the one word than of the two side by side."""
        joined: list[str] = []
        for word in words:
            apart = f"{stem(joined[-1])} {stem(word)}" if joined and joined[-1] not in self._small else ""
            if apart and word not in self._small and self._count(stem(joined[-1] + word)) > self._count(apart):
                joined[-1] += word
            else:
                joined.append(word)
        return joined

    def _apart(self, word: str) -> list[str]:
        """The reverse: `timingcache` as two words."""
        if len(word) > LONGEST:
            return [word]
        ways = ([word[:at], word[at:]] for at in range(2, len(word) - 1))
        return next((two for two in ways if self._count(" ".join(map(stem, two))) > self._count(stem(word))), [word])

    def _count(self, term: str) -> int:
        return len(self._weights.get(term, ()))

    def _rarity(self, term: str) -> float:
        """A number is as likely the user's own as the message's, and a word that no entry has rules none out."""
        count = self._count(term)
        rarity = math.log(1 + len(self._documents) / count) if count else float(not term.isdigit())
        return rarity / 2 if term.isdigit() else rarity

    def _scores(self, stems: list[str]) -> dict[str, float]:
        sums: dict[str, float] = defaultdict(float)
        held: dict[str, float] = defaultdict(float)
        for term in stems:
            rarity = self._rarity(term)
            for name, weight in self._weights.get(term, {}).items():
                sums[name] += rarity * weight
                held[name] += rarity
        for pair in pairwise(stems):
            rarity = RANKING.neighbours * (self._rarity(pair[0]) + self._rarity(pair[1])) / 2
            for name, weight in self._weights.get(" ".join(pair), {}).items():
                sums[name] += rarity * weight
        whole, exact = sum(map(self._rarity, stems)), self._phrases.get(" ".join(sorted(stems)), ())
        scores = {}
        for name, score in sums.items():
            if held[name] >= RANKING.least_of_words * whole:
                factor = self._documents[name].rank * (RANKING.whole_phrase if name in exact else 1)
                scores[name] = round(score * held[name] / whole * factor, 6)
        return scores

    def _lacks(self, name: str, words: dict[str, str]) -> list[str]:
        return [word for term, word in words.items() if name not in self._weights.get(term, ()) and not word.isdigit()]
