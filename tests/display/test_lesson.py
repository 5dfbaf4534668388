import pandas as pd
import pytest
from markdown_it import MarkdownIt

from helpers.display import lesson as module
from helpers.display import style
from helpers.display.lesson import Lesson
from helpers.display.text import in_markdown, in_plot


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
    assert list(Lesson("scoreboard").saved(["knn", "irt", "gp"])) == ["knn"]
    notes = [metadata["workbook"]["failed"] for _, metadata in shown[-2:]]
    assert notes == ["Left out, as not run yet: gp.", "Left out, as from another kind of run: irt."]


def test_users_text_stays_text(shown):
    names = ["<b>x</b>", "=1+1", "$x_$", "*a* [b](c)"]
    lesson = Lesson("knn")
    lesson.table(pd.DataFrame({"name": names, "score": -1.0}), "names")
    assert "<b>" not in shown[0][0]["text/html"]
    assert (lesson.folder / "names.csv").read_text().splitlines()[2] == "'=1+1,-1"
    assert MarkdownIt().renderInline(in_markdown(" ".join(names))).count("<") == 2  # the span around it
    lesson.figure(style.panels(in_plot(names[2]))[0], "title", "A title")
    assert (lesson.folder / "title.png").exists()
