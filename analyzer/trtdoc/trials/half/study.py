"""The analysis of FP16 in a plan's model, made once, with the files that later checks need."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from trtdoc.errors import TrtdocError
from trtdoc.models import precision
from trtdoc.models.node_values import layer_name, nodes_of
from trtdoc.models.precision.results import Analysis, Node
from trtdoc.running.disk import require_room
from trtdoc.trials.context import TrialContext
from trtdoc.trials.evidence import TOLERANCES
from trtdoc.trials.half.layers import is_weakly_typed
from trtdoc.trials.plan import Plan, Study

COPY_NAME = "fixed.onnx"


def study_of(plan: Plan, context: TrialContext, on: Path | None = None) -> Study:
    """`on` are inputs in place of the run's. A model that cannot be analysed has the finding `unknown`."""
    context.phase("finding where FP16 goes wrong")
    model, tolerance = plan.models[-1], TOLERANCES["fp16"]
    try:
        subject = context.provisional_subject(plan)._replace(models=(model,), inputs=on or context.inputs)
        folder = folder_for(subject, context)
        copy = copy_in(folder) if needs_copy(plan, context) else None
        analysis = context.once(precision.analyse, subject, tolerance, copy, held=_held(plan, context))
        if analysis.finding == "unknown":
            return Study(analysis, model)
        inputs, widened = folder / "inputs.npz", folder / "widened.onnx"
        context.once(precision.write_inputs, subject, inputs)
        if analysis.already_fp16:
            context.once(precision.write_widened, model, widened)
    except TrtdocError as error:
        require_room(context.work)
        return Study(Analysis("unknown", f"The model could not be analysed: {error}", tolerance), model)
    return Study(analysis, model, (inputs,), widened if analysis.already_fp16 else None)


def _held(plan: Plan, context: TrialContext) -> list[str]:
    """The nodes that the build's own layer precisions keep in FP32. Without constraints they have no effect."""
    given = plan.settings.layer_precisions
    if not given or plan.settings.precision_constraints == "none" or needs_copy(plan, context):
        return []

    def precision_of(name: str) -> str | None:
        patterns = [pattern for pattern in given if "*" in pattern and fnmatchcase(name, pattern)]
        return given.get(name) or given.get(max(patterns, key=len, default=name))

    return [node.name for node in context.once(nodes_of, plan.models[-1]) if precision_of(node.name) == "fp32"]


def needs_copy(plan: Plan, context: TrialContext) -> bool:
    """Whether the model's own types must change for some of its nodes to compute in another precision."""
    asks_in_vain = "fp16" in plan.settings.features and not is_weakly_typed(plan, context)
    return asks_in_vain or "fp16" in context.graph(plan.models[-1]).precisions


def folder_for(purpose: Any, context: TrialContext) -> Path:
    """The same folder whenever the purpose is the same."""
    folder = context.folders.setdefault(repr(purpose), context.work / f"fp16-{len(context.folders)}")
    folder.mkdir(exist_ok=True)
    return folder


def copy_in(folder: Path) -> Path:
    """A changed model has a folder to itself, since all that lies beside it is kept with it."""
    (folder / "model").mkdir(exist_ok=True)
    return folder / "model" / COPY_NAME


def nodes_to_keep(analysis: Analysis, with_suspects: bool) -> tuple[Node, ...]:
    return tuple(sorted({*analysis.keep, *analysis.suspects})) if with_suspects else analysis.keep


def name_of(node: Node) -> str:
    return layer_name(node.name, next(iter(node.outputs), None))


def culprits_of(analysis: Analysis) -> list[str]:
    """The first node of each place that does harm."""
    return list(dict.fromkeys(name_of(place.node) for place in analysis.places if place.harmful))
