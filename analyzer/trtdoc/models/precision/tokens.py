"""Seeded tokens that drive a transformer as hard as real text does.

A transformer's largest activations sit on a few tokens: punctuation, common words and the end marker, which begin a
vocabulary. An even draw hardly ever meets them, and gives t5-small numbers forty times smaller than a sentence does.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from trtdoc.models.precision.execution import Machine
from trtdoc.models.precision.kernels import LARGEST, is_float
from trtdoc.models.samples import Arrays, Sample

_LEAST_SENTENCE = 8
_FREQUENT_BELOW = (math.inf, 64, 16, 256)
"""By seed, where the frequent tokens end."""
_SEEDS, _SECONDS, _CHOSEN = range(3, 15), 5, 2
_LARGE = LARGEST / 64
"""Below this, a node's growth does not matter."""

Peaks = dict[ir.Node, float]


def ordinary(feeds: Arrays, vocabularies: Mapping[str, int], seed: int) -> Arrays:
    """The same inputs with half of their tokens frequent ones, drawn by Zipf's law."""
    rng, result = np.random.default_rng(seed), dict(feeds)
    for name, size in vocabularies.items():
        shape, end = feeds[name].shape, min(size, _FREQUENT_BELOW[seed % len(_FREQUENT_BELOW)])
        frequent = np.asarray(end ** rng.random(shape)).astype(np.int64)
        tokens = np.where(rng.random(shape) < 0.5, frequent, feeds[name]).astype(feeds[name].dtype)
        if tokens.size and shape and shape[-1] >= _LEAST_SENTENCE:
            # The first row has no padding. It begins and ends with what vocabularies use as markers.
            tokens.flat[0] = (0, size - 1, tokens.flat[0])[seed % 3]
            tokens.flat[shape[-1] - 1] = 1 + seed % 2
        result[name] = tokens
    return result


def hardest(machine: Machine, known: Sequence[Sample], draw: Callable[[int], Arrays]) -> list[Sample]:
    """Of some more draws, the few at which large numbers grow most beyond those of the `known` samples."""
    deadline = time.process_time() + _SECONDS
    seen: Peaks = {}
    for sample in known:
        seen = _highest(seen, _measured(machine, sample.feeds))
    draws = []
    for seed in _SEEDS:
        if time.process_time() < deadline:
            feeds = draw(seed)
            draws.append((feeds, _measured(machine, feeds)))
    chosen: list[Sample] = []
    while draws and len(chosen) < _CHOSEN:
        growths = [_growth(seen, peaks) for _, peaks in draws]
        if max(growths) < math.log(2):
            break
        feeds, peaks = draws.pop(growths.index(max(growths)))
        chosen.append(Sample(feeds, machine.run(feeds)))
        seen = _highest(seen, peaks)
    return chosen


def _measured(machine: Machine, feeds: Arrays) -> Peaks:
    peaks: Peaks = {}

    def watch(node: ir.Node, inputs: list[Any], outputs: list[Any]) -> None:
        if is_float(outputs[0]) and _LARGE < (peak := float(outputs[0].max(initial=0))) < math.inf:
            peaks[node] = max(peak, peaks.get(node, 0))

    machine.run(feeds, watch=watch)
    return peaks


def _highest(one: Peaks, other: Peaks) -> Peaks:
    return {node: max(one.get(node, 0), other.get(node, 0)) for node in (*one, *other)}


def _growth(seen: Peaks, peaks: Peaks) -> float:
    """What passes FP16's limit already cannot get worse."""
    ratios = (min(peak, LARGEST) / seen.get(node, _LARGE) for node, peak in peaks.items())
    return sum(math.log(ratio) for ratio in ratios if ratio > 1)
