import pandas as pd
import pytest
from markdown_it import MarkdownIt

from helpers.data.answers import load_answers
from helpers.data.simulate import simulate_class
from helpers.data.tables import read_table
from helpers.display import output as module, style
from helpers.display.lesson import Lesson
from helpers.display.text import in_markdown, in_plot
from helpers.evaluation import runs
from helpers.evaluation.intervals import Estimate


@pytest.fixture
def shown(tmp_path, monkeypatch):
    outputs = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(module, "display", lambda data, metadata=None, raw=True: outputs.append((data, metadata)))
    return outputs


def test_a_false_claim_is_a_marked_note(shown):
    Lesson("knn").claim(False, "Pigs fly.")
    assert "does not hold" in shown[0][0]["text/markdown"]
    assert shown[0][1] == {"workbook": {"failed": "Pigs fly."}}


def test_own_data_gets_no_default_prose_and_no_reported_figure(shown):
    for data, expected in (("", 2), ("mine.csv", 0)):
        shown.clear()
        lesson = Lesson("knn", data)
        lesson.about("About Eedi.")
        lesson.claim(True, "Eedi is large.")
        lesson.record("kNN by student", "test", "accuracy", 0.5)
        assert sum("Eedi" in output["text/markdown"] for output, _ in shown) == expected
        assert pd.read_csv(lesson.folder / "results.csv")["reported"].notna().item() == (data == "")


def test_results_of_another_kind_are_named_and_left_out(shown):
    Lesson("knn").record("a", "test", "accuracy", 0.5)
    Lesson("irt", quick=True).record("a", "test", "accuracy", 0.5)
    Lesson("svm", "mine.csv").record("a", "test", "accuracy", 0.5)
    assert list(Lesson("scoreboard").saved(["knn", "irt", "svm", "gp"])) == ["knn"]
    note = shown[-1][1]["workbook"]["differs"]
    assert "irt was run quickly" in note and "svm was run in full on mine.csv" in note
    assert "gp has not been run yet. Left out: Gaussian process" in note


def test_a_run_on_other_data_keeps_the_saved_results(shown):
    for data, score in (("", 0.5), ("mine.csv", 0.7), ("yours.csv", 0.9), ("mine.csv", 0.8)):
        Lesson("knn", data).record("a", "test", "accuracy", score)
    Lesson("knn")
    for data, score in (("", 0.5), ("mine.csv", 0.8), ("yours.csv", 0.9)):
        folder = Lesson("scoreboard", data).saved(["knn"])["knn"]
        assert pd.read_csv(folder / "results.csv")["value"].item() == score


def test_a_lesson_leaves_a_users_files_alone(shown, tmp_path):
    Lesson("knn").table(pd.DataFrame({"a": [1]}), "outdated")
    (notes := tmp_path / "build/lab/knn/notes.csv").write_text("mine")
    Lesson("knn").record("a", "test", "accuracy", 0.5)
    assert sorted(path.name for path in notes.parent.glob("*.csv")) == ["notes.csv", "results.csv"]
    with pytest.raises(FileExistsError, match="notes.csv"):
        Lesson("knn").table(pd.DataFrame({"a": [1]}), "notes")
    with pytest.raises(ValueError, match="no folder"):
        Lesson("knn").table(pd.DataFrame({"a": [1]}), "../notes")
    assert notes.read_text() == "mine"


def test_a_helper_edited_since_the_run_is_named(shown, monkeypatch):
    Lesson("svm").record("a", "test", "accuracy", 0.5)
    edited = runs.helper_marks() | {"evaluation/intervals.py": "", "models/never_loaded.py": ""}
    monkeypatch.setattr(runs, "helper_marks", lambda: edited)
    assert list(Lesson("scoreboard").saved(["svm"])) == ["svm"]
    assert shown[-1][1]["workbook"]["differs"] == "svm was run before a change to helpers/evaluation/intervals.py."


def test_a_lesson_agrees_with_a_reported_figure_only_inside_its_interval(shown):
    lesson, row = Lesson("knn"), ("kNN by student", "test", "accuracy")  # reported as 0.6842
    for estimate, agrees in ((Estimate(0.70, 0.68, 0.72), True), (Estimate(0.686, 0.685, 0.687), False)):
        lesson.record(*row, estimate)
        assert lesson.agrees(*row) == agrees


def test_users_text_stays_text(shown):
    names = ["<b>x</b>", "=1+1", "$x_$", "*a* [b](c)"]
    lesson = Lesson("knn")
    lesson.table(pd.DataFrame({"name": names, "score": -1.0}), "names")
    assert "<b>" not in shown[0][0]["text/html"]
    assert (lesson.folder / "names.csv").read_text().splitlines()[2] == "'=1+1,-1"
    assert MarkdownIt().renderInline(in_markdown(" ".join(names))).count("<") == 2  # the span around it
    lesson.figure(style.panels(in_plot(names[2]))[0], "title", "A title")
    assert (lesson.folder / "title.png").exists()


def test_a_file_is_found_from_the_top_folder_and_from_notebooks(shown, tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    simulate_class(40, 12).answers.to_csv(tmp_path / "quiz.csv", index=False)
    monkeypatch.chdir(tmp_path / "notebooks")
    Lesson("knn", load_answers("quiz.csv")).record("a", "test", "accuracy", 0.5)
    assert list(Lesson("scoreboard", load_answers("../quiz.csv")).saved(["knn"])) == ["knn"]
    assert len(read_table("quiz.csv", "correct", classes=True).y) == 480
    simulate_class(30, 12).answers.to_csv("quiz.csv", index=False)
    assert load_answers("quiz.csv").train.X["student"].nunique() == 30  # the nearer file wins


def test_a_message_in_a_notebook_names_a_parameter_that_then_works(shown, tmp_path, monkeypatch):
    monkeypatch.setattr("builtins.__IPYTHON__", True, raising=False)
    letters = pd.DataFrame(simulate_class(40, 3).y.reshape(40, 3)).map("AB".__getitem__).add_prefix("Q")
    letters.rename_axis("student").to_csv("quiz.csv")
    with pytest.raises(ValueError, match="options = ") as refusal:
        load_answers("quiz.csv")
    assert "--" not in str(refusal.value)
    Lesson("knn", load_answers("quiz.csv", {"key": "B,B,B"})).record("a", "test", "accuracy", 0.5)
    assert not Lesson("scoreboard", load_answers("quiz.csv", {"key": "A,B,B"})).saved(["knn"])
    with pytest.raises(ValueError, match="names from: student"):
        load_answers("quiz.csv", {"keys": "B"})
    with pytest.raises(ValueError, match='with target = "'):
        read_table("quiz.csv", "", classes=True)
