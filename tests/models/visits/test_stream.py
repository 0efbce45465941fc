"""A stream and its tracker on real faces, with the networks' answers and the prompts scripted."""

import math
import pickle
from dataclasses import replace

import pytest

from mien_models.liveness.evidence import MOVE
from mien_models.liveness.rule import Failures, LivenessRule, Try
from mien_models.matching.search import Search
from mien_models.visits import proof
from mien_models.visits.recogniser import Recogniser
from mien_models.visits.stream import Stream
from mien_service.images import Photo
from tests.support.faces import photo, scene

ADA, GRACE, STRANGER = 2, 1, 5
SIZE = 400, 240
REQUIRED = LivenessRule(required=True)
PROMPTED = replace(REQUIRED, prompts=True)


def frame(*people, left=30):
    """The first is the nearest."""
    placed = [(photo(who), left + 190 * n, 40, 1.5 - 0.2 * n) for n, who in enumerate(people)]
    return scene(SIZE, *placed)


class Scripted:
    answer = 7

    def measure(self, picture, face):
        return self.answer


class ThreeSteps:
    """A challenge that is passed by any three frames of the right person."""

    def __init__(self, now, tries):
        self.steps = 3

    passed = property(lambda self: not self.steps)
    prompt = property(lambda self: "turn_left" if self.steps else None)

    def add(self, now, reading):
        self.steps -= reading is not None


class Camera:
    def __init__(self, model, templates):
        self.check = Scripted()
        self.model = replace(model, liveness=self.check)
        self.templates, self.names = templates, {ADA: "Ada", GRACE: "Grace"}
        self.stream, self.rule, self.seconds = Stream(), LivenessRule(), 0
        self.arrivals, self.refusals, self.tries = [], [], []

    def compare(self, template, search):
        verdicts = {
            who: self.model.verify(template, self.templates[who], search) for who in self.names
        }
        who = max(verdicts, key=lambda who: verdicts[who].ranking[0].score)
        best = replace(verdicts[who].ranking[0], subject_id=str(who), subject=self.names[who])
        return replace(verdicts[who], ranking=[best])

    @property
    def recogniser(self):
        return Recogniser(self.model, Search(), self.compare, self.rule)

    def show(self, picture, times=1, answer=None, step=0.1):
        """The faces of the last frame."""
        self.check.answer = self.check.answer if answer is None else answer
        for _ in range(times):
            self.seconds += step
            self.stream = pickle.loads(pickle.dumps(self.stream))
            news = self.note(self.stream.add_frame(Photo(picture), self.seconds, self.recogniser))
        return news.faces

    def note(self, news):
        self.arrivals += [each.admitted.subject for each in news.admitted.values()]
        self.refusals += news.refused.values()
        self.tries += news.tries
        return news


def names(faces):
    return [face.finding.admitted and face.finding.admitted.subject for face in faces]


@pytest.fixture(scope="module")
def templates(model):
    found = {who: model.enrol(Photo(frame(who))) for who in (ADA, GRACE)}
    return {who: [model.encode(each.picture, each.faces[0])] for who, each in found.items()}


@pytest.fixture
def camera(model, templates, monkeypatch):
    monkeypatch.setattr(proof, "Challenge", ThreeSteps)
    return Camera(model, templates)


def test_a_face_is_followed_in_one_visit_and_seldom_described(camera, monkeypatch):
    observe, described = Recogniser.observe, []
    monkeypatch.setattr(Recogniser, "observe", lambda *a: described.append(1) or observe(*a))
    faces = [camera.show(frame(ADA, left=30 + 5 * n))[0] for n in range(15)]
    assert {face.visit for face in faces} == {1}
    assert faces[-1].box[0] - faces[0].box[0] == pytest.approx(70, abs=4)
    assert (camera.arrivals, len(described)) == (["Ada"], 1)


def test_a_visit_outlasts_a_short_absence_only(camera):
    for seconds_away, visit in ((0, 1), (1, 1), (3, 2)):
        camera.show(frame(), step=seconds_away)
        assert [face.visit for face in camera.show(frame(ADA))] == [visit]


def test_a_stranger_in_a_members_place_does_not_get_the_name(camera):
    camera.show(frame(ADA), 3)
    assert names(camera.show(frame(STRANGER))) == [None]


def test_only_the_zone_is_watched(camera):
    camera.stream = Stream(zone=(0.5, 0, 1, 1))
    assert names(camera.show(frame(ADA, GRACE), 3)) == ["Grace"]


def test_the_threshold_stops_rising_and_is_reported(camera):
    early = camera.show(frame(STRANGER), 4, step=2)[0].finding
    late = camera.show(frame(STRANGER), 20, step=2)[0].finding
    assert 3 < early.threshold == late.threshold < 4
    assert [each.threshold for each in camera.refusals] == [late.threshold]


def test_a_name_follows_a_rename_and_an_erasure(camera):
    camera.show(frame(ADA))
    camera.names[ADA] = "Lovelace"
    camera.stream.follow_subjects(camera.recogniser)
    assert names(camera.show(frame(ADA))) == ["Lovelace"]
    del camera.names[ADA]
    camera.stream.follow_subjects(camera.recogniser)
    assert names(camera.show(frame(ADA))) == [None]


def test_requiring_a_live_face_applies_at_the_next_frame(camera):
    assert names(camera.show(frame(ADA), answer=-8)) == ["Ada"]
    camera.rule = REQUIRED
    assert names(camera.show(frame(ADA))) == [None]


@pytest.mark.parametrize("rule", [REQUIRED, replace(REQUIRED, allow_unsure=True)])
def test_without_the_check_nobody_is_admitted(camera, model, rule):
    camera.model, camera.rule = model, rule
    (face,) = camera.show(frame(ADA), 5)
    assert (face.finding.liveness.liveness, face.settled, camera.arrivals) == (None, True, [])


def test_a_lucky_first_frame_admits_nobody(camera):
    camera.rule = REQUIRED
    camera.show(frame(ADA), answer=6)
    camera.show(frame(ADA), 5, answer=0)
    assert camera.arrivals == []
    assert camera.note(camera.stream.end()).tries[0].log_odds < 2


@pytest.mark.parametrize("later", ["too_close", 9])
@pytest.mark.parametrize("rule", [replace(REQUIRED, allow_unsure=True), PROMPTED])
def test_a_spoof_stays_a_spoof(camera, rule, later):
    camera.rule = rule
    camera.show(frame(ADA), 5, answer=-4)
    (face,) = camera.show(frame(ADA), 12, answer=later, step=0.4)
    assert (face.finding.liveness.liveness, face.prompt, camera.arrivals) == ("spoof", None, [])
    assert camera.tries == [Try(str(ADA), -6)]


def test_a_member_who_is_replaced_by_their_print_loses_the_name(camera):
    camera.rule = REQUIRED
    assert names(camera.show(frame(ADA), 3)) == ["Ada"]
    assert names(camera.show(frame(ADA), 10, answer=-5, step=0.3)) == [None]


@pytest.mark.parametrize(("answer", "challenge"), [("too_close", "when_unsure"), (7, "always")])
def test_a_passed_challenge_admits(camera, answer, challenge):
    camera.rule = replace(PROMPTED, challenge=challenge)
    camera.check.answer = answer
    faces = [camera.show(frame(ADA), step=0.5)[0] for _ in range(8)]
    asked = [face for face in faces if face.prompt]
    assert len(asked) == 3
    assert not any(face.settled or face.finding.admitted for face in asked)
    assert (camera.arrivals, faces[-1].finding.liveness.liveness) == (["Ada"], "live")
    assert camera.tries == [Try(str(ADA)), Try(str(ADA), passed=True)]


def test_a_version_without_the_check_can_challenge(camera, model):
    camera.model, camera.rule = model, PROMPTED
    assert camera.show(frame(ADA), 3)[0].prompt
    assert names(camera.show(frame(ADA), 3)) == ["Ada"]


@pytest.mark.parametrize(
    "rule",
    [
        replace(REQUIRED, challenge="always", allow_unsure=True),
        replace(PROMPTED, challenge="never"),
        replace(PROMPTED, failures={str(ADA): Failures([math.inf] * proof.MOST_TRIES)}),
    ],
)
def test_where_no_challenge_may_be_given_a_doubt_is_a_refusal(camera, rule):
    camera.rule = rule
    (face,) = camera.show(frame(ADA), 8, answer="too_close")
    assert (face.prompt, face.finding.liveness.liveness, camera.arrivals) == (None, "unsure", [])
    assert face.finding.liveness.advice


def test_a_person_is_asked_to_move_and_never_to_send_a_burst(camera):
    camera.rule = REQUIRED
    faces = [camera.show(frame(ADA), answer=2)[0] for _ in range(4)]
    assert {face.finding.liveness.advice for face in faces} == {MOVE}


def test_nobody_else_can_answer_a_challenge(camera):
    camera.rule = PROMPTED
    assert camera.show(frame(ADA), 3, answer="too_close")[0].prompt
    camera.show(frame(STRANGER), 6)
    camera.show(frame(ADA))
    assert camera.arrivals == []


def test_a_mere_likeness_cannot_answer_a_challenge(camera, monkeypatch):
    camera.rule = PROMPTED
    assert camera.show(frame(ADA), 3, answer="too_close")[0].prompt
    with monkeypatch.context() as patch:
        patch.setattr(Recogniser, "likeness", lambda *_: 3)
        camera.show(frame(STRANGER), 3)
    camera.show(frame(ADA))
    assert camera.arrivals == []


def test_only_the_nearest_face_is_prompted(camera):
    camera.rule = PROMPTED
    faces = camera.show(frame(ADA, GRACE), 4, answer="too_close")
    prompts = {face.finding.verdict.named.subject: face.prompt for face in faces}
    assert prompts == {"Ada": "turn_left", "Grace": None}
