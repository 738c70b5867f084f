"""engine.py JOB: lists a model's shape inputs and layers, or runs an engine. The answer replaces the file JOB."""

from __future__ import annotations

import ctypes
import importlib
import json
import sys
from pathlib import Path
from typing import Any

_TYPES = {
    "FLOAT": "float32", "HALF": "float16", "INT8": "int8", "INT32": "int32", "INT64": "int64", "BOOL": "bool",
    "UINT8": "uint8",
}  # fmt: skip


def shape_inputs(trt: Any, logger: Any, job: dict[str, Any]) -> dict[str, Any]:
    """With the parsed layers too, if the job asks for them."""
    builder = trt.Builder(logger)
    explicit = getattr(trt.NetworkDefinitionCreationFlag, "EXPLICIT_BATCH", None)
    network = builder.create_network(0 if explicit is None else 1 << int(explicit))
    parser = trt.OnnxParser(network, logger)
    if not parser.parse_from_file(job["model"]):
        return {"names": [], "layers": []}
    inputs = [network.get_input(index) for index in range(network.num_inputs)]
    layers = [_layer(network.get_layer(index)) for index in range(network.num_layers if job.get("layers") else 0)]
    return {"names": [tensor.name for tensor in inputs if tensor.is_shape_tensor], "layers": layers}


def _layer(layer: Any) -> dict[str, Any]:
    inputs = [layer.get_input(index) for index in range(layer.num_inputs)]
    outputs = [layer.get_output(index) for index in range(layer.num_outputs)]
    return {
        "name": layer.name,
        "kind": layer.type.name,
        "inputs": [tensor.name for tensor in inputs if tensor is not None],
        "outputs": [tensor.name for tensor in outputs],
        "floats": [tensor.dtype.name in ("FLOAT", "HALF") and not tensor.is_shape_tensor for tensor in outputs],
    }


def infer(trt: Any, logger: Any, job: dict[str, Any]) -> dict[str, Any]:
    """`skipped` says why this machine cannot run the engine. An engine that fails as it runs raises."""
    import arrays
    import libcuda

    driver = libcuda.Driver()
    stream = driver.open_stream()
    runtime = trt.Runtime(logger)
    if hasattr(runtime, "engine_host_code_allowed"):
        runtime.engine_host_code_allowed = True  # the engine was built here a moment ago
    engine = runtime.deserialize_cuda_engine(Path(job["engine"]).read_bytes())
    if engine is None or engine.create_execution_context() is None:
        return {"skipped": f"TensorRT {trt.__version__} cannot load it on this GPU"}
    names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
    for name in names:
        if engine.get_tensor_dtype(name).name not in _TYPES or engine.get_tensor_format(name).name != "LINEAR":
            return {"skipped": f"{name} has a type or layout that numpy cannot hold"}
    for feeds, outputs in job["trials"]:
        # Each run has a context of its own, so that no size that depended on the data is left from the last.
        arrays.save(outputs, _Run(trt, driver, engine).outputs(names, arrays.load(feeds), stream))
    return {"skipped": None}


class _Run:
    """One inference, and the memory that it holds."""

    def __init__(self, trt: Any, driver: Any, engine: Any) -> None:
        self.trt, self.driver, self.engine, self.context = trt, driver, engine, engine.create_execution_context()
        self.host: dict[str, Any] = {}
        self.device: dict[str, int] = {}
        self.shapes: dict[str, tuple[int, ...]] = {}

    def outputs(self, names: list[str], feeds: dict[str, Any], stream: int) -> dict[str, Any]:
        import numpy as np

        outputs = [name for name in names if self.engine.get_tensor_mode(name) == self.trt.TensorIOMode.OUTPUT]
        for name in names:
            if name not in outputs:
                # TensorRT 8 holds a model's INT64 inputs as INT32.
                array = np.array(feeds[name], dtype=self._dtype(name), order="C")
                dynamic = -1 in tuple(self.engine.get_tensor_shape(name))
                if dynamic and not self.context.set_input_shape(name, array.shape):
                    raise RuntimeError(f"the engine refuses the shape {array.shape} for {name}")
                self._bind(name, array)
                if name in self.device:
                    self.driver.upload(self.device[name], array)
        allocator = self._allocator()
        for name in outputs:
            shape = tuple(self.context.get_tensor_shape(name))
            if -1 in shape:
                self.context.set_output_allocator(name, allocator)
                self.context.set_tensor_address(name, 0)
            else:
                self._bind(name, np.zeros(shape, self._dtype(name)))
        if not self.context.execute_async_v3(stream):
            raise RuntimeError("the engine did not run")
        self.driver.wait()
        for name in outputs:
            if name not in self.host:
                self.host[name] = np.zeros(self.shapes[name], self._dtype(name))
            if name in self.device:
                self.driver.download(self.host[name], self.device[name])
        for address in self.device.values():
            self.driver.free(address)
        # The allocator keeps this run alive, and TensorRT 8.5 gives a profile to one context at a time.
        self.context = None
        return {name: self.host[name] for name in outputs}

    def _dtype(self, name: str) -> str:
        return _TYPES[self.engine.get_tensor_dtype(name).name]

    def _bind(self, name: str, array: Any) -> None:
        self.host[name] = array
        on_host = self.engine.get_tensor_location(name) == self.trt.TensorLocation.HOST
        is_input = self.engine.get_tensor_mode(name) == self.trt.TensorIOMode.INPUT
        if on_host or (is_input and self.engine.is_shape_inference_io(name)):
            self.context.set_tensor_address(name, array.ctypes.data)
        else:
            self.device[name] = self.driver.allocate(array.nbytes)
            self.context.set_tensor_address(name, self.device[name])

    def _allocator(self) -> Any:
        """For outputs whose size only the run can tell."""
        run = self
        base: Any = self.trt.IOutputAllocator

        class Allocator(base):
            def reallocate_output(self, name: str, memory: int, size: int, *_: int) -> int:
                run.device[name] = run.driver.allocate(size)
                return run.device[name]

            reallocate_output_async = reallocate_output

            def notify_shape(self, name: str, shape: Any) -> None:
                run.shapes[name] = tuple(shape)

        return Allocator()


def main(path: str) -> None:
    job = json.loads(Path(path).read_text(encoding="utf-8"))
    trt = importlib.import_module(job["module"])
    logger = trt.Logger(trt.Logger.WARNING)
    for plugin in job["plugins"]:
        ctypes.CDLL(plugin, mode=ctypes.RTLD_GLOBAL)
    trt.init_libnvinfer_plugins(logger, "")
    answer = (infer if "engine" in job else shape_inputs)(trt, logger, job)
    Path(path).write_text(json.dumps({"answer": answer}), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
