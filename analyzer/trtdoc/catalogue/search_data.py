"""What the index's scripts search and filter. Titles and links are not repeated: they are in the page."""

import json
from collections.abc import Sequence
from typing import Any

from trtdoc.catalogue.names import release_key, table_path
from trtdoc.diagnosis.lookups.references import references
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.knowledge.model import Entry
from trtdoc.knowledge.search.documents import documents, small_words
from trtdoc.knowledge.search.index import RANKING
from trtdoc.knowledge.signature import signature
from trtdoc.versions import Version


def search_script(entries: Sequence[Entry], releases: Sequence[Version]) -> str:
    """A script, since a page that is opened from a file cannot fetch JSON."""
    # Empty values are left out, except that the scripts expect a list of signatures even of an entry that has none.
    rows = [
        {key: value for key, value in _row(entry, releases).items() if value or key == "signatures"}
        for entry in entries
    ]
    return _constant("ENTRIES", rows)


def words_script(kb: KnowledgeBase) -> str:
    """What `trtdoc search` goes by. A reference gives its page and its sentence as places in `texts`, as they recur."""
    texts: dict[str, int] = {}

    def place(text: str) -> int:
        return texts.setdefault(text, len(texts))

    rows = {
        key: [[place(table_path(one.table)), one.name, place(one.says)] for one in found]
        for key, found in references(kb).items()
    }
    entries = {
        one.id: {"rank": one.rank, "texts": sorted(one.texts.items(), reverse=True)}
        for one in documents(kb.entries(), kb.rows)
    }
    data = {"ranking": RANKING._asdict(), "small": small_words(kb.rows), "entries": entries}
    return _constant("SEARCH", data | {"references": rows, "texts": list(texts)})


def _constant(name: str, value: object) -> str:
    data = json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
    return f"const {name} = {data};\n"


def _row(entry: Entry, releases: Sequence[Version]) -> dict[str, Any]:
    def within(spans: Sequence[str]) -> list[str]:
        return [release_key(release) for release in releases if any(map(release.within, spans))]

    about = [span for when in entry.conditions() for span in when.get("tensorrt", ())]
    return {
        "id": entry.id,
        "aliases": entry.aliases,
        "severity": entry.severity,
        "generic": entry.generic,
        "follows": entry.follows,
        "tools": entry.tools,
        "ranged": bool(entry.versions),
        "releases": " ".join(within(entry.versions or about)),
        "signatures": [_pieces(source) for source in entry.signatures],
    }


def _pieces(source: str) -> list[str | int]:
    """Holes and literal runs by turns. A hole is 0 for none, 1 for any text, 2 for a word and 3 for a number."""
    parsed = signature(source)
    holes = [{"word": 2, "int": 3}.get(hole.type, 1) if hole else 0 for hole in parsed.holes]
    pieces: list[str | int] = [holes[0]]
    for literal, hole in zip(parsed.literals, holes[1:], strict=True):
        pieces += [literal, hole]
    return pieces
