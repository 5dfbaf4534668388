"""`workbook export`: saved runs become tables, figures, numbers and a report, for LaTeX."""

import argparse
from pathlib import Path


def add_export_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="such as knn, or a saved run's folder; by default all that have run")
    add("--to", type=Path, required=True, metavar="DIR", help="the folder of your report")
    add("--out", type=Path, metavar="DIR", help="the folder of an earlier run")


def export_for_latex(args: argparse.Namespace) -> int:
    from helpers.course.export.folder import write_export
    from helpers.course.export.runs import runs_to_export

    taken, said = runs_to_export(args.names, args.out)
    print(*said, *write_export(taken, args.to), sep="\n")
    return 0
