"""The `workbook` command. Each action imports what it needs, so that `--help` is instant."""

import argparse
import atexit
import gc
import io
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from helpers.course.export import command as export
from helpers.course.marking.command import add_marking_arguments
from helpers.report import command as report


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key.strip(), value


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _run(args: argparse.Namespace) -> int:
    from helpers.book.forked import kernel_parent
    from helpers.book.outputs import Outputs

    flags = {"quick": "true" if args.quick else "", "data": args.data, "target": args.target}
    settings = dict(args.set) | {key: value for key, value in flags.items() if value}
    with tempfile.TemporaryDirectory() as folder, kernel_parent(Outputs.here(args.out).root / "notebooks") as fork:
        from helpers.book.run import run_notebooks  # while the kernels' parent does its own importing

        if args.anonymous and args.data:  # a notebook shows its file's name, which may be a student's
            if not Path(args.data).is_file():
                raise ValueError("There is no file of that name.")
            settings["data"] = shutil.copyfile(args.data, f"{folder}/quiz")
        reading = report.reading_options(args)
        return run_notebooks(args.names, args.out, settings, reading, args.jobs, args.cluster, fork)


def _html(args: argparse.Namespace) -> int:
    from helpers.book.outputs import Outputs
    from helpers.book.site import build_site, require_site_free

    outputs = Outputs.here(args.out)
    require_site_free(outputs, {})
    with outputs.locked():
        print(f"The book: {build_site(outputs, args.live)}")
    return 0


def _serve(args: argparse.Namespace) -> int:
    from helpers.book.outputs import Outputs
    from helpers.book.serve import serve_book

    serve_book(Outputs.here(args.out).build / "html", args.port)
    return 0


def _clean(args: argparse.Namespace) -> int:
    from helpers.book.outputs import Outputs

    outputs = Outputs.here(args.out)
    if kept := outputs.clean():
        print(f"Kept in {outputs.build}: {len(kept)} that the workbook has no record of writing, such as {kept[0]}")
    return 0


def _publish(args: argparse.Namespace) -> int:
    from helpers.book.publish import publish

    print(publish(check_only=args.check))
    return 0


def _sync(args: argparse.Namespace) -> int:
    from helpers.book.sync import sync_cells

    print(sync_cells())
    return 0


def _init(args: argparse.Namespace) -> int:
    from helpers.course.init import init

    print(init(args.folder, solutions=not args.no_solutions, old=args.old, assignment=args.assignment))
    return 0


def _new(args: argparse.Namespace) -> int:
    from helpers.course.new import new_project

    print(new_project(args.name))
    return 0


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="workbook", description="Machine learning, derived, built, checked and compared."
    )
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="execute notebooks, and write their figures and the HTML book")
    run.add_argument("names", nargs="*", metavar="NAME", help="such as knn or svm; all of them by default")
    run.add_argument("--out", type=Path, metavar="DIR", help="write DIR/figures and DIR/build")
    run.add_argument("--quick", action="store_true", help="do each step on a smaller job")
    run.add_argument(
        "--set", type=_setting, action="append", default=[], metavar="KEY=VALUE", help="change a parameter"
    )
    run.add_argument("--data", metavar="FILE", help="your own quiz export, table or images")
    run.add_argument("--target", metavar="COLUMN", help="the column of your table to predict")
    run.add_argument("--jobs", type=_count, metavar="N", help="notebooks at a time; by default one a core, up to 4")
    run.add_argument("--cluster", default="", metavar="ADDRESS", help="a Dask scheduler for sweeps, seeds and folds")
    report.add_reading_options(run)
    run.set_defaults(action=_run)

    teacher = commands.add_parser("report", help="turn a quiz export into a report for its teacher")
    report.add_arguments(teacher)
    teacher.set_defaults(action=report.report_on_quiz)

    latex = commands.add_parser("export", help="write a run's tables, figures and numbers for a LaTeX report")
    export.add_export_arguments(latex)
    latex.set_defaults(action=export.export_for_latex)

    init = commands.add_parser("init", help="lay out a working copy of the workbook")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument("--no-solutions", action="store_true", help="leave out the solutions, to hand it out")
    init.add_argument("--assignment", action="store_true", help="no solutions, and blanks in each algorithm")
    init.add_argument("--from", dest="old", type=Path, metavar="OLD", help="carry over your work from an earlier copy")
    init.set_defaults(action=_init)

    add_marking_arguments(commands.add_parser("mark", help="mark the notebooks that a class has handed in"))

    new = commands.add_parser("new", help="start a project: a notebook with a model, its checks and a write-up")
    new.add_argument("name", metavar="NAME", help="of the notebook, and of its model on the scoreboard")
    new.set_defaults(action=_new)

    html = commands.add_parser("html", help="build the HTML book without executing anything")
    html.add_argument("--out", type=Path, metavar="DIR", help="the folder of an earlier run")
    html.add_argument("--live", action="store_true", help="with Python running in the page; needs npm once")
    html.set_defaults(action=_html)

    serve = commands.add_parser("serve", help="open the built book in a browser, from this computer only")
    serve.add_argument("--out", type=Path, metavar="DIR", help="the folder of an earlier run")
    serve.add_argument("--port", type=int, default=8000, metavar="N", help="8000 by default; 0 for any free one")
    serve.set_defaults(action=_serve)

    clean = commands.add_parser("clean", help="delete what the workbook wrote under build/, and nothing else")
    clean.add_argument("--out", type=Path, metavar="DIR", help="the folder of an earlier run")
    clean.set_defaults(action=_clean)

    publish = commands.add_parser("publish", help="put the last run's outputs into notebooks/, for a commit")
    publish.add_argument("--check", action="store_true", help="only say whether the run is fit to publish")
    publish.set_defaults(action=_publish)

    sync = commands.add_parser("sync", help="copy each algorithm.py into its lesson's cells")
    sync.set_defaults(action=_sync)
    return top


def main(argv: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack the letters of a name
    args = parser().parse_args(argv)
    # Libraries load many objects and no garbage. Searching them for it, now and at the end, takes a fifth of a report.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]  # 0.7 s, for a format that no notebook has
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop the kernels, as for Ctrl-C
    try:
        return args.action(args)
    except (ValueError, OSError, MemoryError) as error:
        print(f"workbook: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nworkbook: interrupted. Your notebooks and the last good results are whole.", file=sys.stderr)
        return 130


if __name__ == "__main__":
    sys.exit(main())
