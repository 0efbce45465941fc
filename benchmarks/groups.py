"""False matches by the London set's self-reported groups.

    python -m benchmarks.groups DATA BACKGROUNDS [--weights FOLDER]

It trains two models, each on Canada and half of London, and tests each on the other half. Each
tested person enrols their neutral front photo alone. Every photo of the others in their group
is then verified against it, and their own five other photos too.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks.targets import load_model, weights_option
from mien_models.cues.score_normaliser import ScoreNormaliser
from mien_models.matching.decision import threshold
from mien_models.networks.chips import Occlusion
from mien_models.pipeline import Pipeline
from mien_models.tables import read_table
from mien_models.training import trainer
from mien_models.training.annotations import Annotation, SchemeFile, read_annotations
from mien_models.training.context import TrainingContext
from mien_service.cli.folders import photos_in
from mien_service.cli.output import print_table
from mien_service.cli.paths import FOLDER
from mien_service.cli.pictures import load_picture
from tests.support.pictures import locate

EFFORT = 0.4
RATES = (0.001, 0.01)


def with_networks(model: Pipeline, hybrid: Pipeline, taught: list[Annotation]) -> Pipeline:
    """Hybrid's networks on `model`, with only the taught people as references."""
    cue = hybrid.embedding_cue
    chips = [
        cue.embedder.cut(
            load_picture(a.photo, True), model.shape.scheme.named(a.landmarks), Occlusion.WHOLE
        )
        for a in taught
    ]
    cue = replace(cue, space=ScoreNormaliser.fit(cue.embedder, chips, [a.person for a in taught]))
    return replace(model, card=hybrid.card, embedding_cue=cue, detector=hybrid.detector)


def verifications(model: Pipeline, tested: list[Annotation]) -> list[tuple[str, str, float]]:
    """Who was enrolled, who came, and the score."""
    templates = {}
    for annotation in tested:
        picture = load_picture(annotation.photo, model.encoder.needs_colour)
        if face := locate(model, picture):
            templates[annotation.photo] = annotation.person, model.encode(picture, face)
    matcher = model.matcher
    return [
        (person, visitor, matcher.rank(probe, [matcher.subject([own])], 1)[0].score)
        for photo, (person, own) in templates.items()
        if photo.parent.name == "neutral_front"
        for other, (visitor, probe) in templates.items()
        if other != photo
    ]


@click.command()
@click.argument("data", type=FOLDER)
@click.argument("backgrounds", type=FOLDER)
@weights_option
def main(data: Path, backgrounds: Path, weights: Path | None) -> None:
    file, shipped = SchemeFile.read("webmorph"), load_model()
    london, canada = (
        read_annotations(data / s, photos_in(data / s), file) for s in ("london", "canada")
    )
    rows = read_table(data / "london/london_faces_info.csv", ["face_id", "face_gender", "face_eth"])
    rows.sort(key=lambda row: (row["face_eth"], row["face_gender"]))
    groups = defaultdict(set)
    for row in rows:
        for group in (row["face_eth"], row["face_gender"], "everybody"):
            groups[group].add(row["face_id"])

    trials = defaultdict(list)
    for half in (rows[::2], rows[1::2]):
        left_out = {row["face_id"] for row in half}
        taught = canada + [a for a in london if a.person not in left_out]
        tested = [a for a in london if a.person in left_out]
        context, scenes = TrainingContext(effort=EFFORT), photos_in(backgrounds)
        model = trainer.train(context, file.scheme, taught, scenes, load_picture, shipped.card)
        trials["flexible"] += verifications(model, tested)
        if weights:
            trials["hybrid"] += verifications(
                with_networks(model, load_model(weights), taught), tested
            )

    def row(version: str, group: str) -> list[object]:
        among = [t for t in trials[version] if t[0] in groups[group] and t[1] in groups[group]]
        others = np.array([score for person, visitor, score in among if person != visitor])
        own = np.array([score for person, visitor, score in among if person == visitor])
        false = [int(np.sum(others >= threshold(rate))) for rate in RATES]
        missed = f"{np.sum(own < threshold(RATES[0]))} of {len(own)}"
        return [version, group, len(groups[group]), len(others), *false, missed]

    columns = ["Version", "Group", "People", "Pairs", *(f"False at {r}" for r in RATES), "Missed"]
    print_table(columns, [row(version, group) for version in trials for group in sorted(groups)])


if __name__ == "__main__":
    main()
