"""Flexible on London people who did not train it: smiles, and faces that the search misses.

    python -m benchmarks.held_out DATA BACKGROUNDS [--effort 0.3]

Each half of London is tested with a model that was trained on the other half and on Canada. Two
people to a collection enrol their neutral front photo, and come with their smiling one.
"""

from collections import Counter
from pathlib import Path

import click

from benchmarks.calibration_faces import london_groups, training_annotations
from benchmarks.groups import london_trials
from benchmarks.readings import Reader
from benchmarks.strangers import answer
from mien_models.bundle.card import REVISION, Card
from mien_models.evaluation import runner
from mien_models.evaluation.figures import Figures, percent
from mien_models.training import trainer
from mien_models.training.annotations import SchemeFile
from mien_models.training.context import TrainingContext
from mien_service.cli.folders import photos_in
from mien_service.cli.output import print_table
from mien_service.cli.paths import FOLDER
from mien_service.cli.pictures import load_picture


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("backgrounds", type=FOLDER)
@click.option("--effort", default=0.3)
def main(data: Path, backgrounds: Path, effort: float) -> None:
    groups, file = london_groups(data), SchemeFile.read("webmorph")
    everybody = sorted(groups, key=groups.get)
    outcomes, photos, faceless = [], Counter(), Counter()
    for half in (set(everybody[::2]), set(everybody[1::2])):
        others = [each for each in training_annotations(data, file) if each.person not in half]
        card = Card("flexible", REVISION, trainer.CUES, "", (), "")
        context = TrainingContext(effort=effort)
        model = trainer.train(
            context, file.scheme, others, photos_in(backgrounds), load_picture, card
        )
        readings = Reader(data, model).read(london_trials(data, half))
        for reading in readings:
            ethnicity, _ = groups[reading.trial.subject]
            photos[ethnicity] += 1
            faceless[ethnicity] += reading.refusal == "no_face"
        smiles = [r for r in readings if r.trial.image.parent.name == "smiling_front"]
        outcomes += answer(model, runner.enrol(model, readings), smiles, size=2)
    figures = Figures.of(outcomes)
    click.echo(f"Missed when smiling: {percent(figures.missed)}% of {figures.probes}")
    click.echo(f"Strangers named: {percent(figures.strangers_named, 2)}% of {figures.strangers}")
    print_table(["Group", "Photos", "No face"], ([g, n, faceless[g]] for g, n in photos.items()))


if __name__ == "__main__":
    main()
