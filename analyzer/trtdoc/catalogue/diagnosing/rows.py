"""A screen for a web page: it keeps what a terminal would be told, and leaves wrapping and colour to the browser."""

from collections.abc import Mapping
from typing import Any

from trtdoc.output.safe import printable
from trtdoc.output.screen import Screen, abridged

WIDTH = 160
"""Quotations are shortened as they are in a terminal of this width."""
Row = dict[str, Any]


class Rows(Screen):
    """Each row has a `kind` and a `text`. Its `lead` stands before the text, and its `tail` after it."""

    def __init__(self, links: Mapping[str, str] | None = None) -> None:
        """`links` gives the address for each text that has one."""
        super().__init__(WIDTH)
        self.rows: list[Row] = []
        self._links = links or {}

    def _add(self, kind: str, lines: list[str], lead: str, **more: Any) -> None:
        row = {"lead": printable(lead).strip(), **more}
        given = {key: value for key, value in row.items() if value}
        self.rows.append({"kind": kind, "text": "\n".join(map(printable, lines)), **given})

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
        self._add("say", [text], lead, style=style, colour=lead_style, tail=printable(tail), href=self._links.get(text))

    def verbatim(self, text: str, lead: str = "", style: str = "cyan") -> None:
        super().verbatim(text, lead, style)  # the writer looks in `lines` for a command that it has given already
        if text in self._links:
            self._add("say", [text], lead, href=self._links[text])
        else:
            self._add("paste" if style == "cyan" else "place", [text], lead)

    def code(self, lines: list[str], lead: str) -> None:
        if lines:
            self._add("paste", lines, lead)

    def clipped(self, text: str, lead: str, rows: int) -> None:
        self._add("quote", [abridged(text, (self.width - len(lead)) * rows)], lead)
