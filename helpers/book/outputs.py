"""The folders that a run writes to."""

import json
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

from helpers.book import notebooks
from helpers.data.owned import LOCK, RECORD, Folder, contents, locked

PUBLISHED = "figures/.published.json"  # checksums of the committed figures, which git may put back at any time


@dataclass(frozen=True)
class Outputs:
    root: Path  # the workbook, which has the notebooks
    out: Path

    @classmethod
    def here(cls, out: Path | None = None) -> "Outputs":
        root = notebooks.workspace(or_shipped=out is not None)
        return cls(root, (out or root).resolve())

    @property
    def build(self) -> Path:
        return self.out / "build"

    def folder(self, name: str) -> Folder:
        return Folder(self.build / name)

    def figures(self, name: str, standard: bool) -> Folder:
        """A workbook's own figures/ takes only a standard run's."""
        if not standard and self.out == self.root:
            return self.folder(f"figures/{name}")
        published = json.loads((self.out / PUBLISHED).read_bytes()) if (self.out / PUBLISHED).exists() else {}
        return Folder(self.out / "figures" / name, published.get(name, {}))

    def locked(self) -> AbstractContextManager[None]:
        return locked(self.build)

    def clean(self) -> list[str]:
        """Delete the recorded files under build/, and return the names of the files that stay."""
        if not self.build.is_dir():
            return []
        places = [self.build / place for place in ("figures", "saved", "lab")]
        with self.locked(), locked(self.build / "lab", patience=10):
            for record in [path for place in places for path in place.glob(f"*/{RECORD}")]:
                Folder(record.parent).clear()
            for name in ("html", "notebooks", "failed"):
                self.folder(name).clear()
        for folder in (*places, self.build):
            with suppress(OSError):  # a folder goes only if it is empty
                (folder / LOCK).unlink(missing_ok=True)
                folder.rmdir()
        return list(contents(self.build))
