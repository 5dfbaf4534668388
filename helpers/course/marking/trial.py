"""What happens in an answer's own process. It gives back only JSON, and is told no right answer."""

import __future__

import builtins
import dis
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
_LIMITS: dict[type, str] = {  # why an answer may fail here, though it ran in the notebook
    NameError: ". Marking finds a name only where a cell defines, assigns or imports it, outside any function.",
    ModuleNotFoundError: ". A file of your own must be handed in, and is imported from the notebook's folder.",
    FileNotFoundError: ". Marking has no data files.",
}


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


class _Withheld:
    """Stands for a refused library, and for all that is in it. Importing it costs nothing, and calling it the mark."""

    __all__ = ()

    def __init__(self, library: str, **allowed: Any) -> None:
        vars(self).update(allowed, _library=library)

    def __getattr__(self, name: str) -> Any:
        return object.__getattribute__(self, name) if name.startswith("__") else self

    def __call__(self, *_: Any, **__: Any) -> Any:
        raise _Borrowed(self._library)

    def __mro_entries__(self, bases: tuple) -> tuple:
        return (type("Withheld", (), {"__new__": self}),)


def _refuse(refused: list[str], own: str) -> None:
    """From now on these cannot be loaded by any route, nor a helper's file run. Code in `own` imports stand-ins."""
    prefixes, load = tuple(f"{module}." for module in refused), __import__

    def is_refused(name: str) -> bool:
        return f"{name}.".startswith(prefixes)

    def find_spec(name: str, *_: Any) -> None:
        if is_refused(name):
            raise _Borrowed(name)

    def lenient(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        library = name.partition(".")[0]
        if library in refused and not level and (globals or {}).get("__file__", own).startswith(own):
            return _Withheld(library)
        return load(name, globals, locals, fromlist, level)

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
    vars(builtins)["__import__"] = lenient


def _results(exercise: Exercise, trial: Trial) -> list[Any]:
    """A statement that fails matters only if the answer then lacks its name. It may need one that stands below it."""
    lesson = _Withheld("helpers", **dict.fromkeys(["say", "table", "figure", "check"], lambda *_, **__: None))
    scope: dict[str, Any] = {"__name__": "__main__", "display": print, "lesson": lesson}
    errors: dict[str, Exception] = {}
    lacking: dict[str | None, Exception] = {}  # why each name was not given

    def cause(error: Exception) -> Exception:
        if not isinstance(error, NameError) or error.name == GAP:
            return error
        return lacking.get(error.name, lacking.get("*", error))

    for again in (False, True):
        for text in [text for text in trial.program if not again or isinstance(errors.get(text), NameError)]:
            code = compile(text, "cell", "exec", __future__.annotations.compiler_flag)
            try:
                exec(code, scope)
            except Exception as error:
                names = [step.argval for step in dis.get_instructions(code) if step.opname == "STORE_NAME"]
                errors[text] = error
                lacking |= dict.fromkeys(["*"] if text.endswith("import *") else names, cause(error))
    try:
        return exercise.results(eval(trial.name, scope), trial.cases)
    except NameError as error:
        raise cause(error) from None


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
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8", errors="replace")  # noqa: SIM115
    marker: Any = multiprocessing.parent_process()
    threading.Thread(target=lambda: (marker.join(), _end()), daemon=True).start()  # type: ignore[func-returns-value]

    module = vars(import_module(f"helpers.lessons.{trial.lesson}.exercises"))
    for each in (value for value in module.values() if isinstance(value, Exercise)):
        vars(each).update(right=None, mistakes={})
    _refuse(trial.refused, folder)
    try:
        report = json.dumps({"results": _results(module[trial.name], trial)}, default=_plain)
    except BaseException as error:
        cause = str(error) if isinstance(error, _Borrowed) else module[trial.name].explain(error).text
        cause += _LIMITS.get(type(error), "") if getattr(error, "name", "") != GAP else ""
        report = json.dumps({"cause": cause[:1000]})
    Path(folder, RESULT).write_text(report, "utf-8")
    _end()
