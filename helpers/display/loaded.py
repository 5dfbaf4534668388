"""The helpers as this kernel imported them. Python does not read a module again when its file changes."""

import sys
from pathlib import Path

from helpers.evaluation.runs import COMPUTING, PACKAGE, file_mark

_marks: dict[Path, str] = {}


def _loaded() -> dict[Path, str]:
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("helpers.")]
    for file in {Path(module.__file__) for module in modules if module.__file__} - _marks.keys():
        _marks[file] = file_mark(file)
    return _marks


def helpers_in_use() -> dict[str, str]:
    """A hash of each loaded file that results come from."""
    named = {file.relative_to(PACKAGE): mark for file, mark in _loaded().items()}
    return {file.as_posix(): mark for file, mark in sorted(named.items()) if file.parts[0] in COMPUTING}


def restart_note() -> str:
    """What to say if a loaded helper has been edited since; otherwise nothing."""
    edited = sorted(file for file, mark in _loaded().items() if file_mark(file) != mark)
    names = ", ".join(f"`{file.relative_to(PACKAGE.parent).as_posix()}`" for file in edited)
    return names and (
        f"> **Restart the kernel.** {names} changed on disk, but this kernel still runs the earlier code. "
        "Choose *Kernel*, then *Restart Kernel and Run All Cells*."
    )


_loaded()
