"""Builds a model with a generated script on TensorRT's Python API."""

from collections.abc import Mapping
from contextlib import closing, nullcontext

from trtdoc.builds.actions import Action, apply_action
from trtdoc.builds.dialects.base import CannotSpell
from trtdoc.builds.facts import Facts, Tables, facts_for
from trtdoc.builds.script import PARSE_FAILED, build_script, supported, with_fp16_as_asked
from trtdoc.builds.settings import Settings
from trtdoc.errors import TrtdocError
from trtdoc.running.builders.base import BuildJob, Built, Changed, Script
from trtdoc.running.runtime import Runtime
from trtdoc.running.warm import PARSED, ScriptJob, WarmWorker
from trtdoc.versions import Version


class PythonApiBuilder:
    brings_own_tensorrt = False
    assumes_shape_values = False

    def build(self, job: BuildJob) -> Built:
        runtime = job.runtime
        if runtime.module is None:
            raise TrtdocError(f"{runtime.python}: {runtime.problem}")
        script = job.engine.with_suffix(".py")
        script.write_text(self.script(job.settings, runtime, job.facts).text, encoding="utf-8")
        borrows = job.timing_cache is not None and job.timing_cache.exists()
        order = ScriptJob(script, job.engine, job.log, job.parse_only, job.timing_cache)
        # A library cannot be unloaded, so a build with plugins has a process to itself.
        shared = None if job.settings.plugins else job.worker
        with nullcontext(shared) if shared else closing(WarmWorker()) as worker:
            ended = worker.run(order, runtime, job.timeout, job.tick)
        engine = job.saved_engine
        ok, parsed = ended.code == 0 and engine is not None, ended.code != PARSE_FAILED
        return Built(ok, job.log, engine, ended, parsed, job.parse_only and ended.code == PARSED, borrows)

    def tool(self, settings: Settings) -> str | None:
        return "python"

    def restated(self, before: Settings, after: Settings, facts: Facts) -> Settings:
        return after

    def after_action(self, action: Action, settings: Settings, release: Version | None, tables: Tables) -> Changed:
        facts = facts_for(release, tables)
        try:
            return Changed(with_fp16_as_asked(apply_action(action, settings, facts), facts))
        except CannotSpell:
            return Changed(settings)

    def under_release(self, settings: Settings, release: Version, tables: Tables) -> Settings:
        return supported(settings, Facts(release, tables))[0]

    def feeding(self, values: Mapping[str, list[int]], settings: Settings, facts: Facts) -> Settings:
        return settings

    def runs_engine(self, settings: Settings) -> bool:
        return False

    def unlike_model(self, settings: Settings) -> str | None:
        return None

    def script(self, settings: Settings, runtime: Runtime, facts: Facts) -> Script:
        text = build_script(settings, runtime.module or "", facts, insist_on_fp16=True)
        return Script("build.py", text, runtime.python)
