"""Stops an install early where pip would try to compile LLVM, FAISS and onnxruntime."""

from collections.abc import Iterable
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

WITH_WHEELS = {"manylinux_2_28_x86_64", "manylinux_2_28_aarch64", "macosx_15_0_arm64", "win_amd64"}


def check_platform(tags: Iterable[str]) -> None:
    if WITH_WHEELS.isdisjoint(tags):
        raise SystemExit(
            "Mien's dependencies have no wheels for this platform. Mien needs 64-bit Linux with "
            "glibc 2.28 or later, or macOS 15 or later on Apple silicon. "
            "Elsewhere, run it in a container: see the Dockerfile."
        )


class PlatformCheck(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        check_platform(platform_tags())
