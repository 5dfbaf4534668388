"""`workbook report`: a quiz export becomes a page and two spreadsheets."""

import argparse
from functools import partial
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a CSV, TSV, xlsx or zip export of a quiz")
    add("--out", type=Path, default=Path("report"), metavar="DIR", help="the folder to write to (default: report)")
    add("--anonymous", action="store_true", help="replace the students' names by numbers in every output")
    add("--skipped", choices=["unanswered", "wrong"], default="", help="what a blank is (default: unanswered)")
    add = partial(
        parser.add_argument_group("to rescore; each may be repeated").add_argument, action="append", default=[]
    )
    add("--rekey", metavar="QUESTION=ANSWER", help="mark a question against another answer, as in 7=B")
    add("--drop", metavar="QUESTION", help="leave a question out of every score")
    add = parser.add_argument_group("where the file does not say").add_argument
    add("--key", default="", help="the right answers, as in B,A,D, or a file of them")
    add("--missing", action="append", default=[], metavar="CODE", help="what stands for no answer, such as 9")
    add("--full-marks", default="", metavar="POINTS", help="what the questions are worth, as in 2 or 1,1,3")
    add("--student", default="", metavar="COLUMN", help="the column that tells students apart")
    add("--question", default="", metavar="COLUMN", help="with a row for each answer: the column of questions")
    add("--correct", default="", metavar="COLUMN", help="with a row for each answer: the column of marks")
    add("--rows", choices=["students", "questions"], default="", help="what each row of a grid of marks is")
    add("--ignore", action="append", default=[], metavar="COLUMN", help="leave a column out; may be repeated")
    add("--include", action="append", default=[], metavar="COLUMN", help="take a column as a question; may be repeated")
    add("--sheet", default="", metavar="NAME", help="a workbook's sheet (default: the fullest)")
    add("--encoding", default="", metavar="NAME", help="such as cp1250, if names come out garbled")


def report_on_quiz(args: argparse.Namespace) -> int:
    from helpers.data.advice import DISCREET, wording
    from helpers.data.quiz import counted
    from helpers.report.analysis import analyse, load_quiz
    from helpers.report.files import check_destination, write_report

    with wording(DISCREET, args.anonymous):
        check_destination(args.out, args.file)
    quiz = load_quiz(**{name: value for name, value in vars(args).items() if name not in ("out", "action")})
    page = write_report(analyse(quiz), args.out)
    sizes = {"student": quiz.skipped, "question": quiz.questions, "answer": quiz.marks}
    read = f"Read {', '.join(counted(len(items), thing) for thing, items in sizes.items())} ({quiz.layout})."
    print("\n  ".join([read, *quiz.notes]) + f"\nThe report: {page}")
    return 0
