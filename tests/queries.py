"""Words that people type, each with an entry that must be among the first three."""

QUERIES = {
    "int64 wieghts": "int64-weights-cast",
    "magik tag": "magic-tag",
    "dla fallbak": "dla-gpu-fallback",
    "oom": "gpu-out-of-memory",
    "segfault": "segmentation-fault",
    "seg fault": "segmentation-fault",
    "segmantashun falt": "segmentation-fault",
    "version mismatch": "version-tag",
    "cuda error 35": "driver-too-old",
    "could not find any implementation": "no-implementation",
    "pluginnotfound": "plugin-not-found",
    "timingcache": "timing-cache-rejected",
    "dinamicshapes": "no-optimization-profile",
    "optimisation profile": "no-optimization-profile",
    "work space too small": "workspace-too-small",
    "HardSwish not supported": "plugin-not-found",
    "gtx 1080": "unsupported-gpu",
    "why does fp16 give nans": "outputs-not-finite",
    "libnvinfer.so.8": "tensorrt-library-missing",
    "einsum-equation": "einsum-equation",
}
