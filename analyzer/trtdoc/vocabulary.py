"""The closed sets of words that entries, reports and options use. Each is a type, and a tuple for checking input."""

from typing import Literal, get_args

Outcome = Literal["succeeded", "failed", "unknown"]
Role = Literal["root", "evidence", "consequence", "warning", "harmless"]
Severity = Literal["error", "consequence", "warning", "harmless"]
Survival = Literal["engine", "rebuild", "work", "teardown"]
"""What shows that a program got over an error. Each accepts the signs of those before it too."""
Format = Literal["text", "json", "markdown", "github", "sarif"]

Precision = Literal["fp16", "bf16", "int8", "fp8", "int4"]
Feature = Literal[
    Precision, "tf32", "strongly_typed", "strict_types", "dla", "gpu_fallback", "version_compatible",
    "hardware_compatible", "sparsity", "refit", "direct_io", "cuda_graph", "verbose", "explicit_batch",
]  # fmt: skip
Removable = Literal["timing_cache", "calibration_cache", "layer_precisions", "io_formats", "shapes", "implicit_batch"]
"""Features that take a value to turn on, so that an action can only turn them off."""

RewriteName = Literal[
    "repair-graph", "sequences", "expand-operators", "resize", "types", "symmetric-int8", "quantization",
    "fold-constants", "conv-as-2d", "resize-as-gather", "convert-opset", "free-batch", "widen-norms",
]  # fmt: skip
"""In the order in which they are tried: from the least change to the most, so that each leaves work for the next."""

ROLES: tuple[Role, ...] = get_args(Role)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
SURVIVALS: tuple[Survival, ...] = get_args(Survival)
FORMATS: tuple[Format, ...] = get_args(Format)
PRECISIONS: tuple[Precision, ...] = get_args(Precision)
FEATURES: tuple[Feature, ...] = get_args(Feature)
REMOVABLE: tuple[Removable, ...] = get_args(Removable)
REWRITE_NAMES: tuple[RewriteName, ...] = get_args(RewriteName)
