"""From the bytes of a CSV, TSV, xlsx, zip or gzip file to a grid of text."""

import csv
import gzip
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

import chardet
import clevercsv
import numpy as np
import pandas as pd

from helpers.data.advice import quoted

MAX_WORKBOOK_BYTES = 100_000_000  # of XML, once unpacked: a workbook is far slower to read than text
MAX_WORKBOOK_CELLS = 5_000_000
HEAD_ROWS = 60  # the separator and the header are found from this many rows
BLOCK_CELLS = 2_000_000
# A few accented names cannot tell one Latin code page from another, so the Western one stands for them all.
ENCODINGS = [
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5",
]  # fmt: skip


def _require_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise ValueError(f"{what} is larger than the limit of {limit / 1e6:,.0f} MB. Split it into parts.")


def _require_cells(count: int, limit: int) -> None:
    if count > limit:
        raise ValueError(f"the table has more than the limit of {limit:,} cells. Split it into parts.")


def unpack(path: Path, limit: int) -> bytes:
    """Return the bytes of the file, or of the one table that is packed in it."""
    _require_size(path.stat().st_size, limit, "the file")
    content = path.read_bytes()
    if content.startswith(b"\x1f\x8b"):
        with gzip.open(io.BytesIO(content)) as stream:  # gzip states no size, so count before keeping
            _require_size(stream.seek(limit + 1), limit, "unpacked, the file")
        content = gzip.decompress(content)
    elif content.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        if "[Content_Types].xml" not in archive.namelist():
            content = _only_table(archive, limit)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("this is an old or password-protected Excel file. Save it as .xlsx or CSV.")
    return content


def _only_table(archive: zipfile.ZipFile, limit: int) -> bytes:
    tables = [
        member
        for member in archive.infolist()
        if re.fullmatch(r"[^.].*\.(csv|tsv|txt|xlsx)", PurePosixPath(member.filename).name, re.IGNORECASE)
    ]
    if len(tables) != 1:
        raise ValueError(f"it holds {len(tables)} CSV or xlsx files. Unpack or save one, and give that.")
    _require_size(tables[0].file_size, limit, "unpacked, the file")
    try:
        with archive.open(tables[0]) as stream:
            return stream.read(tables[0].file_size)
    except RuntimeError:
        raise ValueError("it has a password, or an unusual compression. Unpack it first.") from None


def workbook_grid(content: bytes, name: str | None, max_cells: int) -> tuple[str, np.ndarray]:
    """Return the named sheet, or else the visible sheet with the most filled cells."""
    import openpyxl  # slow to load, and most files are text

    unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    _require_size(unpacked, MAX_WORKBOOK_BYTES, "unpacked, the workbook")
    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        try:
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        except (KeyError, OSError, TypeError):
            raise ValueError("this is not an Excel workbook. Save the table as .xlsx or CSV.") from None
        sheets = [s for s in book.worksheets if (s.title == name if name else s.sheet_state == "visible")]
        if not sheets:
            raise ValueError(f"it has no sheet {quoted([name or ''])}. Its sheets are {quoted(book.sheetnames, 20)}.")
        grids = {sheet.title: _sheet_grid(sheet, max_cells) for sheet in sheets}
    fullest = max(grids, key=lambda title: np.count_nonzero(grids[title] != ""))
    return fullest if len(book.worksheets) > 1 else "", grids[fullest]


def _sheet_grid(sheet: Any, max_cells: int) -> np.ndarray:
    sheet.reset_dimensions()  # the size that a workbook states is often wrong
    rows, width = {}, 0
    for i, row in enumerate(sheet.values):
        if any(value is not None for value in row):
            rows[i], width = ["" if value is None else str(value) for value in row], max(width, len(row))
            _require_cells((i + 1) * width, max_cells)
    grid = np.full((max(rows, default=-1) + 1, width), "", dtype=object)
    for i, row in rows.items():
        grid[i, : len(row)] = row
    return grid


def detect_encoding(content: bytes) -> str:
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)["encoding"]
    if found is None:
        raise ValueError("this is not a CSV, TSV or xlsx file.")
    return found


def text_blocks(content: bytes, encoding: str, max_cells: int) -> tuple[str, Iterator[np.ndarray]]:
    """The separator of a file of separated values, and its rows, a block at a time."""
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding)
    except LookupError:
        raise ValueError(f"there is no encoding called {encoding!r}.") from None
    head = list(islice(text, HEAD_ROWS))
    if not "".join(head).strip():
        raise ValueError("the file is empty.")
    separator = _separator(head)
    text.seek(0)
    widths = [len(row) for row in islice(csv.reader(text, delimiter=separator, skipinitialspace=True), 1000)]
    width = max(widths)
    _require_cells(max(content.count(b"\n"), content.count(b"\r")) * width, max_cells)
    text.seek(0)
    blocks = pd.read_csv(
        text,
        sep=separator,
        names=range(width),
        dtype=object,
        na_filter=False,
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
        chunksize=max(BLOCK_CELLS // width, 2 * HEAD_ROWS),
    )
    return separator, (block.to_numpy() for block in blocks)


def _separator(lines: list[str]) -> str:
    sample = "".join(line[:2000].rstrip("\n") + "\n" for line in lines).replace("\0", "")
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=[",", ";", "\t", "|"])
    if dialect is None:
        raise ValueError("its separator is unclear. Save it as .xlsx, or as CSV with commas.")
    return dialect.delimiter or ","
