"""The challenge alone. Each frame is read once, and is taken to show the right person."""

from collections.abc import Iterable, Sequence
from random import Random

from benchmarks.challenges.footage import Footage, Sitter
from benchmarks.challenges.tally import Tally
from benchmarks.targets import Targets
from mien_models.challenge.challenge import TURNS
from mien_models.challenge.prompts import Prompt
from mien_models.challenge.reading import Reading
from tests.support.actors import Follower, Repertoire, played_once, replay, run
from tests.support.drawn import SHEETS
from tests.support.webcam import Webcam

VISITS = 40
"""Of each person."""
UNABLE: dict[str, Sequence[Prompt]] = {
    "turn": TURNS,
    "open the mouth": ["open_mouth"],
    "close the eyes": ["close_eyes"],
}


def measure(
    camera: Webcam,
    sitters: Iterable[Sitter],
    captures: Iterable[Footage],
    challenges: int,
    targets: Targets,
) -> None:
    random, people, attacks, purpose_made = Random(0), Tally(), Tally(), Tally()

    def visits(person: Repertoire[Reading | None], count: int = VISITS) -> list[float | None]:
        return [run(Follower(person, random), random) for _ in range(count)]

    for sitter in sitters:
        person = camera.read_all(camera.person(*sitter.views()))
        rows = [f"{sitter.source}, half {sitter.half}", *sitter.groups]
        people.add(["Everybody", *rows], visits(person))
        for name, moves in UNABLE.items():
            people.add([f"Unable to {name}"], visits(person.without(*moves), VISITS // 4))
        film = _film_of_a_pass(person, random)
        passes = [run(played_once(film), random) for _ in range(challenges // 10)]
        purpose_made.add(["A film of the member passing another challenge, well timed"], passes)

    for capture in captures:
        if capture.kind == "live":
            person = camera.read_all(camera.filmed_person(capture.frames, capture.shut_eyes))
            people.add(["Everybody", "Filmed people"], visits(person))
        if capture.is_film or capture.kind != "live":
            film = list(map(camera.read, capture.frames))
            passes = [run(replay(film, random), random) for _ in range(challenges)]
            attacks.add([f"{capture.description}, as filmed"], passes)
        if capture.kind != "live":
            ahead, *_ = *camera.at_rest(capture.frames), capture.frames[0]
            for name, sheet in SHEETS.items():
                picture = camera.read_all(camera.held_picture(ahead, sheet))
                passes = visits(picture, -(-challenges // len(SHEETS)))
                attacks.add([f"{capture.description}, {name} when asked to turn"], passes)

    people.show_people(targets, "Everybody")
    attacks.show_attacks(targets)
    purpose_made.show_attacks()


def _film_of_a_pass(person: Repertoire[Reading | None], random: Random) -> list[Reading | None]:
    film, follower = [], Follower(person, random)

    def recorded(prompt: Prompt | None) -> Reading | None:
        film.append(follower(prompt))
        return film[-1]

    run(recorded, random)
    return film
