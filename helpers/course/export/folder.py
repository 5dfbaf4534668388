"""Write an export's folder. It keeps the lessons of earlier exports, and whatever the student has written."""

import json
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from jinja2 import Environment

from helpers.book.notebooks import is_workbook
from helpers.course.export.floats import OUT_OF_DATE, figure_float, outdated_float, table_float
from helpers.course.export.latex import Typesetter, latex_file_name
from helpers.course.export.macros import Macro, recorded_macros, results_as_text, unique_names
from helpers.course.export.runs import TakenRun, run_caveat
from helpers.data.owned import Folder, locked
from helpers.display.exhibits import Exhibit

_STATE, _REPORT, _NUMBERS = ".workbook.export.json", "report.tex", "numbers.tex"
_OURS = "% `workbook export` refreshes this file. Do not edit it.\n"


@dataclass
class _Part:
    """What the folder remembers of a lesson, to write numbers.tex and report.tex when others are exported."""

    notebook: str
    title: str
    caveat: str
    rows: list[list[str]]  # of results
    files: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)  # its tables and figures, with no suffix
    cuts: list[str] = field(default_factory=list)  # the tables that are cut short


def _named(exhibits: list[Exhibit]) -> Iterator[tuple[str, Exhibit]]:
    """A table with no name takes one from its first headings, which outlast a change in the order of the cells."""
    taken = {"results", *(latex_file_name(exhibit.name).lower() for exhibit in exhibits if exhibit.rows)}
    for exhibit in exhibits:
        if not exhibit.rows or exhibit.name.lower() not in ("", "results"):
            yield latex_file_name(exhibit.name), exhibit
            continue
        headings = exhibit.rows[0]
        words = ["results", exhibit.rows[1][0]] if headings[:1] == ["experiment"] and exhibit.rows[1:] else headings[:3]
        name = stem = "-".join(re.findall("[a-z0-9]+", " ".join(words).lower()))[:50].strip("-") or "table"
        number = 1
        while name in taken:
            name = f"{stem}-{(number := number + 1)}"
        taken.add(name)
        yield name, exhibit


def _lesson(taken: TakenRun, tex: Typesetter) -> tuple[_Part, dict[str, bytes]]:
    results, folder, files = results_as_text(taken.results()), latex_file_name(taken.name), {}
    part = _Part(taken.notebook.name, taken.title(), run_caveat(taken.run), results.to_numpy().tolist())
    recorded = list(filter(None, results["data"].unique()))
    data = taken.run.dataset or "; ".join(recorded[:5])
    mainly = "mainly " * bool(taken.run.dataset and set(recorded) - {data})
    source = f"{part.caveat} From {taken.name}{f', run {mainly}on {data}' * bool(data)}."
    shown = list(_named(taken.exhibits()))
    if part.rows:
        everything = Exhibit.of(results.loc[:, (results != "").any()], "")
        everything.section = "Every recorded number" + ", with the ends of its 95% interval" * any(results["low"])
        shown.append(("results", everything))
    for name, exhibit in shown:
        words = exhibit.alt or exhibit.section or exhibit.name or name
        which = exhibit.name or (exhibit.rows[0][-1] if exhibit.rows and len(exhibit.rows[0]) == 2 else "")
        words += f" ({which})" * bool(exhibit.rows and which.lower() not in words.lower())
        words += "." * (words[-1] not in ".?!")
        note = source
        if exhibit.rows:
            path, size = f"tables/{folder}/{name}", (len(exhibit.rows) - 1, len(exhibit.rows[0]))
            cut = [f"{a} of {b} {c}" for a, b, c in zip(size, exhibit.size, ("rows", "columns"), strict=True) if a < b]
            if cut:
                part.cuts.append(f"{path} (the first {' and '.join(cut)})")
                note += f" Only the first {' and '.join(cut)} are shown."
            text = table_float(exhibit.rows, words, note, f"tab:{folder}/{name}", tex)
        else:
            path, picture = f"figures/{folder}/{name}", taken.picture(exhibit.name)
            files[path + picture.suffix] = picture.read_bytes()
            text = figure_float(path + picture.suffix, words, note, f"fig:{folder}/{name}", tex)
        files[f"{path}.tex"] = (_OURS + text).encode()
        part.inputs.append(path)
    part.files = list(files)
    return part, files


def _remembered(to: Path) -> tuple[dict[str, _Part], dict[str, str]]:
    """The lessons exported so far, less what the student has deleted; and the LaTeX of each macro."""
    try:
        state = json.loads((to / _STATE).read_bytes()) if (to / _STATE).exists() else {"parts": {}, "macros": {}}
        parts, macros = {name: _Part(**part) for name, part in state["parts"].items()}, state["macros"]
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{to / _STATE} is damaged. Delete it, and export every lesson again.") from None
    for part in parts.values():
        part.inputs = [path for path in part.inputs if (to / f"{path}.tex").exists()]
    return parts, macros


def _cited(to: Path, ours: Collection[str]) -> set[str]:
    """The macros, tables and figures that the student's own LaTeX files name."""
    paths = (path for path in to.rglob("*.tex") if path.is_file() and path.relative_to(to).as_posix() not in ours)
    text = re.sub(r"(?<!\\)%.*", "", "\n".join(path.read_text("utf-8", errors="replace") for path in paths))
    return set(re.findall(r"(?<=\\)[A-Z][A-Za-z]+|(?:tables|figures)/[\w-]+/[\w-]+(?:\.png)?", text))


def _filled(template: str, **values: object) -> bytes:
    text = Path(__file__).with_name("templates").joinpath(template).read_text("utf-8")
    marks = Environment("<%", "%>", "<<", ">>", "<#", "#>", trim_blocks=True, keep_trailing_newline=True)
    return marks.from_string(text).render(values).encode()


def _pages(parts: dict[str, _Part], cited: dict[str, str], tex: Typesetter) -> tuple[dict[str, bytes], dict[str, str]]:
    """numbers.tex and report.tex, and every macro's LaTeX. Those `cited` stay, marked, if no run has them now."""
    numbers = {name: recorded_macros(name, part.rows) for name, part in parts.items()}
    caveats = {Macro(name, "caveat"): tex(part.caveat) for name, part in parts.items()}
    bodies = caveats | {macro: body for lesson in numbers.values() for macro, body in lesson.items()}
    names = unique_names(bodies)
    now = {names[macro]: body for macro, body in bodies.items()}
    gone = {name: body.removesuffix(OUT_OF_DATE) + OUT_OF_DATE for name, body in cited.items() if name not in now}
    lessons = []
    for (name, part), caveat in zip(parts.items(), caveats, strict=True):
        values = [macro for macro in numbers[name] if not macro.end]
        example = min(values, key=lambda macro: macro.split != "test", default=None)
        lessons.append((name, part, names[caveat], numbers[name], example))
    appendix = [path for part in parts.values() for path in part.inputs if fnmatch(path, "tables/*/results")]
    facts = {"lessons": lessons, "appendix": appendix, "names": names, "gone": gone, "tex": tex}
    return {file: _filled(file, **facts) for file in (_NUMBERS, _REPORT)}, now | gone


def _leftovers(earlier: _Part, now: _Part, cited: set[str]) -> Iterator[tuple[str, bool]]:
    """The files that a lesson no longer makes, and whether the student's LaTeX needs each."""
    for file in earlier.files:
        if file not in now.files:
            stem = file.rpartition(".")[0]
            yield file, file in cited or (stem in cited and stem not in now.inputs)


def write_export(runs: list[TakenRun], to: Path) -> list[str]:
    """Returns what to tell the user."""
    if to.is_file():
        raise ValueError(f"{to} is a file. Give --to a folder.")
    if is_workbook(to.resolve()):
        raise ValueError(f"The export would mix with the workbook's figures. Choose a folder such as {to / 'paper'}.")
    tex, fresh = Typesetter(), {}
    files: dict[str, bytes] = {}
    for taken in runs:
        fresh[taken.name], made = _lesson(taken, tex)
        files |= made
    inputs = [path for part in fresh.values() for path in part.inputs]
    with locked(to):
        (earlier, macros), ours = _remembered(to), Folder(to).checksums()
        cited, stale, outdated = _cited(to, ours), [], set()
        for name in fresh.keys() & earlier.keys():
            for file, needed in list(_leftovers(earlier[name], fresh[name], cited)):
                if not needed or file not in ours:
                    stale.append(file)
                    continue
                fresh[name].files.append(file)
                outdated.add(file.rpartition(".")[0])
                if file.endswith(".tex"):
                    files[file] = outdated_float((to / file).read_text("utf-8")).encode()
        kept = {name: part for name, part in earlier.items() if part.inputs and name not in fresh}
        parts = dict(sorted((kept | fresh).items(), key=lambda item: item[1].notebook))
        pages, macros = _pages(parts, {name: body for name, body in macros.items() if name in cited}, tex)
        if edited := os.path.lexists(to / _REPORT) and _REPORT not in ours:
            del pages[_REPORT]
        state = {"parts": {name: asdict(part) for name, part in parts.items()}, "macros": macros}
        Folder(to).write(files | pages | {_STATE: json.dumps(state, indent=0).encode()}, drop=stale)

    outdated |= {f"\\{name}" for name, body in macros.items() if body.endswith(OUT_OF_DATE)}
    new = [path for path in inputs if edited and f"{path}.tex" not in ours and path not in cited]
    notes = {
        "Kept as they were exported before": list(kept),
        "Cut short": [cut for part in fresh.values() for cut in part.cuts],
        "Not vector figures, as the run saved no PDF": [file for file in files if file.endswith(".png")],
        "pdflatex has no font for these, so they are respelt": [f"{a} as {b}" for a, b in tex.respelt.items()],
        "Your report uses what the runs no longer have. It is kept, and marked out of date": sorted(outdated),
        f"New, and not yet in your {_REPORT}": new,
    }
    tables = sum(path.startswith("tables/") for path in inputs)
    return [
        *(
            f"{note}: {', '.join(items[:20])}{' and others' * (len(items) > 20)}."
            for note, items in notes.items()
            if items
        ),
        f"{to} has their tables ({tables}), figures ({len(inputs) - tables}) and {_NUMBERS}.",
        f"Your {_REPORT} was left as it is." if edited else f"There, `pdflatex {_REPORT}` makes a first draft.",
    ]
