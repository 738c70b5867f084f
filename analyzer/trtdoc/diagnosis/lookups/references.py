"""The rows of the reference tables that some typed words name: an operator, an option, a GPU or a name of the API."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from trtdoc.builds.facts import Row
from trtdoc.diagnosis.lookups.names import Names
from trtdoc.diagnosis.lookups.spans import spans_in_words
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.knowledge.globs import readable
from trtdoc.knowledge.search.words import split

MOST = 5
_LONGEST_RUN = 3
"""Typed words that may be one name, as `grid sample` and `rtx 4090` are."""
_TOKEN = re.compile(r"--?\w[\w-]*|\w+")
_LANGUAGES = {"python": "Python", "cpp": "C++"}


class Reference(NamedTuple):
    table: str
    name: str
    says: str


def references(kb: KnowledgeBase) -> dict[str, list[Reference]]:
    """By key. A name that is also an everyday word, such as `Shape`, has only its exact spelling for a key."""
    prose = " ".join(entry.explanation for entry in kb.entries())
    everyday = set(re.findall(r"\b[a-z]+\b", prose))
    acronyms = {word.lower() for word in re.findall(r"\b(?:cu)?[A-Z]{2,}\d*\b", prose)}
    keyed: dict[str, list[Reference]] = defaultdict(list)
    for one in (*_operators(kb), *_options(kb), *_gpus(kb)):
        words = split(one.name)
        numbered = [word for word in words if one.table == "gpus" and len(word) > 2 and re.search(r"\d", word)]
        for key in dict.fromkeys(["".join(words), *numbered]):
            keyed[one.name if key in everyday else key].append(one)
    for one in _api_names(kb):
        # Who types `FP16` or `DLA` means the thing, and not the member of an enumeration that is named after it.
        if one.name not in everyday and one.name.lower() not in acronyms:
            keyed[one.name if one.name.lower() in everyday else f".{one.name.lower()}"].append(one)
    return {key: list(dict.fromkeys(found)) for key, found in keyed.items()}


def named_in(text: str, keyed: dict[str, list[Reference]]) -> list[Reference]:
    """`words.js` reads typed words in the same way."""
    tokens, words = _TOKEN.findall(text), split(text)
    runs = ["".join(words[at : at + size]) for size in range(_LONGEST_RUN, 0, -1) for at in range(len(words))]
    keys = [*tokens, *(f".{token.lower()}" for token in tokens), *runs]
    return list(dict.fromkeys(one for key in keys for one in keyed.get(key, ())))[:MOST]


def _operators(kb: KnowledgeBase) -> Iterator[Reference]:
    for row in kb.rows("operators"):
        since = f"imported by TensorRT {row['since']} and later" if row.get("since") else "with no known importer"
        yield Reference("operators", row["name"], f"An ONNX operator, {since}.")
    for row in kb.rows("foreign_operators"):
        whose = f"of {row['project']}, " if row.get("project") else ""
        for name in readable(row["pattern"]):
            yield Reference("foreign_operators", name, f"An operator {whose}outside the ONNX standard.")


def _options(kb: KnowledgeBase) -> Iterator[Reference]:
    for row in kb.rows("trtexec_options"):
        says = f"A trtexec option of {spans_in_words(row['versions'])}. {other_name(row)}"
        yield Reference("trtexec_options", row["option"], says.strip().replace("`", ""))


def other_name(row: Row) -> str:
    """What does an option's job in the releases that lack it, said so that it is no advice for those that have it."""
    other, spans = row.get("instead"), row["versions"]
    if not other or not spans:
        return ""
    return f"Before {spans[-1][:-1]}, `{other}` did this job." if spans[-1].endswith("+") else f"Replaced by `{other}`."


def _gpus(kb: KnowledgeBase) -> Iterator[Reference]:
    for row in kb.rows("gpus"):
        says = ", ".join(filter(None, [row.get("name"), f"compute capability {row['sm']}", _supported(row)])) + "."
        products = [name for glob in row.get("products", ()) for name in readable(glob)]
        for name in filter(None, [*products, row.get("name"), f"SM {row['sm']}"]):
            yield Reference("gpus", name, says)


def _supported(row: Row) -> str:
    first, last = row.get("first"), row.get("last")
    return f"supported by {spans_in_words([f'{first or 0}-{last}' if last else f'{first}+'])}" if first or last else ""


def _api_names(kb: KnowledgeBase) -> Iterator[Reference]:
    for language, title in _LANGUAGES.items():
        releases: dict[str, set[str]] = defaultdict(set)
        for name, row in Names(language, kb.rows):
            releases[name.name].add(spans_in_words(row["versions"]) or "TensorRT-RTX")
        for word, found in releases.items():
            where = f"of {min(found)}" if len(found) == 1 else "whose releases depend on its class"
            yield Reference(f"{language}_names", word, f"A {title} name {where}.")
