"""Keeps the import paths of the first release working, for modules and names that have moved since."""

import importlib
import sys
from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_EDITING = "bodies emitter evaluate files job legacy shapes symbols values versions wellformed"
_OPERATORS = (
    "algebra attention bits classic elementwise fourier fused indexing norms pooling recurrent sampling selection"
)
_RULES = "batch dtypes folding operators opset quantization repair resize sequences"
_SITE = "conditions folder names pages prose reference search_data snippets"


def _each(names: str, old: str, new: str) -> dict[str, list[str]]:
    """Modules that kept their names in another package."""
    return {f"trtdoc.{old}.{name}": [f"{new}.{name}"] for name in names.split()}


MOVED = {
    "trtdoc.builds.dialect": ["builds.dialects.base"],
    "trtdoc.builds.polygraphy": ["builds.dialects.polygraphy"],
    "trtdoc.builds.trtexec": ["builds.dialects.trtexec"],
    "trtdoc.confirm.building": ["running.builders.base"],
    "trtdoc.confirm.checks": ["models.samples"],
    "trtdoc.confirm.child": ["running.child"],
    "trtdoc.confirm.graph": ["models.summary"],
    "trtdoc.confirm.moves": ["trials.suspects"],
    "trtdoc.confirm.parsing": ["builds.parsing"],
    "trtdoc.confirm.profiles": ["models.profiles.repair"],
    "trtdoc.confirm.proof": ["trials.evidence"],
    "trtdoc.confirm.programs.runs": ["trials.naming.programs"],
    "trtdoc.confirm.recipes": ["authoring.recipes"],
    "trtdoc.confirm.recipes.models": ["models.from_text"],
    "trtdoc.confirm.redirect": ["builds.redirect"],
    "trtdoc.confirm.reference": ["models.reference", "models.comparison", "models.inputs"],
    "trtdoc.confirm.relations": ["models.profiles.derived_sizes"],
    "trtdoc.confirm.rewrites": ["models.rewrites"],
    "trtdoc.confirm.rewrites.affine": ["models.rewrites.quantization.affine"],
    "trtdoc.confirm.rewrites.editing": ["models.editing.replacing"],
    "trtdoc.confirm.rewrites.lengths": ["models.rewrites.batch.lengths"],
    "trtdoc.confirm.rewrites.loops": ["models.rewrites.sequences.loops"],
    "trtdoc.confirm.rewrites.qlinear": ["models.rewrites.quantization.qlinear"],
    "trtdoc.confirm.rewrites.shape_inputs": ["models.rewrites.dtypes.shape_inputs"],
    "trtdoc.confirm.rewrites.widening": ["models.rewrites.dtypes.widening"],
    "trtdoc.confirm.runtime": ["running.runtime"],
    "trtdoc.confirm.sandbox": ["running.sandbox"],
    "trtdoc.confirm.script": ["builds.script"],
    "trtdoc.confirm.sensitivity": ["models.sensitivity"],
    "trtdoc.confirm.space": ["models.profiles.probing"],
    "trtdoc.confirm.trials": ["confirm.attempts"],
    "trtdoc.confirm.worker": ["running.worker"],
    "trtdoc.confirm.workshop": ["trials.plan"],
    "trtdoc.diagnosis.draft": ["authoring.draft"],
    "trtdoc.diagnosis.gate": ["diagnosis.outcome.gate"],
    "trtdoc.diagnosis.lint": ["authoring.lint"],
    "trtdoc.output.site": ["catalogue"],
    **_each("commands reading record running", "confirm.recipes", "authoring.recipes"),
    **_each(_EDITING, "confirm.rewrites", "models.editing"),
    **_each(_RULES, "confirm.rewrites", "models.rewrites"),
    **_each(_OPERATORS, "confirm.rewrites.operators", "models.rewrites.operators"),
    **_each("arrays engine libcuda", "confirm.worker", "running.worker"),
    **_each(_SITE, "output.site", "catalogue"),
}
"""Each old module, with those that now hold its names."""

RENAMED = {
    "trtdoc.builds.settings": {name: f"vocabulary.{name}" for name in ("FEATURES", "PRECISIONS", "REMOVABLE")},
    "trtdoc.cli.confirm": {name: f"cli.build_options.{name}" for name in ("Constraints", "Format", "FormatOption")},
    "trtdoc.confirm.building": {
        "build": "api.released.build",
        "facts_of": "api.released.facts_of",
        "tool_environment": "running.builders.command.environment_for",
    },
    "trtdoc.confirm.moves": {"blame": "trials.suspects.suspects"},
    "trtdoc.confirm.proof": {"NOISE_LIMIT": "trials.proof.NOISE_LIMIT"},
    "trtdoc.confirm.recipes.running": {"Outcome": "authoring.recipes.running.RecipeResult"},
    "trtdoc.confirm.relations": {"related": "models.released.related"},
    "trtdoc.confirm.request": {"CannotBuild": "trials.naming.request.CannotBuild"},
    "trtdoc.confirm.rewrites.files": {"load": "models.released.load"},
    "trtdoc.confirm.rewrites.repair": {"RULES": "models.rewrites.branches.RULES"},
    "trtdoc.confirm.space": {"Space": "models.released.Space"},
    "trtdoc.confirm.workshop": {
        "MODEL_NAME": "trials.steps.MODEL_NAME",
        "Progress": "trials.context.Progress",
        "changed": "api.released.changed",
    },
    "trtdoc.diagnosis.conditions": {"Proof": "diagnosis.conditions.Grounds"},
    "trtdoc.knowledge.model": {"SEVERITIES": "vocabulary.SEVERITIES"},
    "trtdoc.knowledge.schema": {"ONLY_OFF": "vocabulary.REMOVABLE", "REWRITES": "vocabulary.REWRITE_NAMES"},
    "trtdoc.output.formats": {"FORMATS": "vocabulary.FORMATS"},
    "trtdoc.output.site": {"render_site": "catalogue.pages.render_site"},
    "trtdoc.output.site.conditions": {"describe": "catalogue.released.describe"},
    "trtdoc.output.site.prose": {
        name: f"catalogue.released.{name}" for name in ("filled", "prose", "sentences", "to_paste", "with_placeholders")
    },
    "trtdoc.output.site.reference": {name: f"catalogue.released.{name}" for name in ("cell", "layout")},
    "trtdoc.output.site.snippets": {name: f"catalogue.released.{name}" for name in ("Pasteable", "Snippet", "Speller")},
    "trtdoc.output.verdict": {"runtime_text": "api.released.runtime_text"},
}
"""Single names that left a module, with where each is now."""


def _renamed(module: str, name: str) -> Any:
    if name not in RENAMED[module]:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    home, _, new_name = RENAMED[module][name].rpartition(".")
    return getattr(importlib.import_module(f"trtdoc.{home}"), new_name)


def _forward_renamed(module: ModuleType) -> None:
    if module.__name__ in RENAMED:
        vars(module)["__getattr__"] = partial(_renamed, module.__name__)


class _Forwarding(SourceFileLoader):
    """Loads a module that is still there, but has lost names."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _forward_renamed(module)


class _Importer:
    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        if name in MOVED:
            is_package = any(other.startswith(f"{name}.") for other in MOVED)
            return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]
        spec = PathFinder.find_spec(name, path) if name in RENAMED else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Forwarding(name, spec.loader.path)
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        elsewhere = RENAMED.get(module.__name__, {})
        for home in MOVED[module.__name__]:
            for name, value in vars(importlib.import_module(f"trtdoc.{home}")).items():
                # A module of an old package is imported by its own old name, which has the old forms of its calls.
                is_old_module = isinstance(value, ModuleType) and f"{module.__name__}.{name}" in MOVED
                if not name.startswith("_") and name not in elsewhere and not is_old_module:
                    setattr(module, name, value)
        _forward_renamed(module)


def install() -> None:
    sys.meta_path.insert(0, _Importer())
