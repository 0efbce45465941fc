"""Figures held against their targets."""

import sys
from pathlib import Path

import click

from mien_models.pipeline import Pipeline
from mien_models.versions.loading import load_pipeline, load_shipped
from mien_service.cli.paths import FOLDER

weights_option = click.option("--weights", type=FOLDER, help="dlib's weights: measure hybrid.")


class Targets:
    """On leaving, it exits with 1 if any was missed."""

    def __init__(self) -> None:
        self.missed: list[str] = []

    def __enter__(self) -> "Targets":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self.missed and error is None:
            sys.exit("Missed:\n  " + "\n  ".join(self.missed))

    def at_most(self, what: str, figure: float, bound: float) -> None:
        if not figure <= bound + 1e-9:
            self.missed.append(f"{what}: {figure:.4g}, above {bound:.4g}")

    def at_least(self, what: str, figure: float, bound: float) -> None:
        if not figure >= bound - 1e-9:
            self.missed.append(f"{what}: {figure:.4g}, below {bound:.4g}")


def load_model(weights: Path | None = None) -> Pipeline:
    if weights is None:
        return load_shipped()
    from mien_models.versions.hybrid import with_dlib

    return load_pipeline(with_dlib(weights))
