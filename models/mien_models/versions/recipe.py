"""What a hybrid version is to be made from. It loads none of the models' libraries."""

from dataclasses import dataclass
from pathlib import Path

from mien_models.bundle.kinds import NetworkName


@dataclass(frozen=True)
class HybridRecipe:
    weights: Path
    """The folder with the published files."""
    embedder: NetworkName | Path
    """One of those, or the operator's own ONNX file."""
