"""Brings a folder up to date with the site, and touches no file that is somebody else's.

A file is ours if the manifest lists it with the digest of what it holds now. The manifest is not
trusted: a name in it counts only if it stays inside the folder and passes through no link.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from trtdoc.errors import TrtdocError

MANIFEST = ".trtdoc-catalogue.json"
_KEY = "trtdoc_catalogue_files"

Digests = dict[str, list[str]]


class Written(NamedTuple):
    files: int
    removed: list[str]


def update_folder(folder: Path, files: Mapping[str, bytes]) -> Written:
    """`files` are named by relative paths with `/`. Nothing is written if any of them is in the way."""
    if folder.exists() and not folder.is_dir():
        raise TrtdocError(f"{folder}: not a folder")
    old = _read_manifest(folder)
    new = {name: [_digest(data)] for name, data in files.items()}
    either = {name: [*old.get(name, ()), *new.get(name, ())] for name in old | new}
    for name in files:
        if blocker := _in_the_way(folder, name, either[name]):
            raise TrtdocError(f"{blocker}: not as trtdoc wrote it, so not replaced; move it, or choose another folder")
    # With both versions on record, the next run can finish one that was interrupted.
    _write_manifest(folder, either)
    stale = [
        name
        for name in sorted(old.keys() - new.keys())
        if not _in_the_way(folder, name, old[name]) and os.path.isfile(folder / name)
    ]
    for name in stale:
        (folder / name).unlink()
        _remove_emptied(folder, name)
    for name, data in files.items():
        _write(folder / name, data)
    _write_manifest(folder, new)
    return Written(len(files), stale)


def _remove_emptied(folder: Path, name: str) -> None:
    """The folders that held nothing but this file."""
    with contextlib.suppress(OSError):
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()


def _digest(data: bytes) -> str:
    # A site that is kept in git may come back with other line ends.
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:32]


def _in_the_way(folder: Path, name: str, digests: list[str]) -> Path | None:
    """What stands at this name, or on the way to it, and is not ours."""
    path, parts = folder, name.split("/")
    for depth, part in enumerate(parts, 1):
        if part in ("", ".", "..") or set(part) & set("\\:") or not part.isprintable():
            return path
        path = path / part
        if os.path.islink(path):
            return path
        if not os.path.exists(path):
            return None
        if depth < len(parts) and not path.is_dir():
            return path
    return None if path.is_file() and _digest(path.read_bytes()) in digests else path


def _read_manifest(folder: Path) -> Digests:
    path = folder / MANIFEST
    if not os.path.lexists(path):
        return {}
    if path.is_file() and not path.is_symlink():
        with contextlib.suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
            return {name: list(map(str, digests)) for name, digests in json.loads(path.read_bytes())[_KEY].items()}
    raise TrtdocError(f"{path}: not a catalogue's list of files; move it, or choose another folder")


def _write_manifest(folder: Path, digests: Digests) -> None:
    _write(folder / MANIFEST, json.dumps({_KEY: digests}, indent=0, sort_keys=True).encode() + b"\n")


def _write(path: Path, data: bytes) -> None:
    """All or nothing. An unchanged file keeps its time, so that an upload can skip it."""
    if path.exists() and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".trtdoc-{os.urandom(8).hex()}")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
