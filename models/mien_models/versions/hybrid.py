"""Making a `hybrid` version: the shipped model, with pretrained networks added."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

import cv2
import numpy as np

from mien_models.appearance.coding import Code
from mien_models.appearance.shape_free import outline_mask
from mien_models.arrays import Array, Arrays, Points
from mien_models.bundle.archive import SHIPPED, read_arrays
from mien_models.bundle.components import pack, unpack
from mien_models.cues.embedding import KEY_BITS, EmbeddingCue
from mien_models.cues.encoder import CueEncoder
from mien_models.cues.score_normaliser import ScoreNormaliser, contrast
from mien_models.detection.detections import FaceQuery
from mien_models.detection.fallback import FallbackDetector
from mien_models.detection.mmod import Mmod
from mien_models.detection.spring.detector import SpringDetector
from mien_models.errors import ModelError
from mien_models.imaging.picture import Picture
from mien_models.matching.calibration import ANY_EMBEDDER, DLIB, Calibration
from mien_models.matching.fusion import FusionMatcher
from mien_models.networks.chips import ARCFACE_CHIP, DLIB_CHIP, Occlusion
from mien_models.networks.dlib.five_points import FivePoints
from mien_models.networks.dlib.graphs import write_detector, write_resnet
from mien_models.networks.dlib.layers import read_detector, read_resnet
from mien_models.networks.dlib.quantising import build_network
from mien_models.networks.embedder import Embedder, Feed
from mien_models.networks.runtime import Network
from mien_models.networks.weights import DETECTOR, PREDICTOR, RESNET, WEIGHTS
from mien_models.pipeline import Pipeline
from mien_models.versions.loading import load_shipped

DLIB_SPACE = SHIPPED / "embedding.npz"
DLIB_SAY, DLIB_SEPARATION = 4.0, 5.3
"""Another embedder gets more or less say, as it separates people better or worse."""
DRAWN_FACES = 24
MAX_PHOTOS = 600


def with_dlib(folder: Path) -> Arrays:
    """From the folder that holds dlib's three files, packed or not."""
    files = {file: file.read(folder) for file in WEIGHTS}
    model = load_shipped()
    drawn = list(_drawn_faces(model))
    resnet = read_resnet(files[RESNET])
    chips = [DLIB_CHIP.cut(picture, DLIB_CHIP.pose(points)) for picture, points in drawn]
    embedder = Embedder(
        build_network(write_resnet, resnet, chips),
        DLIB_CHIP,
        predictor=FivePoints.read(files[PREDICTOR]),
    )
    space = unpack(ScoreNormaliser, read_arrays(DLIB_SPACE))
    scenes = [np.ascontiguousarray(picture.pixels[::2, ::2]) for picture, _ in drawn]
    mmod = Mmod(build_network(write_detector, read_detector(files[DETECTOR]), scenes))
    assert isinstance(model.detector, SpringDetector) and embedder.predictor
    return _extended(
        replace(model, detector=FallbackDetector(model.detector, mmod, embedder.predictor)),
        EmbeddingCue(embedder, space, DLIB_SAY, _planes(space)),
        DLIB,
        licence="network weights in the public domain (CC0)",
        credit="Davis E. King, dlib-models: the face embedder, detector and five-point predictor",
        files={file.name: data for file, data in files.items()},
    )


def with_embedder(graph: bytes, photos: Iterable[tuple[str, Picture]]) -> Arrays:
    """From an ONNX embedder of 112x112 faces, and photos with who each shows to calibrate it."""
    network = Network(graph)
    embedders = [Embedder(network, ARCFACE_CHIP, feed) for feed in _feeds(network)]
    model = load_shipped()
    chips, names = [], []
    for name, picture in islice(photos, MAX_PHOTOS):
        for face in model.find(picture, FaceQuery())[:1]:
            chips.append(embedders[0].cut(picture, face.points, Occlusion.WHOLE))
            names.append(name)
    embedder = max(embedders, key=lambda candidate: contrast(candidate, chips, names))
    space = ScoreNormaliser.fit(embedder, chips, names)
    say = DLIB_SAY * float(np.clip(space.separation / DLIB_SEPARATION, 0.2, 1.5)) ** 2
    return _extended(
        model,
        EmbeddingCue(embedder, space, say, _planes(space)),
        ANY_EMBEDDER,
        licence="the embedder under its publisher's terms",
        credit=f"An embedder of the operator's, calibrated on {len(set(names))} people",
        files={"embedder": graph},
    )


def _extended(
    model: Pipeline,
    cue: EmbeddingCue,
    calibration: Calibration,
    licence: str,
    credit: str,
    files: dict[str, bytes],
) -> Arrays:
    hashes = [f"{name}: SHA-256 {hashlib.sha256(data).hexdigest()}" for name, data in files.items()]
    card = replace(
        model.card,
        kind="hybrid",
        cues=(*model.card.cues, cue.name),
        licence=f"{model.card.licence}; {licence}",
        credits=(*model.card.credits, credit),
        notes="\n".join([model.card.notes, *hashes]).strip(),
    )
    return pack(assemble_hybrid(replace(model, card=card), cue, calibration))


def assemble_hybrid(model: Pipeline, cue: EmbeddingCue, calibration: Calibration) -> Pipeline:
    assert isinstance(model.matcher, FusionMatcher)
    encoder = CueEncoder((*model.matcher.encoder.cues, cue))
    matcher = replace(
        model.matcher,
        encoder=encoder,
        cue_calibrations={cue.name: calibration},
        hash_bits={"grey": 512, cue.name: KEY_BITS},
        shortlist=128,
    )
    return replace(model, encoder=encoder, matcher=matcher)


def _planes(space: ScoreNormaliser) -> Array:
    """As nearly at right angles as their number allows, so that each bit tells something new."""
    size = len(space.centre)
    square = np.random.default_rng(0).normal(size=(max(size, KEY_BITS),) * 2)
    planes = np.linalg.qr(square).Q[:size, :KEY_BITS]
    return np.asarray(np.rint(127 * planes / np.abs(planes).max()), np.int8)


def _feeds(network: Network) -> Sequence[Feed]:
    """The ways to feed a graph that its input's shape allows. Nothing in a file says which."""
    shape, side = network.session.input_shape, ARCFACE_CHIP.side
    for planar, wanted in ((True, (1, 3, side, side)), (False, (1, side, side, 3))):
        if len(shape) == 4 and all(
            size == right or not isinstance(size, int)
            for size, right in zip(shape, wanted, strict=True)
        ):
            return [Feed(*choice, planar) for choice in product((True, False), (False, True))]
    raise ModelError(f"The embedder must take one colour image of {side}x{side}, not {shape}.")


def _drawn_faces(model: Pipeline) -> Iterator[tuple[Picture, dict[str, Points]]]:
    """Tinted faces on mottled ground, with their named points. They stand in for photos."""
    rng, coder = np.random.default_rng(0), model.coder
    usual = coder.deviations
    for _ in range(DRAWN_FACES):
        code = Code(rng.normal(0, 0.5 * usual.shape), rng.normal(0, usual.grey))
        grey, outline = coder.draw(code)[..., None], coder.outline(code.shape)
        face = (grey - 128.0) * rng.uniform(0.7, 1.8) + rng.normal((150, 115, 100), 15)
        ground = cv2.resize(rng.uniform(0, 255, (8, 8, 3)), grey.shape[:2])
        pixels = np.where(outline_mask(outline, len(grey))[..., None] == 255, face, ground)
        yield Picture(np.clip(pixels, 0, 255).astype(np.uint8)), model.shape.scheme.named(outline)
