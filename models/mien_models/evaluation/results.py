"""Everything that one protocol tells of one model version."""

from collections.abc import Iterable
from dataclasses import dataclass

from mien_models.evaluation import runner
from mien_models.evaluation.figures import Figures, TrialResult
from mien_models.evaluation.protocol import Trial
from mien_models.imaging.photo import Photo
from mien_models.matching.index import SubjectIndex
from mien_models.matching.search import Search
from mien_models.pipeline import Pipeline

RANKS = 10
TABLE_2 = (
    ("shape",),
    ("grey",),
    ("profiles",),
    ("shape", "grey"),
    ("shape", "profiles"),
    ("shape", "grey", "profiles"),
)
"""The combinations of cues that Lanitis, Taylor and Cootes compare."""


@dataclass(frozen=True)
class Results:
    enrolled: int
    rejected: int
    """Enrolment photos."""
    readings: list[runner.Reading]
    outcomes: list[TrialResult]
    """At default settings, but for the `RANKS` subjects in each ranking."""
    by_cues: dict[str, Figures]

    @property
    def figures(self) -> Figures:
        return Figures.of(self.outcomes)


def evaluate_model(pipeline: Pipeline, photos: Iterable[tuple[Trial, Photo]]) -> Results:
    every = pipeline.card.cues
    readings = [runner.read(pipeline, trial, photo, every) for trial, photo in photos]
    subjects = runner.enrol(pipeline, readings)
    index = SubjectIndex.of(pipeline.matcher, subjects)
    answers = {
        cues: runner.identify(pipeline, index, readings, Search(cues=cues, top=RANKS))
        for cues in dict.fromkeys([*TABLE_2, *((cue,) for cue in every), every])
    }
    offered = sum(reading.trial.role == "enrol" for reading in readings)
    return Results(
        enrolled=len(subjects),
        rejected=offered - sum(map(len, subjects.values())),
        readings=readings,
        outcomes=runner.identify(pipeline, index, readings, Search(top=RANKS)),
        by_cues={" + ".join(cues): Figures.of(outcomes) for cues, outcomes in answers.items()},
    )
