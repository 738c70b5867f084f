"""A build to try, and the steps that led to it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from trtdoc.builds.actions import Action
from trtdoc.builds.settings import Settings
from trtdoc.models.precision.results import Analysis, Node
from trtdoc.models.profiles.guesses import Unsound
from trtdoc.running.builders.base import Builder
from trtdoc.running.builders.python_api import PythonApiBuilder
from trtdoc.running.runtime import Runtime
from trtdoc.versions import Version


@dataclass(frozen=True)
class Step:
    """One change to a build, as an action and in words."""

    kind: str
    summary: str
    cost: str | None = None
    """What the user gives up or must check."""
    action: Action = field(default_factory=Action)


class Edit(NamedTuple):
    """One rewrite of the model."""

    name: str
    before: Path
    after: Path
    touched: tuple[str, ...]
    """The values that it computes anew, which have the same names in both."""
    exact: bool


class Study(NamedTuple):
    """Where FP16 goes wrong in a model, and what a step has done about it."""

    analysis: Analysis
    model: Path
    inputs: tuple[Path, ...] = ()
    """Inputs that an engine must be right on, besides the usual ones."""
    widened: Path | None = None
    """The reference for a model that is itself in FP16."""
    kept: tuple[Node, ...] | None = None
    """The nodes that a step keeps in FP32; None before any step."""
    copy: Path | None = None
    """The mixed-precision copy that the step made, if it made one."""


@dataclass(frozen=True)
class Plan:
    settings: Settings
    runtime: Runtime
    release: Version | None
    """The TensorRT that builds. A command may have another than the runtime's."""
    steps: tuple[Step, ...] = ()
    sources: tuple[Path, ...] = ()
    """The models that the present one was rewritten from, the original first."""
    exact: bool = True
    builder: Builder = field(default_factory=PythonApiBuilder)
    edits: tuple[Edit, ...] = ()
    concessions: tuple[str, ...] = ()
    """What the steps give up of the build that was asked for."""
    forbidden: tuple[str, ...] = ()
    """Features that the rewritten model must not be built with."""
    basis: tuple[str, ...] = ()
    """What each guessed range rests on."""
    unsound: Unsound | None = None
    """Why the guessed profile will not do, and what the user is to give instead."""
    study: Study | None = None
    """With one, the outputs are judged here, and not by a tool's own comparison."""

    @property
    def models(self) -> tuple[Path, ...]:
        return (*self.sources, Path(self.settings.model or ""))

    @property
    def unconverted(self) -> "Plan":
        """The plan with the model that its mixed-precision copy was made from, which ONNX Runtime runs as it is."""
        if not (self.study and self.study.copy):
            return self
        *sources, model = models = self.models[: self.models.index(self.study.copy)]
        edits = tuple(edit for edit in self.edits if edit.after in models)
        return replace(self, settings=replace(self.settings, model=str(model)), sources=tuple(sources), edits=edits)

    @property
    def key(self) -> str:
        """Equal for two plans that build the same thing, whatever their steps."""
        return repr((self.runtime.python, replace(self.settings, features=set()), sorted(self.settings.features)))
