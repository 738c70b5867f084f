import json
from pathlib import Path
from typing import Annotated

import typer

from trtdoc.cli import options
from trtdoc.cli.build_options import Format, FormatOption


def catalogue(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the site.")],
    base_url: Annotated[
        str | None,
        typer.Option("--base-url", metavar="URL", help="Where the site will be served. Adds a sitemap."),
    ] = None,
    kb: options.KbOption = None,
    diagnose: Annotated[
        bool,
        typer.Option("--diagnose", help="Add trtdoc itself, so that the page explains a log. Fetches Pyodide by npm."),
    ] = False,
    pyodide: Annotated[
        Path | None,
        typer.Option("--pyodide", metavar="FOLDER", help="As --diagnose, with Pyodide from this folder and no npm."),
    ] = None,
    format: FormatOption = Format.text,
) -> None:
    """Write the knowledge base as a static site, in which a pasted log finds its entry or its whole diagnosis.

    Example: trtdoc catalogue site --diagnose
    """
    from trtdoc.builds.commands import quote
    from trtdoc.catalogue import write_catalogue
    from trtdoc.catalogue.diagnosing.runtime import VERSION
    from trtdoc.output.safe import printable
    from trtdoc.output.wording import counted

    diagnose = diagnose or pyodide is not None
    written = write_catalogue(options.knowledge(kb), folder, base_url, diagnose=diagnose, pyodide=pyodide)
    index = str(folder / "index.html")
    if format == Format.json:
        document = {"schema": 1, "index": index, **written._asdict(), "pyodide": VERSION if diagnose else None}
        print(json.dumps(document, indent=2))
        return
    removed = f" and removed {counted(len(written.removed), 'stale file')}" if written.removed else ""
    server = quote(["python3", "-m", "http.server", "--bind", "localhost", "--directory", str(folder)])
    then = (
        f"The diagnosis needs a web server.\nTry it:  {printable(server)}" if diagnose else f"Open {printable(index)}"
    )
    print(f"Wrote {counted(written.files, 'file')}{removed}. {then}")
