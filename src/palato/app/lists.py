"""Word lists: the bundled one, and those that the user types."""

import re
from dataclasses import dataclass
from pathlib import Path

from palato.app import names
from palato.app.folder import Folder
from palato.app.records import write_text
from palato.assessment.records import word_key
from palato.assessment.wordlists import screening_list, unnumbered
from palato.errors import PalatoError
from palato.formats.text import read_text

BUNDLED = "English screening"
_MOST_WORDS, _MOST_LETTERS = 1000, 200
_SEPARATORS = re.compile(r"[\r\n\t,;，、،]")


@dataclass(frozen=True)
class WordLists:
    folder: Folder

    def _files(self) -> dict[str, Path]:
        paths = (path for path in (self.folder.hidden / "lists").glob("*.txt") if not path.name.startswith("."))
        return {path.stem: path for path in sorted(paths, key=lambda path: names.key(path.stem))}

    def all(self) -> dict[str, list[str]]:
        return {BUNDLED: screening_list()} | {
            name: read_text(path).splitlines() for name, path in self._files().items()
        }

    def file(self, name: str) -> Path:
        if name not in self._files():
            raise PalatoError(f"The list {name} is no longer here.")
        return self._files()[name]

    def save(self, name: str, text: str, old_name: str, old_words: list[str]) -> str:
        """Write a new list, or one that was `old_words` under `old_name`. Returns its name as it is kept."""
        name, lists = names.checked(name), self.all()
        entries = filter(None, (" ".join(entry.split()) for entry in _SEPARATORS.split(unnumbered(text))))
        words = list({word_key(entry): entry for entry in entries}.values())
        if not words:
            raise PalatoError("Type at least one word.")
        if len(words) > _MOST_WORDS or max(map(len, words)) > _MOST_LETTERS:
            raise PalatoError(f"A list holds up to {_MOST_WORDS} entries, of up to {_MOST_LETTERS} letters each.")
        if any(names.key(other) == names.key(name) for other in lists if other != old_name):
            raise PalatoError(f"There is a list called {name} already.")
        path = self.folder.hidden / "lists" / f"{name}.txt"
        if old_name and lists.get(old_name) == old_words:
            self.file(old_name).rename(path)
        elif name in lists:
            raise PalatoError("Another tab changed this list meanwhile. To keep both, give yours another name.")
        write_text(path, "\n".join(words) + "\n")
        return name
