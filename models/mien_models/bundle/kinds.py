"""The names of model versions' kinds, and of the embedders that Mien can fetch."""

from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["flexible", "hybrid", "paper"]
NetworkName: TypeAlias = Literal["sface", "auraface", "dlib"]
