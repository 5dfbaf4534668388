"""In an assignment, a cell that starts `# Needs: a, b` is not run until the blanks in `a` and `b` are right."""

import io
import re
from contextlib import redirect_stdout
from types import ModuleType

from IPython import get_ipython

from helpers.display.checker import Blank

NEEDS = "# Needs: "
_blanks: dict[str, Blank] = {}
_passed: set[str] = set()


def _ready(name: str) -> bool:
    """Once it has been right in this kernel, it may be changed, to see what happens."""
    with redirect_stdout(io.StringIO()):
        state = _blanks[name].judge(get_ipython().user_ns.get(name)).state
    if state == "right":
        _passed.add(name)
    return name in _passed and state in ("right", "wrong")


def awaited(code: str) -> list[str]:
    """The blanks that this cell is waiting for."""
    needed = re.findall(r"\w+", " ".join(re.findall(f"(?m)^{NEEDS}(.*)", code)))
    return [name for name in needed if name in _blanks and not _ready(name)]


def _hold_back(lines: list[str]) -> list[str]:
    if not (missing := awaited("".join(lines))):
        return lines
    names = ", ".join(f"`{name}`" for name in missing)
    text = f"> **Waiting for {names}.** This cell runs when the checks above say *Right*."
    return ["from helpers.display.output import show as _show\n", f"_show({text!r}, waiting={missing!r})\n"]


def wait_for_blanks(exercises: ModuleType) -> None:
    """From now on, hold back each cell that needs a blank of this lesson which is not yet right."""
    _blanks.update({name: blank for name, blank in vars(exercises).items() if isinstance(blank, Blank)})
    if (shell := get_ipython()) and _hold_back not in shell.input_transformers_post:
        shell.input_transformers_post.append(_hold_back)
