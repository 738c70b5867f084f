"""Whether a smaller model fails in the same way as the one that it was cut from.

This is stricter than `diagnosis.comparison`, which matches logs of other releases and machines. Here TensorRT is the
same, so the same fault gives the same words, and only names and sizes may differ.
"""

import re
from collections.abc import Callable

from trtdoc.diagnosis.report import Finding
from trtdoc.trials.trial import Trial

Judge = Callable[[Trial], bool]

_ALIKE = 90
"""The least similarity, out of 100, of the words that are left of two messages."""
_PLACE = re.compile(r"\w+\.(?:cpp|cc|cu|hpp|h):\d+")
_FUSED = re.compile(r"\{ForeignNode\[.*?\]\}|\(Unnamed \w+\* \d+\)(?: \[\w+\]\w*)?")
_NAME_OR_NUMBER = re.compile(r"[^\s,()\[\]{}=]*[\d/][^\s,()\[\]{}=]*")
_NAMING_FIELDS = ("node", "tensor", "name", "path")
_TELLING_FIELDS = ("check", "assertion", "condition", "function", "attribute", "type")


def same_as(failed: Trial) -> Judge:
    """A judge that ignores the names of nodes and tensors, so it holds for a renamed model too."""

    def judge(trial: Trial) -> bool:
        if trial.built.only_parsed or _ending(trial) != _ending(failed):
            return False
        if not failed.findings:
            return not trial.findings and trial.built.exit.code == failed.built.exit.code
        return any(alike(failed.findings[0], finding) for finding in trial.findings)

    return judge


def _ending(trial: Trial) -> object:
    """A crash is like a crash of the same signal, and a hang like a hang."""
    return trial.built.ok, trial.built.exit.code is None, trial.built.exit.signal_name


def alike(one: Finding, other: Finding) -> bool:
    from rapidfuzz import fuzz

    if one.id != other.id or (one.cause and other.cause and one.cause != other.cause):
        return False
    if (op := one.fields.get("op")) and op not in (other.fields.get("op", op), *other.operators):
        return False
    told = [
        [_words(str(finding.fields.get(name, "")), finding) for name in _TELLING_FIELDS] for finding in (one, other)
    ]
    if told[0] != told[1]:
        return False
    if one.id and not one.generic:
        return True
    if _PLACE.findall(one.message) != _PLACE.findall(other.message):
        return False
    return fuzz.ratio(_words(one.message, one), _words(other.message, other)) >= _ALIKE


def _words(text: str, finding: Finding) -> list[str]:
    """Without names and numbers."""
    text = _FUSED.sub(" ", text)
    names = {*finding.names, *(str(finding.fields.get(name, "")) for name in _NAMING_FIELDS)}
    for name in sorted(filter(None, names), key=len, reverse=True):
        if name in text:
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", " ", text)
    return re.findall(r"\w+", _NAME_OR_NUMBER.sub(" ", text))
