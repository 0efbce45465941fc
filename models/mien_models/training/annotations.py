"""Annotated photos on disk: scheme files, landmark files, and who each photo shows."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from mien_models.arrays import Points
from mien_models.errors import DataError
from mien_models.landmarks.scheme import NAMED_POINTS, Scheme
from mien_models.numerics.procrustes import procrustes_mean
from mien_models.numerics.spline import spline_weights
from mien_models.tables import read_table

SCHEMES = Path(__file__).parent / "schemes"

Group = Annotated[list[NonNegativeInt], Field(min_length=1)]


class SchemeFile(BaseModel, extra="forbid"):
    """A scheme in the numbering of the landmark files, which may have points it leaves out."""

    contours: list[Group]
    mirror: list[tuple[NonNegativeInt, NonNegativeInt]]
    points: dict[str, Group]
    regions: dict[str, Group]
    person: re.Pattern[str] = re.compile(r"[^-_ .]+")

    @classmethod
    def read(cls, name: str) -> Self:
        """A built-in scheme, or the TOML file of that name."""
        built_in = SCHEMES / f"{name}.toml"
        path = built_in if built_in.is_file() else Path(name)
        try:
            file = cls.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
        except (OSError, UnicodeError, tomllib.TOMLDecodeError, ValidationError) as error:
            raise DataError(f"The scheme {name} cannot be read: {error}") from error
        if missing := [point for point in NAMED_POINTS if point not in file.points]:
            raise DataError(f"The scheme {name} must name the points {', '.join(missing)}.")
        groups = [*file.mirror, *file.regions.values()]
        if stray := {point for group in groups for point in group} - set(file.used):
            raise DataError(f"In the scheme {name}, no contour or name has point {min(stray)}.")
        return file

    @property
    def used(self) -> list[int]:
        return sorted({i for group in (*self.contours, *self.points.values()) for i in group})

    @property
    def scheme(self) -> Scheme:
        used = self.used
        swap = dict(self.mirror) | {right: left for left, right in self.mirror}

        def renumbered(group: list[int]) -> tuple[int, ...]:
            return tuple(used.index(point) for point in group)

        return Scheme(
            contours=tuple(map(renumbered, self.contours)),
            mirror=renumbered([swap.get(point, point) for point in used]),
            points={name: renumbered(group) for name, group in self.points.items()},
            regions={name: renumbered(group) for name, group in self.regions.items()},
        )


@dataclass(frozen=True)
class Annotation:
    photo: Path
    person: str
    landmarks: Points
    """In the scheme's numbering. A hidden point is NaN."""


def read_annotations(
    folder: Path, photos: Iterable[Path], scheme: SchemeFile, people: str = "prefix"
) -> list[Annotation]:
    """Those photos that have a `.tem` or `.pts` file, or a row in a MUCT table in `folder`.

    `people` is `prefix` (of the file name), `folder`, or a CSV file with `image,person`.
    """
    tabled = dict(row for table in sorted(folder.rglob("muct*.csv")) for row in _muct_rows(table))
    listed = {} if people in ("prefix", "folder") else _listed_people(Path(people))
    annotations = []
    for photo in photos:
        points = _beside(photo)
        points = tabled.get(photo.stem) if points is None else points
        if points is None:
            continue
        if len(points) <= scheme.used[-1]:
            raise DataError(
                f"{photo} has {len(points)} points, but the scheme uses point {scheme.used[-1]}."
            )
        if people == "folder":
            person = photo.parent.name
        elif people == "prefix" and (prefix := scheme.person.match(photo.stem)):
            person = prefix.group()
        elif not (person := listed.get(photo.resolve(), "")):
            raise DataError(f"Nothing says who {photo} shows.")
        annotations.append(Annotation(photo, person, points[scheme.used]))
    if not annotations:
        raise DataError(f"{folder} has no photo with a .tem file, a .pts file or a MUCT row.")
    return annotations


def completed(annotations: list[Annotation]) -> list[Annotation]:
    """Hidden points put where a spline from the mean shape through the others takes them."""
    whole = [a.landmarks for a in annotations if np.isfinite(a.landmarks).all()]
    if not whole:
        raise DataError("Every photo has hidden points.")
    mean = procrustes_mean(np.array(whole))

    def complete(points: Points) -> Points:
        known = np.isfinite(points[:, 0])
        guessed = spline_weights(mean[known], mean, smoothing=0.01) @ points[known]
        return np.where(known[:, None], points, guessed)

    return [replace(a, landmarks=complete(a.landmarks)) for a in annotations]


def _beside(photo: Path) -> Points | None:
    tem, pts = photo.with_suffix(".tem"), photo.with_suffix(".pts")
    path = tem if tem.is_file() else pts
    if not path.is_file():
        return None
    try:
        text = path.read_text("utf-8-sig")
        if path == pts:
            count, body = text.split("n_points:")[1].split("{")
            return _points(body.split("}")[0].split(), int(count)) - 1  # Counted from 1.
        count, *numbers = text.split()
        return _points(numbers[: 2 * int(count)], int(count))
    except (IndexError, ValueError) as error:
        raise DataError(f"{path} is not a list of points: {error}") from error


def _muct_rows(table: Path) -> Iterator[tuple[str, Points]]:
    for row in read_table(table, ["name", "x00", "y00"]):
        numbers = [value for column, value in row.cells.items() if re.fullmatch(r"[xy]\d+", column)]
        try:
            points = _points(numbers, len(numbers) // 2)
        except ValueError as error:
            raise row.error(f"this is not a list of points: {error}") from error
        yield row["name"], np.where(points.any(axis=1, keepdims=True), points, np.nan)


def _listed_people(table: Path) -> dict[Path, str]:
    rows = read_table(table, ["image", "person"])
    return {row.path("image").resolve(): row.text("person") for row in rows}


def _points(numbers: list[str], count: int) -> Points:
    points = np.array(numbers, float)
    if len(points) != 2 * count or not (np.abs(points) < 1e6).all():
        raise ValueError(f"it should hold {count} pairs of pixel coordinates")
    return points.reshape(count, 2)
