"""Other people's lines, in which everything private has `zq` or is given."""

import pytest

from trtdoc.redaction.public import public_words
from trtdoc.redaction.redactor import Redactor


@pytest.fixture(scope="module")
def public(kb):
    return public_words(kb)


@pytest.fixture
def redact(public):
    def both_readings(*lines):
        redactor = Redactor(public)
        return [redactor.text(line) for line in lines * 2][len(lines) :]

    return both_readings


@pytest.mark.parametrize(
    ("line", "neutral"),
    [
        ("open /home/zqalice/zqfalcon/zqnet.onnx failed", "open /folder1/file1.onnx failed"),
        ("open ~/zqfalcon/zqnet.onnx.", "open ~/folder1/file1.onnx."),
        ("open /media/zqalice/Zq Big Disk/zqnet.onnx now", "open /folder1/file1.onnx now"),
        ("open '/mnt/zq/Zq Final Net.onnx' now", "open '/folder1/file1.onnx' now"),
        (r"open C:\Users\Zq van Zqberg\Zq Models\zqnet.onnx now", r"open C:\folder1\file1.onnx now"),
        (r"open 'C:\\Users\\zqalice\\zqnet.engine'", r"open 'C:\\folder1\\file1.engine'"),
        (r"open \\zqnas\zqshare\zqnet.onnx", r"open \\folder1\file1.onnx"),
        ("open /home/张伟/模型/检测.onnx", "open /folder1/file1.onnx"),
        ("open /home/zqalice/.cache/zq (copy)/zqnet.onnx", "open /folder1/file1.onnx"),
        ("run /work/zq/.venv/bin/zqtool", "run /folder1"),
        ("API_KEY=zqabc DB_PASSWORD=zqdef", "API_KEY=secret1 DB_PASSWORD=secret2"),
        ("zqalice@zq-orin:~/zqfalcon$ trtexec", "user1@host1:~/folder1$ trtexec"),
        ("[zqalice@zqbox zqfalcon]$ trtexec", "[user1@host1 folder1]$ trtexec"),
        ("write to zq.alice@zqcorp.com", "write to user1@host1"),
        ("cannot reach gpu7.zqcorp.internal:8001", "cannot reach host1:8001"),
        ("cannot reach 10.3.0.26 or 192.168.7.41:22", "cannot reach address1 or address2:22"),
        ("from fe80::1ff:fe23:4567 and 00:1b:44:11:3a:b7", "from address1 and address2"),
        ("UUID = GPU-6794f491-ac89-5cef-cdc5-a41123217fbd", "UUID = GPU-address1"),
        ("get https://zq:zqpass@zqhub.io/zqnet?token=zq1.", "get https://url1."),
        ("get https://docs.nvidia.com/x?sig=zq1", "get https://url1"),
        ("get s3://zqbucket/zqnet.onnx", "get s3://url1"),
        ("HF_TOKEN=zqabc PROJECT='zq big' CUDA_VISIBLE_DEVICES=0,1", "HF_TOKEN=secret1 PROJECT=secret2 CUDA_VISIBLE_DEVICES=0,1"),
        ("Authorization: Bearer zqabc", "Authorization: Bearer secret1"),
        ('{"api_key": "zqabc"} --password zqdef', '{"api_key": secret1} --password secret2'),
        ("tlt-model-key=zqabc", "tlt-model-key=secret1"),
        ("node {ForeignNode[zqfirst.../zq/Add_1]}.", "node {ForeignNode[name1...name2]}."),
        ("node {ForeignNode[zq::Mul_3 + (Unnamed Layer* 8) [Shuffle]...zqlast]}", "node {ForeignNode[name1 + (Unnamed Layer* 8) [Shuffle]...name2]}"),
        ("zqhead: broadcast dimensions must be conformable", "name1: broadcast dimensions must be conformable"),
        ("for tensor zqfaces, and layer 'zq big head'", "for tensor name2, and layer 'name1'"),
        ("IShuffleLayer zqflat: reshape changes volume", "IShuffleLayer name1: reshape changes volume"),
        ("no kernel for zqstem + zqhead", "no kernel for name1 + name2"),
        ("for node {ForeignNode[PWN(zq_1)]}.", "for node {ForeignNode[PWN(name1)]}."),
        ("skipping ZqfalconBlock on zqfalcon-edge-box", "skipping name1 on name2"),
        ("rejected sk-zqAbCdEfGhIjKlMnOp and AKIAZQABCDEFGHIJKLMN", "rejected secret1 and secret2"),
        ("--shapes=zqfaces:1x3x8x8", "--shapes=name1:1x3x8x8"),
        ("constant {-0.000638008, -0.00498962, 0.0160065, ...}", "constant {values1}"),
        ('File "/home/zq/env/lib/python3.10/site-packages/tensorrt/__init__.py"', 'File "/folder1/site-packages/tensorrt/__init__.py"'),
        ('File "/opt/zq/site-packages/zqlib/zqrun.py"', 'File "/folder1/file1.py"'),
        ("/home/zq/TensorRT/lib/libnvinfer.so.8.6.1 and libzqwarp.so", "/folder1/libnvinfer.so.8.6.1 and file1.so"),
        ("/home/zq/zqmain.cpp:12:5: error", "/folder1/file1.cpp:12:5: error"),
    ],
)  # fmt: skip
def test_what_is_private_is_replaced(redact, line, neutral):
    assert redact(line) == [neutral]


@pytest.mark.parametrize(
    "line",
    [
        "[12/25/2026-11:41:02] [TRT] [I] TensorRT version: 10.3.0.26",
        "expecting library version 8.6.1.6 got 8.5.2.2, please rebuild.",
        "/usr/src/tensorrt/bin/trtexec --fp16 --memPoolSize=workspace:4G --shapes=input:1x3x224x224",
        "/usr/lib/aarch64-linux-gnu/libnvinfer.so.8: cannot open shared object file",
        "convolution_common.cpp:27: CHECK(nbdims_bias == 4) failed. In compileGraph at /_src/optimizer/codeGenerator.cpp:2012",
        "IBuilder::buildSerializedNetwork: Error Code 4: (Unnamed Layer* 3) [Shuffle] requires bool I/O",
        "AttributeError: 'tensorrt.tensorrt.Builder' object has no attribute 'build_engine'",
        "for Polygraphy, set `POLYGRAPHY_USE_TENSORRT_RTX=1`",
        "2025-03-04T13:08:48 dtype: DataType.FLOAT, for any layer consuming or producing given tensor",
        "See https://docs.nvidia.com/cuda/cuda-installation-guide-linux/index.html",
    ],
)
def test_what_the_diagnosis_rests_on_stays(redact, line):
    assert redact(line) == [line]


def test_a_word_that_one_line_gives_away_is_replaced_in_all(redact):
    lines = redact("asked by zqalice on zqbox, for zqfalcon", "zqalice@zqbox:/srv/zqfalcon/a.onnx")
    assert lines == ["asked by user1 on host1, for name1", "user1@host1:/folder1/file1.onnx"]


@pytest.mark.parametrize("run", ["a-", "/", "lib1", "/a "])
def test_a_very_long_line_is_cut_after_a_whole_word(redact, run):
    (line,) = redact(f"{run * (9000 // len(run))} /home/zqalice/{'zq' * 2000}.onnx")
    assert "zq" not in line and line.endswith(" […]")
