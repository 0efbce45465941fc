import subprocess
import sys
from pathlib import Path

DEMO = Path(__file__).parents[2] / "examples/demo.py"


def test_the_demo_ranks_people_first_and_names_no_stranger(tmp_path):
    output = subprocess.check_output([sys.executable, DEMO], cwd=tmp_path, text=True)
    *known, stranger = (line.split() for line in output.splitlines() if line.startswith("s"))
    assert len(known) == 10
    assert sum(row[-6] == row[0] for row in known) >= 9
    assert all(row[2] == row[0] for row in known if row[1] == "match")
    assert stranger[1:4] == ["not", "enrolled", "unknown"]
    assert list(tmp_path.iterdir()) == []
