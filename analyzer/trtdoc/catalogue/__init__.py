"""The knowledge base as a static site."""

from pathlib import Path

from trtdoc.catalogue.folder import Written, update_folder
from trtdoc.knowledge.base import KnowledgeBase

__all__ = ["Written", "write_catalogue"]


def write_catalogue(
    kb: KnowledgeBase, folder: Path, base_url: str | None = None, *, diagnose: bool = False, pyodide: Path | None = None
) -> Written:
    """Write the site, or bring an earlier one up to date. Raises `TrtdocError`.

    `base_url` adds a sitemap and canonical links. `diagnose` adds trtdoc itself, so that the index explains a log.
    Its runtime comes from npm, or from the folder `pyodide`, which implies `diagnose`.
    """
    # The browser imports this package too, and has no jinja2.
    from trtdoc.catalogue.diagnosing.files import diagnosis_files
    from trtdoc.catalogue.pages import render_site

    diagnosis = diagnosis_files(kb, pyodide) if diagnose or pyodide else None
    return update_folder(folder, render_site(kb, base_url, diagnosis))
