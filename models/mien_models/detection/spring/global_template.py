"""Fischler and Elschlager's global template: parts joined by springs, matched coarse to fine.

The whole face is one coarse part, sought at every place and size. Around each likely place the
finer parts settle where their own fitness, less the springs' cost, is greatest.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mien_models.arrays import Points
from mien_models.bundle.components import component
from mien_models.detection.spring.parts import Part, Parts
from mien_models.detection.spring.whole import likely_places
from mien_models.imaging.picture import Picture
from mien_models.numerics.boosted_trees import BoostedTrees
from mien_models.numerics.procrustes import Similarity


@dataclass(frozen=True)
class Proposal:
    fitness: float
    pose: Similarity

    @property
    def centre(self) -> Points:
        return np.array([self.pose.shift.real, self.pose.shift.imag])


@component("global-template", "whole parts nose")
@dataclass(frozen=True)
class GlobalTemplate:
    whole: BoostedTrees
    parts: tuple[Part, ...]
    nose: Points

    def coarse(self, picture: Picture, smallest: float, hint: Points | None) -> list[Proposal]:
        """Likely places for faces from `smallest` pixels wide, best first."""
        places = likely_places(self.whole, picture, smallest, self.nose, hint).tolist()
        return [Proposal(score, Similarity(width, complex(x, y))) for score, width, x, y in places]

    def fine(self, picture: Picture, proposal: Proposal) -> Proposal:
        """The proposal once its parts have settled."""
        fitness, pose = self._parts.settle(picture, proposal.pose)
        return Proposal(proposal.fitness + fitness, pose)

    @cached_property
    def _parts(self) -> Parts:
        return Parts(self.parts)
