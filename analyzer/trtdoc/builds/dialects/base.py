"""What trtexec's and Polygraphy's command lines share: reading settings from options, and writing changes back."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

from trtdoc.builds.arguments import Arguments, option_names
from trtdoc.builds.facts import Facts, Row
from trtdoc.builds.settings import Profile, Settings
from trtdoc.vocabulary import FEATURES, REMOVABLE

SELECTORS = ("min", "opt", "max")


class CannotSpell(Exception):
    """This tool, in this release, has no way to say it."""


class Dialect(ABC):
    """One command of one tool, under one release."""

    tool: str
    by_name: tuple[str, ...]
    """The options, apart from shapes and precisions, that list tensors or layers, as `name` or `name:value`."""

    def __init__(self, argv: Sequence[str], facts: Facts) -> None:
        self.arguments = Arguments(argv)
        self.facts = facts
        self.used: list[Row] = []
        """The rows of the spellings written so far."""

    def read(self) -> Settings:
        settings = Settings(self.tool, fills_open_sizes=True)
        settings.features = {feature for feature in (*FEATURES, *REMOVABLE) if self._is_on(feature)}
        settings.precision_constraints = self.given("precision_constraints") or "none"
        level = self.given("optimization_level") or ""
        settings.optimization_level = int(level) if level in tuple("012345") else None
        settings.timing_cache = self.given("timing_cache")
        settings.calibration_cache = self.given("calibration_cache")
        settings.plugins = self.arguments.values(*self.names("plugins"))
        self._read(settings)
        return settings

    def write(self, before: Settings, after: Settings) -> list[str]:
        """The command, with the options changed that take it from one set of settings to the other."""
        self._write_features(before.features, after.features)
        if after.workspace is not None and after.workspace != before.workspace:
            self._write_workspace(after.workspace)
        self._write_precisions(before, after)
        if after.optimization_level != before.optimization_level:
            self.give("optimization_level", str(after.optimization_level))
        for setting in ("tactic_sources", "preview"):
            if getattr(after, setting) != getattr(before, setting):
                self._write_switches(setting, getattr(after, setting))
        if after.profile != before.profile:
            if any(self.arguments.names().count(name) > 1 for name in self.names("shapes")):
                raise CannotSpell  # several profiles, of which the settings hold only one
            self.write_profile(after.profile)
        if after.plugins != before.plugins:
            self._add_plugins([path for path in after.plugins if path not in before.plugins])
        if after.model and after.model != before.model:
            self._write_model(after.model)
        return self.argv()

    def forget(self, gone: Collection[str]) -> None:
        """Take these tensors and layers out of the options that list them."""

        def is_gone(item: str) -> bool:
            return any(name.strip("'") in gone for name in (item, item.rpartition(":")[0]))

        for option in self.by_name:
            given = self.items(option)
            kept = [item for item in given if not is_gone(item)]
            if kept and kept != given:
                self.arguments.put(self.words(option, *kept))
            elif kept != given:
                self.arguments.drop(option)

    def items(self, *options: str) -> list[str]:
        return self.arguments.values(*options)

    def _write_precisions(self, before: Settings, after: Settings) -> None:
        if after.precision_constraints != before.precision_constraints:
            self.arguments.drop(*self.names("precision_constraints"))
            if after.precision_constraints != "none":
                self.give("precision_constraints", after.precision_constraints)
        if after.layer_precisions != before.layer_precisions:
            self._write_layers(after.layer_precisions)
        if after.layer_output_types != before.layer_output_types:
            self._write_output_types(after.layer_output_types)

    def _write_features(self, before: set[str], after: set[str]) -> None:
        for feature in sorted(before - after):
            self._turn_off(feature)
        for feature in sorted((after - before) - set(REMOVABLE)):
            self._turn_on(feature)

    def argv(self) -> list[str]:
        return self.arguments.argv()

    def names(self, setting: str, column: str = "") -> list[str]:
        """The options that give a setting in any release."""
        return [name for row in self.facts.all_rows(setting) for name in option_names(row.get(column or self.tool))]

    def given(self, setting: str) -> str | None:
        return self.arguments.value(*self.names(setting))

    def row(self, setting: str) -> Row:
        """The spelling that the command already uses if this release has it, else the release's newest."""
        rows = self.facts.rows(setting, self.tool)
        if not rows:
            raise CannotSpell
        row = next((row for row in rows if self.arguments.has(*option_names(row[self.tool]))), rows[0])
        self.used.append(row)
        return row

    def give(self, setting: str, *values: str) -> None:
        self.arguments.put(self.words(option_names(self.row(setting)[self.tool])[0], *values))

    def layer_type(self, precision: str) -> Row:
        row = self.facts.values("layer_precisions").get(self.facts.value_name("layer_precisions", precision))
        if row is None:
            raise CannotSpell
        return row

    def _is_on(self, feature: str) -> bool:
        if self.facts.rows(feature, f"{self.tool}_off"):
            return not self.arguments.has(*self.names(feature, f"{self.tool}_off"))
        refused = ("none", "disable", "-1")
        return self.arguments.has(*self.names(feature)) and self.given(feature) not in refused

    def _turn_on(self, feature: str) -> None:
        if self.facts.rows(feature, f"{self.tool}_off"):
            self.arguments.drop(*self.names(feature, f"{self.tool}_off"))
        else:
            self.arguments.put(Arguments(self.row(feature)[self.tool].split()).groups[0])

    def _turn_off(self, feature: str) -> None:
        self.arguments.drop(*self.names(feature))
        for row in self.facts.rows(feature, f"{self.tool}_off"):
            self.used.append(row)
            self.arguments.put([row[f"{self.tool}_off"]])

    @abstractmethod
    def words(self, option: str, *values: str) -> list[str]:
        """An option with its values, as this tool joins them."""

    @abstractmethod
    def write_profile(self, profile: Profile) -> None: ...

    @abstractmethod
    def _read(self, settings: Settings) -> None: ...

    @abstractmethod
    def _write_workspace(self, size: int) -> None: ...

    @abstractmethod
    def _write_layers(self, precisions: dict[str, str]) -> None: ...

    @abstractmethod
    def _write_output_types(self, types: dict[str, str]) -> None: ...

    @abstractmethod
    def _write_switches(self, setting: str, switches: dict[str, bool]) -> None: ...

    @abstractmethod
    def _add_plugins(self, paths: list[str]) -> None: ...

    @abstractmethod
    def _write_model(self, path: str) -> None: ...


def read_dims(text: str) -> list[int] | None:
    """The dimensions of `1x3x8`, `[1,3,8]` or `scalar`."""
    parts = text.strip("[]() ").replace("scalar", "").replace("x", ",").split(",")
    try:
        return [int(part) for part in parts if part.strip()]
    except ValueError:
        return None


def read_profile(given: Sequence[Sequence[str]]) -> Profile:
    """A profile from the `name:shape` items given for min, opt and max. A gap takes the nearest shape."""
    found: dict[str, dict[int, list[int]]] = {}
    for selector, items in enumerate(given):
        for item in items:
            name, _, text = item.rpartition(":")
            if name and (dims := read_dims(text)) is not None:
                found.setdefault(name.strip("'"), {})[selector] = dims
    nearest = ((0, 1, 2), (1, 2, 0), (2, 1, 0))
    return {
        name: [list(next(shapes[i] for i in order if i in shapes)) for order in nearest]
        for name, shapes in found.items()
    }
