"""An entry's action, applied to a build's settings. `docs/entries.md` lists the actions."""

from copy import deepcopy
from fnmatch import fnmatchcase
from typing import Any, Literal, TypedDict, cast

from trtdoc.builds.dialects.base import CannotSpell
from trtdoc.builds.facts import Facts
from trtdoc.builds.settings import Profile, Settings
from trtdoc.builds.workspace import new_limit
from trtdoc.vocabulary import PRECISIONS, Feature, Removable, RewriteName

_WEAK_TYPING = {*PRECISIONS, "strict_types", "layer_precisions", "calibration_cache"}


class Action(TypedDict, total=False):
    """A change to a build. It is a plain dictionary, as the JSON reports show it."""

    set_workspace: str
    enable: list[Feature]
    disable: list[Feature | Removable]
    precision_constraints: str
    layer_precision: str | list[str]
    free_layer: str | list[str]
    tactic_sources: list[str]
    preview: list[str]
    optimization_level: int
    respell_option: str
    load_as_onnx: bool
    load_plugin: str
    upgrade: str
    rewrite: RewriteName
    fix_profile: bool | Literal["opt"] | Profile
    """True mends the profile. A search may also narrow it to its opt shapes, or give the one to use."""
    mixed_precision: bool
    """A copy of the model computes in FP16 wherever that is safe, in place of the FP16 flag."""
    check_outputs: bool
    """The build passed and its outputs are the failure, which `confirm --outputs` looks into."""

    # An entry cannot give the rest, which need the model or the machine.
    ops: list[str]
    """The operators that a rewrite is aimed at."""
    nodes: list[str]
    keep_fp32: list[str]
    """Layers that are to compute in FP32, and to give their results in it."""
    keep_nodes: list[str]
    """The same for nodes of the model, whose layers are yet to be found."""
    keep_suspects: bool
    """Besides the nodes that must be in FP32, those that come near FP16's limits."""
    widen_model: bool
    """A copy of a model that is in FP16 computes in FP32 throughout."""
    declare_inputs: Literal["open", "pin"]
    python: str
    """Another interpreter to build under."""
    use_model: str
    """Another model file to build."""


def without(action: Action, *keys: str) -> Action:
    return cast(Action, {key: value for key, value in action.items() if key not in keys})


def listed(value: Any) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list | tuple) else [str(value)] if value else []


def apply_action(action: Action, before: Settings, facts: Facts, *, complete: bool = True) -> Settings:
    """The settings after an action. Raises CannotSpell if this release cannot do it.

    `complete` says that `before` is all there is to the build, so that a limit it lacks is no limit.
    `fix_profile` is true, which only puts the ranges in order, or the profile to use.
    """
    after = deepcopy(before)
    for feature in listed(action.get("disable")):
        _disable(after, feature)
    for feature in listed(action.get("enable")):
        _enable(after, feature, facts)
    if "set_workspace" in action:
        unlimited = complete and before.workspace is None and before.workspace_text is None
        unlimited = unlimited and facts.version.within("8.4+")
        after.workspace = new_limit(str(action["set_workspace"]), before, unlimited) or before.workspace
    _force_precisions(action, after, facts)
    for setting in ("tactic_sources", "preview"):
        for item in listed(action.get(setting)):
            _switch(after, setting, item, facts)
    if "optimization_level" in action:
        _require("optimization_level", facts)
        if int(action["optimization_level"]) != 3 or before.optimization_level is not None:
            after.optimization_level = int(action["optimization_level"])
    if profile := action.get("fix_profile"):
        after.profile = deepcopy(profile) if isinstance(profile, dict) else in_order(before.profile)
    if action.get("load_as_onnx") and before.engine:
        after.model, after.engine = before.engine, None
    after.model = action.get("use_model", after.model)
    for path in listed(action.get("load_plugin")):
        _require("plugins", facts)
        after.plugins += [path] * (path not in after.plugins)
    return after


def _force_precisions(action: Action, after: Settings, facts: Facts) -> None:
    if "precision_constraints" in action:
        _constrain(after, action["precision_constraints"], facts)
    kept = listed(action.get("keep_fp32"))
    # A layer's output type must agree with the type that an I/O format gives the same tensor.
    after.layer_output_types |= {} if "io_formats" in after.features else dict.fromkeys(kept, "fp32")
    for item in [*listed(action.get("layer_precision")), *(f"{name}:fp32" for name in kept)]:
        name, _, precision = item.rpartition(":")
        _constrain(after, "obey" if after.precision_constraints == "none" else after.precision_constraints, facts)
        _enable(after, "layer_precisions", facts)
        after.layer_precisions[name] = precision
    for name in listed(action.get("free_layer")):
        after.layer_precisions.pop(name, None)
        after.layer_output_types.pop(name, None)
        if any("*" in pattern and fnmatchcase(name, pattern) for pattern in after.layer_precisions):
            # A pattern has no exceptions, but a name overrides it.
            after.layer_precisions[name] = "fp32"


def in_order(profile: Profile) -> Profile:
    """The same ranges, with each dimension's three sizes rising."""

    def rising(shapes: list[list[int]]) -> list[list[int]]:
        if len({len(shape) for shape in shapes}) != 1:
            return shapes
        columns = [sorted(sizes) for sizes in zip(*shapes, strict=True)]
        return [[column[selector] for column in columns] for selector in range(3)]

    return {name: rising(shapes) for name, shapes in profile.items()}


def _require(setting: str, facts: Facts) -> None:
    if not any(map(facts.has, facts.all_rows(setting))):
        raise CannotSpell


def _enable(settings: Settings, feature: str, facts: Facts) -> None:
    _require(feature, facts)
    if feature in _WEAK_TYPING and "strongly_typed" in settings.features:
        raise CannotSpell
    if feature == "strongly_typed":
        for other in _WEAK_TYPING:
            _disable(settings, other)
        settings.precision_constraints = "none"
    # trtexec refuses the two together.
    if {feature, *settings.features} >= {"fp8", "int8"} and feature in ("fp8", "int8"):
        settings.features -= {"fp8", "int8"}
    settings.features.add(feature)


def _disable(settings: Settings, feature: str) -> None:
    settings.features.discard(feature)
    if feature == "layer_precisions":
        settings.layer_precisions, settings.layer_output_types = {}, {}
    elif feature == "shapes":
        settings.profile = {}
    elif feature in ("timing_cache", "calibration_cache"):
        setattr(settings, feature, None)


def _constrain(settings: Settings, level: str, facts: Facts) -> None:
    if level != "none":
        _require("precision_constraints", facts)
        if "strongly_typed" in settings.features:
            raise CannotSpell
    # Strict types is the older form of the same setting, and Polygraphy refuses both at once.
    settings.features.discard("strict_types")
    settings.precision_constraints = level


def _switch(settings: Settings, setting: str, item: str, facts: Facts) -> None:
    name, wanted = facts.value_name(setting, item.lstrip("+-")), not item.startswith("-")
    defaults = facts.defaults(setting)
    if name not in defaults:
        if wanted:
            raise CannotSpell
    elif getattr(settings, setting).get(name, defaults[name]) != wanted:
        getattr(settings, setting)[name] = wanted
