"""What a person should look at after palato placed labels: the least sure recordings, and the guessed words."""

import itertools
import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from palato.analysis import Analysis
from palato.analysis.tiers import CORRECTED, Row
from palato.batch.report import Report
from palato.pronunciation import Word, write_guessed
from palato.publishing import draft, fingerprint_of
from palato.publishing.ledger import Ledger

CHECKS = "checks"
CHECK_FIRST = "check-first.csv"
CHECK_COLUMNS = ("file", "speaker", "labels", "phones", "confidence", "weakest", "weakest_at", "doubts")
_DECIMALS = 3
_MOST_NAMED = 5
_ONE_IN = 3  # Of a few recordings, this share is named.


def check_rows(analysis: Analysis) -> list[Row]:
    """One row that says how sure palato is of a recording's labels; none if they are the user's own."""
    tiers = [each.tiers for each in analysis.by_channel]
    confidence = {phone: value for own in tiers for phone, value in own.confidence.items() if not math.isnan(value)}
    if not confidence:
        return []
    weakest = min(confidence, key=confidence.__getitem__)
    row: Row = {
        "labels": analysis.tiers.source,
        "phones": len(confidence),
        "confidence": round(sum(confidence.values()) / len(confidence), _DECIMALS),
        "weakest": weakest.label,
        "weakest_at": round(weakest.start, _DECIMALS),
        "doubts": "; ".join(doubt for own in tiers for doubt in own.doubts),
    }
    return [row]


def in_order_of_need(rows: Sequence[Row]) -> list[Row]:
    """Recordings with doubts first, and those that a person has corrected last; within each, the least sure first."""
    return sorted(rows, key=lambda row: (row["labels"] == CORRECTED, not row["doubts"], row["confidence"]))


def advice(rows: Sequence[Row], table: Path) -> Iterator[str]:
    """Lines that say where the labels came from, and name the first few of the ordered rows."""
    sources = Counter(row["labels"] for row in rows)
    yield "Recordings with labels from palato: " + ", ".join(f"{count} {name}" for name, count in sources.items()) + "."
    unchecked = [row for row in rows if row["labels"] != CORRECTED]
    doubted = sum(bool(row["doubts"]) for row in unchecked)
    if not doubted and len(unchecked) < 2:
        return
    count = min(max(doubted, math.ceil(len(unchecked) / _ONE_IN)), _MOST_NAMED)
    yield f"Check these first ({table} ranks all):"
    for row in unchecked[:count]:
        doubts = f"; {row['doubts']}" if row["doubts"] else ""
        yield f"  {row['file']}: {row['labels']} with confidence {row['confidence']:.2f}{doubts}"
    if doubted > count:
        yield f"  and {doubted - count} more where the transcript and the sound disagree"


def publish_guessed(ledger: Ledger, words: Collection[Word], dictionaries: Collection[Path], report: Report) -> None:
    """List the guessed words, in a second file if the user has corrected the first or made it a dictionary."""
    in_use = {path.resolve() for path in dictionaries}
    for number in itertools.count(1):
        name = "guessed-words.txt" if number == 1 else f"guessed-words-{number}.txt"
        path = ledger.folder / name
        if path.resolve() in in_use:
            continue
        if not ledger.is_taken(name):
            break
        if words and ledger.has(name):
            report.note(f"{path}: your corrections count only if you pass it as --dictionary")
    if not words:
        ledger.remove(name)
        return
    ordered = sorted(words, key=repr)
    if ledger.is_needed(name, fingerprint := fingerprint_of(ordered)):
        ledger.commit([draft(ledger.drafts, name, fingerprint, lambda target: write_guessed(target, ordered))])
    count = len({word.spelling.casefold() for word in words})
    report.remarks.append(
        f"Words whose pronunciation was guessed: {count}. To correct any, edit {path} and pass it as --dictionary."
    )
