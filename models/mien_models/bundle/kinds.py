"""Names that the service needs without loading the models' libraries."""

from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["flexible", "hybrid", "paper"]
NetworkName: TypeAlias = Literal["sface", "auraface", "dlib"]
Liveness: TypeAlias = Literal["live", "spoof", "unsure"]
Obstacle: TypeAlias = Literal["too_close", "too_small", "no_colour", "too_dark"]
"""Why a face's liveness is `unsure`."""
