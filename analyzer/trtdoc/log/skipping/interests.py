"""What whoever takes the events would want to see, so that the reader may pass over the rest."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple, Protocol


class Signatures(Protocol):
    sieves: dict[tuple[str, ...], Any]

    def probes(self) -> list[str]: ...

    def matched(self, line: str) -> dict[str, str | None]: ...

    def could_match_more(self, lines: bytes, words: str, known: Container[str]) -> bool: ...


class Interests(NamedTuple):
    signatures: Signatures
    words: Sequence[str]
    """Each counts wherever it stands, in any case."""
    patterns: Sequence[str]
    """Regular expressions that count likewise."""
    first_lines: int
    """So many lines are wanted whatever they say."""
