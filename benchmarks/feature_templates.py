"""The eye and mouth templates on MUCT, started from the shipped model's own fit.

python -m benchmarks.feature_templates DATA
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter

import click
import cv2
import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import zscore

from benchmarks.targets import Targets, load_model
from mien_models.arrays import Floats, Points
from mien_models.deformable import face_axis, fit_features
from mien_models.deformable.parameters import Feature, Features
from mien_models.evaluation import runner
from mien_models.evaluation.figures import Figures, TrialResult, percent
from mien_models.evaluation.protocol import Trial, read_protocol
from mien_models.imaging.photo import DecodedPhoto
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.numerics.procrustes import Similarity
from mien_models.pipeline import Pipeline
from mien_models.tables import read_table
from mien_models.training.annotations import SchemeFile, read_annotations
from mien_service.cli.folders import photos_in
from mien_service.cli.output import print_table
from mien_service.cli.paths import FOLDER
from mien_service.cli.pictures import load_picture
from tests.support.pictures import locate

GROUPS = {
    "Pupils": ("left_pupil", "right_pupil"),
    "Eye corners": ("left_eye_outer", "left_eye_inner", "right_eye_inner", "right_eye_outer"),
    "Mouth corners": ("mouth_left", "mouth_right"),
    "Upper lip": ("upper_lip",),
    "Lower lip": ("lower_lip",),
}
OFFSETS = {"left": (-0.15, 0), "right": (0.15, 0), "below": (0, 0.15)}
HALVES = ("Half A", "Half B")
"""Every other person. Half A guided the choices that docs/accuracy.md lists; half B none."""


@dataclass(frozen=True)
class Case:
    half: str
    picture: Picture
    labels: dict[str, Points]
    face: Face

    @property
    def unit(self) -> float:
        return float(np.linalg.norm(self.labels["right_pupil"] - self.labels["left_pupil"]))

    def errors(self, points: dict[str, Points], group: str) -> list[float]:
        """Over the pupil distance, leaving out the points that MUCT marks as hidden."""
        misses = np.array([points[name] - self.labels[name] for name in GROUPS[group]])
        return [error for error in np.hypot(*misses.T) / self.unit if np.isfinite(error)]

    def started(self, offset: tuple[float, float]) -> Features:
        shift = Similarity(1, complex(*offset) * self.unit)
        return fit_features(self.picture, self.face.moved(shift))


def points_of(features: Features) -> dict[str, Points]:
    left, right, mouth = features.left_eye, features.right_eye, features.mouth
    corners = [corner for feature in (left, right, mouth) for corner in feature.parabola(0, 2)]
    lips = [mouth.parabola(height, 3)[1] for height in (mouth.upper, -mouth.lower)]
    names = [name for group in GROUPS.values() for name in group]
    return dict(zip(names, np.array([left.pupil, right.pupil, *corners, *lips]), strict=True))


def read_cases(model: Pipeline, folder: Path, targets: Targets) -> list[Case]:
    file = SchemeFile.read("muct")
    annotations, scheme = read_annotations(folder, photos_in(folder), file), file.scheme
    people = sorted({annotation.person for annotation in annotations})
    cases = []
    for annotation in annotations:
        labels = {name: annotation.landmarks[i] for name, (i,) in scheme.points.items()}
        picture = load_picture(annotation.photo)
        if face := locate(model, picture, tuple(labels["nose_tip"])):
            cases.append(Case(HALVES[people.index(annotation.person) % 2], picture, labels, face))
    click.echo(f"Faces found in {len(cases)} of {len(annotations)} photos of {len(people)} people")
    targets.at_least("faces found", len(cases) / len(annotations), 0.99)
    return cases


def report_points(cases: list[Case], fits: list[Features], targets: Targets) -> None:
    """Failed fits count like any other."""
    errors: dict[tuple[str, ...], list[float]] = defaultdict(list)
    for case, features in zip(cases, fits, strict=True):
        fitted, start = points_of(features), case.face.points
        for source, points in (("template", fitted), ("model", start)):
            for group in GROUPS:
                errors[group, case.half, source] += case.errors(points, group)
    columns = [(half, source) for source in ("template", "model") for half in HALVES]
    print_table(
        ["Mean error", *(f"{half}, {source}" for half, source in columns)],
        ([group, *(f"{np.mean(errors[group, *c]):.3f}" for c in columns)] for group in GROUPS),
    )
    for half in HALVES:
        targets.at_most(f"{half} pupils", float(np.mean(errors["Pupils", half, "template"])), 0.03)


def caught(cases: list[Case], fits: list[Features]) -> float:
    """The share of pupils within 0.05."""
    errors = [c.errors(points_of(f), "Pupils") for c, f in zip(cases, fits, strict=True)]
    return float(np.mean(np.concatenate(errors) <= 0.05))


def report_capture(cases: list[Case], targets: Targets) -> None:
    rows = []
    for half in HALVES:
        some = [case for case in cases if case.half == half]
        shares = [caught(some, [c.started(offset) for c in some]) for offset in OFFSETS.values()]
        overall = sum(shares) / len(shares)
        rows.append([half, *map(percent, (*shares, overall))])
        targets.at_least(f"{half} pupils within 0.05 from 0.15 away", overall, 0.9)
    print_table(["Pupil within 0.05, started 0.15 away", *OFFSETS, "all"], rows)


def barred(case: Case, grey: int) -> Features:
    """With the bar of the paper's figure 8 across each eye, over the edge of its iris."""
    pixels = case.picture.grey.copy()
    for name in GROUPS["Pupils"]:
        ends = np.rint(case.face.points[name] + case.unit * np.array([[0.16, -0.5], [0.06, 0.5]]))
        cv2.polylines(pixels, [ends.astype(np.int32)], False, grey, round(0.08 * case.unit))
    return fit_features(Picture(pixels), case.face)


def report_verdicts(model: Pipeline, data: Path, cases: list[Case], fits: list[Features]) -> None:
    def eyes(fits: list[Features]) -> list[Feature]:
        return [eye for features in fits for eye in (features.left_eye, features.right_eye)]

    def row(name: str, found: list[Feature], within: float | None = None) -> list[object]:
        failed = sum(feature.failure is not None for feature in found) / len(found)
        occluded = sum(feature.occluder is not None for feature in found) / len(found)
        fit = np.median([feature.fit for feature in found])
        return [name, len(found), f"{fit:.2f}", *map(percent, (failed, occluded, within))]

    rows = [
        row("Clear eyes", eyes(fits), caught(cases, fits)),
        row("Clear mouths", [features.mouth for features in fits]),
    ]
    for colour, grey in (("white", 250), ("black", 5)):
        behind = [barred(case, grey) for case in cases[::3]]
        rows.append(row(f"Eyes behind a {colour} bar", eyes(behind), caught(cases[::3], behind)))
    covered = defaultdict(list)
    for line in read_table(data / "muct-covered/covers.csv", ["image", "cover"]):
        picture = load_picture(line.path("image"))
        if face := locate(model, picture):
            covered[line["cover"]].append(fit_features(picture, face))
    rows.append(row("Eyes behind sunglasses", eyes(covered["sunglasses"])))
    rows.append(row("Mouths behind a mask", [features.mouth for features in covered["mask"]]))
    print_table(["", "Count", "Median fit", "Failed", "Occluder", "Pupil within 0.05"], rows)


def proportions(features: Features, face: Face) -> Floats:
    """The templates' lengths over the pupil distance."""
    left, right, mouth = features.left_eye, features.right_eye, features.mouth
    lengths = [x for f in (left, right, mouth) for x in (f.half_width, f.upper, f.lower)]
    lengths += [left.radius, right.radius, mouth.seam, mouth.opening]
    return np.asarray(np.divide(lengths, np.hypot(*face_axis(face.points))))


def sharpened(model: Pipeline, face: Face, features: Features) -> Face:
    """With the templates' pupils and eye corners."""
    landmarks, points = face.landmarks.copy(), points_of(features)
    for name in GROUPS["Pupils"] + GROUPS["Eye corners"]:
        landmarks[list(model.shape.scheme.points[name])] = points[name]
    return replace(face, landmarks=landmarks, points=model.shape.scheme.named(landmarks))


def likeness(shapes: dict[Trial, Floats], names: list[str]) -> dict[Trial, Floats]:
    """Each photo's Mahalanobis nearness to each person, in deviations above the average."""
    enrolled = [
        np.array([shape for t, shape in shapes.items() if (t.role, t.subject) == ("enrol", name)])
        for name in names
    ]
    within = np.cov(np.vstack([person - person.mean(axis=0) for person in enrolled]).T)
    means, metric = [person.mean(axis=0) for person in enrolled], np.linalg.inv(within)
    distances = cdist(list(shapes.values()), means, "mahalanobis", VI=metric)
    return dict(zip(shapes, -zscore(distances, axis=1), strict=True))


def report_identity(model: Pipeline, protocol: Path) -> None:
    plain, sharp, shapes = [], [], {}
    for trial in read_protocol(protocol):
        picture = load_picture(trial.image)
        plain.append(reading := runner.read(model, trial, DecodedPhoto(picture.pixels)))
        if reading.face:
            features = fit_features(picture, reading.face)
            shapes[trial] = proportions(features, reading.face)
            face = sharpened(model, reading.face, features)
            reading = replace(
                reading, template=model.encode(picture, face, probe=trial.role != "enrol")
            )
        sharp.append(reading)

    def figures(readings: list[runner.Reading], cues: float, templates: float) -> list[str]:
        subjects = runner.enrol(model, readings)
        names, people = list(subjects), list(map(model.matcher.subject, subjects.values()))
        gallery = model.matcher.gallery(people, len(people))
        nearness = likeness(shapes, names)

        def outcome(reading: runner.Reading) -> TrialResult:
            if reading.refusal:
                return TrialResult(reading.trial)
            matches = sorted(gallery.rank(reading.template), key=lambda m: m.index)
            evidence = np.array([sum(match.cues.values()) for match in matches])
            total = cues * evidence + templates * nearness[reading.trial]
            return TrialResult(
                reading.trial, tuple(names[i] for i in np.argsort(-total)), total.max()
            )

        found = Figures.of([outcome(r) for r in readings if r.trial.role != "enrol"])
        return [percent(share) for share in (found.rank_1, found.top_3, found.fnir)]

    print_table(
        ["Identifying by", "Rank 1", "Top 3", "FNIR at 1%"],
        [
            ["the templates' proportions", *figures(plain, 0, 1)],
            ["the cues", *figures(plain, 1, 0)],
            ["the cues, plus 0.1 of the proportions", *figures(plain, 1, 0.1)],
            ["the cues, plus 0.3 of the proportions", *figures(plain, 1, 0.3)],
            ["the cues, on the templates' eye points", *figures(sharp, 1, 0)],
        ],
    )


@click.command()
@click.argument("data", type=FOLDER)
def main(data: Path) -> None:
    cv2.setNumThreads(1)
    model = load_model()
    with Targets() as targets:
        cases = read_cases(model, data / "muct", targets)
        fits, seconds = [], []
        for case in cases:
            start = perf_counter()
            fits.append(fit_features(case.picture, case.face))
            seconds.append(perf_counter() - start)
        median, slow = np.percentile(seconds, [50, 95]) * 1000
        click.echo(f"Eyes and mouth: median {median:.1f} ms, 95th percentile {slow:.1f} ms")
        report_points(cases, fits, targets)
        report_capture(cases, targets)
        report_verdicts(model, data, cases, fits)
        report_identity(model, data / "protocols/muct.csv")


if __name__ == "__main__":
    main()
