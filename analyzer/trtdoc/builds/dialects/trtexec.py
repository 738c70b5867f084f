"""trtexec's command line."""

import re
from collections.abc import Collection

from trtdoc.builds.arguments import option_names
from trtdoc.builds.dialects.base import CannotSpell, Dialect, read_profile
from trtdoc.builds.facts import Row
from trtdoc.builds.settings import Profile, Settings
from trtdoc.builds.sizes import MIB, UNITS, split_size

_POOL = "workspace:"
# Options that change what is built, and that the settings do not hold.
_OTHERS = re.compile(
    r"--(adjustForDLA|allowWeightStreaming|buildDLAStandalone|calibProfile|\w+ShapesCalib|decomposableAttentions|device"
    r"|distributiveIndependence|enablePluginOverride|errorOnTimingCacheMiss|excludeLeanRuntime|explicitPrecision"
    r"|heuristic|l2LimitForTiling|layerDeviceTypes|markDebug|markUnfused\w+|maxAuxStreams|maxTactics|nativeInstanceNorm"
    r"|ni|noBuilderCache|noCompilationCache|profile|restricted|runtimePlatform|safe|setBuildRoute|setPluginsToSerialize"
    r"|strip\w*Weights|tilingOptimizationLevel|uint8AsymmetricQuantizationDLA|weightless)"
)


def effective_size(text: str, units: Row) -> int | None:
    """The bytes that trtexec makes of a limit, by a row of the `workspace_units` table."""
    if not (parts := split_size(text)):
        return None
    number, letter = parts[0], parts[1][-1:].upper()
    if units["suffix"] == "ignored" or not letter or letter not in "BKMG":
        return int(number * units["bare"])
    return int(number * UNITS[letter] * (units["bare"] if units["suffix"] == "then" else 1))


class Trtexec(Dialect):
    tool = "trtexec"
    by_name = ("--markDebug", "--loadInputs", "--layerDeviceTypes")

    def words(self, option: str, *values: str) -> list[str]:
        return [f"{option}={','.join(values)}"]

    def items(self, *options: str) -> list[str]:
        return [item for value in self.arguments.values(*options) for item in value.split(",") if item]

    def forget(self, gone: Collection[str]) -> None:
        """Formats are listed by position, so only one that all inputs, or all outputs, share can stay."""
        super().forget(gone)
        for option in ("--inputIOFormats", "--outputIOFormats") if gone else ():
            formats = set(self.items(option))
            if len(formats) == 1:
                self.arguments.put(self.words(option, *formats))
            else:
                self.arguments.drop(option)

    def _read(self, settings: Settings) -> None:
        settings.model = self.arguments.value("--onnx", "--uff", "--deploy")
        settings.engine = self.arguments.value("--loadEngine")
        settings.dynamic_plugins = self.arguments.values("--dynamicPlugins")
        settings.plugins += settings.dynamic_plugins
        if self.arguments.has("--best"):
            settings.features |= self._best()
        core = self.arguments.value("--useDLACore") or ""
        settings.dla_core = int(core) if core.isdecimal() and len(core) < 4 else None
        settings.plugin_instance_norm = self.arguments.has("--pluginInstanceNorm", "--pi")
        settings.other_options = self._other_options()
        *ranges, shapes = (self.items(option) for option in self.names("shapes"))
        settings.profile = read_profile([[], shapes, []]) | read_profile(ranges)
        settings.layer_precisions = self._by_layer("--layerPrecisions")
        settings.layer_output_types = self._by_layer("--layerOutputTypes")
        for setting in ("tactic_sources", "preview"):
            for item in self.items(*self.names(setting)):
                getattr(settings, setting)[self.facts.value_name(setting, item.lstrip("+-"))] = item[0] != "-"
        self._read_workspace(settings)

    def _best(self) -> set[str]:
        """The precisions that `--best` stands for."""
        return {"fp16", "int8", *["bf16"] * self.facts.version.within("9.0+")}

    def _by_layer(self, option: str) -> dict[str, str]:
        pairs = (item.rpartition(":") for item in self.items(option))
        return {name.strip("'"): value for name, _, value in pairs}

    def _other_options(self) -> list[str]:
        others = [name for name in dict.fromkeys(self.arguments.names()) if _OTHERS.fullmatch(name)]
        others += [f"--memPoolSize={item}" for item in self.items("--memPoolSize") if not item.startswith(_POOL)]
        usual = {"--sparsity": ("enable", "disable"), "--hardwareCompatibilityLevel": ("ampere+", "none")}
        return others + [
            f"{option}={value}"
            for option, values in usual.items()
            for value in self.items(option)
            if value not in values
        ]

    def _read_workspace(self, settings: Settings) -> None:
        pools = [item.removeprefix(_POOL) for item in self.items("--memPoolSize") if item.startswith(_POOL)]
        typed = {"--workspace": self.arguments.value("--workspace"), "--memPoolSize": pools[-1] if pools else None}
        units = [row for row in self.facts.tables("workspace_units") if self.facts.has(row)]
        settings.workspace = next((row["default"] for row in units if row["default"]), None)
        for row in units:
            if text := typed[row["option"]]:
                settings.workspace, settings.workspace_text = effective_size(text, row), text

    def _turn_off(self, feature: str) -> None:
        if feature in self._best() and self.arguments.has("--best"):
            for other in sorted(self._best() - {feature}):
                self.arguments.put([f"--{other}"], replacing=["--best"])
        super()._turn_off(feature)

    def _write_workspace(self, size: int) -> None:
        spelling = self.row("workspace")["trtexec"].format(mib=-(-size // MIB))
        others = [item for item in self.items("--memPoolSize") if ":" in item and not item.startswith(_POOL)]
        if option_names(spelling) == ["--memPoolSize"]:
            spelling = ",".join([spelling, *others])
        self.arguments.put([spelling], replacing=self.names("workspace"))

    def _write_layers(self, precisions: dict[str, str]) -> None:
        if precisions:
            items = [f"{_named(name)}:{self.layer_type(kind)['trtexec']}" for name, kind in precisions.items()]
            self.give("layer_precisions", *items)
        else:
            self.arguments.drop("--layerPrecisions")

    def _write_output_types(self, types: dict[str, str]) -> None:
        if types:
            items = [f"{_named(name)}:{kinds}" for name, kinds in types.items()]
            self.arguments.put(self.words("--layerOutputTypes", *items))
        else:
            self.arguments.drop("--layerOutputTypes")

    def _write_switches(self, setting: str, switches: dict[str, bool]) -> None:
        known = self.facts.values(setting)
        self.give(setting, *("-+"[on] + known[name]["trtexec"] for name, on in switches.items() if name in known))

    def write_profile(self, profile: Profile) -> None:
        if not self.facts.version.within("10.0+"):
            # Older releases cannot spell a scalar's shape, and need none.
            profile = {name: shapes for name, shapes in profile.items() if shapes[0]}
        *ranges, shapes = self.names("shapes")
        stale = read_profile([self.items(shapes)] * 3)
        if not all(_inside(dims[0], profile.get(name)) for name, dims in stale.items()):
            self.arguments.drop(shapes)
        if not profile:
            self.arguments.drop(*ranges)
        for selector, option in enumerate(ranges if profile else ()):
            items = [f"{_named(name)}:{_dims(dims[selector])}" for name, dims in profile.items()]
            self.arguments.put(self.words(option, *items))

    def _add_plugins(self, paths: list[str]) -> None:
        option = option_names(self.row("plugins")["trtexec"])[0]
        self.arguments.groups += [self.words(option, path) for path in paths]

    def _write_model(self, path: str) -> None:
        self.arguments.put(self.words("--onnx", path), replacing=["--loadEngine"])


def can_name(name: str) -> bool:
    """trtexec splits its lists at every comma and its names at every single quote, and has no escape for either."""
    return not re.search("[,']", name)


def _named(name: str) -> str:
    if not can_name(name):
        raise CannotSpell
    return f"'{name}'" if ":" in name else name


def _dims(dims: list[int]) -> str:
    return "x".join(map(str, dims)) or "scalar"


def _inside(dims: list[int], shapes: list[list[int]] | None) -> bool:
    if shapes is None or not len(dims) == len(shapes[0]) == len(shapes[2]):
        return False
    return all(low <= size <= high for low, size, high in zip(shapes[0], dims, shapes[2], strict=True))
