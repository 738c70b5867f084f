"""Compares the diagnoses of two builds."""

from collections.abc import Sequence

from trtdoc.diagnosis.report import Finding

_ALIKE = 85
"""The least similarity, out of 100, of two messages that no entry tells to be the same."""


def same_failure(theirs: Sequence[Finding], ours: Sequence[Finding]) -> bool:
    """Whether any finding of one build is also one of the other's."""
    return any(_same(one, other) for one in theirs for other in ours)


def lacks_fp16_flag(findings: Sequence[Finding]) -> bool:
    """Whether a build asked for FP16 where only the model's types can give it."""
    return any(advice.action.get("mixed_precision") for finding in findings for advice in finding.remedies)


def only_outputs_differ(roots: Sequence[Finding]) -> bool:
    """Whether the engine built and ran, and all that failed is the tool's comparison of its outputs."""
    return bool(roots) and all(any(one.action.get("check_outputs") for one in root.remedies) for root in roots)


def _same(one: Finding, other: Finding) -> bool:
    from rapidfuzz import fuzz

    ops = [{*finding.operators, finding.fields.get("op")} - {None} for finding in (one, other)]
    if all(ops) and not ops[0] & ops[1]:
        return False
    if one.id and one.id == other.id and not one.generic:
        return True
    if lacks_fp16_flag([one]) and lacks_fp16_flag([other]):  # each tool has its own words for it
        return True
    return fuzz.ratio(one.message, other.message) >= _ALIKE
