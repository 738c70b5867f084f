"""What the trials of one run share: a folder, limits, the sandbox, and what was learnt of each model."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from trtdoc.builds.facts import Facts, Tables, facts_for
from trtdoc.builds.settings import Profile
from trtdoc.errors import TrtdocError
from trtdoc.models.local.check import Local
from trtdoc.models.profiles import repair
from trtdoc.models.profiles.proposal import ProfileHints
from trtdoc.models.samples import Subject, own_shapes
from trtdoc.models.summary import Graph, describe
from trtdoc.running.builders.base import DEFAULT_TIMEOUT
from trtdoc.running.child import Exit, run_child
from trtdoc.running.runtime import WORKER, Runtime
from trtdoc.running.sandbox import Sandbox
from trtdoc.running.warm import WarmWorker
from trtdoc.trials.plan import Plan

P = ParamSpec("P")
T = TypeVar("T")

Progress = Callable[[int, str, float], None]
"""Told the attempt's number, the phase and the seconds since the start, a few times a second."""


class OutOfTime(Exception):
    """The whole run has taken as long as it may."""


class TrialContext:
    """Use it in a `with` block, which makes the folder `work` and ends the children."""

    def __init__(
        self,
        tables: Tables,
        work: Path,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        inputs: Path | None = None,
        runtimes: tuple[Runtime, ...] = (),
        progress: Progress | None = None,
        sandbox: Sandbox | None = None,
        max_time: float | None = None,
    ) -> None:
        self.tables, self.work, self.timeout, self.inputs, self.runtimes = tables, work, timeout, inputs, runtimes
        self.sandbox = sandbox or Sandbox()
        self.sandbox.timeout, self.sandbox.tick = max(timeout, self.sandbox.timeout), self.tick
        self.worker = WarmWorker()
        self.attempt, self.started, self.max_time = 0, time.monotonic(), max_time
        self.build_seconds = 0.0
        self._progress, self._phase = progress, ""
        self.local_checks: dict[object, Local | None] = {}
        self.layers: dict[tuple[str, Path], list[dict[str, Any]]] = {}
        """What an interpreter's parser made of a model."""
        self.folders: dict[str, Path] = {}
        self._provisional: dict[str, Profile] = {}
        self._answers: dict[str, Any] = {}
        self._shape_inputs: dict[tuple[str, Path], list[str]] = {}

    def __enter__(self) -> "TrialContext":
        self.work.mkdir(parents=True, exist_ok=True)
        self.sandbox.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.worker.close()
        self.sandbox.close()

    def phase(self, name: str) -> None:
        self._phase = name
        self.tick()

    def tick(self) -> None:
        seconds = time.monotonic() - self.started
        if self.max_time is not None and seconds > self.max_time:
            raise OutOfTime
        if self._progress:
            self._progress(self.attempt, self._phase, seconds)

    def once(self, function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
        """A call in the sandbox whose result or failure is remembered. The files of a run never change."""
        key = repr((function.__module__, function.__name__, arguments, keywords))
        if key not in self._answers:
            try:
                self._answers[key] = self.sandbox.call(function, *arguments, **keywords)
            except TrtdocError as error:
                self._answers[key] = error
        if isinstance(self._answers[key], TrtdocError):
            raise self._answers[key]
        return cast(T, self._answers[key])

    def facts(self, plan: Plan) -> Facts:
        return facts_for(plan.release, self.tables)

    def graph(self, model: Path) -> Graph:
        return self.once(describe, model)

    def subject(self, plan: Plan) -> Subject:
        return Subject(plan.models, plan.settings.profile, self.shape_inputs(plan), self.inputs)

    def provisional_subject(self, plan: Plan) -> Subject:
        """For a plan whose profile may be missing or broken. Models with the same inputs share one repair of it."""
        subject = self.subject(plan)
        key = repr((self.graph(plan.models[-1]).inputs, subject.profile, subject.shape_inputs))
        if key not in self._provisional:
            mended = self.repaired_profile(plan)
            self._provisional[key] = mended.profile if mended else subject.profile
        return subject._replace(profile=self._provisional[key])

    def shape_inputs(self, plan: Plan) -> list[str]:
        """The inputs whose values TensorRT reads as a shape. Only its parser can tell, so it is asked if in doubt."""
        model = plan.models[-1]
        key = plan.runtime.python, model
        if key not in self._shape_inputs:
            self._shape_inputs[key] = []
            inputs = self.graph(model).inputs.values()
            if not plan.runtime.problem and any(one.could_be_shape for one in inputs):
                answer = self.ask_worker({"model": str(model)}, plan, self.work / "inputs.log")
                self._shape_inputs[key] = [] if isinstance(answer, Exit) else answer["names"]
        return self._shape_inputs[key]

    def repaired_profile(self, plan: Plan) -> repair.Mended | None:
        names = self.shape_inputs(plan)
        own = self.once(own_shapes, self.inputs, names) if self.inputs else {}
        return self.once(repair.repair, plan.models[-1], plan.settings.profile, names, own, self.hints(plan))

    def hints(self, plan: Plan) -> ProfileHints:
        return ProfileHints(original=plan.models[0], roles=self.tables("axis_roles"))

    def ask_worker(self, job: dict[str, Any], plan: Plan, log: Path) -> dict[str, Any] | Exit:
        """The answer of `running/worker/engine.py` to a job, or how it ended without one."""
        path, runtime = self.work / "job.json", plan.runtime
        job = job | {"module": runtime.module, "plugins": plan.settings.plugins}
        path.write_text(json.dumps(job), encoding="utf-8")
        ended = run_child(
            [runtime.python, os.fspath(WORKER / "engine.py"), os.fspath(path)], log, self.timeout, self.tick
        )
        answer: dict[str, Any] | None = json.loads(path.read_text(encoding="utf-8")).get("answer")
        return ended if answer is None else answer
