"""`workbook report`, from the command line to the files."""

import html
import re
import shlex
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers.cli import main
from helpers.data.simulate import simulate_class

FILES = ["questions.csv", "report.html", "students.csv"]
KEY = ["--key", "A,A,B,A,A,A,A,A,A,A"]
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
    """40 students and 12 questions, with 4% skipped. All get Q2 right, and Q7 is marked backwards."""
    y = simulate_class(40, 12).y.reshape(40, 12)
    table = pd.DataFrame(y, pd.Index([f"Pupil {n + 1:02}" for n in range(40)], name="student"), range(1, 13))
    table = table.add_prefix("Q").mask(np.random.default_rng(0).random(y.shape) < 0.04)
    return table.assign(Q2=1, Q7=1 - table["Q7"])


@pytest.fixture
def letters():
    """80 students' choices, where A is always right; `KEY` has question 3 wrong."""
    choices = simulate_class(80, 10, guessing=0.25).choices().reshape(80, 10)
    names = pd.Index([f"Pupil {n + 1:02}" for n in range(80)], name="student")
    return pd.DataFrame(np.array(list("ABCD"))[choices], names, range(1, 11)).add_prefix("Q")


def sheet(tmp_path, name):
    return pd.read_csv(tmp_path / "out" / f"{name}.csv", index_col=0, keep_default_na=False)


def advice(tmp_path):
    """The options that the page says to type, as a shell would read them."""
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    return [shlex.split(html.unescape(code)) for code in re.findall("(?s)<code>(.*?)</code>", page)]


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


def test_marks_that_do_not_add_up_are_the_first_thing_said(report, marks, tmp_path):
    for extra in (0, 1):
        assert report(marks.assign(Total=marks.sum(axis=1) + extra)) == 0
        opening = Parsed(tmp_path / "out" / "report.html").text.partition("averaged")[0]
        assert ("do not add up" in opening) == bool(extra)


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
        (lambda marks: marks * 0 + 1, "--skipped wrong"),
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


def test_partial_credit_counts_for_its_points(report, marks, tmp_path):
    full = pd.Series([2, 2, 5, 10], ["Q1", "Q2", "Q3", "Q4"])
    rng = np.random.default_rng(0)
    points = marks.iloc[:, :4] * 0 + rng.binomial(full, rng.uniform(0.5, 0.9, (40, 1)))
    assert report(points, "--full-marks", "2,2,5,10") == 0
    questions, students, out_of = sheet(tmp_path, "questions"), sheet(tmp_path, "students"), points.notna() * full
    assert list(questions)[-6:] == ["flag", "reason", "number", "out_of", "share_of_points", "suggested_key"]
    assert list(students)[-4:] == ["flag", "try_next", "points", "out_of"]
    np.testing.assert_allclose(questions["share_of_points"], points.mean() / full, atol=1e-4)
    assert questions["correct"].tolist() == (points == full).sum().tolist()
    np.testing.assert_allclose(students[["points", "out_of"]].T, [points.sum(axis=1), out_of.sum(axis=1)])
    scores, text = 100 * points.sum(axis=1) / out_of.sum(axis=1), Parsed(tmp_path / "out" / "report.html").text
    assert f"The class averaged {scores.mean():.0f}%" in text and f"is {scores.std():.1f} percentage points" in text
    assert f"the class's average would be {points.sum().sum() / 40 / 19:.0%}" in text


@pytest.mark.parametrize("right", ["A", "x = 1, or 2", 'it\'s <b>$5 & "more"'])
def test_the_pages_advice_mends_a_wrong_key(report, letters, tmp_path, right):
    letters["Q3"] = letters["Q3"].replace("A", right)
    assert report(letters, *KEY) == 0
    assert sheet(tmp_path, "questions")["suggested_key"].tolist() == ["", "", right] + [""] * 7
    options = sheet(tmp_path, "options").loc["Q3"].set_index("option")
    assert list(options) == ["keyed", "chosen", "correlation"] and list(options.index[options["keyed"]]) == ["B"]
    assert options["chosen"].to_dict() == letters["Q3"].value_counts().to_dict()
    before, (rekey, drop) = sheet(tmp_path, "students")["points"], advice(tmp_path)
    assert rekey == ["--rekey", f"3={right}"] and drop == ["--drop", "3"]

    assert report(letters, *KEY, *rekey) == 0 and not advice(tmp_path)
    gain = sheet(tmp_path, "students")["points"] - before
    assert gain.tolist() == letters["Q3"].map({right: 1, "B": -1}).fillna(0).tolist()
    text = Parsed(tmp_path / "out" / "report.html").text.split("Whose score changes")[1].split("Every question")[0]
    listed = re.findall(r"(Pupil \d+) \d+% \((\d+) of 10\) \d+% \((\d+) of 10\)", text)
    assert sorted(listed) == [(name, str(before[name]), str(before[name] + n)) for name, n in gain.items() if n]


def test_a_question_keeps_its_number_or_place_after_a_drop(report, letters, tmp_path):
    numbered = letters.set_axis([f"{n}. What is part {n}?" for n in range(11, 21)], axis=1)
    unnumbered = letters.set_axis([f"What about {word}?" for word in "abcdefghij"], axis=1)
    for table, first, tag, number in ((numbered, "11", "No. 13", 13), (unnumbered, "1", "3rd", 3)):
        assert report(table, *KEY, "--drop", first) == 0
        assert f"Probably mis-keyed {tag} {table.columns[2]}" in Parsed(tmp_path / "out" / "report.html").text
        assert sheet(tmp_path, "questions")["number"].iloc[1] == number and advice(tmp_path)[0][1] == f"{number}=A"


def test_students_with_no_marked_answer_are_named(report, marks, tmp_path):
    assert report(pd.concat([marks, pd.DataFrame({"Q7": [1, None]}, ["Lone", "Away"])]), "--drop", "7") == 0
    text = Parsed(tmp_path / "out" / "report.html").text
    assert "any figure: Away, Lone." in text and "Lone 100% (1 of 1) No marked answer" in text
    assert len(sheet(tmp_path, "students")) == 40


def test_a_class_that_did_badly_is_told_so(report, marks, tmp_path):
    assert report(marks * 0 + (np.random.default_rng(0).random(marks.shape) < 0.25)) == 0
    text = Parsed(tmp_path / "out" / "report.html").text
    assert "The class as a whole did badly" in text and "No student stands out" not in text


def test_a_long_report_opens_with_its_contents_and_flags(report, marks, tmp_path):
    assert report(pd.concat([marks.rename(index=f"{{}}{copy}".format) for copy in "abc"])) == 0
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    opening = page[: page.index("<h2")]
    assert "Contents" in opening and re.search("mis-keyed</span>\\s*<a [^>]*>Q7<", opening)
    assert set(re.findall('href="#([^"]*)', opening)) == set(re.findall(' id="([^"]*)', page))


def test_only_our_own_options_file_is_replaced_or_removed(report, marks, letters, tmp_path, capsys):
    file = tmp_path / "out" / "options.csv"
    assert report(letters, *KEY) == 0 and file.exists()
    assert report(marks) == 0 and not file.exists()
    file.write_text("Mine")
    assert report(marks) == 0
    before = contents(tmp_path / "out")
    assert report(letters, *KEY) == 1 and "options.csv" in capsys.readouterr().err
    assert contents(tmp_path / "out") == before and before["options.csv"] == b"Mine"
