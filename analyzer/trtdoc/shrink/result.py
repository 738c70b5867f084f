"""What `shrink` returns. The field names are the keys of `trtdoc shrink --format json`."""

import importlib
from dataclasses import dataclass, field
from typing import Any, Literal

from trtdoc.builds.settings import Profile
from trtdoc.diagnosis.report import plain
from trtdoc.shrink.bundle.result import Bundle
from trtdoc.trials.reduction.building import Tried
from trtdoc.trials.reduction.search import Stop

SCHEMA = 1


@dataclass
class Failure:
    id: str | None
    title: str
    message: str | None


@dataclass
class Shrunk:
    verdict: Literal["shrunk", "not-shrunk", "not-reproduced", "cannot-run"] = "not-shrunk"
    model: str | None = None
    """The smallest model that fails in the same way."""
    profile: Profile = field(default_factory=dict)
    nodes: list[str] = field(default_factory=list)
    """Its nodes, by their names in the original."""
    operators: list[str] = field(default_factory=list)
    """One for each of the nodes."""
    culprits: list[str] = field(default_factory=list)
    builds: int = 0
    bundle: str | None = None
    bundle_check: Bundle | None = None
    failure: Failure | None = None
    original: str | None = None
    original_nodes: int | None = None
    tensorrt: str | None = None
    gpu: str | None = None
    tried: list[Tried] = field(default_factory=list)
    stopped: Stop | None = None
    reason: str | None = None
    notes: list[str] = field(default_factory=list)
    log: str | None = None
    """Of the small model's build, or of the unchanged one if there is no small model."""
    command: list[str] | None = None
    """What builds the small model again."""
    report: str | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    """The `total`, and the part of it spent in `builds`."""

    @property
    def exit_code(self) -> int:
        return 130 if self.stopped == "interrupted" else {"shrunk": 0, "cannot-run": 2}.get(self.verdict, 1)

    def __str__(self) -> str:
        # `output` lies above this package, and nothing else here needs it.
        return str(importlib.import_module("trtdoc.output.shrinking").shrunk_text(self))

    def to_dict(self) -> dict[str, Any]:
        return {"schema": SCHEMA, **plain(self)}
