"""What a worker says once it is ready."""

from dataclasses import dataclass

from mien_service.domain.networks import LoadedNetwork
from mien_service.domain.reconstruction import DrawingGeometry


@dataclass(frozen=True)
class Greeting:
    geometry: DrawingGeometry
    networks: list[LoadedNetwork]
    compiled: bool
    """It had to compile kernels, and the compiler never gives back the 100 MB that it took."""
