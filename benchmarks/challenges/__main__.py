"""python -m benchmarks.challenges DATA [--clones FOLDER] [--door]"""

from itertools import chain
from pathlib import Path

import click

from benchmarks.challenges import alone, door
from benchmarks.challenges.footage import filmed, london, muct, nuaa_prints
from benchmarks.targets import Targets, embedder_option, load_model, weights_option
from mien_service.cli.paths import FOLDER
from tests.support.webcam import Webcam


@click.command()
@click.argument("data", type=FOLDER)
@click.option("--clones", type=FOLDER, help="Those of screens.csv, each as OWNER/NAME.")
@click.option("--set-aside", is_flag=True, help="Only the clones that set no constant.")
@click.option("--challenges", default=1000, help="For each run of a picture or a film.")
@click.option("--every", default=1, help="Take one person and one print in so many.")
@click.option("--door", "at_door", is_flag=True, help="Through a door's key on /watch.")
@weights_option
@embedder_option
def main(
    data: Path,
    clones: Path | None,
    set_aside: bool,
    challenges: int,
    every: int,
    at_door: bool,
    weights: Path | None,
    embedder: Path | None,
) -> None:
    """Measure who passes a challenge, and how soon."""
    camera = Webcam(load_model() if at_door else load_model(weights, embedder))
    sitters = [] if set_aside else [*london(data)[::every], *muct(data)[::every]]
    captures = chain(
        [] if set_aside else nuaa_prints(data, every),
        filmed(data, clones, set_aside) if clones else [],
    )
    with Targets() as targets:
        if at_door:
            door.measure(camera, sitters, captures, weights, embedder, targets)
        else:
            alone.measure(camera, sitters, captures, challenges, targets)


if __name__ == "__main__":
    main()
