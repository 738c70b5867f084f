"""Wraps the methods of TensorRT's classes, and puts a listener before each logger."""

from __future__ import annotations

import contextlib
import functools
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

from . import fp16, frames
from .builds import Call, Recorder
from .journal import Journal
from .safety import harmless

_METHODS = {
    "Builder": {
        "create_network": "create_network",
        "create_builder_config": "create_config",
        "create_optimization_profile": "create_profile",
        "build_serialized_network": "build",
        "build_serialized_network_to_stream": "build",
        "build_engine_with_config": "build",
        "build_engine": "build",
    },
    "OnnxParser": {
        "__init__": "create_parser",
        "parse": "parse",
        "parse_with_weight_descriptors": "parse",
        "parse_from_file": "parse",
        "parse_model_proto": "parse",
    },
    "IBuilderConfig": {
        "add_optimization_profile": "add_profile",
        "set_memory_pool_limit": "set_pool",
        "set_preview_feature": "set_preview",
    },
    "IOptimizationProfile": {"set_shape": "set_shape", "set_shape_input": "set_shape"},
    "Runtime": {"deserialize_cuda_engine": "load_engine"},
}
"""For each class, its methods and the `Recorder`'s generator that watches each. A release has only some of them."""
_TAKE_A_LOGGER = ("Builder", "OnnxParser", "OnnxParserRefitter", "Runtime", "Refitter")

_recorders: dict[type, list[Recorder]] = {}
"""By the class `Builder`, which a module that wraps another shares with it. The last is the one in use."""
_thread = threading.local()
_listeners: dict[int, Any] = {}
"""By the id of the program's logger. They are kept for good, since TensorRT keeps a pointer to the first it sees."""


def attach(trt: Any, folder: str) -> Callable[[], None]:
    """Record this module's builds in a folder. Returns the function that ends it."""
    recorders = _recorders.setdefault(trt.Builder, [])
    undo = contextlib.ExitStack()
    if any(recorder.journal.folder == folder for recorder in recorders):
        return undo.close
    recorders.append(Recorder(trt, Journal(folder)))
    undo.callback(recorders.pop)
    if len(recorders) == 1:
        for owner, name, wrap in _wrappers(trt):
            if original := vars(owner).get(name):
                undo.callback(setattr, owner, name, original)
                setattr(owner, name, wrap(getattr(owner, name)))
        if recorders[-1].journal.orders.get("stand_in_for_fp16"):
            fp16.stand_in(trt, recorders[-1].ask_for_fp16)
    return undo.close


def _wrappers(trt: Any) -> Iterator[tuple[Any, str, Callable[[Any], Any]]]:
    for kind, methods in _METHODS.items():
        for name, watcher in methods.items() if hasattr(trt, kind) else ():
            yield getattr(trt, kind), name, functools.partial(_watched, trt, name, watcher)
    for owner in (getattr(trt, kind) for kind in _TAKE_A_LOGGER if hasattr(trt, kind)):
        yield owner, "__init__", functools.partial(_listened_to, trt)
        yield owner, "logger", _own_logger
    yield trt, "init_libnvinfer_plugins", functools.partial(_listened_to, trt)


@contextlib.contextmanager
def _looking() -> Iterator[None]:
    """What TensorRT says about the recorder's own calls is not for the program's logger."""
    before, _thread.looking = getattr(_thread, "looking", False), True
    try:
        with harmless():
            yield
    finally:
        _thread.looking = before


def _watched(trt: Any, name: str, watcher: str, original: Any) -> Any:
    @functools.wraps(original)
    def wrapper(*args: Any, **keywords: Any) -> Any:
        call = Call(name, original, list(args), keywords)
        steps: Iterator[None] = iter(())
        with _looking():
            steps = getattr(_recorders[trt.Builder][-1], watcher)(call)
            next(steps)
        try:
            with _signals_put_off(watcher in ("parse", "build")):
                call.result = call.function(*call.args, **call.keywords)
        except BaseException as error:
            call.error = error
            _hide_this_frame(error)
            raise
        finally:
            with _looking():
                next(steps, None)
        return call.result

    return wrapper


def _hide_this_frame(error: BaseException) -> None:
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next


@contextlib.contextmanager
def _signals_put_off(wanted: bool) -> Iterator[None]:
    """The bindings swallow what a logger raises, so Ctrl-C inside the listener would be lost.

    Such a signal is handled when the call returns, as it is when no Python runs inside the call.
    """
    in_main = wanted and threading.current_thread() is threading.main_thread()
    handlers = {number: signal.getsignal(number) for number in (signal.valid_signals() if in_main else ())}
    callables = {int(number): handler for number, handler in handlers.items() if callable(handler)}
    waiting = []

    def handle(number: int, frame: Any) -> None:
        inner = frame
        while inner is not None and not (frames.is_ours(inner) and inner.f_code.co_name == "log"):
            inner = inner.f_back
        if inner is None:
            callables[number](number, frame)
        else:
            waiting.append(number)

    for number in callables:
        signal.signal(number, handle)
    try:
        yield
    finally:
        for number, handler in callables.items():
            signal.signal(number, handler)
        for number in dict.fromkeys(waiting):
            callables[number](number, None)


def _listened_to(trt: Any, original: Any) -> Any:
    @functools.wraps(original)
    def wrapper(*args: Any, **keywords: Any) -> Any:
        with harmless():
            args = tuple(_listener(trt, one) for one in args)
            keywords = {name: _listener(trt, one) for name, one in keywords.items()}
        try:
            return original(*args, **keywords)
        except BaseException as error:
            _hide_this_frame(error)
            raise

    return wrapper


def _own_logger(original: Any) -> property:
    def logger(owner: Any) -> Any:
        found = original.__get__(owner)
        return getattr(found, "listens_for", found)

    return property(logger)


def _listener(trt: Any, logger: Any) -> Any:
    """What to give TensorRT in place of a logger. Any other argument stays as it is."""
    if not isinstance(logger, trt.ILogger) or any(logger is one for one in _listeners.values()):
        return logger
    base: Any = trt.ILogger

    class Listener(base):
        listens_for = logger

        def log(self, severity: Any, message: str) -> None:
            if getattr(_thread, "looking", False):
                return
            recorders = _recorders[trt.Builder]
            with harmless():
                for recorder in recorders[-1:]:
                    recorder.message(severity.name, message)
            logger.log(severity, message)

    return _listeners.setdefault(id(logger), Listener())
