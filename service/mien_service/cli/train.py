"""`mien train`: a model version from annotated photos."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import click

from mien_service.cli.folders import photos_at, photos_in
from mien_service.cli.local import explained
from mien_service.cli.output import progress_bar
from mien_service.cli.paths import FILE, FOLDER, NEW_FILE


@click.command()
@click.argument("folders", nargs=-1, required=True, type=FOLDER)
@click.option("--kind", type=click.Choice(["flexible", "paper"]), default="flexible")
@click.option("--base", type=FILE, help="The flexible model whose detector a paper model takes.")
@click.option("--output", type=NEW_FILE, help="Default: KIND.npz.")
@click.option("--scheme", default="webmorph", help="webmorph, muct or a scheme file.")
@click.option("--people", default="prefix", help="prefix, folder, or a CSV with image,person.")
@click.option("--backgrounds", type=FOLDER, help="Faceless photos, beside the generated ones.")
@click.option("--seed", type=click.IntRange(min=0), default=0)
@click.option("--effort", type=click.FloatRange(0.01, 4), default=1.0, help="Lower is quicker.")
@click.option("--licence", default="unspecified", help="For the model's card.")
@click.option("--credit", "credits", multiple=True, help="For the model's card; may repeat.")
@click.option("--notes", default="", help="For the model's card.")
def train(
    folders: tuple[Path, ...],
    kind: Literal["flexible", "paper"],
    base: Path | None,
    output: Path | None,
    scheme: str,
    people: str,
    backgrounds: Path | None,
    seed: int,
    effort: float,
    licence: str,
    credits: tuple[str, ...],
    notes: str,
) -> None:
    """Train a flexible or a paper model on annotated photos.

    A photo's points are in a .tem or .pts file beside it, or in MUCT's CSV file. People in
    different FOLDERS are different people. Serve the result with `mien models import`.
    """
    from mien_models.bundle.archive import read_arrays, read_shipped, write_arrays
    from mien_models.bundle.card import REVISION, Card
    from mien_models.bundle.components import pack
    from mien_models.training import paper, trainer
    from mien_models.training.annotations import SchemeFile, read_annotations
    from mien_models.training.context import TrainingContext
    from mien_models.versions.upgrading import upgraded
    from mien_service.cli.pictures import load_picture

    if base and kind != "paper":
        raise click.UsageError("--base goes with --kind paper.")
    output = output or Path(f"{kind}.npz")
    with explained(), progress_bar() as bar:
        file = SchemeFile.read(scheme)
        annotations = [
            replace(annotation, person=f"{number}/{annotation.person}")
            for number, folder in enumerate(folders)
            for annotation in read_annotations(folder, photos_in(folder), file, people)
        ]
        scenes = photos_at([backgrounds]) if backgrounds else []
        task = bar.add_task("", total=(paper if kind == "paper" else trainer).STEPS, completed=-1)
        context = TrainingContext(
            seed, effort, lambda step: bar.update(task, advance=1, description=step)
        )
        card = Card(kind, REVISION, trainer.CUES, licence, credits, notes)
        inputs = context, file.scheme, annotations, scenes, load_picture, card
        if kind == "paper":
            flexible = upgraded(read_arrays(base) if base else read_shipped("flexible"))
            model = paper.train(*inputs, flexible)
        else:
            model = trainer.train(*inputs)
        write_arrays(output, pack(model))
        bar.advance(task)
    count = len({annotation.person for annotation in annotations})
    click.echo(f"Wrote {output}, from {len(annotations)} photos of {count} people.")
