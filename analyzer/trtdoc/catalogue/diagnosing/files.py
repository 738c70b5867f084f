"""The files that `--diagnose` adds to the site."""

from importlib import metadata, resources
from pathlib import Path

from trtdoc.catalogue.diagnosing import runtime
from trtdoc.catalogue.diagnosing.archive import DEPENDENCIES, python_archive
from trtdoc.knowledge.base import KnowledgeBase

_NOTICE = f"""\
The diagnosis in this site runs on other people's software, each part under its own licence.

Pyodide {runtime.VERSION}, in pyodide/
    These are the files of the npm package {runtime.PACKAGE}, unchanged but for the ending .js in place of .mjs.
    Pyodide is under the Mozilla Public License 2.0: https://mozilla.org/MPL/2.0/
    Its source code is at https://github.com/pyodide/pyodide
    It contains CPython, which is under the Python Software Foundation's licence, with the software that
    CPython incorporates: https://docs.python.org/3/license.html
"""


def diagnosis_files(kb: KnowledgeBase, pyodide: Path | None = None) -> dict[str, bytes]:
    """Each file's content by its path in the site. The runtime comes from the folder `pyodide`, or else from npm."""
    # Not every web server knows that .mjs is JavaScript, and a browser runs no module of another type.
    files = {f"pyodide/{name.replace('.mjs', '.js')}": data for name, data in runtime.runtime_files(pyodide).items()}
    files["trtdoc.zip"] = python_archive(kb)
    files["licences.txt"] = "\n".join([_NOTICE, *map(_licence, DEPENDENCIES)]).encode()
    for asset in resources.files(__package__).joinpath("assets").iterdir():
        if asset.name.endswith((".css", ".js")):
            files[asset.name] = asset.read_text(encoding="utf-8").encode()
    return {f"diagnose/{name}": data for name, data in files.items()}


def _licence(name: str) -> str:
    """A distribution's package may keep the text elsewhere, and then its metadata still names the licence."""
    package = metadata.distribution(name)
    texts = [file.read_text(encoding="utf-8") for file in package.files or () if file.name.startswith("LICENSE")]
    named = package.metadata.get_all("License-Expression") or package.metadata.get_all("License") or []
    return "\n\n".join([f"{name} {package.version}, in trtdoc.zip", *(texts or named)]) + "\n"
