"""Takes a log's lines out of JSON and logfmt records, and out of a string as JSON or Python's `repr` writes it."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from trtdoc.log.grammar import shape_of
from trtdoc.log.source import plain

_JSON = re.compile(r'\[?\{ ?"')
_PAIR = re.compile(r'([\w.@-]+)=("(?:[^"\\]|\\.)*"|\S*)(?: +|$)')
_LOGFMT = re.compile(r"(?<![^ ])(?:time|ts|t|timestamp|level|lvl|msg|message)=")
_STRING = re.compile(r"""(?<![\w\\])b?(?:"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*')""")
_WHOLE_STRING = re.compile(r'([ \t]*|.{1,300}\.cc:\d+\] )("[^"\\]*(?:\\.[^"\\]*)*")(,?)')
_MEMBER = re.compile(r'\s*("[^"\\]{1,80}" ?: ?".*"),?')
_MESSAGES = ("log", "message", "msg", "@message", "text", "textpayload", "event", "body", "line", "stdout", "stderr")
_TAGGED = re.compile(r"\[[EWF!]\] |\[TRT\]|\[TensorRT|Error Code")
_LOGGED = re.compile(rf"\n|{_TAGGED.pattern}")
_LEVELS = ("level", "levelname", "lvl", "severity", "log.level", "@level")
_LEVEL_NAMES = {
    "err": "ERROR", "fat": "ERROR", "cri": "ERROR", "war": "WARNING", "inf": "INFO", "deb": "DEBUG", "tra": "DEBUG",
}  # fmt: skip
_WRITERS = ("pod", "container", "container_name", "rank", "local_rank")
_PREFIX_LENGTH = 400


def is_a_logged_member(line: str) -> bool:
    """Whether this line of indented JSON holds a logger's line."""
    return bool(_MEMBER.fullmatch(line) and _TAGGED.search(line))


def unpacked(line: str, members: bool = False) -> str | None:
    """The lines that this one holds; None if it is a plain line. With `members`, records may span several lines."""
    member = _MEMBER.fullmatch(line) if members else None
    record = f"{{{member[1]}}}" if member else line
    try:
        return _from_json(record) or _from_logfmt(line) or _from_repr(line) or _from_strings(line)
    except RecursionError:
        return None


def _from_json(line: str) -> str | None:
    found = _JSON.search(line, 0, _PREFIX_LENGTH)
    if not found:
        return None
    start = found.start() + (found[0][0] == "[" and not line.rstrip().endswith("]"))
    try:
        value, end = json.JSONDecoder(strict=False).raw_decode(line, start)
    except ValueError:
        return None
    before = line[:start] if line[:start].strip("[, ") else ""
    if line[end:].strip("], ") or (before and _says_something(before)):
        return None
    records = value if isinstance(value, list) else [value]
    texts = [text for record in records if isinstance(record, dict) for text in _texts(record)]
    return _behind(before, "\n".join(texts)) if texts else None


def _says_something(before: str) -> bool:
    """Whether this is a complaint that quotes some JSON, which stays part of its message."""
    shape = shape_of(before)
    return bool(before[shape.message :].strip()) and (shape.level in ("error", "warning") or "RAISED" in shape.prefixes)


def _from_logfmt(line: str) -> str | None:
    first = _LOGFMT.search(line, 0, _PREFIX_LENGTH)
    if not first:
        return None
    record, at = {}, first.start()
    while pair := _PAIR.match(line, at):
        record[pair[1]], at = _value(pair[2]) if pair[2].startswith('"') else pair[2], pair.end()
    before = line[: first.start()]
    if at < len(line) or not record.keys() & ("msg", "message") or (before and _says_something(before)):
        return None
    before = "" if _PAIR.match(before) else before
    return _behind(before, "\n".join(_texts(record)))


def _from_repr(line: str) -> str | None:
    """From a line that is all Python's `repr` of bytes, of a record or of a list of lines."""
    if not line.startswith(("b'", 'b"', "{'", "['", '["', "[b'")):
        return None
    value = _evaluated(line)
    if isinstance(value, bytes):
        return _text_of(value).rstrip("\r\n") or " "
    texts = _texts({str(key): item for key, item in value.items()} if isinstance(value, dict) else {"": value})
    return "\n".join(texts) or None


def _texts(record: dict[str, Any]) -> list[str]:
    """A record's messages as a logger would have printed them, standard output before standard error."""
    level = next((str(record[key])[:3].lower() for key in _LEVELS if key in record), "")
    writer = "-".join(re.sub(r"[^\w.-]", "", str(record[key]))[:24] for key in _WRITERS if key in record)
    origin = f"{writer[:80]} | " if writer else ""
    prefix = origin + (f"{_LEVEL_NAMES[level]}:record:" if level in _LEVEL_NAMES else "")
    texts = (text.removesuffix("\n") for text in _strings(record))
    return [prefix + text.replace("\n", "\n" + origin) for text in texts]


def _strings(record: dict[str, Any]) -> Iterator[str]:
    seen: list[str] = []
    for key, value in sorted(record.items(), key=lambda item: item[0].startswith("stderr")):
        if isinstance(value, list) and value and all(isinstance(item, str | bytes) for item in value):
            lines = "\n".join(_text_of(item).removesuffix("\n") for item in value)
            found = [lines] if _holds_log(lines) else []
        elif isinstance(value, str):
            found = [value] if key.lower() in _MESSAGES or _LOGGED.search(value) else []
        else:
            inner = value if isinstance(value, list) else [value]
            found = [text for item in inner if isinstance(item, dict) for text in _strings(item)]
        for text in found:
            if not (text and any(text.rstrip() in earlier for earlier in seen)):  # loguru and Ansible give it twice
                seen = [*seen[-4:], text]
                yield text


def _from_strings(line: str) -> str | None:
    if whole := _WHOLE_STRING.fullmatch(line):
        from_triton = bool(whole[1].strip())  # which quotes every message
        if from_triton or ("\\n" not in line and (whole[3] or _holds_log(whole[2][1:-1]))):
            return whole[1] + _value(whole[2]).removesuffix("\n")
    if "\\n" not in line:
        return None
    texts = [(found.start(), _value(found[0])) for found in _STRING.finditer(line) if "\\n" in found[0]]
    logs = [(start, text.removesuffix("\n")) for start, text in texts if "\n" in text and _holds_log(text)]
    if not logs:
        return None
    before, held = line[: logs[0][0]], "\n".join(text for _, text in logs)
    if _says_something(before):  # a complaint comes after the output that it quotes
        return _behind(before[: shape_of(before).carried], held) + f"\n{before}"
    return _behind(before if before.strip("[( ") else "", held)


def _value(literal: str) -> str:
    """What a quoted string stands for, or the text itself if it is no valid string."""
    if literal.startswith('"') and "\\x" not in literal:
        with suppress(ValueError):
            return str(json.loads(literal, strict=False))
    return _text_of(value) if isinstance(value := _evaluated(literal), str | bytes) else literal


def _evaluated(literal: str) -> object:
    with suppress(ValueError, SyntaxError, TypeError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of escapes that Python does not know
        return ast.literal_eval(literal)
    return None


def _text_of(value: str | bytes) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _holds_log(text: str) -> bool:
    """A Windows path and a node's doc string have `\\n` in them too, but no logger's lines."""
    lines = plain(text.encode(errors="replace")).decode(errors="replace").split("\n")
    shapes = (shape_of(line[:1000].rstrip()) for line in (*lines[:20], *lines[-20:]))
    return any(shape.logged or shape.kind in ("traceback", "milestone", "error", "parser", "crash") for shape in shapes)


def _behind(before: str, text: str) -> str:
    """The text behind what stood before it on the line. Of that, only what carried the line is on every line."""
    if not before:
        return text or " "
    shape = shape_of(before)
    carrier = before[: shape.carried]
    text = text.replace("\n", "\n" + carrier)
    return f"{before}\n{carrier}{text}" if before[shape.message :].strip() else before + text
