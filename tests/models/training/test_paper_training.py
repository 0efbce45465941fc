"""`mien train --kind paper` on ORL photos that the shipped flexible model has labelled."""

import pytest
from click.testing import CliRunner

from mien_models.bundle.archive import SHIPPED, read_arrays
from mien_models.versions.loading import load_pipeline
from mien_service.cli import main
from tests.models.training.test_trainer import TAUGHT, annotate
from tests.support.pictures import orl, rank, template


def train(folder, *options):
    arguments = [folder, "--effort", "0.1", "--output", folder / "own.npz", *options]
    return CliRunner().invoke(main, ["train", *map(str, arguments)], catch_exceptions=False)


def test_a_trained_paper_model_identifies_people_it_never_saw(model, tmp_path):
    annotate(model, tmp_path, TAUGHT)
    assert train(tmp_path, "--kind", "paper").exit_code == 0
    own = load_pipeline(read_arrays(tmp_path / "own.npz"))
    others = range(TAUGHT, TAUGHT + 6)
    gallery = [own.matcher.subject([template(own, orl(p, i)) for i in range(3)]) for p in others]
    firsts = [rank(own, template(own, orl(p, 4)), gallery)[0].index for p in others]
    assert own.card.kind == "paper"
    assert sum(first == place for place, first in enumerate(firsts)) >= 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--kind", "paper"], "at least 12 people"),
        (["--kind", "paper", "--scheme", "muct", "--people", "folder"], "same landmark scheme"),
        (["--base", SHIPPED / "flexible.npz"], "--kind paper"),
    ],
)
def test_what_cannot_be_trained_is_refused(model, tmp_path, options, message):
    annotate(model, tmp_path, 1)
    result = train(tmp_path, *options)
    assert result.exit_code
    assert message in result.output
