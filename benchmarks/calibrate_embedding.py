"""Learn what distances between dlib's vectors mean, and write the file that `hybrid` ships with.

python benchmarks/calibrate_embedding.py WEIGHTS DATA/london DATA/canada
"""

from pathlib import Path

import click

from mien_models.bundle.archive import write_arrays
from mien_models.bundle.components import pack
from mien_models.cues.score_normaliser import ScoreNormaliser
from mien_models.networks.chips import DLIB_CHIP
from mien_models.networks.dlib.five_points import FivePoints
from mien_models.networks.dlib.graphs import write_resnet
from mien_models.networks.dlib.layers import read_resnet
from mien_models.networks.dlib.quantising import build_network
from mien_models.networks.embedder import Embedder
from mien_models.networks.weights import PREDICTOR, RESNET
from mien_models.training.annotations import SchemeFile, read_annotations
from mien_models.versions.hybrid import DLIB_SPACE
from mien_service.cli.folders import photos_in
from mien_service.cli.pictures import load_picture

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("weights", type=FOLDER)
@click.argument("folders", type=FOLDER, nargs=-1, required=True)
def main(weights: Path, folders: tuple[Path, ...]) -> None:
    labels = SchemeFile.read("webmorph")
    scheme, predictor = labels.scheme, FivePoints.read(PREDICTOR.read(weights))
    chips, names = [], []
    for folder in folders:
        for annotation in read_annotations(folder, photos_in(folder), labels):
            picture = load_picture(annotation.photo, colour=True)
            rough = DLIB_CHIP.pose(scheme.named(annotation.landmarks))
            chips.append(DLIB_CHIP.cut(picture, predictor.refine(picture, rough)))
            names.append(f"{folder}/{annotation.person}")
    network = build_network(write_resnet, read_resnet(RESNET.read(weights)), chips[::20])
    space = ScoreNormaliser.fit(Embedder(network, DLIB_CHIP), chips, names)
    write_arrays(DLIB_SPACE, pack(space, "space"))
    click.echo(f"{len(set(names))} people lie {space.separation:.1f} deviations from strangers.")


if __name__ == "__main__":
    main()
