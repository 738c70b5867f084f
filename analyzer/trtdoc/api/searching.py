"""Searches the knowledge base from Python."""

from collections.abc import Sequence

from trtdoc.api.explaining import StrPath, knowledge_for
from trtdoc.diagnosis.lookups.searching import SearchResults, look_for

__all__ = ["SearchResults", "search"]


def search(words: str, *, limit: int = 10, kb: Sequence[StrPath] | StrPath = ()) -> SearchResults:
    """The arguments are those of `trtdoc search`."""
    with knowledge_for(kb) as base:
        return look_for(words, base, limit)
