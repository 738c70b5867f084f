"""Smaller models cut out of a larger one.

`sketch` and `boundary` are plain data, on which a search plans its cuts. The functions here open files, so they are
called in the sandbox, and only there is onnx imported.
"""

from collections.abc import Mapping
from pathlib import Path

from trtdoc.builds.settings import Profile
from trtdoc.models.cutting.boundary import Cut
from trtdoc.models.cutting.sketch import Sketch


def read_sketch(model: Path, profile: Profile, fills_open_sizes: bool = False) -> Sketch:
    from trtdoc.models.cutting.reading import sketch_of

    return sketch_of(model, profile, fills_open_sizes)


def write_cut(source: Path, target: Path, cut: Cut) -> None:
    from trtdoc.models.cutting import writing

    writing.save(writing.cut_from(writing.read_in_order(source), cut, source.parent), source.parent, target)


def write_copy(source: Path, target: Path) -> None:
    """With its external weights."""
    from trtdoc.models.cutting import writing
    from trtdoc.models.editing.files import read

    writing.save(read(source), source.parent, target)


def write_opened(source: Path, target: Path, index: int, body: int) -> None:
    """The model up to the node at `index`, with one of that node's bodies in its place."""
    from trtdoc.models.cutting import bodies, writing

    writing.save(bodies.opened(writing.read_in_order(source), index, body), source.parent, target)


def write_bypassed(source: Path, target: Path, stand_ins: Mapping[str, str]) -> None:
    """The model without the nodes in its subgraphs that compute these values. Their readers read the stand-ins."""
    from trtdoc.models.cutting import bodies, writing

    writing.save(bodies.bypassed(writing.read_in_order(source), stand_ins), source.parent, target)
