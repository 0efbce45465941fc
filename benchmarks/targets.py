"""Figures held against their targets."""

import sys
from pathlib import Path

import click

from mien_models.networks.weights import best_network
from mien_models.pipeline import Pipeline
from mien_models.versions.building import build_hybrid
from mien_models.versions.loading import load_shipped
from mien_models.versions.recipe import HybridRecipe
from mien_service.cli.paths import FILE, FOLDER
from tests.support.api import ok
from tests.support.server import Server, eventually

weights_option = click.option("--weights", type=FOLDER, help="Measure hybrid on these networks.")
embedder_option = click.option("--embedder", type=FILE, help="With this embedder in their place.")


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


def recipe_of(weights: Path, embedder: Path | None) -> HybridRecipe:
    return HybridRecipe(weights, embedder or best_network(weights))


def load_model(weights: Path | None = None, embedder: Path | None = None) -> Pipeline:
    return build_hybrid(recipe_of(weights, embedder)) if weights else load_shipped()


def add_hybrid(server: Server, weights: Path, embedder: Path | None) -> None:
    own = ["--embedder", embedder.resolve()] if embedder else []
    server.run("models", "add", "hybrid", "--weights", weights.resolve(), *own, "--activate")
    eventually(lambda: ok(server.api().get("/readyz"))["model"] == "hybrid-1")
