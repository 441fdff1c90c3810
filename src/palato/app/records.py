"""The page's own files: small records in JSON, and files that it rewrites until a user edits them."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from palato.errors import PalatoError, naming
from palato.formats.files import atomic, digest

HIDDEN = ".palato"
FORMAT = 1


def read_record(path: Path) -> dict[str, Any]:
    """Empty if there is none."""
    if not path.is_file():
        return {}
    with naming(path):
        try:
            record = dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise PalatoError("damaged; restore it from a backup, or delete it") from error
        if record.pop("format", FORMAT) != FORMAT:
            raise PalatoError("written by a later release; upgrade palato")
    return record


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    write_text(path, json.dumps({"format": FORMAT, **record}))


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace", newline="\n")


def is_users(path: Path, receipt: Path) -> bool:
    """Whether a file is there that the page did not write, or that was changed since."""
    return path.is_file() and digest(path) not in read_record(receipt).get("digests", [])


def write_unless_users(path: Path, receipt: Path, write: Callable[[Path], None]) -> None:
    """Write a file, and note its digest in `receipt`."""
    if is_users(path, receipt):
        return
    with atomic(path) as draft:
        write(draft)
        # With both noted first, the file is known for the page's own wherever a crash leaves off.
        write_record(receipt, {"digests": [digest(each) for each in (draft, path) if each.is_file()]})


def remove_unless_users(path: Path, receipt: Path) -> None:
    if not is_users(path, receipt):
        path.unlink(missing_ok=True)
        receipt.unlink(missing_ok=True)
