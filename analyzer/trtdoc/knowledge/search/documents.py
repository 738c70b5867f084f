"""What each entry is found by: its texts, each with a weight, and the everyday words of the table `search_words`."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from trtdoc.knowledge.globs import readable
from trtdoc.knowledge.model import Entry
from trtdoc.knowledge.search.words import split, stem
from trtdoc.knowledge.signature import signature

Tables = Callable[[str], list[dict[str, Any]]]

EVERYDAY, TITLE, MESSAGE, CAUSE, PROSE = 7, 6, 3, 2, 1
"""The weights of an entry's texts."""
_CODE = re.compile(r"Error Code \d+: \w+")
_RANKS = {"error": 1.0, "warning": 0.95, "harmless": 0.95, "consequence": 0.85}
_CATCH_ALL = 0.9
_PER_DOUBLING = 0.08
"""What an entry's rank gains each time that the threads which report it double."""


class Document(NamedTuple):
    id: str
    aliases: tuple[str, ...]
    rank: float
    """How likely it is to be the one that is wanted, before any word is known."""
    texts: dict[int, list[str]]
    """Phrases by their weight, in lower case and with single spaces."""


def small_words(tables: Tables) -> list[str]:
    """Those that say nothing of which entry is wanted."""
    return [word for row in tables("search_words") if row.get("ignored") for word in row["typed"]]


def documents(entries: Sequence[Entry], tables: Tables) -> list[Document]:
    everyday: dict[str, list[str]] = defaultdict(list)
    named: dict[str, list[str]] = defaultdict(list)
    synonyms: dict[str, list[str]] = defaultdict(list)
    for row in tables("search_words"):
        for name in row.get("entries", ()):
            everyday[name] += row.get("typed", ())
            named[name] += [one for table in row.get("names_of", ()) for one in _names(tables(table))]
        for word in row.get("means", ()):
            synonyms[stem(word.lower())] += row["typed"]
    threads = {row["entry"]: row["threads"] for row in tables("common_failures")}
    found = []
    for entry in entries:
        texts = _texts(entry)
        texts[CAUSE] += named[entry.id]
        texts = {weight: _with_synonyms(phrases, synonyms) for weight, phrases in texts.items()}
        texts[PROSE] = [" ".join(dict.fromkeys(" ".join(texts[PROSE]).split()))]
        texts[EVERYDAY] = [" ".join(split(phrase)) for phrase in everyday[entry.id]]
        rank = _RANKS[entry.severity] * (_CATCH_ALL if entry.generic else 1)
        rank *= 1 + _PER_DOUBLING * math.log2(1 + threads.get(entry.id, 0))
        found.append(Document(entry.id, entry.aliases, round(rank, 3), texts))
    return found


def _texts(entry: Entry) -> dict[int, list[str]]:
    messages = [" ".join(signature(source).literals) for source in entry.signatures]
    messages += _CODE.findall("\n".join(entry.examples))
    operators = [name for when in entry.conditions() for name in when.get("operator", ())]
    quoted = [word for example in entry.examples for word in split(example) if word[0].isalpha()]
    return {
        TITLE: [entry.title, entry.id, *entry.aliases],
        MESSAGE: [*messages, *entry.tools, entry.area],
        CAUSE: [*(cause.title for cause in entry.causes), *operators],
        PROSE: [entry.explanation, *(remedy.summary for remedy in entry.all_remedies()), *quoted],
    }


def _with_synonyms(phrases: list[str], synonyms: dict[str, list[str]]) -> list[str]:
    words = [split(phrase) for phrase in phrases]
    words += [split(other) for phrase in words for word in phrase for other in synonyms.get(stem(word), ())]
    return list(dict.fromkeys(filter(None, map(" ".join, words))))


def _names(rows: list[dict[str, Any]]) -> Iterator[str]:
    """Those that are no everyday word: they have a digit, or a capital inside."""
    for row in rows:
        globs = [row[column] for column in ("name", "pattern", "option") if column in row] + row.get("products", [])
        yield from (name for glob in globs for name in readable(glob) if re.search(r"\d|[a-z][A-Z]", name))
