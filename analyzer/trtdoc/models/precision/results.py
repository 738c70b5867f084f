"""What an analysis of FP16 finds, as plain values that cross from the sandbox without onnx or numpy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Finding = Literal["harmless", "mended", "fp32-only", "unmendable", "unknown"]
"""The outputs are within tolerance in FP16; with some nodes in FP32; only with all; not even then; no telling."""
Fault = Literal["overflow", "underflow", "rounding"]
Source = Literal["result", "sum", "constant", "input"]


@dataclass(frozen=True, order=True)
class Node:
    """A node of the analysed model, in any of its graphs."""

    index: int
    """Its position among all nodes, which identifies it whatever it is called."""
    label: str
    """Its name if no other node has that, or else one made from its first output. Copies use this name."""
    name: str
    """As in the file: it may be empty, or shared."""
    op: str
    outputs: tuple[str, ...]


@dataclass(frozen=True)
class Place:
    """Connected nodes at which FP16 goes wrong."""

    node: Node
    """The first of them with the fault."""
    fault: Fault
    source: Source
    """Which of that node's numbers do not fit."""
    low: float
    high: float
    """The range of those numbers in FP32."""
    nodes: tuple[Node, ...]
    harmful: bool
    """False if the outputs are within tolerance with these nodes in FP16."""
    summary: str
    """A sentence that names the node, the fault and the range."""


@dataclass(frozen=True)
class Analysis:
    finding: Finding
    summary: str
    """A sentence or two for the user; for `unknown` and `unmendable`, the reason."""
    tolerance: float
    keep: tuple[Node, ...] = ()
    """The nodes to keep in FP32, or to widen, in the model's order."""
    places: tuple[Place, ...] = ()
    """The harmful ones first."""
    suspects: tuple[Node, ...] = ()
    """Other nodes that come near FP16's limits, the likeliest first: what to add if an engine is still wrong."""
    error_before: float | None = None
    """The worst output's relative L2 error with nothing kept. It is infinite for a NaN."""
    error_after: float | None = None
    """The same with `keep` in FP32; of the written file, if there is a `copy`."""
    already_fp16: bool = False
    nodes: int = 0
    """How many nodes could compute in FP16."""
    products: int = 0
    """How many nodes are matrix products or convolutions."""
    products_in_fp16: int = 0
    minimal: bool = True
    """False if time ran out before each kept node was shown to be needed."""
    shapes: tuple[dict[str, list[int]], ...] = ()
    """Of the inputs that were run."""
    notes: tuple[str, ...] = ()
    copy: Path | None = None
