"""The warnings that count as the failure of a build that passes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from trtdoc.diagnosis.report import Finding


class Unwanted(NamedTuple):
    ids: tuple[str, ...] = ()
    """The entries whose messages a fix must end."""
    tolerated: frozenset[str] | None = None
    """What else the unchanged build logs, if it passes. A fix may log nothing new that matters."""

    def tolerating(self, logged: Sequence[Finding]) -> "Unwanted":
        return self._replace(tolerated=frozenset(map(_kind, logged))) if self.ids else self

    def among(self, logged: Sequence[Finding]) -> list[Finding]:
        return [one for one in logged if one.id in self.ids or self._is_new(one)]

    def _is_new(self, finding: Finding) -> bool:
        return self.tolerated is not None and finding.role != "harmless" and _kind(finding) not in self.tolerated


def _kind(finding: Finding) -> str:
    return finding.id or without_numbers(finding.message)


def without_numbers(message: str) -> str:
    return re.sub(r"0x\w+|\d+", "", message)
