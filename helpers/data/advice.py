"""Word a reader's message for whoever reads it: how they would give an option, and what they may be shown."""

import builtins
import json
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from helpers.data.order import Order

IN_OPTIONS = ContextVar("the options are the entries of a lesson's one parameter, `options`", default=False)
DISCREET = ContextVar("a file's text may name a student, and must not be shown", default=False)
NAMES_NOBODY = re.compile(r"(?i)[a-z]?|(q|question|item)?\W{0,2}\d{1,3}([.,]\d{1,3})?(\W?[a-z])?\W?")


@contextmanager
def wording(manner: ContextVar[bool], on: bool = True) -> Iterator[None]:
    """Within this, messages are worded in that manner."""
    token = manner.set(on)
    try:
        yield
    finally:
        manner.reset(token)


def option(name: str, value: str = "") -> str:
    """A parameter in a notebook, and otherwise an option of the command."""
    text = json.dumps(value or "…", ensure_ascii=False)
    if IN_OPTIONS.get() and not Order.received().notebook:  # `workbook run` takes them as options of its own
        return f'options = {{"{name}": {text}}}'
    if hasattr(builtins, "__IPYTHON__") and not IN_OPTIONS.get():
        return f"{name} = {text}"
    if re.search(r"[^\w.,=/:+…-]", value):  # double quotes suit Windows too, but do not protect every character
        value = shlex.quote(value) if re.search(r'["$`!\\]', value) else f'"{value}"'
    return f"--{name.replace('_', '-')} {value}".strip()


def shown(text: str, instead: str = "…") -> str:
    """Any text from a user's file, or its name, passes through here on its way into a message."""
    return instead if DISCREET.get() and not NAMES_NOBODY.fullmatch(text) else text


def quoted(texts: Iterable[str], most: int = 6) -> str:
    """The first few, each in quotes and cut to a readable length."""
    texts = [shown(text if len(text) <= 60 else text[:59] + "…") for text in texts]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(f"“{text}”" for text in texts[:most]) + more
