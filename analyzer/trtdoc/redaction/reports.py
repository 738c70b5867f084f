"""A diagnosis with nothing private in it, ready for any form of output."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any
from urllib.parse import quote_plus, unquote_plus

from trtdoc.diagnosis.findings import TRACKER
from trtdoc.diagnosis.report import Build, Finding, Report
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.redaction.public import Public, public_words, words_of
from trtdoc.redaction.redactor import Redactor

_NOTE = "Words such as folder1, file1 and name1 stand for the real ones."

# How each field of a report is treated, by its name. Any other field is taken for the log's own text.
_AS_IT_IS = {
    "id", "role", "outcome", "title", "cause", "candidates", "explanation", "match", "similar", "look_at", "kind",
    "evidence", "sources", "reproduced_on", "tool", "tensorrt", "result", "module", "flags", "network_flags",
}  # fmt: skip
_OUR_WORDS = {"summary", "settle", "myths", "remedies", "gpu"}
"""An entry's sentences and commands, filled in with what the other fields hold."""
_COMMANDS = {"command", "argv"}

# The fields of a finding that hold a name, a file, a release, or TensorRT's own code.
_NAMES = ("node", "layer", "tensor", "name", "input", "inputs", "outputs")
_OPERATORS = ("op", "plugin")
_FILES = ("path", "model", "engine")
_CODE = ("function", "assertion", "condition", "check", "class", "api", "api_instead")
_EVERY_MODELS = "input inputs output outputs data image images shape"


def redacted(reports: list[Report], kb: KnowledgeBase) -> list[Report]:
    """Copies, in which one real name has one neutral name throughout."""
    redactor = Redactor(public_words(kb))
    ids = {one.id for report in reports for build in report.builds for one in build.findings if one.id}
    needed = words_of(map(kb.entry, ids), _EVERY_MODELS)
    for report in reports:
        redactor.hide("path", report.path)
        for build in report.builds:
            _learn(build, redactor, needed)
    _neutral(reports, redactor, redactor.text)
    return [replace(one, notes=[*one.notes, _NOTE]) for one in _neutral(reports, redactor, redactor.text)]


def _learn(build: Build, redactor: Redactor, needed: Public) -> None:
    """What the diagnosis has told to be a name or a file needs no pattern to find it."""
    settings = build.settings
    names = [*settings.profile, *settings.layer_precisions, *settings.layer_output_types] if settings else []
    names += build.recorded.inputs if build.recorded else ()
    for finding in build.findings:
        redactor.allow_code(" ".join(_held(finding, _CODE)))
        names += [*finding.names, *_held(finding, _NAMES)]
        for operator in (*finding.operators, *_held(finding, _OPERATORS)):
            redactor.hide_name(operator)
        redactor.hide_unknown_words(" ".join(finding.observed))
        for path in _held(finding, _FILES):
            redactor.hide("path", path)
    for file in (build.model, build.context.get("engine")):
        redactor.hide("path", file or "")
    redactor.hide_name(build.context.get("producer", ""))
    operators = {operator for finding in build.findings for operator in _held(finding, _OPERATORS)}
    for name in names:
        redactor.hide_name(name)
        if name.isalpha() and name[1:] and name not in needed and name not in operators:
            redactor.hide_everyday(name)


def _held(finding: Finding, keys: tuple[str, ...]) -> list[str]:
    values = [finding.fields.get(key, []) for key in keys]
    return [str(item) for value in values for item in (value if isinstance(value, list) else [value])]


def _neutral(value: Any, redactor: Redactor, redact: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list):
        return [_neutral(item, redactor, redact) for item in value]
    if isinstance(value, dict):
        return {redactor.text(key, names=False): _neutral(item, redactor, redact) for key, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        private = [one.name for one in fields(value) if one.name not in _AS_IT_IS]
        return replace(value, **{name: _field(name, getattr(value, name), redactor, redact) for name in private})
    return value


def _field(name: str, value: Any, redactor: Redactor, redact: Callable[[str], str]) -> Any:
    if name == "search" and value:
        return TRACKER + quote_plus(redactor.text(unquote_plus(value.removeprefix(TRACKER))), errors="replace")
    if name in _OUR_WORDS:
        redact = partial(redactor.text, names=False)
    elif name in _COMMANDS and value and redact == redactor.text:
        return redactor.command(value)
    return _neutral(value, redactor, redact)
