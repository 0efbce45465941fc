import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from mien_models.errors import DataError
from mien_models.evaluation.figures import Figures, TrialResult
from mien_models.evaluation.protocol import Trial, read_protocol
from mien_service.cli import main
from tests.support.faces import photo


def outcome(role, ranking="", score=-1e9, named=None):
    return TrialResult(
        Trial(role, "a" if role == "probe" else "z", Path()), tuple(ranking), score, named
    )


def test_figures_follow_their_definitions():
    probes = [
        outcome("probe", "abc", 500, "a"),
        outcome("probe", "abc", 97.5),
        outcome("probe", "bca", 500, "b"),
        outcome("probe"),
    ]
    strangers = [outcome("stranger", "abc", n, "a" if n > 97 else None) for n in range(100)]
    assert Figures.of(probes + strangers) == Figures(4, 100, 0.5, 0.75, 0.75, 0.25, 0.02, 0.75, 0)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("guest,a,a.pgm,,", "guest"),
        ("probe,b,a.pgm,,", "no `enrol` row"),
        ("stranger,a,a.pgm,,", "is enrolled"),
        ("probe,a,gone.pgm,,", "no file"),
        ("probe,a,a.pgm,4,", "both"),
    ],
)
def test_a_faulty_row_is_named(tmp_path, row, cause):
    (tmp_path / "a.pgm").write_bytes(photo(0))
    (tmp_path / "p.csv").write_text(f"role,subject,image,nose_x,nose_y\nenrol,a,a.pgm,,\n{row}\n")
    with pytest.raises(DataError, match=f"line 3.*{cause}"):
        read_protocol(tmp_path / "p.csv")


@pytest.mark.parametrize(("people", "photos"), [(8, 6), (1, 2)])
def test_a_folder_is_measured_with_each_combination_of_cues(tmp_path, people, photos):
    for person in range(people):
        (tmp_path / f"p{person}").mkdir()
        for index in range(photos):
            (tmp_path / f"p{person}/{index}.pgm").write_bytes(photo(person, index))
    arguments = ["evaluate", str(tmp_path), "--json", "--model", "flexible"]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    figures = json.loads(result.stdout)
    assert (figures["enrolled"], figures["rank_1"]) == (people - people // 4, 1)
    assert (figures["model"], len(figures["served"])) == ("flexible", 6)
