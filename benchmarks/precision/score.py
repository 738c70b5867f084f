"""Analyses each exported model for FP16, and checks the mixed-precision copy on inputs that the analysis never saw.

    python benchmarks/zoo/export.py FOLDER --models benchmarks/precision/published.py
    python benchmarks/precision/score.py FOLDER [NAME ...] [--no-build] [--out FOLDER]

The analysis has seeded inputs only. The unseen ones are FOLDER/NAME/real-*.npz, or else the zoo's sample.npz. Each copy
must pass onnx's checker if the original does, and is built on TensorRT-RTX. Exits with 1 if a copy fails any of that.
"""

import argparse
import json
import math
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import onnx

from trtdoc.builds.settings import Profile, Settings
from trtdoc.confirm.loop import confirm
from trtdoc.confirm.request import Request
from trtdoc.knowledge.base import open_knowledge
from trtdoc.models import precision
from trtdoc.models.samples import Subject

COLUMNS = (
    "model",
    "finding",
    "kept",
    "products in FP16",
    "all FP16",
    "copy",
    "copy, unseen",
    "RTX",
    "CPU s",
    "peak MB",
)


def apart(function: Any, *arguments: Any) -> Any:
    """In a process of its own, so that its peak of memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def analysed(model: Path, profile: Profile, copy: Path) -> tuple[precision.Analysis, float, int]:
    start = time.process_time()
    found = precision.analyse(Subject((model,), profile, (), None), copy=copy, seconds=600)
    return found, time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


def worst_error(model: Path, copy: Path, inputs: list[Path]) -> float:
    return max(precision.fp16_error(model, copy, one) for one in inputs)


def is_spoilt(model: Path, copy: Path) -> bool:
    return not is_valid(copy) and is_valid(model)


def is_valid(model: Path) -> bool:
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def builds(model: Path, profile: Profile) -> bool:
    inputs = onnx.load(model, load_external_data=False).graph.input
    dynamic = {value.name for value in inputs if not all(dim.dim_value for dim in value.type.tensor_type.shape.dim)}
    settings = Settings(model=str(model), profile={name: profile[name] for name in dynamic})
    with tempfile.TemporaryDirectory() as out:
        return confirm(Request(Path(out), settings, max_attempts=1), open_knowledge()).verdict == "not-reproduced"


def percent(error: float | None) -> str:
    return "" if error is None else f"{100 * error:.3g}%" if math.isfinite(error) else "NaN"


def score(folder: Path, out: Path, build: bool) -> bool:
    model, shapes = folder / "model.onnx", json.loads((folder / "job.json").read_text(encoding="utf-8"))["shapes"]
    profile = {name: [dims] * 3 for name, dims in shapes[0].items()}
    found, seconds, peak = apart(analysed, model, profile, out / f"{folder.name}.onnx")
    unseen, built, good = None, "", True
    if copy := found.copy:
        inputs = sorted(folder.glob("real-*.npz")) or [folder / "sample.npz"]
        unseen = apart(worst_error, model, copy, inputs)
        if apart(is_spoilt, model, copy):
            built = "INVALID"
        elif build:
            built = (
                "builds" if apart(builds, copy, profile) else "FAILS" if apart(builds, model, profile) else "nor FP32"
            )
        good = unseen <= found.tolerance and not built.isupper()
    counts = f"{len(found.keep)} of {found.nodes}", f"{found.products_in_fp16} of {found.products}"
    errors = map(percent, (found.error_before, found.error_after, unseen))
    print(
        "|",
        " | ".join([folder.name, found.finding, *counts, *errors, built, f"{seconds:.0f}", str(peak)]),
        "|",
        flush=True,
    )
    return good


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="only these models")
    parser.add_argument("--no-build", action="store_true", help="do not build the copies")
    parser.add_argument("--out", type=Path, help="keep the copies here")
    options = parser.parse_args()
    names = options.names or sorted(path.parent.name for path in options.folder.glob("*/job.json"))
    print("|", " | ".join(COLUMNS), "|\n|", " | ".join(["---"] * len(COLUMNS)), "|")
    with tempfile.TemporaryDirectory() as scratch:
        good = [score(options.folder / name, options.out or Path(scratch), not options.no_build) for name in names]
    return int(not all(good))


if __name__ == "__main__":
    sys.exit(main())
