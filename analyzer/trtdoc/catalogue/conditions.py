"""A `when` table in words that a reader can check against their own log."""

from collections.abc import Callable, Iterable, Mapping

from markupsafe import Markup

from trtdoc.builds.facts import in_words
from trtdoc.catalogue.names import entry_path, tool_name
from trtdoc.catalogue.prose import clean, code, join, message_text
from trtdoc.knowledge.globs import with_ellipses
from trtdoc.knowledge.model import Condition, Entry
from trtdoc.knowledge.templates import FieldWords

_OPERATORS = {
    "added-later": "standard, but newer than your TensorRT",
    "supported": "one that your TensorRT has",
    "unsupported": "standard, but in no TensorRT release",
    "onnxruntime": "one of ONNX Runtime's own",
    "framework": "one that another project defines",
    "tensorrt-plugin": "a plugin that ships with TensorRT",
    "custom": "a custom one",
}
_PLATFORMS = {"jetson": "a Jetson", "windows": "Windows"}
_SIGNS = {"<=": "at most", ">=": "at least", "==": "equal to", "!=": "not", "<": "less than", ">": "more than"}
_ANY_VALUE = ("*", "?*")


def release_range(span: str) -> str:
    if span.startswith("<"):
        return f"older than {span[1:]}"
    return {"rtx": "TensorRT-RTX", "unknown": "not stated in the log"}.get(span) or in_words([span])


def describe(when: Condition, entries: Mapping[str, Entry], words: FieldWords) -> Markup:
    """One clause a key, joined with "and". Links are relative to an entry's page."""

    def finding(name: str) -> Markup:
        if name not in entries:
            return code(name)
        return Markup('<a href="../{}">{}</a>').format(entry_path(entries[name].id), clean(entries[name].title))

    clauses: dict[str, tuple[str, Callable[[str], str]]] = {
        "message": ("the message has ", _quoted),
        "log": ("a line of the log has ", _quoted),
        "verbose": ("a line of the verbose log starts with ", _quoted),
        "not_log": ("no line has ", _quoted),
        "seen": ("the log also shows ", finding),
        "unseen": ("the log does not show ", finding),
        "observed": ("the file or the machine shows ", lambda name: name.replace("_", " ")),
        "operator": ("the operator is ", lambda name: _OPERATORS.get(name, name)),
        "compare": ("", lambda text: _comparison(text, words)),
        "command": ("the command has ", _glob),
        "tensorrt": ("the release is ", release_range),
        "tool": ("the tool is ", tool_name),
        "precision": ("the build asks for ", str.upper),
        "platform": ("it runs on ", lambda name: _PLATFORMS.get(name, name)),
    }
    said = [lead + _any_of(map(show, when[key])) for key, (lead, show) in clauses.items() if key in when]
    for name, globs in when.get("field", {}).items():
        values = (words.values.get((name, glob)) or ("known" if glob in _ANY_VALUE else _glob(glob)) for glob in globs)
        said.append(join([words.name(name), _any_of(values)], " is "))
    if "failed" in when:
        said.append(Markup("another error failed the build" if when["failed"] else "no other error failed the build"))
    if "any" in when:
        said.append(Markup("either ") + join([describe(one, entries, words) for one in when["any"]], "; or "))
    # A key that is newer than this wording is still shown.
    said += [code(f"{key} = {when[key]}") for key in when if key not in (*clauses, "field", "failed", "any")]
    return join(said, ", and ")


def _any_of(items: Iterable[str]) -> Markup:
    *first, last = [*items] or [""]
    return join([join(first, ", "), last] if first else [last], " or ")


def _glob(glob: str) -> Markup:
    return code(with_ellipses(glob))


def _quoted(source: str) -> Markup:
    return code(message_text(source, named=False))


def _comparison(text: str, words: FieldWords) -> Markup:
    sign = next(sign for sign in _SIGNS if sign in text)
    left, _, right = (side.strip() for side in text.partition(sign))
    return join([words.name(side) if side.isidentifier() else side for side in (left, right)], f" is {_SIGNS[sign]} ")
