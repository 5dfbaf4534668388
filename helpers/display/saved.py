"""Find the saved runs for the scoreboard, and say how each differs from the lesson's standard run."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from helpers.data import cells
from helpers.display.catalogue import as_saved, lessons_in, published
from helpers.display.session import Session
from helpers.evaluation import runs


def review(names: Sequence[str] | None, session: Session) -> tuple[dict[str, Path], dict[str, list[str]]]:
    """The folders to read, by lesson; and sentences about them, by the mark that they carry on the page.

    `workbook publish` refuses a page marked "differs". One marked "unpublished" stops being true as it publishes.
    """
    folders, notes, helpers = {}, defaultdict(list), runs.helper_marks()
    paths = lessons_in(session.notebooks)
    facts = {name: published(name, as_saved(paths.get(name))) for name in names or paths}
    if names is None:  # only a lesson with models can have run on the same answers as a user's
        kinds = ["models", "headlines"] if session.run.data == "default" else ["models"]
        names = [name for name in paths if any(map(facts[name].get, kinds))]
    for name in names:
        found = runs.saved_runs(session.build / "saved", name) | runs.saved_runs(session.build / "lab", name)
        chosen, reasons = runs.choose(found, session.run)
        models = facts[name].get("models", [])
        left_out = "" if chosen else f" Left out: {'; '.join(models) or 'its results'}."
        for reason in reasons:
            notes["differs"].append(f"{name} {reason}.{left_out}")
        for folder in chosen:
            run = found[folder]
            folders[f"{name} ({run.settings})" if run.changed or name in folders else name] = folder
            on_disk = as_saved(session.notebooks / run.notebook)
            now = [cells.code_mark(cells.source(cell)) for cell in cells.working(on_disk)]
            for difference in runs.differences(run, now, helpers, models):
                notes["differs"].append(f"{name} {difference}.")
            if run.edited:
                starts = "; ".join(f"“{line}”" for line in run.edited[:3]) + " and others" * (len(run.edited) > 3)
                mark = "differs" if run.by_hand else "unpublished"
                notes[mark].append(f"{name} was run with edited or added code, in the cells that start {starts}.")
    session.made(variants=[name for name in folders if name not in names])
    return folders, notes
