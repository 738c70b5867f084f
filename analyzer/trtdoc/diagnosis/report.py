"""What a diagnosis returns. The field names are the keys of `trtdoc explain --format json`."""

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from trtdoc.builds.actions import Action
from trtdoc.builds.commands import quote
from trtdoc.builds.programs.recorded import RecordedBuild
from trtdoc.builds.settings import Settings
from trtdoc.vocabulary import Outcome, Role

SCHEMA = 1


@dataclass
class Location:
    """Where in the user's program a remedy's lines go."""

    file: str
    line: int
    how: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.how}"


@dataclass
class Advice:
    """A remedy, spelled for one build."""

    kind: str
    summary: str
    evidence: str
    command: list[str] | None = None
    """The user's whole command, corrected."""
    options: list[str] = field(default_factory=list)
    """The options to give, where the log names the tool but not the command."""
    run: str | None = None
    """A shell line to run that is not the build itself."""
    python: list[str] = field(default_factory=list)
    note: str | None = None
    cost: str | None = None
    action: Action = field(default_factory=Action)
    """The change to the build with its fields filled in, as `confirm` applies it."""
    sources: list[str] = field(default_factory=list)
    reproduced_on: list[str] = field(default_factory=list)
    cause: str | None = None
    """The cause that it mends, where the log does not show that this is the cause."""
    place: Location | None = None

    @property
    def shell_lines(self) -> list[str]:
        """What to paste into a shell, in the order in which to run it."""
        return list(filter(None, [self.run, quote(self.command or self.options)]))


@dataclass
class Quote:
    line: int
    text: str
    place: dict[str, Any] | None = None


@dataclass
class Finding:
    id: str | None
    generic: bool
    role: Role
    line: int
    """0, and null in JSON, for what was seen in a file or on the machine."""
    lines: list[int]
    count: int
    title: str
    message: str
    fields: dict[str, Any] = field(default_factory=dict)
    remedies: list[Advice] = field(default_factory=list)
    match: str | None = None
    """`exact` or `fuzzy`; None for an unknown error."""
    cause: str | None = None
    """The cause that the log decides, if it decides one."""
    summary: str | None = None
    explanation: str | None = None
    because: list[str] = field(default_factory=list)
    candidates: list[str] = field(default_factory=list)
    """The possible causes, where none is decided. One alone is the likeliest."""
    settle: str | None = None
    myths: list[str] = field(default_factory=list)
    quotes: list[Quote] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    """The layers or tensors of the folded repeats."""
    operators: dict[str, int] = field(default_factory=dict)
    similar: list[str] = field(default_factory=list)
    search: str | None = None
    suspects: list[str] = field(default_factory=list)
    """What else in the log could be behind this failure."""
    observed: list[str] = field(default_factory=list)
    """What the model, the engine file or the machine showed of it."""
    look_at: list[str] = field(default_factory=list)
    """Of `model`, `engine` and `machine`, those that could tell its causes apart and were not looked at."""
    place: dict[str, Any] | None = None
    """In a notebook, its `cell` and the `line` of that cell's output; in a zip, its `file` and `line`."""

    @property
    def said(self) -> str:
        """The message without the place in TensorRT's source that it came from."""
        return next((quoted.text for quoted in self.quotes[::-1] if quoted.line == self.line), self.message)


@dataclass
class Build:
    outcome: Outcome
    tool: str | None = None
    tensorrt: str | None = None
    gpu: str | None = None
    model: str | None = None
    command: list[str] | None = None
    first_line: int = 1
    last_line: int = 1
    context: dict[str, Any] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    settings: Settings | None = field(default=None, metadata={"json": False})
    recorded: RecordedBuild | None = None
    """What `trtdoc run` saw of the build inside a Python program."""
    platforms: list[str] = field(default_factory=list, metadata={"json": False})
    """Of `jetson` and `windows`, what the log shows."""

    @property
    def roots(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.role == "root"]


@dataclass
class Report:
    """The diagnosis of one log."""

    path: str
    outcome: Outcome
    builds: list[Build] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the reader should know about the log itself: that it is empty, or was cut at a limit."""
    from_tensorrt: bool = True
    """False if nothing shows that TensorRT, or a tool built on it, printed the log."""
    exit_status: int | None = None
    command: list[str] | None = None
    """What `trtdoc run` ran. The status is as a shell gives it: 128 plus the number of a signal."""

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self))


def plain(value: Any) -> Any:
    """As JSON has it."""
    if isinstance(value, Finding) and not value.line:
        return {f.name: plain(getattr(value, f.name)) for f in fields(value)} | {"line": None}
    if is_dataclass(value):
        return {f.name: plain(getattr(value, f.name)) for f in fields(value) if f.metadata.get("json", True)}
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value
