"""Gets the pinned release of Pyodide, from npm or from a folder, and checks it."""

import contextlib
import hashlib
import io
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from trtdoc import cache
from trtdoc.errors import TrtdocError

VERSION = "314.0.8"
PACKAGE = f"pyodide@{VERSION}"
PACKAGE_DIGEST = "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"
DIGESTS = {
    "pyodide.mjs": "1bb8cc14f9405aaa7cd4e00c12edd0a8539de9cc026618d6ee5a9663f367dc70",
    "pyodide.asm.mjs": "22514b8be6980e28a02c8b1d6387ce8dfe666fc4edf8d547cff5dce29ff4d972",
    "pyodide.asm.wasm": "e14d49ceca9b4a0e274ea918f3a898de2d3880b6e5573a6cfe1a2267ecc70329",
    "python_stdlib.zip": "2bd3394a145bfbbe5bbc9d9d6ab9136abbb986c6fef6c142b3a2962227aa5c28",
    "pyodide-lock.json": "5dc2fc119108bc148c7457dc86e7675b5c87e1cafd420b9c34c1eaef7b36c010",
}
"""SHA-256 of the files that the site needs."""
NPM_SECONDS = 300
_BY_HAND = f"or unpack the npm package {PACKAGE} and name its folder with --pyodide"


def runtime_files(folder: Path | None = None) -> dict[str, bytes]:
    if folder is not None:
        return _from_folder(folder)
    with tarfile.open(fileobj=io.BytesIO(_package())) as package:
        members = {name: package.extractfile(f"package/{name}") for name in DIGESTS}
        return {name: member.read() for name, member in members.items() if member}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _from_folder(folder: Path) -> dict[str, bytes]:
    files = {}
    for name, expected in DIGESTS.items():
        path = folder / name
        try:
            files[name] = path.read_bytes()
        except OSError as error:
            wanted = f"--pyodide takes the folder that holds the files of {PACKAGE}, such as node_modules/pyodide"
            raise TrtdocError(f"{path}: {(error.strerror or 'cannot be read').lower()}; {wanted}") from None
        if _digest(files[name]) != expected:
            raise TrtdocError(f"{path}: its digest is not that of {PACKAGE}; it is another release, or is damaged")
    return files


def _package() -> bytes:
    """The npm package. A cached copy that is damaged, or was cut short, is fetched again."""
    kept = cache.folder() / f"pyodide-{VERSION}.tgz"
    with contextlib.suppress(OSError):
        if _digest(data := kept.read_bytes()) == PACKAGE_DIGEST:
            return data
    data = _from_npm()
    if _digest(data) != PACKAGE_DIGEST:
        raise TrtdocError(
            f"npm's {PACKAGE} has the digest {_digest(data)}, not {PACKAGE_DIGEST}, so it was not used; "
            f"check `npm config get registry`, {_BY_HAND}"
        )
    with contextlib.suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        kept.write_bytes(data)
    return data


def _from_npm() -> bytes:
    npm = shutil.which("npm")
    if npm is None:
        raise TrtdocError(f"--diagnose fetches Pyodide with npm, which is not on PATH; install npm, {_BY_HAND}")
    # With npm's own retries, a machine with no network waits for over a minute.
    command = [npm, "pack", PACKAGE, "--ignore-scripts", "--loglevel=error", "--fetch-retry-maxtimeout=10000"]
    with tempfile.TemporaryDirectory() as scratch:
        try:
            done = subprocess.run(
                command, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True, timeout=NPM_SECONDS, check=False
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            said = str(error)
        else:
            if done.returncode == 0 and (package := next(Path(scratch).glob("*.tgz"), None)):
                return package.read_bytes()
            said = _complaint(done.stderr.decode(errors="replace")) or f"exit status {done.returncode}"
    raise TrtdocError(f"npm could not fetch {PACKAGE} ({said}); try again, {_BY_HAND}")


def _complaint(printed: str) -> str:
    """npm's first sentence. Before it come lines such as `npm error code E404`."""
    lines = [line.split()[2:] if line.startswith("npm ") else line.split() for line in printed.splitlines()]
    return " ".join(next((words for words in lines if len(words) > 2), []))
