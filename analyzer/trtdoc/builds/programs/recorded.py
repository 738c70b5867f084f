"""A build as the recorder saw it inside a Python program, and the settings that it comes to."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from trtdoc.builds.commands import tool_of
from trtdoc.builds.facts import Facts
from trtdoc.builds.settings import Settings
from trtdoc.versions import Version

Result = Literal["parsing", "not-parsed", "building", "no-engine", "built"]
"""How far a build got. `parsing` and `building` mean that the process ended inside that call."""
_TYPES = {"FLOAT": "fp32", "HALF": "fp16"}
_BUILDER_FLAG = re.compile(r"set_flag\(trt\.BuilderFlag\.(\w+)\)")


@dataclass
class CallSite:
    """Where a call was made. The line is the first of its statement."""

    file: str
    line: int
    names: dict[str, str] = field(default_factory=dict)
    """What the program calls `trt`, `builder`, `network`, `config`, `parser` and `profile` there."""
    library: str | None = None
    """The installed package that the file belongs to."""
    caller: "CallSite | None" = None
    """For a library's call, the place in the user's own code that led to it."""
    entry: str | None = None
    """The library's function that the user's code called."""
    parameters: list[str] = field(default_factory=list)
    """Those of a library's function, which differ between its releases."""
    values: dict[str, str] = field(default_factory=dict, repr=False, metadata={"json": False})
    """The strings and numbers in scope, which tell apart the builds of one line. They never reach a log."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass
class Range:
    """One call of `set_shape`, or with `values` of `set_shape_input`."""

    shapes: list[list[int]]
    values: bool
    call: CallSite


@dataclass
class RecordedBuild:
    """The names are those of the `[trtdoc] name = value` lines in a log."""

    key: str = ""
    """Names the build, alike in every run of the program."""
    module: str = "tensorrt"
    tensorrt: str = ""
    argv: list[str] = field(default_factory=list)
    """The process's, where it is Polygraphy's command."""
    model: str | None = None
    """The file that was parsed, or that the bytes were read from."""
    model_size: int | None = None
    from_bytes: bool = False
    edited: bool = False
    """The program changed the network after parsing it."""
    inputs: dict[str, list[int]] = field(default_factory=dict)
    network_flags: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=lambda: ["TF32"])
    options: dict[str, Any] = field(default_factory=dict)
    """The configuration's attributes that are not at their defaults."""
    pools: dict[str, int] = field(default_factory=dict)
    preview: dict[str, bool] = field(default_factory=dict)
    profiles: list[dict[str, Range]] = field(default_factory=list)
    added: bool = False
    """The profiles were added to the configuration, and not only made."""
    layer_precisions: dict[str, str] = field(default_factory=dict)
    """TensorRT's names of types, by layer."""
    calls: dict[str, CallSite] = field(default_factory=dict)
    """`network`, `parse`, `profile` (where the first was added), `build`, and perhaps `fp16` and `fast_fp16`."""
    result: Result | None = None

    @property
    def release(self) -> Version | None:
        found = Version.parse(self.tensorrt)
        return found and found._replace(rtx=self.module == "tensorrt_rtx")

    @property
    def library(self) -> str | None:
        return next((place.library for place in reversed(self.calls.values()) if place.library), None)

    @property
    def is_a_tools(self) -> bool:
        """The program is Polygraphy's command, whose options say the build."""
        return tool_of(self.argv) is not None

    @property
    def ranges(self) -> dict[str, Range]:
        """The first profile, unless the build went ahead without it."""
        return self.profiles[0] if self.profiles and (self.added or "build" not in self.calls) else {}

    def settings(self, facts: Facts) -> Settings:
        constraints = next((flag for flag in self.flags if flag.endswith("_PRECISION_CONSTRAINTS")), "none")
        sources = self.options.get("tactic_sources")
        defaults = facts.defaults("tactic_sources") if sources is not None else {}
        return Settings(
            tool="python",
            model=self.model,
            workspace=self.pools.get("WORKSPACE", self.options.get("max_workspace_size")),
            features=self._features(facts),
            profile={name: one.shapes for name, one in self.ranges.items()},
            precision_constraints=constraints.partition("_")[0].lower(),
            layer_precisions={name: _TYPES.get(kind, kind.lower()) for name, kind in self.layer_precisions.items()},
            tactic_sources={name: not on for name, on in defaults.items() if on != (name in (sources or ()))},
            preview=dict(self.preview),
            optimization_level=self.options.get("builder_optimization_level"),
        )

    def _features(self, facts: Facts) -> set[str]:
        rows = [(row["setting"], _BUILDER_FLAG.search(row.get("python") or "")) for row in facts.tables("settings")]
        shown = {
            "strongly_typed": "STRONGLY_TYPED" in self.network_flags,
            "explicit_batch": "EXPLICIT_BATCH" in self.network_flags,
            "dla": self.options.get("default_device_type") == "DLA",
            "hardware_compatible": self.options.get("hardware_compatibility_level") == "AMPERE_PLUS",
            "layer_precisions": bool(self.layer_precisions),
        }
        flagged = {setting for setting, flag in rows if flag and flag[1] in self.flags}
        return flagged | {name for name, on in shown.items() if on}


def read_build(facts: dict[str, Any]) -> RecordedBuild:
    """From the recorder's JSON. A fact that is unknown, or not of its type, is passed over."""
    build = RecordedBuild()
    for name, value in facts.items():
        try:
            setattr(build, name, _READERS[name](value))
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            continue
    return build


def _place(facts: dict[str, Any]) -> CallSite:
    caller = _place(facts["caller"]) if facts.get("caller") else None
    library = str(facts["library"]) if facts.get("library") else None
    names, values = _texts(facts.get("names", {})), _texts(facts.get("values", {}))
    parameters = [str(name) for name in facts.get("parameters", ())]
    return CallSite(
        str(facts["file"]), int(facts["line"]), names, library, caller, facts.get("entry"), parameters, values
    )


def _range(facts: dict[str, Any]) -> Range:
    smallest, common, largest = ([int(size) for size in shape] for shape in facts["shapes"])
    return Range([smallest, common, largest], bool(facts.get("values")), _place(facts["call"]))


def _texts(values: dict[str, Any]) -> dict[str, str]:
    return {name: str(value) for name, value in values.items()}


def _options(values: dict[str, Any]) -> dict[str, Any]:
    kinds = {"builder_optimization_level": int, "max_workspace_size": int, "tactic_sources": list}
    return {name: kinds[name](value) if name in kinds else value for name, value in values.items()}


_READERS: dict[str, Any] = {
    **dict.fromkeys(("key", "module", "tensorrt"), str),
    **dict.fromkeys(("model", "result"), lambda text: text and str(text)),
    **dict.fromkeys(("from_bytes", "edited", "added"), bool),
    **dict.fromkeys(("argv", "network_flags", "flags"), lambda words: [str(word) for word in words]),
    "model_size": int,
    "inputs": lambda inputs: {name: [int(size) for size in shape] for name, shape in inputs.items()},
    "options": _options,
    "pools": lambda pools: {name: int(size) for name, size in pools.items()},
    "preview": lambda features: {name: bool(on) for name, on in features.items()},
    "profiles": lambda profiles: [{name: _range(one) for name, one in profile.items()} for profile in profiles],
    "layer_precisions": _texts,
    "calls": lambda calls: {name: _place(place) for name, place in calls.items()},
}
