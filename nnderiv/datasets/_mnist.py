"""MNIST, the handwritten digits of LeCun, Cortes and Burges, from its four IDX files."""

import gzip
import math
import os
import struct
import zlib
from pathlib import Path

import numpy as np

from ._dataset import Dataset

MIRRORS = [
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
]
MD5 = {  # of each published .gz file
    "train-images-idx3-ubyte": "f68b3c2dcbeaaa9fbdd348bbdeb94873",
    "train-labels-idx1-ubyte": "d53e105ee54ea40749a09fcbcd1e9432",
    "t10k-images-idx3-ubyte": "9fb629c4189551a2d022fa330f9573f3",
    "t10k-labels-idx1-ubyte": "ec29112dd5afa0611ce80d1b7f02629c",
}


def mnist(folder: str | os.PathLike[str] | None = None) -> tuple[Dataset, Dataset]:
    """The training and test sets. Each row of X is a 28×28 image, in float32 from 0 (paper) to 1.

    `folder` holds the four IDX files, gzipped or not; Fashion-MNIST's load too. Without it,
    they are downloaded once (12 MB) into your cache. A damaged file raises ValueError, and a
    missing file or a failed download raises OSError.
    """
    paths = [_download(name) if folder is None else _find(name, Path(folder)) for name in MD5]
    return _dataset(*paths[:2]), _dataset(*paths[2:])


def _find(name: str, folder: Path) -> Path:
    dotted = name.replace("-idx", ".idx")  # the name inside the archives, which some tools restore
    for spelling in [f"{name}.gz", name, dotted]:
        if (path := folder.expanduser() / spelling).is_file():
            return path
    raise FileNotFoundError(f"expected {name}.gz or {name} in the folder {folder}")


def _download(name: str) -> Path:
    """The cached file. Pooch moves a download into the cache only once its checksum is right."""
    import pooch  # here, so that `import nnderiv` needs only NumPy

    cache = Path(os.environ.get("NNDERIV_CACHE") or pooch.os_cache("nnderiv")).expanduser()
    file, failures = f"{name}.gz", []
    for mirror in MIRRORS:
        try:
            return Path(
                pooch.retrieve(
                    mirror + file, f"md5:{MD5[name]}", file, cache / "mnist", progressbar=True
                )
            )
        except (OSError, ValueError) as error:  # no connection, or the wrong bytes
            failures.append(f"\n  {mirror}: {error}")
    raise OSError(
        f"could not download {file} into {cache}. Check the connection and try again, or pass a "
        f"folder that holds the four MNIST files: datasets.mnist(folder).{''.join(failures)}"
    )


def _dataset(images_path: Path, labels_path: Path) -> Dataset:
    images, labels = _read_idx(images_path, axes=3), _read_idx(labels_path, axes=1)
    if len(images) != len(labels):
        raise ValueError(
            f"{images_path} has {len(images)} images, but {labels_path} has {len(labels)} labels"
        )
    return Dataset(images.reshape(len(images), -1) / np.float32(255), labels)


def _read_idx(path: Path, axes: int) -> np.ndarray:
    """An IDX file is 0, 0, 8 (for bytes), the number of axes, each axis's length, the entries."""
    raw = path.read_bytes()
    try:
        raw = gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} is cut off or damaged ({error}): get a new copy") from None
    magic, start = bytes([0, 0, 8, axes]), 4 + 4 * axes
    if not raw.startswith(magic) or len(raw) < start:
        raise ValueError(
            f"{path} has the wrong header: expected {start} bytes that begin "
            f"{magic.hex(' ')}, got {raw[:start].hex(' ') or 'an empty file'}"
        )
    shape = struct.unpack(f">{axes}I", raw[4:start])
    if not 0 < len(raw) - start == math.prod(shape):
        raise ValueError(
            f"{path} is cut off or damaged: its header promises an array of shape {shape}, "
            f"but {len(raw) - start} bytes follow. Get a new copy."
        )
    return np.frombuffer(raw, np.uint8, offset=start).reshape(shape)
