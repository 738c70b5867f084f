"""Builds neutral copies of a failing build, and finds the fewest real things with which one fails in the same way."""

import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.models.neutral import NeutralCopy, Secret, neutral_copy
from trtdoc.running.builders.command import CommandBuilder
from trtdoc.running.builders.python_api import PythonApiBuilder
from trtdoc.shrink.bundle.settings import MODEL, NeutralBuild
from trtdoc.trials.context import TrialContext
from trtdoc.trials.plan import Plan
from trtdoc.trials.trial import Trial, build, examine

MOST_BUILDS = 24
"""After these, whatever has not been ruled out counts as needed."""


class Copy(NamedTuple):
    """A neutral build, and how it ended."""

    folder: Path
    """It holds the model and the other files that the build reads, and nothing else."""
    model: NeutralCopy
    secrets: list[Secret]
    trial: Trial
    alike: bool


class Copies:
    def __init__(
        self,
        failed: Trial,
        work: Path,
        kb: KnowledgeBase,
        context: TrialContext,
        alike: Callable[[Trial], bool],
        public: Sequence[str],
    ) -> None:
        """`public` names the operators outside ONNX that anyone may know."""
        self._public = public
        self._failed, self._work, self._kb, self._context, self._alike = failed, work, kb, context, alike
        self._made: dict[frozenset[str], Copy] = {}
        self.builds = 0
        self.gave_up = False

    def keeping(self, secrets: Sequence[Secret]) -> Copy:
        keep = frozenset(secret.key for secret in secrets)
        if keep not in self._made:
            self._made[keep] = self._make(keep)
        return self._made[keep]

    def needed(self) -> list[Secret] | None:
        """None if not even a copy with everything put back fails in the same way."""
        neutral = self.keeping([])
        if neutral.alike:
            return []
        if not self.keeping(neutral.secrets).alike:
            return None
        return self._fewest([], neutral.secrets)

    def operators_at_fault(self) -> list[Secret]:
        """The names of the custom operators that the failure is about. Any other name may fail as they do."""
        named = {name for one in self._failed.findings for name in (one.fields.get("op"), *one.operators)}
        model = self.keeping([]).model
        named &= set(model.custom_operators)
        return [secret for secret in model.secrets if secret.kind == "name" and secret.name in named]

    def by_script(self, copy: Copy) -> Copy:
        """The build of a command's copy through the Python API."""
        plan = replace(copy.trial.plan, builder=PythonApiBuilder(), release=copy.trial.plan.runtime.release)
        trial, alike = self._build(plan, copy.model)
        return copy._replace(trial=trial, alike=alike)

    def _fewest(self, given: list[Secret], among: list[Secret]) -> list[Secret]:
        """Those of `among` that the failure needs besides `given`, found by halving. All of them together suffice."""
        if len(among) == 1:
            return among
        first, second = among[: len(among) // 2], among[len(among) // 2 :]
        if self._suffices(given + first):
            return self._fewest(given, first)
        second = self._fewest(given + first, second)
        return second if self._suffices(given + second) else self._fewest(given + second, first) + second

    def _suffices(self, secrets: list[Secret]) -> bool:
        if self.builds >= MOST_BUILDS:
            self.gave_up = True
            return False
        copy = self.keeping(secrets)
        shutil.rmtree(copy.folder)  # a model can be large, and few of these are wanted again
        del self._made[frozenset(secret.key for secret in secrets)]
        return copy.alike

    def _make(self, keep: frozenset[str]) -> Copy:
        real, context = self._failed.plan, self._context
        folder = self._work / f"copy-{self.builds}"
        folder.mkdir()
        context.phase("making a neutral copy")
        model = context.sandbox.call(neutral_copy, real.models[-1], folder / MODEL, self._public, keep)
        by_command = isinstance(real.builder, CommandBuilder)
        neutral = NeutralBuild(model, folder, context.facts(real), keep)
        settings = neutral.settings(real.settings, by_command)
        plan = Plan(settings, real.runtime, real.release, builder=real.builder if by_command else PythonApiBuilder())
        return Copy(folder, model, [*neutral.secrets, *model.secrets], *self._build(plan, model))

    def _build(self, plan: Plan, model: NeutralCopy) -> tuple[Trial, bool]:
        """The log is judged with the real names put back, since a custom operator's is part of the diagnosis."""
        self.builds += 1
        built = build(plan, self._work / f"report-{self.builds}.log", self._context)
        if built.engine:
            built.engine.unlink()
        real = {neutral: name for name, neutral in model.renamed.items()}
        log = built.log.read_text(encoding="utf-8", errors="replace")
        restored = built.log.with_suffix(".real.log")
        restored.write_text(re.sub(r"[A-Za-z]+\d+", lambda found: real.get(found[0], found[0]), log), encoding="utf-8")
        alike = not built.ok and self._alike(examine(plan, built._replace(log=restored), self._kb, self._context))
        return examine(plan, built, self._kb, self._context), alike
