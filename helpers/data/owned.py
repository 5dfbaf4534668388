"""Whose files are whose: the workbook replaces or deletes only what it recorded writing, and only if unchanged.

Each folder that it writes to has a record of names and checksums. Names that start `.workbook.` are its own.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from helpers.data import format_1

RECORD, LOCK, DRAFTS = ".workbook.json", ".workbook.lock", ".workbook.drafts"
Checksums = dict[str, list[str]]  # by name. Earlier ones are kept, as git or a backup may put an earlier version back


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def contents(folder: Path) -> dict[str, bytes]:
    """Every file under `folder`, by its path from there."""
    files = (file for file in sorted(folder.rglob("*")) if file.is_file() and not file.name.startswith(".workbook."))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


@contextmanager
def locked(folder: Path, patience: float = 0) -> Iterator[None]:
    """Be the only writer in `folder`. The system holds the lock, so it ends with the process, however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(patience)
    except Timeout:
        raise BlockingIOError(f"Another run is writing to {folder}. Wait for it, or choose another folder.") from None
    with lock:
        yield


@dataclass(frozen=True)
class Folder:
    """A folder that may hold a user's files too. `given` has the checksums of files that are ours without a record."""

    path: Path
    given: Mapping[str, str] = field(default_factory=dict)

    def _record(self) -> tuple[Checksums, Checksums]:
        """Checksums by name: of the files written, and of those known by their look, which are never deleted."""
        if not (record := self.path / RECORD).exists():
            earlier = format_1.recognised(self.path)
            return {}, {file.relative_to(self.path).as_posix(): [checksum(file.read_bytes())] for file in earlier}
        try:
            found = json.loads(record.read_bytes())
            return dict(found["written"]), dict(found["inherited"])
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{record} is damaged. Delete it, and try again.") from None

    def _unchanged(self, record: Checksums) -> Checksums:
        """The entries whose file has one of its checksums, with that one first."""
        files = {name: self.path / name for name in record if ".." not in Path(name).parts and not Path(name).anchor}
        now = {name: checksum(f.read_bytes()) for name, f in files.items() if f.is_file() and not f.is_symlink()}
        return {name: [found, *record[name]] for name, found in now.items() if found in record[name]}

    def _ours(self) -> tuple[Checksums, Checksums]:
        written, inherited = map(self._unchanged, self._record())
        return self._unchanged({name: [known] for name, known in self.given.items()}) | written, inherited

    def checksums(self) -> dict[str, str]:
        """Of the files that we wrote, and that are unchanged."""
        return {name: known[0] for name, known in self._ours()[0].items()}

    def recorded(self) -> list[str]:
        return list(self._record()[0])

    def require_free(self, names: Iterable[str]) -> None:
        """Stop if writing these would land on a user's file. A name may have a * for what is not yet known."""
        self._require_free(names, *self._ours())

    def _require_free(self, names: Iterable[str], written: Checksums, inherited: Checksums) -> None:
        targets = {path for name in names for path in (self.path.glob(name) if "*" in name else [self.path / name])}
        taken = {path for path in targets if os.path.lexists(path)} - {self.path / name for name in written | inherited}
        taken |= {above for path in {self.path / RECORD, *targets} for above in path.parents if above.is_file()}
        if taken:
            listed = "".join(f"\n  {path}" for path in sorted(taken)[:20])
            raise FileExistsError(
                "The output would replace what the workbook did not write, or what has been edited since. "
                f"Move these, or choose another folder:{listed}"
            )

    def write(self, files: Mapping[str, bytes], only: bool = False, drop: Iterable[str] = ()) -> None:
        """Write all of `files` or none. Our others are deleted if these are to be the `only` ones, or if in `drop`."""
        written, inherited = self._ours()
        self._require_free(files, written, inherited)
        new = {name: [checksum(content), *(inherited | written).get(name, [])] for name, content in files.items()}
        changed = [name for name in files if name not in written or new[name][0] != written[name][0]]
        outdated = written.keys() & (written if only else drop) - files.keys()
        drafts = self.path / DRAFTS
        shutil.rmtree(drafts, ignore_errors=True)  # left by a run that was killed
        drafts.mkdir(parents=True)

        def note(now: Checksums) -> None:
            record = {name: list(dict.fromkeys(known))[:20] for name, known in now.items()}
            others = {name: known for name, known in inherited.items() if name not in record}
            text = json.dumps({"format": 2, "written": record, "inherited": others}, indent=0, sort_keys=True)
            (drafts / RECORD).write_text(text, encoding="utf-8")
            (drafts / RECORD).replace(self.path / RECORD)

        try:
            moves = [(self.path / name, drafts / f"old-{n}") for n, name in enumerate(outdated)]
            for n, name in enumerate(changed):
                (drafts / f"new-{n}").write_bytes(files[name])
                (target := self.path / name).parent.mkdir(parents=True, exist_ok=True)
                moves += [(target, drafts / f"was-{n}")] * target.exists() + [(drafts / f"new-{n}", target)]
            # Until the moves are done, both versions are ours: being killed halfway makes no file a stranger.
            note(written | new)
            try:
                _move_all_or_none(moves)
                written = {name: known for name, known in written.items() if name not in outdated} | new
            finally:
                note(written)
        finally:
            shutil.rmtree(drafts, ignore_errors=True)
        for above in sorted({above for name in outdated for above in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):  # it goes only if it is empty
                (self.path / above).rmdir()

    def clear(self) -> None:
        """Delete our files, and the folder too if that empties it."""
        if (self.path / RECORD).exists():
            self.write({}, only=True)
            if not any(self._record()):
                (self.path / RECORD).unlink()
                with suppress(OSError):
                    self.path.rmdir()


def _move_all_or_none(moves: list[tuple[Path, Path]]) -> None:
    """On Windows a move fails while the file is open in Excel; then the others are moved back."""
    started = []
    try:
        for source, target in moves:
            started.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(started):
            if not source.exists():
                target.replace(source)
        raise
