"""Changes to a copy of an ONNX model that make TensorRT take it. docs/rewrites.md lists what each covers."""

from __future__ import annotations

import gc
import importlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from trtdoc.errors import TrtdocError
from trtdoc.models.rewrites import coverage
from trtdoc.vocabulary import RewriteName

__all__ = ["REWRITES", "Change", "Rewrite", "norm_layers", "operators_of", "rewrite", "rewrites_for"]


@dataclass(frozen=True)
class Rewrite:
    kind: str
    summary: str
    # Has `run(job)`, and perhaps `is_idle(proto, …)` to spare the loading. Imported on first use: a list needs no onnx.
    module: str
    operators: frozenset[str] | None = None  # those that it has rules for; None if it is not a matter of operators
    open_ended: bool = False  # it may change others too, such as one that a later onnx defines by a function


@dataclass(frozen=True)
class Change:
    summary: str
    cost: str | None  # what the user gives up or must check
    exact: bool  # the same outputs, but for floating-point rounding
    touched: tuple[str, ...] = ()  # values of the main graph, named alike in both models, that are computed anew
    concessions: tuple[str, ...] = ()  # what the model asked for and no longer gets, such as "int8"
    forbids: tuple[str, ...] = ()  # features that the build must now do without, such as "fp16"


REWRITES: dict[RewriteName, Rewrite] = {
    "fold-constants": Rewrite("simplify-model", "Fold constants", "folding"),
    "convert-opset": Rewrite("export-option", "Convert the opset", "opset"),
    "expand-operators": Rewrite(
        "edit-model", "Expand operators into ones that TensorRT has", "operators", coverage.EXPANDED, open_ended=True
    ),
    "sequences": Rewrite("edit-model", "Replace sequences with plain tensors", "sequences", coverage.SEQUENCES),
    "free-batch": Rewrite("edit-model", "Free the batch size that the export baked in", "batch"),
    "types": Rewrite("edit-model", "Mend tensor types", "dtypes"),
    "resize": Rewrite("edit-model", "Replace Resize modes that TensorRT lacks", "resize", coverage.RESIZES),
    "resize-as-gather": Rewrite("edit-model", "Restate Resize as Gather", "every_resize", coverage.RESIZES),
    "conv-as-2d": Rewrite("edit-model", "Restate 1-D convolutions in 2-D", "convolutions", coverage.CONVOLUTIONS),
    "symmetric-int8": Rewrite(
        "quantization", "Restate asymmetric Q/DQ as symmetric INT8", "quantization.symmetric", coverage.QDQ
    ),
    "quantization": Rewrite(
        "quantization", "Restate quantization in a form that TensorRT takes", "quantization", coverage.QUANTIZED
    ),
    "widen-norms": Rewrite("precision", "Compute normalizations in FP32", "norms"),
    "repair-graph": Rewrite("edit-model", "Repair the graph", "repair"),
}


def operators_of(name: RewriteName) -> frozenset[str] | None:
    """The operators that a rewrite has rules for, or None if any may matter to it. A rule may skip some forms."""
    return REWRITES[name].operators


def rewrites_for(op_type: str) -> list[RewriteName]:
    """The rewrites that have a rule for an operator, named with or without its domain: `com.microsoft::Attention`."""
    return [name for name, one in REWRITES.items() if op_type.rpartition(":")[2] in (one.operators or ())]


def norm_layers(model: Path) -> list[str]:
    """Every node of the model's normalizations, as TensorRT names it. 8.6 warns while even a bias is in FP16."""
    from trtdoc.models.editing import files
    from trtdoc.models.rewrites.norms import normalizations, scaling_after

    job = files.load(files.read(model), model.resolve().parent, (), (), None)
    nodes = [node for norm in normalizations(job) for node in (*norm, *scaling_after(norm[-1]))]
    nodes = [node for node in nodes if node.op_type not in ("Cast", "Identity")]
    return list(dict.fromkeys(node.name or f"node_of_{node.outputs[0].name}" for node in nodes))


def rewrite(
    name: RewriteName,
    source: Path,
    target: Path,
    *,
    ops: Collection[str] = (),
    nodes: Collection[str] = (),
    opset: int | None = None,
) -> Change | None:
    """Write the rewritten `source` to `target`, or write nothing and return None if there is nothing to change.

    What every TensorRT is known to reject is always rewritten. `ops` and `nodes` name what this one rejects besides,
    and `opset` is the highest that it takes. External weights go to `target` with `.data` appended.
    Raises `TrtdocError` for a model that cannot be read or rewritten.
    """
    if name not in REWRITES:
        raise TrtdocError(f"no rewrite is named {name}; there are {', '.join(REWRITES)}")
    if Path(target).exists() and Path(source).exists() and Path(target).samefile(source):
        raise TrtdocError(f"a rewrite does not write over its source, {source}")
    try:
        with _collector_paused():
            return _rewrite(REWRITES[name], Path(source), Path(target), ops, nodes, opset)
    except TrtdocError:
        raise
    except Exception as error:  # a malformed model fails in onnx, protobuf or numpy, each with errors of its own
        raise TrtdocError(f"{name} cannot rewrite {source}: {type(error).__name__}: {error}") from error


def _rewrite(
    chosen: Rewrite, source: Path, target: Path, ops: Collection[str], nodes: Collection[str], opset: int | None
) -> Change | None:
    from trtdoc.models.editing import files

    proto = files.read(source)
    if chosen.operators and not chosen.open_ended and chosen.operators.isdisjoint(files.operators_in(proto)):
        return None
    module = importlib.import_module(f"{__name__}.{chosen.module}")
    if hasattr(module, "is_idle") and module.is_idle(proto, ops=ops, nodes=nodes, opset=opset):
        return None
    known = {name for node in proto.graph.node for name in node.output}
    job = files.load(proto, source.resolve().parent, ops, nodes, opset)
    module.run(job)
    if not job.done:
        return None
    files.save(job, target)
    done = ", ".join(what if count == 1 else f"{what} ({count})" for what, count in job.done.items())
    return Change(
        f"{chosen.summary}: {done}",
        " ".join(job.costs) or None,
        job.exact,
        files.touched(job, known),
        tuple(job.concessions),
        tuple(dict.fromkeys(feature for features in job.concessions.values() for feature in features)),
    )


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A graph is some hundred thousand objects that all stay alive, and searching them for garbage is time lost."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
