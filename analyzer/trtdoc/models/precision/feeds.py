"""The inputs of an analysis, with their FP32 outputs: the user's own, or seeded ones that resemble real data."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from trtdoc.models import variation
from trtdoc.models.inputs import SMOOTH, VARIANTS, vocabularies
from trtdoc.models.precision import tokens
from trtdoc.models.precision.execution import Machine
from trtdoc.models.profiles.probing import Point, ShapeProbe, corners, moved, size_of
from trtdoc.models.reference import CannotRun
from trtdoc.models.samples import Arrays, Sample, Subject, own_inputs, own_shapes

_BATCH = 2
"""More rows take longer and show the same ranges. The second is padded."""
_LEAST_SIGNAL = 1024
"""A smaller input is no sound or image."""
_LONGEST_SECONDS = 4
"""The profile's longest inputs are run too, if they should take less processor time than this."""


@dataclass
class Samples:
    runs: list[Sample]
    telling: bool
    """False if no output depends on the inputs, so that no error could be seen."""
    notes: list[str] = field(default_factory=list)


def samples_for(subject: Subject, machine: Machine) -> Samples:
    """Raises CannotRun if the model runs on none."""
    probe = ShapeProbe(subject.models[-1], subject.shape_inputs)
    if subject.inputs:
        return _own(subject, probe, machine)
    least, usual, most = corners(subject.profile)
    found = _at_usual_size(probe, machine, [_few_rows(probe, usual, least, _BATCH), usual])
    longest = _few_rows(probe, most, least, 1)
    if found.telling and longest != _few_rows(probe, usual, least, 1):
        _add_longest(found, probe, machine, longest)
    return found


def _own(subject: Subject, probe: ShapeProbe, machine: Machine) -> Samples:
    assert subject.inputs is not None
    sample = _sample(machine, own_inputs(subject.inputs))
    try:
        other = machine.run(_ordinary(probe, own_shapes(subject.inputs, subject.shape_inputs), 1, 0))
        telling = variation.differ(sample.expected, other)
    except CannotRun:
        telling = True
    return Samples([sample], telling and _holds_numbers([sample]))


def _at_usual_size(probe: ShapeProbe, machine: Machine, points: list[Point]) -> Samples:
    """Two seeds of the first kind of input that gives outputs which vary."""
    found, problem = None, CannotRun("the inputs are too large to run")
    for point in (point for point in points if not probe.too_large(point)):
        for variant in range(VARIANTS):
            try:
                runs = list(_two_seeds(probe, machine, point, variant))
            except CannotRun as error:
                problem = error
                break
            if variation.differ(runs[0].expected, runs[1].expected) and _holds_numbers(runs):
                if vocabularies(probe.model):
                    runs += tokens.hardest(machine, runs, partial(_ordinary, probe, point, variant=variant))
                if variant != SMOOTH:
                    runs += _smooth(probe, machine, point, runs[0])
                return Samples(runs, True)
            found = found or Samples(runs, False)
        if found:
            return found
    raise problem


def _two_seeds(probe: ShapeProbe, machine: Machine, point: Point, variant: int) -> Iterator[Sample]:
    """The second has each flag turned over, if the model runs so, to reach its other branches."""
    yield _sample(machine, _ordinary(probe, point, 0, variant))
    feeds = _ordinary(probe, point, 1, variant)
    flags = {name: np.asarray(~array) for name, array in feeds.items() if array.dtype == bool and array.size == 1}
    try:
        yield _sample(machine, feeds | flags)
    except CannotRun:
        yield _sample(machine, feeds)


def _smooth(probe: ShapeProbe, machine: Machine, point: Point, usual: Sample) -> list[Sample]:
    """Neighbouring values of a sound or an image are alike, and their differences lose more digits than noise's."""
    waves = probe.feeds(point, 0, SMOOTH)
    signals = {name: array for name, array in waves.items() if array.dtype.kind == "f" and array.size >= _LEAST_SIGNAL}
    try:
        runs = [_sample(machine, usual.feeds | signals)] if signals else []
    except CannotRun:
        return []
    return [run for run in runs if _holds_numbers([run])]


def _add_longest(found: Samples, probe: ShapeProbe, machine: Machine, longest: Point) -> None:
    """Sums and positions grow with the length."""
    usual, start = found.runs[0].feeds, time.process_time()
    machine.run(usual)
    seconds = time.process_time() - start
    growth = max((math.prod(dims) / max(usual[n].size, 1) for n, dims in probe.shapes(longest).items()), default=1)
    try:
        if probe.too_large(longest) or seconds * growth > _LONGEST_SECONDS:
            raise CannotRun("they would take too long")
        found.runs.append(_sample(machine, _ordinary(probe, longest, 2, 0)))
    except CannotRun as error:
        found.notes.append(f"The profile's largest inputs were not run: {error}.")


def _ordinary(probe: ShapeProbe, point: Point, seed: int, variant: int) -> Arrays:
    return tokens.ordinary(probe.feeds(point, seed, variant), vocabularies(probe.model), seed)


def _few_rows(probe: ShapeProbe, point: Point, least: Point, rows: int) -> Point:
    if any(name in point for name in probe.shape_inputs):  # their values may count the batch
        return point
    for axes in filter(probe.is_batch, probe.groups(probe.shapes(point))):
        point = moved(point, axes, max(size_of(least, axes), min(size_of(point, axes), rows)))
    return point


def _sample(machine: Machine, feeds: Arrays) -> Sample:
    return Sample(feeds, machine.run(feeds))


def _holds_numbers(runs: list[Sample]) -> bool:
    """Whether some output is neither zero nor NaN."""
    arrays = (array for run in runs for array in run.expected.values())
    return any(
        (np.isfinite(array) & (array != 0)).any() if array.dtype.kind == "f" else array.any() for array in arrays
    )
