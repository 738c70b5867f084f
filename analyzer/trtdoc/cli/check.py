import typer

from trtdoc.cli import diagnosing, options

Level = options.Level


def check(
    logs: options.LogsArgument = None,
    fail_on: options.FailOnOption = None,
    ignore: options.IgnoreOption = None,
    ignore_path: options.IgnorePathOption = None,
    form: options.FormatOption = options.TEXT,
    tensorrt: options.TensorrtOption = None,
    tool: options.ToolOption = None,
    kb: options.KbOption = None,
    require_success: options.RequireSuccessOption = None,
    encoding: options.EncodingOption = None,
) -> None:
    """Print one line a root cause, and exit 1 if a build failed. For pre-commit and CI.

    Example: trtdoc check logs/*.log --fail-on warning --ignore-path 'logs/expected/*'
    """
    level = fail_on.value if fail_on else None
    ignores = (ignore or (), ignore_path or ())
    raise typer.Exit(diagnosing.check(logs, form.value, level, *ignores, tensorrt, tool, kb, encoding, require_success))
