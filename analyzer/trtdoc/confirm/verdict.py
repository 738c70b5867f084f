"""What `confirm` returns. The field names are the keys of `trtdoc confirm --format json`."""

import html
import importlib
import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from trtdoc.builds.programs.edits import SourceChange
from trtdoc.builds.settings import Profile
from trtdoc.confirm.outputs.report import OutputsReport
from trtdoc.trials.evidence import Check, LocalCheck, ProofLevel
from trtdoc.trials.plan import Step

SCHEMA = 1
VerdictName = Literal["fixed", "not-fixed", "not-reproduced", "cannot-run"]


@dataclass
class Attempt:
    steps: list[Step]
    result: str
    log: str
    seconds: float
    findings: list[str] = field(default_factory=list)
    """The ids of the entries that explain a failure."""
    partial: bool = False
    """Only a part of the model was built, in the search for the nodes at fault. It is never the fix."""


@dataclass
class Program:
    """The fix, in the user's own program."""

    passed: bool
    """It was run again with the fix, exited with 0, and no build failed."""
    changes: list[SourceChange]
    ran: bool = True
    log: str | None = None


@dataclass
class Fix:
    model: str | None
    profile: Profile
    workspace: int | None
    command: list[str] | None
    steps: list[Step]
    settings: dict[str, Any] = field(default_factory=dict)
    """The build's other settings, where they are not TensorRT's defaults."""
    python: str | None = None
    tensorrt: str | None = None
    engine: str | None = None
    script: str | None = None
    model_check: Check | None = None
    engine_check: Check | None = None
    concessions: list[str] = field(default_factory=list)
    """What was asked for and is given up: a setting such as `int8`, `range:INPUT` or `dynamic-axis:INPUT:AXIS`."""
    warnings: list[str] = field(default_factory=list)
    """The ids of the warnings that the fixed build still logs, and that matter."""
    culprits: list[str] = field(default_factory=list)
    """The nodes of the original model that were found at fault."""
    local_check: LocalCheck | None = None
    program: Program | None = None


@dataclass
class Furthest:
    """The attempt that got furthest, in a run that found no fix."""

    attempt: int
    model: str | None
    profile: Profile
    steps: list[Step]
    log: str
    error: str | None
    """What stopped it, in TensorRT's own words."""
    cause: str | None
    """What the diagnosis makes of that, with the names that the log gives."""
    script: str | None = None
    """It repeats the attempt, if that has any steps."""
    command: list[str] | None = None
    python: str | None = None
    """The interpreter that the script needs."""


@dataclass
class Suggestion:
    """A remedy from the diagnosis, or one that was set aside before any build."""

    kind: str
    summary: str
    result: str


@dataclass
class FollowUp:
    """A command of trtdoc's that goes on from this verdict."""

    summary: str
    command: list[str]


@dataclass
class Verdict:
    verdict: VerdictName = "not-fixed"
    proof: ProofLevel | None = None
    fix: Fix | None = None
    attempts: list[Attempt] = field(default_factory=list)
    reason: str | None = None
    """Why there is no fix."""
    model: str | None = None
    tensorrt: str | None = None
    gpu: str | None = None
    remedies: list[Suggestion] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    """What only a person can do: what is left, or what would spare a fix its concessions."""
    notes: list[str] = field(default_factory=list)
    report: str | None = None
    interrupted: bool = False
    seconds: dict[str, float] = field(default_factory=dict)
    """The `total`, and the part of it spent in `builds`."""
    furthest: Furthest | None = None
    culprits: list[str] = field(default_factory=list)
    """The nodes of the original model that were found at fault, with or without a fix."""
    follow_ups: list[FollowUp] = field(default_factory=list)
    outputs: OutputsReport | None = None
    """Where FP16 goes wrong, and where the engine does, if the run looked into that."""

    @property
    def exit_code(self) -> int:
        return 130 if self.interrupted else {"fixed": 0, "cannot-run": 2}.get(self.verdict, 1)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def __str__(self) -> str:
        # `output` lies above this package, and nothing else here needs it.
        return str(importlib.import_module("trtdoc.output.verdict").verdict_text(self))

    def _repr_html_(self) -> str:
        return f'<pre style="overflow-x: auto">{html.escape(str(self))}</pre>'

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def to_dict(self) -> dict[str, Any]:
        def plain(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            return {key: None if isinstance(value, float) and math.isinf(value) else value for key, value in pairs}

        return {"schema": SCHEMA, **asdict(self, dict_factory=plain)}
