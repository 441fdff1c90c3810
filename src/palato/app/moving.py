"""Renaming and moving takes and clients, with everything that belongs to them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from palato.app import metadata, verdicts
from palato.app.folder import Client, Take
from palato.app.records import HIDDEN


def _rename_all(pairs: Sequence[tuple[Path, Path]]) -> None:
    """All or none: on Windows, one file that is open in another program cannot be moved."""
    done = []
    try:
        for old, new in pairs:
            new.parent.mkdir(parents=True, exist_ok=True)
            old.rename(new)
            done.append((old, new))
    except OSError:
        for old, new in done:
            new.rename(old)
        raise


def move_files(take: Take, target: Take) -> None:
    """The sound, the files that share its name, its notes and its corrections. `target` must be free."""
    corrections = verdicts.corrections_of(take)
    files = [path for path in take.sound.parent.iterdir() if path.stem == take.name and path.is_file()]
    pairs = [(path, target.beside(path.suffix)) for path in files]
    if take.hidden.is_dir():
        pairs.append((take.hidden, target.hidden))
    _rename_all(pairs)
    if corrections:
        verdicts.set_corrections(take, [])
        verdicts.set_corrections(target, corrections)


def leave(take: Take, target: Take) -> metadata.Rows:
    """Move a take away, and leave no trace of it in its visit. Returns its rows of the metadata."""
    rows = metadata.remove([take])
    try:
        move_files(take, target)
    except OSError:
        metadata.enter([take], rows)
        raise
    verdicts.write_table(take.client, take.sound.parent)
    for folder in (take.hidden.parent, take.sound.parent / HIDDEN, take.sound.parent):
        with suppress(OSError):  # Only an empty folder goes.
            folder.rmdir()
    return rows[0]


def arrive(take: Take, rows: metadata.Rows) -> None:
    metadata.enter([take], [rows])
    verdicts.write_table(take.client, take.sound.parent)


def move_client(client: Client, target: Client) -> dict[str, metadata.Rows]:
    """Move a client's folder. Returns its takes' rows of the metadata, by their paths within it."""
    takes = client.takes()
    rows = metadata.remove(takes)
    try:
        _rename_all([(client.folder, target.folder)])
    except OSError:
        metadata.enter(takes, rows)
        raise
    return {take.sound.relative_to(client.folder).as_posix(): own for take, own in zip(takes, rows, strict=True)}


def settle_client(client: Client, rows: dict[str, metadata.Rows]) -> None:
    """Put a moved client's name in the tables."""
    metadata.enter([Take(client, client.folder / path) for path in rows], list(rows.values()))
    for folder, _ in client.sounds():
        verdicts.write_table(client, folder)
