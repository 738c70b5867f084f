"""The options that describe a build, as a command line or a Python call gives them."""

import os
from collections.abc import Mapping, Sequence

from trtdoc.builds.facts import Tables
from trtdoc.builds.parsing import parse_layers, parse_profile, parse_workspace
from trtdoc.builds.settings import Profile, Settings
from trtdoc.diagnosis.analysis import diagnose
from trtdoc.diagnosis.report import Report
from trtdoc.errors import TrtdocError
from trtdoc.knowledge.base import KnowledgeBase
from trtdoc.log.source import chunks_of

StrPath = str | os.PathLike[str]
Shapes = Sequence[Sequence[int]]


def settings_of(
    tables: Tables,
    *,
    model: StrPath | None = None,
    profile: Mapping[str, Shapes] | Sequence[str] | str = (),
    workspace: int | str | None = None,
    fp16: bool = False,
    bf16: bool = False,
    int8: bool = False,
    fp8: bool = False,
    strongly_typed: bool = False,
    precision_constraints: str = "none",
    layer_precisions: Mapping[str, str] | Sequence[str] | None = None,
    optimization_level: int | None = None,
    timing_cache: StrPath | None = None,
    calibration_cache: StrPath | None = None,
    plugins: Sequence[StrPath] = (),
) -> Settings:
    flags = {"fp16": fp16, "bf16": bf16, "int8": int8, "fp8": fp8, "strongly_typed": strongly_typed}
    if isinstance(layer_precisions, Mapping):
        layer_precisions = [":".join(pair) for pair in layer_precisions.items()]
    return Settings(
        model=_text(model),
        workspace=parse_workspace(None if workspace is None else str(workspace)),
        features={name for name, given in flags.items() if given},
        profile=_profile(profile),
        precision_constraints=precision_constraints,
        layer_precisions=parse_layers(layer_precisions or [], tables),
        optimization_level=optimization_level,
        plugins=texts(plugins),
        timing_cache=_text(timing_cache),
        calibration_cache=_text(calibration_cache),
    )


def report_of(log: StrPath | Report | None, kb: KnowledgeBase) -> Report | None:
    return log if log is None or isinstance(log, Report) else diagnose(chunks_of(log), kb, os.fspath(log))


def _text(path: StrPath | None) -> str | None:
    return None if path is None else os.fspath(path)


def texts(paths: Sequence[StrPath] | StrPath) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]


def _profile(given: Mapping[str, Shapes] | Sequence[str] | str) -> Profile:
    if not isinstance(given, Mapping):
        return parse_profile([given] if isinstance(given, str) else given)
    try:
        return {name: [list(map(int, one)) for one in (low, opt, high)] for name, (low, opt, high) in given.items()}
    except (TypeError, ValueError):
        raise TrtdocError("profile: give each input three shapes, as in {'x': [(1, 8), (4, 8), (8, 8)]}") from None
