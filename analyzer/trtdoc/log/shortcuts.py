"""What the reader has learnt about lines that need no parsing. Each shortcut is taken from a line that was parsed."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from functools import cache, lru_cache
from itertools import groupby, takewhile
from operator import attrgetter, itemgetter
from typing import NamedTuple, cast

from trtdoc.log.events import Line
from trtdoc.log.skipping.interests import Interests

_DIGITS = bytes.maketrans(b"123456789", b"000000000")
_ONLY_LETTERS = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256)).lower()
_TIME = re.compile(rb"\d\d/\d\d/\d{4}-[\d:]{8}")
_ANY_WORD = rb"[^ \n]+"
_ANY_NAME = rb"(?=[^ \n\d/_]*[\d/_])" + _ANY_WORD
_WHOLE = itemgetter(0)
_GROUP = attrgetter("lastindex")
_MOST_PREFIXES = 32
_RECURS = 20
_MOST_TEMPLATES = 64
_MOST_INERT = 20_000


def _with_any_digits(text: bytes) -> bytes:
    """A pattern for this text with other digits. A date is known by its length alone, which is faster."""
    pattern = b""
    for index, part in enumerate(re.split(rb"(\d(?:[\d/:.-]*\d)?)", text)):
        digits = _any(len(part)) if len(part) >= 8 else rb"[\d/:.-]" * len(part)
        pattern += digits if index % 2 else re.escape(part)
    return pattern


def _any(count: int) -> bytes:
    return b"(?s:%s)" % (b"." * count)  # faster than a counted repeat


def _starts_with(openings: Sequence[bytes]) -> bytes:
    """Trying each opening on every line is slow, so three of their characters are tested first."""
    length = min(map(len, openings))
    tested = range(max(length - 3, 0), length)
    classes = b"".join(b"[%s]" % b"".join(sorted({re.escape(text[at : at + 1]) for text in openings})) for at in tested)
    return b"%s%s(?<=(?=%s)%s)" % (_any(tested.start), classes, b"|".join(map(re.escape, openings)), _any(length))


def _compiled(pattern: bytes) -> re.Pattern[bytes]:
    """PCRE2 turns the pattern into machine code, which searches five times as fast as `re` does."""
    try:
        import pcre2
    except ImportError:  # it is installed only where it has a wheel
        return re.compile(pattern)
    try:
        return cast("re.Pattern[bytes]", pcre2.compile(pattern))
    except pcre2.LibraryError:  # a hardened system may forbid making machine code
        return re.compile(pattern)


class VerboseSkip:
    """Finds the next line that is not verbose, or that starts with one of the `openings` to keep."""

    def __init__(self, openings: Sequence[str]) -> None:
        self._kept = _starts_with(sorted({opening.encode() for opening in openings}))
        self._met: Counter[bytes] = Counter()
        self._patterns: list[bytes] = []
        self._kept_line = re.compile(rb"\n")

    def keeps(self, block: bytes) -> bool:
        """Whether the first line is to be read."""
        return self._kept_line.match(b"\n" + block[:1000]) is not None

    def next_kept(self, block: bytes, at: int) -> int:
        """Where the first line to be read after this offset starts, or the block's length."""
        found = self._kept_line.search(block, at)
        return found.end() if found else len(block)

    def learn(self, raw: bytes, line: Line) -> None:
        prefix = line.text[line.shape.carried : line.shape.message].encode()
        at = raw.find(prefix)
        if at < 0 or len(self._patterns) >= _MOST_PREFIXES or len(prefix) > 400 or not line.message:
            return
        bare = prefix.rstrip(b" ")
        spaces = (b"", b" ", b"  +")[min(len(prefix) - len(bare), 2)]
        # After a bare level there may be TensorRT's tag or a whole prefix, and such a line is another's to judge.
        first = rb"(?!ERROR: )[^ \[]"
        if "TIME" in line.shape.prefixes and "TRT_TAG" in line.shape.prefixes:
            first = b"[^ ]"
        opening = raw[: at + len(bare)].translate(_DIGITS)
        if len(self._met) >= _MOST_INERT:
            self._met.clear()
        self._met[opening + spaces] += 1
        # Only a prefix that recurs is worth its place, and the commonest gets there first.
        if self._met[opening + spaces] != _RECURS:
            return
        pattern = b"(?!%s%s(?!%s)%s)" % (_with_any_digits(opening), spaces, self._kept, first)
        if pattern not in self._patterns:
            self._patterns.append(pattern)
            self._kept_line = _compiled(rb"\n" + b"".join(self._patterns))


class _Template(NamedTuple):
    key: object
    known: Container[str]
    """The signatures that its lines have whatever is in their holes."""
    constant: str
    runs: list[bytes]
    """Its longer stretches between holes."""


class Repeats:
    """Recognises more lines of a kind that the log has repeated, with other names in them."""

    def __init__(self, interests: Interests | None = None) -> None:
        self._interests = interests
        self._templates: dict[bytes, _Template] = {}
        self._matched = lru_cache(_MOST_TEMPLATES)(interests.signatures.matched) if interests else None
        self._any = re.compile(b"")

    def __bool__(self) -> bool:
        return bool(self._templates)

    def learn(self, key: object, lines: Sequence[bytes], new_names: bool = True) -> None:
        """Generalise from lines of one kind. With `new_names`, a word in which they differ may be any of its sort."""
        rows = [line.split(b" ") for line in lines]
        rows = [row for row in rows if len(row) == len(rows[-1])]
        if len(rows) < 2 or len(self._templates) >= _MOST_TEMPLATES or len(rows[-1]) > 200:
            return
        parts, blanks = zip(*(_word_pattern(words, new_names) for words in zip(*rows, strict=True)), strict=True)
        pattern = b" ".join(parts)
        # Where most words differ, they are not names, and another message could pass for this one.
        if pattern in self._templates or pattern.count(_ANY_WORD) > max(2, len(parts) // 4):
            return
        constant, known = b" ".join(blanks).decode(errors="replace"), {}
        if self._matched:
            known = self._matched(constant)
            if known != self._matched(b" ".join(rows[-1]).decode(errors="replace")):
                return  # what they were known by is in a hole
        fixed = b" ".join(words[0] if len(set(words)) == 1 else b"\0" for words in zip(*rows, strict=True))
        runs = [run for run in fixed.split(b"\0") if len(run) > 12]
        self._templates[pattern] = _Template(key, known, constant.lower(), runs)
        # The last, empty choice ends a run at the first line that is something else.
        self._any = re.compile(b"".join(rb"%s\n()|" % pattern for pattern in self._templates))

    def starts(self, block: bytes, start: int) -> bool:
        found = self._any.match(block, start)
        return bool(found and found.lastindex)

    def run(self, block: bytes, start: int) -> tuple[int, list[tuple[object, int]]]:
        """Where the run of such lines from `start` ends, and how many it has for each key.

        It has none if a word in a hole could make some line another message.
        """
        found = list(takewhile(_GROUP, self._any.finditer(block, start)))
        if found and block[found[-1].end() : found[-1].end() + 1] not in (b"", found[-1][0][:1]):
            found.pop()  # the next line may continue it
        end, counts = found[-1].end() if found else start, []
        templates = list(self._templates.values())
        for group, matches in groupby(sorted(found, key=_GROUP), _GROUP):
            lines = list(map(_WHOLE, matches))
            if self._could_say_more(b"".join(lines), templates[group - 1]):
                return end, []
            counts.append((templates[group - 1].key, len(lines)))
        return end, counts

    def _could_say_more(self, lines: bytes, template: _Template) -> bool:
        if self._interests is None:
            return False
        holes = lines
        for run in template.runs:
            holes = holes.replace(run, b" ")
        holes = holes.lower()
        names = b" ".join(set(holes.translate(_ONLY_LETTERS).split())).decode()
        new = (word for word in self._interests.words if word not in template.constant)
        if any(_longest_word(word) in names and word.encode() in holes for word in new):
            return True
        words = f"{template.constant} {names}"
        return self._interests.signatures.could_match_more(lines, words, template.known)

    def forget(self) -> None:
        self._templates.clear()
        self._any = re.compile(b"")


@cache
def _longest_word(text: str) -> str:
    return max(re.split("[^a-z]+", text), key=len)


def _word_pattern(words: Sequence[bytes], new_names: bool) -> tuple[bytes, bytes]:
    """A pattern for words like these, and a word of it that means nothing."""
    if re.fullmatch(rb"\[?[\d/:.,T-]{8,}Z?\]?", words[0]) and len({word.translate(_DIGITS) for word in words}) == 1:
        return _with_any_digits(words[0]), words[0]
    if len(set(words)) == 1:
        return re.escape(words[0]), words[0]
    if not new_names:
        return b"(?:%s)" % b"|".join(map(re.escape, sorted(set(words)))), words[0]
    if len(around := {tuple(re.split(rb"\d+", word)) for word in words}) == 1:
        [pieces] = around
        return rb"\d+".join(map(re.escape, pieces)), b"0".join(pieces)
    # An unknown message is known by its words without its names, so a name must stay one.
    before, after = (_shared_marks(words, step) for step in (1, -1))
    cores = [word[len(before) : len(word) - len(after)] for word in words]
    hole = _ANY_NAME if all(re.fullmatch(_ANY_NAME, core) for core in cores) else _ANY_WORD
    return re.escape(before) + hole + re.escape(after), before + b"_" + after


def _shared_marks(words: Sequence[bytes], step: int) -> bytes:
    """The quotes and stops with which all the words start, or end."""
    columns = zip(*(word[::step] for word in words), strict=False)
    shared = (column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns))
    return bytes(takewhile(lambda byte: byte in b"\"'`()[]{}<>.,:;!", shared))[::step]


class Inert:
    """Lines that were of no interest, whatever their digits but for the time, which orders a log."""

    def __init__(self) -> None:
        self._seen: dict[bytes, bytes] = {}

    def add(self, raw: bytes) -> None:
        if len(self._seen) >= _MOST_INERT:
            self._seen.clear()
        if len(raw) < 400:
            time = _TIME.search(raw)
            self._seen[raw.translate(_DIGITS)] = time[0] if time else b""

    def __contains__(self, raw: bytes) -> bool:
        time = self._seen.get(raw.translate(_DIGITS))
        return time is not None and time in raw
