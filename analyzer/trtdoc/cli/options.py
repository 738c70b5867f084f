"""Options and small services that several commands share."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from trtdoc.cli.services import knowledge, screen_width, use_colour
from trtdoc.knowledge.model import TOOLS
from trtdoc.vocabulary import FORMATS

__all__ = ["knowledge", "screen_width", "use_colour"]


Format = Enum("Format", {name: name for name in FORMATS}, type=str)  # type: ignore[misc]
TEXT = Format("text")
FormatOption = Annotated[Format, typer.Option("--format", help="The form of the report.")]
LogsArgument = Annotated[list[str] | None, typer.Argument(metavar="[LOG]...", help="Files, or - for standard input.")]
KbOption = Annotated[
    list[Path] | None, typer.Option("--kb", metavar="FOLDER", help="Add a folder of your own entries.")
]
EncodingOption = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="The log's encoding, if it is not UTF-8 or UTF-16: gbk, cp1252."),
]
TensorrtOption = Annotated[
    str | None,
    typer.Option("--tensorrt", metavar="VERSION", help="The version, where the log omits it: 8.6.1, or rtx."),
]
ToolOption = Annotated[
    str | None,
    typer.Option(
        "--tool",
        metavar="TOOL",
        autocompletion=lambda: list(TOOLS),
        help="The tool, where the log omits it: trtexec, polygraphy, python and others.",
    ),
]


def complete_id(incomplete: str) -> list[str]:
    return [name for name in knowledge(None).ids() if name.startswith(incomplete)]


class Level(str, Enum):
    error = "error"
    warning = "warning"


FailOnOption = Annotated[Level | None, typer.Option(help="Fail on warnings that matter, too.")]
IgnoreOption = Annotated[
    list[str] | None, typer.Option(metavar="ID", autocompletion=complete_id, help="Let this finding pass.")
]
IgnorePathOption = Annotated[
    list[str] | None, typer.Option(metavar="GLOB[:ID,...]", help="Let these logs fail, or fail with these ids.")
]
RequireSuccessOption = Annotated[
    bool | None,
    typer.Option(help="Fail an empty log, and a TensorRT log that never finishes, too.", show_default=False),
]
