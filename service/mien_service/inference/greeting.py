"""What a worker says once it is ready."""

from dataclasses import dataclass

from mien_service.domain.networks import LoadedNetwork
from mien_service.domain.reconstruction import DrawingGeometry


@dataclass(frozen=True)
class Greeting:
    geometry: DrawingGeometry
    networks: list[LoadedNetwork]
