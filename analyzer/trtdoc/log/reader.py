"""Reads a log as a stream of events."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from trtdoc.log import limits
from trtdoc.log.events import Event, Line
from trtdoc.log.layers import Layers
from trtdoc.log.places import Places
from trtdoc.log.saved.columns import has_columns, without_columns
from trtdoc.log.saved.unpacking import Unpacker
from trtdoc.log.shortcuts import Inert, Repeats, VerboseSkip
from trtdoc.log.skipping.interests import Interests
from trtdoc.log.skipping.sifter import Sifter
from trtdoc.log.source import Source, plain, sources_in
from trtdoc.log.streams import Streams
from trtdoc.log.wrapping import Unwrapper, console_width, run_together

CONTEXT_OPENINGS = (
    "Loaded Module: tensorrt",
    "Engine generation completed",
    "Input filename",
    "Opset version",
    "Producer name",
    "Producer version",
    "Starting Calibration",
)
"""What the grammar reads from lines that some tools log as verbose."""

_BLANKS = re.compile(rb"\n{8,}")


class Reader:
    """Iterates over a log's events.

    With `keep`, a verbose line is read only if it starts with one of those texts, and whoever takes
    the events may call `dismiss` and `expect` to be spared more of the same. Without, every line is parsed.
    With `interests` too, ordinary text that has none of them is passed over.
    """

    def __init__(
        self,
        chunks: Iterable[bytes],
        name: str = "-",
        keep: Sequence[str] | None = None,
        encoding: str | None = None,
        interests: Interests | None = None,
    ) -> None:
        self.notes: list[str] = []
        self._sources = sources_in(chunks, name, encoding, self.notes)
        self._source = next(self._sources)
        self.lines = 0
        self.places = Places()
        """Where each line that an event names is in the file."""
        self.empty = not self._source.is_notebook
        self._unwrapper: Unwrapper | None = None
        self._layers = Layers()
        self._fast = keep is not None
        self._skip = VerboseSkip([*CONTEXT_OPENINGS, *(keep or ())])
        self._streams = Streams()
        self._repeats = Repeats(interests)
        self._sifter = Sifter(interests if self._fast else None)
        self._inert = Inert()
        self._recent: deque[tuple[int, bytes]] = deque(maxlen=4)
        self.repeated: Counter[Any] = Counter()
        """The keys given to `expect`, each with a number of lines that were counted for it and not parsed."""

    @staticmethod
    def is_kept(event: Event) -> bool:
        """Whether this is one of the verbose lines that are always read."""
        return event.message.startswith(CONTEXT_OPENINGS)

    def raw(self, event: Event) -> bytes | None:
        """The bytes of an event that is one recent line, where shortcuts may be taken."""
        if not self._fast or self._unwrapper or event.first_line != event.last_line:
            return None
        return next((raw for number, raw in self._recent if number == event.line), None)

    def dismiss(self, event: Event) -> None:
        """Skip lines that differ from this one only in digits. Those of a rank are read, since the digits say whose."""
        if event.level in (None, "info") and not event.origin and (raw := self.raw(event)):
            self._inert.add(raw)

    def expect(self, key: object, lines: Sequence[bytes], new_names: bool = True) -> None:
        """Count lines like these in `repeated`, and do not parse them; with `new_names`, also if they name others."""
        self._repeats.learn(key, lines, new_names)

    def forget(self) -> None:
        """Take back every `expect`."""
        self._repeats.forget()

    def __iter__(self) -> Iterator[Event]:
        for source in chain([self._source], self._sources):
            self._source = source
            yield from self._read_source(source)

    def _read_source(self, source: Source) -> Iterator[Event]:
        self.places.begin(self.lines, source.member, source.cells)
        self._streams, self._layers, self._inert = Streams(source.member), Layers(), Inert()
        self.forget()
        head = plain(source.head)
        columns = has_columns(head)
        wrapped = None if columns or source.is_notebook else console_width(source.head, source.utf16)
        self._unwrapper = Unwrapper(*wrapped) if wrapped else None
        unpack = Unpacker(self.places, head)
        for block in without_columns(source) if columns else source:
            yield from self._read_block(unpack(block, self.lines))
        if self._unwrapper and (last := self._unwrapper.close()):
            yield from self._streams.feed(*self._layers.peel(last))
        yield from self._streams.close()

    def _read_block(self, block: bytes) -> Iterator[Event]:
        streams, repeats, skip = self._streams, self._repeats, self._skip
        size, number = len(block), self.lines
        start = 0 if skip.keeps(block) else skip.next_kept(block, 0)
        number += _newlines(block, 0, start)
        self._sifter.begin(block)
        uncounted_until = 0
        while start < size:
            if repeats and start >= uncounted_until and repeats.starts(block, start):
                yield from streams.settle()
                if streams.idle:
                    uncounted_until, counts = repeats.run(block, start)
                    start = uncounted_until if counts else start
                    number += sum(count for _, count in counts)
                    self.repeated.update(_summed(counts))
                    if start == size:
                        break
            end = block.index(b"\n", start)
            raw = block[start:end]
            number += 1
            if not (streams.idle and raw in self._inert):
                yield from self._read_line(number, raw)
            if not raw and (blanks := _BLANKS.match(block, end)):
                number, end = number + blanks.end() - 1 - end, blanks.end() - 1
            start = skip.next_kept(block, end)
            if start == end + 1 and streams.idle and not (self.empty or self._unwrapper):
                start = self._sifter.next_kept(start, number)
            if start > end + 1:
                number += _newlines(block, end + 1, start)
        self.lines = number

    def _read_line(self, number: int, raw: bytes) -> list[Event]:
        self._recent.append((number, raw))
        if len(raw) > limits.LINE_BYTES:
            raw = self._source.shorten(raw, self.places.of(number).line)
        text = raw.decode(errors="replace")
        line = Line(number, text.rstrip(" \t\r\n"))
        self.empty = self.empty and not line.text
        if line.shape.too_deep:
            limit = f"{limits.PREFIXES} prefixes; the rest of such a line is read as plain text"
            self._source.note(self.places.of(number).line, limit)
        if self._unwrapper:
            whole = self._unwrapper.feed(line, text)
            return self._streams.feed(*self._layers.peel(whole)) if whole else []
        line, rank = self._layers.peel(line)
        if self._fast and line.shape.settled:
            self._skip.learn(raw, line)
        return [event for part in run_together(line) for event in self._streams.feed(part, rank)]


def _newlines(block: bytes, start: int, end: int) -> int:
    part = block[start:end]
    return len(part) - len(part.replace(b"\n", b""))  # twice as fast as `count`


def _summed(counts: list[tuple[object, int]]) -> Counter[object]:
    summed: Counter[object] = Counter()
    for key, count in counts:
        summed[key] += count
    return summed
