"""`workbook report`, from the command line to the files."""

import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers.cli import main
from helpers.report.analysis import simulated_quiz

FILES = ["questions.csv", "report.html", "students.csv"]
pytestmark = pytest.mark.filterwarnings("error")


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.addresses = "", set(), []
        self.feed(path.read_text(encoding="utf-8").split("</style>")[1])
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def marks():
    quiz = simulated_quiz(40, 12)
    table = quiz.answers.pivot(index="student", columns="question", values="correct")[quiz.questions]
    return table.rename(index=lambda name: name.replace("Simulated", "Pupil")).assign(Q2=1)


@pytest.fixture
def report(tmp_path):
    def run(table, *options, name="quiz.csv"):
        table.to_csv(tmp_path / name)
        return main(["report", str(tmp_path / name), "--out", str(tmp_path / "out"), *options])

    return run


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_three_files(report, marks, tmp_path):
    assert report(marks) == 0
    out = tmp_path / "out"
    assert sorted(name for name in contents(out) if name[0] != ".") == FILES
    questions, students = (pd.read_csv(out / name, index_col=0) for name in ("questions.csv", "students.csv"))
    assert questions["answered"].to_dict() == marks.count().to_dict() and list(questions.index) == list(marks)
    assert questions["correct"].to_dict() == marks.sum().to_dict()
    assert students["skipped"].to_dict() == marks.isna().sum(axis=1).to_dict()
    assert questions["flag"][["Q2", "Q7"]].tolist() == ["too easy", "probably mis-keyed"]
    page = Parsed(out / "report.html")
    assert "Probably mis-keyed Q7" in page.text and "All 40 who answered got it right" in page.text
    assert "script" not in page.tags and [address[:5] for address in page.addresses] == ["data:"]
    assert students["ability"].idxmin() in page.text.split("Students who may need help")[1].split("How reliable")[0]
    first = contents(out)
    assert report(marks) == 0 and contents(out) == first


def test_names_stay_text(report, marks, tmp_path):
    odd = ["<b>x</b>", "=1+1", "$x_$", "<script>", "{{ 7 }}", "@王"]
    marks.index, marks.columns = pd.Index([*odd, *marks.index[6:]], name="student"), [*odd[:5], *marks.columns[5:]]
    assert report(marks) == 0
    page = Parsed(tmp_path / "out" / "report.html")
    assert all(name in page.text for name in odd) and "script" not in page.tags
    for name in ("students.csv", "questions.csv"):
        table = pd.read_csv(tmp_path / "out" / name, dtype=str)
        assert table.iloc[:3, 0].tolist() == ["<b>x</b>", "'=1+1", "$x_$"]
        assert not table.stack().str.match("[=@+]").any()


def test_anonymous_leaves_no_name_anywhere(report, marks, tmp_path, capsys):
    marks = pd.concat([marks, marks[:2]]).assign(email=lambda table: table.index.str.replace(" ", "") + "@example.org")
    assert report(marks, "--anonymous") == 0
    everything = b"".join(contents(tmp_path / "out").values()).decode() + capsys.readouterr().out
    assert "Student 40" in everything and not re.search("(?i)pupil ?\\d|example.org", everything)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda marks: marks[:1], "too little data"),
        (lambda marks: marks[:6], "too little data"),
        (lambda marks: marks.iloc[:, :2], "too little data"),
        (lambda marks: marks[:15], "too few to be sure"),
        (lambda marks: marks.where(marks == 1), "--skipped wrong"),
        (lambda marks: marks * 0, "Every answer is marked wrong"),
        (lambda marks: marks * 0 + np.arange(12) % 2, "too little to tell students apart"),
        (lambda marks: marks * 0 + np.random.default_rng(0).integers(0, 2, marks.shape), "too little to tell"),
        (lambda marks: marks.where(np.equal.outer(np.arange(40) < 20, np.arange(12) < 6)), "no question in common"),
        (lambda marks: pd.concat([marks, pd.DataFrame({"Q7": [1]}, ["Lone"])]), "Too little to tell"),
    ],
)
def test_thin_data_is_said_plainly(report, marks, tmp_path, change, words):
    assert report(change(marks)) == 0
    text = Parsed(tmp_path / "out" / "report.html").text
    assert words in text and not re.search(r"\b(nan|inf|None)\b(?! of)", text)


def test_a_failed_run_leaves_the_earlier_report(report, marks, tmp_path, capsys, monkeypatch):
    assert report(marks) == 0
    earlier = contents(tmp_path / "out")
    assert report(marks.replace({0: "A", 1: "B"})) == 1 and "--key" in capsys.readouterr().err
    replace = Path.replace

    def locked(source, target):
        if source.name.startswith("new") and Path(target).name == "students.csv":
            raise PermissionError("students.csv is open in another program")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    assert report(marks[:20]) == 1 and "another program" in capsys.readouterr().err
    assert contents(tmp_path / "out") == earlier


@pytest.mark.parametrize(("name", "message"), [("out/students.csv", "its own input"), ("quiz.csv", "did not write")])
def test_a_users_file_is_never_replaced(report, marks, tmp_path, capsys, name, message):
    (tmp_path / "out").mkdir()
    marks.to_csv(tmp_path / "out" / "students.csv")
    before = contents(tmp_path / "out")
    assert report(marks, name=name) == 1 and message in capsys.readouterr().err
    assert contents(tmp_path / "out") == before


def test_limits_and_missing_files_write_nothing(report, tmp_path, capsys):
    assert report(pd.DataFrame(np.ones((2, 5001), dtype=int), ["a", "b"]).add_prefix("Q")) == 1
    assert "the limit is 5,000" in capsys.readouterr().err
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(101_000_000)
    for name, message in (("huge.csv", "limit of 100 MB"), ("none.csv", "no file")):
        assert main(["report", str(tmp_path / name), "--out", str(tmp_path / "out")]) == 1
        assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_report_that_the_teacher_has_edited_is_hers(report, marks, tmp_path, capsys):
    assert report(marks) == 0
    with (tmp_path / "out" / "students.csv").open("a") as file:
        file.write("Spoke to her on Monday")
    before = contents(tmp_path / "out")
    assert report(marks[:20]) == 1 and "students.csv" in capsys.readouterr().err
    assert contents(tmp_path / "out") == before
