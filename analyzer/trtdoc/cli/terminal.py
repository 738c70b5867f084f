"""What a long run says and asks on standard error while it works."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def long_run() -> Iterator[None]:
    """Every signal that asks for an end acts as Ctrl-C, and the status line is cleared afterwards."""
    from trtdoc.running.child import ENDING_SIGNALS

    handlers = {number: signal.signal(number, signal.default_int_handler) for number in ENDING_SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        status("")


def status(text: str) -> None:
    """One line that the next writes over. Only a terminal shows it."""
    if sys.stderr.isatty():
        print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)


def announce(text: str) -> None:
    status("")
    print(text, file=sys.stderr, flush=True)


def agree(command: str) -> bool:
    """Whether a command from a log may be run. With nobody to ask, it may not."""
    question = f"The log holds this command, which may load plugins or scripts:\n  {command}\nRun it?"
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()) and typer.confirm(question, err=True)
