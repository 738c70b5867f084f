"""Many logs as one summary: `trtdoc.summary("tonight/", since="yesterday/")`."""

import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trtdoc.summary.calling import summary
    from trtdoc.summary.report import Cause, Change, Summary

__all__ = ["Cause", "Change", "Summary", "summary"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that a worker loads only what it needs. `inspect.signature` asks for `__wrapped__`."""
    if name in ("summary", "__wrapped__"):
        return importlib.import_module("trtdoc.summary.calling").summary
    if name not in __all__:
        raise AttributeError(f"module 'trtdoc.summary' has no attribute {name!r}")
    return getattr(importlib.import_module("trtdoc.summary.report"), name)


class _Callable(ModuleType):
    """Importing this package takes the name `trtdoc.summary`, so the package has to be the function too."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.summary(*arguments, **keywords)


sys.modules[__name__].__class__ = _Callable
