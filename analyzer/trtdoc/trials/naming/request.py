"""A build as the user names it, and the plan that it comes to."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from trtdoc.builds.arguments import Arguments
from trtdoc.builds.commands import dialect_of, quote, read_command, tool_of
from trtdoc.builds.dialects.polygraphy import Polygraphy
from trtdoc.builds.facts import Facts, Tables, facts_for
from trtdoc.builds.script import supported
from trtdoc.builds.settings import Settings
from trtdoc.diagnosis.report import Build, Report
from trtdoc.errors import TrtdocError
from trtdoc.running.builders.command import CommandBuilder
from trtdoc.running.runtime import INSTALL, Runtime, find_runtime, missing_libraries
from trtdoc.trials.plan import Plan
from trtdoc.versions import Version

Agree = Callable[[str], bool]
"""Asks whether a command from a log may be run."""


class CannotBuild(TrtdocError):
    """This machine lacks what the build needs: the verdict `cannot-run`."""


@dataclass
class BuildRequest:
    out: Path
    settings: Settings = field(default_factory=Settings)
    """The model and what else the user set, over whatever the command or the log gives."""
    command: Sequence[str] = ()
    """A command that the user gave, and so may be run."""
    log: Report | None = None
    """The diagnosis of the log whose failure is to be reproduced."""
    pythons: Sequence[str] = ()

    @property
    def logged(self) -> Build | None:
        """The log's failed build: the one of this model, if it has several."""
        builds = self.log.builds if self.log else []
        name = Path(self.settings.model or "").name
        ranked = sorted(builds, key=lambda one: (one.outcome != "failed", not (one.model or "").endswith(name)))
        return next(iter(ranked), None)

    @property
    def is_program(self) -> bool:
        return bool(self.command) and tool_of(self.command) is None


def unchanged_plan(
    request: BuildRequest,
    tables: Tables,
    note: Callable[[str], None],
    agree: Agree | None,
    *,
    insist_on_fp16: bool = False,
) -> tuple[Plan, tuple[Runtime, ...]]:
    """The unchanged build, and every interpreter that can build. To insist on FP16 fails where its flag is gone."""
    model = request.settings.model
    if model is not None and not os.path.isfile(model):
        raise TrtdocError(f"{model}: {'is a directory, not a model' if os.path.isdir(model) else 'no such file'}")
    if not (model or request.command or request.log):
        raise TrtdocError("give a build: --model M, a log with its model, or a command after --")
    if problem := missing_libraries():
        raise CannotBuild(problem)
    command = _checked(list(request.command), tables) if request.command else _agreed(request, tables, note, agree)
    runtimes = _runtimes(request, command)
    usable = tuple(runtime for runtime in runtimes if not runtime.problem)
    if command:
        runtime = (*usable, *runtimes)[0]
        # trtexec says which TensorRT it has once it runs.
        release = runtime.release if tool_of(command) == "polygraphy" else None
        before = read_command(command, release, tables)
        builder = CommandBuilder()
        settings = builder.restated(before, _overlaid(before, request.settings), facts_for(release, tables))
        return Plan(settings, runtime, release, builder=builder), usable
    if not usable:
        raise CannotBuild(f"{runtimes[0].problem} under {runtimes[0].python}: {INSTALL}")
    for runtime in (runtime for runtime in runtimes if runtime.problem):
        note(f"{runtime.python} was not used: {runtime.problem}.")
    release = usable[0].release
    assert release is not None
    settings, lacking = supported(_overlaid(_carried_over(request, note), request.settings), Facts(release, tables))
    if insist_on_fp16 and "fp16" in lacking:
        settings = replace(settings, features=settings.features | {"fp16"})
        lacking.remove("fp16")
    if lacking:
        note(f"These settings were left out of the build under TensorRT {release}: {', '.join(lacking)}.")
    return Plan(settings, usable[0], release), usable


def _checked(command: list[str], tables: Tables) -> list[str]:
    tool = tool_of(command)
    if tool is None:
        raise TrtdocError(f"trtdoc runs trtexec and Polygraphy, not {command[0]}; give its ONNX model with --model")
    dialect = dialect_of(tool, command, facts_for(None, tables))
    if isinstance(dialect, Polygraphy):
        arguments = dialect.arguments
        target = arguments.value("--convert-to") or (
            "onnx" if (arguments.value("-o", "--output") or "").endswith(".onnx") else "trt"
        )
        if not (dialect.subtool == ["run"] and arguments.has("--trt")) and (dialect.subtool, target) != (
            ["convert"],
            "trt",
        ):
            raise TrtdocError("of Polygraphy, trtdoc runs `run --trt` and `convert` to an engine")
    if not shutil.which(command[0]):
        raise CannotBuild(f"{command[0]} is not installed; --model M builds through the Python API instead")
    return command


def _agreed(request: BuildRequest, tables: Tables, note: Callable[[str], None], agree: Agree | None) -> list[str]:
    """The log's command, if its tool is on the PATH and the user agrees. The program that the log names never runs."""
    logged = request.logged
    tool = tool_of(logged.command or []) if logged else None
    if logged is None or logged.command is None or tool is None:
        return []
    start = next(index for index, word in enumerate(Arguments(logged.command).head) if tool_of([word]))
    command = [tool, *logged.command[start + 1 :]]
    if not shutil.which(tool):
        why = f"{tool} is not installed"
    elif agree and agree(quote(command)):
        return _checked(command, tables)
    else:
        why = "a command from a log runs only if you agree at a prompt or give it after --"
    note(f"The settings of the log's {tool} command were carried over to the Python API: {why}.")
    return []


def _carried_over(request: BuildRequest, note: Callable[[str], None]) -> Settings:
    logged = request.logged
    settings = logged.settings if logged and logged.settings else Settings()
    if settings.tool not in ("trtexec", "polygraphy") or not settings.argv:
        settings = replace(settings, features=settings.features | {"tf32"})
    if settings.plugins:
        note("The plugin libraries that the log names were not loaded; give those that you trust with --plugin.")
    model = request.settings.model or settings.model or (logged.model if logged else None)
    if not model or not os.path.isfile(model):
        raise TrtdocError(f"the log's model{f', {model},' if model else ''} is not here; give it with --model")
    return replace(settings, argv=None, engine=None, model=model, plugins=[], workspace_text=None)


def _overlaid(base: Settings, given: Settings) -> Settings:
    default = Settings()
    changes = {
        f.name: getattr(given, f.name) for f in fields(given) if getattr(given, f.name) != getattr(default, f.name)
    }
    shown = {name for name in ("timing_cache", "calibration_cache", "layer_precisions") if name in changes}
    changes["features"] = base.features | given.features | shown
    return replace(base, **changes)


def _runtimes(request: BuildRequest, command: list[str]) -> list[Runtime]:
    """The interpreters, the one to reproduce the failure under first."""
    pythons = list(request.pythons)
    if command and not pythons:
        beside = shutil.which("python", path=os.path.dirname(shutil.which(command[0]) or ""))
        pythons = [beside] if beside and tool_of(command) == "polygraphy" else []
    found = [find_runtime(python) for python in dict.fromkeys(pythons or [sys.executable])]
    first = found[0].release
    if request.pythons and not command and sys.executable not in pythons and first and not first.rtx:
        # An older TensorRT beside trtdoc is the one that failed, and those given are upgrades to try.
        own = find_runtime()
        if not own.problem and own.release and not own.release.rtx and own.release < first:
            found.insert(0, own)
    logged = Version.parse(request.logged.tensorrt or "") if request.logged else None
    if logged:
        found.sort(key=lambda one: one.release is None or one.release.parts[:2] != logged.parts[:2])
    return found
