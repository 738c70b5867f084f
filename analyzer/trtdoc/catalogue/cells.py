"""The values of a reference table, in words."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from markupsafe import Markup

from trtdoc.builds.facts import Row
from trtdoc.builds.sizes import MIB
from trtdoc.catalogue.conditions import release_range
from trtdoc.catalogue.prose import clean, code, is_address, join, link, message_text, prose
from trtdoc.diagnosis.lookups import references
from trtdoc.knowledge.globs import readable, with_ellipses
from trtdoc.knowledge.templates import size
from trtdoc.versions import is_range

Show = Callable[[Any], str]
"""Gives markup, or text that the page escapes."""

_FIELD = re.compile(r"\{(\w+)(?:\|bytes)?\}")
_LONG_WORD = re.compile(r"\S{29}")
_ACRONYM = re.compile(r"(?i)\b(?:[a-z]{2,3}\d+|dla|gpu|cuda|io)\b")
_VALUES = {"mib": "MiB", "min": "min shape", "opt": "opt shape", "max": "max shape"}
_OPERANDS = {"(input)": "an input of the model", "(output)": "an output of the model", "(weight)": "a weight"}
_ORIGINS = {"onnxruntime": "ONNX Runtime", "tensorrt-plugin": "A plugin that ships with TensorRT"}
_SUFFIXES = {
    "ignored": "Ignored: `4G` is 4 MiB",
    "then": "Multiplies the number, which is still taken as MiB: `4G` is far beyond any GPU",
    "bytes": "Read as meant: `4G` is 4 GiB",
}


def plain(value: Any) -> str:
    if isinstance(value, list):
        return join(map(plain, value), ", ")
    if isinstance(value, dict):
        return join((join([spaced(key), plain(item)], ": ") for key, item in value.items()), "; ")
    text = ("yes" if value else "no") if isinstance(value, bool) else str(value)
    return link(text) if is_address(text) else prose(text)


def each(show: Show) -> Show:
    return lambda value: join(map(show, value if isinstance(value, list) else [value]), ", ")


def lines(parts: Iterable[str]) -> str:
    return join(parts, "<br>")


def spaced(name: Any) -> str:
    return clean(str(name).replace("_", " ").replace("-", " "))


def heading(key: str) -> str:
    return key[:1].upper() + spaced(key[1:])


def setting(key: str) -> str:
    return _ACRONYM.sub(lambda word: word[0].upper(), heading(key))


def name(value: Any) -> str:
    """A long one may be broken anywhere, and any other only where it has a space or a hyphen."""
    text = clean(str(value))
    return Markup('<code class="long">{}</code>').format(text) if _LONG_WORD.search(text) else code(text)


def option(text: str) -> str:
    """A browser would wrap it after the hyphens."""
    return Markup("<span>{}</span>").format(code(text))


def names(text: str) -> str:
    return each(name)(text.split())


def releases(value: Any) -> str:
    return each(lambda span: _unbroken(_span(span)))(value)


def _span(span: str) -> str:
    if span == "0+":
        return "all"
    if span.startswith("0-"):
        return f"up to {span[2:]}"
    return release_range(span) if is_range(span) else clean(span)


def _unbroken(text: str) -> str:
    return Markup("<span>{}</span>").format(clean(text))


def products(patterns: list[str]) -> str:
    found = dict.fromkeys(name for pattern in patterns for name in readable(pattern.replace("[0-9]", "…")))
    return join(map(_unbroken, found), ", ")


def patterns(value: str | list[str]) -> str:
    """A name that only adds an ending to another is left out, as `libnvinfer.so.8.*` is beside `libnvinfer.so.8`."""
    globs = [value] if isinstance(value, str) else value
    found = [one for glob in globs for one in readable(with_ellipses(glob))]
    return each(name)([one for one in found if not (one.endswith(".…") and one[:-2] in found)])


def operators(value: list[str]) -> str:
    return each(lambda op: "any operator" if op == "*" else _OPERANDS.get(op) or patterns(op))(value)


def origin(row: Row) -> str:
    return _ORIGINS.get(row["origin"]) or plain(row.get("project") or heading(row["origin"]))


def message(source: str) -> str:
    return name(message_text(source, named=False))


def form(text: str) -> str:
    """An option or a line of Python, with each value to give in capitals."""
    return name(_FIELD.sub(lambda field: _VALUES.get(field[1], field[1]).upper().replace(" ", "_"), text))


def sentence(text: str) -> str:
    return prose(_FIELD.sub("…", text))


def unit(count: int) -> str:
    return "MiB" if count == MIB else f"units of {size(count)}"


def suffix(value: str) -> str:
    return prose(_SUFFIXES[value])


def limit(count: int) -> str:
    return size(count) if count else "none"


def name_notes(row: Row) -> str:
    notes = [Markup("Replaced by {}.").format(name(row["instead"].split()[-1]))] if "instead" in row else []
    notes += [Markup("Inherits from {}.").format(names(row["bases"]))] if "bases" in row else []
    return join([*notes, *([] if row.get("rtx", True) else ["Not in TensorRT-RTX."])], " ")


def library_part(row: Row) -> str:
    said = [row["part"], *([releases(row["tensorrt"])] if "tensorrt" in row else [])]
    return join([*said, *([f"for CUDA {row['cuda']}"] if "cuda" in row else [])], " ")


def library_packages(row: Row) -> str:
    found = [join([tool, name(row[tool])], ": ") for tool in ("pip", "apt") if tool in row]
    return lines([*found, *([f"JetPack {row['jetpack']}"] if "jetpack" in row else [])])


def owner(text: str) -> str:
    return "Global" if text == "::" else name(text)


def supported(items: list[Row]) -> str:
    return join((f"{item['version']} for TensorRT {item['tensorrt']}" for item in items), ", ")


def first_release(since: str) -> str:
    """The parser of 7.2 is the oldest that was read."""
    return "7.2 or earlier" if since == "7.2" else since or "none"


def gpu_releases(row: Row) -> str:
    first, last = row.get("first"), row.get("last")
    if first and last:
        return f"{first} to {last}"
    return f"{first} and later" if first else f"up to {last}" if last else "no limit is known"


def other_name(row: Row) -> str:
    return prose(references.other_name(row))


def refused_form(row: Row) -> str:
    """The sentence of a limit, with the values that it leaves out."""
    if "says" not in row:
        return "Nothing: these releases import it beside the standard operators."
    said = [sentence(row["says"])]
    if "types" in row:
        said.append(Markup("Types: {}.").format(patterns(row["types"])))
    for key, lead in (("one_of", ""), ("other_than", "not ")):
        if key in row and "attribute" in row:
            values = join(map(name, row[key]), " or ")
            said.append(Markup("({} is {}{}.)").format(code(row["attribute"]), lead, values))
    return join(said, " ")
