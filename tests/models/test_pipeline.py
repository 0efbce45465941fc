import io
from dataclasses import replace

import cv2
import numpy as np
import pytest

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.bundle.archive import SHIPPED, read_arrays, write_arrays
from mien_models.bundle.components import pack
from mien_models.checks.quality import measure_quality
from mien_models.errors import ModelError, PhotoRefused
from mien_models.imaging.picture import Picture
from mien_models.numerics.procrustes import Similarity
from mien_models.versions.loading import load_pipeline
from tests.support.models import with_card
from tests.support.pictures import ASTRONAUT_NOSE, astronaut, locate, moved, orl, template


def test_the_shipped_model_is_small_and_credits_its_faces(model):
    assert (SHIPPED / "flexible.npz").stat().st_size < 15e6
    assert "DeBruine" in " ".join(model.card.credits)
    assert "model-labelled" in model.card.notes


def test_a_model_survives_its_file(model):
    file = io.BytesIO()
    write_arrays(file, pack(model))
    assert template(load_pipeline(read_arrays(file)), orl(0)) == template(model, orl(0))


def test_a_missing_array_is_named(model):
    arrays = pack(model)
    del arrays["shape_model.anchors"]
    with pytest.raises(ModelError, match="anchors"):
        load_pipeline(arrays)


def test_another_revision_is_refused(model):
    arrays = with_card(pack(model), revision=99)
    with pytest.raises(ModelError, match="revision 99"):
        load_pipeline(arrays)


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "model.npz", card=np.array([{"a": 1}], object))
    with pytest.raises(ModelError, match="pickle"):
        read_arrays(tmp_path / "model.npz")


def test_quality_follows_the_photo(model):
    def quality(picture):
        return measure_quality(AlignedFace(model.shape, picture, locate(model, picture)))

    plain = quality(astronaut())
    assert (
        quality(Picture(cv2.GaussianBlur(astronaut().grey, (0, 0), 2))).sharpness
        < 0.7 * plain.sharpness
    )
    assert quality(Picture(astronaut().grey // 2)).brightness == pytest.approx(
        plain.brightness / 2, 0.05
    )
    rolled = quality(moved(astronaut(), Similarity(np.exp(0.25j), 0), (512, 512)))
    assert rolled.roll - plain.roll == pytest.approx(14.3, abs=2)


def test_a_bad_enrolment_photo_gets_its_reason(model):
    picture = astronaut()
    face = locate(model, picture, ASTRONAUT_NOSE)
    smeared = Picture(cv2.GaussianBlur(picture.grey, (0, 0), 5))
    elsewhere = model.fitter.fit(picture, Similarity(90, 150 + 350j))
    model.check(AlignedFace(model.shape, picture, face))
    for code, seen, fitted in (
        ("too_small", picture, face.moved(Similarity(0.2, 0))),
        ("covered", picture, replace(face, visible=face.visible * 0.2)),
        ("blurred", smeared, face),
        ("bad_fit", picture, replace(elsewhere, visible=face.visible)),
    ):
        with pytest.raises(PhotoRefused, match=code):
            model.check(AlignedFace(model.shape, seen, fitted))
