"""The typer application."""

import importlib
from typing import Annotated

import typer

COMMANDS = (
    "explain",
    "run",
    "confirm",
    "shrink",
    "check",
    "summary",
    "inspect",
    "show",
    "search",
    "catalogue",
    "events",
    "env",
    "kb",
)
"""Each is the function, or for a group the `app`, in the module of its name."""


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"trtdoc {version('trtdoc')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Name the cause of a failed TensorRT build, give the fix, and prove it by building again.

    Exit 0: nothing failed. Exit 1: a build failed. Exit 2: trtdoc could not do its job.

    Example: trtexec --onnx=model.onnx 2>&1 | trtdoc explain
    """


def make_app(first_word: str | None = None) -> typer.Typer:
    """If the first word is a command, no other is imported."""
    app = typer.Typer(
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for name in [first_word] if first_word in COMMANDS else COMMANDS:
        module = importlib.import_module(f"trtdoc.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name, context_settings=getattr(module, "SETTINGS", None))(getattr(module, name))
    return app
