"""A build's settings and command, restated for the neutral copy of its model."""

import fnmatch
import os
import random
import re
import shutil
import struct
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from trtdoc.builds.commands import dialect_of, read_command, tool_of
from trtdoc.builds.facts import Facts
from trtdoc.builds.settings import Settings
from trtdoc.models.neutral import NeutralCopy, Secret

T = TypeVar("T")

MODEL, ENGINE = "model.onnx", "model.engine"
_SAVES_ENGINE = ("--saveEngine", "--save-engine", "-o", "--output")
_SUBTOOLS = ("run", "convert", "debug", "build", "precision", "inspect", "model")
_BY_LAYER = re.compile(r"--layer[A-Z-].*")
_BY_TENSOR = re.compile(r"--(\w*[sS]hapes(Calib)?|[\w-]+-shapes|inputs|tensor-d\w*types|tensor-formats|val-range)")
_OF_TENSORS = ("--markDebug", "--mark-debug", "--trt-outputs", "--onnx-outputs", "--trt-exclude-outputs")
_QUANTITY = re.compile(r"(?i)[\d.]*(?:e\d+|[kmgt]i?b?|b)?|-?\d+(?:x-?\d+)+|(?:u?int|b?float|fp|bf|tf|d?hwc|c?d?hw)\d*")
_PLAIN_WORDS = (
    "all ampere auto bool detailed disable dla dlaglobaldram dlalocaldram dlasram enable engine force gpu chw half "
    "layer_names_only linear mark none obey onnx prefer profile samecomputecapability scalar static runtime "
    "tacticsharedmem trt workspace"
)
_CALIBRATION_HEAD = re.compile(r"TRT-\d+-(?:EntropyCalibration2?|MinMaxCalibration|LegacyCalibration)")


class NeutralBuild:
    """Writes the files that the build reads beside the model in `folder`. `keep` has the secrets to put back."""

    def __init__(self, copy: NeutralCopy, folder: Path, facts: Facts, keep: Collection[str]) -> None:
        self._copy, self._folder, self._facts, self._keep = copy, folder, facts, keep
        self._files: dict[str, str | None] = {}
        """For each file that the real build reads, its name in the report, or None if it is left out."""
        self._absent: dict[str, str] = {}
        values = [row[column] for row in facts.tables("setting_values") for column in ("name", "trtexec")]
        self._plain = {word.lower() for word in (*_PLAIN_WORDS.split(), *values)}
        self.secrets: list[Secret] = []

    def settings(self, real: Settings, by_command: bool) -> Settings:
        self._copy_files(real)
        if by_command:
            return read_command(self._command(real), self._facts.version, self._facts.tables)
        return replace(
            real,
            argv=None,
            engine=None,
            other_options=[],
            model=str(self._folder / MODEL),
            profile={new: shapes for name, shapes in real.profile.items() for new in self._inputs(name)},
            layer_precisions=self._by_layer(real.layer_precisions),
            layer_output_types=self._by_layer(real.layer_output_types),
            plugins=list(filter(None, map(self._path, real.plugins))),
            dynamic_plugins=list(filter(None, map(self._path, real.dynamic_plugins))),
            timing_cache=self._path(real.timing_cache),
            calibration_cache=self._path(real.calibration_cache),
        )

    def _is_kept(self, secret: Secret) -> bool:
        self.secrets.append(secret)
        return secret.key in self._keep

    def _path(self, real: str | None) -> str | None:
        name = self._files.get(real or "")
        return str(self._folder / name) if name else None

    def _copy_files(self, real: Settings) -> None:
        """A library or a timing cache cannot be made neutral, so it is left out unless it is asked for."""
        files = {path: ("library", f"plugin{number}{_ending(path)}") for number, path in enumerate(real.plugins, 1)}
        files |= {real.timing_cache: ("timing cache", "timing.cache")} if real.timing_cache else {}
        for path, (what, name) in files.items():
            self._files[path] = None
            secret = Secret(f"file:{name}", "file", path, f"the {what} {path}", f"a {what}, {name}")
            if os.path.isfile(path) and self._is_kept(secret):
                shutil.copyfile(path, self._folder / name)
                self._files[path] = name
        for path in real.dynamic_plugins:  # the user may have allowed it by another path than the log's
            twins = (name for other, name in self._files.items() if os.path.basename(other) == os.path.basename(path))
            self._files[path] = next(twins, None)
        if real.calibration_cache:
            self._files[real.calibration_cache] = self._write_calibration(real.calibration_cache)

    def _write_calibration(self, path: str) -> str | None:
        """A first line, then `tensor: scale`, with the scale's bytes in hexadecimal."""
        head, *lines = (Path(path).read_text(errors="replace") if os.path.isfile(path) else "").splitlines() or [""]
        if not _CALIBRATION_HEAD.fullmatch(head):
            return None
        is_kept = self._is_kept(Secret("calibration", "value", path, f"the scales in {path}", "the calibrated scales"))
        written, seeded = [head], random.Random(0)
        for name, _, scale in (line.rpartition(": ") for line in lines):
            if name in self._copy.tensors:
                scale = scale if is_kept else struct.pack(">f", seeded.uniform(0.01, 0.05)).hex()
                written.append(f"{self._copy.tensors[name]}: {scale}")
        (self._folder / "calibration.cache").write_text("\n".join(written) + "\n", encoding="utf-8")
        return "calibration.cache"

    def _inputs(self, name: str) -> list[str]:
        """A name that the model lacks may be the very fault, so it gets one that the copy lacks."""
        found = _matching(name, self._copy.tensors)
        return found or [self._absent.setdefault(name, f"absent{len(self._absent) + 1}")]

    def _by_layer(self, given: Mapping[str, T]) -> dict[str, T]:
        """A layer's own name overrides a pattern."""
        ordered = sorted(given, key=lambda name: ("*" not in name, len(name)))
        return {new: given[name] for name in ordered for new in _matching(name, self._copy.nodes)}

    def _command(self, real: Settings) -> list[str]:
        """The user's, with each value either restated, known to be harmless, or left out."""
        assert real.tool is not None and real.argv is not None
        dialect = dialect_of(real.tool, real.argv, self._facts)
        self._files |= {real.model or "": MODEL}
        head = dialect.arguments.head
        start = _tool_at(head, real.tool) + 1
        words = head[:start] + [self._path(word) or word for word in head[start:] if word in (*_SUBTOOLS, real.model)]
        for number, (first, *rest) in enumerate(dialect.arguments.groups):
            option, equals, value = first.partition("=")
            values = [value] * bool(equals) + rest
            items = [item for one in values for item in (one.split(",") if real.tool == "trtexec" else [one])]
            neutral = self._values(option, values, items)
            if neutral is None:
                words += self._private_option(number, [first, *rest], items)
            elif neutral or not values:
                words += dialect.words(option, *neutral) if values else [option]
        return words

    def _private_option(self, number: int, words: list[str], items: list[str]) -> list[str]:
        """Nothing, unless it is asked for. The files that it names then go with it."""
        files = [path for item in items for path in (item, item.partition(":")[2]) if os.path.isfile(path)]
        what = f"the option {' '.join(words)}" + ", with its file" * bool(files)
        option = words[0].partition("=")[0]
        if not self._is_kept(Secret(f"option:{number}", "file" if files else "name", option, what, "one more option")):
            return []
        for count, path in enumerate(files, 1):
            copy = shutil.copyfile(path, self._folder / f"option{number}-{count}{Path(path).suffix}")
            words = [word.replace(path, str(copy)) for word in words]
        return words

    def _values(self, option: str, values: list[str], items: list[str]) -> list[str] | None:
        """None if they cannot be made neutral."""
        if option in _SAVES_ENGINE:
            return [ENGINE]
        if values and all(value in self._files for value in values):
            return list(filter(None, map(self._path, values)))
        if option in _OF_TENSORS and items != ["mark", "all"]:
            return [new for item in items for new in _matching(item, self._copy.tensors)]
        if _BY_LAYER.fullmatch(option) or _BY_TENSOR.fullmatch(option):
            pairs = {name.strip("'"): rest for name, _, rest in (item.rpartition(":") for item in items)}
            if "" not in pairs and all(map(self._is_plain, pairs.values())):
                by_tensor = {new: rest for name, rest in pairs.items() for new in self._inputs(name)}
                renamed = self._by_layer(pairs) if _BY_LAYER.fullmatch(option) else by_tensor
                return [f"{name}:{rest}" for name, rest in renamed.items()]
        return items if re.fullmatch(r"--?[\w-]+", option) and all(map(self._is_plain, items)) else None

    def _is_plain(self, value: str) -> bool:
        words = re.split(r"[-+:,\[\]]", value.removeprefix("trt."))
        return all(_QUANTITY.fullmatch(word) or word.lower() in self._plain for word in words)


def portable_command(settings: Settings, folder: Path) -> list[str]:
    """As it is run from the unpacked report: the tool by its name alone, and each file by its name."""
    assert settings.tool is not None and settings.argv is not None
    words = settings.argv[_tool_at(settings.argv, settings.tool) + 1 :]
    return [settings.tool, *(word.replace(f"{folder}{os.sep}", "./") for word in words)]


def _tool_at(words: list[str], tool: str) -> int:
    """A launcher, such as `python`, may come first."""
    return next(index for index, word in enumerate(words) if tool_of([word]) == tool)


def _matching(pattern: str, renamed: Mapping[str, str]) -> list[str]:
    """The neutral names of what a real name or pattern stands for."""
    if pattern == "*" or pattern in renamed:
        return [renamed.get(pattern, pattern)]
    return [new for name, new in renamed.items() if "*" in pattern and fnmatch.fnmatchcase(name, pattern)]


def _ending(library: str) -> str:
    return ".dll" if library.lower().endswith(".dll") else ".so"
