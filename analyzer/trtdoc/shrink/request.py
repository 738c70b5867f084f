"""What the user asks `shrink` to do."""

from collections.abc import Callable
from dataclasses import dataclass

from trtdoc.running.builders.base import DEFAULT_TIMEOUT
from trtdoc.trials.context import Progress
from trtdoc.trials.naming.request import Agree, BuildRequest
from trtdoc.trials.reduction.building import Tried
from trtdoc.trials.reduction.search import DEFAULT_BUILDS


@dataclass
class Request(BuildRequest):
    max_builds: int = DEFAULT_BUILDS
    """With the unchanged build. A parse counts as one."""
    timeout: float = DEFAULT_TIMEOUT
    max_time: float | None = None
    bundle: bool = True
    """Write the report that is safe to send."""
    include_needed: bool = False
    agree: Agree | None = None
    announce: Callable[[str], None] | None = None
    """Told before a program is run."""
    progress: Progress | None = None
    told: Callable[[int, Tried], None] | None = None
    """Told of each build, with its number, as it ends."""
