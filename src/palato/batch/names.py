"""What a recording's results are called."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from palato.analysis.stored import DESCRIPTION, FRAMES
from palato.batch.options import FIGURES, PICTURE_FORMATS
from palato.corpus.discovery import Entry
from palato.publishing import mark_of
from palato.publishing.ledger import HIDDEN, Claim, Ledger

ESTIMATED, MEASURED = "estimated", "measured"
_ENDINGS = {
    "frames": FRAMES,
    "description": DESCRIPTION,
    "labels": ".TextGrid",
    "textgrid": ".features.TextGrid",
    "ssff": ".tracks.ssff",
    "html": ".html",
    "gif": ".gif",
}
EXPORTS = ("textgrid", "ssff", "html", "gif")
# File systems allow a name 255 bytes, and the longest ending, of a channel's TextGrid, takes 28.
_LONGEST_STEM = 227


class Result(NamedTuple):
    """One of a recording's files. `kind` is a format, or "rows" for its part of a joint table.

    `detail` is a picture's figure or the table's name. `channel` is set where several channels have results.
    """

    kind: str
    detail: str = ""
    channel: int | None = None

    def name(self, stem: str) -> str:
        if self.kind == "rows":
            return f"{HIDDEN}/tables/{stem}.{self.detail}.jsonl"
        if self.channel:
            stem += f".channel{self.channel}"
        if self.kind not in PICTURE_FORMATS:
            return stem + _ENDINGS[self.kind]
        return f"{stem}.{self.kind}" if self.detail == "overview" else f"{stem}.{self.detail}.{self.kind}"


LABELS = Result("labels")


def rows_of(table: str) -> Result:
    return Result("rows", table)


def for_each(channels: Sequence[int], kind: str, detail: str = "") -> list[Result]:
    return [Result(kind, detail, channel) for channel in channels] or [Result(kind, detail)]


def present(ledger: Ledger, claim: Claim) -> list[Result]:
    """The results that palato wrote for a claim and that are still there, edited or not."""
    return [result for result in possible(ledger, claim) if ledger.has(result.name(claim.stem))]


def has_frames(ledger: Ledger, claim: Claim) -> bool:
    """By deleting them, the user gives up the results of a recording that is out of reach."""
    return all(ledger.has(each.name(claim.stem)) for each in for_each(claim.channels, "frames"))


def possible(ledger: Ledger, claim: Claim) -> Iterator[Result]:
    """All results that a claim may have."""
    yield LABELS
    yield from map(rows_of, ledger.recall("tables", ("phones", "tracks")))
    for kind in ("frames", "description", *EXPORTS):
        yield from for_each(claim.channels, kind)
    for figure in FIGURES:
        if not ledger.claim_of(f"{claim.stem}.{figure}"):  # That would be another recording's overview.
            for kind in PICTURE_FORMATS:
                yield from for_each(claim.channels, kind, figure)


def stems_for(entry: Entry, kind: str, ledger: Ledger) -> list[str]:
    """Names for a recording's results, from the plainest to one that nothing else can have."""
    source = ledger.relative(entry.path)
    plain, whole = (entry.relative.parent / entry.stem).as_posix(), entry.relative.as_posix()
    root, rival = entry.root.resolve().name, ledger.claim_of(plain)
    with_root = [f"{root}/{plain}", f"{root}/{whole}"] if root else []
    if rival and rival.kind == kind and rival.source.rpartition("/")[0] != source.rpartition("/")[0]:
        stems = [plain, *with_root, whole]
    else:
        stems = [plain, whole, *with_root]
    stems.append(f"{whole}-{mark_of(kind, source)}")
    return [_shortened(stem) for stem in stems]


def _shortened(stem: str) -> str:
    folder, slash, name = stem.rpartition("/")
    if len(os.fsencode(name)) <= _LONGEST_STEM:
        return stem
    mark = "-" + mark_of(name)
    while len(os.fsencode(name + mark)) > _LONGEST_STEM:
        name = name[:-1]
    return folder + slash + name + mark
