"""Each folded solution passes, and each known mistake fails with its own hint."""

import importlib
import re

import pytest

from helpers.book import notebooks
from helpers.data.cells import tagged
from helpers.data.paths import SHIPPED
from helpers.display.checker import SOLVED, UNSOLVED, Exercise

FAMILIES = sorted(path.parent.name for path in SHIPPED.glob("helpers/models/*/estimator.py"))
CALL = re.compile(r"exercises\.(\w+)\.check\((\w+)\)")


@pytest.mark.parametrize("family", FAMILIES)
def test_exercises(family):
    cells = notebooks.read(notebooks.find(SHIPPED)[family]).cells
    module = importlib.import_module(f"helpers.lessons.{family}.exercises")
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    scope = {}
    exec("\n".join(re.findall(r"^(?:import .*|from \S+ import (?:\([^)]*\)|.*))$", code, re.M)), scope)
    assert sum(tagged(cell, "solution") for cell in cells) >= 4
    assert code.count("lesson.slider(") >= 1

    seen = set()
    for cell, following in zip(cells, cells[1:], strict=False):
        if cell.cell_type != "code" or not (call := CALL.search(cell.source)):
            continue
        exercise = getattr(module, call[1])
        seen.add(call[1])
        exec(CALL.sub("", cell.source), scope)
        assert exercise.feedback(scope[call[2]]) == UNSOLVED
        assert tagged(following, "solution") and following.source.startswith("<details>")
        exec(re.search(r"```python\n(.*?)```", following.source, re.S)[1], scope)
        assert exercise.feedback(scope[call[2]]) == SOLVED
        assert len(exercise.mistakes) >= 2
        for hint, mistake in exercise.mistakes.items():
            assert exercise.feedback(mistake).endswith(hint)
    assert len(seen) >= 2
    assert seen == {name for name, value in vars(module).items() if isinstance(value, Exercise)}


def test_a_broken_attempt_gets_a_message_and_not_an_exception():
    exercise = Exercise([(2,)], lambda x: x * x, {})
    assert "ZeroDivisionError" in exercise.feedback(lambda x: x / 0)
    assert "should give `4`" in exercise.feedback(lambda x: "four")
    assert "should give `4`" in exercise.feedback(lambda x: [4, 4])
