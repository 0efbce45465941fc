"""Gather pictures that show no human face, from Debian 12 packages.

    python benchmarks/faceless.py FOLDER              500 pictures to count false faces in
    python benchmarks/faceless.py FOLDER --training   the detector's training backgrounds

The two sets share no package. Run `apt-get update` first.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from importlib.resources import files
from io import BytesIO
from itertools import islice
from pathlib import Path

import click
from PIL import Image

Pictures = Iterator[tuple[str, Path | BytesIO]]

OPENCV_EXAMPLES = """
    input_images/plant aero1 aero3 aloeL apple baboon blox board building butterfly ela_modified
    fruits home left leuvenA licenseplate_motion orange pca_test1 squirrel_cls starry_night stuff
    text_defocus 000 001 002 scenetext01 scenetext02 scenetext03 scenetext04 scenetext05
    scenetext06 scenetext_segmented_word01 scenetext_segmented_word03 scenetext_segmented_word04
    box_in_scene chicky_512 imageTextN rubberwhale1 smarties sudoku
"""
OPENCV_FIGURES = """
    02_single_image_view 11_demo 4_barcodes Back_Projection_Theory0 HDRtoneMapping_candleSample
    Bounding_Rects_Circles_Source_Image HDRtoneMapping_memorialSample aero_det astra_color boat
    Harris_Detector_Original_Image Histogram_Calculation_Original_Image asymetricalPattern coins
    Laplace_Operator_Tutorial_Original_Image Morphology_1_Tutorial_Original_Image bicubicOutput
    My_Harris_corner_detector_Result Warp_Affine_Tutorial_Original_Image bus_det calib_radial
    cat_det chocclusion corridor_fld detect_test1 diamondsaxis dualCircles epiresult handDst
    feature_building fusion_mertens histogram_sample motion_original opticalflow_lk original
    homography_panorama_stitching originalVSdistorted pattern_img realsense yolo retinaInput
    retina_TreeHdr_retina singlemarkersaxes space_shuttle text_det_test_results
"""
COLOBOT_TEXTURES = """
    back01 back22 chili01 chili02 cloud02 cloud03 cloud09 desert4 desert6 dirty04 dirty06 green01
    green02 lava04 lava05 mars002 mars004 mars007 mix01 planet01 planet02 roca2 rocb2 water12
"""
PLASMA_PHOTOS = """
    BytheWater ColdRipple ColorfulCups EveningGlow FallenLeaf Grey Kite OneStandsOut Path
"""
SCIKIT_IMAGE_PHOTOS = "brick chelsea coffee grass gravel motorcycle_left page text"

# The photos in each GCompris activity that show an ape, a monkey or a statue.
GCOMPRIS_FACES = {
    "categorization": {97, 99, 109, 117},
    "erase": {10, 13, 25, 30},
    "explore_monuments": {26, 28, 32, 38, 48},
    "explore_world_animals": set[int](),
}


def unpack(package: str, scratch: Path) -> Path:
    """Download a package without installing it, and return its `usr/share` folder."""
    subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True)
    subprocess.run(["dpkg", "-x", *scratch.glob(f"{package}_*.deb"), scratch / package], check=True)
    return scratch / package / "usr/share"


def matching(folder: Path, pattern: str, names: str = "*") -> Iterator[tuple[str, Path]]:
    """The files that match the pattern, with each of the names in place of `{}`."""
    for name in names.split():
        for path in sorted(folder.glob(pattern.format(name))):
            yield path.stem, path


def measuring_set(scratch: Path) -> Pictures:
    yield from islice(large_enough(scenes(scratch)), 200)
    icons = unpack("oxygen-icon-theme", scratch)
    logos = matching(icons, "icons/oxygen/base/256x256/{}/*.png", "apps devices places mimetypes")
    yield from ((name, path) for name, path in logos if not path.is_symlink())


def scenes(scratch: Path) -> Pictures:
    opencv = unpack("opencv-doc", scratch) / "doc/opencv-doc"
    yield from matching(opencv, "examples/**/{}.[jp][pn]g", OPENCV_EXAMPLES)
    yield from matching(opencv, "opencv4/html/{}.jpg", OPENCV_FIGURES)
    yield from matching(unpack("lomiri-wallpapers-16.04", scratch), "backgrounds/[!u]*.jpg")
    yield from matching(unpack("palapeli-data", scratch), "palapeli/collection/*.jpg")
    yield from matching(unpack("colobot-common-textures", scratch), "**/{}.png", COLOBOT_TEXTURES)
    racer = unpack("extremetuxracer-data", scratch)
    yield from matching(racer, "**/terrains/{}0?.png", "[!s]* snowy_[ir]*")
    yield from matching(racer, "**/env/*/sunny/*t.png")
    yield from matching(unpack("neverball-data", scratch), "**/shot-*/[ac-f]*.jpg")


def training_set(scratch: Path) -> Pictures:
    activities = unpack("gcompris-qt-data", scratch) / "gcompris-qt/rcc"
    for activity, faces in GCOMPRIS_FACES.items():
        # A Qt resource file holds its WebP photos whole, each headed by its length.
        resources = (activities / f"{activity}.rcc").read_bytes()
        for index, header in enumerate(re.finditer(rb"RIFF(....)WEBP", resources, re.DOTALL)):
            end = header.end(1) + int.from_bytes(header[1], "little")
            if index not in faces:
                yield f"{activity}{index}", BytesIO(resources[header.start() : end])
    plasma = unpack("plasma-workspace-wallpapers", scratch)
    yield from matching(plasma, "wallpapers/{}/contents/images/2560x1600.jpg", PLASMA_PHOTOS)
    yield from matching(unpack("mate-backgrounds", scratch), "backgrounds/mate/nature/*.jpg")
    yield from matching(Path(str(files("skimage"))), "data/{}.png", SCIKIT_IMAGE_PHOTOS)


def large_enough(pictures: Pictures) -> Pictures:
    for name, source in pictures:
        with Image.open(source) as image:
            if min(image.size) >= 160:
                yield name, source


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--training", is_flag=True, help="Gather the training set.")
def main(folder: Path, training: bool) -> None:
    gather, count, longest = (training_set, 248, 1024) if training else (measuring_set, 500, 640)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        pictures = list(islice(large_enough(gather(Path(scratch))), count))
        if len(pictures) < count:
            raise click.ClickException(f"The packages hold {len(pictures)} of {count} pictures.")
        for number, (name, source) in enumerate(pictures):
            with Image.open(source) as image:
                image.thumbnail((longest, longest))
                white = Image.new("RGBA", image.size, "white")
                opaque = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
                opaque.save(folder / f"{number:03}-{name}.jpg", quality=92)


if __name__ == "__main__":
    main()
