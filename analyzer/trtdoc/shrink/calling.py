"""`shrink` as a Python function."""

from collections.abc import Mapping, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Literal

from trtdoc.builds.commands import words_of
from trtdoc.diagnosis.report import Report
from trtdoc.knowledge.base import KnowledgeBase, open_knowledge
from trtdoc.knowledge.config import team_folders
from trtdoc.running.builders.base import DEFAULT_TIMEOUT
from trtdoc.shrink import loop
from trtdoc.shrink.request import Request
from trtdoc.shrink.result import Shrunk
from trtdoc.trials.context import Progress
from trtdoc.trials.naming.keywords import Shapes, StrPath, report_of, settings_of, texts
from trtdoc.trials.reduction.search import DEFAULT_BUILDS


def shrink(
    model: StrPath | None = None,
    *,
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
    out: StrPath = "trtdoc-shrink",
    max_builds: int = DEFAULT_BUILDS,
    timeout: float = DEFAULT_TIMEOUT,
    max_time: float | None = None,
    bundle: bool = True,
    include_needed: bool = False,
    kb: KnowledgeBase | Sequence[StrPath] = (),
    progress: Progress | None = None,
) -> Shrunk:
    """Find the smallest model that fails as a build does. The keywords are the options of `trtdoc shrink`.

    `profile` maps each input to its smallest, most common and largest shape. Raises `TrtdocError`.
    """
    base = kb if isinstance(kb, KnowledgeBase) else open_knowledge(team_folders([Path(folder) for folder in kb]))
    with nullcontext() if base is kb else closing(base.db):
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
        request = Request(Path(out), settings, words_of(command), report_of(log, base), texts(python))
        request.max_builds, request.timeout, request.max_time = max_builds, timeout, max_time
        request.bundle, request.include_needed, request.progress = bundle, include_needed, progress
        return loop.shrink(request, base)
