"""Checks one entry's TOML against the format, and names the field of each fault."""

import re
from collections.abc import Iterator
from typing import Any

from trtdoc.knowledge.checks import Check, Fault, flag, like, many, one_of, some_text, such_that, table_of, whole_number
from trtdoc.knowledge.model import EVIDENCE, FORMAT, KINDS, TOOLS
from trtdoc.knowledge.signature import Signature
from trtdoc.versions import is_range
from trtdoc.vocabulary import FEATURES, PRECISIONS, REMOVABLE, REWRITE_NAMES, SEVERITIES, SURVIVALS

SLUG = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_COMPARISON = re.compile(r"(\w+|\d+\.\d+) *(<=|>=|==|!=|<|>) *(\w+|\d+\.\d+)")
OPERATOR_CLASSES = ("added-later", "supported", "unsupported", "onnxruntime", "framework", "tensorrt-plugin", "custom")


def _signature(value: Any, field: str) -> str:
    try:
        return Signature(some_text(value, field)).source
    except ValueError as error:
        raise Fault(field, str(error)) from None


def _opening(value: Any, field: str) -> str:
    if Signature(_signature(value, field)).holes[0]:
        raise Fault(field, "must begin with literal text")
    return str(value)


def _globs(value: Any, field: str) -> dict[str, list[str]]:
    if not isinstance(value, dict):
        raise Fault(field, "must be a table of lists")
    return {name: many(some_text)(globs, f"{field}.{name}") for name, globs in value.items()}


def _command(value: Any, field: str) -> str:
    import shlex

    try:
        shlex.split(some_text(value, field))
    except ValueError as error:
        raise Fault(field, f"is not a command: {error}") from None
    return str(value)


ID = such_that(SLUG.fullmatch, "an id of lower-case words and hyphens")
_SOURCES = many(like(r"https?://[^\s<>\"]+", "an http or https address"))
RANGE = such_that(is_range, 'a range such as "8.6+", "7.2-8.2", "<8.6", "10.0" or "rtx"')
RANGES = many(RANGE)
_WHEN: Check = table_of({
    "message": many(_signature), "log": many(_signature), "not_log": many(_signature), "verbose": many(_opening),
    "seen": many(ID), "unseen": many(ID), "field": _globs,
    "compare": many(such_that(_COMPARISON.fullmatch, 'a comparison such as "workspace < requested"')),
    "command": many(some_text), "tensorrt": RANGES, "tool": many(one_of(*TOOLS)),
    "precision": many(one_of(*PRECISIONS)),
    "platform": many(one_of("jetson", "windows")),
    "observed": many(like(r"[a-z_]+", "a name from the table of observations")),
    "failed": flag, "operator": many(one_of(*OPERATOR_CLASSES)),
    "any": many(lambda value, field: _WHEN(value, field)),
})  # fmt: skip
_SIGNED = many(like(r"[+-]\w+", "a name after + or -"))
ACTION = table_of({
    "set_workspace": like(r"raise|lower|at-least (\{\w+\}|\d+)", '"raise", "lower" or "at-least {field}"'),
    "enable": many(one_of(*FEATURES)), "disable": many(one_of(*FEATURES, *REMOVABLE)),
    "precision_constraints": one_of("none", "prefer", "obey"),
    "layer_precision": like(r".+:(fp32|fp16|bf16|int32|int8)", "a layer and a type, as in {node}:fp32"),
    "free_layer": some_text, "tactic_sources": _SIGNED,
    "optimization_level": whole_number(0, 5, "must be 0 to 5"),
    "preview": _SIGNED, "fix_profile": flag, "respell_option": some_text, "load_as_onnx": flag,
    "load_plugin": some_text, "mixed_precision": flag, "check_outputs": flag,
    "upgrade": like(r"newer|\{\w+\}|\d{1,3}(\.\d{1,3}){0,3}", 'a release or "newer"'),
    "rewrite": one_of(*REWRITE_NAMES), "ops": many(some_text),
})  # fmt: skip
_REMEDY = table_of({
    "kind": one_of(*KINDS), "summary": some_text, "action": ACTION, "run": _command, "python": some_text,
    "cost": some_text, "when": _WHEN, "evidence": one_of(*EVIDENCE[1:]), "sources": _SOURCES,
    "recipe": like(r"[\w-]+", "a recipe's name"), "unless": _WHEN, "writes": like(r"\w[\w.-]*", "a file's name"),
}, "kind", "summary", "evidence")  # fmt: skip
_CAUSE = table_of({
    "title": some_text, "when": _WHEN, "tell": some_text, "summary": some_text, "severity": one_of(*SEVERITIES),
    "remedies": many(_REMEDY), "likeliest": flag,
}, "title")  # fmt: skip
_MYTH = table_of({"advice": some_text, "why": some_text, "sources": _SOURCES, "when": _WHEN}, "advice", "why")
_ENTRY = table_of({
    "format": whole_number(1, FORMAT, f"this trtdoc reads format {FORMAT}; a higher one needs a newer trtdoc"),
    "title": some_text, "severity": one_of(*SEVERITIES), "generic": flag, "signatures": many(_signature),
    "exact": flag, "anywhere": flag, "despite_level": flag, "survivable": one_of(*SURVIVALS),
    "explanation": some_text, "settle": some_text,
    "follows": many(such_that(lambda value: value == "*" or SLUG.fullmatch(value), 'an id or "*"')),
    "tools": many(one_of(*TOOLS)), "versions": RANGES, "examples": many(some_text),
    "example_origin": one_of("recorded", "cited", "source"), "near_misses": many(some_text), "sources": _SOURCES,
    "related": many(ID), "aliases": many(ID), "causes": many(_CAUSE), "remedies": many(_REMEDY),
    "myths": many(_MYTH), "when": _WHEN, "explains": many(ID),
}, "title", "explanation", "examples")  # fmt: skip


def checked_entry(data: dict[str, Any]) -> dict[str, Any]:
    """The entry in its plain form, in which every key that may be a list is one."""
    if "format" in data:  # first, so that a newer file is not reported as having unknown keys
        _ENTRY({"format": data["format"], **dict.fromkeys(("title", "signatures", "explanation", "examples"), "x")}, "")
    entry: dict[str, Any] = _ENTRY(data, "")
    entry.pop("format", None)
    if "when" not in entry and not entry.get("signatures"):
        raise Fault("signatures", "is required")
    if "when" in entry and (entry.get("signatures") or not entry["when"].get("log")):
        raise Fault("when", "stands in place of signatures, and needs a `log` line to point at")
    for field, remedy in remedies_of(entry):
        if remedy["evidence"] != "inferred" and not remedy.get("sources"):
            raise Fault(f"{field}.sources", f"is required for evidence that is {remedy['evidence']}")
    return entry


def remedies_of(entry: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every remedy of an entry in its plain form, with the name of its field."""
    owners = [(f"causes[{index}].", cause) for index, cause in enumerate(entry.get("causes", ()))]
    for lead, owner in [*owners, ("", entry)]:
        for index, remedy in enumerate(owner.get("remedies", ())):
            yield f"{lead}remedies[{index}]", remedy


def checked_config(table: Any) -> dict[str, Any]:
    checks = {
        "kb": many(some_text),
        "fail-on": one_of("error", "warning"),
        "require-success": flag,
        "ignore": many(some_text),
        "per-path-ignores": _globs,
    }
    return dict(table_of(checks)(table, "tool.trtdoc"))
