"""trtdoc confirm"""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from trtdoc.cli import build_options as build
from trtdoc.cli import terminal
from trtdoc.cli.inputs import read_log
from trtdoc.cli.options import KbOption, complete_id, knowledge
from trtdoc.errors import TrtdocError


def confirm(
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
    python: build.PythonOption = None,
    inputs: Annotated[
        Path | None, typer.Option(help="A .npz file of inputs to compare outputs on.", exists=True, dir_okay=False)
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for logs, engine, changed model and report.")] = Path(
        "trtdoc-confirm"
    ),
    every_remedy: Annotated[bool, typer.Option("--all", help="Try every suggested remedy, and report each.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the remedies, and try none.")] = False,
    max_attempts: Annotated[int, typer.Option(min=1, help="The most builds, the unchanged one included.")] = 40,
    timeout: build.TimeoutOption = 1800,
    format: build.FormatOption = build.Format.text,
    kb: KbOption = None,
    max_time: build.MaxTimeOption = None,
    no_rerun: Annotated[bool, typer.Option("--no-rerun", help="Do not run a program again with its fix.")] = False,
    outputs: Annotated[bool, typer.Option("--outputs", help="The build passes, and its outputs are wrong.")] = False,
    warning: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", autocompletion=complete_id, help="End this warning too. May be repeated."),
    ] = None,
) -> None:
    """Reproduce a failed build, then build again with remedies until one works.

    Example: trtdoc confirm --model m.onnx --profile x=1x3x32x32,4x3x64x64,8x3x128x128

    Example: trtdoc confirm -- trtexec --onnx=m.onnx --memPoolSize=workspace:4G

    Example: trtdoc confirm -- python build.py

    Example: trtdoc confirm --model m.onnx --warning ID
    """
    from trtdoc.builds.parsing import split_words
    from trtdoc.confirm.calling import carry_out
    from trtdoc.confirm.request import Request
    from trtdoc.diagnosis.analysis import diagnose
    from trtdoc.output.verdict import attempt_line, verdict_text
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
    request = Request(
        out,
        settings,
        command,
        report or None,
        python or [],
        inputs,
        every_remedy,
        dry_run,
        max_attempts,
        timeout,
        terminal.agree,
        max_time,
    )
    request.rerun, request.announce = not no_rerun, terminal.announce
    request.outputs, request.warnings = outputs, warning or []
    with terminal.long_run():
        if sys.stderr.isatty():
            verdict = carry_out(request, base, _show)
        else:
            verdict = carry_out(request, base, None, lambda *ended: print(attempt_line(*ended), file=sys.stderr))
    if format == build.Format.json:
        print(json.dumps(verdict.to_dict(), indent=2))
    elif verdict.verdict != "cannot-run":
        print(verdict_text(verdict), end="")
    if verdict.verdict == "cannot-run":
        raise TrtdocError(f"cannot run: {verdict.reason}")
    raise typer.Exit(verdict.exit_code)


def _show(attempt: int, phase: str, seconds: float) -> None:
    terminal.status(f"attempt {attempt} · {phase} · {seconds:.0f} s")
