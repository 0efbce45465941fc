"""A face coded as the paper's 83 numbers or as a longer code, and redrawn from them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from mien_models.appearance import detail
from mien_models.appearance.aligned_face import AlignedFace
from mien_models.appearance.canvas import PLACED as PLACED
from mien_models.appearance.canvas import Canvas
from mien_models.appearance.shape_free import ShapeFree
from mien_models.appearance.texture import TextureMap, evenly_lit
from mien_models.appearance.visibility import Visibility, mirror_filled
from mien_models.arrays import Floats, Pixels, Points
from mien_models.bundle.components import component
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.landmarks.shape_model import ShapeModel
from mien_models.numerics.discriminant import Discriminant
from mien_models.numerics.flexible import FlexibleModel

SHAPE_PARAMETERS = 16
GREY_PARAMETERS = 67
WILD = 100
"""In standard deviations: beyond this a parameter is a mistake, not a face."""
MEAN_GREY = 150.0
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
PRIOR = 3.0
"""How firmly the grey parameters are held to the mean face when all of a face is hidden."""

Mode: TypeAlias = Literal["coded", "shape_free", "standardised"]


@dataclass(frozen=True)
class Code:
    shape: Floats
    """The first 16 shape parameters, or in a long code all of them."""
    grey: Floats
    tone: Floats = field(default_factory=lambda: np.array([MEAN_GREY]))
    """The face's mean grey level, or its mean red, green and blue."""
    detail: Floats = field(default_factory=lambda: np.empty(0))
    """In a long code, what the grey parameters and the tone leave of the texture."""


@component("grey-model", "pca shape_discriminant grey_discriminant front")
@dataclass(frozen=True)
class GreyModel:
    """The paper's normalised shape-free model, and the discriminants of both halves of a code."""

    flexible: FlexibleModel
    shape_discriminant: Discriminant
    grey_discriminant: Discriminant
    front: Floats
    """The shape parameters of the mean face seen from the front. The model's own mean, which
    has turned faces in it, is narrower."""

    def standard_shape(self, b: Floats) -> Floats:
        """Without pose or expression. Parameters past the discriminant's are left as they are."""
        first, rest = np.split(b, [len(self.front)])
        return np.append(self.front + self.shape_discriminant.suppress(first - self.front), rest)


def grey_levels(free: ShapeFree, aligned: AlignedFace) -> Floats:
    """The shape-free face's pixels, over their mean."""
    levels = free(*aligned.upright)[free.inside].astype(np.float32)
    return np.asarray(levels / (levels.mean() + 1e-3))


@component("coder", "shape_model grey_model")
@dataclass(frozen=True)
class Coder:
    shape: ShapeModel
    grey: GreyModel

    @property
    def deviations(self) -> Code:
        return Code(
            self.shape.flexible.deviations[:SHAPE_PARAMETERS], self.grey.flexible.deviations
        )

    def encode(self, picture: Picture, face: Face, long: bool = False) -> tuple[Code, float]:
        """The code, and the root mean square of the grey that it loses, over the mean grey."""
        texture, drawn, grey, tone = self._read(picture, face)
        b = self.shape.flexible.constrain(self.shape.project(face.landmarks), WILD)
        code = Code(b[:SHAPE_PARAMETERS], grey, tone)
        if long:
            code = Code(b, grey, tone, detail.encode_detail(texture - drawn))
            drawn = drawn + detail.draw_detail(code.detail, len(tone))
        lost = _luma(self._map.levels(texture - drawn))
        return code, float(np.sqrt(np.mean(lost**2)) / (_luma(tone) + 1e-3))

    def draw(self, code: Code, mode: Mode = "coded") -> Pixels:
        """Grey or in colour, as the code's tone is."""
        code = self._checked(code)
        if mode != "standardised":
            b = self.grey.front if mode == "shape_free" else code.shape
            return self._canvas.paint(self._texture(code), self.outline(b))
        if not len(code.detail):
            code = Code(code.shape, self.grey.grey_discriminant.suppress(code.grey), code.tone)
        return self._standardised(self._texture(code), code.shape)

    def mean_face(self) -> Pixels:
        return self.draw(Code(self.deviations.shape * 0, self.deviations.grey * 0))

    def standardise(self, picture: Picture, face: Face) -> Pixels:
        """The photo's own pixels, on its shape without pose or expression, evenly lit."""
        return self._standardised(self._read(picture, face)[0], self.shape.project(face.landmarks))

    def outline(self, b: Floats) -> Points:
        """The landmarks of shape parameters, in a drawing's pixels."""
        return self._canvas.place(self._instance(b))

    def _instance(self, b: Floats) -> Points:
        return self.shape.instance(np.pad(b, (0, len(self.shape.flexible.modes) - len(b))))

    def _read(self, picture: Picture, face: Face) -> tuple[Floats, Floats, Floats, Floats]:
        """The texture with nothing hidden, its drawing, its grey parameters and its tone."""
        texture = self._map.read(picture, face)
        texture, known = mirror_filled(texture, self._visibility(picture, face, texture))
        grey, tone = self._fitted(self._map.levels(texture), self._map.levels(known)[:, 0])
        drawn = self._texture(Code(np.empty(0), grey, tone))
        return drawn + known * self._map.mask * (texture - drawn), drawn, grey, tone

    def _fitted(self, colours: Floats, known: Floats) -> tuple[Floats, Floats]:
        """The grey parameters and the tone that fit the known pixels, in least squares."""
        model, weights = self.grey.flexible, known.clip(1e-4, 1)
        tone = (weights @ colours / (weights @ model.mean)).clip(0, 255)
        levels = _luma(colours) / (_luma(tone) + 1e-3) - model.mean
        weighted = model.modes * np.sqrt(weights)
        prior = np.diag(PRIOR * np.mean(1 - weights) / model.variances)
        grey = np.linalg.solve(weighted @ weighted.T + prior, model.modes @ (weights * levels))
        return model.constrain(grey, WILD), tone

    def _texture(self, code: Code) -> Floats:
        texture = self._map.from_levels(self.grey.flexible.instance(code.grey)) * code.tone
        if len(code.detail):
            texture += detail.draw_detail(code.detail, len(code.tone))
        return texture

    def _standardised(self, texture: Floats, b: Floats) -> Pixels:
        outline = self._canvas.place(self._instance(self.grey.standard_shape(b)), frontal=True)
        return self._canvas.paint(evenly_lit(texture, self._map.mask), outline)

    def _checked(self, code: Code) -> Code:
        shape, grey = self.shape.flexible.deviations, self.grey.flexible.deviations
        terms = detail.LENGTH if len(code.tone) == 3 else detail.BRIGHTNESS_TERMS
        for name, values, lengths in (
            ("shape", code.shape, {len(self.deviations.shape), len(shape)}),
            ("grey", code.grey, {len(grey)}),
            ("tone", code.tone, {1, 3}),
            ("detail", code.detail, {0, terms}),
        ):
            if len(values) not in lengths:
                wanted = " or ".join(map(str, sorted(lengths)))
                raise ValueError(f"`{name}` must hold {wanted} numbers, not {len(values)}.")
        wild = f"beyond {WILD} standard deviations"
        for name, allowed, fault in (
            ("shape", abs(code.shape) <= WILD * shape[: len(code.shape)], wild),
            ("grey", abs(code.grey) <= WILD * grey, wild),
            ("tone", (code.tone >= 0) & (code.tone <= 255), "outside 0 to 255"),
            ("detail", abs(code.detail) <= detail.MAX_TERM, f"beyond {detail.MAX_TERM}"),
        ):
            if not allowed.all():
                raise ValueError(f"`{name}` has a value {fault}.")
        return Code(*(values.astype(np.float32) for values in vars(code).values()))

    @cached_property
    def _map(self) -> TextureMap:
        return TextureMap(self.shape)

    @cached_property
    def _visibility(self) -> Visibility:
        return Visibility(self._map)

    @cached_property
    def _canvas(self) -> Canvas:
        return Canvas(self._map)


def _luma(colours: Floats) -> Floats:
    return colours @ LUMA if colours.shape[-1] == 3 else colours[..., 0]
