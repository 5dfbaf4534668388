"""Labelled images: MNIST, scikit-learn's small digits, and a user's IDX or npz files."""

import gzip
import hashlib
import zlib
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np
from sklearn.datasets import load_digits

from helpers.data.paths import DATA, users_file

MAX_IMAGE_BYTES = 2**31  # of one file, unpacked
FEWEST_IMAGES = 30
IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
MNIST_SHA256 = {  # of the uncompressed files
    "train-images-idx3-ubyte.gz": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    "train-labels-idx1-ubyte.gz": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
    "t10k-images-idx3-ubyte.gz": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    "t10k-labels-idx1-ubyte.gz": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
}
NPZ_NAMES = [("x_train", "y_train"), ("train_images", "train_labels"), ("images", "labels"), ("x", "y")]


class Labelled(NamedTuple):
    """`images` is (n, height, width), with or without a last channel axis; `labels` is (n,)."""

    images: np.ndarray
    labels: np.ndarray

    def sample(self, size: int) -> "Labelled":
        """At most `size` of the images, the same ones every time."""
        return self.split(min(size, len(self.labels)))[1]

    def split(self, held_out: int) -> tuple["Labelled", "Labelled"]:
        """Shuffle, the same way every time, and return the rest and `held_out` images."""
        order = np.random.RandomState(0).permutation(len(self.labels))
        rest, held = order[held_out:], order[:held_out]
        return Labelled(self.images[rest], self.labels[rest]), Labelled(self.images[held], self.labels[held])


@dataclass
class ImageSet:
    name: str
    train: Labelled
    test: Labelled


def load_images(file: str | Path = "") -> ImageSet:
    """MNIST, or the images in `file`. Where they come with no test set, a fifth is held out as one."""
    if not file:
        folder = DATA / "mnist"
        arrays = [read_idx(folder / name, checksum) for name, checksum in MNIST_SHA256.items()]
        return ImageSet("MNIST", Labelled(*arrays[:2]), Labelled(*arrays[2:]))
    path = users_file(file)
    if not path.is_file():
        raise ValueError(f"{path} is not a file. Give an .npz file, or the IDX file of the training images.")
    parts = [checked(part, path) for part in (read_npz(path) if path.suffix.lower() == ".npz" else read_idx_set(path))]
    count, classes = len(parts[0].labels), len(np.unique(parts[0].labels))
    if count < FEWEST_IMAGES or classes < 2:
        raise ValueError(f"{path} has {count} images of {classes} classes; {FEWEST_IMAGES} of 2 is the least.")
    train, test = parts if len(parts) == 2 else parts[0].split(count // 5)
    if train.images.shape[1:] != test.images.shape[1:]:
        raise ValueError(f"{path}: the training and test images differ in shape.")
    return ImageSet(path.name, train, test)


def small_digits() -> Labelled:
    """The 1,797 digits of 8 × 8 pixels that come with scikit-learn."""
    digits = load_digits()
    return Labelled(digits.images, digits.target)


def read_idx(path: Path, sha256: str | None = None) -> np.ndarray:
    """An IDX file, gzipped if named .gz: two zero bytes, a type, the number of axes, their sizes, data."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            magic = file.read(4)
            if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in IDX_TYPES:
                raise ValueError(f"{path} is not an IDX file, and is not named .npz.")
            sizes = file.read(4 * magic[3])
            if len(sizes) < 4 * magic[3]:
                raise ValueError(f"{path} is cut short inside its header.")
            shape, dtype = np.frombuffer(sizes, ">u4").tolist(), np.dtype(IDX_TYPES[magic[2]])
            size = within_limit(prod(shape) * dtype.itemsize, path)
            data = file.read(size + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"{path} cannot be read: {error}") from error
    if len(data) != size:
        fault = "is cut short" if len(data) < size else "is too long"
        raise ValueError(f"{path} {fault}: its header promises {size:,} bytes, in the shape {tuple(shape)}.")
    if sha256 and hashlib.sha256(magic + sizes + data).hexdigest() != sha256:
        raise ValueError(f"{path} is damaged: its checksum is wrong. Restore it from a fresh copy.")
    return np.frombuffer(data, dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)


def read_idx_set(path: Path) -> list[Labelled]:
    """These images, the labels beside them, and the test pair if there is one, all named as MNIST's are."""

    def with_labels(file: Path) -> Labelled:
        images = read_idx(file)
        if images.ndim < 3 or "images" not in file.name:
            raise ValueError(f"{file} is not an IDX file of images, with a name like train-images-idx3-ubyte.")
        name = file.name.replace("images", "labels").replace(f"idx{images.ndim}", "idx1")
        if not file.with_name(name).is_file():
            raise ValueError(f"{file} has no labels: put {name} beside it.")
        return Labelled(images, read_idx(file.with_name(name)))

    tests = [path.with_name(path.name.replace("train", word)) for word in ("t10k", "test")]
    return [with_labels(file) for file in [path, *[t for t in tests if t != path and t.is_file()][:1]]]


def read_npz(path: Path) -> list[Labelled]:
    """The first pair of arrays in `NPZ_NAMES`, in any letter case, and the test pair named to match."""
    try:
        with ZipFile(path) as archive:
            within_limit(sum(member.file_size for member in archive.infolist()), path)
        with np.load(path, allow_pickle=False) as file:
            arrays = {name.lower(): np.asarray(file[name]) for name in file.files}
    except (OSError, EOFError, ValueError, BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} cannot be read as an npz file: {error}") from error
    for train in NPZ_NAMES:
        if set(train) <= set(arrays):
            pairs = dict.fromkeys([train, tuple(name.replace("train", "test") for name in train)])
            return [Labelled(*map(arrays.__getitem__, pair)) for pair in pairs if set(pair) <= set(arrays)]
    wanted = "; ".join(" and ".join(pair) for pair in NPZ_NAMES)
    raise ValueError(f"{path} holds the arrays {list(arrays)}. It needs one of these pairs: {wanted}.")


def within_limit(size: int, path: Path) -> int:
    if size > MAX_IMAGE_BYTES:
        raise ValueError(f"{path} unpacks to {size / 2**30:,.1f} GiB; the limit is {MAX_IMAGE_BYTES / 2**30:g} GiB.")
    return size


def checked(part: Labelled, path: Path) -> Labelled:
    images, labels = part
    if images.ndim not in (3, 4) or min(images.shape[1:3]) < 4 or images.shape[3:] > (4,) or not images.size:
        raise ValueError(
            f"{path}: the images have the shape {images.shape}. It must be (n, height, width) or "
            "(n, height, width, channels), with sides of 4 or more and at most 4 channels."
        )
    if images.dtype.kind not in "biuf" or not np.isfinite(images).all():
        raise ValueError(f"{path}: the pixels must be numbers, with no NaN or infinity.")
    if labels.shape not in [(len(images),), (len(images), 1)]:
        raise ValueError(f"{path}: {len(images):,} images need one label each, not the shape {labels.shape}.")
    if labels.dtype.kind == "f" and not np.all(np.isfinite(labels) & (labels == labels.round())):
        raise ValueError(f"{path}: the labels must be whole numbers or text, with none missing.")
    return Labelled(images, labels.ravel().astype({"f": int, "S": str}.get(labels.dtype.kind, labels.dtype)))
