"""The folder in which a run leaves its logs and results."""

import itertools
import os
import re
from collections.abc import Mapping
from pathlib import Path

from trtdoc.errors import TrtdocError

WORK = "work"
"""The subfolder for what is gone when the run ends."""


def unused_folder(out: Path, ours: re.Pattern[str]) -> Path:
    """`out`, or a new folder in it if a name there is one that the run writes."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        if any(ours.fullmatch(path.name) for path in out.iterdir()):
            out = next(path for n in itertools.count(2) if not os.path.lexists(path := out / f"run-{n}"))
        (out / WORK).mkdir(parents=True)
    except OSError as error:
        raise TrtdocError(f"cannot write to {out}: {error.strerror}") from error
    return out


def restate_paths(log: Path, moves: Mapping[str, str]) -> None:
    """`trtdoc explain` makes commands from a log, so it must name no file or folder that goes with the work folder."""
    text = log.read_bytes()
    work, out = (os.path.abspath(folder) + os.sep for folder in (log.with_name(WORK), log.parent))
    for old, new in {**moves, work: out}.items():
        text = text.replace(os.fsencode(old), os.fsencode(new))
    log.write_bytes(text)
