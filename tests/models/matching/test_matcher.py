from itertools import combinations

import numpy as np
import pytest

from mien_models.imaging.picture import Picture
from mien_models.numerics.procrustes import Similarity
from tests.support.faces import people
from tests.support.pictures import ORL_NOSE, by_key, locate, masked, moved, orl, rank, template

CUES = ("shape", "grey", "profiles")
ENROLLED = 12


@pytest.fixture(scope="module")
def templates(model):
    return [[template(model, orl(person, i)) for i in range(6)] for person in range(len(people()))]


@pytest.fixture(scope="module")
def gallery(model, templates):
    return [model.matcher.subject(own[:4]) for own in templates[:ENROLLED]]


def decision(model, probe, subjects, cues=None):
    matches = rank(model, probe, subjects, cues)
    return model.decide([match.score for match in matches]), matches[0].index


def test_unseen_photos_are_named_and_never_wrongly(model, templates, gallery):
    answers = [(decision(model, t, gallery), p) for p in range(ENROLLED) for t in templates[p][4:]]
    assert all(first == person for (_, first), person in answers)
    assert np.mean([verdict == "match" for (verdict, _), _ in answers]) >= 0.8


@pytest.mark.parametrize("cues", [c for n in (1, 2, 3) for c in combinations(CUES, n)])
def test_any_cues_find_people_and_refuse_strangers(model, templates, gallery, cues):
    firsts = [decision(model, templates[p][5], gallery, cues)[1] for p in range(ENROLLED)]
    assert np.mean(np.array(firsts) == np.arange(ENROLLED)) >= 0.75
    strangers = [probe for own in templates[ENROLLED:] for probe in own]
    assert {decision(model, probe, gallery, cues)[0] for probe in strangers} == {"unknown"}
    assert tuple(rank(model, strangers[0], gallery, cues)[0].cues) == cues


def test_one_person_with_one_photo(model, templates):
    alone = [[model.matcher.subject(own[:1])] for own in templates]
    own = [
        decision(model, t, alone[p])[0] for p, photos in enumerate(templates) for t in photos[1:]
    ]
    others = [
        decision(model, templates[a][1], alone[b])[0] for a, b in combinations(range(len(alone)), 2)
    ]
    assert own.count("match") >= 0.6 * len(own)
    assert set(others) == {"unknown"}


def test_one_face_under_two_names_is_ambiguous(model, templates, gallery):
    assert decision(model, templates[0][0], [*gallery, gallery[0]])[0] == "ambiguous"


def test_the_same_mask_matches_nobody(model):
    def wearing(person):
        return template(model, masked(orl(person), locate(model, orl(person), ORL_NOSE)))

    worn = [wearing(person) for person in range(8)]
    for a, b in combinations(worn, 2):
        assert decision(model, a, [model.matcher.subject([b])])[0] == "unknown"


def test_a_masked_face_is_ranked_by_what_shows(model, gallery):
    pictures = [orl(person, 5) for person in range(ENROLLED)]
    probes = [template(model, masked(p, locate(model, p, ORL_NOSE))) for p in pictures]
    firsts = np.array([decision(model, probe, gallery)[1] for probe in probes])
    assert np.mean(firsts == np.arange(ENROLLED)) >= 0.75


def test_position_size_and_exposure_say_nothing(model, gallery):
    picture = moved(Picture(orl(3, 5).grey // 2), Similarity(2.5 + 0.4j, 200 + 50j), (640, 480))
    assert decision(model, template(model, picture, None), gallery) == ("match", 3)


def test_a_face_of_which_nothing_is_seen_matches_nobody(model, templates):
    nothing = bytes(len(templates[0][0]))
    assert decision(model, nothing, [model.matcher.subject([nothing] * 2)])[0] == "unknown"


def test_keys_find_the_right_person(model, templates):
    for person in range(ENROLLED):
        assert person in by_key(model, templates[person][5], [own[:4] for own in templates])[:2]


def test_outsiders_are_caught_and_own_photos_kept(model, templates):
    """Two photos from another sitting look like a second person, so a few own ones are lost."""
    outsiders = model.matcher.outsiders
    lost = sum(len(outsiders(own, [])) for own in templates)
    assert lost <= 0.05 * sum(map(len, templates))
    pairs = list(combinations(templates[:8], 2))
    caught = sum(1 in outsiders([own[0], other[0], *own[1:4]], []) for own, other in pairs)
    assert caught >= 0.85 * len(pairs)
