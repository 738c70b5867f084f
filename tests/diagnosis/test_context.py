"""The facts that a log states about its build."""

import pytest

from support import log, report_of


@pytest.mark.parametrize(
    "lines",
    [
        "| NVIDIA-SMI 535.161.07             Driver Version: 535.161.07   CUDA Version: 12.2     |",
        "  Using CUDA 12.2 driver version 535.161.07 with kernel driver version 510.85.02.",
        "CUDA runtime version: 12.2.91\nNvidia driver version: 535.161.07",
    ],
)
def test_cuda_and_the_driver(lines):
    [build] = report_of(lines.encode() + b"\n" + log("trtexec-passed.log")).builds
    assert (build.context["cuda"], build.context["driver"]) == ("12.2", "535.161.07")


@pytest.mark.parametrize("name", ["trtexec-passed.log", "polygraphy-verbose.log.gz"])
def test_the_producers_version(name):
    assert report_of(log(name)).builds[0].context["producer_version"] == "2.11.0"


def test_flags_are_stated_even_where_none_is_set():
    text = log("polygraphy-int8-passed.log")
    assert report_of(text).builds[0].context["flags"] == "INT8"
    assert report_of(text.replace(b"| [INT8]", b"| []")).builds[0].context["flags"] == ""


def test_a_version_without_dots_is_left_to_the_banner():
    text = log("trtexec-passed.log").replace(b"TensorRT version: 8.5.2", b"TensorRT version: 8502")
    assert b"version: 8502" in text and report_of(text).builds[0].tensorrt == "8.5.2"
