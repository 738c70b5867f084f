"""Writes `report.zip`."""

import contextlib
import getpass
import json
import os
import re
import shutil
import socket
import tempfile
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path

from trtdoc.builds.commands import quote
from trtdoc.builds.script import build_script
from trtdoc.knowledge.base import KnowledgeBase, open_knowledge
from trtdoc.models.neutral import Secret, loads_in_onnxruntime
from trtdoc.redaction.public import Public, public_words
from trtdoc.redaction.redactor import Redactor
from trtdoc.running.builders.command import environment_for
from trtdoc.shrink.bundle.copies import MOST_BUILDS, Copies, Copy
from trtdoc.shrink.bundle.environment import environment_of
from trtdoc.shrink.bundle.issue import Story, issue_text
from trtdoc.shrink.bundle.result import Bundle, Needed, listed
from trtdoc.shrink.bundle.settings import ENGINE, MODEL, portable_command
from trtdoc.trials.context import TrialContext
from trtdoc.trials.trial import Trial

REPORT = "report.zip"
_UNIX = 3


def write_bundle(
    trial: Trial,
    out: Path,
    kb: KnowledgeBase,
    context: TrialContext,
    *,
    fails_alike: Callable[[Trial], bool],
    include_needed: bool = False,
    original: Path | None = None,
) -> Bundle:
    """Write `out/report.zip` for a failing trial of a small model.

    `include_needed` allows the real values, names and files that the failure turns out to need.
    `original` is the model that the trial's was cut from, whose path is hidden too.
    """
    words, operators, title = _shipped(trial)
    with tempfile.TemporaryDirectory(prefix="report-", dir=context.work.absolute()) as work:
        copies = Copies(trial, Path(work), kb, context, fails_alike, operators)
        needs = copies.needed()
        withheld = [secret for secret in copies.operators_at_fault() if secret not in (needs or ())]
        if include_needed and needs is not None:
            needs, withheld = [*needs, *withheld], []
        copy = copies.keeping(needs if needs and include_needed else [])
        scripts, commands, remarks = _scripts(copy, copies, context)
        redact = _redaction(copy, words, context, [*trial.plan.models, *filter(None, [original])])
        environment = environment_of(copy.trial.plan)
        stand_ins = [copy.model.renamed[secret.name] for secret in withheld]
        had_plugins = bool(trial.plan.settings.plugins) and not copy.trial.plan.settings.plugins
        loads = context.sandbox.call(loads_in_onnxruntime, copy.folder / MODEL)
        story = Story(copy, needs, stand_ins, had_plugins, title, commands, remarks, environment, loads)
        texts = {
            "issue.md": issue_text(story, redact),
            **scripts,
            "build.log": redact(copy.trial.log.read_text(encoding="utf-8", errors="replace")),
            "environment.json": json.dumps(asdict(environment), indent=2) + "\n",
        }
        members = _write_zip(out / REPORT, texts, sorted(copy.folder.iterdir()))
    notes = ["Not even with the real values and names put back does a copy fail in the same way."] * (needs is None)
    notes += [f"After {MOST_BUILDS} builds the search for what it needs stopped, so it may need less."] * copies.gave_up
    notes += _of_operators(withheld, stand_ins)
    needed = [Needed(one.kind, one.name, one.what, include_needed) for one in needs or ()]
    return Bundle(str(out / REPORT), copy.alike, copies.builds, members, needed, _kept(copy), notes)


def _shipped(trial: Trial) -> tuple[Public, list[str], str | None]:
    """The words, operators and failure's title that trtdoc ships. A team's own entries and tables are private."""
    shipped = open_knowledge()
    with contextlib.closing(shipped.db):
        operators = [row["pattern"].strip("*") for row in shipped.rows("foreign_operators")]
        titles = {entry.id: entry.title for entry in shipped.entries()}
        return public_words(shipped), operators, next((titles.get(one.id) for one in trial.findings if one.id), None)


def _of_operators(withheld: list[Secret], stand_ins: list[str]) -> list[str]:
    pairs = listed([f"{secret.name} is {neutral}" for secret, neutral in zip(withheld, stand_ins, strict=True)])
    return [f"In it, {pairs}. A maintainer may ask for the real name, which --include-needed puts in."] * bool(pairs)


def _kept(copy: Copy) -> list[str]:
    kept = ["Still real: the operators, their wiring and settings, the types and shapes, and the releases."]
    constants = listed(copy.model.structural)
    return kept + [f"So are the sizes, axes or counts in {constants}."] * bool(constants)


def _scripts(copy: Copy, copies: Copies, context: TrialContext) -> tuple[dict[str, str], list[str], list[str]]:
    """The scripts by their names, the commands that run them, and what is to be said of them."""
    plan = copy.trial.plan
    script = build_script(plan.settings, plan.runtime.module or "tensorrt", context.facts(plan))
    for file in copy.folder.iterdir():
        script = script.replace(repr(str(file)), f"str(Path(__file__).absolute().with_name({file.name!r}))")
    if not plan.settings.argv:
        return {"build.py": script}, ["python3 build.py"], []
    variables = [f"{name}={value}" for name, value in environment_for(plan.settings, plan.runtime).items()]
    command = quote([*variables, *portable_command(plan.settings, copy.folder)])
    scripts = {"build.sh": f'#!/bin/sh\ncd "$(dirname "$0")" || exit\n{command}\n'}
    if plan.runtime.problem or not copy.alike:
        remark = "`build.py` asks the same of the Python API, and was not run."
    elif copies.by_script(copy).alike:
        remark = "`python3 build.py` fails in the same way, through the Python API."
    else:
        return scripts, [command], ["`build.sh` has this command. The Python API does not fail in the same way."]
    return scripts | {"build.py": script}, [command], [f"`build.sh` has this command. {remark}"]


def _redaction(copy: Copy, public: Public, context: TrialContext, models: list[Path]) -> Callable[[str], str]:
    """For a neutral build's log, whose names are neutral already, and whose files are named as in the report."""
    public.add(" ".join([*copy.model.renamed.values(), *(file.name for file in copy.folder.iterdir())]))
    redactor = Redactor(public)
    with contextlib.suppress(OSError, KeyError):  # a container's user may have no name
        redactor.hide("user", getpass.getuser())
    host = socket.gethostname()
    for name in (host, host.partition(".")[0]):
        redactor.hide("host", name)
    plan = copy.trial.plan
    for path in (*models, context.work, Path.cwd(), Path(plan.runtime.python)):
        redactor.hide("path", os.path.abspath(path))
    for program in (plan.settings.argv or [])[:1]:
        redactor.hide("path", program)
    ours = re.compile(re.escape(str(context.work.absolute() / copy.trial.log.stem)) + r"(\.[\w-]+)")
    tool = re.compile(r"(?<=Command: )[^|\n]*[\\/](polygraphy)(?= )")

    def redact(text: str) -> str:
        text = text.replace(f"{copy.folder}{os.sep}", "")
        text = tool.sub(r"\1", text)
        text = ours.sub(lambda found: {".py": "build.py", ".engine": ENGINE}.get(found[1], f"file{found[1]}"), text)
        redactor.text(text, names=False)
        return redactor.text(text, names=False)

    return redact


def _write_zip(path: Path, texts: Mapping[str, str], files: list[Path]) -> list[str]:
    """No member has the time, owner or mode of a real file. A zip that was cut short is not left behind."""

    def member(name: str) -> zipfile.ZipInfo:
        info = zipfile.ZipInfo(name)
        info.create_system, info.compress_type = _UNIX, zipfile.ZIP_DEFLATED
        info.external_attr = (0o100755 if name.endswith(".sh") else 0o100644) << 16
        return info

    try:
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in texts.items():
                archive.writestr(member(name), text)
            for file in files:
                info = member(file.name)
                info.file_size = file.stat().st_size
                with file.open("rb") as source, archive.open(info, "w") as sink:
                    shutil.copyfileobj(source, sink)
            return archive.namelist()
    except BaseException:
        path.unlink(missing_ok=True)
        raise
