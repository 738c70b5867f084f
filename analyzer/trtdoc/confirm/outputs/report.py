"""What a run found out about a build's outputs. The field names are the keys under `outputs` in the verdict's JSON."""

from dataclasses import dataclass, field

from trtdoc.builds.settings import Profile
from trtdoc.trials.evidence import Check
from trtdoc.trials.half.study import name_of
from trtdoc.trials.plan import Study


@dataclass
class FaultyPlace:
    """Connected nodes at which FP16 goes wrong."""

    node: str
    """The first of them."""
    op: str
    fault: str
    """`overflow`, `underflow` or `rounding`."""
    low: float
    high: float
    """The range in FP32 of the numbers that do not fit."""
    nodes: list[str]
    harmful: bool
    summary: str


@dataclass
class FirstDifference:
    """Where an engine parts from ONNX Runtime although it computes in FP32."""

    node: str | None
    """None if the difference goes away when the values in between are read."""
    op: str | None
    builds: int
    """Those spent on finding it and on shrinking, which are not among the attempts."""
    model: str | None = None
    """The smallest part of the model whose engine is still wrong."""
    nodes: list[str] = field(default_factory=list)
    profile: Profile = field(default_factory=dict)


@dataclass
class Unbuilt:
    """The layer precisions for a weakly typed TensorRT or a tool that built nothing here."""

    command: list[str] | None
    options: list[str]
    python: list[str]


@dataclass
class OutputsReport:
    finding: str
    """`harmless`, `mended`, `fp32-only`, `unmendable` or `unknown`: what FP16 does to this model."""
    summary: str
    tolerance: float
    places: list[FaultyPlace]
    kept: list[str]
    """The nodes that the fix keeps in FP32; with no fix, those that the analysis would keep."""
    error_in_fp16: float | None
    """Relative L2, with every node in FP16. In JSON an infinite one is null, and `summary` says so."""
    error_with_kept: float | None
    products: int
    """How many nodes are matrix products or convolutions."""
    products_in_fp16: int
    unchanged_engine: Check | None = None
    first_difference: FirstDifference | None = None
    unbuilt: Unbuilt | None = None
    tool_disagrees: bool = False
    """The tool's own comparison, at its own tolerance, still fails with the fix."""


def report_of(study: Study) -> OutputsReport:
    analysis = study.analysis
    places = [
        FaultyPlace(
            name_of(one.node),
            one.node.op,
            one.fault,
            one.low,
            one.high,
            list(map(name_of, one.nodes)),
            one.harmful,
            one.summary,
        )
        for one in analysis.places
    ]
    return OutputsReport(
        analysis.finding,
        analysis.summary,
        analysis.tolerance,
        places,
        list(map(name_of, analysis.keep if study.kept is None else study.kept)),
        analysis.error_before,
        analysis.error_after,
        analysis.products,
        analysis.products_in_fp16,
    )
