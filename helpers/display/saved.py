"""Find the saved runs for the scoreboard, and say how each differs from the lesson's standard run."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from helpers.data import cells
from helpers.display.catalogue import as_saved, lessons_in, published
from helpers.display.session import Session
from helpers.evaluation import runs


def _by_notebook(build: Path, paths: dict[str, Path]) -> dict[str, dict[Path, runs.Run]]:
    """Every saved run, under the name of the notebook that made it, whatever that called its `Lesson`."""
    found: dict[str, dict[Path, runs.Run]] = defaultdict(dict)
    names = {path.name: name for name, path in paths.items()}
    for place in (build / "saved", build / "lab"):
        for name in sorted({re.sub(r"~\d+$", "", record.parent.name) for record in place.glob("*/run.json")}):
            for folder, run in runs.saved_runs(place, name).items():
                found[names.get(run.notebook, name)][folder] = run
    return found


def _saves_predictions(path: Path | None) -> bool:
    calls = (call for cell in cells.saving(as_saved(path)) for call in cells.SAVING.finditer(cells.source(cell)))
    return any(call[2] == "save_predictions" for call in calls)


def review(names: Sequence[str] | None, session: Session) -> tuple[dict[str, Path], dict[str, list[str]]]:
    """The folders to read, by notebook; and sentences about them, by the mark that they carry on the page.

    `workbook publish` refuses a page marked "differs". One marked "unpublished" is left out as it publishes.
    """
    folders, notes, helpers = {}, defaultdict(list), runs.helper_marks()
    paths = lessons_in(session.notebooks)
    saved = _by_notebook(session.build, paths)
    facts = {name: published(name, as_saved(paths.get(name))) for name in names or [*paths, *saved]}
    if names is None:  # only a lesson with models can have run on the same answers as a user's
        kinds = ["models", "headlines"] if session.run.data == "default" else ["models"]
        ours = [name for name in paths if any(map(facts[name].get, kinds))]
        ran = [name for name in saved if any(run.models for run in saved[name].values())]
        names = list(dict.fromkeys([*ours, *(name for name in paths if _saves_predictions(paths[name])), *ran]))
    for name in names:
        found, models = saved[name], facts[name].get("models", [])
        last = max(found.values(), key=lambda run: (bool(run.models), run.time), default=None)
        left_out = f" Left out: {'; '.join(models or (last.models if last else [])) or 'its results'}."
        file = last.notebook if last and name not in paths else ""
        if file and not any((place / file).exists() for place in (session.notebooks, session.build.parent)):
            notes["unpublished"].append(f"{file} has been renamed or deleted since it was run.{left_out}")
            continue
        chosen, reasons = runs.choose(found, session.run)
        for reason in reasons:
            notes["differs"].append(f"{name} {reason}.{left_out * (not chosen)}")
        for folder in chosen:
            run = found[folder]
            folders[f"{name} ({run.settings})" if run.changed or name in folders else name] = folder
            on_disk = as_saved(paths.get(name, session.notebooks / run.notebook))
            now = [cells.code_mark(cells.source(cell)) for cell in cells.working(on_disk)]
            for difference in runs.differences(run, now, helpers, models):
                notes["differs"].append(f"{name} {difference}.")
            if run.edited:
                starts = "; ".join(f"“{line}”" for line in run.edited[:3]) + " and others" * (len(run.edited) > 3)
                mark = "differs" if run.by_hand else "unpublished"
                notes[mark].append(f"{name} was run with edited or added code, in the cells that start {starts}.")
    session.made(variants=[name for name in folders if name not in names])
    return folders, notes
