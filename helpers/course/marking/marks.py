"""Mark a class, and write marks.csv and a page for each student."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd
from jinja2 import Template
from tqdm import tqdm

from helpers.book import notebooks
from helpers.course.assignment import exercises_of
from helpers.course.marking.handed_in import AnswerSheet, Submission, Version, holds_notebook, visible_files
from helpers.course.marking.supervise import Allowance, run_trials
from helpers.course.marking.trial import Trial
from helpers.data.owned import RECORD, Folder, checksum, locked
from helpers.data.paths import SHIPPED
from helpers.display.text import as_csv

_COLUMNS = ["student", "lesson", "exercise", "points", "out_of", "note"]
_LIBRARIES = {"helpers", "sklearn", "torch", "cvxopt", "statsmodels", "skimage", "cv2", "jax", "tensorflow"}


@dataclass
class _Row:
    student: str
    lesson: str = ""
    exercise: str = ""
    points: int = 0
    out_of: int = 1
    note: str = ""
    version: Version | None = None  # the one that the note is about


def _students(folder: Path, out: Path) -> tuple[list[Path], list[str]]:
    """Each folder, and each loose notebook or archive, but no marking's output. Also a line on each other file."""
    if not folder.is_dir():
        raise ValueError(f"There is no folder {folder}.")
    found, others = [], []
    for path in sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))):
        ours = (out / "students").resolve().is_relative_to(path.resolve())
        if any(holds_notebook(file) or file.suffix.lower() == ".zip" for file in visible_files(path)):
            if ours:
                raise ValueError(f"{out} is inside what {path.name} handed in. Choose another folder with --out.")
            found.append(path)
        elif path.is_dir() and not ours and not ((path / RECORD).exists() and (path / "marks.csv").exists()):
            found.append(path)
        elif path.is_file() and path.resolve() != (out / "marks.csv").resolve():
            others.append(f"  {path.name}: Not a notebook, so it has no rows in marks.csv.")
    if not found:
        cause = f"{folder} holds no students. Give each a folder in it, with their notebooks inside."
        raise ValueError("\n".join([cause, *others]))
    return found, others


def _page_name(student: str) -> str:
    """Safe on any system, and different for names that differ only in case or in what is left out."""
    words = "-".join(re.findall(r"\w+", student))[:40] or "student"
    return f"students/{words}-{checksum(student.encode(errors='backslashreplace'))[:8]}.html"


def _rows(handed_in: dict[str, Submission], sheets: list[AnswerSheet]) -> tuple[list[_Row], list[tuple[_Row, Version]]]:
    """Everyone gets the same rows, and has no points yet. Also the versions that could earn them."""
    rows, tries = [], []
    for sheet in sheets:
        blanked = any(copy.blanked for work in handed_in.values() for copy in work.copies.get(sheet.name, []))
        for student, work in handed_in.items():
            for name in (name for name in sheet.exercises if blanked or name not in sheet.blanks):
                rows.append(row := _Row(student, sheet.name, name))
                if isinstance(found := work.versions(sheet, name), str):
                    row.note = " ".join([found, *work.faults]).strip()
                else:
                    row.version = found[0]
                    tries += [(row, version) for version in found]
    unread = [_Row(student, out_of=0, note=" ".join(work.faults)) for student, work in handed_in.items()]
    return sorted(rows, key=lambda row: row.student) or unread, tries


def _award(tries: list[tuple[_Row, Version]], sheets: list[AnswerSheet], limits: Allowance) -> None:
    """The whole class meets the same cases, which are new at each marking."""
    exercises = {(sheet.name, name): exercise for sheet in sheets for name, exercise in sheet.exercises.items()}
    cases = {key: exercise.cases() for key, exercise in exercises.items()}
    taught = {sheet.name: {"torch"} & {name for line in sheet.given for name in line.gives} for sheet in sheets}
    trials = []
    for row, (_, program, modules) in tries:
        key = row.lesson, row.exercise
        refused = [*(_LIBRARIES - taught[row.lesson]), *exercises[key].shortcuts]
        trials.append(Trial(*key, program, modules, cases[key], refused))
    outcomes = run_trials(trials, limits, ["scipy.stats", *set().union(*taught.values())])
    for number, outcome in tqdm(outcomes, "Marking", len(trials), unit="answer", mininterval=1):
        row, version = tries[number]
        key = row.lesson, row.exercise
        state, text = ("raised", outcome) if isinstance(outcome, str) else exercises[key].compare(outcome, cases[key])
        if not row.points and (state == "right" or version == row.version):
            row.points, row.version = int(state == "right"), version
            row.note = " ".join(re.sub(r"\*\*(?:[✓✗] )?([A-Z][a-zA-Z .:]+)\*\*", r"\1", text).split())


def _outputs(rows: list[_Row], handed_in: dict[str, Submission]) -> dict[str, bytes]:
    table = pd.DataFrame(map(vars, rows), columns=_COLUMNS, dtype=object)
    files = {"marks.csv": as_csv(table).encode("utf-8-sig", "backslashreplace")}  # for Excel
    page = Template(Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True)
    for student, work in handed_in.items():
        html = page.render(student=student, work=work, rows=[row for row in rows if row.student == student])
        files[_page_name(student)] = html.encode(errors="backslashreplace")
    return files


@cache
def _sheets() -> list[AnswerSheet]:
    return [AnswerSheet(name, path) for name, path in notebooks.find(SHIPPED).items() if exercises_of(name)]


def mark_class(folder: Path, out: Path, lessons: list[str], limits: Allowance) -> str:
    """Returns what to tell the user."""
    sheets = _sheets()
    if unknown := set(lessons) - {sheet.name for sheet in sheets}:
        raise ValueError(f"{min(unknown)!r} cannot be marked. Choose from: {', '.join(s.name for s in sheets)}.")
    (students, others), target = _students(folder, out), Folder(out)
    target.require_free(["marks.csv", *(_page_name(path.name) for path in students)])
    with locked(out):
        handed_in = {path.name: Submission(path, sheets) for path in tqdm(students, "Reading", unit="student")}
        lessons = lessons or [lesson for work in handed_in.values() for lesson in work.copies]
        rows, tries = _rows(handed_in, sheets := [sheet for sheet in sheets if sheet.name in lessons])
        _award(tries, sheets, limits)
        target.write(_outputs(rows, handed_in), drop=[n for n in target.recorded() if n.startswith("students/")])
    marked = ", ".join(sheet.name for sheet in sheets) or "no lesson"
    lines = [
        f"Marked {len(students)} on {marked}: {sum(r.points for r in rows)} of {sum(r.out_of for r in rows)} points."
    ]
    lines += [f"  {student}: {fault}" for student, work in handed_in.items() for fault in work.faults]
    return "\n".join(
        [*lines, *others, f"The marks: {out / 'marks.csv'}", f"A page for each student: {out / 'students'}"]
    )
