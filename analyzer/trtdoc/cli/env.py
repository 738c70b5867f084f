"""trtdoc env"""

from typing import Annotated

import typer

from trtdoc.cli import options
from trtdoc.cli.build_options import Format, FormatOption


def env(
    python: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Look under this interpreter. May be repeated.")
    ] = None,
    format: FormatOption = Format.text,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 if a finding is an error.")] = False,
    kb: options.KbOption = None,
) -> None:
    """Find every TensorRT here, say which one is loaded and why, and name what does not fit.

    Example: trtdoc env --python /opt/trt10/bin/python
    """
    from trtdoc.inspection.doctor import check_up, look_around
    from trtdoc.output.environment import checkups_json, checkups_text

    base = options.knowledge(kb)
    checkups = [check_up(machine, base) for machine in look_around(python or [None])]
    if format == Format.json:
        print(checkups_json(checkups), end="")
    else:
        print(checkups_text(checkups, options.screen_width(), options.use_colour()), end="")
    raise typer.Exit(int(strict and any(one.role == "root" for checkup in checkups for one in checkup.findings)))
