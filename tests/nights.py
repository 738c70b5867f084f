"""Nights of logs, made from the real ones."""

import io
import tarfile
import zipfile

from support import STAMP, log

PASSED = log("trtexec-passed.log")
WORKSPACE = log("trtexec-workspace-4G.log")
LAYERNORM = log("trtexec-layernorm.log")
ONNX = b"\x08\x08\x12\x07pytorch\x1a\x052.1.0:\x00\x01\x02"
SHORT_PASS = PASSED[: PASSED.index(b"Engine built in")] + PASSED[PASSED.rindex(b"\n&&&& PASSED") :]


def unknown(message):
    return f"{STAMP} [E] [TRT] {message}\n".encode()


def folder(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)
    return path


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files, compression=""):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def states(found):
    return [(cause.id, cause.status, cause.count) for cause in found.causes]


def outcomes(found):
    return {one.path: one.outcome for one in found.logs}
