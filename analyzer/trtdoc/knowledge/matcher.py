"""Finds the entry for a message: exactly, through an index of rare words, and then fuzzily."""

import re
import sqlite3
from collections.abc import Callable, Container, Iterable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from trtdoc.knowledge.model import Entry
from trtdoc.knowledge.signature import Match, Text, fold, signature

CANDIDATES = 24
SIMILAR = 58
VERBOSE = "*verbose"
"""The word under which the signatures of verbose lines are indexed."""
_REMEMBERED = 20_000
_REMEMBERED_LENGTH = 500
_BATCH = 500
_DIGIT = re.compile(r"\d")


class Hit(NamedTuple):
    entry: Entry
    match: Match
    weight: float
    exact: bool = True

    @property
    def specific(self) -> bool:
        return not self.entry.generic and self.entry.severity != "consequence"


class Matcher:
    def __init__(self, db: sqlite3.Connection, entry: Callable[[str], Entry]) -> None:
        self._db = db
        self._entry = entry
        self._index: dict[str, list[tuple[str, str, str | None]]] = {}
        """What has been read of the database's index, so that start-up does not grow with the number of entries."""
        texts = db.execute("select text from anchors where word = ?", [VERBOSE])
        self._verbose = [(signature(text).literals[0].strip(), text) for (text,) in texts]
        self._signatures_under = lru_cache(256)(lambda words: {signature(row[1]) for row in self._rows(words)})
        self._fuzzy = lru_cache(2048)(lambda *parts: self._reworded(Text(*parts)))
        self.sieves: dict[tuple[str, ...], Any] = {}
        """Where the reader keeps what it builds from the signatures, for the next log."""
        self.verbose_openings = tuple(opening for opening, _ in self._verbose)
        """How every verbose line that can change a diagnosis starts."""

    def exact(self, text: Text) -> tuple[Hit | None, dict[str, Match]]:
        """The best entry whose signature the message has, and the clues that it has."""
        hits, clues = [], self.verbose_clues(text)
        for source, owner in {
            (source, owner) for probe, source, owner in self._indexed(text) if probe in text.squashed
        }:
            pattern = signature(source)
            if match := pattern.match(text):
                if owner is None:
                    clues[source] = match
                else:
                    hits.append((Hit(self._entry(owner), match, pattern.weight), source))
        return _best([hit for hit, _ in sorted(hits, key=lambda pair: (pair[0].entry.id, pair[1]))]), clues

    def digits_matter(self, message: str) -> bool:
        """Whether the same message with other digits could match something that this one does not."""
        blank = Text(_DIGIT.sub("0", message))
        return any(
            _DIGIT.sub("0", probe) in blank.squashed
            for probe, source, _ in self._indexed(blank)
            if _DIGIT.search(source)
        )

    def probes(self) -> list[str]:
        """Texts of which a message holds one, spaces aside, if it matches anything."""
        return [probe for (probe,) in self._db.execute("select distinct probe from anchors")]

    def matched(self, line: str) -> dict[str, str | None]:
        """The signatures that a line has, each with its entry."""
        text = Text(line)
        return {source: owner for _, source, owner in self._indexed(text) if signature(source).match(text)}

    def could_match_more(self, lines: bytes, words: str, known: Container[str]) -> bool:
        """Whether the lines, whose distinct `words` are given, have every text of a signature that is not `known`."""
        present = set(Text(words).words())
        indexed = self._signatures_under(frozenset(present & self._anchors))
        likely = [one for one in indexed if one.words <= present and one.source not in known]
        squashed = fold(lines.translate(None, b" \t").decode(errors="replace")).replace("\xa0", "") if likely else ""
        return any(all(literal in squashed for literal in sorted(one.squashed, key=len)[::-1]) for one in likely)

    @cached_property
    def _anchors(self) -> set[str]:
        return {word for (word,) in self._db.execute("select distinct word from anchors")}

    def _indexed(self, text: Text) -> list[tuple[str, str, str | None]]:
        return self._rows(text.words())

    def _rows(self, given: Iterable[str]) -> list[tuple[str, str, str | None]]:
        index, words = self._index, {"", *given}
        if len(index) > _REMEMBERED:
            index.clear()
        new = list(words - index.keys())
        index |= {word: [] for word in new}
        for at in range(0, len(new), _BATCH):
            batch = new[at : at + _BATCH]
            query = f"select word, probe, text, entry from anchors where word in ({','.join('?' * len(batch))})"
            for word, probe, source, owner in self._db.execute(query, batch):
                index[word].append((probe, source, owner))
        return [row for word in words for row in index[word]]

    def verbose_clues(self, text: Text) -> dict[str, Match]:
        if not text.original.startswith(self.verbose_openings):
            return {}
        opened = (source for opening, source in self._verbose if text.original.startswith(opening))
        return {source: match for source in opened if (match := signature(source).match(text))}

    def fuzzy(self, text: Text) -> Hit | None:
        """The one entry of which this is a rewording. Where two fit equally, that is no answer."""
        if len(text.original) > _REMEMBERED_LENGTH:
            return self._reworded(text)
        return self._fuzzy(text.original, text.start, text.end)  # a tool prints the same lines in every log

    def _reworded(self, text: Text) -> Hit | None:
        from trtdoc.knowledge.fuzzy import fuzzy_match

        best: dict[str, Hit] = {}
        for source, entry in self._near(text):
            found = None if entry.exact or entry.generic else fuzzy_match(signature(source), text)
            if found and (entry.id not in best or best[entry.id].weight < found[0]):
                best[entry.id] = Hit(entry, found[1], found[0], exact=False)
        ranked = sorted(best.values(), key=lambda hit: -hit.weight)
        return ranked[0] if ranked and (len(ranked) == 1 or ranked[0].weight - ranked[1].weight > 0.05) else None

    def similar(self, text: Text, limit: int = 3) -> list[str]:
        from trtdoc.knowledge.fuzzy import likeness

        scored = sorted(
            (-likeness(signature(source), text), entry.id)
            for source, entry in self._near(text)
            if not entry.generic and entry.severity != "consequence"
        )
        return list(dict.fromkeys(name for score, name in scored if -score >= SIMILAR))[:limit]

    def _near(self, text: Text) -> list[tuple[str, Entry]]:
        """The signatures that share the most text with the message."""
        words = list(dict.fromkeys(text.words()))[:200]
        query = f"""
            select text, entry from signatures join (
                select signature, sum(length(word)) as shared from words where word in ({",".join("?" * len(words))})
                group by signature having count(*) > 1
            ) on id = signature order by 1.0 * shared * shared / length(text) desc, id limit {CANDIDATES}"""
        return [(source, self._entry(owner)) for source, owner in self._db.execute(query, words).fetchall()]


def _best(hits: list[Hit]) -> Hit | None:
    if not hits:
        return None
    best = max(hits, key=lambda hit: (hit.specific, not hit.entry.generic, hit.weight))
    # A notice can quote the error that it got over: "skipping this tactic due to <error>".
    quoting = [
        hit for hit in hits if hit.entry.severity in ("warning", "harmless") and hit.match.start < best.match.start
    ]
    if quoting and best.entry.severity in ("error", "consequence"):
        best = max(quoting, key=lambda hit: (not hit.entry.generic, hit.weight))
    fields = {name: value for hit in hits if hit.entry is best.entry for name, value in hit.match.fields.items()}
    return best._replace(match=Match(best.match.start, fields | best.match.fields))
