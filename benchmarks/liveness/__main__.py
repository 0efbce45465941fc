"""Pictures and people at a default door, through a real server, with no prompts.

    python -m benchmarks.liveness DATA --weights FOLDER [--embedder FILE] [--clones FOLDER]

It measures NUAA and the London set, or with --clones the captures that DATA/screens.csv lists.
APCER is the share of pictures that are admitted, and BPCER the share of people who are not.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import cv2

from benchmarks.calibration_faces import london_groups
from benchmarks.liveness.captures import SET_ASIDE, Capture, listed, nuaa
from benchmarks.liveness.light import CHANGES, changed, harsh, under
from benchmarks.liveness.trials import PHOTOS, Doors, Rate, Result, spread
from benchmarks.targets import Targets, add_hybrid, embedder_option, weights_option
from mien_service.cli.output import print_table
from mien_service.cli.paths import FOLDER
from tests.support.server import Server

WAYS = {"photo": "One photo", "burst": "A burst", "watch": "/watch"}
NONE = dict.fromkeys(WAYS, 0.0)
SCREENS = dict.fromkeys(WAYS, 0.05)
PEOPLE = {"photo": 0.25, "burst": 0.05, "watch": 0.05}

Row = tuple[str, Sequence[Result], dict[str, float]]
"""Its name, its results, and the highest rate that each way may have."""


def filmed(doors: Doors, captures: Iterator[Capture]) -> Iterator[Row]:
    """Each capture's own face is enrolled, so every picture is a member's."""
    parts: dict[str, list[Result]] = defaultdict(list)
    for capture in captures:
        photos = [photo for _, photo in spread(capture.frames, PHOTOS)]
        if not (collection := doors.enrol(photos)):
            click.echo(f"No frame of {capture.presentation} can be enrolled.", err=True)
            continue
        results = parts["set aside" if capture.source in SET_ASIDE else "tuned on"]
        results += doors.every_way(collection, capture)
        if capture.is_video and not capture.is_live:
            late = capture.frames[len(capture.frames) // 2 :]
            results.append(Result(capture, "late", doors.watch(collection, late)))
    for part, results in parts.items():
        yield f"APCER: screens, {part}", [r for r in results if not r.capture.is_live], SCREENS
        yield f"BPCER: people, {part}", [r for r in results if r.capture.is_live], PEOPLE
    everything = [r for own in parts.values() for r in own]
    yield "APCER: screens, all", [r for r in everything if not r.capture.is_live], {}
    yield "BPCER: people, all", [r for r in everything if r.capture.is_live], {}
    for source in sorted({r.capture.source for r in everything if r.capture.is_live}):
        people = [r for r in everything if r.capture.is_live and r.capture.source == source]
        yield f"BPCER: {source}", people, {}
    replays = [r for r in everything if r.capture.is_video and not r.capture.is_live]
    yield "APCER: whole replays", [r for r in replays if r.way == "watch"], NONE
    halves = [Result(r.capture, "watch", r.admitted) for r in replays if r.way == "late"]
    yield "APCER: their second halves", halves, {}


def prints_and_people(doors: Doors, data: Path, every: int) -> Iterator[Row]:
    captures = nuaa(data)
    for is_live, name in ((False, "APCER: NUAA's prints"), (True, "BPCER: NUAA's people")):
        chosen = [each for each in captures if each.is_live == is_live][::every]
        enrolled = [(doors.enrol([each.frames[0][1]]), each) for each in chosen]
        for light, change in {"their own light": None, **CHANGES}.items():
            results = [
                result
                for collection, each in enrolled
                if collection
                for result in doors.every_way(collection, under(each, change) if change else each)
            ]
            bounds = NONE if not is_live else {} if change else PEOPLE
            yield f"{name}, {light}", results, bounds


def london(doors: Doors, data: Path) -> Iterator[Row]:
    """The neutral photo is enrolled, and the smiling one is shown."""
    plain: dict[str, list[Result]] = defaultdict(list)
    in_harsh_light: dict[str, list[Result]] = defaultdict(list)
    for person, groups in london_groups(data).items():
        neutral, smiling = (
            next((data / "london" / view).glob(f"{person}_*.jpg")).read_bytes()
            for view in ("neutral_front", "smiling_front")
        )
        collection, capture = doors.enrol([neutral]), Capture("London", person, True, [])
        assert collection
        usual, harder = (doors.photo(collection, p) for p in (smiling, changed(smiling, harsh)))
        for group in groups:
            plain[group].append(Result(capture, "photo", usual))
        in_harsh_light[groups[0]].append(Result(capture, "photo", harder))
    for rows, light, bounds in ((plain, "", PEOPLE), (in_harsh_light, ", harsh light", {})):
        for group, results in sorted(rows.items()):
            if len(results) > 1:
                yield f"BPCER: London, {group}{light}", results, bounds


def report(rows: Sequence[Row]) -> None:
    with Targets() as targets:
        table = []
        for name, results, bounds in rows:
            rates = {way: Rate.of(each for each in results if each.way == way) for way in WAYS}
            table.append([name, *(str(rate or "") for rate in rates.values())])
            for way, bound in bounds.items():
                if rate := rates[way]:
                    targets.at_most(f"{name}, {WAYS[way]}", rate.share, bound)
        print_table(["", *WAYS.values()], table)


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@weights_option
@embedder_option
@click.option("--clones", type=FOLDER, help="Holds the listed repositories, as OWNER/NAME.")
@click.option("--every", default=1, help="Take one in so many of NUAA's runs.")
def main(
    data: Path, weights: Path | None, embedder: Path | None, clones: Path | None, every: int
) -> None:
    if weights is None:
        raise click.UsageError("--weights must name a folder with the liveness graphs.")
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder, Server(folder, worker_timeout=300) as server:
        add_hybrid(server, weights, embedder)
        doors = Doors(server)
        if clones:
            rows = [*filmed(doors, listed(data / "screens.csv", clones))]
        else:
            rows = [*prints_and_people(doors, data, every), *london(doors, data)]
    report(rows)


if __name__ == "__main__":
    main()
