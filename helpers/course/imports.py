"""Bring a student's imports up to date, and find the names that the helpers no longer have."""

import ast
import importlib
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from types import ModuleType
from typing import Any

MOVED = {  # a dotted name, or the start of one
    r"display\.exercises\.(knn|irt|autoencoder|gp|svm|lasso|cnn)": r"lessons.\1.exercises",
    r"display\.exercises": "display.checker",
    r"display\.autoencoder_diagrams": "lessons.autoencoder.diagrams",
    r"display\.(start|knn|irt|autoencoder|gp|svm|lasso|cnn|scoreboard)": r"lessons.\1.plots",
    r"display\.lesson\.show": "display.output.show",
    r"display\.report\.page\.Page": "report.page.ReportPage",
    r"display\.report": "report",
    r"evaluation\.class_report": "report.analysis",
    r"book\.cli": "cli",
    r"models\.compiled\.(Vector|Matrix)": r"models.\1",
    r"models\.baseline": "evaluation.baselines",
    r"models\.validation\.require_number": "models.require.positive",
    r"models\.(?:validation|memory)\.require_(\w+)": r"models.require.\1",
    r"models\.lasso\.descent\.soft_threshold": "models.lasso.algorithm.soft_threshold",
    r"models\.irt\.rasch\.log_likelihood": "models.irt.algorithm.log_likelihood",
    r"models\.gp\.ep\.(site|surprise)": r"models.gp.algorithm.\1",
    r"models\.cnn\.classifier\.Diverged": "models.cnn.estimator.Diverged",
}
IMPORT = re.compile(
    r"(?:^|(?<=[:;]))([ \t]*)"
    r"(from +helpers\b[\w.]* +import *(?:\([^)]*\)|(?:\\\n|[^#;\n])*[\w*])|import +helpers\b[^#;\n]*\w)",
    re.MULTILINE,
)


def _today(dotted: str) -> str:
    for old, new in MOVED.items():
        if found := re.match(rf"helpers\.{old}\b", dotted):
            return f"helpers.{found.expand(new)}{dotted[found.end() :]}"
    return dotted


def _dotted(statement: ast.Import | ast.ImportFrom, part: ast.alias) -> str:
    return f"{statement.module}.{part.name}" if isinstance(statement, ast.ImportFrom) else part.name


def rewritten(code: str) -> str:
    """Each moved import binds the name that it did before, so the rest of the code stays as it is."""

    def rewrite(found: re.Match[str]) -> str:
        try:
            statement: Any = ast.parse(found[2]).body[0]
        except SyntaxError:
            return found[0]
        parts = [(part, _today(_dotted(statement, part))) for part in statement.names]
        if all(new == _dotted(statement, part) for part, new in parts):
            return found[0]
        lines = []
        for part, new in parts:
            (module, _, name), bound = new.rpartition("."), part.asname or part.name
            plain = isinstance(statement, ast.Import) and not (module and part.asname)
            line = f"import {new}" if plain else f"from {module} import {name}"
            lines.append(found[1] + line + f" as {bound}" * (bool(part.asname) if plain else bound != name))
        return ("\n" if found.string[: found.start()].rpartition("\n")[2] == "" else ";").join(lines)

    code = IMPORT.sub(rewrite, code)
    return re.sub(r"(?<!from )(?<!import )(?<![\w./])helpers(\.\w+)+", lambda found: _today(found[0]), code)


def _find(dotted: str) -> Any:
    """What a dotted name in the helpers stands for, or None."""

    def within(found: Any, name: str) -> Any:
        if isinstance(found, ModuleType) and not hasattr(found, name):
            with suppress(ImportError):
                importlib.import_module(f"{found.__name__}.{name}")
        return getattr(found, name, None) if isinstance(found, ModuleType) else found

    return reduce(within, dotted.removesuffix(".*").split(".")[1:], importlib.import_module("helpers"))


def imported(statements: list[ast.stmt]) -> Iterator[tuple[str, str, str]]:
    """For each name that is imported: what it is bound to, its dotted name, and a line that imports it alone."""
    for node in (node for line in statements for node in ast.walk(line)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for part in node.names:
                alone = ast.ImportFrom(node.module, [part], node.level) if isinstance(node, ast.ImportFrom) else None
                yield part.asname or part.name, _dotted(node, part), ast.unparse(alone or ast.Import([part]))


def lost(statements: list[ast.stmt], context: list[ast.stmt]) -> list[str]:
    """The helpers' names that this code imports, or reaches through the imports of `context`, and that are gone."""
    bound = {name: dotted for name, dotted, _ in imported(context + statements)}
    wanted = {dotted for _, dotted, _ in imported(statements)}
    for node in (node for line in statements for node in ast.walk(line)):
        if isinstance(node, ast.Attribute) and (owner := ast.unparse(node.value)) in bound:
            wanted.add(f"{bound[owner]}.{node.attr}")
    gone = {name for name in wanted if name.startswith("helpers.") and _find(name) is None}
    return sorted(name for name in gone if name.rpartition(".")[0] not in gone)
