"""`workbook publish`: put the last run's outputs into notebooks/, and its headline results into the README."""

import re
from pathlib import Path

from helpers.book import notebooks
from helpers.book.front import headline_table

LARGEST = 2_000_000  # bytes in a notebook
README_TABLE = re.compile(r"(?<=<!-- results -->\n).*?(?=<!-- /results -->)", re.DOTALL)


def objections(source: Path, copy: Path) -> list[str]:
    """Why the executed `copy` must not replace `source`."""
    if not copy.exists():
        return ["has not been run"]
    done = notebooks.read(copy)
    if done.metadata.workbook.source != notebooks.fingerprint(notebooks.read(source)):
        return ["was edited after the run"]
    if not done.metadata.workbook.standard:
        return ["was run quickly, with changed parameters, or on simulated or your own data"]
    found = [
        f"says what does not hold: {output.metadata.workbook.failed}" for output in notebooks.marked(done, "failed")
    ]
    if any(output.get("name") == "stderr" for cell in done.cells for output in cell.get("outputs", [])):
        found.append("printed a warning")
    if copy.stat().st_size > LARGEST:
        found.append(f"is larger than {LARGEST / 1e6:g} MB")
    return found


def publish(check_only: bool = False) -> str:
    """Publish every notebook, or none."""
    root = notebooks.workspace()
    sources = notebooks.find(root)
    copies = {source: root / "build" / "notebooks" / source.name for source in sources.values()}
    if faults := [f"  {source.name} {why}" for source, copy in copies.items() for why in objections(source, copy)]:
        raise ValueError("\n".join(["Nothing was published. Mend these, then run `make all`:", *faults]))
    if check_only:
        return "The run is fit to publish."
    for source, copy in copies.items():
        done = notebooks.read(copy)
        del done.metadata["workbook"]
        notebooks.write(done, source)
    if (readme := root / "README.md").exists():
        table = headline_table({name: root / "figures" / name for name in sources}) + "\n"
        readme.write_text(README_TABLE.sub(lambda _: table, readme.read_text("utf-8")), "utf-8", newline="\n")
    return f"Published {len(copies)} notebooks."
