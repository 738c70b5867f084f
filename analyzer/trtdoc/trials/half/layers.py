"""Which of TensorRT's layers compute a node. The parser makes several of some nodes, and names them by release."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from trtdoc.models.node_values import NodeValues, nodes_of
from trtdoc.running.child import Exit
from trtdoc.trials.context import TrialContext
from trtdoc.trials.plan import Plan


class Layer(NamedTuple):
    name: str
    kind: str
    inputs: list[str]
    outputs: list[str]
    floats: list[bool]
    """For each output, whether it holds floating-point numbers that are no shape."""


def is_weakly_typed(plan: Plan, context: TrialContext) -> bool:
    """Whether the builder chooses each layer's precision, and not the model."""
    return bool(context.facts(plan).rows("fp16", "python")) and "strongly_typed" not in plan.settings.features


def layers_for(names: Collection[str], plan: Plan, context: TrialContext) -> list[str]:
    """The layers of these nodes. Where the builder's own parser cannot be asked, the one that is named after each."""
    nodes = context.once(nodes_of, plan.models[-1])
    layers = _parsed(plan, context)
    if not layers:
        return [node.name for node in nodes if node.name in names]
    places = plan.study.analysis.places if plan.study else ()
    return _layers_of(names, nodes, layers, any(one.harmful and one.source == "constant" for one in places))


def _layers_of(
    names: Collection[str], nodes: Sequence[NodeValues], layers: Sequence[Layer], weights: bool
) -> list[str]:
    """A node's layers lie between its outputs and the model's other values. `weights` adds those of its constants."""
    values = {value for node in nodes if node.op != "Constant" for value in node.outputs}
    makers = {tensor: layer for layer in layers for tensor in layer.outputs}
    results = [value for node in nodes if node.name in names for value in node.outputs]
    pending = [layer for layer in layers if layer.name in names] + [makers[one] for one in results if one in makers]
    found = set()
    while pending:
        layer = pending.pop()
        if layer.name not in found:
            found.add(layer.name)
            pending += [makers[tensor] for tensor in layer.inputs if tensor in makers and tensor not in values]
    found -= set() if weights else _of_weights(layers)
    # TensorRT refuses a floating-point precision or output type for a layer that gives integers or truth values.
    return [layer.name for layer in layers if layer.name in found and all(layer.floats)]


def _of_weights(layers: Sequence[Layer]) -> set[str]:
    names, tensors = set(), set()
    for layer in layers:
        if layer.kind == "CONSTANT" or (layer.kind == "SHUFFLE" and layer.inputs[0] in tensors):
            names.add(layer.name)
            tensors.update(layer.outputs)
    return names


def _parsed(plan: Plan, context: TrialContext) -> list[Layer]:
    ours, theirs = plan.runtime.release, plan.release
    if plan.runtime.problem or not (ours and theirs) or (ours.rtx, ours.parts[:2]) != (theirs.rtx, theirs.parts[:2]):
        return []
    key = plan.runtime.python, plan.models[-1]
    if key not in context.layers:
        context.phase("listing the layers")
        answer = context.ask_worker({"model": str(plan.models[-1]), "layers": True}, plan, context.work / "layers.log")
        context.layers[key] = [] if isinstance(answer, Exit) else answer["layers"]
    return [Layer(**one) for one in context.layers[key]]
