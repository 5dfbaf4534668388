"""The arguments of `workbook mark`."""

import argparse
from pathlib import Path


def add_marking_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "This runs the students' code with your rights. It limits time and memory, but is no sandbox."
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="holds a folder for each student")
    add("--out", type=Path, default=Path("marks"), metavar="OUT", help="the folder to write to (default: marks)")
    add("--lesson", action="append", default=[], metavar="NAME", help="may be repeated (default: all handed in)")
    add("--seconds", type=float, default=5, metavar="S", help="processor time for each answer (default: 5)")
    add("--memory", type=float, default=1000, metavar="MB", help="memory for each answer (default: 1000)")
    parser.set_defaults(action=_mark)


def _mark(args: argparse.Namespace) -> int:
    from helpers.course.marking.marks import mark_class
    from helpers.course.marking.supervise import Allowance

    if not (args.seconds > 0 and args.memory > 0):
        raise ValueError("--seconds and --memory must be above 0.")
    print(mark_class(args.folder, args.out, args.lesson, Allowance(args.seconds, args.memory)))
    return 0
