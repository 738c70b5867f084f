"""What is known of a build that succeeded, and the tolerances that it is held to."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from trtdoc.models.samples import Comparison

REWRITE_TOLERANCE = 0.02
"""The most, in relative L2, that steps may move the outputs of a fix that is to count as matched."""
REWRITE_LIMIT = 0.1
"""The most that a rewrite which says that it is not exact may move them at all."""
TOLERANCES = {"fp32": 0.005, "fp16": 0.02, "bf16": 0.05, "quantized": 0.1, "int8": 0.1, "fp8": 0.1, "int4": 0.1}
"""For an engine, by the coarsest precision in it. FP32's allows for TF32."""

ProofLevel = Literal["built", "ran", "matched"]


@dataclass
class Check:
    """Outputs against ONNX Runtime's, at their worst over the shapes."""

    relative_l2: float
    max_abs: float | None
    """None for a simulated check, which does not measure it."""
    tolerance: float
    shapes: list[dict[str, list[int]]]
    reference: str
    """`original`, or `rewritten` where the original could not serve."""
    simulated: bool = False
    """The model was run on the CPU in true FP16 arithmetic, in place of ONNX Runtime's wider one."""


@dataclass
class LocalCheck:
    """The values that the rewrites compute anew, each from the same inputs as before."""

    values: int
    worst: float
    """The largest relative L2 error, or for integers the share that differ."""


@dataclass
class Proof:
    level: ProofLevel = "built"
    flaw: str | None = None
    """Why this is no fix, although it built."""
    profile_at_fault: bool = False
    model_check: Check | None = None
    engine_check: Check | None = None
    notes: list[str] = field(default_factory=list)
    local_check: LocalCheck | None = None
    limits: dict[int, list[str]] = field(default_factory=dict)
    """For a rewrite, by its place among the plan's edits, the inputs on which it was seen not to be exact."""
    magnifies: bool = False
    """The model was seen to turn a difference in rounding into one beyond the tolerance."""
    culprits: list[str] = field(default_factory=list)
    run_log: Path | None = None
    """What the engine logged, if it did not run."""
    differing: list[str] = field(default_factory=list)
    """The engine's outputs that are beyond the tolerance."""


def check_of(found: Comparison, tolerance: float) -> Check:
    reference = "original" if found.original else "rewritten"
    return Check(found.relative_l2, found.max_abs, tolerance, found.shapes, reference)


def apart(relative_l2: float) -> str:
    if relative_l2 == float("inf"):
        return "are missing, of another shape or not finite"
    return f"differ by {relative_l2:.1%} (relative L2)"


def unseen(found: Comparison) -> str | None:
    """A note on what a comparison that passed could not have shown."""
    if not found.varies:
        return (
            "Nothing was compared at the outputs: the reference is constant, empty or NaN on every input that was "
            "tried. Give real inputs with --inputs."
        )
    if found.void:
        return f"{', '.join(found.void)}: not compared, since the reference is empty or NaN. Give real --inputs."
    return None
