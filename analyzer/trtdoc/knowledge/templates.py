"""Fills the `{field}` and `{field|bytes}` of an entry's text. Nothing else in a template has a meaning."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from typing import Any

_FIELD = re.compile(r"\{\{|\}\}|\{(?P<name>[a-z_][a-z0-9_]*)(?:\|(?P<filter>bytes))?\}")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z{`])|(?<=_note\})\s+")
_SHELL_WORD = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\])+""")
_QUOTED_FIELD = re.compile(r"`(\{[a-z_][a-z0-9_]*(?:\|bytes)?\})`")
_LOWER_START = re.compile(r"(?:^|(?<=[.!?] ))(?:the|an?|its|your)\b")
_UNITS = ("bytes", "KiB", "MiB", "GiB", "TiB")
_STAND_INS = {"python": "python3", "model": "model.onnx", "engine": "model.engine"}


def names_in(template: str) -> list[str]:
    return [found["name"] for found in _FIELD.finditer(template) if found["name"]]


def size(count: int) -> str:
    value, unit = float(count), 0
    while value >= 1024 and unit + 1 < len(_UNITS):
        value, unit = value / 1024, unit + 1
    return f"{value:.{1 if value < 100 else 0}f}".removesuffix(".0") + f" {_UNITS[unit]}"


def fill(template: str, fields: Mapping[str, Any], show: Callable[[str], str] = str) -> str:
    """A field that is not known shows as `<name>`."""

    def value(found: re.Match[str]) -> str:
        name = found["name"]
        if not name:
            return found[0][0]
        known = fields.get(name)
        if known in (None, ""):
            return _STAND_INS.get(name, f"<{name}>")
        text = ", ".join(known) if isinstance(known, list) else str(known)
        return size(int(text)) if found["filter"] and text.isdecimal() and len(text) < 30 else show(text)

    return _FIELD.sub(value, template)


def fill_sentences(template: str, fields: Mapping[str, Any], show: Callable[[str], str] = str) -> str:
    """Only the sentences whose fields are all known."""
    sentences = _SENTENCE_END.split(template.strip())
    whole = (text for text in sentences if all(fields.get(name) not in (None, "") for name in names_in(text)))
    return " ".join(fill(text, fields, show) for text in whole)


def fill_shell(template: str, fields: Mapping[str, Any], quote: Callable[[list[str]], str]) -> str:
    """A shell line. Its own pipes and variables stay; a word with a field in it is filled and then quoted whole."""

    def word(found: re.Match[str]) -> str:
        if not names_in(found[0]):
            return fill(found[0], {})
        is_code = template[: found.start()].rstrip().endswith(" -c")
        return quote([fill("".join(shlex.split(found[0])), fields, _escaped if is_code else str)])

    return _SHELL_WORD.sub(word, template)


def fill_python(template: str, fields: Mapping[str, Any]) -> list[str]:
    return fill(template, fields, _escaped).split("\n") if template else []


def _escaped(text: str) -> str:
    """A value that cannot end the Python string or comment that it stands in."""
    return repr(text + "\"'")[1:-4].replace('"', '\\"')


def fill_action(action: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: fill(value, fields) if isinstance(value, str) else value for name, value in action.items()}


class FieldWords:
    """Fills a template where there is no log, in the words of the table `field_words`."""

    def __init__(self, rows: list[dict[str, Any]]) -> None:
        self._fields = {row["field"]: row for row in rows if "field" in row and "value" not in row}
        self.values = {(row.get("field"), row["value"]): row["words"] for row in rows if "value" in row}
        """The words for a field and a glob that a condition tests it against."""
        phrases = (row for row in rows if "phrase" in row)
        self._phrases = sorted(phrases, key=lambda row: -len(row["phrase"]))
        self.placeholders = {
            name: f"<{row['placeholder']}>" for name, row in self._fields.items() if "placeholder" in row
        }
        """What stands for a field in a line to paste."""

    def name(self, field: str) -> str:
        """A field that the table lacks is called by its own name."""
        return str(self._fields.get(field, {}).get("words") or "the " + field.replace("_", " "))

    def text(self, template: str) -> str:
        template = self._rephrased(template)
        return _capitalised(fill(template, {name: self.name(name) for name in names_in(template)}))

    def sentences(self, template: str) -> str:
        """Without the sentences that are only there to give a value."""
        known = {name: row["words"] for name, row in self._fields.items() if row.get("stands_in")}
        return _capitalised(fill_sentences(self._rephrased(template), known))

    def can_paste(self, line: str) -> bool:
        """Whether each field of a line has a placeholder, or a usual value such as `model.onnx`."""
        return all(fill(f"{{{name}}}", self.placeholders) != f"<{name}>" for name in names_in(line))

    def tables(self, texts: Iterable[str]) -> list[str]:
        """The tables in which a reader finds the values that these templates leave open."""
        text = " ".join(texts)
        rows = [row for row in self._phrases if row["phrase"] in text]
        rows += [self._fields[name] for name in names_in(text) if name in self._fields]
        return list(dict.fromkeys(row["table"] for row in rows if "table" in row))

    def _rephrased(self, template: str) -> str:
        if "{" not in template:
            return template
        for row in self._phrases:
            template = template.replace(row["phrase"], row["words"])
        return _QUOTED_FIELD.sub(r"\1", template)


def _capitalised(text: str) -> str:
    return _LOWER_START.sub(lambda found: found[0].capitalize(), text.strip())
