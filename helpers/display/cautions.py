"""What an estimator warns of is part of the result, so a page says it in prose, once for each cell and kind."""

import warnings
from typing import Any

from IPython import get_ipython
from sklearn.exceptions import ConvergenceWarning

from helpers.display.output import show
from helpers.display.text import in_markdown
from helpers.models.response import UnlinkedGroups

_KINDS = (ConvergenceWarning, UnlinkedGroups)
_raw = warnings.showwarning
_said: set[tuple[int, type]] = set()


def _say(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
    if category not in _KINDS:
        _raw(message, category, *place, **more)
    elif (occasion := (get_ipython().execution_count, category)) not in _said:
        _said.add(occasion)
        show(f"> **Take care.** {in_markdown(message)}", warned=str(message))


def say_warnings_in_prose() -> None:
    if get_ipython() and warnings.showwarning is not _say:
        warnings.showwarning = _say  # type: ignore[assignment]
        for kind in _KINDS:
            warnings.simplefilter("always", kind)
