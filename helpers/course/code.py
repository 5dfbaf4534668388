"""The names that a student's cells give and read."""

import ast
import re
import symtable
from collections.abc import Iterable

from helpers.course.imports import imported
from helpers.data import cells


def parsed(notebook_cells: Iterable[cells.Cell]) -> list[ast.stmt]:
    """The statements of the code cells, also of those under a magic that runs Python."""
    texts = (cells.source(cell) for cell in notebook_cells if cell["cell_type"] == "code")
    plain = (re.sub(r"\A\s*%%(time|timeit|capture|prun)\b.*", "", text) for text in texts)
    return [line for text in plain for line in cells.statements({"source": text})]


def names_given(statements: list[ast.stmt]) -> set[str]:
    """Anywhere, in a function too."""
    nodes = [node for line in statements for node in ast.walk(line)]
    given = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    given |= {name for node in nodes if (name := getattr(node, "arg", None) or getattr(node, "name", None))}
    return given | {name.partition(".")[0] for name, _, _ in imported(statements)}


def names_read(statements: list[ast.stmt]) -> set[str]:
    nodes = (node for line in statements for node in ast.walk(line))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def names_assigned(statements: list[ast.stmt]) -> set[str]:
    """For the whole notebook to see, other than by an import."""
    try:
        symbols = symtable.symtable("\n".join(map(ast.unparse, statements)), "cell", "exec").get_symbols()
    except SyntaxError:
        return set()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned()}
