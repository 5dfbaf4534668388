"""Outputs in format 1 have no record of who wrote them, so they are known by their contents."""

import csv
import io
import json
import re
from pathlib import Path
from statistics import median_low

from helpers.data import cells

# A folder is one of ours if one of these files has its mark.
MARKS = {
    "run.json": rb'\A{"data": "[^"]*", "quick": \w+, "changed": {.*}}\Z',
    "results.csv": rb"\Aexperiment,data,split,metric,value,low,high,reported\n",
    "report.html": rb'<meta name="generator" content="ML Workbook">',
    "index.html": rb'href="_static/workbook\.css',
}
BESIDE = {
    "run.json": ["**/*"],
    "results.csv": ["*.*"],
    "report.html": ["report.html", "questions.csv", "students.csv"],
    "index.html": ["**/*"],
}
HEADERS = {
    "questions.csv": rb"\A...question,answered,correct,share_correct,[a-z_,]*,flag,reason\n",
    "students.csv": rb"\A...student,answered,correct,skipped,[a-z_,]*,flag,try_next\n",
}
STANDARD = b'{"data": "default", "quick": false, "changed": {}}'
TOGETHER = 60  # seconds: a run wrote a folder's files within this time, so a later one has been edited


def _marked(file: Path) -> bool:
    return file.is_file() and bool(re.search(MARKS[file.name], file.read_bytes()))


def _executed_copy(content: bytes) -> bool:
    """Whether a run left this notebook: it has its source's fingerprint, or papermill's mark of failure."""
    try:
        notebook = json.loads(content)
        if notebook["metadata"].get("papermill", {}).get("output_path"):
            return Path(notebook["metadata"]["papermill"]["output_path"]).parent.name == "failed"
        notebook["cells"] = [cell for cell in notebook["cells"] if cell.get("id") != "injected-parameters"]
        return notebook["metadata"]["workbook"]["source"] == cells.fingerprint(notebook)
    except (ValueError, KeyError, TypeError, AttributeError):
        return False


def _as_written(file: Path) -> bool:
    """Whether the file has the form that the workbook gives its kind. A spreadsheet or a plot saves it otherwise."""
    content = file.read_bytes()
    if not re.search((MARKS | HEADERS).get(file.name, b""), content):
        return False
    if file.suffix == ".csv":
        rows = csv.reader(io.StringIO(content.decode(errors="replace"), newline=""))
        return not content.endswith(b"\r\n") and len(widths := set(map(len, rows))) == 1 and min(widths) > 1
    if file.suffix == ".png":
        return content[24:26] == b"\x08\x03" or bool({"_static", "_images"} & set(file.parts))  # 256 colours
    return file.suffix != ".html" or "_static" in file.parts or content.rstrip().endswith(b"</html>")


def recognised(folder: Path) -> list[Path]:
    """The files in `folder` that look as a run in format 1 left them."""
    if folder.name in ("notebooks", "failed"):
        return [file for file in folder.glob("*.ipynb") if file.is_file() and _executed_copy(file.read_bytes())]
    patterns = next((BESIDE[name] for name in MARKS if _marked(folder / name)), [])
    found = {file for pattern in patterns for file in folder.glob(pattern) if file.is_file() and _as_written(file)}
    if found and folder.parent.name != "lab":  # there, they were written cell by cell
        times = [file.stat().st_mtime for file in found if file.parent == folder]  # a theme's files keep their own
        last = median_low(times or [0]) + TOGETHER
        found = {file for file in found if file.stat().st_mtime <= last}
    if folder.parent.name == "figures":  # build/saved has a copy of the last run's, which is better evidence
        for saved in (folder.parents[1] / place / folder.name for place in ("build/saved", "saved")):
            if _marked(saved / "run.json"):
                pairs = {folder / copy.name: copy for copy in saved.glob("*.*") if (folder / copy.name).is_file()}
                same = {file for file, copy in pairs.items() if file.read_bytes() == copy.read_bytes()}
                its_own = (saved / "run.json").read_bytes() == STANDARD and saved.parents[2] == folder.parents[1]
                found = same if its_own else same | found
    return sorted(found)
