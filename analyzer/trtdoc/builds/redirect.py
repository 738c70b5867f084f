"""A user's command, changed so that everything it writes lands in a folder of ours."""

import os
import re
import shutil
from pathlib import Path

from trtdoc.builds.arguments import Arguments
from trtdoc.builds.commands import dialect_of
from trtdoc.builds.facts import Facts
from trtdoc.builds.settings import Settings

# Files that the tool reads and may write back, or lock: it gets a copy.
_COPIED = re.compile(
    r"--(timingCacheFile|calib|tuningCacheFile|calibration-cache|timing-cache|load-timing-cache|save-timing-cache)"
)
# Files that say nothing about the build: they are not written at all.
_DROPPED = re.compile(
    r"--(export[A-Z].*|save(All)?DebugTensors|dumpRawBindingsToFile|dumpKernelText|saveAllEngines|tuningResultFile"
    r"|save-(?!engine|timing-cache).*|external-data-path|external-data-size-threshold|log-file|gen|gen-script)"
)
# These would hide the messages that the diagnosis reads.
_QUIET = re.compile(r"-q+|--quiet|--silent")


def redirected(settings: Settings, facts: Facts, engine: Path) -> list[str]:
    """The command, saving its engine as `engine` and keeping its caches beside that."""
    assert settings.tool is not None and settings.argv is not None
    dialect = dialect_of(settings.tool, settings.argv, facts)
    arguments = dialect.arguments
    for name in arguments.names():
        if _DROPPED.fullmatch(name):
            arguments.drop(name)
        elif _COPIED.fullmatch(name) and (path := arguments.value(name)):
            copy = engine.with_suffix(f".{name.strip('-')}")
            if os.path.isfile(path):
                shutil.copyfile(path, copy)
            arguments.put(dialect.words(name, str(copy)))
    names = _engine_options(settings.tool, arguments)
    # A loaded engine is not saved again. If the user asks for both, trtexec's refusal is the failure to reproduce.
    if not settings.engine or arguments.has(*names):
        arguments.put(dialect.words(names[0], str(engine)), replacing=names)
    return [word for word in dialect.argv() if not (settings.tool == "polygraphy" and _QUIET.fullmatch(word))]


def _engine_options(tool: str, arguments: Arguments) -> list[str]:
    if tool == "trtexec":
        return ["--saveEngine"]
    return ["-o", "--output"] if "convert" in arguments.head else ["--save-engine"]
