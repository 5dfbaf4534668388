"""Write the report's three files, all or none."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from helpers.display.report import wording
from helpers.display.report.page import Page
from helpers.display.text import write_csv
from helpers.evaluation.class_report import ESTIMATES, ClassReport

QUESTION_COLUMNS = ["answered", "correct", "share_correct", "correlation", *ESTIMATES, "flag", "reason"]
# Words near the start of each file, by which an earlier report is told from a user's own file.
SIGNATURES = {
    "report.html": ['<meta name="generator" content="ML Workbook">'],
    "questions.csv": ["question", "share_correct", "discrimination_se"],
    "students.csv": ["student", "share_correct", "chance_lowest_quarter"],
}


def question_table(report: ClassReport) -> pd.DataFrame:
    reasons = [wording.reason(question) for question in report.questions.itertuples()]
    return report.questions.assign(reason=reasons)[QUESTION_COLUMNS].round(4).reset_index()


def student_table(report: ClassReport) -> pd.DataFrame:
    tags = wording.tags(report.questions.index)
    try_next = ["; ".join(tags[j] for j in positions) for positions in report.students["try_next"]]
    return report.students.assign(try_next=try_next).round(4).reset_index()


def check_destination(folder: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse to replace anything but an earlier report."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. --out needs a folder.")
    for name, signature in SIGNATURES.items():
        if not (target := folder / name).exists():
            continue
        if any(source.exists() and source.samefile(target) for source in inputs):
            raise ValueError(f"The report would replace its own input, {target}. Choose another folder with --out.")
        start = b""
        if target.is_file():
            with target.open("rb") as file:
                start = file.read(500)
        if not all(words.encode() in start for words in signature):
            raise ValueError(
                f"{target} is not from an earlier report, so it is kept. Choose another folder with --out."
            )


def write_report(report: ClassReport, folder: Path) -> Path:
    """Return the page's path. If anything fails, an earlier report in `folder` stays whole."""
    check_destination(folder)
    html = Page(report).html()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".report-", dir=folder) as scratch:
        new = Path(scratch)
        (new / "report.html").write_text(html, encoding="utf-8", newline="\n")
        write_csv(question_table(report), new / "questions.csv", "utf-8-sig")  # the mark tells Excel it is UTF-8
        write_csv(student_table(report), new / "students.csv", "utf-8-sig")
        moves = [(folder / name, new / f"old-{name}") for name in SIGNATURES if (folder / name).exists()]
        _move_all_or_none(moves + [(new / name, folder / name) for name in SIGNATURES])
    return folder / "report.html"


def _move_all_or_none(moves: list[tuple[Path, Path]]) -> None:
    """On Windows a move fails while the file is open in Excel; then the others are moved back."""
    started = []
    try:
        for source, target in moves:
            started.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(started):
            if not source.exists():
                target.replace(source)
        raise
