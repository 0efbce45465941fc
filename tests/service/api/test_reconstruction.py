import base64
import io

import pytest
from PIL import Image
from skimage import data

from tests.support.api import ok, refusal
from tests.support.faces import photo, saved


def picture(reply):
    return Image.open(io.BytesIO(base64.b64decode(reply["image"])))


@pytest.mark.parametrize(
    ("length", "counts"), [("short", [16, 67, 3, 0]), ("long", [48, 67, 3, 1500])]
)
def test_either_code_redraws_the_same_picture_in_colour(server, length, counts):
    api, image = server.api(), saved(Image.fromarray(data.astronaut()), "JPEG")
    coded = ok(api.upload("/reconstruct", image=image, length=length))
    assert [len(values or ()) for values in coded["parameters"].values()] == counts
    assert picture(coded).mode == "RGB"
    again = ok(api.post("/reconstruct", json={"parameters": coded["parameters"]}))
    assert (again["image"], again["parameters"]) == (coded["image"], coded["parameters"])


def test_shape_and_grey_alone_draw_a_grey_face(server):
    api, parameters = server.api(), {"shape": [0] * 16, "grey": [0] * 67}
    drawn = ok(api.post("/reconstruct", json={"parameters": parameters}))
    assert picture(drawn).mode == "L"
    assert ok(api.upload("/reconstruct", image=base64.b64decode(drawn["image"])))["face"]


def test_an_unknown_length_is_refused(server):
    reply = server.api().upload("/reconstruct", image=photo(0), length="medium")
    assert refusal(reply) == (422, "invalid_request")
