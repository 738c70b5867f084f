"""An entry's text as HTML. Backticks make code, and all else is escaped."""

import re
from collections.abc import Iterable, Sequence

from markupsafe import Markup, escape

from trtdoc.knowledge.signature import signature
from trtdoc.output.safe import printable

_CODE = re.compile(r"`([^`]+)`")
PLACEHOLDER = re.compile(r"(<[a-z_][a-z0-9_. ]*>)")
_OPTION_START = re.compile(r"(?<= )(?='?-)")
_ADDRESS = re.compile(r"https?://(?P<host>[^\s/<>\"\\?#]+)(?P<path>[^\s<>\"]*)")
_THREAD = re.compile(r"/([^/]+/[^/]+)/(?:issues|pull|discussions)/(\d+)")
_FILE = re.compile(r"/([^/]+/[^/]+)/(?:blob|tree)/((?:release/)?[^/]+)/(?:.*/)?([^/#?]+)")
_LABEL = 64
_COMMIT = 40


def clean(text: str) -> str:
    """Lines with no control codes, and no marks that reorder the text around them."""
    return "\n".join(printable(line) for line in text.replace("\r\n", "\n").split("\n"))


def join(parts: Iterable[str], between: str = "") -> Markup:
    return Markup(between).join(parts)


def code(text: str) -> Markup:
    return Markup("<code>{}</code>").format(clean(text))


def with_placeholders(text: str, placeholders: Iterable[str]) -> Markup:
    """Marks these parts, each such as `<name>`. The brackets stay, so that a copy shows what to fill in."""
    wanted = set(placeholders)
    parts = PLACEHOLDER.split(clean(text))
    return join(Markup("<var>{}</var>").format(part) if part in wanted else part for part in parts)


def to_paste(text: str, placeholders: Sequence[str]) -> Markup:
    """A command's options are kept whole, since a browser would wrap a line between the two hyphens."""
    if "\n" in text:
        return with_placeholders(text, placeholders)
    parts = (with_placeholders(part, placeholders) for part in _OPTION_START.split(text))
    return join(Markup("<span>{}</span>").format(part) for part in parts)


def prose(text: str) -> Markup:
    return join(code(piece) if at % 2 else clean(piece) for at, piece in enumerate(_CODE.split(text.strip())))


def message_text(source: str, named: bool = True) -> str:
    """A signature as a person reads it: a named hole as `<name>`, and any other inside it as an ellipsis."""
    parsed = signature(source)
    holes = ["" if not hole else f"<{hole.name}>" if hole.name and named else "…" for hole in parsed.holes]
    text = "".join(hole + literal for hole, literal in zip(holes, [*parsed.literals, ""], strict=True))
    return " ".join(text.split()).strip("… ")


def message(source: str) -> Markup:
    return with_placeholders(message_text(source), (f"<{name}>" for name in signature(source).names))


def is_address(text: str) -> bool:
    return bool(_ADDRESS.fullmatch(text)) and text.isprintable()


def link(address: str) -> Markup:
    """A source under a short name. Anything but a web address stays text."""
    found = _ADDRESS.fullmatch(address)
    if not found or not is_address(address):
        return escape(clean(address))
    host, path = found["host"], found["path"]
    label = host.removeprefix("www.") + path.rstrip("/")
    if host == "github.com" and (thread := _THREAD.match(path)):
        label = f"{thread[1]}#{thread[2]}"
    elif host == "github.com" and (file := _FILE.match(path)):
        label = f"{file[1]} {file[2][: 7 if len(file[2]) == _COMMIT else 16]}: {file[3]}"
    elif len(label) > _LABEL:
        label = f"{host}/…/{label.rpartition('/')[2][:_LABEL]}"
    return Markup('<a href="{}" rel="noreferrer">{}</a>').format(address, label)
