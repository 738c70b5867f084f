"""Undoes what a web page does to a pasted log: HTML's line breaks and escapes, and smart quotes, arrows and dashes."""

import re

ENTITY = r"&(?:gt|lt|amp|quot|apos|nbsp|#\d{1,7}|#x[0-9a-fA-F]{1,6});"
BREAK = r"</?(?:br|BR) ?/?>"
_ENTITY = re.compile(ENTITY)
_PLAIN = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "→": "->", "\u2011": "-"})
_NODE_EDGE = re.compile(r"[–—]-? ((?:Begin|End) node) [–—]-?")
_OPTION_DASH = re.compile(r"(?<= )[–—]-?(?=[A-Za-z])")
_COMMAND = re.compile(r"\b(?:trtexec(?:\.exe)?|polygraphy \w+) ")


class Typesetting:
    def __init__(self) -> None:
        self._all_dashes = False
        """The last command had no `--` left, so the page changed them, and not whoever typed it."""

    def undone(self, line: str) -> str:
        if _ENTITY.search(line):
            import html

            line = html.unescape(line)
        line = _NODE_EDGE.sub(r"--- \1 ---", line.translate(_PLAIN))
        if not _OPTION_DASH.search(line):
            return line
        command = _COMMAND.search(line)
        if command:
            self._all_dashes = " --" not in line[command.start() :]
        goes_on = _OPTION_DASH.match(" " + line.lstrip(), 1)
        # Elsewhere a dash stays, since trtexec may be quoting one that it was given.
        return _OPTION_DASH.sub("--", " " + line)[1:] if command or goes_on or self._all_dashes else line
