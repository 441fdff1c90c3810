"""Writing a file whole or not at all, and telling files apart by their names and bytes."""

import hashlib
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from palato.errors import PalatoError, naming


def replace(draft: Path, path: Path) -> None:
    """Put a finished draft in the place of `path`. Windows forbids that while a program such as Excel has it open."""
    with naming(path):
        try:
            draft.replace(path)
        except PermissionError as error:
            if not path.is_file():
                raise
            raise PalatoError(
                "cannot be replaced, as it is read-only or open in a program such as Excel; close it and run again"
            ) from error


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A hidden path to write, which takes the place of `path` only if the block finishes."""
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    with naming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)


def name_key(name: str) -> str:
    """Names that macOS or Windows would take for one file are one name."""
    return unicodedata.normalize("NFC", name).casefold()


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
