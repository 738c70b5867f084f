"""One child that does all the work on models, because onnx and ONNX Runtime can crash or hang on a broken one."""

import contextlib
import importlib
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, ParamSpec, TypeVar

from trtdoc.errors import TrtdocError
from trtdoc.running.child import TICK_SECONDS, Exit, Tick, start, stop
from trtdoc.running.disk import full_disk

P = ParamSpec("P")
T = TypeVar("T")
MODEL_LIBRARIES = ("onnx", "onnxruntime")


class Sandbox:
    """Calls functions in a child that stays alive between calls, and starts another if it dies."""

    def __init__(
        self,
        timeout: float = 120,
        tick: Tick | None = None,
        libraries: Sequence[str] = MODEL_LIBRARIES,
        job: str = "works on the model",
    ) -> None:
        """The child imports `libraries` as it starts. `job` says what it does, for the message if it dies."""
        self.timeout, self.tick = timeout, tick
        self._libraries, self._job = list(libraries), job
        self._process: subprocess.Popen[bytes] | None = None
        self._reader = ThreadPoolExecutor(1)

    def start(self) -> "subprocess.Popen[bytes]":
        """Starting early lets the child import its libraries while TensorRT builds."""
        if self._process is None:
            # The parent's own path, so that no file in the working directory is imported by accident.
            code = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import serve; serve({self._libraries!r})"
            self._process = start([sys.executable, "-c", code], subprocess.PIPE, subprocess.PIPE, subprocess.DEVNULL)
        return self._process

    def call(self, function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
        """The function's result. Any failure of it, a crash or a hang included, is a TrtdocError.

        A full disk is no failure of the function's, and is raised as the OSError that it is.
        """
        process, began = self.start(), time.monotonic()
        assert process.stdin is not None and process.stdout is not None
        try:
            pickle.dump((function, arguments, keywords), process.stdin)
            process.stdin.flush()
            answer = self._reader.submit(pickle.load, process.stdout)
            while not wait([answer], TICK_SECONDS).done:
                if self.tick:
                    self.tick()
                if time.monotonic() - began > self.timeout:
                    raise TimeoutError
            problem, result = answer.result()
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self._stop()
            ended = Exit(None if isinstance(error, TimeoutError) else process.returncode, time.monotonic() - began)
            raise TrtdocError(f"the process that {self._job} {ended}") from error
        except BaseException:  # an answer that nobody waits for must not go to the next call
            self._stop()
            raise
        if problem is not None:
            raise problem
        return result

    def close(self) -> None:
        self._stop()
        self._reader.shutdown()

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            stop(process)
            with contextlib.suppress(OSError):
                process.__exit__(None, None, None)


def serve(libraries: Sequence[str] = MODEL_LIBRARIES) -> None:
    # Libraries print; the answers get a descriptor of their own.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    for library in libraries:
        importlib.import_module(library)

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        answer: tuple[Exception | None, Any]
        try:
            function, arguments, keywords = pickle.load(sys.stdin.buffer)
            answer = None, function(*arguments, **keywords)
        except Exception as error:  # whatever a malformed model provokes is that call's result
            words = str(error) if isinstance(error, TrtdocError) else f"{type(error).__name__}: {error}"
            answer = full_disk(error) or TrtdocError(words), None
        pickle.dump(answer, answers)
        answers.flush()
