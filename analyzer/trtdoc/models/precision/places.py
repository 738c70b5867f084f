"""Groups the nodes at fault into places, and says of each where it begins and what is wrong there."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import onnx_ir as ir

from trtdoc.models.precision.kernels import LARGEST, LEAST, LEAST_NORMAL
from trtdoc.models.precision.network import Network
from trtdoc.models.precision.results import Fault, Place, Source
from trtdoc.models.precision.survey import Reading, Span

_SUBJECTS = {"result": "its result", "sum": "the sum inside it", "constant": "its constant", "input": "its input"}


class _Trouble(NamedTuple):
    node: ir.Node
    fault: Fault
    source: Source
    span: Span


def connected(nodes: Sequence[ir.Node]) -> list[list[ir.Node]]:
    """The groups of these nodes that hand tensors to each other, each in the order given."""
    order, groups = {node: at for at, node in enumerate(nodes)}, []
    unseen = set(nodes)
    for first in nodes:
        group = [first] if first in unseen else []
        unseen.discard(first)
        for node in group:
            neighbours = unseen.intersection([*node.predecessors(), *node.successors()])
            unseen -= neighbours
            group += neighbours
        if group:
            groups.append(sorted(group, key=order.__getitem__))
    return groups


def places_of(
    network: Network, readings: dict[ir.Node, Reading], keep: Collection[ir.Node], limit: float
) -> tuple[Place, ...]:
    """Those of the kept nodes, then those where numbers leave FP16's range and the outputs do not suffer."""

    def place(group: list[ir.Node], harmful: bool) -> Place:
        node, fault, source, span = trouble = _first_trouble(group, readings, limit)
        nodes = tuple(network.described[one] for one in group)
        return Place(network.described[node], fault, source, span.low, span.high, nodes, harmful, _sentence(trouble))

    kept = [node for node in readings if node in keep]
    others = [node for node in readings if node not in keep and any(_out_of_range([node], readings, LARGEST))]
    return (*(place(group, True) for group in connected(kept)), *(place(group, False) for group in connected(others)))


def _spans(group: list[ir.Node], readings: dict[ir.Node, Reading]) -> Iterator[tuple[ir.Node, Source, Span]]:
    return ((node, source, span) for node in group for (source, _), span in readings[node].spans.items())


def _out_of_range(group: list[ir.Node], readings: dict[ir.Node, Reading], limit: float) -> Iterator[_Trouble]:
    for node, source, span in _spans(group, readings):
        if span.peak > (LARGEST if source == "constant" else limit):
            yield _Trouble(node, "overflow", source, span)
        elif 0 < span.peak < (LEAST if source == "constant" else LEAST_NORMAL):
            yield _Trouble(node, "underflow", source, span)


def _first_trouble(group: list[ir.Node], readings: dict[ir.Node, Reading], limit: float) -> _Trouble:
    """The plainest kind of trouble that the group has, at the first node that has it."""
    for bound in (LARGEST, limit):
        if trouble := next(_out_of_range(group, readings, bound), None):
            return trouble
    spans = list(_spans(group, readings)) or [(group[0], "result", Span(0, 0, 0))]
    for node, source, span in spans:
        if span.tiny > 0.1:
            return _Trouble(node, "underflow", source, span)
    node, source, span = next((one for one in spans if one[1] == "result"), spans[0])
    return _Trouble(node, "rounding", source, span)


def _sentence(trouble: _Trouble) -> str:
    node, fault, source, span = trouble
    numbers = f"is {span.low:.3g}" if span.low == span.high else f"runs from {span.low:.3g} to {span.high:.3g}"
    if fault == "overflow":
        why = f"{'beyond' if span.peak > LARGEST else 'near'} FP16's limit of {LARGEST:.0f}"
    elif fault == "underflow":
        why = f"and FP16 loses digits below {LEAST_NORMAL:.1e} and has none below {LEAST:.0e}"
    else:
        why = "and the nodes after it need more than FP16's three digits"
    return f"{node.name} ({node.op_type}): {_SUBJECTS[source]} {numbers}, {why}."
