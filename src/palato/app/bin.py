"""What was deleted, until the bin is emptied. Each item is a folder with a record of how to put it back."""

import shutil
import time
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from palato.app import moving, names, verdicts
from palato.app.folder import Client, Folder, Take, Token
from palato.app.records import read_record, write_record
from palato.errors import PalatoError

_RECORD, _CONTENT = "item.json", "content"


@dataclass(frozen=True)
class Item:
    folder: Path
    label: str

    def described(self) -> dict[str, str]:
        """For the page, which names an item by its folder."""
        return {"id": self.folder.name, "label": self.label}

    @property
    def content(self) -> Path:
        return self.folder / _CONTENT

    def note(self, **record: Any) -> None:
        path = self.folder / _RECORD
        write_record(path, {**read_record(path), **record, "label": self.label})


@dataclass(frozen=True)
class Bin:
    folder: Folder

    def items(self) -> list[Item]:
        """The latest first."""
        records = sorted((self.folder.hidden / "bin").glob(f"*/{_RECORD}"), reverse=True)
        return [Item(path.parent, read_record(path)["label"]) for path in records]

    def _new(self, label: str, **record: Any) -> Item:
        """The record comes first, so that nothing is ever in the bin without being listed."""
        item = Item(self.folder.hidden / "bin" / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}", label)
        item.note(**record)
        return item

    def add_take(self, take: Take) -> Item:
        label = f"the recording {take.name} ({take.client.name}, {take.date})"
        item = self._new(label, kind="take", client=take.client.name, date=take.date, file=take.sound.name)
        item.note(rows=moving.leave(take, Take(Client(item.content), item.content / take.sound.name)))
        return item

    def add_client(self, client: Client) -> Item:
        item = self._new(f"the client {client.name}", kind="client", client=client.name)
        item.note(rows=moving.move_client(client, Client(item.content)))
        return item

    def add_token(self, take: Take, token: Token) -> Item:
        notes = take.notes()
        notes.id = notes.id or uuid.uuid4().hex
        item = self._new(f"the token {token.name} in {take.name}", kind="token", take=notes.id, token=asdict(token))
        notes.tokens.remove(token)
        verdicts.save_notes(take, notes)
        return item

    def add_file(self, path: Path, label: str) -> Item:
        item = self._new(label, kind="file", path=path.relative_to(self.folder.root).as_posix())
        path.rename(item.content)
        return item

    def restore(self, item_id: str) -> str:
        """Put an item back, under another name if its own was taken meanwhile. Returns its label."""
        item = next((each for each in self.items() if each.folder.name == item_id), None)
        if not item:
            raise PalatoError("That is no longer in the bin.")
        record = read_record(item.folder / _RECORD)
        if record["kind"] == "token":
            self._restore_token(record)
        elif item.content.exists():
            restorers = {"take": self._restore_take, "client": self._restore_client, "file": self._restore_file}
            restorers[record["kind"]](item.content, record)
        shutil.rmtree(item.folder)
        return item.label

    def _restore_take(self, content: Path, record: dict[str, Any]) -> None:
        binned = Take(Client(content), content / record["file"])
        take = self.folder.client_or_new(record["client"]).new_take(record["date"], binned.name, binned.sound.suffix)
        moving.move_files(binned, take)
        moving.arrive(take, record.get("rows", [{}, {}]))

    def _restore_client(self, content: Path, record: dict[str, Any]) -> None:
        name = names.unused(record["client"], (path.name for path in self.folder.root.iterdir()))
        moving.settle_client(Client(content.rename(self.folder.root / name)), record.get("rows", {}))

    def _restore_token(self, record: dict[str, Any]) -> None:
        take = next((each for each in self.folder.takes() if each.notes().id == record["take"]), None)
        if not take:
            raise PalatoError("Put this token's recording back first.")
        notes, token = take.notes(), Token(**record["token"])
        notes.tokens = [*(each for each in notes.tokens if each.id != token.id), token]
        verdicts.save_notes(take, notes)

    def _restore_file(self, content: Path, record: dict[str, Any]) -> None:
        path = self.folder.root / record["path"]
        path.parent.mkdir(parents=True, exist_ok=True)
        content.rename(path.with_stem(names.unused(path.stem, (each.stem for each in path.parent.iterdir()))))

    def empty(self, ids: list[str]) -> None:
        for item in self.items():
            if item.folder.name in ids:
                if item.content.is_dir():  # First, so that what cannot be deleted stays listed.
                    shutil.rmtree(item.content)
                shutil.rmtree(item.folder)
