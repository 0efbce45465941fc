import numpy as np
import pytest

from mien_models.deformable.fields import Field, Patch
from mien_models.deformable.geometry import RESOLUTION
from mien_models.imaging.picture import Picture


def patch_of(*spots, glint=0):
    """Each spot is (x, y, half its side, grey). One pixel of the picture is one of the patch."""
    pixels = np.full((65, 65), 120, np.uint8)
    for x, y, half, grey in spots:
        pixels[y - half : y + half + 1, x - half : x + half + 1] = grey
    centre, axis = np.array([32, 32]), np.array([RESOLUTION, 0])
    return Patch.around(Picture(pixels), centre, axis, (1, 1), reach=0.2, glint=glint)


def summit(field):
    return np.argwhere(field > field.max() - 1e-4).mean(axis=0)[::-1]


def test_each_field_is_largest_at_its_own_kind_of_feature():
    fields = patch_of((16, 20, 4, 30), (44, 40, 4, 240)).fields
    for valley, peak in ((Field.VALLEY, Field.PEAK), (Field.WIDE_VALLEY, Field.WIDE_PEAK)):
        assert summit(fields[valley]) == pytest.approx((16, 20))
        assert summit(fields[peak]) == pytest.approx((44, 40))
    for edge in (Field.EDGE, Field.WIDE_EDGE):
        assert fields[edge, 20, 20] > 4 * max(fields[edge, 20, 16], fields[edge, 20, 30])


def test_valleys_come_strongest_first_and_a_wide_shadow_is_none():
    patch = patch_of((10, 10, 3, 70), (50, 12, 3, 20), (30, 44, 12, 20))
    assert patch.valleys()[:2] * RESOLUTION == pytest.approx(np.array([(50, 12), (10, 10)]))
    assert patch.fields[Field.WIDE_VALLEY, 44, 30] == pytest.approx(0, abs=1e-3)


def test_a_glint_leaves_no_trace():
    iris = (32, 32, 6, 30)
    with_glint = patch_of(iris, (31, 31, 0, 255), glint=0.05)
    assert with_glint.fields == pytest.approx(patch_of(iris).fields, abs=1e-4)
