"""The values of the options by which `confirm` and `shrink` are given a build, read from text and written back."""

import os
import re
import shutil
from collections.abc import Sequence

from trtdoc.builds.commands import tool_of
from trtdoc.builds.facts import Tables
from trtdoc.builds.settings import Profile, Settings
from trtdoc.builds.sizes import parse_size
from trtdoc.errors import TrtdocError

_FLAGS = ("fp16", "bf16", "int8", "fp8", "strongly_typed")


def split_words(words: Sequence[str]) -> tuple[str | None, list[str]]:
    """The log and the command among the arguments, from which the `--` between them is already gone."""

    def starts_command(rest: Sequence[str]) -> bool:
        return bool(rest) and bool(tool_of(rest[:1]) or _is_program(rest[0]))

    if not words or starts_command(words):
        return None, list(words)
    if len(words) == 1 or starts_command(words[1:]):
        return words[0], list(words[1:])
    missing = words[1] if os.path.isfile(words[0]) else words[0]
    raise TrtdocError(f"{missing}: command not found; give one log, and a command after --")


def _is_program(word: str) -> bool:
    """On some file systems a log is executable too, so a path must also start as a program does."""
    path = shutil.which(word)
    if path is None or os.sep not in word:
        return path is not None and not os.path.isfile(word)
    with open(path, "rb") as file:
        return file.read(4).startswith((b"#!", b"\x7fELF", b"MZ", b"\xcf\xfa"))


def parse_workspace(text: str | None) -> int | None:
    size = None if text is None else parse_size(text)
    if text is not None and (size is None or size >= 1 << 63):
        raise TrtdocError(f"--workspace {text!r}: give a size such as 4096, 4KiB or 2GiB")
    return size


def parse_layers(items: Sequence[str], tables: Tables) -> dict[str, str]:
    known = [row["trtexec"] for row in tables("setting_values") if row["setting"] == "layer_precisions"]
    layers = {}
    for item in items:
        name, _, precision = item.rpartition(":")
        if not name or precision not in known:
            raise TrtdocError(f"--layer-precision {item!r}: give LAYER:TYPE, with one of {', '.join(known)}")
        layers[name] = precision
    return layers


def parse_profile(items: Sequence[str]) -> Profile:
    """Read `x=1x3x32x32,4x3x64x64,8x3x128x128`. One shape stands for all three."""
    profile = {}
    shape = r"(?:-?\d{1,12}(?:x-?\d{1,12})*|scalar)"
    for item in items:
        name, _, text = item.rpartition("=")
        if not name or not re.fullmatch(rf"{shape}(?:,{shape},{shape})?", text):
            raise TrtdocError(f"--profile {item!r}: give NAME=MIN,OPT,MAX, as in x=1x3x32x32,4x3x64x64,8x3x128x128")
        shapes = (text.split(",") * 3)[:3]
        profile[name] = [[] if one == "scalar" else [int(size) for size in one.split("x")] for one in shapes]
    return profile


def as_options(settings: Settings) -> list[str]:
    """The options that give `confirm` or `shrink` these settings, as far as they have any."""
    ranges = {name: ["x".join(map(str, shape)) for shape in shapes] for name, shapes in settings.profile.items()}
    pairs = [
        ("--model", settings.model),
        *(("--profile", f"{name}={','.join(shapes)}") for name, shapes in ranges.items()),
        ("--workspace", settings.workspace),
        (
            "--precision-constraints",
            None if settings.precision_constraints == "none" else settings.precision_constraints,
        ),
        *(("--layer-precision", f"{layer}:{kind}") for layer, kind in settings.layer_precisions.items()),
        ("--optimization-level", settings.optimization_level),
        ("--timing-cache", settings.timing_cache),
        ("--calibration-cache", settings.calibration_cache),
        *(("--plugin", path) for path in settings.plugins),
    ]
    flags = [f"--{name.replace('_', '-')}" for name in _FLAGS if name in settings.features]
    return [word for option, value in pairs if value is not None for word in (option, str(value))] + flags
