"""Names the cause of a failed TensorRT build: `print(trtdoc.explain("build.log"))`."""

import importlib
from typing import TYPE_CHECKING, Any

from trtdoc import moved

if TYPE_CHECKING:
    from trtdoc.api.explaining import Report, explain
    from trtdoc.api.inspecting import Inspection, env, inspect
    from trtdoc.api.logger import RecordingLogger, logger
    from trtdoc.api.recording import Recording, record
    from trtdoc.api.running import run
    from trtdoc.api.searching import SearchResults, search
    from trtdoc.diagnosis.report import Advice, Build, Finding
    from trtdoc.errors import TrtdocError
    from trtdoc.shrink.calling import shrink
    from trtdoc.summary.calling import summary
    from trtdoc.summary.report import Summary

__all__ = [
    "Advice",
    "Build",
    "Finding",
    "Inspection",
    "Recording",
    "RecordingLogger",
    "Report",
    "SearchResults",
    "Summary",
    "TrtdocError",
    "env",
    "explain",
    "inspect",
    "logger",
    "record",
    "run",
    "search",
    "shrink",
    "summary",
]
_HOMES = (
    "errors",
    "api.explaining",
    "api.logger",
    "diagnosis.report",
    "api.running",
    "api.recording",
    "api.inspecting",
    "api.searching",
    "summary",
)

moved.install()


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line pays for none of it."""
    if name not in __all__:
        raise AttributeError(f"module 'trtdoc' has no attribute {name!r}")
    if name in ("shrink", "summary"):  # the package, which can be called
        return importlib.import_module(f"trtdoc.{name}")
    modules = (importlib.import_module(f"trtdoc.{home}") for home in _HOMES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
