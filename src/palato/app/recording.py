"""A take while it is being spoken. After each piece its file is a whole WAV file, so there is nothing to finish."""

import time
from dataclasses import dataclass, field

import numpy as np
import soundfile

from palato.app import metadata, names
from palato.app.folder import Folder, Notes, Take, names_in
from palato.app.records import write_text
from palato.errors import PalatoError
from palato.formats.audio import RATES
from palato.formats.files import atomic
from palato.views.page import MOST_SECONDS

# A take that gets no piece for this long was cut off, as by a closed tab.
_PATIENCE_SECONDS = 3
# Finer than any microphone, and read by every program.
_SUBTYPE = "PCM_24"


@dataclass(frozen=True)
class Piece:
    """`key` is the same for all pieces of a take, and `offset` counts its samples before this one."""

    key: str
    client: str
    date: str
    word: str
    rate: int
    offset: int
    is_last: bool
    samples: np.ndarray

    def __post_init__(self) -> None:
        if not (self.key and RATES[0] <= self.rate <= RATES[1]):
            raise PalatoError(f"a recording needs a key, and a rate of {RATES[0]} to {RATES[1]} Hz")
        if not 0 <= self.offset <= MOST_SECONDS * self.rate - len(self.samples):
            raise PalatoError(f"a recording lasts {MOST_SECONDS // 60} minutes at most")


@dataclass
class Recorder:
    folder: Folder
    _open: dict[str, Take] = field(default_factory=dict)
    _last_heard: dict[Take, float] = field(default_factory=dict)

    def is_growing(self, take: Take) -> bool:
        return time.monotonic() < self._last_heard.get(take, -np.inf) + _PATIENCE_SECONDS

    def add(self, piece: Piece) -> Take:
        """Write a piece in its place. Sending one twice does no harm."""
        take = self._open[piece.key] = self._find(piece) or self._create(piece)
        try:
            with take.sound.open("r+b") as file, soundfile.SoundFile(file, "r+") as sound:
                # There is a gap only if the take's beginning was deleted while it was being spoken.
                gap = np.zeros(max(piece.offset - sound.frames, 0), np.float32)
                sound.seek(piece.offset - len(gap))
                sound.write(np.nan_to_num(np.concatenate([gap, piece.samples])).clip(-1, 1))
        except (soundfile.LibsndfileError, AssertionError) as error:  # soundfile asserts that all was written.
            raise PalatoError(f"{take.path} cannot be written. Is the disk full?") from error
        self._last_heard[take] = time.monotonic()
        if piece.is_last:
            del self._open[piece.key], self._last_heard[take]
        return take

    def _find(self, piece: Piece) -> Take | None:
        known = self._open.get(piece.key)
        if known and known.sound.is_file() and known.notes().source == piece.key:
            return known
        if piece.offset:  # The server was restarted, or the take was moved.
            return self.folder.by_source().get(piece.key)
        visit = self.folder.client_or_new(piece.client).takes(piece.date)
        return next((take for take in visit if take.notes().source == piece.key), None)

    def _create(self, piece: Piece) -> Take:
        client = self.folder.client_or_new(piece.client)
        if piece.word:
            name = names.made_safe(piece.word)
        else:
            taken = names_in(client.folder / names.checked_date(piece.date))
            name = names.numbered("Attempt", taken, first=1)
        take = client.new_take(piece.date, name, ".wav")
        take.save(Notes(piece.key, is_assessed=bool(piece.word)))
        if piece.word:
            write_text(take.beside(".txt"), piece.word + "\n")
        with atomic(take.sound) as draft, draft.open("wb") as file:
            soundfile.write(file, np.zeros(0, np.float32), piece.rate, _SUBTYPE, format="WAV")
        metadata.enter_if_possible([take])
        return take
