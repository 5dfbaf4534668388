import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from helpers.data.owned import RECORD, Folder, contents, locked


@pytest.mark.parametrize("seed", range(20))
def test_whatever_the_order_of_events_no_users_file_is_lost(tmp_path, seed):
    rng, names = np.random.default_rng(seed), ["a", "b[1]", "c/d", "c/e f"]
    theirs, ours = {}, {}
    for step in range(25):
        name, action = str(rng.choice(names)), rng.integers(4)
        if action == 0:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(theirs.setdefault(name, f"user {step}".encode()))
            ours.pop(name, None)
        elif action == 1:
            (tmp_path / name).unlink(missing_ok=True)
            theirs.pop(name, None), ours.pop(name, None)
        elif (files := {n: f"run {step % 3}".encode() for n in names if rng.random() < 0.4}).keys() & theirs.keys():
            with pytest.raises(FileExistsError, match="did not write"):
                Folder(tmp_path).write(files)
        else:
            Folder(tmp_path).write(files, only=action == 2)
            ours = files if action == 2 else ours | files
        assert contents(tmp_path) == ours | theirs
    Folder(tmp_path).clear()
    assert contents(tmp_path) == theirs


@pytest.mark.parametrize("moves", range(1, 7))
def test_being_killed_halfway_makes_no_file_a_stranger(tmp_path, moves):
    Folder(tmp_path).write({"a": b"1", "b": b"1", "c": b"1"})
    killed = f"""if True:
        import os, pathlib
        from helpers.data.owned import Folder
        left, replace = iter(range({moves})), pathlib.Path.replace
        pathlib.Path.replace = lambda *paths: os._exit(9) if next(left, None) is None else replace(*paths)
        Folder(pathlib.Path()).write({{"a": b"2", "b": b"2"}}, only=True)"""
    assert subprocess.run([sys.executable, "-c", killed], cwd=tmp_path).returncode == 9
    Folder(tmp_path).write({"a": b"3", "b": b"3"}, only=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == [RECORD, "a", "b"]


@pytest.mark.skipif(os.name == "nt", reason="makes a link")
def test_a_link_a_folder_or_a_file_in_the_way_is_named(tmp_path):
    Folder(tmp_path).write({"link": b"1"})
    (tmp_path / "link").rename(tmp_path / "file")
    (tmp_path / "link").symlink_to("file")
    (tmp_path / "folder").mkdir()
    for name in ("link", "folder", "file/below"):
        with pytest.raises(FileExistsError, match=Path(name).parts[0] + "$"):
            Folder(tmp_path).write({name: b"2"})


def test_one_writer_at_a_time(tmp_path):
    with locked(tmp_path), pytest.raises(BlockingIOError, match="Another run"), locked(tmp_path):
        pass


def test_an_earlier_version_that_is_put_back_is_still_ours(tmp_path):
    for content in (b"1", b"2"):
        Folder(tmp_path).write({"a": content})
    (tmp_path / "a").write_bytes(b"1")
    Folder(tmp_path).write({"a": b"3"})
    assert contents(tmp_path) == {"a": b"3"}
