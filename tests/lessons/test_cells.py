"""Cells that a student can trust: what they define, what the page hides, and what a second run or an edit does."""

import ast
import builtins
import copy
import dis
import re
import types
from collections import defaultdict

import pytest

from helpers.book import notebooks
from helpers.book.execute import execute
from helpers.data.cells import tagged
from helpers.data.order import Order
from helpers.data.paths import SHIPPED

LESSONS = notebooks.find(SHIPPED)
FAMILIES = [name for name in LESSONS if (SHIPPED / "helpers/models" / name / "algorithm.py").exists()]


def code_cells(name):
    return [cell for cell in notebooks.read(LESSONS[name]).cells if cell.cell_type == "code"]


def hidden(cell):
    return tagged(cell, "remove-input") or tagged(cell, "hide-input")


def inner_reads(code):
    inner = [part for part in code.co_consts if isinstance(part, types.CodeType)]
    own = {step.argval for part in inner for step in dis.get_instructions(part) if step.opname == "LOAD_GLOBAL"}
    return own.union(*map(inner_reads, inner))


def names(cell):
    """The names that a cell defines, and those that it takes from other cells."""
    code, defines, takes = compile(cell.source, "", "exec"), set(), set()
    for step in dis.get_instructions(code):
        if step.opname in ("STORE_NAME", "STORE_GLOBAL"):
            defines.add(step.argval)
        elif step.opname == "LOAD_NAME" and step.argval not in defines:
            takes.add(step.argval)
    return defines, takes | (inner_reads(code) - defines)


def imports(cell):
    lines = [line for line in ast.parse(cell.source).body if isinstance(line, ast.Import | ast.ImportFrom)]
    return {part.asname or part.name for line in lines for part in line.names}


def definers(cells):
    found = defaultdict(list)
    for cell in cells:
        for name in names(cell)[0]:
            found[name].append(cell)
    return found


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_name_that_passes_between_cells_has_one_visible_source(lesson):
    """So a cell gives the same result whichever others have run since."""
    sources, faults = definers(cells := code_cells(lesson)), set()
    for name in {name for cell in cells for name in names(cell)[1]}:
        if any(map(hidden, sources[name])):
            faults.add(f"a hidden cell defines {name}")
        elif len(sources[name]) > 1 and not all(name in imports(cell) for cell in sources[name]):
            faults.add(f"{len(sources[name])} cells define {name}")
        elif not sources[name] and not hasattr(builtins, name):
            faults.add(f"no cell defines {name}")
    assert not faults


@pytest.mark.parametrize("lesson", LESSONS)
def test_hidden_cells_only_show_things_and_no_cell_branches_on_whose_data_it_is(lesson):
    for cell in code_cells(lesson):
        works = r"\.fit\(|timed_fit\(|out_of_fold\(|lesson\.(record|save_predictions|check|slider)\("
        assert not (hidden(cell) and re.search(works, cell.source)), cell.source
        for node in ast.walk(ast.parse(cell.source)):
            if isinstance(node, ast.If | ast.IfExp):
                whose = r"\b(data|own|default_data|standard|simulated|answers\.(file|students|subjects))\b"
                assert not re.search(whose, ast.unparse(node.test)), cell.source


@pytest.mark.parametrize("lesson", LESSONS)
def test_code_fits_the_page(lesson):
    for cell in notebooks.read(LESSONS[lesson]).cells:
        texts = [cell.source, *(output.get("data", {}).get("text/markdown", "") for output in cell.get("outputs", []))]
        code = [fence for text in texts for fence in re.findall(r"```\w*\n(.*?)```", text, re.S)]
        lines = "\n".join(code + [cell.source] * (cell.cell_type == "code")).splitlines()
        assert [line for line in lines if len(line) > 88] == []


@pytest.mark.parametrize("family", FAMILIES)
def test_a_slider_runs_the_functions_on_the_page(family):
    sources = definers(cells := code_cells(family))

    def rests_on_the_algorithm(cell, seen=()):
        above = [
            other for name in names(cell)[1] - imports(cells[1]) for other in sources[name] if other.id not in seen
        ]
        return tagged(cell, "algorithm") or any(rests_on_the_algorithm(other, (*seen, other.id)) for other in above)

    sliders = [cell for cell in cells if "lesson.slider(" in cell.source]
    assert sliders and all(map(rests_on_the_algorithm, sliders))


def run(lesson, notebook, folder, **parameters):
    environment = Order(str(LESSONS[lesson]), parameters, str(folder), str(folder)).environment() | {"MPLBACKEND": ""}
    done, cause = execute(notebook, parameters, LESSONS[lesson].parent, environment)
    assert not cause
    return done


def shown(cell):
    return [output.get("data", output.get("text")) for output in cell.outputs]


@pytest.mark.book
@pytest.mark.parametrize("lesson", LESSONS)
def test_each_cell_runs_twice_alike_and_the_suggested_edit_changes_the_first_experiment(lesson, tmp_path):
    notebook = notebooks.read(LESSONS[lesson])
    doubled = copy.deepcopy(notebook)
    doubled.cells = []
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        doubled.cells += [copy.deepcopy(cell), copy.deepcopy(cell)]
        doubled.cells[-1].id += "-again"
    done = run(lesson, doubled, tmp_path, quick=True)
    twice = {cell.id: cell for cell in done.cells}
    assert not notebooks.marked(done, "failed")
    for cell in (cell for cell in twice.values() if f"{cell.id}-again" in twice and "seconds" not in cell.source):
        assert shown(cell) == shown(twice[f"{cell.id}-again"]), cell.source
    if lesson not in FAMILIES:
        return

    (prompt,) = (cell.source for cell in notebook.cells if tagged(cell, "change-this-line"))
    old, new = re.search(r"```diff\n-(.*)\n\+(.*)\n```", prompt).groups()
    (taught,) = (cell for cell in notebook.cells if tagged(cell, "algorithm") and old in cell.source.splitlines())
    taught.source = taught.source.replace(old, new)
    edited = run(lesson, notebook, tmp_path, quick=True)
    (experiment,) = (cell for cell in edited.cells if tagged(cell, "first-experiment"))
    assert "seconds" not in experiment.source and shown(experiment) != shown(twice[experiment.id])
    assert notebooks.marked(edited, "failed"), "a check must say that the page and the estimator now differ"
