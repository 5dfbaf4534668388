"""`workbook sync`, with a copy of kNN's algorithm.py that is then edited."""

import pytest

from helpers.book import notebooks, sync
from helpers.cli import main
from helpers.data.cells import tagged


@pytest.fixture
def algorithm(tmp_path, monkeypatch):
    assert main(["init", str(tmp_path)]) == 0
    (file := tmp_path / "models/knn/algorithm.py").parent.mkdir(parents=True)
    file.write_bytes((sync.MODELS / "knn/algorithm.py").read_bytes())
    monkeypatch.setattr(sync, "MODELS", file.parents[1])
    monkeypatch.chdir(tmp_path)
    return file


def test_changed_new_and_renamed_functions_reach_the_cells(algorithm, tmp_path):
    before = notebooks.read(path := tmp_path / "notebooks/01_knn.ipynb").cells
    for old, new in [
        ("w.sum()\n", "w.max()\n"),
        ("nearest(", "closest("),
        ("def vote", "ONE = 1\n\n\ndef one(): ...\n\n\ndef vote"),
    ]:
        algorithm.write_text(algorithm.read_text("utf-8").replace(old, new), "utf-8")
        assert main(["sync"]) == 0
    after = notebooks.read(path).cells
    taught = [cell.source for cell in after if tagged(cell, "algorithm")]
    assert "\n\n\n".join(taught) == algorithm.read_text("utf-8").split('"""', 2)[2].strip()
    assert [cell for cell in after if not tagged(cell, "algorithm")] == [
        c for c in before if not tagged(c, "algorithm")
    ]
    assert after[next(n for n, cell in enumerate(after) if "def closest" in cell.source) - 1].cell_type == "markdown"


def test_a_cell_edited_by_hand_is_never_replaced(algorithm, tmp_path, capsys):
    path = tmp_path / "notebooks/01_knn.ipynb"
    path.write_bytes(mine := path.read_bytes().replace(b"/ w.sum()", b"/ k"))
    assert main(["sync"]) == 1
    assert "cell for vote has been edited" in capsys.readouterr().err and path.read_bytes() == mine
