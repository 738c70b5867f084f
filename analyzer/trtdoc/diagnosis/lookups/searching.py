"""What some typed words find: entries, and rows of the reference tables."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from trtdoc.diagnosis.lookups.references import Reference, named_in, references
from trtdoc.knowledge.base import KnowledgeBase


class Listed(NamedTuple):
    id: str
    title: str
    area: str
    severity: str
    lacks: list[str]
    """The typed words that the entry does not have."""


@dataclass(frozen=True)
class SearchResults:
    entries: list[Listed]
    """The best first."""
    references: list[Reference]
    read_as: str | None
    """The words with their spelling corrected, if it was."""

    def to_dict(self) -> dict[str, Any]:
        """What `trtdoc search --format json` prints."""
        return {
            "schema": 1,
            "read_as": self.read_as,
            "entries": [entry._asdict() for entry in self.entries],
            "references": [row._asdict() for row in self.references],
        }


def look_for(words: str, kb: KnowledgeBase, limit: int) -> SearchResults:
    found = kb.index.search(words)
    entries = ((kb.entry(hit.id), hit.lacks) for hit in found.hits[:limit])
    return SearchResults(
        [Listed(entry.id, entry.title, entry.area, entry.severity, lacks) for entry, lacks in entries],
        named_in(f"{words} {found.read_as}", references(kb)),
        found.read_as or None,
    )
