"""Check a request to run notebooks, before anything is started or written."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from helpers.book import notebooks
from helpers.book.outputs import Outputs
from helpers.book.site import require_site_free
from helpers.data import cells
from helpers.data.paths import KEY_FILES
from helpers.display.catalogue import published
from helpers.evaluation.runs import saved_runs


@dataclass(frozen=True)
class Plan:
    outputs: Outputs
    paths: dict[str, Path]
    sources: dict[str, NotebookNode]
    parameters: dict[str, dict[str, Any]]
    refused: dict[str, str]  # why each notebook that has no source cannot be run

    def wants_eedi(self) -> bool:
        default = (source for name, source in self.sources.items() if "data" not in self.parameters[name])
        code = (cell.source for source in default for cell in source.cells if cell.cell_type == "code")
        return any("load_answers(" in source for source in code)

    def is_outdated(self, name: str) -> bool:
        """Whether this is one of our lessons as it was before its algorithm stood on the page."""
        source = self.sources.get(name)
        ours = source is not None and "name" in published(name, source)
        return ours and "cells" not in self.sources[name].metadata.get("lesson", {})

    def waves(self) -> list[list[str]]:
        """The lessons, slowest first so that no core idles at the end; then those that read their results."""
        facts = {name: published(name, source) for name, source in self.sources.items()}
        names = sorted(facts, key=lambda name: -facts[name].get("seconds", 0))
        return [[name for name in names if bool(facts[name].get("last")) == last] for last in (False, True)]

    def require_free(self) -> None:
        """Stop if a file that the notebooks name, or the book, would land on a file of the user's."""
        outputs = self.outputs
        for name, source in self.sources.items():
            files = cells.outputs(source)
            outputs.figures(name, standard=not self.parameters[name]).require_free(files)
            for folder in {outputs.build / "saved" / name, *saved_runs(outputs.build / "saved", name)}:
                saved = outputs.folder(f"saved/{folder.name}")
                saved.require_free([*files, "run.json", *saved.recorded()])
        for place in ("notebooks", "failed"):
            outputs.folder(place).require_free(self.paths[name].name for name in self.sources)
        require_site_free(outputs, {self.paths[name]: source for name, source in self.sources.items()})


def plan(names: list[str], out: Path | None, settings: dict[str, str], reading: dict[str, Any]) -> Plan:
    outputs = Outputs.here(out)
    found = notebooks.find(outputs.root)
    if unknown := [name for name in names if name not in found]:
        raise ValueError(f"There is no notebook {unknown[0]!r}. Choose from: {', '.join(found)}.")
    if settings.get("data"):
        data = Path(settings["data"]).resolve()
        if not names:
            raise ValueError("Name the lessons that suit your file, as in: workbook run knn irt --data FILE")
        if not data.exists():
            raise ValueError(f"There is no file {settings['data']}.")
        if any(data.is_relative_to(outputs.out / part) for part in ("figures", "build")):
            raise ValueError(f"{data.name} is in a folder that the run writes to. Move it, or choose another --out.")
        settings = settings | {"data": str(data)}
    if (key := reading.get("key", "")).lower().endswith(KEY_FILES):  # a notebook runs in another folder
        reading = reading | {"key": str(Path(key).resolve())}
    paths = {name: path for name, path in found.items() if name in names or not names}
    sources, refused = {}, {}
    for name, path in paths.items():
        try:
            notebooks.require_unique(path)
            sources[name] = notebooks.read(path)
        except (ValueError, OSError) as error:
            refused[name] = str(error)
    if not sources:
        raise ValueError("\n".join(refused.values()))
    job = Plan(outputs, paths, sources, notebooks.assign(sources, settings, reading), refused)
    job.require_free()
    return job
