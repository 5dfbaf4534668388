"""Which saved runs `workbook export` takes, and what each of them holds."""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from helpers.book.notebooks import is_workbook
from helpers.data import cells
from helpers.display.catalogue import as_saved, lessons_in
from helpers.display.exhibits import Exhibit, read_exhibits
from helpers.display.text import from_spreadsheet
from helpers.display.trail import headings_above
from helpers.evaluation.results import COLUMNS
from helpers.evaluation.runs import EXHIBITS, Run, differences, helper_marks, saved_runs

_PLACES = ("build/saved", "build/lab")
_ADVICE = (
    "A notebook that has a `Lesson` is saved by `workbook run`, or by Run All in JupyterLab. "
    "After `workbook run --out DIR`, add `--out DIR` here too."
)


def _cells_of(path: Path) -> pd.DataFrame:
    """A CSV's cells, as text."""
    table = pd.read_csv(path, dtype=str, keep_default_na=False, encoding_errors="replace")
    return table.map(from_spreadsheet, na_action="ignore").rename(columns=from_spreadsheet)


@dataclass(frozen=True)
class TakenRun:
    name: str
    folder: Path
    run: Run
    notebook: Path  # it may be gone

    def title(self) -> str:
        return next(filter(None, headings_above(as_saved(self.notebook)).values()), self.name)

    def results(self) -> pd.DataFrame:
        """The recorded rows. Format 1 has only the copy with six digits."""
        for path in filter(Path.exists, (self.folder / EXHIBITS / "results.csv", self.folder / "results.csv")):
            if list(table := _cells_of(path)) == COLUMNS:
                return table.assign(**{name: table[name].replace("", "nan").map(float) for name in COLUMNS[4:]})
        return pd.DataFrame(columns=COLUMNS)

    def exhibits(self) -> list[Exhibit]:
        """What the run showed, then its other tables and pictures, which in format 1 are all that there is."""
        found = read_exhibits(self.folder)
        known = {"results.csv", *(exhibit.name + (".csv" if exhibit.rows else ".png") for exhibit in found)}
        for path in sorted(path for path in self.folder.iterdir() if path.name not in known):
            if path.suffix == ".png":
                found.append(Exhibit(path.stem))
            elif path.suffix == ".csv":
                with suppress(ValueError):  # a notebook may write anything to `lesson.folder`
                    found.append(Exhibit.of(_cells_of(path), path.stem))
        return found

    def with_others(self) -> list["TakenRun"]:
        """Itself, and any second `Lesson` of its notebook."""
        others = {path.parent: Run.read(path.parent) for path in sorted(self.folder.glob(f"{EXHIBITS}/*/run.json"))}
        return [self, *(TakenRun(f"{self.name}-{run.lesson}", at, run, self.notebook) for at, run in others.items())]

    def picture(self, name: str) -> Path:
        pdf = self.folder / EXHIBITS / f"{name}.pdf"
        return pdf if pdf.exists() and pdf.stat().st_size else self.folder / f"{name}.png"


def _quick(run: Run) -> bool:
    """A notebook may have the parameter without passing it to its `Lesson`."""
    return run.quick or run.parameters.get("quick") is True


def run_caveat(run: Run) -> str:
    """How a run differs from a full one as the lesson stands, in sentences for its captions."""
    notes = {
        "A check failed in this run, so these results may be wrong.": run.failed,
        "Quick run: a smaller job, so these are not final results.": _quick(run),
        "Simulated data.": run.data == "simulated",
        f"Run with {run.settings}.": run.changed,
    }
    return " ".join(note for note, applies in notes.items() if applies)


def _described(folder: Path, run: Run) -> str:
    data = {"default": "", "simulated": "simulated data"}.get(run.data, run.dataset or "your file")
    kind = (
        f"{'quick' if _quick(run) else 'full'} run{f' on {data}' * bool(data)}{f' with {run.settings}' * run.kind[2]}"
    )
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(run.time))
    with suppress(ValueError):  # on Windows, it may be on another drive
        folder = Path(os.path.relpath(folder))
    return f"the {kind}{' in JupyterLab' * (folder.parent.name == 'lab')}, saved {when} ({folder})"


def _remarks(taken: TakenRun, runs: dict[Path, Run]) -> list[str]:
    """Which run was taken, how it is out of date, and which others there are."""
    now = [cells.code_mark(cells.source(cell)) for cell in cells.working(as_saved(taken.notebook))]
    notes = [f"It {note}." for note in differences(replace(taken.run, changed={}), now, helper_marks(), [])]
    notes += ["One of its checks failed, and its captions say so. See the notebook's page."] * bool(taken.run.failed)
    if taken.notebook.parent.is_dir() and not taken.notebook.exists():
        notes.append(f"Its notebook, {taken.notebook.name}, is not in {taken.notebook.parent}.")
    if not (taken.folder / EXHIBITS).is_dir():
        notes.append("Run it again for vector figures, and for the tables that have no name.")
    for folder, run in runs.items():
        if folder != taken.folder and run.finished is not False:
            notes.append(f"Also saved: {_described(folder, run)}. To take that, give its folder as NAME.")
        elif run.time > taken.run.time:
            notes.append("A later run did not finish.")
    return [f"{taken.name}: {_described(taken.folder, taken.run)}", *(f"  {note}" for note in dict.fromkeys(notes))]


def _lesson_of(folder: Path) -> str:
    return re.sub(r"(?<=.)~\d+$", "", folder.name)


def _by_name(build: Path, notebooks: dict[str, Path]) -> dict[str, dict[Path, Run]]:
    """Each notebook's runs. JupyterLab saves one under the name of its `Lesson`, which may be another."""
    found: dict[str, dict[Path, Run]] = {name: {} for name in notebooks}
    owners = {path.name: name for name, path in notebooks.items()}
    for place in (build / "saved", build / "lab"):
        for name in sorted({_lesson_of(record.parent) for record in place.glob("*/run.json")}):
            for folder, run in saved_runs(place, name).items():
                owner = owners.get(run.notebook, name)
                found.setdefault(name if (place / owner).exists() else owner, {})[folder] = run
    return found


def runs_to_export(names: list[str], out: Path | None) -> tuple[list[TakenRun], list[str]]:
    """The last finished run of each lesson, or the one in a folder that is named; and what to tell the user."""
    above = [Path.cwd(), *Path.cwd().parents]
    root = next((up for up in above if is_workbook(up) or any((up / at).is_dir() for at in _PLACES)), above[0])
    build, notebooks = (out or root).resolve() / "build", lessons_in(root / "notebooks")
    known, taken, said, lacking = _by_name(build, notebooks), {}, [], []
    for name in dict.fromkeys(names or known):
        if name in known:
            runs = known[name]
        elif (Path(name) / "run.json").is_file():
            runs = {(folder := Path(name).resolve()): Run.read(folder)}
            name = next((other for other in known if folder in known[other]), _lesson_of(folder))
        else:
            choices = f"Choose from: {', '.join(known)}." if known else _ADVICE
            raise ValueError(f"There is no notebook or saved run {name!r}. {choices}")
        if name in taken:
            raise ValueError(f"Two runs of {name} are named. Export them to two folders.")
        if finished := [folder for folder, run in runs.items() if run.finished is not False]:
            folder = max(finished, key=lambda folder: runs[folder].time)
            notebook = notebooks.get(name, root / "notebooks" / runs[folder].notebook)
            taken[name] = TakenRun(name, folder, runs[folder], notebook)
            said += _remarks(taken[name], runs)
        else:
            lacking.append(name + " (its run did not finish)" * bool(runs))
    missing = f"{build} has no finished run" + f" of {', '.join(lacking)}" * bool(lacking)
    if not taken or (names and lacking):
        raise ValueError(f"Nothing was exported: {missing}. {_ADVICE}")
    said += [f"Left out: {missing}."] * bool(lacking)
    return [each for run in taken.values() for each in run.with_others()], said
