"""The warnings that count as the failure of a build that passes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from trtdoc.diagnosis.report import Finding
from trtdoc.trials.evidence import Proof, apart


class Unwanted(NamedTuple):
    ids: tuple[str, ...] = ()
    """The entries whose messages a fix must end."""
    tolerated: frozenset[str] | None = None
    """What else the unchanged build logs, if it passes. A fix may log nothing new that matters."""
    own_error: float | None = None
    """How far the unchanged engine's outputs are from the model's, if that is beyond the tolerance already."""

    def tolerating(self, logged: Sequence[Finding], own_error: float | None = None) -> "Unwanted":
        return Unwanted(self.ids, frozenset(map(_kind, logged)), own_error)

    def among(self, logged: Sequence[Finding]) -> list[Finding]:
        return [one for one in logged if self.names(one) or self._is_new(one)]

    def names(self, finding: Finding) -> bool:
        """A message may outlast its fix: it has ended once the log decides a cause that is harmless."""
        return finding.id in self.ids and not (finding.role == "harmless" and finding.cause)

    def excusing(self, proof: Proof) -> Proof:
        """A fix must keep the outputs, and need not mend them: INT8 on placeholder ranges is wrong either way."""
        check, own = proof.engine_check, self.own_error
        if not (proof.flaw and check and own and check.relative_l2 <= own + check.tolerance):
            return proof
        note = (
            f"The engine's outputs {apart(check.relative_l2)}, and those of the unchanged build already "
            f"{apart(own)}. Ending the warning does not mend that: see --outputs."
        )
        return replace(proof, flaw=None, notes=[*proof.notes, note])

    def _is_new(self, finding: Finding) -> bool:
        return self.tolerated is not None and finding.role != "harmless" and _kind(finding) not in self.tolerated


def _kind(finding: Finding) -> str:
    """For a message that has no entry of its own, its search link holds its words without names and numbers."""
    return finding.search or finding.id or finding.message
