"""The parts of a model that a failure points at."""

import re
from collections.abc import Sequence

from trtdoc.builds.actions import Action
from trtdoc.diagnosis.report import Finding


def suspects(findings: Sequence[Finding]) -> Action:
    """The operators and nodes that the findings name, as a rewrite's action takes them."""
    ops = {str(op) for one in findings for op in (*one.operators, one.fields.get("op")) if op}
    # A parser that crashes on a refused layer never names the node, but the call that refused it is named alike.
    calls = [str(one.fields.get("function", "")) for one in findings]
    ops |= {call.removeprefix("add") for call in calls if re.fullmatch(r"add[A-Z]\w+", call)}
    nodes = {str(node) for one in findings for node in (*one.names, one.fields.get("node")) if node}
    return {"ops": sorted(ops), "nodes": sorted(nodes)}


def layers_named(findings: Sequence[Finding]) -> list[str]:
    """Every layer that the findings name, with fusions such as `conv + PWN(sigmoid, mul)` taken apart."""
    layers: list[str] = []
    for name in (name for one in findings for name in one.names):
        for part in name.split(" + "):
            layers += _pointwise(part) if part.startswith("PWN(") else [part]
    return list(dict.fromkeys(layers))


def _pointwise(fusion: str) -> list[str]:
    """A layer's own name may hold brackets, as `(Unnamed Layer* 3) [Shuffle]` does."""
    parts = [part.replace("PWN(", "") for part in fusion.split(", ")]
    return [part[: len(part) - max(part.count(")") - part.count("("), 0)] for part in parts]
