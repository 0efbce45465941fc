"""The three files of dlib's that `hybrid` is made from."""

import bz2
import hashlib
from dataclasses import dataclass
from pathlib import Path

from mien_models.errors import ModelError


@dataclass(frozen=True)
class WeightFile:
    name: str
    size: int
    sha256: str
    """Of the publisher's file, unpacked."""
    variant: str | None = None
    """The hash of other weights for the same layers, which serve as well."""

    def find(self, folder: Path) -> Path | None:
        paths = folder / self.name, folder / f"{self.name}.bz2"
        return next((path for path in paths if path.is_file()), None)

    def read(self, folder: Path) -> bytes:
        """The unpacked file, once its hash is known to be right."""
        path = self.find(folder)
        if path is None:
            raise ModelError(f"{folder} has neither {self.name} nor {self.name}.bz2.")
        try:
            with bz2.open(path) if path.suffix == ".bz2" else path.open("rb") as file:
                data: bytes = file.read(2 * self.size)
        except (OSError, EOFError) as error:
            raise ModelError(f"{path} cannot be read: {error}") from error
        if hashlib.sha256(data).hexdigest() not in (self.sha256, self.variant):
            raise ModelError(
                f"{path} is damaged or another file: its SHA-256 is not {self.sha256}."
            )
        return data


RESNET = WeightFile(
    "dlib_face_recognition_resnet_model_v1.dat",
    22_466_066,
    "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
)
PREDICTOR = WeightFile(
    "shape_predictor_5_face_landmarks.dat",
    9_150_489,
    "c4b1e9804792707d3a405c2c16a80a20269e6675021f64a41d30fffafbc41888",
)
DETECTOR = WeightFile(
    "mmod_human_face_detector.dat",
    729_940,
    "be467b1a76f482693de3b0f6a1ff91d092319be71523d4d4b0628f6a53fcb87a",
    variant="4cb19393e2fbaf2b1609a9319ad5386618c886a6234ec1b971f3e87c85d87fe6",
)
WEIGHTS = (RESNET, PREDICTOR, DETECTOR)


def has_weights(folder: Path) -> bool:
    return all(file.find(folder) for file in WEIGHTS)
