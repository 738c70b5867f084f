"""trtdoc shrink"""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from trtdoc.cli import build_options as build
from trtdoc.cli import terminal
from trtdoc.cli.inputs import read_log
from trtdoc.cli.options import KbOption, knowledge, screen_width, use_colour
from trtdoc.errors import TrtdocError


def shrink(
    words: build.BuildArgument = None,
    model: build.ModelOption = None,
    profile: build.ProfileOption = None,
    workspace: build.WorkspaceOption = None,
    fp16: build.Fp16Option = False,
    bf16: build.Bf16Option = False,
    int8: build.Int8Option = False,
    fp8: build.Fp8Option = False,
    strongly_typed: build.StronglyTypedOption = False,
    precision_constraints: build.PrecisionConstraintsOption = build.Constraints.none,
    layer_precision: build.LayerPrecisionOption = None,
    optimization_level: build.OptimizationLevelOption = None,
    timing_cache: build.TimingCacheOption = None,
    calibration_cache: build.CalibrationCacheOption = None,
    plugin: build.PluginOption = None,
    python: Annotated[str | None, typer.Option(metavar="PATH", help="Build under this interpreter.")] = None,
    out: Annotated[Path, typer.Option(help="The folder for the small model, its log and the reports.")] = Path(
        "trtdoc-shrink"
    ),
    max_builds: Annotated[
        int,
        typer.Option(
            "--max-builds", "--max-attempts", min=1, help="The most builds, with parses and the unchanged one."
        ),
    ] = 40,
    timeout: build.TimeoutOption = 1800,
    max_time: Annotated[
        float | None, typer.Option(min=0, metavar="SECONDS", help="The time limit of the search.")
    ] = None,
    include_needed: Annotated[
        bool, typer.Option("--include-needed", help="Put the real values and names that the failure needs in the zip.")
    ] = False,
    no_bundle: Annotated[bool, typer.Option("--no-bundle", help="Write no zip to send.")] = False,
    format: build.FormatOption = build.Format.text,
    kb: KbOption = None,
) -> None:
    """Find the smallest model that fails in the same way, and write a report that is safe to send.

    Example: trtdoc shrink --model m.onnx --profile x=1x3x32x32,4x3x64x64,8x3x128x128

    Example: trtdoc shrink build.log --model m.onnx

    Example: trtdoc shrink -- trtexec --onnx=m.onnx --fp16

    Example: trtdoc shrink -- python build.py
    """
    from trtdoc.builds.parsing import split_words
    from trtdoc.diagnosis.analysis import diagnose
    from trtdoc.output.shrinking import shrunk_text, tried_line
    from trtdoc.shrink import loop
    from trtdoc.shrink.request import Request
    from trtdoc.trials.naming.keywords import settings_of

    base = knowledge(kb)
    settings = settings_of(
        base.rows,
        model=model,
        profile=profile or [],
        workspace=workspace,
        fp16=fp16,
        bf16=bf16,
        int8=int8,
        fp8=fp8,
        strongly_typed=strongly_typed,
        precision_constraints=precision_constraints.value,
        layer_precisions=layer_precision,
        optimization_level=optimization_level,
        timing_cache=timing_cache,
        calibration_cache=calibration_cache,
        plugins=plugin or [],
    )
    log, command = split_words(words or [])
    report = log and diagnose(read_log(log), base, log)
    request = Request(out, settings, command, report or None, [python] if python else [], max_builds, timeout, max_time)
    request.bundle, request.include_needed = not no_bundle, include_needed
    request.agree, request.announce, request.progress = terminal.agree, terminal.announce, _show
    request.told = lambda number, tried: terminal.announce(tried_line(number, tried))
    with terminal.long_run():
        result = loop.shrink(request, base)
    if format == build.Format.json:
        print(json.dumps(result.to_dict(), indent=2))
    elif result.verdict != "cannot-run":
        print(
            "\n" * (bool(result.tried) and sys.stdout.isatty()) + shrunk_text(result, screen_width(), use_colour()),
            end="",
        )
    if result.verdict == "cannot-run":
        raise TrtdocError(f"cannot run: {result.reason}")
    raise typer.Exit(result.exit_code)


def _show(number: int, phase: str, seconds: float) -> None:
    terminal.status(f"build {number} · {phase} · {seconds:.0f} s")
