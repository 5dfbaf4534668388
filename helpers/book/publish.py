"""`workbook publish`: put the last run's outputs into notebooks/, and its headline results into the README."""

import json
import re
from pathlib import Path

from helpers.book import notebooks
from helpers.book.front import headline_table
from helpers.book.outputs import PUBLISHED, Outputs
from helpers.data import cells
from helpers.data.owned import Folder, checksum
from helpers.evaluation.runs import Run

LARGEST = 2_000_000  # bytes in a notebook
README_TABLE = re.compile(r"(?<=<!-- results -->\n).*?(?=<!-- /results -->)", re.DOTALL)


def objections(source: Path, build: Path) -> list[str]:
    """Why the executed copy must not replace `source`."""
    notebooks.require_unique(source)
    if not (copy := build / "notebooks" / source.name).exists():
        return ["has not been run"]
    done, notebook = notebooks.read(copy), notebooks.read(source)
    if done.metadata.workbook.source != cells.fingerprint(notebook):
        return ["was edited after the run"]
    if not done.metadata.workbook.standard:
        return ["was run quickly, with changed parameters, or on simulated or your own data"]
    lesson, parameters = notebook.metadata.get("lesson", {}), json.dumps(cells.parameters(notebook), default=str)
    if lesson.get("name") == source.stem[3:] and lesson["parameters"] != json.loads(parameters):
        return ["has other parameters than those under `lesson` in its metadata: to change a default, change both"]
    marks = {"failed": "what does not hold", "differs": "that a run differs", "warned": "a warning"}
    found = [
        f"says {what}: {output.metadata.workbook[mark]}"
        for mark, what in marks.items()
        for output in notebooks.marked(done, mark)
    ]
    if any(output.get("name") == "stderr" for cell in done.cells for output in cell.get("outputs", [])):
        found.append("printed a warning")
    if copy.stat().st_size > LARGEST:
        found.append(f"is larger than {LARGEST / 1e6:g} MB")
    return found


def as_published(source: Path, build: Path) -> bytes:
    """The executed copy. A lesson's metadata gains the code, cells and models that others are compared with."""
    done = notebooks.read(build / "notebooks" / source.name)
    saved, outdated = done.metadata.pop("workbook").get("saved"), notebooks.marked(done, "unpublished")
    if saved and done.metadata.get("lesson", {}).get("name") == source.stem[3:]:
        done.metadata.lesson.update(code=cells.code_marks(done), models=Run.read(build / "saved" / saved).models)
        done.metadata.lesson.cells = {cell.id: cells.text_mark(cell.source) for cell in done.cells}
    for cell in done.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output not in outdated]
    return notebooks.as_bytes(done)


def publish(check_only: bool = False) -> str:
    """Publish every notebook, or none."""
    outputs = Outputs.here()
    root, build, sources = outputs.root, outputs.build, notebooks.find(outputs.root)
    with outputs.locked():
        if faults := [f"  {source.name} {why}" for source in sources.values() for why in objections(source, build)]:
            raise ValueError("\n".join(["Nothing was published. Mend these, then run `make all`:", *faults]))
        if check_only:
            return "The run is fit to publish."
        files = {f"notebooks/{source.name}": as_published(source, build) for source in sources.values()}
        figures = {name: outputs.figures(name, standard=True) for name in sources}
        listed = {name: folder.checksums() for name, folder in figures.items()}
        files[PUBLISHED] = (json.dumps(listed, indent=1, sort_keys=True) + "\n").encode()
        if (readme := root / "README.md").exists() and README_TABLE.search(text := readme.read_text("utf-8")):
            table = headline_table({sources[name]: folder.path for name, folder in figures.items()}) + "\n"
            files["README.md"] = README_TABLE.sub(lambda _: table, text).encode()
        asked = {name: checksum((root / name).read_bytes()) for name in files if (root / name).exists()}
        Folder(root, given=asked).write(files)
    return f"Published {len(sources)} notebooks."
