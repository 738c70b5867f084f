"""A copy of a model that has its structure, and none of its weights, names or metadata."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal, NamedTuple


class Secret(NamedTuple):
    """Something real that a neutral copy leaves out, and that can be put back alone."""

    key: str
    kind: Literal["value", "name", "file"]
    name: str
    """As the user knows it."""
    what: str
    """In words, for the user."""
    neutral: str
    """In words that give nothing away."""


class NeutralCopy(NamedTuple):
    nodes: dict[str, str]
    """Each node's name in the copy, by its real name."""
    tensors: dict[str, str]
    custom_operators: dict[str, str]
    renamed: dict[str, str]
    """The same for names of every kind."""
    secrets: list[Secret]
    """With those that were put back. They are the same for every copy of one model."""
    structural: list[str]
    """The real names of the constants that were kept because the graph's shapes rest on them."""
    operators: list[str]
    """The type of each node in the copy."""
    opset: int | None
    inputs: list[str]
    """Of the copy, each with its type and shape."""


def neutral_copy(source: Path, target: Path, public: Collection[str] = (), keep: Collection[str] = ()) -> NeutralCopy:
    """`public` names the operators outside ONNX that anyone may know. `keep` has the keys of secrets to put back."""
    from trtdoc.models.neutral.copying import write_copy

    return write_copy(source, target, public, keep)


def loads_in_onnxruntime(model: Path) -> bool:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
    except Exception:  # its errors share no base class, and each is the answer here
        return False
    return True
