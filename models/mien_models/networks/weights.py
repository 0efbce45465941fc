"""The published networks that versions are made from."""

import bz2
import hashlib
from dataclasses import dataclass
from pathlib import Path

from mien_models.bundle.kinds import NetworkName
from mien_models.errors import ModelError

HUB = "https://huggingface.co"
ZOO = "https://github.com/opencv/opencv_zoo/raw/main/models"
DLIB = "https://github.com/davisking/dlib-models/raw/fd81b6308a6a73d4ce08859eb2f4b628a21e27a2"
ANTI_SPOOFING = "https://github.com/yakhyo/face-anti-spoofing"


@dataclass(frozen=True)
class WeightFile:
    name: str
    size: int
    sha256: str
    """Of the publisher's file, unpacked."""
    licence: str
    credit: str
    addresses: tuple[str, ...]
    """To be tried in turn. `{}` stands for its name, and one that ends in `.bz2` is packed."""
    variant: str | None = None
    """The hash of another published file for the same layers, which serves as well."""

    def matches(self, data: bytes) -> bool:
        return hashlib.sha256(data).hexdigest() in (self.sha256, self.variant)

    def find(self, folder: Path) -> Path | None:
        paths = folder / self.name, folder / f"{self.name}.bz2"
        return next((path for path in paths if path.is_file()), None)

    def read(self, folder: Path) -> bytes:
        """The unpacked file, once its hash is known to be right."""
        path = self.find(folder)
        if path is None:
            raise ModelError(f"{folder} lacks {self.name}.")
        try:
            with bz2.open(path) if path.suffix == ".bz2" else path.open("rb") as file:
                data: bytes = file.read(2 * self.size)
        except (OSError, EOFError) as error:
            raise ModelError(f"{path} cannot be read: {error}") from error
        if not self.matches(data):
            raise ModelError(
                f"{path} is damaged or another file: its SHA-256 is not {self.sha256}."
            )
        return data


YUNET = WeightFile(
    "face_detection_yunet_2023mar.onnx",
    232_589,
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    "YuNet under MIT",
    "Wu, Peng and Yu, YuNet, from OpenCV Zoo: the face detector",
    (
        f"{HUB}/opencv/face_detection_yunet/resolve/3cc26e7f1014a5ee5d74a42acee58bafc9d0a310/{{}}",
        f"{ZOO}/face_detection_yunet/{{}}",
    ),
)
SFACE = WeightFile(
    "face_recognition_sface_2021dec.onnx",
    38_696_353,
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    "SFace under Apache-2.0",
    "Zhong and others, SFace, from OpenCV Zoo: the embedder",
    (
        f"{HUB}/opencv/face_recognition_sface/resolve/3d7082438a6e4551e840c9b2bb60b71e8da4b524/{{}}",
        f"{ZOO}/face_recognition_sface/{{}}",
    ),
)
AURAFACE = WeightFile(
    "glintr100.onnx",
    260_694_151,
    "a7933ea5330113b01c9b60351d8f4c33003f145d8470ac5f0e52ee2effe25c60",
    "AuraFace under Apache-2.0",
    "fal, AuraFace v1: the embedder",
    (f"{HUB}/fal/AuraFace-v1/resolve/af6d057c9b0ec4071d4c49c80e3539258798b609/{{}}",),
)
_FROM_DLIB = (
    "network weights in the public domain (CC0)",
    "Davis E. King, dlib-models: the face embedder, detector and five-point predictor",
    (f"{DLIB}/{{}}.bz2",),
)
RESNET = WeightFile(
    "dlib_face_recognition_resnet_model_v1.dat",
    22_466_066,
    "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
    *_FROM_DLIB,
)
PREDICTOR = WeightFile(
    "shape_predictor_5_face_landmarks.dat",
    9_150_489,
    "c4b1e9804792707d3a405c2c16a80a20269e6675021f64a41d30fffafbc41888",
    *_FROM_DLIB,
)
DETECTOR = WeightFile(
    "mmod_human_face_detector.dat",
    729_940,
    "be467b1a76f482693de3b0f6a1ff91d092319be71523d4d4b0628f6a53fcb87a",
    *_FROM_DLIB,
    variant="4cb19393e2fbaf2b1609a9319ad5386618c886a6234ec1b971f3e87c85d87fe6",
)
_FROM_MINIVISION = (
    "MiniFASNet under Apache-2.0",
    "Minivision, Silent-Face-Anti-Spoofing, exported to ONNX by yakhyo: the liveness check",
    (
        f"{ANTI_SPOOFING}/raw/c175efef505bc275f7835cc9aa2aecab305ac184/weights/{{}}",
        f"{ANTI_SPOOFING}/releases/download/weights/{{}}",  # It has the variants.
    ),
)
MINIFASNET_V2 = WeightFile(
    "MiniFASNetV2.onnx",
    1_743_561,
    "4eed38f0bde33c9b805942a5f25e42ce1161e2bda545254be622be957727794e",
    *_FROM_MINIVISION,
    variant="b32929adc2d9c34b9486f8c4c7bc97c1b69bc0ea9befefc380e4faae4e463907",
)
MINIFASNET_V1SE = WeightFile(
    "MiniFASNetV1SE.onnx",
    1_742_315,
    "d819a69bac6b9ade2a0f4d9b60b618e1260f7bf3ba1fddff6c5d82131cb1083f",
    *_FROM_MINIVISION,
    variant="ebab7f90c7833fbccd46d3a555410e78d969db5438e169b6524be444862b3676",
)

LIVENESS = MINIFASNET_V2, MINIFASNET_V1SE
"""They go with any kind of version, and one can be made without them."""
NETWORKS: dict[NetworkName, tuple[WeightFile, ...]] = {
    "auraface": (AURAFACE, YUNET),
    "sface": (SFACE, YUNET),
    "dlib": (RESNET, PREDICTOR, DETECTOR),
}
"""The files of each, with the embedder first. The most accurate comes first."""
DEFAULT_NETWORK: NetworkName = "sface"


def best_network(folder: Path) -> NetworkName:
    """The most accurate whose files are all in the folder."""
    for network, files in NETWORKS.items():
        if all(file.find(folder) for file in files):
            return network
    wanted = " and ".join(file.name for file in NETWORKS[DEFAULT_NETWORK])
    raise ModelError(f"{folder} holds no whole set of networks, such as {wanted}.")
