"""From a failing build to the smallest model that fails in the same way: `trtdoc.shrink(model="m.onnx")`."""

import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trtdoc.shrink.calling import shrink
    from trtdoc.shrink.result import Shrunk

__all__ = ["Shrunk", "shrink"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that reading a result does not load the search."""
    if name == "__wrapped__":  # for `inspect.signature`
        name = "shrink"
    if name not in __all__:
        raise AttributeError(f"module 'trtdoc.shrink' has no attribute {name!r}")
    return getattr(importlib.import_module("trtdoc.shrink.calling"), name)


class _Callable(ModuleType):
    """`trtdoc.shrink` is the name of both this package and its function."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.shrink(*arguments, **keywords)


sys.modules[__name__].__class__ = _Callable
