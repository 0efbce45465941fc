"""The `paper` version's stages, on ORL."""

import numpy as np
import pytest

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.cues.paper import TEMPLATE_TYPE
from mien_models.imaging.picture import Picture
from mien_models.matching.index import WHOLE, SubjectIndex
from mien_models.matching.search import Search
from mien_models.numerics.discriminant import common_covariance
from mien_models.numerics.procrustes import Similarity
from mien_models.versions.loading import load_shipped
from tests.support.pictures import ORL_NOSE, locate, orl, rank, template

PEOPLE, ENROLLED = 16, 10


@pytest.fixture(scope="module")
def paper():
    return load_shipped("paper")


@pytest.fixture(scope="module")
def templates(paper):
    return [[template(paper, orl(person, i)) for i in range(6)] for person in range(PEOPLE)]


def parameters(photos):
    return np.array([np.frombuffer(photo, TEMPLATE_TYPE) for photo in photos], float)


def test_the_search_finds_its_way_from_a_poor_start(paper, model):
    before, after = [], []
    for person in range(8):
        reference = locate(model, orl(person), ORL_NOSE)
        start = paper.shape.pose(reference.landmarks) @ Similarity(1.06 + 0.05j, 0.05 - 0.05j)
        fitted = paper.fitter.fit(orl(person), start).landmarks
        for errors, shape in ((before, start(paper.shape.mean)), (after, fitted)):
            errors.append(np.linalg.norm(shape - reference.landmarks, axis=1).mean())
    assert np.mean(after) < np.mean(before) / 2


def test_a_fit_on_noise_is_no_face(paper):
    noise = Picture(np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8))
    assert paper.fitter.verify(noise, Similarity(100, 100 + 100j), prior=0, floor=0) is None


def test_profiles_under_a_cover_are_left_out(paper):
    picture = orl(0)
    face = locate(paper, picture, ORL_NOSE)
    edge, pixels = round(face.points["nose_tip"][1]), picture.pixels.copy()
    pixels[edge:] = np.random.default_rng(0).integers(0, 2, pixels[edge:].shape) * 255

    def left_out(seen):
        b = paper.encoder.appearance(AlignedFace(paper.shape, seen, face))["profiles"]
        return ~b.reshape(len(face.landmarks), -1).any(axis=1)

    below = face.landmarks[:, 1] > edge
    bare, covered = left_out(picture), left_out(Picture(pixels))
    assert bare.mean() < 0.05
    assert covered[below].mean() > 0.1 > covered[~below].mean()


@pytest.mark.parametrize(("photos", "least_first", "least_named"), [(1, 0.8, 0.3), (3, 0.92, 0.6)])
def test_people_are_named_and_strangers_are_not(paper, templates, photos, least_first, least_named):
    subjects = {str(person): templates[person][:photos] for person in range(ENROLLED)}
    index = SubjectIndex.of(paper.matcher, subjects)
    verdicts = [
        (str(person), paper.identify(probe, index, Search()))
        for person, own in enumerate(templates)
        for probe in own[3:]
    ]
    known = verdicts[: 3 * ENROLLED]
    assert np.mean([v.ranking[0].subject == name for name, v in known]) >= least_first
    assert np.mean([v.named is not None for _, v in known]) >= least_named
    assert all(v.named.subject == name for name, v in verdicts if v.named)


def test_the_ranking_is_by_mahalanobis_distance_with_the_enrolled_covariance(paper, templates):
    matcher, span = paper.matcher, paper.encoder.spans["grey"]
    enrolled = [own[: 1 + person % 5] for person, own in enumerate(templates)]
    people = np.repeat(range(PEOPLE), [len(own) for own in enrolled])
    b = parameters([photo for own in enrolled for photo in own])[:, span]
    centroids, within = common_covariance(b, people)
    pooled = within * (len(b) - PEOPLE) + matcher.training_photos * np.eye(len(within))

    def squared(x):
        return np.vecdot(x, x @ np.linalg.inv(pooled))[:, None]

    probe = parameters(templates[0][5:])[:, span]
    distances = squared(centroids / squared(centroids) ** 0.5 - probe / squared(probe) ** 0.5)[:, 0]
    gallery = matcher.gallery([matcher.subject(own) for own in enrolled], PEOPLE)
    matches = list(gallery.rank(templates[0][5], ["grey"]))
    assert [match.index for match in matches] == distances.argsort().tolist()
    expected = matcher.evidence({"grey": 1 - np.sort(distances) / 2})["grey"]
    assert [match.cues["grey"] for match in matches] == pytest.approx(expected, abs=1e-3)


def test_a_subject_of_many_photos_stays_small(paper, templates):
    subject = paper.matcher.subject(templates[0] * 500)
    assert len(subject) == paper.matcher.most_photos
    assert rank(paper, templates[0][0], [subject])[0].score > 3


def test_a_photo_of_somebody_else_is_an_outsider(paper, templates):
    outsiders = paper.matcher.outsiders
    assert not any(outsiders(own, []) or outsiders(own[:1], []) for own in templates)
    mixed = [outsiders([templates[p - 1][0], own[0]], own[1:]) for p, own in enumerate(templates)]
    assert all(found in ([], [0]) for found in mixed)
    assert mixed.count([0]) >= PEOPLE / 2


def test_a_search_by_keys_names_whom_a_full_comparison_names(paper, templates):
    rng = np.random.default_rng(0)
    others = parameters(photo for own in templates[ENROLLED:] for photo in own)
    crowd = rng.normal(others.mean(axis=0), others.std(axis=0), (4 * WHOLE, others.shape[1]))
    subjects = {f"crowd {i}": [row.astype(TEMPLATE_TYPE).tobytes()] for i, row in enumerate(crowd)}
    subjects |= {str(person): templates[person][:5] for person in range(ENROLLED)}
    index = SubjectIndex.of(paper.matcher, subjects)
    whole = paper.matcher.gallery(
        list(map(paper.matcher.subject, subjects.values())), len(subjects)
    )
    names = []
    for own in templates[:ENROLLED]:
        matches, verdict = list(whole.rank(own[5])), paper.identify(own[5], index, Search())
        assert verdict.decision == paper.decide([match.score for match in matches])
        names.append(verdict.named and verdict.named.subject)
    assert all(name in (None, str(person)) for person, name in enumerate(names))
    assert names.count(None) <= 3
