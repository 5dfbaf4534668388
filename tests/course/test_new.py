"""`workbook new`, and the student's path as docs/project.md gives it."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from helpers.book import notebooks
from helpers.cli import main
from helpers.data.cells import statements
from helpers.data.owned import contents

PAGE = (Path(__file__).parents[2] / "docs/project.md").read_text("utf-8")


@pytest.fixture
def copy(tmp_path, monkeypatch):
    assert main(["init", str(tmp_path)]) == 0
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["my model", "Modèle-2", "class", "3pl", "x" * 40])
def test_an_unusual_name_gives_a_notebook_whose_code_fits_the_page(copy, name):
    assert main(["new", name]) == 0
    path = notebooks.find(copy)[name]
    assert path == notebooks.numbered(copy)[-1]
    code = [cell for cell in notebooks.read(path).cells if cell.cell_type == "code"]
    assert all(map(statements, code)) and f'entries = {{"{name}": ' in code[-1].source
    assert max(len(line) for cell in code for line in cell.source.splitlines()) <= 88


def test_a_bad_or_taken_name_is_refused_and_nothing_changes(copy, capsys):
    assert main(["new", "mine"]) == 0
    (copy / "notebooks/01_knn.ipynb").unlink()
    before = contents(copy)
    bad = ["", " ", "a ", "a\n", "../a", "a/b", "a\\b", "a.ipynb", 'a"', "a~2", "NUL", "x" * 41]
    for names, words in ((bad, "cannot name"), (["mine", "MINE", "irt", "Scoreboard", "knn"], "is taken by")):
        for name in names:
            assert main(["new", name]) == 1 and words in capsys.readouterr().err
    assert contents(copy) == before


def test_away_from_a_workbook_it_says_how_to_make_one(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["new", "mine"]) == 1 and "workbook init" in capsys.readouterr().err and not contents(tmp_path)


@pytest.mark.book
def test_the_page_command_by_command(copy, workbook, eedi):
    blocks = re.findall(r"```(sh|diff)\n(.*?)```", PAGE, re.S)
    for kind, block in blocks:
        if kind == "diff":
            old, new = (line[1:] for line in block.splitlines())
            text = (path := notebooks.find(copy)["mine"]).read_text("utf-8")
            assert old in text
            path.write_text(text.replace(old, new), "utf-8")
        for program, *arguments in map(shlex.split, block.splitlines() if kind == "sh" else []):
            done = workbook(copy, *arguments)
            assert program == "workbook" and done.returncode == 0, done.stderr
            assert "does not hold" not in done.stdout
    assert all((copy / file).is_file() for file in re.findall(r"`((?:build|figures|notebooks)/\S+)`", PAGE))

    standings = pd.read_csv("figures/scoreboard/standings.csv", index_col="model")
    for place, baseline in (("figures", "Mean of all"), ("build/figures", "Mean of question")):
        row = pd.read_csv(f"{place}/scoreboard/gains.csv", index_col="model").loc["mine"]
        behind = standings.loc[baseline, "test log-loss"] - standings.loc["mine", "test log-loss"]
        assert row["baseline"] == baseline
        assert row["test gain low"] < row["test gain"] == pytest.approx(behind, abs=1e-5)
    assert "mine" in (copy / "report/tables/scoreboard/gains.tex").read_text("utf-8")
