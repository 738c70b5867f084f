"""For an engine that is wrong in FP32 too: the first node whose result differs on the GPU, and the model cut to it."""

import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from trtdoc.builds.script import supported
from trtdoc.confirm.outputs.report import FirstDifference
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.models.node_values import NodeValues, computed_floats, nodes_of, write_showing
from trtdoc.running.builders.python_api import PythonApiBuilder
from trtdoc.trials.context import TrialContext
from trtdoc.trials.plan import Plan
from trtdoc.trials.proof import prove
from trtdoc.trials.reduction.search import reduce
from trtdoc.trials.trial import Trial, run_trial

Differing = Callable[[Sequence[str]], Collection[str] | None]
"""Builds an engine that shows these values, and says which of them differ; None if it cannot tell."""

_SHOWN = 32
"""Values read from one engine, which bounds the memory."""
_MOST_ROUNDS, _SHRINKING_BUILDS = 4, 8
MINIMAL = "minimal"


def first_differing(nodes: Sequence[NodeValues], values: Sequence[str], differing: Differing) -> NodeValues | None:
    """The node that makes a wrong value from right ones. `values` are those that can be shown, in order."""
    makers = {value: node for node in nodes for value in node.outputs}
    unknown, first = list(values), None
    for _ in range(_MOST_ROUNDS):
        stride = -(-len(unknown) // _SHOWN)
        shown = unknown[::-stride][::-1] if unknown else []
        if not shown or (wrong := differing(shown)) is None:
            break
        first = next((value for value in shown if value in wrong), first)
        if first is None:
            unknown = [value for value in unknown if value not in shown]
            continue
        suspect = _sources([first], makers) - _sources([value for value in shown if value not in wrong], makers)
        unknown = [value for value in unknown if value in suspect and value != first]
    return makers[first] if first and not unknown else None


def _sources(values: Sequence[str], makers: dict[str, NodeValues]) -> set[str]:
    """These values, and all that they are computed from."""
    found, pending = set(), list(values)
    while pending:
        if (value := pending.pop()) not in found:
            found.add(value)
            pending += makers[value].inputs if value in makers else ()
    return found


class Locator:
    """It builds through the Python API, since a tool's command or a program may not take a model with more outputs."""

    def __init__(self, wrong: Trial, kb: KnowledgeBase, context: TrialContext) -> None:
        self.kb, self.context = kb, context
        plan = wrong.plan
        settings = replace(supported(plan.settings, context.facts(plan))[0], argv=None)
        self._plan = Plan(settings, plan.runtime, plan.release, builder=PythonApiBuilder())
        self._wrong = replace(wrong, plan=self._plan)
        self._study = plan.study
        self.found = FirstDifference(None, None, 0)

    def run(self, out: Path) -> None:
        model, context = self._plan.models[-1], self.context
        values = list(context.once(computed_floats, model))
        if node := first_differing(context.once(nodes_of, model), values, self._differing):
            self.found.node, self.found.op = node.name, node.op
        start = [node.name] if node else []
        folder = context.work / "cuts"
        cut = reduce(
            self._wrong, self.kb, context, folder, judge=self._is_wrong, nodes=start, max_builds=_SHRINKING_BUILDS
        )
        self.found.builds += cut.builds
        if cut.shrunk:
            self.found.model = self._kept(cut.trial.plan, out / MINIMAL)
            self.found.nodes, self.found.profile = list(cut.nodes), cut.trial.plan.settings.profile
        if cut.stopped == "interrupted":
            raise KeyboardInterrupt

    def _kept(self, small: Plan, folder: Path) -> str:
        """The small model goes to the folder, with the script that builds it."""
        shutil.copytree(small.models[-1].parent, folder, dirs_exist_ok=True)
        model = str(folder / small.models[-1].name)
        script = small.builder.script(replace(small.settings, model=model), small.runtime, self.context.facts(small))
        (folder / script.name).write_text(script.text, encoding="utf-8")
        return model

    def _differing(self, values: Sequence[str]) -> list[str] | None:
        context = self.context
        self.found.builds += 1
        name = f"showing-{self.found.builds}"
        model = context.work / name / "model.onnx"
        model.parent.mkdir()
        context.sandbox.call(write_showing, self._plan.models[-1], model, values)
        study = self._study and self._study._replace(widened=None, kept=None, copy=None)
        plan = replace(self._plan, settings=replace(self._plan.settings, model=str(model)), study=study)
        trial = run_trial(plan, context.work / f"{name}.log", self.kb, context, keep_engine=True)
        proof = prove(plan, trial.built, context) if trial.built.ok else None
        return proof.differing if proof and proof.engine_check else None

    def _is_wrong(self, cut: Trial) -> bool:
        return cut.built.ok and bool(prove(cut.plan, cut.built, self.context).differing)
