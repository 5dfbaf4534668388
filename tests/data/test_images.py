import gzip
import shutil
import struct

import numpy as np
import pytest

from helpers.data import images as module
from helpers.data.images import load_images, read_idx

IMAGES = np.random.default_rng(0).integers(0, 256, (50, 6, 9), dtype=np.uint8)
LABELS = (np.arange(50) % 3).astype(np.uint8)


def idx(array, code=0x08):
    return struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape) + array.tobytes()


def write_pair(folder, prefix, count=50):
    (folder / f"{prefix}-labels-idx1-ubyte").write_bytes(idx(LABELS[:count]))
    (path := folder / f"{prefix}-images-idx3-ubyte").write_bytes(idx(IMAGES[:count]))
    return path


def test_mnist_is_the_official_set():
    mnist = load_images()
    assert mnist.train.images.shape == (60_000, 28, 28) and mnist.test.images.shape == (10_000, 28, 28)
    assert mnist.train.labels[:5].tolist() == [5, 0, 4, 1, 9]
    assert mnist.test.labels[:5].tolist() == [7, 2, 1, 0, 4]


def test_one_changed_byte_of_mnist_is_noticed(tmp_path):
    name = "t10k-labels-idx1-ubyte.gz"
    shutil.copy(module.DATA / "mnist" / name, path := tmp_path / name)
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes())[:-1] + b"\0"))
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        read_idx(path, module.MNIST_SHA256[name])


@pytest.mark.parametrize(("code", "dtype"), [(0x08, "u1"), (0x0B, ">i2"), (0x0D, ">f4"), (0x0E, ">f8")])
def test_idx_types_read_back_from_gzip(tmp_path, code, dtype):
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(idx(IMAGES.astype(dtype), code)))
    np.testing.assert_array_equal(read_idx(path), IMAGES)


def test_idx_uses_a_test_pair_or_holds_out_a_fifth(tmp_path):
    path = write_pair(tmp_path, "train")
    alone = load_images(path)
    assert (len(alone.train.labels), len(alone.test.labels)) == (40, 10)
    pairs = {(i.tobytes(), label) for part in (alone.train, alone.test) for i, label in zip(*part, strict=True)}
    assert pairs == {(i.tobytes(), label) for i, label in zip(IMAGES, LABELS, strict=True)}
    write_pair(tmp_path, "t10k", 7)
    np.testing.assert_array_equal(load_images(path).test.images, IMAGES[:7])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("my-images", idx(IMAGES)[:-1], "cut short"),
        ("my-images", idx(IMAGES)[:9], "cut short"),
        ("my-images", idx(IMAGES) + b"\0", "too long"),
        ("my-images", b"", "not an IDX file"),
        ("my-images", b"label,pixel\n1,2\n", "not an IDX file"),
        ("my-images", idx(LABELS), "not an IDX file of images"),
        ("my-images", idx(IMAGES), "put my-labels beside it"),
        ("my-images", struct.pack(">HBB3I", 0, 8, 3, 10**8, 28, 28), "limit is 2 GiB"),
        ("my-images.gz", gzip.compress(idx(IMAGES))[:-30], "cannot be read"),
        ("my-images.npz", b"not a zip", "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        load_images(tmp_path / name)


def test_npz_with_and_without_a_test_set(tmp_path):
    np.savez(path := tmp_path / "a.npz", X=IMAGES, y=np.array(["cat", "dog", "eel"])[LABELS])
    assert set(load_images(path).train.labels) == {"cat", "dog", "eel"}
    np.savez(path, x_train=IMAGES, y_train=LABELS[:, None], x_test=IMAGES[:4], y_test=LABELS[:4] * 1.0)
    loaded = load_images(path)
    np.testing.assert_array_equal(loaded.train.labels, LABELS)
    np.testing.assert_array_equal(loaded.test.images, IMAGES[:4])


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"pictures": IMAGES}, "needs one of these pairs"),
        ({"x": IMAGES.reshape(50, -1), "y": LABELS}, "height, width"),
        ({"x": np.zeros((50, 3, 8, 8)), "y": LABELS}, "channels"),
        ({"x": IMAGES, "y": LABELS[1:]}, "one label each"),
        ({"x": IMAGES * np.nan, "y": LABELS}, "NaN"),
        ({"x": IMAGES, "y": LABELS / 3}, "whole numbers"),
        ({"x": IMAGES, "y": LABELS * 0}, "1 classes"),
        ({"x": IMAGES, "y": LABELS.astype(object)}, "cannot be read"),
    ],
)
def test_a_wrong_npz_is_named(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(ValueError, match=f"a.npz.*{cause}"):
        load_images(tmp_path / "a.npz")
