"""Takes off the outer layer of a prefix, where a program passes on another's output or a launcher labels a rank's.

`INFO:app:` and `0: ` may just as well open a program's own message or TensorRT's error code. So a prefix counts as an
outer layer once TensorRT's own prefix, a banner or a traceback has followed it, and from then on before any text.
"""

import re

from trtdoc.log.events import Line
from trtdoc.log.grammar import DIGITS, phrase_of, shape_of

MOST = 256
"""Outer layers remembered of one log."""
_NAME = re.compile(r"[\w.:=@/<>()\[\]-]+( \d+)? ?[:|>-]? *")
_RANK = re.compile(
    r"(?i)(?<![a-z])(?:rank|worker|gpu|task)[ =:_-]?\d+|^\d+(?=: )|^\[\d+\]|^\[\w+\d\]:|^[a-z][\w.-]*\d(?=: $)"
    r"|^\[(?:r\d+|pid[ =:]?\d+|\d+/\d+|[a-z][\w-]*\d:\d+)\]|^\d+(?=> )"
)
_BARE_NUMBER = re.compile(r"\d+: *|\[\d+\] *")
_LEVELS = ("LEVEL", "WORD_LEVEL")
_FAILURES = ("error", "node", "thrown_in", "parser", "terminate", "crash", "assertion", "loader")


class Layers:
    def __init__(self) -> None:
        self._known: tuple[str, ...] = ()
        """With zeros for digits, the longest first."""
        self._ranks: set[str] = set()
        """The same with their own digits, which tell a rank's number from an error's."""

    def peel(self, line: Line) -> tuple[Line, str]:
        """The line without its outer layers, and the rank that they name."""
        rank = ""
        for _ in range(3):
            end = self._outer_end(line)
            if not end:
                break
            outer = line.text[line.shape.carried : end]
            if rank and _BARE_NUMBER.fullmatch(outer):  # behind a rank, that is an error's code
                break
            carrier = line.text[: line.shape.carried]
            if named := _RANK.search(outer):
                rank += named[0]
                carrier = carrier if carrier.strip() else ""  # Slurm pads its numbers
            line = Line(line.number, carrier + line.text[end:])
        return line, rank

    def _outer_end(self, line: Line) -> int:
        start = line.shape.carried
        end = _inner_start(line)
        if self._known:
            blank = line.text[start : start + 400].translate(DIGITS) + " "
            known = next((start + len(outer) for outer in self._known if blank.startswith(outer)), 0)
            outer = line.text[start:known]
            if known and end >= known and _BARE_NUMBER.fullmatch(outer) and len(self._ranks) < MOST:
                self._ranks.add(outer)
            if known and (end >= known or _is_passed_on(line, known, outer in self._ranks)):
                return known
        # Plain text behind `[V] ` is verbose, and may have been skipped as such.
        if end and len(self._known) < MOST and end - start <= 400 and not shape_of(line.text[start:end]).settled:
            self._known = tuple(sorted({*self._known, line.text[start:end].translate(DIGITS)}, key=len, reverse=True))
        hidden = line.kind in _FAILURES and line.shape.level == "verbose" and not line.shape.settled
        if not end and hidden and "LEAD" not in line.shape.prefixes:
            return max(end for name, _, end in line.shape.tokens if name in _LEVELS)
        return end


def _inner_start(line: Line) -> int:
    """Where a line of TensorRT or a tool starts behind another program's prefix; 0 if it does not."""
    text, shape = line.text, line.shape
    tokens = [token for token in shape.tokens if token[1] >= shape.carried]
    levelled = False
    for index, (name, start, end) in enumerate(tokens):
        letter = name == "LEVEL" and text[start + 2 : start + 3] == "]"
        tagged = name == "TRT_TAG" and any(later in _LEVELS for later, _, _ in tokens[index + 1 : index + 2])
        if name == "TIME" or tagged or (letter and (levelled or _RANK.search(text[shape.carried : start]))):
            return start if index else 0
        if (
            letter
            or name in ("TRT_TAG", "RAISED", "SOURCE")
            or (name == "LEAD" and not _names_a_logger(line, start, end))
        ):
            return 0
        levelled = levelled or name in _LEVELS
    if not tokens or shape.settled:
        return 0
    ranked = _RANK.search(text[shape.carried : tokens[-1][2]])
    # torchrun labels tracebacks alone, and those belong with the unlabelled lines before them.
    opens = line.kind == "traceback" and "RANK" not in shape.prefixes
    return tokens[-1][2] if opens or "banner" in line.fields() or (ranked and line.kind == "crash") else 0


def _names_a_logger(line: Line, start: int, end: int) -> bool:
    """Whether unknown text is a name, or behind a level that complains of nothing, a few."""
    quiet = shape_of(line.text[line.shape.carried : start]).level in ("info", "verbose")
    few_words = len(line.text[start:end].split()) <= 3 and line.text[end - 1] == " "
    return bool(_NAME.fullmatch(line.text, start, end)) or (quiet and few_words)


def _is_passed_on(line: Line, start: int, seen: bool) -> bool:
    """Whether a line that has no inner prefix is the other program's, too. `seen` says that one did have."""
    outer = shape_of(line.text[line.shape.carried : start])
    inner = Line(line.number, line.text[start:])
    if outer.level in ("error", "warning"):  # plain text may be its own complaint, which must keep its level
        return (
            inner.kind != "text" or bool(inner.shape.prefixes.keys() & ("STATUS", "RAISED", "INDENT")) or not inner.text
        )
    if seen:
        return True
    if "NUMBER" in outer.prefixes and inner.kind == "error" and "NUMBER" not in inner.shape.prefixes:
        return inner.fields().get("code") != line.text[line.shape.carried : start].strip(": ")
    return "STATUS" not in outer.prefixes or phrase_of(inner.text)[0] in (None, "node_check")
