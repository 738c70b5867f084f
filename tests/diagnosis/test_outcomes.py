"""One build's success clears no other's error, a survived error is a warning, and a mention is no use of TensorRT."""

import pytest

from support import NO_IMPLEMENTATION, STAMP, log, report_of

INFO, ERROR = f"{STAMP} [TRT] [I] ", f"{STAMP} [TRT] [E] "
GENERATED = f"{INFO}Engine generation completed in 1.5 seconds.\n"
OPTIMIZING = f"{INFO}Local timing cache in use. Profiling results in this builder pass will not be stored.\n"
LOADED = f"{INFO}Loaded engine size: 26 MiB\n"
OUT_OF_MEMORY = (
    f"{ERROR}2: [virtualMemoryBuffer.cpp::resizePhysical::145] Error Code 2: OutOfMemory (no further information)\n"
)
NO_PROFILE = "[TensorRT] ERROR: Network has dynamic or shape inputs, but no optimization profile has been defined.\n"
OLD_ENGINE = f"{ERROR}1: [stdArchiveReader.cpp::StdArchiveReader::40] Error Code 1: Serialization (Serialization assertion stdVersionRead == serializationVersion failed.Version tag does not match. Note: Current Version: 232, Serialized Engine Version: 205)\n"
EARLY = f"{ERROR}3: [runtime.cpp::~Runtime::401] Error Code 3: API Usage Error (Parameter check failed at: runtime/rt/runtime.cpp::~Runtime::401, condition: mEngineCounter.use_count() == 1. )\n"
AT_EXIT = f"{ERROR}1: [defaultAllocator.cpp::deallocate::42] Error Code 1: Cuda Runtime (invalid argument)\n"
REFUSED = f"{ERROR}IDynamicQuantizeLayer::setOutputType: Error Code 3: API Usage Error (Parameter check failed, condition: (index != 1 || elem(dataType, kVALID_SCALE_TYPES)). A DynamicQuantizeLayer can only output DataType::kFP8 quantized scale on its second output.)\n"
KEY_ERROR = 'Traceback (most recent call last):\n  File "{}", line 3, in f\n    x = d["a"]\nKeyError: \'a\'\n'


def causes(text):
    """The root of each failed build, and the outcome of each other."""
    return [build.roots[0].id if build.roots else build.outcome for build in report_of(text).builds]


@pytest.mark.parametrize(
    "names",
    [
        ("polygraphy-layernorm.log", "polygraphy-workspace.log"),
        ("polygraphy-workspace.log", "polygraphy-float-shape-input.log"),
        ("rtx-sequence-split.log", "rtx-profile-min-gt-max.log"),
        ("rtx-workspace-too-small.log", "rtx-qdq-asymmetric.log"),
        ("rtx-profile-min-gt-max.log", "rtx-minilm-max1024.log"),
        ("python-obey-constraints.log", "polygraphy-int8-passed.log"),
    ],
)
def test_logs_one_after_another_give_what_each_gives_alone(names):
    assert causes(b"".join(map(log, names))) == [cause for name in names for cause in causes(log(name))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (NO_PROFILE + GENERATED, ["no-optimization-profile", "succeeded"]),
        (OPTIMIZING + NO_IMPLEMENTATION + f"{STAMP} [I] Engine built in 2 sec.\n", ["no-implementation", "succeeded"]),
        (NO_IMPLEMENTATION + "&&&& PASSED TensorRT.trtexec # trtexec\n", ["no-implementation", "succeeded"]),
        (OPTIMIZING + OUT_OF_MEMORY + OPTIMIZING + GENERATED, ["gpu-out-of-memory", "succeeded"]),
        (OPTIMIZING + "Killed\n" + OPTIMIZING + GENERATED, ["killed", "succeeded"]),
        (NO_IMPLEMENTATION + "[!] Invalid Engine.\n" + NO_PROFILE, ["no-implementation", "no-optimization-profile"]),
        (KEY_ERROR.format("/site-packages/torch2trt/torch2trt.py") + GENERATED, [None, "succeeded"]),
        (KEY_ERROR.format("fetch.py") + GENERATED, ["succeeded"]),
        (NO_PROFILE + NO_IMPLEMENTATION, ["no-optimization-profile"]),
        (OPTIMIZING + OUT_OF_MEMORY + GENERATED + f"{INFO}Starting Calibration.\n" + OPTIMIZING + GENERATED, ["succeeded"]),
    ],
)  # fmt: skip
def test_builds_part_with_no_banner(text, expected):
    assert causes(text) == expected


@pytest.mark.parametrize(
    ("error", "time", "outcome"),
    [
        (NO_IMPLEMENTATION, "05:31:50", "failed"),
        (NO_IMPLEMENTATION, "06:31:50", "failed"),
        (OUT_OF_MEMORY, "05:31:50", "failed"),
        (OUT_OF_MEMORY, "06:31:50", "succeeded"),  # standard error, captured after standard output
    ],
)
def test_the_order_of_lines_beats_a_clock_that_went_back(error, time, outcome):
    text = OPTIMIZING + GENERATED.replace("06:31:44", "06:40:00") + error.replace("06:31:44", time)
    assert report_of(text).outcome == outcome


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (OPTIMIZING + OUT_OF_MEMORY + GENERATED, "gpu-out-of-memory"),
        (OLD_ENGINE + f"{INFO}Input filename: m.onnx\n" + OPTIMIZING + GENERATED, "version-tag"),
        (LOADED + EARLY + LOADED + "Finished running actual test.\n", "destroyed-too-early"),
        (EARLY + "app-1 exited with code 0\n", "destroyed-too-early"),
        (LOADED + "cat: 0.98\n" + AT_EXIT, "context-gone-at-exit"),
        (REFUSED + GENERATED, "quantized-type-unsupported"),
        ("[TRT] [W] CUDA lazy loading is not enabled.\ncat: 0.98\n" + AT_EXIT, "context-gone-at-exit"),
        ("cat: 0.98\n" * 50 + AT_EXIT, "context-gone-at-exit"),
        (GENERATED + AT_EXIT, "context-gone-at-exit"),
        (LOADED + "ERROR: the model has no labels\nMean inference: 3 ms\n", None),
    ],
)
def test_a_survived_error_is_shown_as_a_warning(text, name):
    [build] = report_of(text).builds
    assert build.outcome != "failed" and (name, "warning") in [(found.id, found.role) for found in build.findings]


@pytest.mark.parametrize(
    "text",
    [
        OUT_OF_MEMORY + "Engine built successfully\nMean inference: 3 ms\n",
        OLD_ENGINE + LOADED + "successfully loaded 'another'\n",
        NO_IMPLEMENTATION + "Finished running actual test.\nJob succeeded\n",
        LOADED + EARLY + LOADED,
        LOADED + EARLY + "Segmentation fault (core dumped)\n",
        AT_EXIT,
        "Mean inference: 3 ms\n" + LOADED + "ERROR: the model has no labels\n",
    ],
)
def test_other_signs_excuse_nothing(text):
    assert report_of(text).outcome == "failed"


@pytest.mark.parametrize(
    "line",
    [
        "INFO:torch_tensorrt.dynamo.conversion._TRTInterpreter:Build TRT engine elapsed time: 0:00:00.8",
        "2026-03-22 17:40:06,732 - mmdeploy - INFO - Finish pipeline mmdeploy.backend.tensorrt.onnx2tensorrt.onnx2tensorrt",
        "0:00:09.1 7 0x55 INFO nvinfer gstnvinfer.cpp:6:gst_nvinfer_logger:<gie> NvDsInferContext[UID 1]: Info from "
        "NvDsInferContextImpl::buildModel() <nvdsinfer_context_impl.cpp:1> [UID = 1]: serialize cuda engine to file: /m.engine successfully",
        "I0318 12:02:39.349821 149 model_lifecycle.cc:838] \"successfully loaded 'detector'\"",
        "INFO:tensorflow:Assets written to: resnet_TFTRT_FP16/assets",
        "Token Throughput (tokens/sec):\t7944.3",
        "&&&& PASSED Default_Harness # ./harness_default",
        "TensorRT engine saved to m.engine",
    ],
)
def test_each_tools_sign_of_success(line):
    assert (report_of(LOADED).outcome, report_of(f"{LOADED}{line}\n").outcome) == ("unknown", "succeeded")


@pytest.mark.parametrize(
    "mention",
    [
        "tensorrt==10.0.1",
        "tensorrt-cu12            10.0.1",
        "tensorrt @ file:///wheels/a.whl",
        "ii  libnvinfer8    8.6.1.6-1+cuda12.0  amd64  TensorRT runtime libraries",
        "Requirement already satisfied: polygraphy in ./env (0.49.0)",
        "Successfully installed numpy-1.26.4 tensorrt-10.0.1",
        "cd /home/me/tensorrt-demo",
        "Namespace(batch=1, use_tensorrt=False)",
        "providers: ['TensorrtExecutionProvider', 'CPUExecutionProvider']",
        "test_tensorrt_is_optional (tests.Imports) ... ok",
        "[ RUN      ] TensorRTTest.Skips",
        "ERROR billing: Error Code 5: Card declined (no funds)",
        '[error] 7#7: *1 open() "/www/tensorrt/model.engine" failed (2: No such file or directory)',
        "NameError: name 'TensorrtRunner' is not defined",
        "UnboundLocalError: local variable 'tensorrt_model' referenced before assignment",
    ],
)
def test_a_mention_does_not_make_a_log_tensorrts(mention):
    report = report_of(f"{mention}\n{KEY_ERROR.format('/home/me/tensorrt-demo/train.py')}")
    assert (report.outcome, report.from_tensorrt) == ("unknown", False)


@pytest.mark.parametrize(
    ("before", "path", "outcome"),
    [
        ("", "/env/lib/python3.10/site-packages/torch_tensorrt/_compile.py", "failed"),
        ("", "/src/TensorRT-LLM/examples/run.py", "failed"),
        ("", "/opt/tensorflow/python/compiler/tensorrt/trt_convert.py", "failed"),
        (OPTIMIZING, "app.py", "failed"),
        (LOADED, "app.py", "unknown"),
        (LOADED, "/site-packages/polygraphy/runner.py", "failed"),
        ("TensorRT is available\n", "app.py", "unknown"),
    ],
)
def test_an_unknown_exception_counts_where_tensorrt_ran(before, path, outcome):
    assert report_of(before + KEY_ERROR.format(path)).outcome == outcome


@pytest.mark.parametrize(
    "line",
    [
        "tests/test_a.py::test_msg[Could not find any implementation for node X] PASSED [ 50%]",
        "PASSED tests/test_a.py::test_msg[[TRT] [E] Error Code 10: Internal Error (Could not find any implementation)]",
        '    raise RuntimeError("Failed to build engine")',
        "3 -> MODEL_DESERIALIZE_FAILED",
    ],
)
def test_a_message_that_is_only_quoted_reports_nothing(line):
    assert report_of(f"{GENERATED}{line}\n").outcome == "succeeded"


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("/ws/TensorRT-YOLO/node.cpp:134:70: error: 'clock' is not a class, namespace, or enumeration", "unknown"),
        ("/ws/TensorRT-YOLO/node.cpp:134:70: error: 'size' was not declared in this scope", "unknown"),
        ("ERROR: tensorflow 2.3.0 has requirement gast==0.3.3, but you'll have gast 0.2.2", "unknown"),
        ("/ws/node.cpp:134:70: error: invalid use of incomplete type 'class nvinfer1::IRuntime'", "failed"),
        ("node.cpp:9:5: error: expected ';' before 'inference'\nmake: *** [Makefile:146: all] Error 2", "unknown"),
        ("ERROR: the engine could not be made", "failed"),
    ],
)
def test_where_tensorrt_was_only_named_an_error_must_be_about_it(line, outcome):
    assert report_of(f"Built target tensorrt_yolo\n{line}\n").outcome == outcome


def test_a_catch_all_exception_counts_after_an_engine_was_loaded():
    assert causes(
        LOADED + "TypeError: (): incompatible function arguments. The following argument types are supported:\n"
    ) == ["overload-not-found"]


def test_a_pasted_warning_vouches_for_no_other_error():
    text = (
        "E0000 cuda_dnn.cc:85] Unable to register cuDNN factory: Attempting to register factory for plugin cuDNN when one has already been registered\n"
        "ERROR: the model is slow on this GPU\n"
    )
    assert report_of(text).outcome == "unknown"


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_a_chinese_console_that_lacks_trtexec(encoding):
    assert causes("'trtexec' 不是内部或外部命令。\r\n".encode(encoding)) == ["trtexec-not-found"]
