import json
import sys
from typing import Annotated

import typer

from trtdoc.cli import options
from trtdoc.cli.build_options import Format, FormatOption
from trtdoc.diagnosis.lookups.searching import SearchResults, look_for
from trtdoc.output.screen import Screen

SETTINGS = {"ignore_unknown_options": True}
"""An option of trtexec is a word to search for."""


def search(
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", help="Words of a message or of a problem.")],
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="The most entries to list.")] = 10,
    kb: options.KbOption = None,
    format: FormatOption = Format.text,
) -> None:
    """Search the entries, and the tables of operators, options, GPUs and API names.

    Example: trtdoc search int8 calibration cache
    """
    found = look_for(" ".join(words), options.knowledge(kb), limit)
    sys.stdout.write(json.dumps(found.to_dict(), indent=2) + "\n" if format == Format.json else _text(found))


def _text(found: SearchResults) -> str:
    screen = Screen(options.screen_width(), options.use_colour())
    for entry in found.entries:
        screen.say(entry.id, style="cyan", tail=f"{entry.area}, {entry.severity}")
        screen.say(entry.title, "    ", tail=f"lacks: {' '.join(entry.lacks)}" if entry.lacks else "")
    if not found.entries:
        screen.say("No entry has these words. For a log, `trtdoc explain` looks further.")
    elif found.read_as:
        screen.blank()
        screen.say(found.read_as, "Read as: ", style="dim", lead_style="dim")
    if found.references:
        screen.blank()
        screen.say("In the reference tables", style="bold")
        for row in found.references:
            screen.say(row.says, f"  {row.name}: ", lead_style="cyan", hang=4)
    return screen.text()
