"""Diagnoses a log from Python."""

import html
import os
import subprocess
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from trtdoc.diagnosis import report
from trtdoc.diagnosis.analysis import diagnose
from trtdoc.diagnosis.situation import checked_hints
from trtdoc.errors import TrtdocError
from trtdoc.knowledge.base import KnowledgeBase, open_knowledge
from trtdoc.knowledge.config import team_folders
from trtdoc.log.source import chunks_of
from trtdoc.output.markdown import render_markdown
from trtdoc.output.text import render_text

_LOG_NAMES = (".log", ".txt", ".gz", ".out", ".err", ".xz", ".bz2", ".zst", ".zip", ".ipynb", ".jsonl")
RECORDING = "_trtdoc_log"
"""The attribute in which an exception that leaves `trtdoc.record` carries what was recorded."""
StrPath = str | os.PathLike[str]


class Report(report.Report):
    """A log's diagnosis. It prints as `trtdoc explain` does, and displays in a notebook."""

    @property
    def failed(self) -> bool:
        return self.outcome == "failed"

    @property
    def root(self) -> report.Finding | None:
        """The cause of the first build that failed."""
        return next((finding for build in self.builds for finding in build.roots), None)

    def to_markdown(self) -> str:
        return render_markdown(self)

    def __str__(self) -> str:
        return render_text(self)

    def _repr_html_(self) -> str:
        return f'<pre style="overflow-x: auto">{html.escape(str(self))}</pre>'

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def explain(
    log: StrPath | bytes | BaseException,
    *,
    tensorrt: str | None = None,
    tool: str | None = None,
    kb: Sequence[StrPath] | StrPath = (),
    encoding: str | None = None,
    model: StrPath | None = None,
    engine: StrPath | None = None,
    here: bool = False,
    redact: bool = False,
) -> Report:
    """Diagnose a log, given as a path or as its text, or an exception.

    A string is a path if it names a file, or is one line that ends like a log's name. `tensorrt` and
    `tool` supply what the log omits, `kb` adds folders of entries, and `encoding` is that of a file or
    of bytes. `model`, `engine` and `here` are looked at as by `trtdoc explain`; a file that cannot be read
    becomes a note. `redact` replaces paths, people, hosts, secrets and the model's names. Raises `TrtdocError`.
    """
    chunks: Iterable[bytes]
    if isinstance(log, BaseException):
        name, chunks, encoding = "-", [text_of_exception(log).encode(errors="replace")], None
    elif isinstance(log, bytes):
        name, chunks = "-", [log]
    elif isinstance(log, str) and not _names_a_file(log):
        name, chunks, encoding = "-", [log.encode(errors="replace")], None
    else:
        name, chunks = os.fspath(log), chunks_of(log)
    hints = checked_hints(tensorrt, tool)
    with knowledge_for(kb) as base:
        unread: list[TrtdocError] = []
        witness = None
        if model or engine or here:
            from trtdoc.inspection.witness import Inspecting

            files = [None if path is None else os.fspath(path) for path in (model, engine)]
            witness = Inspecting(base, unread.append, model=files[0], engine=files[1], here=here)
        found = diagnose(
            chunks, base, name, tensorrt=hints.tensorrt, tool=hints.tool, encoding=encoding, witness=witness
        )
        found.notes += map(str, unread)
        if redact:
            from trtdoc.redaction.reports import redacted

            (found,) = redacted([found], base)
    return Report(**vars(found))


@contextmanager
def knowledge_for(kb: Sequence[StrPath] | StrPath) -> Iterator[KnowledgeBase]:
    folders = [kb] if isinstance(kb, str | os.PathLike) else kb
    base = open_knowledge(team_folders([Path(folder) for folder in folders]))
    with closing(base.db):
        yield base


def text_of_exception(error: BaseException) -> str:
    """The log that an exception stands for: its recording, a failed child's output, or else its traceback."""
    if recorded := getattr(error, RECORDING, None):
        return str(recorded)
    if isinstance(error, subprocess.CalledProcessError) and (error.stdout or error.stderr or error.returncode < 0):
        from trtdoc.running.recording import log_ending

        printed = [
            one.encode(errors="replace") if isinstance(one, str) else one for one in (error.stdout, error.stderr)
        ]
        return b"\n".join([*filter(None, printed), log_ending([], code=error.returncode)]).decode(errors="replace")
    return "".join(traceback.format_exception(error))


def _names_a_file(text: str) -> bool:
    if "\n" in text or "\0" in text:
        return False
    return os.path.exists(text) or (text.endswith(_LOG_NAMES) and ": " not in text and "] " not in text)
