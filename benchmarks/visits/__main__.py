"""Visits at a door, against a real server.

    python -m benchmarks.visits DATA --weights FOLDER [--embedder FILE] [--every N] [PART]...

With no PART, all of them are measured.
"""

import tempfile
from pathlib import Path

import click
import cv2

from benchmarks.opencv_recipe import Recipe
from benchmarks.targets import Targets, embedder_option, weights_option
from benchmarks.visits import accuracy, work
from benchmarks.visits.site import Site
from mien_models.networks.weights import SFACE, YUNET
from mien_service.cli.paths import FOLDER
from tests.support.server import Server

COUNTS = {
    "clips": accuracy.clips,
    "replacements": accuracy.replacements,
    "strangers": accuracy.strangers,
    "poor-light": accuracy.poor_light,
    "dark-bursts": accuracy.dark_bursts,
}
PARTS = (*COUNTS, "work")


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@weights_option
@embedder_option
@click.option("--every", default=1, help="Take one in so many of the visits.")
def main(
    data: Path, parts: tuple[str, ...], weights: Path | None, embedder: Path | None, every: int
) -> None:
    if weights is None:
        raise click.UsageError("Give --weights: visits are measured on hybrid.")
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder, Targets() as targets:
        server = Server(folder)
        chosen = ["--embedder", embedder.resolve()] if embedder else []
        server.run("models", "add", "hybrid", "--weights", weights.resolve(), *chosen, "--activate")
        with server:
            (site := Site(server, data, every)).enrol()
            for part in parts or PARTS:
                if part in COUNTS:
                    report_counts(targets, site, part)
                else:
                    peer = Recipe(weights / YUNET.name, embedder or weights / SFACE.name)
                    report_work(targets, site, peer)


def report_counts(targets: Targets, site: Site, part: str) -> None:
    for each in COUNTS[part](site):
        click.echo(f"{each.what}: {each.count} of {each.of}")
        targets.at_least(each.what, each.count / each.of, each.least)
        targets.at_most(each.what, each.count / each.of, each.most)


def report_work(targets: Targets, site: Site, peer: Recipe) -> None:
    for each in work.frames(site, peer):
        click.echo(f"{each.what}: {each.own:.1f} ms, and the peer {each.peer:.1f} ms")
        targets.at_most(each.what, each.own, work.BUDGET)
    checked, unchecked = work.liveness(site)
    click.echo(f"/identify: {checked:.1f} ms with the liveness check, and {unchecked:.1f} without")


if __name__ == "__main__":
    main()
