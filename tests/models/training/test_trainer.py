"""`mien train` on ORL photos that the shipped model has labelled."""

import numpy as np
import pytest
from click.testing import CliRunner

from mien_models.bundle.archive import read_arrays
from mien_models.training.annotations import SchemeFile
from mien_models.training.context import TrainingContext
from mien_models.versions.loading import load_pipeline
from mien_service.cli import main
from tests.support.faces import photo
from tests.support.pictures import ORL_NOSE, locate, orl, rank, template

TAUGHT = 12


def annotate(model, folder, people):
    used = SchemeFile.read("webmorph").used
    for person, index in np.ndindex(people, 3):
        points = np.zeros((189, 2))
        points[used] = locate(model, orl(person, index), ORL_NOSE).landmarks
        (folder / f"{person}_{index}.pgm").write_bytes(photo(person, index))
        np.savetxt(folder / f"{person}_{index}.tem", points, header="189", comments="")


def train(folder):
    arguments = [folder, "--effort", "0.03", "--output", folder / "own.npz", "--credit", "ORL"]
    return CliRunner().invoke(main, ["train", *map(str, arguments)], catch_exceptions=False)


def test_a_trained_model_identifies_people_it_never_saw(model, tmp_path):
    annotate(model, tmp_path, TAUGHT)
    assert "36 photos of 12 people" in train(tmp_path).output
    own = load_pipeline(read_arrays(tmp_path / "own.npz"))
    own.warm_up()
    others = range(TAUGHT, TAUGHT + 6)
    gallery = [own.matcher.subject([template(own, orl(p, i)) for i in range(3)]) for p in others]
    firsts = [rank(own, template(own, orl(p, 4)), gallery)[0].index for p in others]
    assert np.mean(np.array(firsts) == np.arange(6)) > 0.8
    assert own.card.credits == ("ORL",)

    strangers = [template(own, orl(p, i)) for p in range(TAUGHT + 6, TAUGHT + 12) for i in range(3)]
    rankings = [rank(own, probe, gallery[:size]) for probe in strangers for size in (1, 6)]
    assert {own.decide([match.score for match in each]) for each in rankings} == {"unknown"}
    for learned, shipped in zip(own.encoder.cues, model.encoder.cues, strict=True):
        assert learned.unit != shipped.unit
        assert learned.unit > shipped.unit or learned.name == "shape"  # Few people vary it little.
    assert own.detector.floor != model.detector.floor


def test_too_few_people_are_refused(model, tmp_path):
    annotate(model, tmp_path, 2)
    result = train(tmp_path)
    assert (result.exit_code, "at least 12 people" in result.output) == (1, True)


@pytest.mark.parametrize(("seed", "same"), [(0, True), (1, False)])
def test_threads_draw_what_the_seed_says(seed, same):
    def draws(context):
        return context.each(lambda _, rng: rng.random(), range(200))

    assert (draws(TrainingContext(0)) == draws(TrainingContext(seed))) == same
