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
    everyday = {word for entry in kb.entries() for word in re.findall(r"\b[a-z]+\b", entry.explanation)}
    keyed: dict[str, list[Reference]] = defaultdict(list)
    for one in (*_operators(kb), *_options(kb), *_gpus(kb)):
        words = split(one.name)
        numbered = [word for word in words if one.table == "gpus" and len(word) > 2 and re.search(r"\d", word)]
        for key in dict.fromkeys(["".join(words), *numbered]):
            keyed[one.name if key in everyday else key].append(one)
    for one in _api_names(kb):
        if one.name not in everyday:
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
        instead = f" Other releases have {row['instead']}." if row.get("instead") else ""
        says = f"A trtexec option of {spans_in_words(row['versions'])}.{instead}"
        yield Reference("trtexec_options", row["option"], says)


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
