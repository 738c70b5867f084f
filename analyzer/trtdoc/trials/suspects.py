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
