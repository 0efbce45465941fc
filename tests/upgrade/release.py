"""The releases, which `.ci/upgrade` installs, and the model files that each makes."""

import json
import os
import subprocess
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from tests.support.api import ok
from tests.support.faces import photo
from tests.support.networks import TEST_EMBEDDER, pooling_embedder
from tests.support.pictures import ORL_NOSE
from tests.support.server import Server

FIRST, SECOND = RELEASES = "9a0a166", "1e5e36f"
TRAINING_PEOPLE, CALIBRATION_PEOPLE = range(8, 20), range(16, 23)
WEBMORPH_POINTS = 189
USED_POINTS = """
from mien_models.training.annotations import SchemeFile
print([int(point) for point in SchemeFile.read("webmorph").used])
"""


class ReleasedServer(Server):
    def __init__(self, release, folder, **settings):
        super().__init__(folder, **settings)
        self.program = Path(os.environ["MIEN_RELEASE_VENV"]) / release / "bin/mien"
        for name in list(self.environment):  # It runs its own code, and its own compiled kernels.
            if name.startswith(("PYTHONPATH", "NUMBA_")):
                del self.environment[name]


def make_model_files(release, folder, trained=None):
    """An exported file of each kind of version. It trains a model, unless it is given one."""
    dlib = distribution("face_recognition_models").locate_file("face_recognition_models/models")
    versions = {
        "flexible": "flexible-1",
        "trained": "flexible-2",
        "hybrid": "hybrid-1",
        "embedder": "hybrid-2",
    }
    with ReleasedServer(release, folder) as server:
        server.run("models", "import", trained or _train(server))
        server.run("models", "add", "hybrid", "--weights", dlib)
        server.run("models", "add", "hybrid", "--embedder", *_embedder(release, folder))
        for kind, version in versions.items():
            server.run("models", "export", version, f"{kind}.npz")
    return {kind: folder / f"{kind}.npz" for kind in versions}


def _train(server):
    """On photos that the shipped model labels."""
    folder, api = server.folder / "annotated", server.api()
    folder.mkdir()
    script = [server.program.with_name("python"), "-c", USED_POINTS]
    used = json.loads(subprocess.check_output(script, env=server.environment, cwd=server.folder))
    x, y = ORL_NOSE
    for person in TRAINING_PEOPLE:
        for index in range(3):
            found = ok(api.upload("/analyse", image=photo(person, index), nose_x=x, nose_y=y))
            points = np.zeros((WEBMORPH_POINTS, 2))
            points[used] = found["faces"][0]["landmarks"]
            stem = folder / f"{person}_{index}"
            stem.with_suffix(".pgm").write_bytes(photo(person, index))
            np.savetxt(stem.with_suffix(".tem"), points, header=str(len(points)), comments="")
    card = ["--credit", "ORL", "--licence", "Internal use", "--notes", "Our own."]
    server.run("train", folder, "--effort", 0.03, "--output", "own.npz", *card)
    return server.folder / "own.npz"


def _embedder(release, folder):
    """With the published networks if they are at hand, and the release can use them."""
    if release != FIRST and (weights := os.environ.get("MIEN_TEST_WEIGHTS")):
        return Path(weights) / TEST_EMBEDDER, "--weights", weights
    (folder / "own.onnx").write_bytes(pooling_embedder())
    for person in CALIBRATION_PEOPLE:
        (folder / f"people/{person}").mkdir(parents=True)
        for index in range(3):
            (folder / f"people/{person}/{index}.pgm").write_bytes(photo(person, index))
    return folder / "own.onnx", folder / "people"
