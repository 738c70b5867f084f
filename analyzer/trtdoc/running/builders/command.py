"""Builds by running the user's own trtexec or Polygraphy command."""

import os
from collections.abc import Mapping
from pathlib import Path

from trtdoc.builds.actions import Action
from trtdoc.builds.arguments import Arguments
from trtdoc.builds.commands import dialect_of, quote, read_command
from trtdoc.builds.dialects.base import CannotSpell
from trtdoc.builds.dialects.polygraphy import Polygraphy
from trtdoc.builds.facts import Facts, Tables
from trtdoc.builds.redirect import redirected
from trtdoc.builds.settings import Settings
from trtdoc.builds.spelling import spell
from trtdoc.errors import TrtdocError
from trtdoc.running.builders.base import BuildJob, Built, Changed, Script
from trtdoc.running.child import run_child
from trtdoc.running.runtime import Runtime
from trtdoc.versions import Version

_OTHER_WEIGHTS = ("--stripWeights", "--stripAllWeights", "--weightless", "--strip-plan")
_OTHER_OUTPUTS = ("--trt-outputs", "--onnx-outputs")


class CommandBuilder:
    brings_own_tensorrt = True
    assumes_shape_values = True

    def build(self, job: BuildJob) -> Built:
        settings = job.settings
        argv = redirected(settings, job.facts, job.engine)
        sharing = _sharing_timings(settings, job.timing_cache) if job.timing_cache else []
        borrows = bool(sharing and job.timing_cache and job.timing_cache.exists())
        inputs = job.engine.with_suffix(".inputs.json")
        saving = ["--save-inputs", str(inputs)] if settings.tool == "polygraphy" and self.runs_engine(settings) else []
        ended = run_child(
            [*argv, *sharing, *saving], job.log, job.timeout, job.tick, environment_for(settings, job.runtime)
        )
        engine = job.saved_engine
        ok = ended.code == 0 and (engine is not None or settings.engine is not None)
        fed = inputs if inputs.is_file() else None
        return Built(ok, job.log, engine, ended, parsed=True, borrowed_timings=borrows, inputs=fed)

    def tool(self, settings: Settings) -> str | None:
        return settings.tool

    def restated(self, before: Settings, after: Settings, facts: Facts) -> Settings:
        if after == before:
            return after
        try:
            argv = dialect_of(before.tool or "", _argv(before), facts).write(before, after)
        except CannotSpell:
            raise TrtdocError(f"{before.tool} has no way to say this under TensorRT {facts.version}") from None
        return read_command(argv, facts.version, facts.tables)

    def after_action(self, action: Action, settings: Settings, release: Version | None, tables: Tables) -> Changed:
        spelling = spell(action, settings, release, tables)
        if spelling is None or not spelling.command:
            return Changed(settings)
        return Changed(read_command(spelling.command, release, tables), spelling.summary)

    def under_release(self, settings: Settings, release: Version, tables: Tables) -> Settings:
        return read_command(_argv(settings), release, tables)

    def feeding(self, values: Mapping[str, list[int]], settings: Settings, facts: Facts) -> Settings:
        """`polygraphy run` feeds a shape input random values, outside the profile, unless it is told which."""
        if settings.tool != "polygraphy":
            return settings
        dialect = Polygraphy(_argv(settings), facts)
        dialect.feed(dict(values))
        return read_command(dialect.argv(), facts.version, facts.tables)

    def runs_engine(self, settings: Settings) -> bool:
        arguments = Arguments(_argv(settings))
        if settings.tool == "trtexec":
            return not arguments.has("--buildOnly", "--skipInference")
        return "run" in arguments.head and arguments.has("--trt")

    def unlike_model(self, settings: Settings) -> str | None:
        names = Arguments(_argv(settings)).names()
        for name in names:
            several_profiles = name.lower().endswith("shapes") and names.count(name) > 1
            if several_profiles or name in (*_OTHER_WEIGHTS, *_OTHER_OUTPUTS):
                return name
        return None

    def script(self, settings: Settings, runtime: Runtime, facts: Facts) -> Script:
        exports = "".join(f"export {name}={value}\n" for name, value in environment_for(settings, runtime).items())
        return Script(
            "build.sh", f"#!/bin/sh\n{exports}{quote(['cd', os.getcwd()])} && exec {quote(_argv(settings))}\n"
        )


def _argv(settings: Settings) -> list[str]:
    assert settings.argv is not None
    return settings.argv


def _sharing_timings(settings: Settings, cache: Path) -> list[str]:
    """The options that make the tool use a timing cache, unless the command has its own say about caches."""
    names = " ".join(Arguments(_argv(settings)).names()).lower().replace("-", "")
    if settings.engine or "timingcache" in names or "nobuildercache" in names:
        return []
    if settings.tool == "trtexec":
        return [f"--timingCacheFile={cache}"]
    return ["--save-timing-cache", str(cache), *(["--load-timing-cache", str(cache)] if cache.exists() else [])]


def environment_for(settings: Settings, runtime: Runtime) -> dict[str, str]:
    """Polygraphy finds TensorRT-RTX only when it is told to."""
    on_rtx = settings.tool == "polygraphy" and runtime.module == "tensorrt_rtx"
    return {"POLYGRAPHY_USE_TENSORRT_RTX": "1"} if on_rtx else {}
