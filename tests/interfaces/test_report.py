import math
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from mien_models.evaluation.figures import Figures, TrialResult
from mien_models.evaluation.protocol import Trial
from mien_models.evaluation.report.charts import rank_shares, trade_off
from mien_service.cli import main
from tests.support.faces import blank, photo


def probe(score, *ranking):
    return TrialResult(Trial("probe", "A", Path()), ranking, score)


def stranger(score):
    return TrialResult(Trial("stranger", "S", Path()), ("A",), score)


def test_the_curves_of_a_small_example():
    probes = [probe(9, "A", "B"), probe(4, "A", "B"), probe(8, "B", "A"), probe(-math.inf)]
    outcomes = [*probes, stranger(1), stranger(4)]
    assert rank_shares(outcomes, 2) == [0.5, 0.75]
    assert trade_off(outcomes) == [(0, 0.75), (0.5, 0.5)]


SCORES = st.lists(st.sampled_from([-math.inf, *range(20)]), min_size=1, max_size=250)


@settings(max_examples=50, derandomize=True)
@given(SCORES, SCORES)
def test_the_trade_off_passes_through_the_printed_fnir(probes, strangers):
    outcomes = [*(probe(score, "A") for score in probes), *map(stranger, strangers)]
    missed = min(missed for named, missed in trade_off(outcomes) if named <= 0.01)
    assert missed == pytest.approx(Figures.of(outcomes).fnir)


@pytest.mark.parametrize("with_strangers", [True, False])
def test_the_page_shows_the_curves_and_the_failures(tmp_path, with_strangers):
    lines = [
        *(("enrol", name, photo(n, i)) for n, name in enumerate(["<b>", "Bo"]) for i in range(3)),
        ("probe", "<b>", photo(0, 0)),
        ("probe", "<b>", photo(1, 0)),
        ("probe", "Bo", blank()),
        *([("stranger", "Cy", photo(5))] if with_strangers else []),
    ]
    table = ["role,subject,image"]
    for number, (role, name, image) in enumerate(lines):
        (tmp_path / f"{number}.img").write_bytes(image)
        table.append(f"{role},{name},{number}.img")
    (protocol := tmp_path / "door.csv").write_text("\n".join(table))
    report = tmp_path / "report.html"
    result = CliRunner().invoke(main, ["evaluate", str(protocol), "--report", str(report)])
    assert result.exit_code == 0, result.output

    page = " ".join(report.read_text().split())
    assert "<dt>Rank 1</dt><dd>33.3%</dd>" in page
    assert page.count("<polyline") == 1 + with_strangers
    assert "Given a wrong name: 1" in page and "Enrolled, but not named: 1" in page
    assert "<strong>&lt;b&gt;</strong>: nearest is <strong>Bo</strong>" in page
    assert "<strong>Bo</strong>: no_face" in page
    assert set(re.findall(r'(?:src|href)="([^;"]*)', page)) == {"data:image/jpeg"}
    assert report.stat().st_mode & 0o077 == 0


def test_the_report_cannot_overwrite_the_protocol(tmp_path):
    (protocol := tmp_path / "door.csv").write_text("role,subject,image\n")
    result = CliRunner().invoke(main, ["evaluate", str(protocol), "--report", str(protocol)])
    assert result.exit_code == 2 and ".html" in result.output
