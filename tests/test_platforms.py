"""An install stops with a plain message where the dependencies have no wheels."""

import pytest
from packaging.tags import mac_platforms

pytest.importorskip("hatchling", reason="needs the dev extra")

from hatch_build import check_platform


@pytest.mark.parametrize(
    "tags",
    [
        list(mac_platforms((15, 0), "x86_64")),
        list(mac_platforms((14, 0), "arm64")),
        ["musllinux_1_2_x86_64", "linux_x86_64"],
        ["manylinux_2_17_x86_64", "linux_x86_64"],
    ],
)
def test_a_platform_without_wheels_is_told_what_it_needs(tags):
    with pytest.raises(SystemExit, match="macOS 15 or later on Apple silicon"):
        check_platform(tags)


def test_a_later_macos_is_let_through():
    assert check_platform(mac_platforms((26, 0), "arm64")) is None
