"""The steps that may mend an engine's outputs."""

from trtdoc.builds.actions import Action
from trtdoc.trials.context import TrialContext
from trtdoc.trials.half.layers import is_weakly_typed
from trtdoc.trials.half.mixing import cost_of, counted_nodes
from trtdoc.trials.half.study import name_of, needs_copy, nodes_to_keep
from trtdoc.trials.plan import Plan, Step, Study

PREFER = Step(
    "precision",
    "Prefer the precision constraints instead of obeying them",
    "Another build may put some of those layers in FP16 after all.",
    {"precision_constraints": "prefer"},
)
_WIDEN = Step("precision", "Widen a copy of the model to FP32", "The engine may be slower.", {"widen_model": True})


def asks_for_fp16(plan: Plan, context: TrialContext) -> bool:
    """A flag counts even where the tool drops it without a word, as Polygraphy does on TensorRT-RTX."""
    return "fp16" in plan.settings.features or "fp16" in context.graph(plan.models[-1]).precisions


def _leaves_fp16_to_builder(plan: Plan, context: TrialContext) -> bool:
    return "fp16" in plan.settings.features and is_weakly_typed(plan, context)


def keeping(plan: Plan, study: Study, context: TrialContext, *, with_suspects: bool = False) -> list[Step]:
    """The step that keeps the analysis's nodes in FP32, by this release's means; none if there are no such nodes."""
    analysis = study.analysis
    nodes = nodes_to_keep(analysis, with_suspects)
    if not nodes or (with_suspects and nodes == analysis.keep):
        return []
    action = Action(keep_suspects=True) if with_suspects else Action()
    if needs_copy(plan, context):
        action["mixed_precision"] = True
    if _leaves_fp16_to_builder(plan, context):  # it is free to narrow what the model widens
        action["keep_nodes"] = [node.label if analysis.already_fp16 else name_of(node) for node in nodes]
    summary = f"Keep {counted_nodes(len(nodes))} in FP32, as layer precisions"
    return [Step("precision", summary, cost_of(study, context), action)]


def wider_precisions(study: Study, context: TrialContext) -> list[Step]:
    """Steps towards plain FP32. Each is meant to be added to those before it."""
    rows = [row for row in context.tables("fallback_remedies") if "wrong-outputs" in row["stages"]]
    steps = [Step(row["kind"], row["summary"], row.get("cost"), row["action"]) for row in rows]
    return [*steps[:-1], _WIDEN, *steps[-1:]] if study.widened else steps
