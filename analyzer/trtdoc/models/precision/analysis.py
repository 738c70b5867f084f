"""From a model to a finding: run it, survey it, search for the nodes to keep, and check the written copy."""

import gc
import itertools
import math
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import onnx_ir as ir
from google.protobuf.message import DecodeError

from trtdoc.models import variation
from trtdoc.models.precision.conversion import write
from trtdoc.models.precision.execution import Arithmetic, Machine, as_declared
from trtdoc.models.precision.feeds import Samples, samples_for
from trtdoc.models.precision.kernels import LARGEST
from trtdoc.models.precision.network import PRODUCTS, Network
from trtdoc.models.precision.places import places_of
from trtdoc.models.precision.results import Analysis, Finding
from trtdoc.models.precision.search import Goal, Search
from trtdoc.models.precision.survey import survey
from trtdoc.models.reference import CannotRun
from trtdoc.models.samples import Subject

_HEADROOM = 4
"""Once FP16 does harm, the outputs must survive numbers this many times larger or smaller: twice, and squared."""
_MARGIN = 0.5
"""The share of the tolerance that the search aims for."""
_RANGE = LARGEST / _HEADROOM


def analysis_of(
    subject: Subject, tolerance: float, copy: Path | None, seconds: float, held: Collection[str]
) -> Analysis:
    try:
        network = Network(subject.models[-1])
        network.candidates = [node for node in network.candidates if node.name not in held]
        machine = Machine(network)
        samples = samples_for(subject, machine)
        search = Search(machine, samples.runs, survey(machine, samples.runs, _RANGE), seconds)
    except (CannotRun, OSError, DecodeError) as error:
        return Analysis("unknown", f"The effect of FP16 is unknown: {error}.", tolerance)
    if not samples.telling:
        found = _described("unknown", search, set(), samples, tolerance)
        places = tuple(replace(place, harmful=True) for place in found.places if place.fault == "overflow")
        reason = "the outputs are zero, NaN or the same for every input that was tried, so they would show no error"
        return replace(found, summary=f"The effect of FP16 is unknown: {reason}.", places=places)
    before = _error(search, set())
    finding, keep = _decide(search, before, tolerance)
    found = replace(_described(finding, search, keep, samples, tolerance), error_before=before)
    if copy and finding in ("harmless", "mended"):
        write(network, set(network.candidates) - keep, copy)
        del network, machine, search
        gc.collect()  # the graph refers to itself, and holds the weights
        found = _with_copy(found, copy, as_declared(copy, samples.runs))
    else:
        found = replace(found, error_after=_error(search, keep) if keep else before)
    return replace(found, summary=found.summary or _summary(found))


def _error(search: Search, keep: set[ir.Node]) -> float:
    """The worse of the two ways in which a constant can leave FP16's range."""
    half, worst = set(search.machine.network.candidates) - keep, 0.0
    for clamps, sample in itertools.product((False, True) if search.clamping_matters else (False,), search.samples):
        if worst < math.inf:
            worst = max(worst, search.machine.error(sample, Arithmetic(half, clamps=clamps)))
    return worst


def _decide(search: Search, before: float, tolerance: float) -> tuple[Finding, set[ir.Node]]:
    if before <= tolerance:
        return "harmless", set()
    for goal in (Goal(tolerance * _MARGIN, _RANGE), Goal(tolerance)):
        keep = search.fewest(goal)
        if keep is not None and search.clamping_matters and not search.meets(replace(goal, clamps_too=True), keep):
            keep = search.fewest(replace(goal, clamps_too=True))
        if keep is not None:
            return "mended" if search.computes(set(search.readings) - keep) else "fp32-only", keep
    return "unmendable", set()


def _described(finding: Finding, search: Search, keep: set[ir.Node], samples: Samples, tolerance: float) -> Analysis:
    network = search.machine.network
    products = {node for node in network.nodes if node.op_type in PRODUCTS}
    places = places_of(network, search.readings, keep, _RANGE)
    return Analysis(
        finding,
        "",
        tolerance,
        keep=tuple(sorted(network.described[node] for node in keep)),
        places=tuple(replace(place, harmful=True) for place in places) if finding == "unmendable" else places,
        suspects=tuple(network.described[node] for node in search.suspects(keep, _RANGE)),
        already_fp16=network.already_fp16,
        nodes=len(network.candidates),
        products=len(products),
        products_in_fp16=len(products.intersection(network.candidates) - keep),
        minimal=search.finished,
        shapes=tuple({name: list(array.shape) for name, array in run.feeds.items()} for run in samples.runs),
        notes=(*samples.notes, *_notes(finding, search)),
    )


def _notes(finding: Finding, search: Search) -> list[str]:
    notes = []
    if unseen := len(search.machine.network.candidates) - len(search.readings):
        notes.append(f"{_count(unseen)} in branches that these inputs do not take could not be checked.")
    if untyped := [node for node in search.machine.network.nodes if _gives_unknown_type(node)]:
        notes.append(f"{_count(len(untyped))} of unknown type, from {untyped[0].name} on, stayed out of FP16.")
    if void := variation.void_outputs([sample.expected for sample in search.samples]):
        notes.append(f"Empty or NaN even in FP32, and so not checked: {', '.join(void)}.")
    products = {node for node in search.machine.network.nodes if node.op_type in PRODUCTS}
    if products and products.isdisjoint(search.readings):
        notes.append("None of the model's matrix products and convolutions can be FP16, so FP16 gains little.")
    near = [node for node, reading in search.readings.items() if _RANGE < reading.highest <= LARGEST]
    if finding == "harmless" and near:
        highest = search.readings[near[0]].highest
        notes.append(f"{near[0].name} reaches {highest:.3g}, so other inputs may pass FP16's limit of {LARGEST:.0f}.")
    return notes


def _gives_unknown_type(node: ir.Node) -> bool:
    return any(value.type is None and value.uses() for value in node.outputs)


def _with_copy(found: Analysis, copy: Path, error: float) -> Analysis:
    if error <= found.tolerance:
        return replace(found, copy=copy, error_after=error)
    summary = f"The mixed-precision copy is not within tolerance: its outputs are {_off(error)}."
    return replace(found, finding="unmendable", summary=summary, error_after=error)


def _summary(found: Analysis) -> str:
    assert found.error_before is not None and found.error_after is not None
    before = f"In FP16 the outputs are {_off(found.error_before)}."
    if found.finding == "harmless":
        within = f"{before} That is within the tolerance of {100 * found.tolerance:g}%"
        if found.error_before > found.tolerance * _MARGIN:
            return f"{within}, but so near it that other inputs may pass it."
        return f"{within}, so no node needs FP32."
    if found.finding == "mended":
        return f"{before} With {len(found.keep)} of {_count(found.nodes)} in FP32 they are {_off(found.error_after)}."
    if found.finding == "fp32-only":
        return f"{before} Every node that computes needs FP32, so FP16 has nothing to offer this model."
    return f"{before} No choice of nodes mends that: the model declares its outputs as FP16, which cannot hold them."


def _off(error: float) -> str:
    if not math.isfinite(error):
        return "NaN, infinite or of another shape"
    return f"{100 * error:.2g}% from FP32's" if error < 0.995 else "nothing like FP32's"


def _count(nodes: int) -> str:
    return f"{nodes} node{'' if nodes == 1 else 's'}"
