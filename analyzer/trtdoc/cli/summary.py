"""trtdoc summary"""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from typing import TYPE_CHECKING, Annotated

import typer

from trtdoc.cli import options
from trtdoc.cli.inputs import PATIENCE, log_names
from trtdoc.cli.services import complain

if TYPE_CHECKING:
    from trtdoc.summary.report import Summary
    from trtdoc.summary.workers import Progress


class Form(str, Enum):
    text = "text"
    json = "json"
    markdown = "markdown"


def summary(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH...", help="Logs, folders, and zip or tar archives.")
    ] = None,
    since: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Earlier logs, or a history. Only a new cause then fails. May be repeated."),
    ] = None,
    db: Annotated[str | None, typer.Option(metavar="FILE", help="Add these logs to a SQLite history.")] = None,
    form: Annotated[Form, typer.Option("--format", help="The form of the report.")] = Form.text,
    everything: Annotated[bool, typer.Option("--all", help="Show every cause, fix, change and log.")] = False,
    fail_on: options.FailOnOption = None,
    ignore: options.IgnoreOption = None,
    ignore_path: options.IgnorePathOption = None,
    require_success: options.RequireSuccessOption = None,
    tensorrt: options.TensorrtOption = None,
    tool: options.ToolOption = None,
    kb: options.KbOption = None,
    encoding: options.EncodingOption = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Logs to read at once. By default, one for each core.")
    ] = None,
) -> None:
    """Sum up many logs on one screen: what broke, how often, and what is new.

    Example: trtdoc summary tonight/ --since yesterday/
    """
    from trtdoc.summary import calling

    with _progress() as progress:
        found = calling.summary(
            log_names(paths, "summary"),
            since=since or (),
            db=db,
            tensorrt=tensorrt,
            tool=tool,
            kb=kb or (),
            encoding=encoding,
            fail_on=fail_on.value if fail_on else None,
            ignore=ignore or (),
            ignore_paths=ignore_path or (),
            require_success=require_success,
            jobs=jobs,
            progress=progress,
        )
    # On a terminal the report has them, and they would push it off the screen.
    if not (form is Form.text and sys.stdout.isatty()):
        for one in found.unreadable:
            complain(one.error)
    _write(found, form, everything)
    raise typer.Exit(found.exit_code)


def _write(found: "Summary", form: Form, everything: bool) -> None:
    if form is Form.json:
        json.dump(found.to_dict(), sys.stdout, indent=2)
        sys.stdout.write("\n")
    elif form is Form.markdown:
        from trtdoc.output.summary.markdown import summary_markdown

        sys.stdout.write(summary_markdown(found, everything))
    else:
        import shutil

        from trtdoc.output.summary.text import HEIGHT, summary_text

        height = max(shutil.get_terminal_size().lines - 1, HEIGHT - 1) if sys.stdout.isatty() else HEIGHT
        sys.stdout.write(summary_text(found, options.screen_width(), options.use_colour(), everything, height))


@contextmanager
def _progress() -> Iterator["Progress | None"]:
    due, shown = time.monotonic() + PATIENCE / 2, ""

    def show(logs: int, finished: int, files: int) -> None:
        nonlocal shown
        if time.monotonic() > due:
            shown = f"reading: {logs:,} logs, {finished:,} of {files:,} files"
            print(f"\r{shown}", end="", file=sys.stderr, flush=True)

    try:
        yield show if sys.stderr.isatty() else None
    finally:
        if shown:
            print(f"\r{' ' * len(shown)}\r", end="", file=sys.stderr, flush=True)
