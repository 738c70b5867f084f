"""Outputs against ONNX Runtime's on the original model: a rewritten model's, and an engine's."""

import json
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from trtdoc.builds.dialects.base import SELECTORS
from trtdoc.builds.settings import Profile
from trtdoc.errors import TrtdocError
from trtdoc.models.profiles.probing import Point, ShapeProbe, corners
from trtdoc.models.profiles.proposal import ProfileHints

Arrays = dict[str, Any]

_VARIANT_SECONDS = 10
"""After this long, no further kind of input is tried in search of outputs that vary."""


class Subject(NamedTuple):
    """What is checked, and on which inputs."""

    models: tuple[Path, ...]
    """The original, then what each rewrite made of it."""
    profile: Profile
    shape_inputs: Collection[str]
    inputs: Path | None
    """The user's own inputs; else they are seeded at the profile's corners."""


class Sample(NamedTuple):
    feeds: Arrays
    expected: Arrays
    corner: bool = True
    """False for shapes outside the profile, which only the models can be compared at."""
    in_pieces: bool = False
    """The reference takes only a smaller batch, and was run on one piece at a time."""


class Reference(NamedTuple):
    samples: list[Sample]
    varies: bool
    """False if no output depends on the inputs that were tried."""
    void: tuple[str, ...]
    """The outputs that are empty or NaN in every sample."""


class Comparison(NamedTuple):
    relative_l2: float
    max_abs: float
    shapes: list[Point]
    original: bool
    """False if ONNX Runtime cannot run the original, so that the reference is the first rewritten model it can."""
    varies: bool = True
    void: tuple[str, ...] = ()
    worst: int = 0
    """The number of the sample that is furthest off."""


_references: dict[str, Reference] = {}


def own_inputs(path: Path) -> Arrays:
    import numpy as np

    try:
        with np.load(path) as archive:
            return dict(archive)
    except Exception as error:  # numpy and zipfile have errors of their own for each way that a file is wrong
        raise TrtdocError(f"cannot read {path} as a .npz file of arrays named after the inputs: {error}") from error


def own_shapes(path: Path, shape_inputs: Collection[str] = ()) -> Point:
    return {
        name: [int(size) for size in (array.flat if name in shape_inputs else array.shape)]
        for name, array in own_inputs(path).items()
    }


def compare_models(subject: Subject) -> Comparison:
    """How far the last model's outputs are from the reference. Raises TrtdocError if there is no reference."""
    from trtdoc.models.reference import CannotRun, run_reference

    reference, original = _reference(subject, subject.models[:-1])
    try:
        outputs = [run_reference(subject.models[-1], sample.feeds) for sample in reference.samples]
    except CannotRun:
        outputs = [{} for _ in reference.samples]
    return _compared(reference, outputs, original)


def feeds_for(subject: Subject, model: Path, at: int | None) -> Arrays:
    """The reference's inputs of that number, or else small ones that `model` runs on."""
    probe = ShapeProbe(subject.models[0], subject.shape_inputs)
    if probe.graph.random:  # its outputs are no reference, so none is made
        least, usual, _ = corners(subject.profile)
        small = usual | {name: least[name][:1] + dims[1:] for name, dims in probe.shapes(usual).items()}
        return own_inputs(subject.inputs) if subject.inputs else probe.feeds(least if probe.too_large(small) else small)
    samples = _reference(subject, subject.models[:-1])[0].samples
    if at is not None and at < len(samples):
        return samples[at].feeds
    # At the very smallest sizes, many an operator has nothing to do.
    whole = [sample for sample in samples if not sample.in_pieces]
    if not whole:
        raise TrtdocError(f"{model.name} runs at no size of the profile")
    return whole[:2][-1].feeds


def write_samples(
    subject: Subject, folder: Path, rewritten: bool = False, further: Collection[Path] = ()
) -> tuple[int, bool | None]:
    """Write `N.feeds.npz` for an engine, and `N.expected.npz` beside each if ONNX Runtime can run a reference.

    `further` are files of inputs to add. Returns the number of samples, and whether the reference is the original;
    None if there is none.
    """
    from trtdoc.running.worker import arrays

    original: bool | None
    models = subject.models[-1:] if rewritten else subject.models
    try:
        reference, original = _reference(subject, models)
        for path in (path for path in further if _engine_takes(path, subject, reference.samples[0].feeds)):
            reference = _joined(reference, _reference(subject._replace(inputs=path), models)[0])
    except TrtdocError:
        reference = Reference([], False, ())
    (folder / "reference.json").write_text(json.dumps([reference.varies, reference.void]), encoding="utf-8")
    if not (samples := [sample for sample in reference.samples if sample.corner]):
        probe = ShapeProbe(subject.models[-1], subject.shape_inputs)
        feeds = own_inputs(subject.inputs) if subject.inputs else probe.feeds(corners(subject.profile)[1])
        samples, original = [Sample(feeds, {})], None
    for index, sample in enumerate(samples):
        arrays.save(folder / f"{index}.feeds.npz", sample.feeds)
        arrays.save(folder / f"{index}.expected.npz", sample.expected)
    return len(samples), original


def _engine_takes(inputs: Path, subject: Subject, usual: Arrays) -> bool:
    for name, sizes in own_shapes(inputs, subject.shape_inputs).items():
        low, _, high = subject.profile.get(name) or [list(usual[name].shape) if name in usual else sizes] * 3
        if len(sizes) != len(low) or not all(a <= b <= c for a, b, c in zip(low, sizes, high, strict=False)):
            return False
    return True


def _joined(one: Reference, other: Reference) -> Reference:
    import numpy as np

    def is_new(sample: Sample) -> bool:
        feeds = sample.feeds.items()
        return not any(
            all(np.array_equal(array, old.feeds.get(name, ())) for name, array in feeds) for old in one.samples
        )

    void = tuple(name for name in one.void if name in other.void)
    return Reference([*one.samples, *filter(is_new, other.samples)], one.varies or other.varies, void)


def differing_outputs(folder: Path, count: int, tolerance: float) -> list[str]:
    """The outputs in which an engine is beyond the tolerance on any of the samples."""
    from trtdoc.models.comparison import distance
    from trtdoc.running.worker import arrays

    found = []
    for index in range(count):
        expected, actual = (arrays.load(folder / f"{index}.{part}.npz") for part in ("expected", "actual"))
        found += [name for name, array in expected.items() if distance(array, actual.get(name)).relative_l2 > tolerance]
    return list(dict.fromkeys(found))


def compare_engine(folder: Path, count: int, original: bool) -> Comparison:
    """How far the `N.actual.npz` that an engine wrote are from what `write_samples` expected."""
    from trtdoc.running.worker import arrays

    def load(index: int, part: str) -> Arrays:
        return arrays.load(folder / f"{index}.{part}.npz")

    samples = [Sample(load(index, "feeds"), load(index, "expected")) for index in range(count)]
    varies, void = json.loads((folder / "reference.json").read_text(encoding="utf-8"))
    outputs = [load(index, "actual") for index in range(count)]
    return _compared(Reference(samples, varies, tuple(void)), outputs, original)


def failing_corners(subject: Subject) -> tuple[list[str], bool]:
    """The corners of the profile at which the last model does not run, if ONNX Runtime loads it.

    Also whether the shapes are surely to blame: seeded integers may be wrong as indices, and a model may run nowhere.
    """
    probe = _last_probe(subject)
    points = zip(SELECTORS, corners(subject.profile), strict=True)
    failing = [name for name, point in points if not probe.runs(point)]
    sure = all(one.floating or one.name in probe.shape_inputs for one in probe.graph.inputs.values())
    return failing if probe.loads else [], sure and subject.inputs is None and len(failing) < len(SELECTORS)


def untried_corners(subject: Subject) -> list[str]:
    probe = _last_probe(subject)
    points = zip(SELECTORS, corners(subject.profile), strict=True)
    return [name for name, point in points if probe.runs(point) and probe.untried(point)]


def _last_probe(subject: Subject) -> ShapeProbe:
    return ShapeProbe(subject.models[-1], subject.shape_inputs, ProfileHints(original=subject.models[0]))


def _compared(reference: Reference, outputs: list[Arrays], original: bool) -> Comparison:
    from trtdoc.models.comparison import compare

    found = [compare(sample.expected, actual) for sample, actual in zip(reference.samples, outputs, strict=True)]
    shapes = [{name: list(array.shape) for name, array in sample.feeds.items()} for sample in reference.samples]
    worst, largest = max(found), max(one.max_abs for one in found)
    return Comparison(
        worst.relative_l2, largest, shapes, original, reference.varies, reference.void, found.index(worst)
    )


def _reference(subject: Subject, models: tuple[Path, ...]) -> tuple[Reference, bool]:
    """From the first of the models that runs, and whether that is the original."""
    from trtdoc.models.reference import CannotRun, identity

    problem = None
    for model in models:
        try:
            key = repr((identity(model), subject[1:], subject.inputs and identity(subject.inputs)))
            reference = _references.get(key) or _telling(subject, model)
        except CannotRun as error:
            problem = problem or error
            continue
        _references.clear()
        if _is_whole(reference, subject, model):
            _references[key] = reference
        return reference, model == subject.models[0]
    raise TrtdocError(str(problem))


def _is_whole(reference: Reference, subject: Subject, model: Path) -> bool:
    """Whether the model ran at every point, so that no rewrite can add to its samples."""
    ran = sum(sample.corner and not sample.in_pieces for sample in reference.samples)
    return bool(subject.inputs) or ran == len(ShapeProbe(model, subject.shape_inputs).affordable(subject.profile))


def _telling(subject: Subject, model: Path) -> Reference:
    """Samples on which the outputs vary and are numbers, or the nearest to that."""
    from trtdoc.models import variation
    from trtdoc.models.inputs import VARIANTS
    from trtdoc.models.reference import CannotRun, run_reference

    probe = ShapeProbe(model, subject.shape_inputs)

    def judged(samples: list[Sample], variant: int) -> Reference:
        void = variation.void_outputs([sample.expected for sample in samples])
        return Reference(samples, any(_varies(probe, sample, variant) for sample in samples[:2]), void)

    def faults(reference: Reference) -> tuple[bool, int, float]:
        runs = [sample.expected for sample in reference.samples]
        return not reference.varies, len(reference.void), variation.nan_share(runs)

    own = []
    if subject.inputs:
        feeds = own_inputs(subject.inputs)
        own = [Sample(feeds, run_reference(model, feeds))]
        if (given := judged(own, 0)).varies:
            return given
    found: list[Reference] = []
    deadline = time.monotonic() + _VARIANT_SECONDS
    for variant in range(VARIANTS):
        try:
            found.append(judged([*_samples(subject, probe, variant), *own], variant))
        except CannotRun:
            if not (found or own):
                raise
        if (found and not any(faults(found[-1]))) or time.monotonic() > deadline:
            break
    return min(found, key=faults) if found else judged(own, 0)


def _varies(probe: ShapeProbe, sample: Sample, variant: int) -> bool:
    """Whether other inputs of the same shapes give other outputs."""
    from trtdoc.models import variation
    from trtdoc.models.reference import CannotRun, run_reference

    point = {
        name: [int(size) for size in (array.flat if name in probe.shape_inputs else array.shape)]
        for name, array in sample.feeds.items()
    }
    try:
        return variation.differ(sample.expected, run_reference(probe.model, probe.feeds(point, 1, variant)))
    except CannotRun:  # all that can be seen then is whether an output has two numbers that differ
        return any(variation.has_spread(array) for array in sample.expected.values())


def _samples(subject: Subject, probe: ShapeProbe, variant: int) -> Iterator[Sample]:
    from trtdoc.models.batches import in_pieces
    from trtdoc.models.reference import CannotRun, run_reference

    problem, found = CannotRun("the inputs are too large to run"), False
    for point in probe.affordable(subject.profile):
        try:
            feeds = probe.feeds(point, 0, variant)
            sample: Sample | None = Sample(feeds, run_reference(probe.model, feeds))
        except CannotRun as error:
            # Until a rewrite has freed the batch, the last model fails here too, and that is no fault of its own.
            freed = ShapeProbe(subject.models[-1], subject.shape_inputs)
            pieces = in_pieces(probe, freed, point, variant) if freed.runs(point) else None
            problem, sample = error, Sample(*pieces, in_pieces=True) if pieces else None
        if sample:
            found = True
            yield sample
    if not found:
        usual = _as_declared(probe, corners(subject.profile)[1])
        if (anchor := probe.anchor([usual], probe.groups(usual))) is None:
            raise problem
        feeds = probe.feeds(anchor, 0, variant)
        yield Sample(feeds, run_reference(probe.model, feeds), corner=False)


def _as_declared(probe: ShapeProbe, point: Point) -> Point:
    return point | {
        name: [d if isinstance(d, int) else size for size, d in zip(dims, probe.graph.inputs[name].dims, strict=True)]
        for name, dims in probe.shapes(point).items()
    }
