"""The helpers as this kernel imported them. Python does not read a module again when its file changes."""

import sys
from pathlib import Path

from helpers.evaluation.runs import COMPUTING, PACKAGE, file_mark

_marks: dict[str, tuple[Path, str]] = {}  # by module: its file within the package, and that file's hash when loaded


def _loaded() -> list[tuple[Path, str]]:
    for name in sys.modules.keys() - _marks.keys():
        if name.startswith("helpers.") and (file := sys.modules[name].__file__):
            _marks[name] = Path(file).relative_to(PACKAGE), file_mark(Path(file))
    return [_marks[name] for name in sorted(_marks)]


def helpers_in_use() -> dict[str, str]:
    """A hash of each loaded file that results come from."""
    return {file.as_posix(): mark for file, mark in _loaded() if file.parts[0] in COMPUTING}


def restart_note() -> str:
    """What to say if a loaded helper has been edited since; otherwise nothing."""
    names = ", ".join(f"`helpers/{file.as_posix()}`" for file, mark in _loaded() if file_mark(PACKAGE / file) != mark)
    return names and (
        f"> **Restart the kernel.** {names} changed on disk, but this kernel still runs the earlier code. "
        "Choose *Kernel*, then *Restart Kernel and Run All Cells*."
    )


_loaded()
