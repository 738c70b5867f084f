"""Says where in a recorded program a remedy goes, in the program's own names or its library's arguments."""

import json
from dataclasses import replace

from trtdoc.builds.actions import apply_action
from trtdoc.builds.commands import quote
from trtdoc.builds.dialects.base import CannotSpell
from trtdoc.builds.facts import Facts
from trtdoc.builds.programs.libraries import LIBRARIES
from trtdoc.builds.programs.naming import renamed
from trtdoc.builds.programs.recorded import CallSite, RecordedBuild
from trtdoc.builds.settings import Settings
from trtdoc.diagnosis.report import Advice, Finding, Location

_SELECTORS = ("min", "opt", "max")
_OPEN = -1
"""Stands for a shape that only the user knows."""


def place_remedies(findings: list[Finding], build: RecordedBuild, command: list[str], facts: Facts) -> None:
    settings = build.settings(facts)
    for advice in (advice for finding in findings for advice in finding.remedies):
        if command and advice.run and advice.run.startswith("trtdoc confirm ") and " --model " in advice.run:
            advice.run = f"{advice.run.partition(' --model ')[0]} -- {quote(command)}"
        if advice.action and advice.python:
            _place(advice, build, settings, facts)


def _place(advice: Advice, build: RecordedBuild, settings: Settings, facts: Facts) -> None:
    ranges = list(build.ranges.values())
    place, how = build.calls.get("build"), "add these lines before the build"
    if advice.action.get("fix_profile"):
        _name_inputs(advice, build)
        if ranges:  # a second profile would not mend the first
            place, how = ranges[0].call, "change the profile to this"
            advice.python = [line for line in advice.python if line.startswith("profile.set_shape")]
    elif advice.python[0].startswith("network = "):
        place, how = build.calls.get("network"), "make the network like this"
    if place is None or advice.python[0].startswith(("logger = ", "parser = ", "import ctypes")):
        return
    if not _as_arguments(advice, place, settings, facts):
        advice.python = renamed(advice.python, place.names, build.module)
        advice.place = Location(place.file, place.line, how)


def _name_inputs(advice: Advice, build: RecordedBuild) -> None:
    """Fill in the network's dynamic inputs, so that only the open sizes are left to the user."""

    def shape(dims: list[int], selector: str) -> str:
        return str(tuple(f"<{selector}>" if size < 0 else size for size in dims)).replace("'", "")

    named = [
        f"profile.set_shape({json.dumps(name)}, {', '.join(shape(dims, one) for one in _SELECTORS)})"
        for name, dims in build.inputs.items()
        if min(dims, default=0) < 0
    ]
    if named and any("<input>" in line for line in advice.python):
        advice.python = [new for line in advice.python for new in (named if "<input>" in line else [line])]
        advice.run = None


def _as_arguments(advice: Advice, place: CallSite, before: Settings, facts: Facts) -> bool:
    library = LIBRARIES.get(place.library or "")
    if library is None:
        return False
    try:
        after = apply_action(advice.action, before, facts, complete=False)
    except CannotSpell:
        return False
    if advice.action.get("fix_profile") and after.profile == before.profile:
        after = replace(after, profile={"<input>": [[_OPEN], [_OPEN], [_OPEN]]})
    if not (keywords := library.keywords(before, after, place)):
        return False
    advice.python = [f"{name}={value}".replace(str((_OPEN,)), "<shape>") for name, value in keywords.items()]
    own = place.caller or place
    advice.place = Location(own.file, own.line, f"give {library.title} these arguments")
    return True
