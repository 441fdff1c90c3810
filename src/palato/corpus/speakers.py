"""Who speaks in a recording."""

import re
from pathlib import Path

from palato.corpus.folders import AUDIO_FOLDERS
from palato.corpus.metadata import Row
from palato.errors import PalatoError

_DATE = re.compile(r"((19|20)\d\d([-_. ]\d\d?[-_. ]\d\d?|[01]\d[0-3]\d)|\d\d?[-_.]\d\d?[-_.](19|20)\d\d)($|[-_ T])")


def speaker_from(root: Path, relative: Path, stem: str, row: Row, pattern: str | None) -> str:
    """From the recording's metadata, or else the `pattern` in its stem, or else its folders."""
    match = None
    if pattern:
        try:
            match = re.search(pattern, stem)
        except re.error as error:
            raise PalatoError(f"--speaker-pattern {pattern!r} is not a regular expression: {error}") from error
    if row.get("speaker"):
        return row["speaker"]
    if match:
        return match[1] if match.re.groups else match[0]
    if pattern:
        raise PalatoError(f"{root / relative}: the name does not match --speaker-pattern {pattern!r}")
    # The first folder below the input that can be a person's name or, failing that, the input or one above it.
    root = root.resolve()
    below = [root.joinpath(*relative.parts[:depth]) for depth in range(1, len(relative.parts))]
    return next(folder.name for folder in (*below, root, *root.parents) if _names_a_speaker(folder))


def _names_a_speaker(folder: Path) -> bool:
    is_in_a_visit = folder.name.lower() == "recordings" and _DATE.match(folder.parent.name)
    return not (folder.name.lower() in AUDIO_FOLDERS or _DATE.match(folder.name) or is_in_a_visit)
