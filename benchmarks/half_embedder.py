"""Write an embedder without half of its outputs: a weaker network, as one more embedder to measure.

python -m benchmarks.half_embedder EMBEDDER TARGET
"""

from pathlib import Path

import click
import numpy as np
import onnx
from onnx import helper, numpy_helper

from mien_service.cli.paths import FILE, NEW_FILE


@click.command(help=__doc__)
@click.argument("embedder", type=FILE)
@click.argument("target", type=NEW_FILE)
@click.option("--odd", is_flag=True, help="Keep the other half.")
def main(embedder: Path, target: Path, odd: bool) -> None:
    model = onnx.load(embedder)
    output = model.graph.output[0]
    width = output.type.tensor_type.shape.dim[1]
    width.dim_value //= 2
    kept = 2 * np.arange(width.dim_value) + odd
    model.graph.initializer.append(numpy_helper.from_array(kept, "kept"))
    model.graph.node.append(helper.make_node("Gather", [output.name, "kept"], ["half"], axis=1))
    output.name = "half"
    onnx.save(model, target)


if __name__ == "__main__":
    main()
