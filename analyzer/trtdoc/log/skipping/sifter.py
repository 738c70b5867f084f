"""Decides where sifting a block pays, since the sieve takes time to build and a pass to use."""

from bisect import bisect_left
from typing import TYPE_CHECKING, cast

from trtdoc.log.saved.chunks import CHUNK
from trtdoc.log.skipping.interests import Interests

if TYPE_CHECKING:
    from trtdoc.log.skipping.sieve import Sieve

_TO_BUILD = 200
"""Lines that are read with no long skip between them before the sieve is built, and before it is used again."""
_TO_USE = 50
_WORTH_BUILDING = 1 << 15
"""Bytes of the block that must be left, unless `_TO_BUILD` lines have been read three times over."""


class Sifter:
    def __init__(self, interests: Interests | None) -> None:
        self._interests = interests
        self._sieve: Sieve | None = None
        self._block = b""
        self._kept: list[int] | None = None
        self._tried = False
        self._in_a_row = self._last_line = self._passed = 0
        self._paid = False
        """Much of the last block was passed over."""

    def begin(self, block: bytes) -> None:
        self._paid = self._passed > len(self._block) // 4
        self._block, self._kept, self._tried, self._passed = block, None, False, 0

    def next_kept(self, start: int, lines_read: int) -> int:
        """Where the first line to be read starts, from this offset on."""
        if not self._tried and self._interests:
            self._in_a_row = self._in_a_row + 1 if lines_read - self._last_line < 20 else 0
            due = self._paid or self._in_a_row >= (_TO_USE if self._sieve else _TO_BUILD)
            if due and lines_read >= self._interests.first_lines:
                self._sift(self._interests, start)
        self._last_line = lines_read
        if self._kept is None:
            return start
        kept = self._kept[bisect_left(self._kept, start)]
        self._passed += kept - start
        return kept

    def _sift(self, interests: Interests, start: int) -> None:
        if self._sieve is None and (len(self._block) - start >= _WORTH_BUILDING or self._in_a_row > 3 * _TO_BUILD):
            try:
                self._sieve = self._built(interests)
            except (ImportError, AttributeError, TypeError, ValueError):
                self._interests = None  # it reads patterns with Python's private parser, which a later one may change
        if self._sieve:
            self._kept, self._tried = self._sieve.kept(self._block), True

    def _built(self, interests: Interests) -> "Sieve":
        """A sieve is tuned to its log, but a log that ends in this block is better off with an earlier one's."""
        from trtdoc.log.skipping.sieve import Sieve

        earlier, key = interests.signatures.sieves, (*interests.words, *interests.patterns)
        if key not in earlier or len(self._block) > CHUNK * 7 // 8:
            earlier[key] = Sieve(interests, self._block)
        return cast(Sieve, earlier[key])
