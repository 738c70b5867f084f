"""Typed words: where they part, their stems, and what a misspelt one stands for."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA

_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=[a-z]{4})(ations?|ions?|es|e)$|(?<=[a-z]{3})(ings?|ed|(?<!s)s)$")
_SOUNDS = (
    ("sh[aeiou]n|[st]ion", "X"), ("ph", "f"), ("qu", "kw"), ("x", "ks"), ("c(?=[eiy])|z", "s"), ("[cq]", "k"),
    ("(?<=.)[aeiouyh]", ""), (r"(.)\1+", r"\1"),
)  # fmt: skip
_SHORTEST = 3
"""Letters that a word needs before it is corrected or completed."""
LONGEST = 40
_TWO_SLIPS_FROM = 7
"""Two slips turn most shorter words into another, as `denied` into `defined`."""
_PART = 30
"""The least weight times length of a word that is looked for inside another, so a short one must be common."""


def split(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("'", "").replace("’", ""))


def stem(word: str) -> str:
    """Without its ending, and the same whether it is written with -ise or -ize."""
    return _ENDING.sub("", word.replace("is", "iz") if len(word) > 6 else word)


def sound(word: str) -> str:
    """The same for most spellings by ear."""
    for pattern, replacement in _SOUNDS:
        word = re.sub(pattern, replacement, word)
    return word


class Vocabulary:
    def __init__(self, weights: Mapping[str, float], small: Iterable[str]) -> None:
        """Of two corrections that are equally near, the word with more weight is taken."""
        self._weights = weights
        self._small = set(small)
        self._words = sorted(weights, key=lambda word: (-weights[word], word))
        self._stems = set(map(stem, weights))

    def read(self, word: str) -> list[str]:
        """The known words that a typed one stands for; itself if it is known, or like nothing."""
        known = stem(word) in self._stems or word in self._small or word.isdigit()
        if known or not _SHORTEST <= len(word) <= LONGEST:
            return [word]
        ways = (self._one_slip, self._parted, self._completed, self._by_ear, self._two_slips, self._parted_with_a_slip)
        return next((words for way in ways if (words := way(word))), [word])

    def _within(self, word: str, slips: int, words: list[str]) -> list[str]:
        near = process.extractOne(word, words, scorer=OSA.distance, score_cutoff=slips)
        return [near[0]] if near else []

    def _one_slip(self, word: str) -> list[str]:
        return self._within(word, 1, self._words) if len(word) > _SHORTEST else []

    def _two_slips(self, word: str) -> list[str]:
        return self._within(word, 2, self._words) if len(word) >= _TWO_SLIPS_FROM else []

    def _completed(self, word: str) -> list[str]:
        return [known for known in self._words if known.startswith(word)][:1]

    @cached_property
    def _sounds(self) -> dict[str, list[str]]:
        sounds: dict[str, list[str]] = {}
        for word in filter(str.isalpha, self._words):
            sounds.setdefault(sound(word), []).append(word)
        return sounds

    def _by_ear(self, word: str) -> list[str]:
        return self._within(word, (len(word) + 1) // 3, self._sounds.get(sound(word), []))

    def _is_part(self, word: str) -> bool:
        return word in self._small or self._weights.get(word, 0) * len(word) >= _PART

    def _parted(self, word: str) -> list[str]:
        """The fewest words that were run together."""
        best: dict[int, list[str]] = {0: []}
        for end in range(2, len(word) + 1):
            ways = [[*best[at], word[at:end]] for at in best if end - at > 1 and self._is_part(word[at:end])]
            if ways:
                best[end] = min(ways, key=len)
        parts = best.get(len(word), [])
        return parts if len(word) >= _SHORTEST * len(parts) else []

    def _parted_with_a_slip(self, word: str) -> list[str]:
        for at in range(_SHORTEST + 1, len(word) - _SHORTEST):
            first, second = word[:at], word[at:]
            if self._is_part(first) and (rest := self._one_slip(second)):
                return [first, *rest]
            if self._is_part(second) and (rest := self._one_slip(first)):
                return [*rest, second]
        return []
