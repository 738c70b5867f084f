"""Polygraphy's command line."""

import re
from collections.abc import Sequence

from trtdoc.builds.arguments import MODEL_FILE, program
from trtdoc.builds.dialects.base import Dialect, read_profile
from trtdoc.builds.facts import Facts
from trtdoc.builds.settings import Profile, Settings
from trtdoc.builds.sizes import MIB, parse_size

_POOLS = ("--pool-limit", "--memory-pool-limit")
_POOL = "workspace:"
_TAKES_A_FILE = re.compile(r"-o|--output|--save-.*|--load-.*|--(artifacts|plugins|check)")
# Options that change what is built, and that the settings do not hold.
_OTHERS = re.compile(
    r"--(trt-outputs|trt-exclude-outputs|trt-(network|config)-.*|trt-[nc]pps|data-loader-.*|load-inputs|onnx-flags"
    r"|max-aux-streams|engine-capability|strip-plan|weight-streaming|runtime-platform|tiling-optimization-level"
    r"|load-tactics|quantization-flags|exclude-lean-runtime|mark-debug|fold-constants)"
)
_OLDER_NAMES = {
    "workspace": ["--memory-pool-limit"],
    "precision_constraints": ["--obey-precision-constraints"],
    "timing_cache": ["--timing-cache"],
    "verbose": ["-vvv", "-vvvv"],
    "io_formats": ["--tensor-datatypes"],
}


class Polygraphy(Dialect):
    tool = "polygraphy"
    by_name = (
        "--trt-outputs", "--trt-exclude-outputs", "--onnx-outputs", "--onnx-exclude-outputs", "--mark-debug",
        "--tensor-dtypes", "--tensor-datatypes", "--tensor-formats", "--val-range",
    )  # fmt: skip

    def __init__(self, argv: Sequence[str], facts: Facts) -> None:
        super().__init__(argv, facts)
        head = self.arguments.head
        start = next((i + 1 for i, token in enumerate(head) if program(token) == "polygraphy"), len(head))
        end = start + (1 if head[start : start + 1] in (["run"], ["convert"]) else 2)
        self.subtool = head[start:end]
        self._lifted_from: list[str] | None = None
        if len(head) <= end:
            self._lift_model()
        self._model_at = end if len(head) > end else None

    @property
    def builds(self) -> bool:
        """Whether this subtool takes the builder's options."""
        return self.subtool in (["run"], ["convert"], ["debug", "build"], ["debug", "precision"])

    def _lift_model(self) -> None:
        """Move a model that stands among the options to the front, where no option's list can swallow it."""
        for group in self.arguments.groups:
            first = 2 if _TAKES_A_FILE.fullmatch(group[0]) else 1
            for index in range(first, len(group)):
                if MODEL_FILE.search(group[index]):
                    self.arguments.head.append(group.pop(index))
                    self._lifted_from = group if index == len(group) else None
                    return

    def argv(self) -> list[str]:
        """The command, with the model back in its place if the option before it is unchanged."""
        groups = self.arguments.groups
        if not any(group is self._lifted_from for group in groups):
            return super().argv()
        *head, model = self.arguments.head
        return head + [word for group in groups for word in group + [model] * (group is self._lifted_from)]

    def names(self, setting: str, column: str = "") -> list[str]:
        return super().names(setting, column) + ([] if column else _OLDER_NAMES.get(setting, []))

    def words(self, option: str, *values: str) -> list[str]:
        return [option, *values]

    def _read(self, settings: Settings) -> None:
        path = None if self._model_at is None else self.arguments.head[self._model_at]
        kind = self.arguments.value("--model-type")
        if kind == "engine" or (kind is None and re.search(r"(?i)\.(engine|plan)$", path or "")):
            settings.engine = path
        else:
            settings.model = path
        settings.plugin_instance_norm = self.arguments.has("--plugin-instancenorm")
        settings.other_options = [name for name in dict.fromkeys(self.arguments.names()) if _OTHERS.fullmatch(name)]
        if self.arguments.has("--obey-precision-constraints"):
            settings.precision_constraints = "obey"
        ranges = [self.arguments.values(option) for option in self.names("shapes")]
        settings.profile = read_profile([[], self.arguments.values("--input-shapes", "--inputs"), []])
        settings.profile |= read_profile(ranges)
        types = {row["name"]: row["trtexec"] for row in self.facts.all_values("layer_precisions")}
        for item in self.arguments.values("--layer-precisions"):
            name, _, precision = item.rpartition(":")
            settings.layer_precisions[name] = types.get(precision.removeprefix("trt."), precision)
        for setting in ("tactic_sources", "preview"):
            if self.arguments.has(*self.names(setting)):
                listed = {value.upper() for value in self.arguments.values(*self.names(setting))}
                setattr(settings, setting, {name: name in listed for name in self.facts.values(setting)})
        pools = [item[len(_POOL) :] for item in self.arguments.values(*_POOLS) if item.lower().startswith(_POOL)]
        settings.workspace_text = pools[-1] if pools else self.arguments.value("--workspace")
        settings.workspace = parse_size(settings.workspace_text or "")

    def _write_workspace(self, size: int) -> None:
        others = [item for item in self.arguments.values(*_POOLS) if not item.lower().startswith(_POOL)]
        rows = self.facts.rows("workspace", "polygraphy")
        # Which Polygraphy is installed is unknown, so a spelling that it has removed is the last resort.
        self.used.append(rows[0])
        words = rows[0]["polygraphy"].format(size=size if size % MIB else f"{size // MIB}M", bytes=size).split()
        self.arguments.put(words + (others if words[0] in _POOLS else []), replacing=self.names("workspace"))

    def _write_layers(self, precisions: dict[str, str]) -> None:
        if precisions:
            self.give("layer_precisions", *(f"{n}:{self.layer_type(kind)['name']}" for n, kind in precisions.items()))
        else:
            self.arguments.drop("--layer-precisions")

    def _write_output_types(self, types: dict[str, str]) -> None:
        """Polygraphy has no option for them. TensorRT then takes a layer's output type from its precision."""

    def _write_switches(self, setting: str, switches: dict[str, bool]) -> None:
        """Polygraphy takes the whole list of what is on."""
        defaults = self.facts.defaults(setting).items()
        self.give(setting, *(name.lower() for name, default in defaults if switches.get(name, default)))

    def write_profile(self, profile: Profile) -> None:
        given = self.arguments.values("--input-shapes", "--inputs")
        if read_profile([given] * 3).keys() - profile.keys():
            self.arguments.drop("--input-shapes", "--inputs")
        if not profile:
            self.arguments.drop(*self.names("shapes"))
        for selector, option in enumerate(self.names("shapes") if profile else ()):
            items = [f"{name}:[{','.join(map(str, dims[selector]))}]" for name, dims in profile.items()]
            self.arguments.put([option, *items])

    def feed(self, values: dict[str, list[int]]) -> None:
        """Have `run` give these values to shape inputs. It reads them from the option for the inputs' shapes."""
        if values and self.subtool == ["run"]:
            given = self.arguments.values("--input-shapes", "--inputs")
            items = [item for item in given if item.rpartition(":")[0] not in values]
            items += [f"{name}:[{','.join(map(str, sizes))}]" for name, sizes in values.items()]
            self.arguments.put(["--input-shapes", *items], replacing=["--inputs"])

    def _add_plugins(self, paths: list[str]) -> None:
        self.give("plugins", *self.arguments.values("--plugins"), *paths)

    def _write_model(self, path: str) -> None:
        if self._model_at is None:
            self.arguments.head.append(path)
        else:
            self.arguments.head[self._model_at] = path
        if self.arguments.has("--model-type") or not path.lower().endswith(".onnx"):
            self.arguments.put(["--model-type", "onnx"])
