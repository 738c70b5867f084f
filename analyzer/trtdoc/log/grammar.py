"""Parses one line with the lark grammar."""

import contextlib
import re
import sys
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple, cast

import lark

from trtdoc import paths
from trtdoc.cache import cached_file
from trtdoc.log import limits
from trtdoc.log.forms import LineForm, form_of

Token = tuple[str, int, int]
"""A terminal's name, and where it starts and ends."""

Kind = Literal[
    "text", "error", "location", "node", "node_field", "node_edge", "thrown_in", "parser", "traceback", "frame",
    "terminate", "exception", "assertion", "loader", "crash", "noise", "context", "milestone", "recorded",
]  # fmt: skip
"""The aliases of the grammar's rule `start`."""
Level = Literal["error", "warning", "info", "verbose"]
Phrase = Literal["only_names_node", "failed_assertion", "no_importer", "node_check", "listed_frame"]
"""The aliases of its rule `phrase`."""

DIGITS = str.maketrans("123456789", "000000000")
_SHAPES = 4096
_KEPT_IN_MESSAGE = ("TAG", "RAISED", "LEAD")
_CARRIED = ("CARRIER", "RECAP", "ORIGIN", "INDENT")
_LOGGERS = ("TIME", "LEVEL", "WORD_LEVEL", "TRT_TAG")
_PREFIXES = frozenset(
    [*_CARRIED, "RANK", "STAMP", "LOGGER", "SOURCE", "NUMBER", "STATUS", *_LOGGERS, *_KEPT_IN_MESSAGE]
)
_TELL_NOTHING = frozenset(["$END", "TEXT", "PLACE", "KEY", "BRACE", "SHELL_NOTE"])
"""Outside a parser's block or an error that is waiting for its next line."""
_TELLING = frozenset(["TIME", "TRT_TAG", "RAISED", "_INVALID_NODE", "_FAILED_ASSERTION", "_NO_IMPORTER"])
_TELLING_PARTS = (
    r" char:\d",
    r"(?i)error|err *\]|warn|fatal|critical|[\[|:_\d] *bug *\]",
    r"\[[EWIVXFUD!]\]|\[[EWF]:onnxruntime|\[libprotobuf|\[[EW] \d{6} \d\d:",
    r"[EWF]\d{4} \d\d:\d\d",
    r"[EWF] \S{1,200}\.(cc|cpp|cu|h):\d+\]",
)
"""Of SHELL_NOTE, the start of a record; of LEVEL and WORD_LEVEL, the complaints and TensorRT's own letters."""
_LEVEL_WORD = re.compile(
    r"(?i)^\[?([ewivxfud!])(?=[\]:\d ])|(?<![a-z])(err|fatal|bug|crit|warn|info|success|verb|debug|trace|layer)"
)
_OWN_VERBOSE = re.compile(r"\[[VXU][\]:]|Layer\(|DEBUG:torch_tensorrt|DEBUG: \[Torch-")
_INNER_PREFIX = re.compile(r"\[(\d\d/\d\d/|[EW!]\])")
"""Behind a verbose level with no tag of TensorRT's, this shows that the level was a wrapper's."""
_INNER_TAG = re.compile(r"\[(TRT|TensorRT)\] (\[[EW]\]|ERROR: )")
"""So does this, if there is no time either."""
_LEVELS: dict[Level, tuple[str, ...]] = {
    "error": ("e", "f", "!", "err", "fatal", "bug", "crit"),
    "warning": ("w", "warn"),
    "info": ("i", "info", "success"),
    "verbose": ("v", "x", "u", "d", "verb", "debug", "trace", "layer"),
}
_LEVEL_OF = {word: level for level, words in _LEVELS.items() for word in words}


class Shape(NamedTuple):
    """The parse of a line, as offsets, so that it serves every line that differs only in digits."""

    kind: Kind
    level: Level | None
    logged: bool
    """It has a logger's prefix, and so continues no earlier line."""
    indent: int
    carried: int
    """Where the prefixes of Docker, CI and the like end."""
    message: int
    prefixes: dict[str, tuple[int, int]]
    """The last of each type."""
    body: tuple[Token, ...]
    too_deep: bool
    origin: tuple[int, int] | None
    form: LineForm = LineForm()
    tokens: tuple[Token, ...] = ()
    """Its prefixes, in order."""
    settled: bool = False
    """TensorRT or a tool on it logged it as verbose, so it is verbose whatever follows the prefix."""


@cache
def _parser() -> lark.Lark:
    grammar = "\n".join(path.read_text(encoding="utf-8") for path in sorted(paths.GRAMMARS.glob("*.lark")))

    def build() -> lark.Lark:
        return lark.Lark(grammar, parser="lalr", start=["start", "phrase"])

    def save(path: Path) -> None:
        with path.open("wb") as file:
            build().save(file)

    if path := cached_file("grammar", f"{lark.__version__} {sys.version} {grammar}", save):
        with contextlib.suppress(OSError), path.open("rb") as file:
            return lark.Lark.load(file)
    return build()


_shapes: dict[str, Shape] = {}


def shape_of(line: str) -> Shape:
    key = line.translate(DIGITS)
    shape = _shapes.get(key)
    if shape is None:
        shape = _shape(line)
        if len(_shapes) >= _SHAPES:
            _shapes.clear()
        if len(line) < 1000:
            _shapes[key] = shape
    return shape


def phrase_of(text: str) -> tuple[Phrase | None, str]:
    """Which of the ONNX parser's own phrases a text opens with, and what follows it."""
    try:
        tree = _parser().parse(text, start="phrase")
    except lark.UnexpectedInput:
        return None, text
    return cast(Phrase, str(tree.data)), "".join(map(str, tree.children))


def telling_patterns() -> list[str]:
    """A line in which none of these is found is plain text, and neither TensorRT's nor a complaint."""
    parser = _parser()
    openers = {name for name in parser.parse_interactive("", start="start").choices() if name.isupper()}
    names = (openers - _PREFIXES - _TELL_NOTHING) | _TELLING
    return [*(parser.get_terminal(name).pattern.to_regexp() for name in sorted(names)), *_TELLING_PARTS]


def _parse(line: str) -> tuple[Kind, list[Token]]:
    tokens: list[Token] = []
    parser = _parser().parse_interactive(line, start="start")
    with contextlib.suppress(lark.UnexpectedInput):
        for token in parser.iter_parse():
            if len(tokens) == limits.PREFIXES:
                break
            tokens.append((token.type, token.start_pos or 0, token.end_pos or 0))
        else:
            return cast(Kind, str(parser.feed_eof().data)), tokens
    # It began as something known and went on as something else: it is text behind its prefixes.
    prefixes = [token for token in tokens if token[0] in _PREFIXES]
    return "text", [*prefixes, ("TEXT", prefixes[-1][2] if prefixes else 0, len(line))]


class _Prefixes:
    """Reads a line's prefixes from left to right."""

    def __init__(self, line: str) -> None:
        self._line = line
        self._bracketed = False
        self.settled = False
        self.level: Level | None = None
        self.logged = False
        self.indent = self.carried = self.message = 0
        self.last: dict[str, tuple[int, int]] = {}
        self.origin: tuple[int, int] | None = None

    def read(self, token: Token, following: str) -> None:
        name, start, end = token
        is_rank = name in ("STATUS", "NUMBER") and following in _LOGGERS  # a bare number before a logger's prefix
        self.last[name] = (start, end)
        if is_rank:
            del self.last[name]
        if name in _CARRIED and start == self.carried:
            self._carry(token)
        in_exception = name not in _LOGGERS and self.last.get("RAISED", (-1,))[0] >= self.message
        if name not in _KEPT_IN_MESSAGE and not in_exception and (name != "INDENT" or start == self.message):
            self.message = end
        self.logged = self.logged or name in _LOGGERS
        if name == "LEVEL" or (name == "WORD_LEVEL" and self._is_a_loggers_word(start)):
            self.level, self._bracketed = _level(self._line[start:end]), name == "LEVEL"
            self.settled = self.level == "verbose" and self._is_own(start, end)

    def _is_own(self, start: int, end: int) -> bool:
        """Whether this verbose level is that of TensorRT or a tool on it, and not a wrapper's."""
        if "TRT_TAG" in self.last:
            return True
        if _INNER_PREFIX.match(self._line, end):
            return False
        bare = _OWN_VERBOSE.match(self._line, start) and not _INNER_TAG.match(self._line, end)
        return "TIME" in self.last or bool(bare)

    def _is_a_loggers_word(self, start: int) -> bool:
        """Each layer has its own level and the innermost knows best, but a word in a message is no layer."""
        if self.level == "verbose":
            return self._line[start : start + 4].isupper()
        return not self._bracketed

    def read_after_verbose(self, token: Token) -> None:
        """Nothing else is read after TensorRT's own verbose level, so that skipping by that prefix is always right."""
        name, start, end = token
        if name == "TRT_TAG" and self._line.startswith("[T", start) and name not in self.last:
            self.last[name], self.message = (start, end), end

    def _carry(self, token: Token) -> None:
        name, start, end = token
        if name == "ORIGIN" and not self.indent and not self.origin:
            self.origin = (start, end)
        self.indent = end - start if name == "INDENT" else 0
        self.carried = end


def _shape(line: str) -> Shape:
    kind, tokens = _parse(line)
    found = _Prefixes(line)
    for token, following in zip(tokens, [*(name for name, _, _ in tokens[1:]), ""], strict=False):
        if found.settled:
            found.read_after_verbose(token)
            break
        if token[0] not in _PREFIXES:
            break
        found.read(token, following)
    prefixes = tuple(takewhile(lambda token: token[0] in _PREFIXES, tokens))
    body = tuple(token for token in tokens if token[0] not in _PREFIXES and token[0][0] != "_")
    own = [(name, line[start:end]) for name, start, end in tokens if found.carried <= start < found.message]
    return Shape(
        kind, found.level, found.logged, found.indent, found.carried, found.message, found.last, body,
        len(tokens) > limits.PREFIXES, found.origin, form_of(own), prefixes, found.settled,
    )  # fmt: skip


def _level(token: str) -> Level:
    """A level opens its token, or closes a bracket that also holds a time or a name."""
    words = [found[found.lastindex or 0].lower() for found in _LEVEL_WORD.finditer(token)] or [""]
    return _LEVEL_OF.get(words[0 if _LEVEL_WORD.match(token) else -1], "info")
