"""The peak memory of an analysis, on a model whose weights and activations are each larger than that peak should be.

    python benchmarks/precision/memory.py [--layers N]

The model is residual layers with external weights, and one norm that overflows. The peak includes writing the copy.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import onnx
from score import analysed, apart

WIDTH, ROWS, SPREAD = 2048, 8, 256
"""Each layer has a square weight, and two activations of ROWS x SPREAD x WIDTH."""


def write(folder: Path, layers: int) -> Path:
    steps = [
        f"""m{i} = MatMul(h{i}, w{i})  wide{i} = Mul(m{i}, spread)  cut{i} = Relu(wide{i})
        back{i} = ReduceMean<axes = [1]>(cut{i})  h{i + 1} = Add(h{i}, back{i})"""
        for i in range(layers)
    ]
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["" : 17]> g (float[{ROWS},1,{WIDTH}] h0) => (float[{ROWS},1,{WIDTH}] y) {{
        {" ".join(steps)}  gain = Constant<value_float = 400.0>()  s = Mul(h{layers}, gain)  squares = Mul(s, s)
        mean = ReduceMean<axes = [-1]>(squares)  root = Sqrt(mean)  y = Div(s, root) }}"""
    )
    rng = np.random.default_rng(0)
    spread = rng.standard_normal((SPREAD, 1), np.float32) / 8
    model.graph.initializer.append(onnx.numpy_helper.from_array(spread, "spread"))
    with (folder / "weights.data").open("wb") as file:
        for i in range(layers):
            tensor = model.graph.initializer.add(name=f"w{i}", dims=[WIDTH, WIDTH], data_type=onnx.TensorProto.FLOAT)
            tensor.data_location = onnx.TensorProto.EXTERNAL
            for key, value in (("location", "weights.data"), ("offset", file.tell()), ("length", 4 * WIDTH**2)):
                tensor.external_data.add(key=key, value=str(value))
            file.write((rng.standard_normal((WIDTH, WIDTH), np.float32) / WIDTH**0.5).tobytes())
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--layers", type=int, default=48)
    layers = parser.parse_args().layers
    with tempfile.TemporaryDirectory() as scratch:
        found, _, peak = apart(analysed, write(Path(scratch), layers), {}, Path(scratch) / "copy.onnx")
    print(found.summary)
    weights, activations = (layers * 4 * size >> 20 for size in (WIDTH**2, 2 * ROWS * SPREAD * WIDTH))
    print(f"weights {weights} MB, activations {activations} MB in all, peak {peak} MB")


if __name__ == "__main__":
    main()
