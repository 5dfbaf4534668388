"""Cut from a notebook the statements that one answer needs, and leave its experiments behind."""

import __future__

import ast
import dis
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import accumulate, product
from types import CodeType
from typing import NamedTuple

from helpers.course.code import parsed

_MAGICS = {  # those that give names, in plain Python
    r"^([ \t]*|[\w, ]+= *)%time +": r"\1",
    r"^%run +(?:-i +)?(?:\./)?(\w+)(?:\.py)? *$": r"from \1 import *",
    r"^%pylab\b.*": "from numpy import *",
}


class Statement(NamedTuple):
    text: str
    kind: type[ast.stmt]
    gives: frozenset[str]
    changes: frozenset[str]  # in place, as `table[0] = 1` and `table.append(1)` do
    passes: frozenset[str]  # to a call that may change them, as `fill(table)` does
    reads: frozenset[str]
    reads_later: frozenset[str]  # in its functions, when they are called


def _inner_reads(code: CodeType) -> Iterator[str]:
    for inner in (part for part in code.co_consts if isinstance(part, CodeType)):
        yield from (step.argval for step in dis.get_instructions(inner) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
        yield from _inner_reads(inner)


def _changed(line: ast.stmt) -> Iterator[str]:
    for node in [] if isinstance(line, ast.FunctionDef | ast.ClassDef) else ast.walk(line):
        called = node.value.func if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) else None
        stored = isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store)
        if stored or isinstance(called, ast.Attribute):
            yield ast.unparse(called or node).replace("[", ".").partition(".")[0]


def _passed(line: ast.stmt) -> Iterator[str]:
    for node in [] if isinstance(line, ast.FunctionDef | ast.ClassDef) else ast.walk(line):
        if isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
            yield from map(ast.unparse, [*call.args, *(keyword.value for keyword in call.keywords)])


def _statement(line: ast.stmt) -> Statement:
    match line:  # what is given to a check is an answer, whatever its name
        case ast.Expr(ast.Call(ast.Attribute(ast.Attribute(ast.Name("exercises"), name), "check"), [given])):
            line = ast.parse(f"{name} = {ast.unparse(given)}" if ast.unparse(given) != name else "pass").body[0]
        case ast.Assign([ast.Name("lesson")], ast.Call(ast.Name("Lesson"))):  # a trial has a stand-in
            line = ast.Pass()
    code = compile(text := ast.unparse(line), "cell", "exec", __future__.annotations.compiler_flag)
    gives, reads = {"*"} if "import *" in text and isinstance(line, ast.ImportFrom) else set(), set()
    for step in dis.get_instructions(code):
        if step.opname in ("STORE_NAME", "STORE_GLOBAL"):
            gives.add(step.argval)
        elif step.opname == "LOAD_NAME" and step.argval not in gives:
            reads.add(step.argval)
    names = gives, _changed(line), _passed(line), reads, set(_inner_reads(code)) - gives
    return Statement(text, type(line), *map(frozenset, names))


@cache  # most cells are the same for the whole class
def cell_statements(source: str) -> list[Statement]:
    """A cell that cannot be compiled, for whatever reason, has none."""
    for magic, plain in _MAGICS.items():
        source = re.sub(magic, plain, source, flags=re.MULTILINE)
    with warnings.catch_warnings(action="ignore"), suppress(Exception):
        return [_statement(line) for line in parsed([{"cell_type": "code", "source": source}])]
    return []


def programs_for(name: str, cells: Sequence[list[Statement]]) -> Iterator[tuple[str, ...]]:
    """For each statement that gives `name`, the last first: it and all that it needs, in the notebook's order.

    Then the same with its helpers as the notebook leaves them, for one may be corrected further down. Then both again
    without what is only perhaps needed (a call that is passed a value, an `import *`), for that may be an experiment.
    """
    lines = [line for cell in cells for line in cell]
    ends = [end for cell, end in zip(cells, accumulate(map(len, cells)), strict=True) for _ in cell]

    def sources(wanted: str, at: int, perhaps: bool) -> list[int]:
        """What last gave the name above `at`, and what has changed it since. Failing that, what first gives it."""
        givers = [n for n, line in enumerate(lines) if wanted in line.gives]
        found = [n for n in givers if n < at][-1:] or givers[:1]
        if not found or lines[found[0]].kind in (ast.Import, ast.ImportFrom):
            return found
        perhaps &= lines[found[0]].kind is not ast.FunctionDef
        return found + [
            n for n in range(found[0], at) if wanted in lines[n].changes or (perhaps and wanted in lines[n].passes)
        ]

    answers = [n for n, line in enumerate(lines) if name in line.gives]
    answers.sort(key=lambda n: (lines[n].kind is ast.FunctionDef, n), reverse=True)
    for perhaps, at_end, answer in product((True, False), (False, True), answers):
        todo, chosen = [answer, *(n for n, line in enumerate(lines) if perhaps and "*" in line.gives)], set()
        called = len(lines) if at_end else ends[answer]
        while todo:
            if (at := todo.pop()) not in chosen:
                chosen.add(at)
                todo += [n for wanted in lines[at].reads for n in sources(wanted, at, perhaps)]
                todo += [n for wanted in lines[at].reads_later - {name} for n in sources(wanted, called, perhaps)]
        yield tuple(lines[n].text for n in sorted(chosen))
