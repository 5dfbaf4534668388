"""`workbook report`: a quiz export becomes a page and two or three spreadsheets."""

import argparse
from pathlib import Path
from typing import Any

_SEVERAL: dict[str, Any] = {"action": "append"}
# The options of `read_quiz`, which `workbook run` takes too.
_READING: dict[str, dict[str, Any]] = {
    "anonymous": {"action": "store_true", "help": "replace the students' names by numbers in every output"},
    "skipped": {"choices": ["unanswered", "wrong"], "help": "what a blank is (default: unanswered)"},
    "rekey": _SEVERAL | {"metavar": "QUESTION=ANSWER", "help": "mark a question again, as in 7=B; may be repeated"},
    "drop": _SEVERAL | {"metavar": "QUESTION", "help": "leave a question out of every score; may be repeated"},
    "key": {"help": "the right answers, as in B,A,D; a file of them; or the name of their row or column"},
    "missing": _SEVERAL | {"metavar": "CODE", "help": "what stands for no answer, such as 9; may be repeated"},
    "full_marks": {"metavar": "POINTS", "help": "what the questions are worth, as in 2 or 1,1,3"},
    "student": {"metavar": "COLUMN", "help": "the column that tells students apart"},
    "question": {"metavar": "COLUMN", "help": "with a row for each answer: the column of questions"},
    "correct": {"metavar": "COLUMN", "help": "with a row for each answer: the column of marks"},
    "rows": {"choices": ["students", "questions"], "help": "what each row of a grid of marks is"},
    "ignore": _SEVERAL | {"metavar": "NAME", "help": "leave out a column or a row; may be repeated"},
    "include": _SEVERAL | {"metavar": "NAME", "help": "take a column as a question, or a row as a student"},
    "sheet": {"metavar": "NAME", "help": "a workbook's sheet (default: the fullest)"},
    "encoding": {"metavar": "NAME", "help": "such as cp1250, if names come out garbled"},
}


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how to read a quiz")
    for name, settings in _READING.items():
        group.add_argument(f"--{name.replace('_', '-')}", **settings)


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _READING if (value := getattr(args, name))}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a CSV, TSV, xlsx or zip export of a quiz")
    add("--out", type=Path, default=Path("report"), metavar="DIR", help="the folder to write to (default: report)")
    add_reading_options(parser)


def report_on_quiz(args: argparse.Namespace) -> int:
    from helpers.data.advice import DISCREET, wording
    from helpers.data.quiz import counted
    from helpers.report.analysis import analyse, load_quiz
    from helpers.report.files import check_destination, write_report

    with wording(DISCREET, args.anonymous):
        check_destination(args.out, args.file)
    quiz = load_quiz(args.file, **reading_options(args))
    page = write_report(analyse(quiz), args.out)
    sizes = {"student": quiz.skipped, "question": quiz.questions, "answer": quiz.marks}
    read = f"Read {', '.join(counted(len(items), thing) for thing, items in sizes.items())} ({quiz.layout})."
    print("\n  ".join([read, *quiz.notes]) + f"\nThe report: {page}")
    return 0
