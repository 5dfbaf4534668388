"""Write the report's files, all or none."""

from pathlib import Path

import pandas as pd

from helpers.data.advice import shown
from helpers.data.cells import REPORT_FILES
from helpers.data.owned import Folder, locked
from helpers.display.text import as_csv
from helpers.report import wording
from helpers.report.analysis import ClassReport
from helpers.report.levels import ESTIMATES
from helpers.report.page import ReportPage

_PAGE, _QUESTIONS, _STUDENTS, _OPTIONS = REPORT_FILES


def question_table(report: ClassReport) -> pd.DataFrame:
    table = report.questions.assign(reason=wording.reasons(report), number=wording.question_numbers(report.questions))
    figures = ["answered", "correct", "share_correct", "correlation", *ESTIMATES]
    return table[[*figures, "flag", "reason", "number", "out_of", "share_of_points", "suggested_key"]].reset_index()


def student_table(report: ClassReport) -> pd.DataFrame:
    tags = wording.tags(report.quiz.items)
    try_next = ["; ".join(tags[j] for j in positions) for positions in report.students["try_next"]]
    figures = ["answered", "correct", "skipped", "share_correct", "ability", "ability_se", "chance_lowest_quarter"]
    return report.students.assign(try_next=try_next)[[*figures, "flag", "try_next", "points", "out_of"]].reset_index()


def _option_sheet(report: ClassReport) -> pd.DataFrame:
    table = report.options.assign(question=report.questions.index[report.options["question"]])
    return table[["question", "option", "keyed", "chosen", "correlation"]]


def check_destination(folder: Path, export: Path) -> None:
    """Refuse, before any work, to replace anything but an earlier report as it was written."""
    if export.exists() and any((folder / name).exists() and export.samefile(folder / name) for name in REPORT_FILES):
        raise ValueError(
            f"The report would replace its own input, {shown(str(export))}. Choose another folder with --out."
        )
    Folder(folder).require_free([_PAGE, _QUESTIONS, _STUDENTS])  # not every quiz has options


def write_report(report: ClassReport, folder: Path) -> Path:
    """Return the page's path. If anything fails, an earlier report in `folder` stays whole."""
    sheets = {_QUESTIONS: question_table(report), _STUDENTS: student_table(report)}
    if len(report.options):
        sheets[_OPTIONS] = _option_sheet(report)
    files = {name: as_csv(table.round(4)).encode("utf-8-sig") for name, table in sheets.items()}  # for Excel
    files[_PAGE] = ReportPage(report).html().encode()
    with locked(folder, patience=10):
        Folder(folder).write(files, drop=[_OPTIONS])
    return folder / _PAGE
