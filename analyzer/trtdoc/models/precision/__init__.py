"""Where FP16 spoils a model's outputs, which nodes to keep in FP32, and a copy that keeps them.

These functions run in the sandbox. Importing them costs nothing, since each imports onnx when it is called.
"""

from collections.abc import Collection, Iterable
from pathlib import Path

from trtdoc.models.precision.results import Analysis, Node, Place
from trtdoc.models.samples import Subject

__all__ = [
    "Analysis", "Node", "Place", "analyse", "fp16_error", "write_inputs", "write_labelled", "write_mixed",
    "write_widened",
]  # fmt: skip


def analyse(
    subject: Subject, tolerance: float = 0.02, copy: Path | None = None, seconds: float = 90, held: Collection[str] = ()
) -> Analysis:
    """Analyses the subject's last model. If FP16 is harmless or can be mended, `copy` gets the mixed model.

    After `seconds`, the search stops trying to keep fewer nodes. `held` names nodes that are in FP32 already.
    """
    from trtdoc.models.precision.analysis import analysis_of

    return analysis_of(subject, tolerance, copy, seconds, held)


def write_mixed(model: Path, keep: Iterable[Node], target: Path) -> None:
    """A copy in FP16 but for these nodes. What an FP16 model already computes in FP32 stays so."""
    from trtdoc.models.precision.conversion import write
    from trtdoc.models.precision.network import Network

    network, kept = Network(model), {node.index for node in keep}
    write(network, {node for node in network.candidates if network.described[node].index not in kept}, target)


def write_widened(model: Path, target: Path) -> None:
    """A copy that computes in FP32 throughout, with the same input and output types."""
    from trtdoc.models.precision.conversion import write
    from trtdoc.models.precision.network import Network

    write(Network(model), set(), target)


def write_labelled(model: Path, target: Path) -> None:
    """A copy in which each node's name is its `Node.label`."""
    from trtdoc.models.precision.files import read, save

    save(read(model)[0], target)


def write_inputs(subject: Subject, target: Path, tolerance: float = 0.02) -> None:
    """Of an analysis's inputs, the first that FP16 gets wrong or else the first, as a .npz file of named arrays."""
    import numpy as np

    from trtdoc.models.precision.execution import Arithmetic, Machine
    from trtdoc.models.precision.feeds import samples_for
    from trtdoc.models.precision.network import Network

    machine = Machine(Network(subject.models[-1]))
    runs, half = samples_for(subject, machine).runs, Arithmetic(set(machine.network.candidates))
    chosen = next((run for run in runs if len(runs) == 1 or machine.error(run, half) > tolerance), runs[0])
    with target.open("wb") as file:
        np.savez(file, **chosen.feeds)


def fp16_error(original: Path, candidate: Path, inputs: Path) -> float:
    """The relative L2 error of a model, computed in the types that it declares, against another's FP32 form."""
    from trtdoc.models.precision.execution import Machine, as_declared
    from trtdoc.models.precision.network import Network
    from trtdoc.models.samples import Sample, own_inputs

    feeds = own_inputs(inputs)
    return as_declared(candidate, [Sample(feeds, Machine(Network(original)).run(feeds))])
