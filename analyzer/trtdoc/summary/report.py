"""What a summary returns. The field names are the keys of `trtdoc summary --format json`."""

import html
import importlib
from dataclasses import dataclass, field
from typing import Any, Literal

from trtdoc.diagnosis.report import plain

SCHEMA = 1
Status = Literal["new", "still", "gone"]
Fate = Literal["succeeded", "failed", "unknown", "missing", "unreadable"]


@dataclass
class Totals:
    """Logs, by their outcome."""

    failed: int = 0
    succeeded: int = 0
    unknown: int = 0


@dataclass
class SharedFix:
    """The first remedy of some of a cause's logs, with the lines to paste for the first of them."""

    summary: str
    evidence: str
    shell: list[str]
    python: list[str]
    cost: str | None
    logs: list[str]


@dataclass
class Former:
    """A log that had a cause which is gone, and what has become of it."""

    log: str
    now: Fate


@dataclass
class Cause:
    id: str | None
    title: str
    count: int
    logs: list[str]
    status: Status | None
    role: str
    """`root`, or `warning` where warnings fail."""
    generic: bool
    decided: bool
    """The logs show this cause. If not, it is the likeliest, or the entry has several."""
    message: str
    line: int
    """Of the message, in the first log."""
    operators: list[str]
    fix: SharedFix | None = None
    other_fixes: list[SharedFix] = field(default_factory=list)
    spread: list[str] = field(default_factory=list)
    """The logs that have this known cause, and used to pass."""
    was_in: list[Former] = field(default_factory=list)


@dataclass
class Change:
    log: str
    what: str
    before: str | None
    after: str | None


@dataclass(slots=True)
class Log:
    path: str
    outcome: str
    paired_with: str | None = None
    was: str | None = None
    """The outcome of that earlier log."""


@dataclass
class Unreadable:
    path: str
    error: str


@dataclass
class Summary:
    totals: Totals
    causes: list[Cause]
    changes: list[Change] = field(default_factory=list)
    since: Totals | None = None
    broke: list[str] = field(default_factory=list)
    """The logs with a build that used to pass, and no longer does."""
    missing: list[str] = field(default_factory=list)
    """The earlier logs that have no partner tonight."""
    logs: list[Log] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """The files in folders and archives that are no logs."""
    notes: list[str] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        """Whether there is a cause; in a comparison, a new one."""
        return any(cause.status in (None, "new") for cause in self.causes)

    @property
    def exit_code(self) -> int:
        return 2 if self.unreadable else int(self.failed)

    def to_dict(self) -> dict[str, Any]:
        return {"schema": SCHEMA, **plain(self)}

    def to_markdown(self) -> str:
        # `output` lies above this package, and nothing else here needs it.
        return str(importlib.import_module("trtdoc.output.summary.markdown").summary_markdown(self))

    def __str__(self) -> str:
        return str(importlib.import_module("trtdoc.output.summary.text").summary_text(self))

    def _repr_html_(self) -> str:
        return f'<pre style="overflow-x: auto">{html.escape(str(self))}</pre>'
