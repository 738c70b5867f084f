"""Finds, in a block, the few lines that are records or were typeset, and puts plain lines in their place."""

import re

from trtdoc.log.places import Places
from trtdoc.log.saved.typeset import BREAK, ENTITY, Typesetting
from trtdoc.log.source import plain

# Each sign holds a byte that is looked for first, which costs next to nothing where a block lacks it.
_SIGNS = [
    (byte, re.compile(sign))
    for byte, sign in (
        (b'"', rb'\{ ?"'),  # JSON
        (b'"', rb'="(?:(?<=msg=")|(?<=message="))'),  # logfmt
        (b'"', rb'\.cc:\d+\] "'),  # Triton
        (b'"', rb'\n[ \t]*[b\[]?"'),  # a line that is a string
        (b"'", rb"\n(?:[b{\[]|\[b)'"),  # Python's repr
        (b"\\", rb"\\n"),
        (b"&", ENTITY.encode()),
        (b"\xe2", rb"\xe2(?:\x80[\x91\x93\x94\x98\x99\x9c\x9d]|\x86\x92)"),  # smart quotes, dashes and arrows
    )
]
_BREAK = (b"<", re.compile(BREAK.encode()))
"""Verbose logs are full of its byte, so it is a sign only in a log whose head has one."""
_INDENTED_JSON = re.compile(rb"\s*(?:\[\s*)?\{\n|\[\n")
_WINDOW = 2000
"""Bytes that are searched for a sign from where its byte was found."""


class Unpacker:
    def __init__(self, places: Places, head: bytes = b"") -> None:
        self._has_breaks = bool(_BREAK[1].search(head))
        self._signs = [*_SIGNS, _BREAK] if self._has_breaks else _SIGNS
        self._members = bool(_INDENTED_JSON.match(head))
        """Indented JSON is the log. Until that is shown, it is a program's settings or answers, whatever they say."""
        self._places = places
        self._typesetting = Typesetting()

    def __call__(self, block: bytes, lines_before: int) -> bytes:
        pieces: list[bytes] = []
        done, number = 0, lines_before
        for start in _marked_lines(block, self._signs):
            end = block.index(b"\n", start)
            line = block[start:end].decode(errors="replace")
            text = self._plain(line)
            if text == line:
                continue
            number += block.count(b"\n", done, start)
            lines = plain(text.encode(errors="replace").replace(b"\0", b"") + b"\n")
            if (count := lines.count(b"\n")) > 1:
                self._places.split(number + 1, count)
            pieces += block[done:start], lines
            done, number = end + 1, number + count
        return b"".join([*pieces, block[done:]]) if pieces else block

    def _plain(self, line: str) -> str:
        from trtdoc.log.saved.records import is_a_logged_member, unpacked  # most logs need none of it

        self._members = self._members or is_a_logged_member(line)
        text = unpacked(line, self._members) or line
        if text is not line and "\\n" in text:  # a record's message may itself be a string's repr
            text = "\n".join(unpacked(inner) or inner for inner in text.split("\n"))
        if self._has_breaks:
            text = re.sub(BREAK, "\n", re.sub(f"{BREAK}$", "", text))
        if text.isascii() and "&" not in text:
            return text
        return "\n".join(map(self._typesetting.undone, text.split("\n")))


def _marked_lines(block: bytes, every_sign: list[tuple[bytes, re.Pattern[bytes]]]) -> list[int]:
    """Where each line with a sign starts."""
    present = set(filter(block.__contains__, {byte for byte, _ in every_sign}))
    signs = [(byte, sign) for byte, sign in every_sign if byte in present]
    text, starts = b"\n" + block if signs else b"", set()
    for byte, sign in signs:
        at = 0
        while (at := text.find(byte, at)) >= 0:
            end = text.find(b"\n", at + _WINDOW) + 1 or len(text)
            found = sign.search(text, text.rfind(b"\n", 0, at), end)
            if found:
                starts.add(text.rfind(b"\n", 0, found.end()))
            at = text.index(b"\n", found.end()) if found else end
    return sorted(starts)
