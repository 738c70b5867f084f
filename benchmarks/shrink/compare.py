"""Runs Polygraphy's `debug reduce` and `trtdoc shrink` on failing models, and prints their builds and nodes.

It needs the zoo of benchmarks/zoo, TensorRT-RTX, polygraphy and onnx-graphsurgeon.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import onnx
from cases import CASES, SLOW_CASES, Case, model_of

from trtdoc.models.subgraphs import all_graphs

CHECK = Path(__file__).with_name("check.py").absolute()


class Result(NamedTuple):
    builds: int
    nodes: int | None
    """None if it left no model that fails."""
    remark: str = ""

    def __str__(self) -> str:
        return f"{self.builds} | {self.remark if self.nodes is None else self.nodes}"


def count_nodes(model: Path) -> int:
    return sum(len(graph.node) for graph in all_graphs(onnx.load(model, load_external_data=False).graph))


def by_polygraphy(model: Path, case: Case, folder: Path) -> Result:
    """With the input shapes fixed, as its manual advises, and if that leaves nothing, as they are."""
    shapes = [f"{name}:[{','.join(map(str, usual))}]" for name, (_, usual, _) in case.profile.items()]
    result = _reduced(model, case, folder / "fixed", ["--model-input-shapes", *shapes]) if shapes else None
    return result if result and result.nodes else _reduced(model, case, folder / "open", [])


def _reduced(model: Path, case: Case, folder: Path, options: list[str]) -> Result:
    folder.mkdir(parents=True)
    count, small = folder / "count", folder / "reduced.onnx"
    count.touch()

    def check(path: Path | str) -> list[str]:
        return [sys.executable, str(CHECK), str(path), case.stage, json.dumps(case.profile), str(count)]

    command = [str(Path(sys.executable).with_name("polygraphy")), "debug", "reduce", str(model), "-o", str(small)]
    command += ["--no-onnxruntime-shape-inference"]  # onnx's own is used: the other takes minutes on a detector
    command += [*options, "--fail-regex", case.message, "--check", *check("polygraphy_debug.onnx")]
    with (folder / "log").open("w") as log:
        environment = os.environ | {"POLYGRAPHY_USE_TENSORRT_RTX": "1"}
        subprocess.run(command, cwd=folder, env=environment, stdout=log, stderr=log, check=False)
    builds = len(count.read_text())
    if not small.exists():
        return Result(builds, None, "exception")
    again = subprocess.run(check(small), capture_output=True, text=True, check=False)
    if not re.search(case.message, again.stdout + again.stderr):
        return Result(builds, None, "does not fail")
    return Result(builds, count_nodes(small))


def by_trtdoc(model: Path, case: Case, folder: Path) -> Result:
    """It is told neither the stage nor the message, and its count includes the unchanged build."""
    command = [sys.executable, "-m", "trtdoc", "shrink", "--model", str(model), "--out", str(folder)]
    for name, shapes in case.profile.items():
        command += ["--profile", f"{name}={','.join('x'.join(map(str, shape)) for shape in shapes)}"]
    done = subprocess.run([*command, "--no-bundle", "--format", "json"], capture_output=True, text=True, check=False)
    report = json.loads(done.stdout)
    if report["model"] is None or not re.search(case.message, Path(report["log"]).read_text()):
        return Result(report["builds"], None, report["verdict"])
    return Result(report["builds"], count_nodes(Path(report["model"])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path)
    parser.add_argument("out", type=Path, help="A new folder.")
    parser.add_argument("names", nargs="*", help=f"Of {', '.join(CASES | SLOW_CASES)}.")
    arguments = parser.parse_args()
    zoo, out = arguments.zoo.absolute(), arguments.out.absolute()
    cases = {name: (CASES | SLOW_CASES)[name] for name in arguments.names or CASES}
    models = {name: model_of(name, zoo, out / "models") for name in cases}
    theirs = {name: by_polygraphy(models[name], case, out / name / "polygraphy") for name, case in cases.items()}
    print("| model | fails in | nodes | Polygraphy's builds | its nodes | trtdoc's builds | its nodes |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    for name, case in cases.items():
        ours = by_trtdoc(models[name], case, out / name / "trtdoc")
        print(f"| {name} | {case.stage} | {count_nodes(models[name]):,} | {theirs[name]} | {ours} |", flush=True)


if __name__ == "__main__":
    main()
