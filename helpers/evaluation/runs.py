"""Saved runs of a lesson: what each one was, where it is kept, and which of them the scoreboard may use."""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from helpers.data.owned import Folder, checksum, contents

PACKAGE = Path(__file__).parents[1]
COMPUTING = ("data", "models", "evaluation")  # the layers that results come from
EXHIBITS = "export"  # a saved run's folder for `workbook export`. figures/ takes no folder from there


@dataclass(frozen=True)
class Run:
    """A run.json. Format 1 has only the first three fields."""

    data: str  # "default", "simulated", or the checksum of the user's file
    quick: bool
    changed: dict[str, Any]  # the parameters that differ from the lesson's own
    lesson: str = ""
    dataset: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    finished: bool | None = None  # None: not recorded
    by_hand: bool = False  # run cell by cell, not by `workbook run`
    time: float = 0.0
    models: list[str] = field(default_factory=list)  # those with saved predictions
    notebook: str = ""  # its file's name
    cells: list[str] = field(default_factory=list)  # a hash of each cell that makes results
    edited: list[str] = field(default_factory=list)  # the first line of each that the published lesson lacks
    helpers: dict[str, str] = field(default_factory=dict)  # a hash of each helper that was loaded
    variants: list[str] = field(default_factory=list)  # runs with changed parameters whose results it read
    failed: list[str] = field(default_factory=list)  # the cells in which a check failed

    @classmethod
    def read(cls, folder: Path) -> "Run":
        path = folder / "run.json"
        try:
            run = cls(**json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            raise ValueError(f"{path} is damaged.") from None
        if run.time:
            return run
        models = sorted(file.stem for file in folder.glob("predictions/*.npz"))
        finished = None if folder.parent.name == "lab" else True  # `workbook run` kept no other
        return replace(run, finished=finished, time=path.stat().st_mtime, models=models)

    def write(self, folder: Path) -> None:
        (folder / "run.json").write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    @property
    def kind(self) -> tuple[str, bool, bool]:
        """A run replaces only one of its own kind, so an experiment never costs the standard run."""
        return self.data, self.quick, bool(self.changed or (self.edited and self.by_hand))

    @property
    def settings(self) -> str:
        return ", ".join(f"{name} = {value!r}" for name, value in self.changed.items()) or "edited code"


def file_mark(file: Path) -> str:
    return checksum(file.read_bytes())[:8] if file.is_file() else ""


def helper_marks() -> dict[str, str]:
    """A hash of each file that results come from, as it is on disk now."""
    files = (file for layer in COMPUTING for file in (PACKAGE / layer).rglob("*.py"))
    return {file.relative_to(PACKAGE).as_posix(): file_mark(file) for file in files}


def saved_runs(place: Path, name: str) -> dict[Path, Run]:
    """The runs in `place`/NAME, NAME~2, NAME~3… One that cannot be read is passed over, and left as it is."""
    found = {}
    for path in sorted(place.glob("*/run.json")):
        stem, _, number = path.parent.name.rpartition("~")
        if name == (stem if stem and number.isdecimal() else path.parent.name):
            try:
                found[path.parent] = Run.read(path.parent)
            except ValueError:
                continue
    return found


def folder_for(run: Run, place: Path, name: str) -> Path:
    """Where to keep `run`: over an earlier run of its kind, though never over a finished one before it has finished."""
    alike = {folder: other for folder, other in saved_runs(place, name).items() if other.kind == run.kind}
    unfinished = [folder for folder, other in alike.items() if other.finished is False]
    finished = [folder for folder in alike if folder not in unfinished and run.finished]
    folder, number = place / name, 1
    while (folder / "run.json").exists():
        folder = place / f"{name}~{(number := number + 1)}"
    return [*finished, *unfinished, folder][0]


def keep(made: Path, place: Path, name: str) -> Path:
    """Save the run in the folder `made`, and return where it is. The caller holds the lock."""
    run = Run.read(made)
    Folder(target := folder_for(run, place, name)).write(contents(made), only=True)
    for folder, other in saved_runs(place, name).items():
        if run.finished and other.finished is False and other.kind == run.kind:
            Folder(folder).clear()
    return target


def choose(runs: Mapping[Path, Run], like: Run) -> tuple[list[Path], list[str]]:
    """Which of a lesson's runs to compare with `like`, and what is left out, as the ends of sentences.

    They are its last finished run as the lesson stands, and any later one with other parameters or code.
    """
    in_order = sorted(runs, key=lambda folder: (runs[folder].finished is not None, runs[folder].time))
    alike = [folder for folder in in_order if runs[folder].kind[:2] == like.kind[:2]]
    whole = [folder for folder in alike if runs[folder].finished is not False]
    standard = [folder for folder in whole if not runs[folder].kind[2]]
    chosen = list(dict.fromkeys(standard[-1:] + whole[-1:]))
    if not runs:
        return [], ["has not been run yet"]
    if not alike:
        last = runs[in_order[-1]]
        source = {"default": "the default data", "simulated": "simulated answers"}.get(last.data)
        data = f" on {source or last.dataset or 'a file'}" * (last.data != like.data)
        other = " (another file, or an earlier state of it)" * (not source and last.dataset == like.dataset)
        return [], [f"was run {'quickly' if last.quick else 'in full'}{data}{other}, unlike this page"]
    if alike[-1] not in whole:
        return chosen, ["did not finish its last run" + ", so the one before is used" * bool(chosen)]
    return chosen, []


def differences(
    run: Run, cells_now: Collection[str], helpers_now: Mapping[str, str], models: Collection[str]
) -> list[str]:
    """How a run differs from what its lesson would give now, as the ends of sentences."""
    outdated = [f"helpers/{file}" for file, mark in run.helpers.items() if helpers_now.get(file) != mark]
    lacking = [model for model in models if model not in run.models]
    unknown = "its code" if run.finished else "its code and parameters, or whether it finished"
    notes = {
        f"was run with {run.settings}, which is added to the name of each model that it may have changed": run.changed,
        f"was saved by an earlier version, which did not record {unknown}": not run.helpers,
        "has had its code edited since it was run": run.helpers and set(cells_now) - set(run.cells),
        f"was run before a change to {', '.join(outdated[:3])}{' and others' * (len(outdated) > 3)}": outdated,
        f"saved no predictions for {'; '.join(lacking)}": lacking,
    }
    return [note for note, applies in notes.items() if applies]
