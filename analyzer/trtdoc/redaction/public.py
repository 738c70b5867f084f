"""The words that give nothing away: those that trtdoc's own entries and tables use."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.knowledge.model import Entry
from trtdoc.redaction import patterns

_FOLDERS = "usr lib lib64 local bin opt src include etc dev proc share targets tegra nvidia cuda site-packages"
_MORE = "dist-packages x86_64-linux-gnu aarch64-linux-gnu python python3 __init__ __main__ stdin module string"
_WORDS = "authorization bearer api_key password secret token compressed pipe"
_OF_TOOLS = "errno consuming lint ld runtime_error unqualified"
_FILES = "model.onnx model.engine build.py nvcr.io"
_SHORT = 4
"""Letters of an abbreviation, such as `Impl`."""
_OF_A_RELEASE = "0123456789.-_"
_API = re.compile(r"(?:tensorrt\w*|trt|torch|onnx|numpy|dtype|I[A-Z]\w+|DataType|Builder\w*|Runtime)(?:\.\w+)+")
_EXCEPTION = re.compile(r"[A-Z][A-Za-z]+(?:Error|Exception|Warning)")


class Public:
    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._words: set[str] = set()
        self._urls: set[str] = set()
        self.add(" ".join([_FOLDERS, _MORE, _WORDS, _OF_TOOLS, _FILES, *texts]))

    def add(self, text: str) -> None:
        self._urls.update(found[0] for found in patterns.URL.finditer(text))
        text = patterns.URL.sub(" ", text).lower()
        for token in set(patterns.TOKEN.findall(text)):
            self._words.update([token, _unversioned(token), *re.findall(r"\w+", token)])

    def __contains__(self, token: str) -> bool:
        if token.lower() in self._words or patterns.NUMERIC.fullmatch(token) or _EXCEPTION.fullmatch(token):
            return True
        return bool(_API.fullmatch(token)) and self._words.issuperset(token.lower().split("."))

    def has_parts(self, word: str) -> bool:
        """False for `FalconHead` and `falcon-box`. A word of one part may be any language's, so it passes."""
        parts = patterns.COMPOUND_PART.findall(word)
        return len(parts) < 2 or all(len(part) <= _SHORT or part.lower() in self._words for part in parts)

    def has_file(self, name: str) -> bool:
        """Whether it knows a library or a system's folder, in this release or another."""
        return name in self or (bool(patterns.RELEASED.match(name)) and _unversioned(name.lower()) in self._words)

    def has_url(self, url: str) -> bool:
        return url in self._urls or bool(patterns.VENDOR_URL.fullmatch(url))


def public_words(kb: KnowledgeBase) -> Public:
    return words_of(kb.entries(), [kb.rows(name) for name in kb.table_names()])


def words_of(entries: Iterable[Entry], *more: Any) -> Public:
    """An entry's examples are left out, since they have the names of someone's model."""
    return Public(_strings([[entry._replace(examples=(), near_misses=()) for entry in entries], more]))


def _unversioned(name: str) -> str:
    """`libnvinfer` for `libnvinfer.so.10.3.0`, and `cuda` for `cuda-12.4`."""
    return re.sub(r"\.(?:so|dll|exe)$", "", name.rstrip(_OF_A_RELEASE)).rstrip(_OF_A_RELEASE)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _strings(item)
