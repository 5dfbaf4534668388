"""Write the report's three files, all or none."""

from pathlib import Path

import pandas as pd

from helpers.data.cells import REPORT_FILES
from helpers.data.owned import Folder, locked
from helpers.display.text import as_csv
from helpers.report import wording
from helpers.report.analysis import ESTIMATES, ClassReport
from helpers.report.page import ReportPage

QUESTION_COLUMNS = ["answered", "correct", "share_correct", "correlation", *ESTIMATES, "flag", "reason"]


def question_table(report: ClassReport) -> pd.DataFrame:
    reasons = [wording.reason(question) for question in report.questions.itertuples()]
    return report.questions.assign(reason=reasons)[QUESTION_COLUMNS].round(4).reset_index()


def student_table(report: ClassReport) -> pd.DataFrame:
    tags = wording.tags(report.questions.index)
    try_next = ["; ".join(tags[j] for j in positions) for positions in report.students["try_next"]]
    return report.students.assign(try_next=try_next).round(4).reset_index()


def check_destination(folder: Path, export: Path) -> None:
    """Refuse, before any work, to replace anything but an earlier report as it was written."""
    if export.exists() and any((folder / name).exists() and export.samefile(folder / name) for name in REPORT_FILES):
        raise ValueError(f"The report would replace its own input, {export}. Choose another folder with --out.")
    Folder(folder).require_free(REPORT_FILES)


def write_report(report: ClassReport, folder: Path) -> Path:
    """Return the page's path. If anything fails, an earlier report in `folder` stays whole."""
    sheets = (as_csv(table(report)).encode("utf-8-sig") for table in (question_table, student_table))  # for Excel
    files = dict(zip(REPORT_FILES, (ReportPage(report).html().encode(), *sheets), strict=True))
    with locked(folder, patience=10):
        Folder(folder).write(files)
    return folder / "report.html"
