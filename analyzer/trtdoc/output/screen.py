"""Lays text out for a terminal: wrapping, clipping and colour."""

import re
import textwrap

from trtdoc.diagnosis.findings import short_name
from trtdoc.output.safe import printable

_CODES = {"red": "1;31", "green": "1;32", "yellow": "1;33", "cyan": "36", "bold": "1", "dim": "2"}
_SENTENCE_START = re.compile(r"(?<=[.!?:])\s+(?=[A-Z])")
_LONGEST_WORD = 64
_GAP = " … "


def abridged(text: str, room: int) -> str:
    """A message in about `room` characters. Long names and its middle go first: the reason tends to come last.

    A last sentence of ordinary length is kept whole, even where that takes more room.
    """
    if len(text) > room:
        ends = text if len(text) < 8 * room else text[: 4 * room] + _GAP + text[-4 * room :]
        text = " ".join(short_name(word, _LONGEST_WORD) for word in ends.split())
    if len(text) <= room + room // 4:
        return text
    last = _SENTENCE_START.split(text)[-1]
    kept = max(room // 2, len(last) if len(last) <= room else 0)
    head, tail = text[: room // 2], text[-kept:]
    if tail != last:
        tail = tail.partition(" ")[2] or tail
    return (head.rpartition(" ")[0] or head) + _GAP + tail if len(text) > room // 2 + kept else text


class Screen:
    def __init__(self, width: int = 80, colour: bool = False) -> None:
        self.width = width
        self.colour = colour
        self.lines: list[str] = []

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self.colour and style and text else text

    def blank(self) -> None:
        if self.lines and self.lines[-1]:
            self.lines.append("")

    def say(
        self,
        text: str,
        lead: str = "",
        *,
        style: str = "",
        lead_style: str = "",
        hang: int | None = None,
        tail: str = "",
    ) -> None:
        """Wrap `text` after `lead`, with `tail` set against the right margin."""
        lead = printable(lead)
        margin = " " * (len(lead) if hang is None else hang)
        wrapper = textwrap.TextWrapper(
            self.width, initial_indent=" " * len(lead), subsequent_indent=margin, break_on_hyphens=False,
            break_long_words=False,
        )  # fmt: skip
        rows = wrapper.wrap(printable(text)) or [" " * len(lead)]
        painted = [self.paint(lead, lead_style) + self.paint(rows[0][len(lead) :], style)]
        painted += [margin + self.paint(row[len(margin) :], style) for row in rows[1:]]
        if tail := printable(tail):
            gap = self.width - 1 - len(rows[-1]) - len(tail)
            if gap < 2:
                painted.append("")
                gap = self.width - 1 - len(tail)
            painted[-1] += " " * gap + self.paint(tail, "dim")
        self.lines += painted

    def verbatim(self, text: str, lead: str = "", style: str = "cyan") -> None:
        """A line to paste, which is never wrapped or shortened."""
        self.lines.append(lead + self.paint(printable(text), style))

    def code(self, lines: list[str], lead: str) -> None:
        """Lines that are pasted together."""
        for line in lines:
            self.verbatim(line, lead)

    def clipped(self, text: str, lead: str, rows: int) -> None:
        """About `rows` lines of a quotation, each after `lead`, whose digits are shown only once."""
        room = max(self.width - len(lead), 20)
        for row in textwrap.wrap(printable(abridged(text, room * rows)), room, break_on_hyphens=False):
            self.lines.append(self.paint(lead, "dim") + row)
            lead = "".join(" " if char.isdigit() else char for char in lead)

    def text(self) -> str:
        return "\n".join(line.rstrip() for line in self.lines).rstrip("\n") + "\n"
