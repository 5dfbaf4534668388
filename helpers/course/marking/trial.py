"""What happens in an answer's own process. It gives back only JSON, and is told no right answer."""

import __future__

import json
import multiprocessing
import os
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import psutil

from helpers.display.checker import GAP, Exercise

RESULT = ".result.json"
_PACKAGE = str(Path(__file__).parents[2]) + os.sep


class Trial(NamedTuple):
    lesson: str
    name: str
    program: tuple[str, ...]  # statements
    modules: dict[str, bytes]  # the student's own .py files
    cases: list[tuple]
    refused: list[str]  # modules that the answer may not use


class _Borrowed(ImportError):
    def __init__(self, module: str) -> None:
        super().__init__(f"It relies on `{module}`, and only your own code earns the mark.")


def _refuse(refused: list[str]) -> None:
    """From now on these cannot be imported, under any name or by any route, and nor can a helper's file be run."""

    def is_refused(name: str) -> bool:
        return any(f"{name}.".startswith(f"{module}.") for module in refused)

    def find_spec(name: str, *_: Any) -> None:
        if is_refused(name):
            raise _Borrowed(name)

    def audit(event: str, args: tuple) -> None:
        if event == "exec" and getattr(args[0], "co_filename", "").startswith(_PACKAGE):
            raise _Borrowed("helpers")

    for name in list(filter(is_refused, sys.modules)):
        parent, _, child = name.rpartition(".")
        if parent in sys.modules and not is_refused(parent):
            vars(sys.modules[parent]).pop(child, None)
        del sys.modules[name]
    sys.meta_path.insert(0, SimpleNamespace(find_spec=find_spec))
    sys.addaudithook(audit)


def _results(exercise: Exercise, trial: Trial) -> list[Any]:
    """A statement that fails matters only if the answer then lacks its name. It may need one that stands below it."""
    scope: dict[str, Any] = {"__name__": "__main__", "display": print}
    errors: dict[str, Exception] = {}
    for again in (False, True):
        for text in [text for text in trial.program if not again or isinstance(errors.get(text), NameError)]:
            try:
                exec(compile(text, "cell", "exec", __future__.annotations.compiler_flag), scope)
                errors.pop(text, None)
            except Exception as error:
                errors[text] = error
    try:
        return exercise.results(eval(trial.name, scope), trial.cases)
    except NameError as error:
        causes = [earlier for earlier in errors.values() if not isinstance(earlier, NameError) and error.name != GAP]
        raise [*causes, error][0] from None


def _plain(value: Any) -> Any:
    with suppress(TypeError, ValueError, RuntimeError):
        return None if value is ... else np.asarray(value, float).tolist()
    return f"a {type(value).__name__}"


def _end() -> None:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    os._exit(0)  # without waiting for any thread


def run_trial(trial: Trial, folder: str) -> None:
    if sys.platform != "win32":
        os.setsid()  # so that whatever it starts can be found and ended
    os.chdir(folder)
    sys.path.append(folder)
    for name, content in trial.modules.items():
        Path(name).write_bytes(content)
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8", errors="replace")  # noqa: SIM115
    marker: Any = multiprocessing.parent_process()
    threading.Thread(target=lambda: (marker.join(), _end()), daemon=True).start()  # type: ignore[func-returns-value]

    module = vars(import_module(f"helpers.lessons.{trial.lesson}.exercises"))
    for each in (value for value in module.values() if isinstance(value, Exercise)):
        vars(each).update(right=None, mistakes={})
    _refuse(trial.refused)
    try:
        report = json.dumps({"results": _results(module[trial.name], trial)}, default=_plain)
    except BaseException as error:
        cause = str(error) if isinstance(error, _Borrowed) else module[trial.name].explain(error).text
        report = json.dumps({"cause": cause[:1000]})
    Path(folder, RESULT).write_text(report, "utf-8")
    _end()
