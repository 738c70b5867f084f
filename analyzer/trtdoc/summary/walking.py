"""Finds the files under the paths given, and tells by name those that cannot be logs."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

_LOG = re.compile(r"(?i)\.(?:log|out|err|stdout|stderr)(?:[.-]\d+)*(?:\.(?:gz|xz|bz2|zst))?$")
_NO_LOG = re.compile(
    r"(?i)\.(?:onnx|onnx_data|engine|plan|trt|pb|pt|pth|pt2|ckpt|safetensors|npy|npz|pkl|h5|whl|cache|so|dll"
    r"|db|sqlite3?|py|pyc|sh|bat|ps1|c|cc|cpp|cu|h|hpp|js|md|rst|html|toml|ya?ml|sarif)$|(?:^|/)\._[^/]*$"
)
"""Models and data are not worth opening. Programs and documents quote errors that nobody had."""
_TOOLS_FOLDERS = {".git", ".hg", ".svn", "__pycache__", "__MACOSX", "node_modules", "site-packages"}


class Input(NamedTuple):
    """A file to read, which may turn out to be an archive, or no log."""

    path: str
    name: str
    """Its path inside the folder that was given; empty if it was given itself."""
    source: int
    error: str | None = None
    """Why it cannot be listed."""


def is_named_as_a_log(name: str) -> bool:
    return bool(_LOG.search(name))


def cannot_be_a_log(name: str) -> bool:
    return bool(_NO_LOG.search(name)) or not _TOOLS_FOLDERS.isdisjoint(name.split("/")[:-1])


def inputs_under(paths: Sequence[str], besides: Iterable[str] = ()) -> list[Input]:
    """Each file once, however many links and paths lead to it. Folders are searched for all but `besides`."""
    walk = _Walk(besides)
    return [found for source, path in enumerate(paths) for found in walk.given(path, source)]


class _Walk:
    def __init__(self, besides: Iterable[str]) -> None:
        self._besides = {os.path.realpath(path) for path in besides}
        self._seen: set[str] = set()
        self._links: deque[Input] = deque()

    def given(self, path: str, source: int) -> Iterator[Input]:
        real = os.path.realpath(path)
        if not os.path.isdir(path):
            yield from [Input(path, "", source)] if self._is_new(real) else []
            return
        yield from self._folder(Input(path, "", source), real)
        while self._links:  # last, so that a file goes by its own name and not by that of `latest.log`
            link = self._links.popleft()
            target = os.path.realpath(link.path)
            leads_up = (real + os.sep).startswith(target.rstrip(os.sep) + os.sep)
            yield from () if leads_up else self._item(link, target)

    def _is_new(self, real: str) -> bool:
        new = real not in self._seen
        self._seen.add(real)
        return new

    def _item(self, item: Input, real: str) -> Iterator[Input]:
        if real in self._besides:
            return
        if os.path.isdir(real):
            yield from () if os.path.basename(item.path) in _TOOLS_FOLDERS else self._folder(item, real)
        elif os.path.isfile(real) or (not os.path.exists(real) and is_named_as_a_log(item.name)):
            yield from [item] if self._is_new(real) else []

    def _folder(self, folder: Input, real: str) -> Iterator[Input]:
        if not self._is_new(real):
            return
        try:
            names = sorted(os.listdir(folder.path))
        except OSError as error:
            yield folder._replace(error=f"{folder.path}: {str(error.strerror).lower()}")
            return
        for name in names:
            item = Input(os.path.join(folder.path, name), f"{folder.name}/{name}".lstrip("/"), folder.source)
            if os.path.islink(item.path):
                self._links.append(item)
            else:
                yield from self._item(item, os.path.join(real, name))
