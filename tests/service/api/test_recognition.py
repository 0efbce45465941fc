import base64
import io
import json
import math

import pytest
from PIL import Image

from tests.support.api import ok, refusal
from tests.support.faces import blank, photo, scene

PNG = {"Accept": "image/png"}
NAMES = ["Ada", "Grace", "Alan"]
POINTS = {
    *("left_pupil", "right_pupil", "left_eye_outer", "left_eye_inner", "right_eye_inner"),
    *("right_eye_outer", "nose_tip", "mouth_left", "mouth_right", "upper_lip", "lower_lip", "chin"),
}


@pytest.fixture
def staff(api):
    for person, name in enumerate(NAMES):
        ok(api.enrol(name, *(photo(person, index) for index in range(4)), label=f"Dr {name}"))
    return api


def test_unseen_photos_rank_their_person_first(staff):
    for person, name in enumerate(NAMES):
        answer = ok(staff.identify(photo(person, 4)))
        assert [match["rank"] for match in answer["matches"]] == [1, 2, 3]
        assert answer["matches"][0]["subject"] == name
        assert answer["matches"][0]["label"] == f"Dr {name}"
        assert set(answer["face"]["points"]) == POINTS


def test_a_stranger_is_unknown_and_a_blank_has_no_face(staff):
    answer = ok(staff.identify(photo(7)))
    assert (answer["decision"], answer["subject"], len(answer["matches"])) == ("unknown", None, 3)
    assert refusal(staff.identify(blank())) == (422, "no_face")
    assert refusal(staff.identify(blank(), nose_x=100, nose_y=100)) == (422, "no_face")


def test_an_empty_collection_has_no_matches(api):
    answer = ok(api.identify(photo(0)))
    assert (answer["decision"], answer["matches"]) == ("unknown", [])


def test_one_person_under_two_names_is_ambiguous_even_with_top_1(api):
    ok(api.enrol("Ada", photo(0)))
    assert ok(api.identify(photo(0)))["subject"] == "Ada"
    assert ok(api.enrol("Twin", photo(0)))["accepted"][0]["also_enrolled_as"] == "Ada"
    answer = ok(api.identify(photo(0), top=1))
    assert (answer["decision"], answer["subject"], len(answer["matches"])) == ("ambiguous", None, 1)


def test_a_request_may_only_lower_max_fpir(staff, collection):
    assert ok(staff.identify(photo(0)))["threshold"] == 3
    assert ok(staff.identify(photo(0), max_fpir=1e-6))["threshold"] == 6
    assert refusal(staff.identify(photo(0), max_fpir=0.01)) == (422, "invalid_request")
    ok(staff.put(f"/collections/{collection}", json={"max_fpir": 0.01}))
    assert ok(staff.identify(photo(0)))["threshold"] == 2


def test_cues_can_be_chosen(staff):
    answer = ok(staff.identify(photo(0, 4), cues="grey, shape"))
    assert set(answer["matches"][0]["cues"]) == {"shape", "grey"}
    assert refusal(staff.identify(photo(0), cues="embedding")) == (422, "invalid_request")


@pytest.mark.parametrize("prefix", ["", "data:image/x-portable-graymap;base64,"])
def test_json_gives_what_a_form_gives(staff, prefix):
    image = prefix + base64.encodebytes(photo(1, 4)).decode()
    by_json = ok(staff.post("/identify", json={"image": image, "nose_x": None}))
    assert by_json["matches"] == ok(staff.identify(photo(1, 4), nose_x="", nose_y=""))["matches"]


def test_every_face_gets_an_answer_and_a_hint_chooses_one(staff):
    pair = scene((640, 320), (photo(0), 20, 20, 2.4), (photo(1), 380, 40, 1.8))
    answer = ok(staff.identify(pair, all_faces=True))
    assert [seen["matches"][0]["subject"] for seen in answer["faces"]] == ["Ada", "Grace"]
    assert answer["face"] == answer["faces"][0]["face"]
    assert ok(staff.get(f"/identifications/{answer['id']}")) == answer
    assert ok(staff.identify(pair, nose_x=463, nose_y=160))["matches"][0]["subject"] == "Grace"


@pytest.mark.parametrize("zoom", [1, 8])
def test_a_large_jpeg_gives_coordinates_at_full_size(server, zoom):
    api = server.api()
    small = ok(api.identify(photo(0)))["face"]["points"]
    large = scene((4000, 3000), (photo(0), 1600, 800, zoom), format="JPEG")
    hint = {"nose_x": 1600 + 46 * zoom, "nose_y": 800 + 66 * zoom}
    points = ok(api.identify(large, **hint))["face"]["points"]
    for name in ("left_pupil", "right_pupil"):
        x, y = small[name]
        assert math.dist(points[name], (1600 + x * zoom, 800 + y * zoom)) < 3 * zoom


def test_verify_by_subject_photo_or_face(staff):
    assert ok(staff.verify(photo(0), subject="Ada"))["subject"] == "Ada"
    assert ok(staff.verify(photo(1), subject="Ada"))["decision"] == "unknown"
    assert ok(staff.verify(photo(0), other_image=photo(0)))["decision"] == "match"
    assert ok(staff.verify(photo(0), other_image=photo(1)))["decision"] == "unknown"
    face_id = ok(staff.enrol("Ada", photo(0)))["accepted"][0]["face_id"]
    assert ok(staff.verify(photo(0), face_id=face_id))["subject"] == "Ada"
    assert refusal(staff.verify(photo(0), subject="Nobody")) == (404, "unknown_subject")
    assert refusal(staff.verify(photo(0))) == (422, "invalid_request")
    assert "other_image" in staff.verify(photo(0), other_image=blank()).json()["detail"]
    ok(staff.post("/subjects", json={"subject": "New"}))
    assert refusal(staff.verify(photo(0), subject="New")) == (409, "no_photos")


def test_analyse_describes_each_face_or_draws_them(server):
    api = server.api()
    (face,) = ok(api.upload("/analyse", image=photo(0)))["faces"]
    assert len(face["landmarks"]) == len(face["visible"]) > 60
    assert face["eyes"]["left"]["pupil"][0] < face["eyes"]["right"]["pupil"][0]
    assert face["mouth"]["centre"][1] > face["points"]["nose_tip"][1]
    assert 50 < face["quality"]["size"] < 100
    assert ok(api.upload("/analyse", image=blank()))["faces"] == []
    drawn = api.upload("/analyse", PNG, image=photo(0))
    assert Image.open(io.BytesIO(drawn.content)).format == "PNG"


@pytest.mark.parametrize("mode", ["coded", "shape_free"])
def test_parameters_redraw_the_same_face(server, mode):
    api = server.api()
    coded = ok(api.upload("/reconstruct", image=photo(0), mode=mode))
    again = api.post(
        "/reconstruct", headers=PNG, json={"parameters": coded["parameters"], "mode": mode}
    )
    assert again.content == base64.b64decode(coded["image"])
    by_form = ok(api.upload("/reconstruct", parameters=json.dumps(coded["parameters"]), mode=mode))
    assert by_form["image"] == coded["image"]


def test_parameters_of_the_wrong_length_are_refused(server):
    reply = server.api().post("/reconstruct", json={"parameters": {"shape": [1], "grey": []}})
    assert refusal(reply) == (422, "invalid_request")
