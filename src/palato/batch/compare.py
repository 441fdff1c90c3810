"""Gathering the tokens that `palato compare` sets side by side: from recordings, EPG files or earlier results."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from palato import progress
from palato.analysis import estimate, from_epg
from palato.analysis.exports import FRAMES, read_result
from palato.analysis.result import Analysis
from palato.analysis.tokens import Token, tokens
from palato.corpus.annotation import alphabets_of, annotation_of
from palato.corpus.discovery import Reading, find
from palato.errors import PalatoError
from palato.formats import audio
from palato.formats.epg import read_epg
from palato.formats.labels import Interval
from palato.model.loading import load_model, with_speech
from palato.phones import ipa
from palato.phones.alphabets import Alphabet
from palato.views.comparison import Comparison, Side

# A recording's analysis, its phones, their alphabet, and the label of the whole recording in the metadata.
Labelled = tuple[Analysis, Sequence[Interval], Alphabet | None, str]


@dataclass
class _Gatherer:
    models: Sequence[str]
    reading: Reading
    is_measured: bool

    def _recordings(self, path: Path) -> Iterator[Labelled]:
        is_measured = self.is_measured or (path.is_file() and path.suffix.lower() not in audio.SUFFIXES)
        found = find([path], self.reading, "epg" if is_measured else "audio")
        if not found.entries and (contacts := find([path], self.reading, "epg")).entries:
            found, is_measured = contacts, True
        # Recordings go before results, which may be older than they are.
        results = (
            [path] if path.name.endswith(FRAMES) else [] if found.entries else sorted(path.rglob(f"[!.]*{FRAMES}"))
        )
        for frames in results:
            analysis, phones, alphabet = read_result(frames)
            yield analysis, phones, Alphabet(alphabet) if alphabet else None, ""
        if results:
            return
        if found.failures:
            raise PalatoError(found.failures[0])
        annotated = [(entry, annotation_of(entry, self.reading)) for entry in found.entries]
        alphabets = alphabets_of(annotated, self.reading)
        for entry, annotation in progress.counted(annotated, len(annotated), path.name):
            if is_measured:
                analysis = from_epg(read_epg(entry.path, self.reading.epg))
            else:
                sound = audio.open_audio(entry.path, self.reading.channel)
                analysis = estimate(sound, with_speech(load_model(self.models)), mirror=self.reading.mirror)
            yield analysis, annotation.phones, alphabets[entry.root], entry.metadata.get("label", "")

    def tokens(self, path: Path, *, by_phone: bool) -> list[tuple[Token, str, str]]:
        """Each token with its label and its IPA: a token for each phone, or for each recording."""
        found = []
        for analysis, phones, alphabet, label in self._recordings(path):
            for token in tokens(analysis, phones if by_phone and phones else None):
                phone = alphabet.phone(token.label) if alphabet and token.label else None
                found.append((token, token.label or label, ipa.normalise(phone.ipa) if phone else ""))
        return found


def _side(name: str, phone: str | None, found: Sequence[tuple[Token, str, str]]) -> Side:
    """A phone is named by its label or, if no label is spelled so, by its IPA."""
    if phone is None:
        return Side(name, [token for token, _, _ in found])
    chosen = [token for token, label, _ in found if label == phone]
    chosen = chosen or [token for token, _, symbols in found if symbols == ipa.normalise(phone)]
    if not chosen:
        labels = " ".join(sorted({label for _, label, _ in found})[:80]).strip()
        raise PalatoError(
            f"{name}: no phone is labelled {phone!r}; "
            + (f"its labels are: {labels}" if labels else "it has no labels")
        )
    return Side(f"/{phone}/ in {name}", chosen)


def compare(
    a: str,
    b: str,
    *,
    within: Path | None = None,
    phone: str | None = None,
    models: Sequence[str] = (),
    reading: Reading | None = None,
    is_measured: bool = False,
) -> Comparison:
    """`a` and `b` are paths, each with an optional ":PHONE"; or, `within` a path, two phones."""
    gather = functools.cache(_Gatherer(models, reading or Reading(), is_measured).tokens)

    def side(given: str) -> Side:
        splits = [(given[:k], given[k + 1 :]) for k, mark in enumerate(given) if mark == ":" and k]
        options = [(str(within), given)] if within else [(given, phone), *splits]
        path, wanted = next(((Path(path), wanted) for path, wanted in options if Path(path).exists()), (None, None))
        if path is None:
            raise PalatoError(
                f"{within or given}: no such file or folder" + "; to compare phones, add --in FOLDER" * (not within)
            )
        return _side(
            str(path) if len(str(path)) < 30 else "/".join(path.parts[-2:]),
            wanted,
            gather(path, by_phone=wanted is not None),
        )

    return Comparison(side(a), side(b))
