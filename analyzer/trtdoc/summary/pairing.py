"""Finds, for each of tonight's logs, the earlier log of the same build."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from trtdoc.summary.likeness import undated
from trtdoc.summary.records import LogRecord

Key = Callable[[LogRecord], Hashable]
_COMPRESSION = re.compile(r"\.(?:gz|xz|bz2|zst)$")
_ANY_MODEL = ("model", "best", "last", "end2end", "encoder", "decoder")
"""Names that say nothing of a model without its folder."""


def model_name(path: str) -> str:
    parts = re.split(r"[/\\]", undated(path))
    return "/".join(parts[-2:]) if parts[-1].partition(".")[0] in _ANY_MODEL else parts[-1]


def _plain(path: str) -> str:
    return _COMPRESSION.sub("", undated(path.replace("\\", "/")))


def _models(log: LogRecord) -> frozenset[str]:
    return frozenset(map(model_name, log.models))


def _end_of_path(log: LogRecord, parts: int) -> Hashable:
    return tuple(_plain(log.path).split("/")[-parts:])


def _by_model(log: LogRecord, detail: Key) -> Hashable:
    return (_models(log), detail(log)) if log.models else None


_BY_PLACE: list[Key] = [
    lambda log: log.name,
    lambda log: _plain(log.name),
]
_BY_END_OF_PATH: list[Key] = [partial(_end_of_path, parts=parts) for parts in (4, 3, 2)]
_BY_MODEL: list[Key] = [
    partial(_by_model, detail=lambda log: repr([build.options for build in log.builds])),
    partial(_by_model, detail=lambda log: re.sub(r"(?<![a-zA-Z\d])\d+", "", log.name)),
    partial(_by_model, detail=lambda log: None),
]


def pairs_of(tonight: Sequence[LogRecord], before: Sequence[LogRecord]) -> dict[int, int]:
    """The index in `before` for each index in `tonight` that has a partner."""
    if len(tonight) == len(before) == 1:
        return {0: 0}
    pairing = _Pairing(tonight, before)
    for key in (*_BY_PLACE, *_BY_END_OF_PATH):
        pairing.pair(key, same_model=True)
    if {log.source for log in tonight} == {log.source for log in before}:  # each path given has its earlier one
        pairing.pair(lambda log: (log.source, _plain(log.name)), same_model=True)
    for key in _BY_PLACE:  # several earlier nights were given
        pairing.pair(key, several=True, same_model=True)
    pairing.pair(partial(_end_of_path, parts=1), same_model=True)
    for key in _BY_MODEL:
        pairing.pair(key, several=True, left_over=True)
    for key in _BY_PLACE:  # the job now builds a model that no earlier one did
        pairing.pair(key)
    return pairing.pairs


class _Pairing:
    def __init__(self, tonight: Sequence[LogRecord], before: Sequence[LogRecord]) -> None:
        self._tonight, self._before = tonight, before
        self.pairs: dict[int, int] = {}

    def pair(self, key: Key, *, several: bool = False, same_model: bool = False, left_over: bool = False) -> None:
        """Pair the logs that alone have a key on each side.

        With `several`, one side may have more: of earlier logs the last is taken. `same_model` refuses logs that name
        different models. With `left_over`, logs that have their partners do not make a key ambiguous.
        """
        if len(self.pairs) == len(self._tonight):
            return
        taken = set(self.pairs.values())
        earlier = _by_key(self._before, key, taken if left_over else set())
        for value, ours in _by_key(self._tonight, key, set(self.pairs) if left_over else set()).items():
            theirs = earlier.get(value, [])
            unique = len(ours) == len(theirs) == 1
            if not (unique or (several and theirs and (len(ours) == 1 or (left_over and len(theirs) == 1)))):
                continue
            for index in ours:
                fits = [one for one in theirs if one not in taken and not (same_model and self._differ(index, one))]
                if fits:
                    self.pairs.setdefault(index, fits[-1])

    def _differ(self, ours: int, theirs: int) -> bool:
        models = _models(self._tonight[ours]), _models(self._before[theirs])
        return all(models) and models[0].isdisjoint(models[1])


def _by_key(logs: Sequence[LogRecord], key: Key, left_out: set[int]) -> dict[Hashable, list[int]]:
    found: dict[Hashable, list[int]] = {}
    for index, log in enumerate(logs):
        if index not in left_out and (value := key(log)) is not None:
            found.setdefault(value, []).append(index)
    return found
