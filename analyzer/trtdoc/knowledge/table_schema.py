"""Checks a table's rows against the columns that trtdoc reads, and names the row and column of each fault."""

import re
from difflib import get_close_matches
from typing import Any, NamedTuple

from trtdoc.knowledge import inert
from trtdoc.knowledge.checks import (
    Check,
    Fault,
    flag,
    like,
    many,
    one_of,
    some_text,
    such_that,
    table_of,
    text,
    whole_number,
)
from trtdoc.knowledge.model import KINDS, TOOLS
from trtdoc.knowledge.schema import ACTION, ID, OPERATOR_CLASSES, RANGE, RANGES
from trtdoc.knowledge.signature import Signature
from trtdoc.versions import is_range


class Columns(NamedTuple):
    required: dict[str, Check]
    optional: dict[str, Check] = {}


def _or_empty(check: Check) -> Check:
    return lambda value, field: value if value == "" else check(value, field)


def _number_or_text(value: Any, field: str) -> Any:
    return value if type(value) in (int, float) else some_text(value, field)


def _signature(value: Any, field: str) -> str:
    try:
        return Signature(some_text(value, field)).source
    except ValueError as error:
        raise Fault(field, str(error)) from None


def _pattern(value: Any, field: str) -> str:
    try:
        return re.compile(f"(?:{some_text(value, field)})").pattern[3:-1]
    except re.error as error:
        raise Fault(field, f"is not a regular expression: {error}") from None


_COUNT = whole_number(0, 1 << 62, "must be a whole number")
_NUMBER = like(r"\d{1,3}(\.\d{1,4}){0,3}", 'a release such as "8.6"')
_RELEASE = _or_empty(_NUMBER)
_SPAN = such_that(lambda value: value[0].isdigit() and is_range(value), 'a range such as "8.6+" or "7.2-8.2"')
_NAME = like(r"[A-Za-z]\w*", "a name of letters, digits and underscores")
_OPTION = like(r"--?[A-Za-z][\w-]*", "one option, with no value")
_OPTIONS = _or_empty(such_that(inert.is_options, "options with plain values, such as --name={value}"))
_PYTHON = _or_empty(such_that(inert.is_python, "one assignment or call on TensorRT's objects, with no text in it"))
_NAMES = Columns({"owner": some_text}, {
    "names": some_text, "versions": many(_SPAN), "instead": like(r"\S+ \w+", "a class and a name"), "rtx": flag,
    "bases": some_text,
})  # fmt: skip
_PACKAGE = like(r"[a-z][\w.{}=*-]*", "the name of a package")
_SUPPORT = table_of({"tensorrt": _COUNT, "version": _RELEASE, "source": text}, "tensorrt", "version", "source")

TABLES = {
    "axis_roles": Columns(
        {"role": some_text, "min": _COUNT, "opt": _COUNT, "max": _COUNT, "why": some_text},
        {"cap": _COUNT, "needs": _COUNT, "words": many(some_text), "outputs": many(some_text),
         "config": many(some_text)},
    ),
    "common_failures": Columns({"entry": ID, "threads": _COUNT}),
    "companions": Columns(
        {"tool": one_of(*TOOLS), "name": some_text, "version": some_text, "tensorrt": _RELEASE},
        {"cuda": _COUNT, "source": text},
    ),
    "cpp_names": _NAMES,
    "cuda_drivers": Columns({"cuda": _COUNT, "driver": _COUNT}),
    "error_codes": Columns({"code": _COUNT}, {"tensorrt": text, "parser": text}),
    "fallback_remedies": Columns(
        {"stages": many(one_of("limit", "builder", "wrong-outputs")), "kind": one_of(*KINDS), "summary": some_text,
         "action": ACTION},
        {"cost": some_text, "needs": many(_NAME)},
    ),
    "field_words": Columns(
        {"words": text},
        {"field": _NAME, "value": some_text, "phrase": some_text, "stands_in": flag, "table": _NAME,
         "placeholder": like(r"[a-z][a-z ]*", "words in lower case")},
    ),
    "foreign_operators": Columns(
        {"pattern": some_text, "origin": one_of(*OPERATOR_CLASSES)}, {"project": text, "advice": text, "source": text}
    ),
    "gpus": Columns(
        {"sm": some_text},
        {"name": text, "first": _RELEASE, "last": _RELEASE, "jetson": flag, "products": many(some_text)},
    ),
    "jetpack": Columns(
        {"jetpack": _number_or_text, "tensorrt": text}, {"sms": many(_number_or_text), "note": text, "source": text}
    ),
    "known_bugs": Columns(
        {"message": _signature, "versions": RANGE, "fixed": _NUMBER, "evidence": one_of("reported", "documented"),
         "source": some_text}
    ),
    "libraries": Columns(
        {"files": many(some_text), "part": some_text},
        {"tensorrt": _SPAN, "cuda": _COUNT, "pip": _PACKAGE, "apt": _PACKAGE, "jetpack": some_text, "note": text},
    ),
    "marks": Columns(
        {"shows": one_of("tool", "platform", "tensorrt"), "name": some_text},
        {"words": many(some_text), "patterns": many(_pattern), "unless": many(_pattern), "quoting": many(_pattern)},
    ),
    "observations": Columns(
        {"name": _NAME, "subject": one_of("model", "engine", "machine"), "entry": ID, "says": some_text},
        {"explains": many(ID), "fields": many(_NAME)},
    ),
    "operator_limits": Columns(
        {"ops": many(some_text)},
        {"entry": ID, "says": some_text, "versions": RANGES, "unsure": RANGES, "domain": text, "attribute": some_text,
         "default": _number_or_text, "one_of": many(_number_or_text), "other_than": many(_number_or_text),
         "input": many(_COUNT), "output": many(_COUNT), "types": many(some_text), "ranks": many(_COUNT),
         "origins": many(one_of("constant", "folded", "shape", "variable", "input")), "nonzero": flag, "over": _COUNT,
         "inner": flag},
    ),
    "operators": Columns({"name": some_text}, {"opset": _COUNT, "since": _RELEASE, "note": text}),
    "packages": Columns(
        {"name": some_text, "module": _NAME}, {"tool": one_of(*TOOLS), "pip": _PACKAGE, "supports": many(_SUPPORT)}
    ),
    "parser_opsets": Columns({"versions": RANGE, "opset": _COUNT}),
    "python_names": _NAMES,
    "releases": Columns(
        {"release": _NUMBER, "cuda": many(_COUNT)},
        {"cudnn": some_text, "driver": _COUNT, "pip": _PACKAGE, "pip_cuda": _COUNT, "python": _SPAN, "windows": flag,
         "offered": flag, "drops": some_text},
    ),
    "search_words": Columns(
        {"typed": many(some_text)},
        {"entries": many(ID), "names_of": many(_NAME), "means": many(_NAME), "ignored": flag},
    ),
    "serialization": Columns({"tag": _number_or_text, "release": some_text}, {"source": text}),
    "setting_values": Columns(
        {"setting": _NAME, "name": _NAME, "trtexec": _NAME, "versions": RANGE}, {"on": _or_empty(RANGE), "rtx": flag}
    ),
    "settings": Columns(
        {"setting": _NAME, "versions": RANGE},
        {"rtx": flag, "trtexec": _OPTIONS, "trtexec_off": _OPTIONS, "polygraphy": _OPTIONS, "polygraphy_off": _OPTIONS,
         "polygraphy_removed": _RELEASE, "python": _PYTHON, "python_off": _PYTHON},
    ),
    "subjects": Columns({"about": one_of("python", "cpp", "library", "gpu"), "word": some_text, "pattern": _pattern}),
    "trtexec_options": Columns({"option": _OPTION, "versions": RANGES}, {"instead": _or_empty(_OPTION)}),
    "workspace_units": Columns(
        {"option": one_of("--workspace", "--memPoolSize"), "versions": RANGE, "bare": _COUNT,
         "suffix": one_of("ignored", "then", "bytes"), "default": _COUNT}
    ),
}  # fmt: skip


def checked_rows(table: str, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A table that trtdoc does not read, and a column that is like none of its own, are the team's business."""
    if table not in TABLES:
        return rows
    checked = [_checked_row(row, TABLES[table], f"rows[{index}].") for index, row in enumerate(rows)]
    for index, row in enumerate(checked):
        if column := inert.column_that_loads_code(table, row):
            raise Fault(f"rows[{index}].{column}", f"{row[column]!r} would load code, which only `plugins` may")
    return checked


def _checked_row(row: dict[str, Any], columns: Columns, lead: str) -> dict[str, Any]:
    checks = columns.required | columns.optional
    absent = [name for name in checks if name not in row]
    for name in row:
        if name not in checks and (meant := get_close_matches(name.lower(), absent, n=1, cutoff=0.75)):
            raise Fault(lead + name, f"unknown column; did you mean {meant[0]}?")
    if lacking := next((name for name in absent if name in columns.required), None):
        raise Fault(lead + lacking, f"is required; this row has {', '.join(row)}")
    return {name: checks[name](value, lead + name) if name in checks else value for name, value in row.items()}
