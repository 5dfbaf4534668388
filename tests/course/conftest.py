import re

import pytest

from helpers.book import notebooks
from helpers.cli import main
from helpers.data import cells
from helpers.data.paths import SHIPPED


@pytest.fixture(scope="session")
def handout(tmp_path_factory):
    assert main(["init", str(folder := tmp_path_factory.mktemp("handout")), "--assignment"]) == 0
    return folder


@pytest.fixture(scope="session")
def answered(handout):
    """A lesson of the assignment, with the right answers. A name that is given gets that code, or stays if None."""

    def answer(lesson, **instead):
        whole = notebooks.read(notebooks.find(SHIPPED)[lesson]).cells
        after = {cell.id: [cell, *whole[n + 1 : n + 2]] for n, cell in enumerate(whole)}
        notebook = notebooks.read(notebooks.find(handout)[lesson])
        for cell in notebook.cells:
            if cell.cell_type == "code" and (call := re.search(r"exercises\.(\w+)\.check.*", cell.source)):
                own, following = after[cell.id]
                fence = re.search(r"```python\n(.*?)```", following.source, re.S)
                if code := instead.get(call[1], own.source if cells.tagged(own, "algorithm") else fence[1]):
                    cell.source = f"{code}\n{call[0]}"
        return notebook

    return answer
