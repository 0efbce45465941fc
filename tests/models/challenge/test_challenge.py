"""The order and timing of a challenge, on readings that are written out."""

import pickle
from collections import Counter
from itertools import groupby
from random import Random

import pytest

from mien_models.challenge.challenge import MOVES, TURNS, Challenge
from mien_models.challenge.reading import Reading
from tests.support.actors import FPS, Follower, Repertoire, played_once, replay, run

REST = Reading(parallax=0.01, mouth=0.3, eyes=6)
SHOWN = {
    "turn_left": REST._replace(parallax=0.12),
    "turn_right": REST._replace(parallax=-0.1),
    "open_mouth": REST._replace(mouth=0.7),
    "close_eyes": REST._replace(eyes=2),
}
PERSON = Repertoire([REST], {move: [REST, reading] for move, reading in SHOWN.items()})
SEEDS = range(40)


def play(actor, seed, tries=0, fps=FPS):
    """The challenge when it has ended, and the moves that it asked for."""
    challenge, prompts = Challenge(0, tries, seed), []
    while challenge.prompt:
        prompts.append(challenge.prompt)
        challenge.add(len(prompts) / fps, actor(challenge.prompt))
    return challenge, [prompt for prompt, _ in groupby(prompts) if prompt != "look_ahead"]


def follow(person, seed, **options):
    return play(Follower(person, Random(seed)), seed, **options)


def test_whoever_follows_the_prompts_passes_in_three_moves():
    for seed in SEEDS:
        challenge, asked = follow(PERSON, seed)
        assert challenge.passed and not challenge.failed
        assert len(asked) == 3 and set(asked) & set(TURNS) and set(asked) - set(TURNS)


def test_no_order_is_much_likelier_than_another():
    orders = Counter(tuple(follow(PERSON, seed)[1]) for seed in range(1000))
    assert len(orders) == 48 and max(orders.values()) < 40


def test_unseeded_challenges_differ_and_survive_pickling():
    orders = set()
    for seed in range(10):
        challenge, person, prompts = Challenge(0), Follower(PERSON, Random(seed)), []
        while challenge.prompt:
            prompts.append(challenge.prompt)
            challenge.add(len(prompts) / FPS, person(challenge.prompt))
            challenge = pickle.loads(pickle.dumps(challenge))
        assert challenge.passed
        orders.add(tuple(prompt for prompt, _ in groupby(prompts)))
    assert len(orders) > 1


def test_further_tries_are_longer_up_to_a_limit():
    lengths = [len(follow(PERSON, 0, tries=tries)[1]) for tries in (0, 1, 2, 4, 8, 1000)]
    assert lengths == [3, 4, 4, 5, 7, 7]


@pytest.mark.parametrize(
    ("unable", "steps"), [(TURNS, 6), (["open_mouth"], 4), (["close_eyes"], 4)]
)
def test_somebody_who_cannot_make_a_move_makes_more_of_the_others(unable, steps):
    for seed in SEEDS:
        challenge, asked = follow(PERSON.without(*unable), seed)
        assert challenge.passed
        if missed := [at for at, move in enumerate(asked) if move in unable]:
            assert missed == [len(asked) - steps - 1]


@pytest.mark.parametrize("able", [(), TURNS, ["open_mouth"], ["close_eyes"]])
def test_one_kind_of_move_is_never_enough(able):
    person = PERSON.without(*set(MOVES) - set(able))
    assert all(follow(person, seed)[0].failed for seed in SEEDS)


def test_a_film_of_every_move_in_a_loop_fails():
    random = Random(0)
    film = [frame for shown in SHOWN.values() for frame in [REST] * 10 + [shown] * 6]
    assert sum(bool(run(replay(film, random), random)) for _ in range(1000)) <= 20


def test_the_right_moves_fail_when_they_come_too_soon():
    for seed in SEEDS:
        asked = follow(PERSON, seed)[1]

        def film(pause):
            moves = ([SHOWN[move]] * 5 + [REST] * pause for move in asked)  # noqa: B023
            return played_once([REST] * 9 + [frame for move in moves for frame in move])

        assert play(film(pause=15), seed)[0].passed
        assert play(film(pause=1), seed)[0].failed


def test_a_move_counts_only_in_frames_of_the_same_person():
    swapped = Repertoire([REST], {move: [None] for move in MOVES})
    assert all(follow(swapped, seed)[0].failed for seed in SEEDS)


def test_a_face_may_be_lost_in_profile():
    turns = {move: [REST, SHOWN[move], SHOWN[move], None] for move in TURNS}
    assert all(follow(Repertoire([REST], PERSON.moves | turns), seed)[0].passed for seed in SEEDS)


def test_blinks_neither_fail_a_person_nor_pass_for_closed_eyes():
    blinking = [REST] * 7 + [SHOWN["close_eyes"]] * 2
    for seed in SEEDS:
        assert follow(Repertoire(blinking, PERSON.moves), seed)[0].passed
        assert follow(Repertoire(blinking, PERSON.moves).without("close_eyes", *TURNS), seed)[
            0
        ].failed
