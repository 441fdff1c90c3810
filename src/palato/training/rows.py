"""Rows on disk, so that no recording is encoded twice and no corpus is held in memory."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from palato import __version__
from palato.corpus.discovery import PathLike
from palato.errors import naming
from palato.formats.files import atomic
from palato.frontends import FrontEnd
from palato.frontends.blocks import Cutter, context_of, stream
from palato.model.recipe import Recipe
from palato.timebase import frame_count


def row_type(recipe: Recipe) -> DTypeLike:
    """Rows that may feed a projection lose nothing in half precision, and there are many of them."""
    return np.float16 if recipe.projection else np.float32


def _write(file: IO[bytes], pieces: Iterable[np.ndarray], dtype: DTypeLike) -> None:
    for rows in pieces:
        file.write(np.ascontiguousarray(rows, dtype).tobytes())
    file.flush()


def spooled(pieces: Iterable[np.ndarray], width: int, dtype: DTypeLike) -> np.ndarray:
    """The pieces as one read-only array (rows, width) in a temporary file, which goes when the array does."""
    with tempfile.TemporaryFile() as file:
        _write(file, pieces, dtype)
        if not file.tell():
            return np.zeros((0, width), dtype)
        return np.asarray(np.memmap(file, dtype, "r")).reshape(-1, width)


def _pieces(front_end: FrontEnd, samples: np.ndarray) -> Iterator[np.ndarray]:
    return stream(lambda clip: clip.rows(front_end), Cutter(*context_of([front_end])), [samples], front_end.hop)


@dataclass(frozen=True)
class RowCache:
    """A file of rows for each sound and front end. Without a `folder` nothing is kept.

    Nor is anything more once the disk has only `spare_bytes` free. `is_lasting` where the folder outlives the run.
    """

    folder: Path | None = None
    spare_bytes: int = 0
    is_lasting: bool = False

    def rows(self, recipe: Recipe, samples: np.ndarray, *, is_needed_again: bool = True) -> np.ndarray:
        """Read-only (frames, width), for a whole recording."""
        front_end, dtype = recipe.front_end, np.dtype(row_type(recipe))
        if self.folder and (is_needed_again or self.is_lasting):
            key = hashlib.blake2b(f"{__version__} {front_end} {dtype}".encode(), digest_size=16)
            key.update(np.ascontiguousarray(samples).data)
            path = self.folder / f"{key.hexdigest()}.rows"
            size = frame_count(len(samples), front_end.hop) * front_end.width * dtype.itemsize
            if not _is_whole(path, size) and shutil.disk_usage(self.folder).free - size > self.spare_bytes:
                with atomic(path) as draft, draft.open("wb") as file:
                    _write(file, _pieces(front_end, samples), dtype)
            if _is_whole(path, size):
                return np.asarray(np.memmap(path, dtype, "r")).reshape(-1, front_end.width)
        return spooled(_pieces(front_end, samples), front_end.width, dtype)


def _is_whole(path: Path, size: int) -> bool:
    return size > 0 and path.is_file() and path.stat().st_size == size


@contextmanager
def row_cache(folder: PathLike | None = None) -> Iterator[RowCache]:
    """In the user's folder or, as rows give away much of the speech, a temporary one. It leaves half the free space."""
    if folder:
        with naming(folder):
            Path(folder).mkdir(parents=True, exist_ok=True)
        yield RowCache(Path(folder), shutil.disk_usage(folder).free // 2, is_lasting=True)
    else:
        with tempfile.TemporaryDirectory(prefix="palato-rows-", ignore_cleanup_errors=True) as temporary:
            yield RowCache(Path(temporary), shutil.disk_usage(temporary).free // 2)
