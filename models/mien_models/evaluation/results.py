"""Everything that one protocol tells of one model."""

from collections.abc import Iterable
from dataclasses import dataclass

from mien_models.evaluation import paper, served
from mien_models.evaluation.figures import Figures, Outcome
from mien_models.evaluation.protocol import Trial
from mien_models.imaging.picture import Picture
from mien_models.pipeline import Pipeline


@dataclass(frozen=True)
class Results:
    enrolled: int
    rejected: int
    """Enrolment photos."""
    readings: list[served.Reading]
    outcomes: list[Outcome]
    """At default settings."""
    by_cues: dict[str, Figures]
    paper: dict[str, Figures]
    """Table 2, by the paper's own method."""

    @property
    def figures(self) -> Figures:
        return Figures.of(self.outcomes)


def evaluate_model(model: Pipeline, photos: Iterable[tuple[Trial, Picture]]) -> Results:
    readings, appearances = [], []
    for trial, picture in photos:
        readings.append(served.read(model, trial, picture))
        if trial.role != "stranger":
            appearances.append(paper.describe(model, trial, picture))
    gallery, rejected = served.enrol(model.matcher, readings)
    others = [(cue,) for cue in model.card.cues if (cue,) not in paper.COMBINATIONS]
    answers = {
        cues: served.identify(model.matcher, gallery, readings, cues)
        for cues in dict.fromkeys([*paper.COMBINATIONS, *others, model.card.cues])
    }
    return Results(
        enrolled=len(gallery),
        rejected=rejected,
        readings=readings,
        outcomes=answers[model.card.cues],
        by_cues={" + ".join(cues): Figures.of(outcomes) for cues, outcomes in answers.items()},
        paper={
            " + ".join(cues): Figures.of(paper.classify(appearances, cues))
            for cues in paper.COMBINATIONS
        },
    )
