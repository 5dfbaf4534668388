"""Every lesson, run through the command on a user's file."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

from helpers.book import notebooks
from helpers.data.simulate import simulate_class
from helpers.data.stocks import load_google

pytestmark = pytest.mark.book


def run(workbook, folder, names, *options):
    assert workbook(folder, "init", ".").returncode == 0
    done = workbook(folder, "run", *names, *options, "--jobs", 1)
    assert done.returncode == 0, done.stderr
    assert "does not hold" not in done.stdout and not (folder / "figures").exists()
    for name in names:
        assert (
            pd.read_csv(folder / "build/figures" / name / "results.csv")
            .query("data != 'LSAT 7'")["reported"]
            .isna()
            .all()
        )
        (path,) = (folder / "build/notebooks").glob(f"*_{name}.ipynb")
        outputs = [output for cell in notebooks.read(path).cells for output in cell.get("outputs", [])]
        assert not [output for output in outputs if output.get("name") == "stderr"]
        prose = [output.get("data", {}).get("text/markdown", "") for output in outputs]
        prose = " ".join(text for text in prose if not text.startswith("```"))
        assert "Your data" in prose
        assert not [word for word in ("Eedi", "Boston", "MNIST", "Iris", "Google") if word in prose]
        assert "<b>x</b>" not in (folder / "build/html" / f"{path.stem}.html").read_text("utf-8")


def test_a_quiz_export(workbook, tmp_path):
    marks = simulate_class(40, 12, answered=0.9).answers.pivot(index="student", columns="question", values="correct")
    marks.index = pd.Index(["<b>x</b>", "=1+1", "$x_$", *(f"Student {n}" for n in range(37))], name="Name")
    marks.columns = [f"Q{n}: $x_$ <b>x</b>" for n in range(12)]
    marks.replace({1: "B", 0: "C"}).fillna(9).to_csv(tmp_path / "quiz.csv", sep=";")
    (tmp_path / "key.csv").write_text("B\n" * 12)
    names = ["start", "knn", "irt", "autoencoder", "gp", "worked_project", "scoreboard"]
    run(workbook, tmp_path, names, "--data", "quiz.csv", "--key", "key.csv", "--missing", "9", "--drop", "3")


def test_a_table(workbook, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"$x_$": rng.normal(size=120), "size": rng.normal(size=120), "kind": rng.choice(["<b>x</b>", "b"], 120)}
    )
    table["price"] = 3 * table["size"] + (table["kind"] == "b") + rng.normal(size=120)
    table.loc[::9, "size"] = np.nan
    table["ref"], table["rent"] = [f"={k}" for k in range(120)], [f"{k}.125" for k in rng.integers(1, 9, 120)]
    whole = table.assign(size=10 * table["size"]).round().convert_dtypes()  # so nothing shows the decimal mark
    whole.to_csv(tmp_path / "table.csv", index=False, sep=";")
    given = "--data", "../table.csv", "--target", "price", "--set", "max_rows=100"
    assert workbook(tmp_path, "init", "first").returncode == 0
    refused = workbook(tmp_path / "first", "run", "svm", *given)
    advice = re.search(r"\((--set) (decimal=\.)\)", refused.stderr).groups()
    (folder := tmp_path / "second").mkdir()
    run(workbook, folder, ["svm", "lasso"], *given, *advice)
    figures = folder / "build/figures"
    for name in "svm", "lasso":
        rows = pd.read_csv(figures / name / "predictions.csv")
        assert rows["row"].tolist() == list(range(2, 122)) and rows["ref"].tolist() == ("'" + table["ref"]).tolist()
    assert np.corrcoef(rows["predicted"], table["price"])[0, 1] > 0.8
    assert pd.read_csv(figures / "svm/confusion.csv", index_col=0).to_numpy().sum() == 120
    weights = pd.read_csv(figures / "lasso/weights.csv", index_col="column")
    assert weights.index[0] == "size" and weights.loc["size", "per unit"] == pytest.approx(0.3, abs=0.06)


def test_the_shortest_price_file(workbook, tmp_path):
    days = load_google().days.head(60).drop(columns="volume")
    days.to_csv(tmp_path / "prices.csv")
    run(workbook, tmp_path, ["lasso"], "--data", "prices.csv", "--quick")
    rows = pd.read_csv(tmp_path / "build/figures/lasso/predictions.csv", index_col="date", parse_dates=True)
    assert len(rows) == 25 and rows["actual"].tolist() == days["close"].shift(-5)[rows.index].tolist()


def test_images(workbook, tmp_path):
    digits = load_digits(n_class=3)
    np.savez(tmp_path / "images.npz", images=digits.images, labels=digits.target)
    run(workbook, tmp_path, ["cnn"], "--data", "images.npz", "--quick")
