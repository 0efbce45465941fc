"""A camera's settings, from the command line or from a TOML file."""

import tomllib
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from mien_models.errors import DataError
from mien_service.camera.sources import Source
from mien_service.errors import cause_of
from mien_service.images.video import Frame
from mien_service.schemas.fields import Name, Slug

Edge: TypeAlias = Annotated[float, Field(ge=0, le=1)]
Zone: TypeAlias = tuple[Edge, Edge, Edge, Edge]
"""Left, top, right and bottom, as shares of the upright picture."""


class CameraSettings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    source: str = Field(repr=False)
    door: Name | None = None
    url: str | None = None
    key: SecretStr | None = None
    collection: Slug | None = None
    zone: Zone | None = None
    rotate: Literal[0, 90, 180, 270] = 0
    aspect: float | None = Field(default=None, ge=0.25, le=4)
    fps: float | None = Field(default=None, ge=1)
    max_size: int = Field(default=1280, ge=160, le=4096)
    ffmpeg: dict[str, str] = Field(default={}, repr=False)
    min_face: float | None = None
    max_fpir: float | None = None
    require_live: bool = False

    @classmethod
    def of(cls, values: Mapping[str, Any], place: str) -> Self:
        """No message quotes a value, which may be a password."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = (f"{fault['loc'][0]}: {cause_of(fault)}" for fault in error.errors())
            raise DataError(f"{place}: {'; '.join(faults)}.") from None

    def to_source(self) -> Source:
        return Source.at(self.source, self.ffmpeg)

    def frames(self, report: Callable[[str], None]) -> Generator[Frame]:
        """Upright, and in their true shape."""
        with closing(self.to_source().frames(report)) as frames:
            yield from (frame.corrected(self.rotate, self.aspect) for frame in frames)

    @field_validator("zone")
    @classmethod
    def _has_an_area(cls, zone: Zone | None) -> Zone | None:
        if zone and not (zone[0] < zone[2] and zone[1] < zone[3]):
            raise ValueError("it is left, top, right and bottom, in that order")
        return zone

    @field_validator("aspect", mode="before")
    @classmethod
    def _from_ratio(cls, aspect: Any) -> Any:
        if isinstance(aspect, str) and ":" in aspect:
            width, height = map(float, aspect.split(":", 1))
            return height and width / height
        return aspect


def read_cameras(file: Path, defaults: Mapping[str, Any]) -> list[CameraSettings]:
    """Each `[[camera]]`. What stands above the first holds for all, and overrides `defaults`."""
    try:
        shared = tomllib.loads(file.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise DataError(f"{file} is not TOML: {error}") from None
    match shared.pop("camera", None):
        case [dict(), *_] as cameras if all(isinstance(each, dict) for each in cameras):
            return [
                CameraSettings.of({**defaults, **shared, **own}, f"{file}, camera {number}")
                for number, own in enumerate(cameras, 1)
            ]
    raise DataError(f"{file} has no camera. Begin each with a line that says [[camera]].")
