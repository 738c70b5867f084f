from typing import Annotated

import typer

from trtdoc.cli import diagnosing, options


def explain(
    logs: options.LogsArgument = None,
    form: options.FormatOption = options.TEXT,
    everything: Annotated[
        bool, typer.Option("--all", help="Show follow-on errors, warnings and every remedy.")
    ] = False,
    tee: Annotated[bool, typer.Option("--tee", help="Pass the log through as it arrives, then diagnose it.")] = False,
    tensorrt: options.TensorrtOption = None,
    tool: options.ToolOption = None,
    kb: options.KbOption = None,
    encoding: options.EncodingOption = None,
    model: Annotated[str | None, typer.Option(metavar="PATH", help="The ONNX model that failed, to look into.")] = None,
    engine: Annotated[
        str | None, typer.Option(metavar="PATH", help="The engine file that failed, to look into.")
    ] = None,
    here: Annotated[bool, typer.Option("--here", help="This is the machine that failed: look at it too.")] = False,
    redact: Annotated[
        bool, typer.Option("--redact", help="Replace paths, people, hosts, secrets and the model's names.")
    ] = False,
) -> None:
    """Name the cause of a failure in a log, and give the fix.

    Example: trtexec --onnx=model.onnx 2>&1 | trtdoc explain --tee
    """
    raise typer.Exit(
        diagnosing.explain(logs, form.value, everything, tee, tensorrt, tool, kb, encoding, model, engine, here, redact)
    )
