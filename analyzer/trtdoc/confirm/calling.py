"""`confirm` as a Python function, and the choice between a build and a program."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Literal

from trtdoc.builds.commands import words_of
from trtdoc.confirm import loop
from trtdoc.confirm.attempts import Attempted
from trtdoc.confirm.programs.rounds import confirm_program
from trtdoc.confirm.request import DEFAULT_ATTEMPTS, Request
from trtdoc.confirm.verdict import Verdict
from trtdoc.diagnosis.report import Report
from trtdoc.errors import TrtdocError
from trtdoc.knowledge.base import KnowledgeBase, open_knowledge
from trtdoc.knowledge.config import team_folders
from trtdoc.running.builders.base import DEFAULT_TIMEOUT
from trtdoc.trials.context import Progress
from trtdoc.trials.naming.keywords import Shapes, StrPath, report_of, settings_of, texts


def carry_out(
    request: Request, kb: KnowledgeBase, progress: Progress | None = None, attempted: Attempted | None = None
) -> Verdict:
    # An alias becomes its entry's id, and an unknown id is an error before anything is built.
    request = replace(request, warnings=list(dict.fromkeys(kb.entry(name).id for name in request.warnings)))
    return (confirm_program if request.is_program else loop.confirm)(request, kb, progress, attempted)


def confirm(
    request: Request | None = None,
    kb: KnowledgeBase | Sequence[StrPath] = (),
    progress: Progress | None = None,
    *,
    model: StrPath | None = None,
    log: StrPath | Report | None = None,
    command: Sequence[StrPath] = (),
    profile: Mapping[str, Shapes] | Sequence[str] | str = (),
    workspace: int | str | None = None,
    fp16: bool = False,
    bf16: bool = False,
    int8: bool = False,
    fp8: bool = False,
    strongly_typed: bool = False,
    precision_constraints: Literal["none", "prefer", "obey"] = "none",
    layer_precisions: Mapping[str, str] | None = None,
    optimization_level: int | None = None,
    timing_cache: StrPath | None = None,
    calibration_cache: StrPath | None = None,
    plugins: Sequence[StrPath] = (),
    python: Sequence[StrPath] | StrPath = (),
    inputs: StrPath | None = None,
    out: StrPath = "trtdoc-confirm",
    every_remedy: bool = False,
    dry_run: bool = False,
    rerun: bool = True,
    max_attempts: int = DEFAULT_ATTEMPTS,
    timeout: float = DEFAULT_TIMEOUT,
    max_time: float | None = None,
    outputs: bool = False,
    warnings: Sequence[str] | str = (),
) -> Verdict:
    """Reproduce a failed build and search for its fix. The keywords are the options of `trtdoc confirm`.

    `profile` maps each input to its smallest, most common and largest shape. A `Request` stands for all the
    keywords. Raises `TrtdocError`.
    """
    base = kb if isinstance(kb, KnowledgeBase) else open_knowledge(team_folders([Path(folder) for folder in kb]))
    if request is None:
        settings = settings_of(
            base.rows,
            model=model,
            profile=profile,
            workspace=workspace,
            fp16=fp16,
            bf16=bf16,
            int8=int8,
            fp8=fp8,
            strongly_typed=strongly_typed,
            precision_constraints=precision_constraints,
            layer_precisions=layer_precisions,
            optimization_level=optimization_level,
            timing_cache=timing_cache,
            calibration_cache=calibration_cache,
            plugins=plugins,
        )
        request = Request(
            Path(out),
            settings,
            words_of(command),
            report_of(log, base),
            texts(python),
            Path(inputs) if inputs else None,
            every_remedy,
            dry_run,
            max_attempts,
            timeout,
            max_time=max_time,
            rerun=rerun,
            outputs=outputs,
            warnings=texts(warnings),
        )
    elif not isinstance(request, Request):
        raise TrtdocError("name the argument: confirm(model=…), confirm(log=…) or confirm(command=[…])")
    if base is kb:
        return carry_out(request, base, progress)
    with closing(base.db):
        return carry_out(request, base, progress)
