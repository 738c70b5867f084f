"""Builds the cuts of one search, counts them against its limit, and keeps the smallest that fails."""

import shutil
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from trtdoc.builds.commands import dialect_of
from trtdoc.builds.settings import Profile
from trtdoc.errors import TrtdocError
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.models.cutting import read_sketch
from trtdoc.models.cutting.sketch import Node
from trtdoc.models.from_text import write_inputs_only
from trtdoc.trials.context import TrialContext
from trtdoc.trials.plan import Plan
from trtdoc.trials.reduction.sameness import Judge
from trtdoc.trials.trial import Trial, build, examine

MODEL_NAME = "minimal.onnx"


class OutOfBuilds(Exception):
    pass


@dataclass
class Tried:
    """One build of a cut, as the report lists it."""

    nodes: int | None
    """None for the whole model."""
    outcome: Literal["same", "other", "passed"]
    result: str
    only_parsed: bool
    seconds: float


def tried_of(trial: Trial, nodes: int | None, same: bool, seconds: float) -> Tried:
    built = trial.built
    otherwise: Literal["other", "passed"] = "passed" if built.ok or built.only_parsed else "other"
    only_parsed = built.only_parsed or not built.parsed
    return Tried(nodes, "same" if same else otherwise, trial.result, only_parsed, round(seconds, 3))


class Part(NamedTuple):
    """A model that fails."""

    trial: Trial
    nodes: list[Node]
    """With those in subgraphs."""

    @property
    def model(self) -> Path:
        return Path(self.trial.plan.settings.model or "")


class Builds:
    def __init__(
        self,
        whole: Part,
        kb: KnowledgeBase,
        context: TrialContext,
        folder: Path,
        limit: int,
        told: Callable[[Tried], None] | None,
    ) -> None:
        self.whole, self.kb, self.context, self.folder, self.limit, self.told = whole, kb, context, folder, limit, told
        self.best = whole
        self.tried: list[Tried] = []
        self.parse_only = False
        self.in_use: set[Path] = set()
        """Models that are still being cut, and so must stay."""

    def fails(self, nodes: list[Node], profile: Profile, write: Callable[[Path], None], judge: Judge) -> bool:
        """Whether the model of these nodes, which `write` makes, fails as the judge wants."""
        if len(self.tried) >= self.limit:
            raise OutOfBuilds
        start, model = time.monotonic(), self.folder / f"cut-{len(self.tried) + 1}" / MODEL_NAME
        model.parent.mkdir(parents=True, exist_ok=True)
        self.context.phase(f"cutting out {len(nodes)} nodes")
        try:
            write(model)
            gone = _names(self.whole.nodes) - _names(nodes)
            plan = _plan_for(model, profile, self.whole.trial.plan, gone, self.context)
            trial = self.trial_of(plan, model.parent.with_suffix(".log"))
        except TrtdocError as error:
            self.record(Tried(len(nodes), "other", f"could not be made: {error}", False, 0))
            return False
        same = judge(trial)
        if trial.built.engine:
            trial.built.engine.unlink()
        loser = model
        if same and len(nodes) < len(self.best.nodes):
            loser, self.best = self.best.model, Part(trial, nodes)
        if loser != self.whole.model and loser not in self.in_use:
            shutil.rmtree(loser.parent, ignore_errors=True)
        self.record(tried_of(trial, len(nodes), same, time.monotonic() - start))
        return same

    def trial_of(self, plan: Plan, log: Path) -> Trial:
        built = build(plan, log, self.context, parse_only=self.parse_only)
        return Trial(plan, built, "parsed") if built.only_parsed else examine(plan, built, self.kb, self.context)

    def record(self, tried: Tried) -> None:
        self.tried.append(tried)
        if self.told:
            self.told(tried)


def _plan_for(model: Path, profile: Profile, plan: Plan, gone: Collection[str], context: TrialContext) -> Plan:
    """The same build of another model, without the settings of the tensors and layers that are gone."""
    before, facts = plan.settings, context.facts(plan)
    after = replace(before, model=str(model), profile=profile)
    after.layer_precisions = {name: kind for name, kind in before.layer_precisions.items() if name not in gone}
    after.layer_output_types = {name: kinds for name, kinds in before.layer_output_types.items() if name not in gone}
    settings = plan.builder.restated(before, after, facts)
    if settings.tool and settings.argv:
        dialect = dialect_of(settings.tool, settings.argv, facts)
        dialect.forget(gone)
        settings = replace(settings, argv=dialect.argv())
    return Plan(settings, plan.runtime, plan.release, builder=plan.builder)


def plan_without_nodes(plan: Plan, model: Path, context: TrialContext) -> Plan:
    """The same build of a model, written to `model`, that only hands its inputs on. What fails so needs no node."""
    source, settings = plan.models[-1], plan.settings
    inputs = context.graph(source).inputs
    sizes = {name: [dim if isinstance(dim, int) else -1 for dim in one.dims] for name, one in inputs.items()}
    context.sandbox.call(write_inputs_only, sizes, model)
    profile = {name: shapes for name, shapes in settings.profile.items() if -1 in sizes.get(name, ())}
    sketch = context.once(read_sketch, source, settings.profile, settings.fills_open_sizes)
    return _plan_for(model, profile, plan, _names(sketch.with_inner()) - sizes.keys(), context)


def _names(nodes: list[Node]) -> set[str]:
    return {name for node in nodes for name in (node.name, *node.reads, *node.writes)}
