"""Name a reader's option as whoever reads the message would give it."""

import builtins
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_gathered = ContextVar("gathered", default=False)


@contextmanager
def in_options() -> Iterator[None]:
    """Within this, the options are the entries of a lesson's one parameter, `options`."""
    token = _gathered.set(True)
    try:
        yield
    finally:
        _gathered.reset(token)


def option(name: str, value: str = "") -> str:
    """A parameter in a notebook, and otherwise an option of the command."""
    if _gathered.get():
        return f'options = {{"{name}": "{value or "…"}"}}'
    if hasattr(builtins, "__IPYTHON__"):
        return f'{name} = "{value or "…"}"'
    return f"--{name.replace('_', '-')} {value}".strip()
