"""Things drawn on training faces: what people wear in plain view, and what hides them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import SupportsIndex

import cv2
import numpy as np
from numpy.random import Generator

from mien_models.arrays import Floats, Pixels, Points
from mien_models.numerics.procrustes import Similarity
from mien_models.training.textures import clouds, patch

_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 28, endpoint=False))[:, None].view(np.float64)


@dataclass
class Canvas:
    """A face to draw on. Outlines are given in its own frame, where it is one unit wide."""

    pixels: Floats
    pose: Similarity
    named: dict[str, Points]
    rng: Generator
    backgrounds: list[Pixels]

    @property
    def skin(self) -> float:
        """The mean grey of the nose and cheeks."""
        middle = slice(len(self.pixels) // 2 - 15, len(self.pixels) // 2 + 15)
        return float(self.pixels[middle, middle].mean())

    def stencil(self, outlines: list[Points], stroke: int = 0, blur: float = 0.6) -> Floats:
        """1 inside the outlines, or along them if `stroke` is a width."""
        mask = np.zeros(self.pixels.shape, np.uint8)
        for outline in outlines:
            path = [np.rint(self.pose(outline) * 8).astype(np.int32)]
            if stroke:
                cv2.polylines(mask, path, False, 255, stroke, cv2.LINE_AA, 3)
            else:
                cv2.fillPoly(mask, path, 255, cv2.LINE_AA, 3)
        return cv2.GaussianBlur(mask, (0, 0), blur) * np.float32(1 / 255)

    def paint(self, stencil: Floats, tone: Floats | float) -> None:
        self.pixels += stencil * (tone - self.pixels)

    def noise(self, cells: SupportsIndex) -> Floats:
        return clouds(self.rng, len(self.pixels), cells)

    def oval(self, centre: Points, axes: Points, squareness: float = 0, tilt: float = 0) -> Points:
        outline = np.sign(_CIRCLE) * np.abs(_CIRCLE) ** (1 - squareness) * axes
        return Similarity(np.exp(1j * tilt), complex(*centre))(outline)

    def cloth(self) -> Floats:
        """Plain, creased, striped, pictured or the colour of skin."""
        rng, side = self.rng, len(self.pixels)
        kind = rng.random()
        if kind < 0.2:
            return patch(rng, self.backgrounds, side)
        tone = self.skin * rng.uniform(0.7, 1.3) if kind < 0.5 else rng.uniform(10, 250)
        weave = self.noise(rng.integers(4, 36)) * rng.uniform(0, 0.16)
        if rng.random() < 0.25:
            y, x = np.ogrid[:side, :side]
            weave += np.sin(x * rng.normal(0, 0.3) + y * rng.normal(0, 0.5)) * rng.uniform(0, 0.25)
        return np.asarray(tone * (1 + weave), np.float32)


def age_skin(canvas: Canvas) -> None:
    """The training people are young and evenly lit: perhaps add lines, blotches and hollow eyes."""
    rng, named = canvas.rng, canvas.named
    if rng.random() < 0.35:
        _creases(canvas)
    if rng.random() < 0.35:
        canvas.pixels *= 1 + canvas.noise(rng.integers(20, 90)) * rng.uniform(0, 0.08)
    if rng.random() < 0.35:
        axes, lift = (
            rng.uniform((0.08, 0.04), (0.16, 0.09)),
            np.array([0, rng.uniform(-0.04, 0.01)]),
        )
        sockets = [canvas.oval(named[eye] + lift, axes) for eye in ("left_pupil", "right_pupil")]
        canvas.pixels *= 1 - canvas.stencil(sockets, blur=rng.uniform(1.5, 4)) * rng.uniform(
            0.2, 0.75
        )


def darken_skin(canvas: Canvas, outline: Points) -> None:
    """Few training people have dark skin. On it, brows, lashes and lips have little contrast,
    while the whites of the eyes, the teeth, reflections and a pale wall behind stay bright."""
    rng, named, pixels = canvas.rng, canvas.named, canvas.pixels
    skin = canvas.skin + 1
    hair, reflectance = skin * rng.uniform(0.08, 0.3), rng.uniform(0.06, 0.5)
    dark = np.minimum(pixels, hair + (pixels - hair) * reflectance)
    gloss = np.clip(pixels / skin - rng.uniform(0.92, 1.1) + 0.04 * canvas.noise(12), 0, 0.4)
    dark += gloss * skin * rng.uniform(0, 0.8)
    eyes = [
        canvas.oval(named[f"{side}_pupil"], np.array([0.085, 0.026])) for side in ("left", "right")
    ]
    gap = (named["lower_lip"] - named["upper_lip"])[1]
    lips = (named["upper_lip"] + named["lower_lip"]) / 2
    mouth = canvas.oval(lips, np.array([0.15, max(gap - 0.09, 0.005) / 2]))
    bright = canvas.stencil([*eyes, mouth], blur=0.8) * rng.uniform(0.15, 0.8)
    wall = (1 - canvas.stencil([outline], blur=2)) * np.clip((pixels / skin - 1.05) * 8, 0, 1)
    canvas.paint(1 - np.maximum(bright, wall), dark)


def open_mouth(canvas: Canvas, gape: float) -> None:
    """Darken the gap between lips that have been drawn apart, perhaps with teeth in it."""
    rng, named = canvas.rng, canvas.named
    middle = 0.54 * named["upper_lip"] + 0.46 * named["lower_lip"]
    axes = np.array([(named["mouth_right"][0] - named["mouth_left"][0]) * 0.42, gape * 0.6])
    gap = canvas.stencil([canvas.oval(middle, axes)], blur=0.8)
    teeth = canvas.stencil([canvas.oval(middle - axes * (0, 1), axes * (0.8, rng.uniform(0, 1.3)))])
    canvas.paint(gap, rng.uniform(10, 50) + teeth * rng.uniform(0, 150))


def add_accessories(canvas: Canvas) -> None:
    """Perhaps add a beard, a fringe or spectacles. None of them counts as a cover."""
    for draw, chance in ((_beard, 0.15), (_fringe, 0.2), (_spectacles, 0.35)):
        if canvas.rng.random() < chance:
            draw(canvas)


def cover(canvas: Canvas) -> Floats:
    """Hide part of the face. Returns how hidden each pixel is."""
    covers: tuple[Callable[[Canvas], Floats], ...] = (_mask, _sunglasses, _hand, _thing)
    return covers[canvas.rng.integers(len(covers))](canvas)


def _beard(canvas: Canvas) -> None:
    rng, named = canvas.rng, canvas.named
    lips = (named["upper_lip"] + named["lower_lip"]) / 2
    half = (named["mouth_right"][0] - named["mouth_left"][0]) / 2
    hair = [canvas.oval(named["upper_lip"] - (0, 0.02), np.array([half * 1.15, 0.055]))]
    if rng.random() < 0.6:
        hair.append(canvas.oval(named["chin"] - (0, 0.13), rng.uniform((0.17, 0.17), (0.5, 0.3))))
    opening = np.array([half, (named["lower_lip"][1] - named["upper_lip"][1]) / 2])
    bare = canvas.stencil([canvas.oval(lips + np.array([0, 0.01]), opening)], blur=1.2)
    tone = rng.uniform(15, 200) * (1 + rng.uniform(0.1, 0.45) * canvas.noise(rng.integers(50, 130)))
    canvas.paint(canvas.stencil(hair, blur=2) * (1 - bare) * rng.uniform(0.5, 0.95), tone)


def _creases(canvas: Canvas) -> None:
    rng, named, lines = canvas.rng, canvas.named, []
    for side, corner in ((-1, "mouth_left"), (1, "mouth_right")):
        start = named["nose_tip"] * 0.6 + named[corner] * 0.4 + (side * 0.08, -0.09)
        bend = named[corner] + (side * rng.uniform(0.02, 0.07), -0.04)
        lines.append(np.array([start, bend, bend + np.array([0, rng.uniform(0.03, 0.18)])]))
    for pupil in ("left_pupil", "right_pupil"):
        lines.append(canvas.oval(named[pupil], rng.uniform((0.1, 0.06), (0.13, 0.12)))[2:13])
    for _ in range(rng.integers(12)):
        arc = canvas.oval(
            rng.uniform(-0.45, 0.5, 2), rng.uniform(0.04, 0.2, 2), 0, rng.uniform(0, 7)
        )
        lines.append(arc[:7])
    canvas.pixels *= 1 - canvas.stencil(lines, 1, rng.uniform(0.7, 1.6)) * rng.uniform(0.1, 0.5)


def _fringe(canvas: Canvas) -> None:
    rng = canvas.rng
    eye_level = canvas.named["left_pupil"][1]
    x = np.linspace(-0.65, 0.65, 30)
    hem = eye_level - rng.uniform(0.08, 0.3) + x * rng.normal(0, 0.1)
    hem += rng.normal(0, rng.uniform(0, 0.025), 30) + (abs(x) > 0.46) * rng.uniform(0, 0.9)
    outline = np.vstack([np.column_stack([x, hem]), [(0.6, -0.9), (-0.6, -0.9)]])
    strands = cv2.resize(rng.standard_normal((5, 70), np.float32), canvas.pixels.shape)
    canvas.paint(canvas.stencil([outline], blur=1), rng.uniform(10, 190) * (1 + 0.2 * strands))


def _lenses(canvas: Canvas) -> tuple[Floats, Floats]:
    """The stencils of a pair of lenses and of their frame."""
    rng, left, right = canvas.rng, canvas.named["left_pupil"], canvas.named["right_pupil"]
    gap, middle = right[0] - left[0], (left + right) / 2
    axes = np.array([gap * rng.uniform(0.36, 0.5), rng.uniform(0.075, 0.18)])
    offset = (canvas.named["nose_tip"] - middle) * (0.4, 0) + (0, rng.uniform(-0.015, 0.045))
    squareness = rng.uniform(0, 0.55) * (rng.random() < 0.7)
    centres = left + offset - (0.015, 0), right + offset + (0.015, 0)
    lenses = [canvas.oval(centre, axes, squareness) for centre in centres]
    frame = [np.vstack([lens, lens[:1]]) for lens in lenses]
    frame.append(np.array([lenses[0][-2], lenses[1][16]]))
    frame.append(np.array([lenses[0][16], (-0.52, left[1] + rng.normal(0, 0.02))]))
    frame.append(np.array([lenses[1][-2], (0.52, right[1] + rng.normal(0, 0.02))]))
    return canvas.stencil(lenses), canvas.stencil(frame, int(rng.choice([1, 1, 1, 2, 2, 3, 4])))


def _spectacles(canvas: Canvas) -> None:
    rng = canvas.rng
    lenses, frame = _lenses(canvas)
    canvas.paint(lenses * rng.uniform(0, 0.25), rng.uniform(0, 220))
    if rng.random() < 0.35:
        _glint(canvas, lenses)
    metal = rng.uniform(0, 70) + (rng.random() < 0.4) * rng.uniform(0, 120) * (1 + canvas.noise(25))
    canvas.paint(frame * rng.uniform(0.4, 1), metal)


def _glint(canvas: Canvas, lenses: Floats) -> None:
    spots = canvas.noise(canvas.rng.integers(20, 60)) * 2 - canvas.rng.uniform(2.2, 4)
    canvas.paint(lenses * np.clip(spots, 0, 0.9), 250)


def _sunglasses(canvas: Canvas) -> Floats:
    rng = canvas.rng
    lenses, frame = _lenses(canvas)
    tint = rng.uniform(0, 70) + canvas.noise(rng.integers(5, 30)) * rng.uniform(0, 12)
    canvas.paint(
        lenses * min(1, rng.uniform(0.88, 1.2)), canvas.cloth() if rng.random() < 0.15 else tint
    )
    if rng.random() < 0.3:
        _glint(canvas, lenses)
    canvas.paint(frame, rng.uniform(0, 60 if rng.random() < 0.8 else 250))
    return np.maximum(lenses, frame)


def _mask(canvas: Canvas) -> Floats:
    """A surgical mask, a respirator or a scarf."""
    rng, tip, chin = canvas.rng, canvas.named["nose_tip"], canvas.named["chin"]
    top = tip[1] + rng.uniform(-0.2, 0.07)
    cheek = top + rng.uniform(0, 0.12)
    half, low = rng.uniform(0.33, 0.58), chin[1] + rng.uniform(-0.07, 0.15)
    jaw, narrow = low - rng.uniform(0, 0.2), half * rng.uniform(0.55, 1.05)
    corners = [(-half, cheek), (tip[0], top), (half, cheek), (narrow, jaw), (chin[0], low)]
    outline = np.array([*corners, (-narrow, jaw)]) + rng.normal(0, 0.02, (6, 2))
    if rng.random() < 0.25:
        outline = canvas.oval(
            np.array([tip[0], (top + low) / 2]), np.array([half, (low - top) / 2])
        )
    return _drape(canvas, [outline])


def _hand(canvas: Canvas) -> Floats:
    """A palm over one side or over the mouth, with or without fingers."""
    rng = canvas.rng
    if rng.random() < 0.7:
        centre = np.array([rng.choice([-1, 1]) * rng.uniform(0.18, 0.42), rng.uniform(-0.2, 0.3)])
        tilt = rng.normal(0, 0.25)
    else:
        centre, tilt = canvas.named["lower_lip"] + rng.normal(0, 0.06, 2), rng.normal(1.57, 0.4)
    axes = rng.uniform((0.16, 0.28), (0.3, 0.55))
    if rng.random() < 0.6:
        return _drape(canvas, [canvas.oval(centre, axes, rng.uniform(0, 0.3), tilt)])
    across = np.array([np.cos(tilt), np.sin(tilt)]) * axes[0] / 2
    fingers = [canvas.oval(centre + across * k, axes / (3.6, 1), 0.4, tilt) for k in np.r_[-1.5:2]]
    hidden = _drape(canvas, fingers)
    canvas.pixels *= 1 - canvas.stencil(fingers, 1, 1) * rng.uniform(0.1, 0.6)
    return hidden


def _thing(canvas: Canvas) -> Floats:
    """A cup, a phone, a brim, a door post: any lump or bar, anywhere."""
    rng = canvas.rng
    axes = rng.uniform(0.1, 0.3, 2) * ((4, 0.7) if rng.random() < 0.4 else (1, 1))
    outline = canvas.oval(rng.uniform(-0.42, 0.48, 2), axes, rng.uniform(0, 0.9), rng.uniform(0, 4))
    return _drape(canvas, [outline + rng.normal(0, rng.uniform(0, 0.02), outline.shape)])


def _drape(canvas: Canvas, outlines: list[Points]) -> Floats:
    stencil = canvas.stencil(outlines, blur=canvas.rng.uniform(0.3, 1.2))
    canvas.paint(stencil, canvas.cloth())
    return stencil
