"""Giving a version of any kind the liveness check."""

from dataclasses import replace
from pathlib import Path

from mien_models.liveness.check import LivenessCheck
from mien_models.networks.minifasnet import MiniFasNet
from mien_models.networks.rewriting import streamlined
from mien_models.networks.runtime import Network
from mien_models.networks.weights import MINIFASNET_V1SE, MINIFASNET_V2
from mien_models.pipeline import Pipeline
from mien_models.versions.hybrid import annotated, hash_note

CONTEXTS = {MINIFASNET_V2: 2.7, MINIFASNET_V1SE: 4.0}
"""The side of the view that each network was trained on, in face widths."""


def with_liveness(base: Pipeline, folder: Path) -> Pipeline:
    """Raises `ModelError` if the folder lacks one of the graphs."""
    graphs = {file: file.read(folder) for file in CONTEXTS}
    networks = tuple(
        MiniFasNet(Network(streamlined(graph)), CONTEXTS[file]) for file, graph in graphs.items()
    )
    notes = [hash_note(file.name, graph) for file, graph in graphs.items()]
    noted = annotated(base, MINIFASNET_V2.licence, [MINIFASNET_V2.credit], notes)
    return replace(noted, card=replace(noted.card, liveness=True), liveness=LivenessCheck(networks))
