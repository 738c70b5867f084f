"""What a way to build must offer, so that trials need not know which one they have."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from trtdoc.builds.actions import Action
from trtdoc.builds.facts import Facts, Tables
from trtdoc.builds.settings import Settings
from trtdoc.running.child import Exit, Tick
from trtdoc.running.runtime import Runtime
from trtdoc.running.warm import WarmWorker
from trtdoc.versions import Version

DEFAULT_TIMEOUT = 1800.0


class BuildJob(NamedTuple):
    settings: Settings
    runtime: Runtime
    facts: Facts
    log: Path
    engine: Path
    """Where to save the engine. The builder may keep other files beside it, under the same stem."""
    timeout: float = DEFAULT_TIMEOUT
    tick: Tick | None = None

    # A builder may ignore the rest, which only make a search quicker.
    parse_only: bool = False
    timing_cache: Path | None = None
    """A cache that the attempts share: read it if it exists, and add to it."""
    worker: WarmWorker | None = None

    @property
    def saved_engine(self) -> Path | None:
        return self.engine if self.engine.is_file() and self.engine.stat().st_size > 0 else None


class Built(NamedTuple):
    ok: bool
    log: Path
    engine: Path | None
    exit: Exit
    parsed: bool
    """False only where the parser is known to have refused the model."""
    only_parsed: bool = False
    """The parser took the model, and nothing was built, as the job asked."""
    borrowed_timings: bool = False
    """It read the shared timing cache, which the user's own build will not have."""
    inputs: Path | None = None
    """The inputs that the tool ran the engine on, in its own format."""


class Changed(NamedTuple):
    settings: Settings
    summary: str | None = None
    """The change in words, where the builder has better ones than the remedy's."""


class Script(NamedTuple):
    """A file that repeats a build without trtdoc."""

    name: str
    text: str
    python: str | None = None
    """The interpreter that it needs, if it is Python."""


class Builder(Protocol):
    brings_own_tensorrt: bool
    """It builds with a TensorRT of its own, so that another interpreter changes nothing."""
    assumes_shape_values: bool
    """A shape input that the profile leaves out is silently fixed at 1."""

    def build(self, job: BuildJob) -> Built:
        """Build in a child process, and append its output to the job's log."""

    def tool(self, settings: Settings) -> str | None:
        """The tool whose log a build leaves, as a diagnosis names it."""

    def restated(self, before: Settings, after: Settings, facts: Facts) -> Settings:
        """`after` as this builder holds it. Raises TrtdocError if it has no way to say the change."""

    def after_action(self, action: Action, settings: Settings, release: Version | None, tables: Tables) -> Changed:
        """The settings after an action; the same ones if this builder or release cannot do it."""

    def under_release(self, settings: Settings, release: Version, tables: Tables) -> Settings:
        """The settings as this release reads them."""

    def feeding(self, values: Mapping[str, list[int]], settings: Settings, facts: Facts) -> Settings:
        """The settings with which a builder that runs its engine feeds it these values of the shape inputs."""

    def runs_engine(self, settings: Settings) -> bool:
        """Whether a build that passes has also run its engine."""

    def unlike_model(self, settings: Settings) -> str | None:
        """The option, if any, by which the engine cannot be fed or read as the model is."""

    def script(self, settings: Settings, runtime: Runtime, facts: Facts) -> Script: ...
