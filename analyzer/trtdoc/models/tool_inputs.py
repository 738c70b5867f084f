"""The inputs that Polygraphy ran a model on, as trtdoc takes a user's own."""

import base64
import io
import json
from pathlib import Path


def write_as_npz(saved: Path, target: Path) -> None:
    """`saved` is the JSON of `--save-inputs` or `--load-inputs`. Only its first set of inputs is taken."""
    import numpy as np

    feeds = json.loads(saved.read_bytes())[0]
    arrays = {name: np.load(io.BytesIO(base64.b64decode(value["array"]))) for name, value in feeds.items()}
    np.savez(target, **arrays)
