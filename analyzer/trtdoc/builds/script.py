"""A build as a short Python script. `confirm` runs the very script that it leaves for the user."""

import os
from dataclasses import replace

from trtdoc.builds.facts import Facts
from trtdoc.builds.python_api import PythonLines
from trtdoc.builds.settings import Settings
from trtdoc.vocabulary import FEATURES

PARSE_FAILED = 3
"""The script's exit code where the parser refuses the model."""

# These are said where the logger and the network are made, or mean nothing to the builder.
_NOT_CONFIG = {"verbose", "strongly_typed", "explicit_batch", "cuda_graph"}

# Fields of the settings, each with the row of the table that says whether a release has it.
_VALUED = {
    **{name: name for name in ("precision_constraints", "layer_precisions", "optimization_level")},
    **{name: name for name in ("calibration_cache", "plugins", "plugin_instance_norm")},
    "layer_output_types": "layer_precisions",
}

_PARSE = f"""\
if not parser.parse_from_file({{model!r}}):
    for index in range(parser.num_errors):
        logger.log(trt.Logger.ERROR, str(parser.get_error(index)))
    sys.exit({PARSE_FAILED})
config = builder.create_builder_config()"""

_PROFILE = """\
profile = builder.create_optimization_profile()
inputs = [network.get_input(index) for index in range(network.num_inputs)]
for name, shapes in {profile!r}.items():
    if any(tensor.name == name and tensor.is_shape_tensor for tensor in inputs):
        profile.set_shape_input(name, *shapes)
    else:
        profile.set_shape(name, *shapes)
config.add_optimization_profile(profile)"""

# The warning is trtexec's own, which the diagnosis of a later failure looks for.
_TOOL_PROFILE = """\
# As in the logged tool, an input without a range gets 1 for each open dimension.
ranges = {profile!r}
profile = builder.create_optimization_profile()
inputs = [network.get_input(index) for index in range(network.num_inputs)]
inputs = [tensor for tensor in inputs if tensor.is_shape_tensor or -1 in tuple(tensor.shape) or tensor.name in ranges]
for tensor in inputs:
    patterns = [name for name in ranges if "*" in name and fnmatch.fnmatchcase(tensor.name, name)]
    shapes = ranges.get(tensor.name) or (ranges[patterns[0]] if patterns else None)
    if shapes is None:
        sizes = list(tensor.shape)
        ones = [1] * (sizes[0] if sizes else 1) if tensor.is_shape_tensor else [max(size, 1) for size in sizes]
        shapes = [ones] * 3
        logger.log(
            trt.Logger.WARNING,
            "Dynamic dimensions required for input: " + tensor.name + ", but no shapes were provided. "
            "Automatically overriding shape to: " + "x".join(map(str, ones)),
        )
    (profile.set_shape_input if tensor.is_shape_tensor else profile.set_shape)(tensor.name, *shapes)
if inputs:
    config.add_optimization_profile(profile)"""

_OUTPUT_TYPES = """\
output_types = {{{types}}}
for layer in (network.get_layer(index) for index in range(network.num_layers)):
    patterns = [name for name in output_types if "*" in name and fnmatch.fnmatchcase(layer.name, name)]
    types = output_types.get(layer.name) or (output_types[patterns[0]] if patterns else [])
    for index in range(layer.num_outputs if types else 0):
        # As in trtexec, a pattern passes over shapes, indices and conditions.
        if layer.name in output_types or layer.get_output(index).dtype in (trt.float32, trt.float16):
            layer.set_output_type(index, types[min(index, len(types) - 1)])"""

_LAYERS = """\
precisions = {{{precisions}}}
for layer in (network.get_layer(index) for index in range(network.num_layers)):
    if layer.name in precisions:
        layer.precision = precisions[layer.name]
        continue
    # As in trtexec, a pattern passes over constants and the layers that compute shapes or indices.
    tensors = [layer.get_output(index) for index in range(layer.num_outputs)]
    if layer.type != trt.LayerType.CONSTANT and all(t.dtype in (trt.float32, trt.float16) for t in tensors):
        for pattern in sorted(precisions, key=len):
            if "*" in pattern and fnmatch.fnmatchcase(layer.name, pattern):
                layer.precision = precisions[pattern]"""

_RANGES = """\
# With no calibration, ranges are placeholders, as in trtexec: good for building and timing, not for accuracy.
layers = [network.get_layer(index) for index in range(network.num_layers)]
if not any(layer.type in (trt.LayerType.QUANTIZE, trt.LayerType.DEQUANTIZE) for layer in layers):
    tensors = [network.get_input(index) for index in range(network.num_inputs)]
    for tensor in tensors + [layer.get_output(index) for layer in layers for index in range(layer.num_outputs)]:
        tensor.set_dynamic_range(-4.0, 4.0)"""

_CALIBRATOR = """\
class CachedCalibrator(trt.IInt8EntropyCalibrator2):
    def get_batch_size(self):
        return 1

    def get_batch(self, names):
        return None

    def read_calibration_cache(self):
        return Path({cache!r}).read_bytes()

    def write_calibration_cache(self, cache):
        pass


config.int8_calibrator = calibrator = CachedCalibrator()"""

_BUILD = """\
engine = builder.build_serialized_network(network, config)
if engine is None:
    sys.exit(1)
Path(sys.argv[1] if len(sys.argv) > 1 else "model.engine").write_bytes(engine)
"""


def supported(settings: Settings, facts: Facts) -> tuple[Settings, list[str]]:
    """The settings that this release's Python API has, and the names of those that it lacks."""

    def has(name: str) -> bool:
        return bool(facts.rows(name, "python", "python_off"))

    kept, default = replace(settings), Settings()
    lacking: list[str] = [name for name in FEATURES if name in settings.features - _NOT_CONFIG and not has(name)]
    for name, setting in _VALUED.items():
        if getattr(settings, name) != getattr(default, name) and not has(setting):
            setattr(kept, name, getattr(default, name))
            lacking.append(name)
    for name in ("tactic_sources", "preview"):
        switches = getattr(settings, name)
        setattr(kept, name, {value: on for value, on in switches.items() if value in facts.values(name)})
        lacking += [value for value, on in switches.items() if on and value not in facts.values(name)]
    kept.features = settings.features - {*lacking, "io_formats", "implicit_batch"}
    kept.other_options = []
    return kept, lacking + sorted(settings.features & {"io_formats"}) + settings.other_options


def with_fp16_as_asked(settings: Settings, facts: Facts) -> Settings:
    """The supported settings, and FP16 even where its flag is gone: a mixed-precision model mends that failure."""
    kept = supported(settings, facts)[0]
    return replace(kept, features=kept.features | settings.features & {"fp16"})


def build_script(settings: Settings, module: str, facts: Facts, *, insist_on_fp16: bool = False) -> str:
    """Settings that the release lacks are left out. To insist on FP16 there makes the script fail, as a user's does."""
    settings, lacking = supported(settings, facts)
    wanted = {"STRONGLY_TYPED": "strongly_typed" in settings.features and facts.rows("strongly_typed", "python")}
    wanted["EXPLICIT_BATCH"] = facts.rows("explicit_batch", "python")
    flags = " | ".join(f"1 << int(trt.NetworkDefinitionCreationFlag.{name})" for name, on in wanted.items() if on)
    has_patterns = bool(settings.layer_precisions or settings.layer_output_types or settings.fills_open_sizes)
    # The user names a library again to allow it, perhaps by another path than the log's.
    dynamic = {os.path.basename(path) for path in settings.dynamic_plugins}
    static = [path for path in settings.plugins if os.path.basename(path) not in dynamic]
    imports = ["ctypes"] * bool(static) + ["fnmatch"] * has_patterns + ["sys"]
    lines = [
        '"""Builds the engine with TensorRT alone. Give the path to write it to as the argument."""',
        "",
        *(f"import {name}" for name in imports),
        "from pathlib import Path",
        "",
        f"import {module} as trt",
        "",
        f"logger = trt.Logger(trt.Logger.{'VERBOSE' if 'verbose' in settings.features else 'INFO'})",
        'logger.log(trt.Logger.INFO, "TensorRT version: " + trt.__version__)',
        *(f"ctypes.CDLL({path!r}, mode=ctypes.RTLD_GLOBAL)" for path in static),
        'trt.init_libnvinfer_plugins(logger, "")',
        "builder = trt.Builder(logger)",
        *(f"builder.get_plugin_registry().load_library({path!r})" for path in settings.plugins if path not in static),
        f"network = builder.create_network({flags or 0})",
        "parser = trt.OnnxParser(network, logger)",
        *_parser_flags(settings, facts),
        _PARSE.format(model=os.path.abspath(settings.model or "")),
        *(row["python"] for row in facts.all_rows("fp16") if insist_on_fp16 and "fp16" in lacking),
        *_configuration(settings, facts),
        _BUILD,
    ]
    return "\n".join(lines)


def _parser_flags(settings: Settings, facts: Facts) -> list[str]:
    if settings.plugin_instance_norm:
        return [PythonLines(facts).on("plugin_instance_norm")]
    # trtexec keeps the plugin out of an engine that must run elsewhere. From 10.0 the parser does so by default.
    portable = settings.features & {"version_compatible", "hardware_compatible"}
    if portable and settings.tool == "trtexec" and facts.version.within("8.6.1-9.3"):
        return ["parser.set_flag(trt.OnnxParserFlag.NATIVE_INSTANCENORM)"]
    return []


def _as_on_dla(settings: Settings, facts: Facts) -> Settings:
    """With what trtexec adds to a build for the DLA."""
    if settings.tool != "trtexec" or "dla" not in settings.features:
        return settings
    added = ["fp16"] * ("int8" not in settings.features) + ["direct_io"] * ("gpu_fallback" not in settings.features)
    constraints = "prefer" if settings.precision_constraints == "none" else settings.precision_constraints
    return supported(
        replace(settings, features={*settings.features, *added}, precision_constraints=constraints), facts
    )[0]


def _output_types(settings: Settings, facts: Facts) -> list[str]:
    known = facts.values("layer_precisions")
    items = []
    for name, text in settings.layer_output_types.items():
        kinds = [facts.value_name("layer_precisions", kind) for kind in text.split("+")]
        if all(kind in known for kind in kinds):
            items.append(f"{name!r}: [{', '.join(f'trt.{kind}' for kind in kinds)}]")
    return [_OUTPUT_TYPES.format(types=", ".join(items))] if items else []


def _configuration(settings: Settings, facts: Facts) -> list[str]:
    settings = _as_on_dla(settings, facts)
    features = settings.features & set(FEATURES) - _NOT_CONFIG
    plain = replace(settings, features=features, profile={}, layer_precisions={}, plugins=[])
    lines = PythonLines(facts).write(Settings(features={"tf32"}), plain)
    if "dla" in features and settings.dla_core is not None:
        lines.append(f"config.DLA_core = {settings.dla_core}")
    if settings.profile or settings.fills_open_sizes:
        lines.append((_TOOL_PROFILE if settings.fills_open_sizes else _PROFILE).format(profile=settings.profile))
    types = facts.values("layer_precisions")
    named = {name: facts.value_name("layer_precisions", kind) for name, kind in settings.layer_precisions.items()}
    if items := [f"{name!r}: trt.{kind}" for name, kind in named.items() if kind in types]:
        lines.append(_LAYERS.format(precisions=", ".join(items)))
    lines += _output_types(settings, facts)
    if settings.timing_cache and os.path.isfile(settings.timing_cache):
        lines.append(
            f"cache = config.create_timing_cache(Path({os.path.abspath(settings.timing_cache)!r}).read_bytes())"
        )
        lines.append("config.set_timing_cache(cache, False)")
    if "int8" in features and settings.calibration_cache and os.path.isfile(settings.calibration_cache):
        lines.append(_CALIBRATOR.format(cache=os.path.abspath(settings.calibration_cache)))
    elif "int8" in features and settings.tool != "python":
        lines.append(_RANGES)
    return lines
