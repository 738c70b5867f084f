import sys
from typing import Annotated

import typer

from trtdoc.cli import options
from trtdoc.diagnosis.lookups.references import named_in, references
from trtdoc.output.screen import Screen

SETTINGS = {"ignore_unknown_options": True}
"""An option of trtexec is a word to search for."""


def search(
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", help="Words of a message or of a problem.")],
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="The most entries to list.")] = 10,
    kb: options.KbOption = None,
) -> None:
    """Search the entries, and the tables of operators, options, GPUs and API names.

    Example: trtdoc search int8 calibration cache
    """
    screen, base, text = Screen(options.screen_width(), options.use_colour()), options.knowledge(kb), " ".join(words)
    found = base.index.search(text)
    for hit in found.hits[:limit]:
        entry = base.entry(hit.id)
        screen.say(entry.id, style="cyan", tail=f"{entry.area}, {entry.severity}")
        screen.say(entry.title, "    ", tail=f"lacks: {' '.join(hit.lacks)}" if hit.lacks else "")
    if not found.hits:
        screen.say("No entry has these words. For a log, `trtdoc explain` looks further.")
    elif found.read_as:
        screen.blank()
        screen.say(found.read_as, "Read as: ", style="dim", lead_style="dim")
    if rows := named_in(f"{text} {found.read_as}", references(base)):
        screen.blank()
        screen.say("In the reference tables", style="bold")
        for row in rows:
            screen.say(row.says, f"  {row.name}: ", lead_style="cyan", hang=4)
    sys.stdout.write(screen.text())
