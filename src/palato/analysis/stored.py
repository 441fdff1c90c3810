"""An analysis as a frames table with a description beside it, and read back from them."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from palato import acoustics
from palato.analysis.options import TableOptions
from palato.analysis.parts import Part
from palato.analysis.result import LOG_ODDS, Analysis, Measured
from palato.analysis.tiers import GIVEN, Tiers
from palato.errors import PalatoError, naming
from palato.formats import tables
from palato.formats.labels import Interval, Speech
from palato.machine import spans
from palato.model.head import probability
from palato.palate.layout import ELECTRODES, EXPLANATIONS
from palato.phones.alphabets import Alphabet, PhoneMap
from palato.phones.features import FEATURES

FRAMES, DESCRIPTION = ".frames.csv", ".palato.json"
_ROWS_AT_ONCE = 500
_DECIMALS, _INDEX_DECIMALS = 3, 6
# No probability is rounded to 0.500, so a cut at 0.5 gives a reader the contacts behind the indices.
_LEAST_ODDS = 0.003
# What a probability that was rounded to 0 or 1 is read as, so that its log-odds are finite.
_NEARLY_NOTHING = 2e-5


def write_frames(path: Path, analysis: Analysis) -> None:
    """Measured EPG without its sound has an empty `speech` column."""
    names = list(analysis.columns)
    if not analysis.speech:
        names.insert(1, "speech")
    if analysis.options.log_odds:
        names += [name + LOG_ODDS for name in analysis.features]
    with path.open("wb") as file:
        file.write(tables.header_line(names).encode())
        for frames in spans(len(analysis), _ROWS_AT_ONCE):
            own = analysis.part(frames)
            odds = own.log_odds
            shares = probability(np.where(odds > 0, np.maximum(odds, _LEAST_ODDS), np.minimum(odds, -_LEAST_ODDS)))
            blocks = [(shares, _DECIMALS), (own.indices, _INDEX_DECIMALS)]
            if not own.speech:
                blocks.insert(0, (np.full((len(own), 1), np.nan), _DECIMALS))
            if own.unfamiliar is not None:
                blocks.append((own.unfamiliar[:, None], _DECIMALS))
            if analysis.options.log_odds:
                blocks.append((own.features.log_odds, _DECIMALS))
            tables.write_numbers(file, own.times, *blocks)


def write_description(path: Path, analysis: Analysis) -> None:
    """What the frames table cannot say of itself."""
    tiers = analysis.tiers
    rows = tiers.alphabet.phone_map.rows if tiers.alphabet else {}
    document = {
        "model": analysis.model,
        "palate": analysis.palate,
        "about_the_palate": EXPLANATIONS.get(analysis.palate),
        "step": analysis.step,
        "seconds": analysis.seconds,
        "channel": analysis.channel,
        "mirrored": analysis.is_mirrored,
        "targets": [*analysis.speech, *analysis.features, *analysis.electrodes],
        "conditions": analysis.conditions,
        "flags": analysis.flags,
        "doubts": tiers.doubts,
        "labels": tiers.source,
        "alphabet": tiers.alphabet.name if tiers.alphabet else None,
        "phone_map": {
            label: [ipa, part, dict(zip(values, _or_null(values.values()), strict=True))]
            for label, (ipa, part, values) in rows.items()
        },
        "phones": tiers.phones,
        "speakers": [{"name": one.speaker, "words": one.words, "phones": one.phones} for one in tiers.speech],
        "confidence": [[*phone, *_or_null([value])] for phone, value in tiers.confidence.items()],
        "heard": [[*times, phone] for times, phone in tiers.heard.items()],
        "options": {**asdict(analysis.options), "tracks": 0},
        "acoustic_columns": acoustics.COLUMNS if analysis.acoustics else (),
        "acoustics": [[*phone, _or_null(own.values.tolist())] for phone, own in analysis.acoustics.items()],
    }
    path.write_text(json.dumps(document, ensure_ascii=False) + "\n", encoding="utf-8", errors="replace")


def _or_null(values: Iterable[float]) -> list[float | None]:
    """JSON has no NaN."""
    return [None if math.isnan(value) else value for value in values]


def read_analysis(frames: Path) -> Analysis:
    """The analysis in a frames table that has its description beside it, as any release wrote them."""
    description = frames.with_name(frames.name.removesuffix(FRAMES) + DESCRIPTION)
    with naming(frames):
        if not description.is_file():
            raise PalatoError(
                f"{description.name} is not beside it, so its model is unknown; analyse the recording again"
            )
        try:
            document = json.loads(description.read_text(encoding="utf-8"))
            return _analysis(document, _columns(frames, ["time", *document["targets"]]))
        except (ValueError, LookupError, TypeError) as error:
            raise PalatoError("no longer a frames table as palato wrote it; analyse the recording again") from error


def _columns(frames: Path, wanted: list[str]) -> dict[str, np.ndarray]:
    with frames.open(encoding="utf-8") as file:
        names = [name.strip('"') for name in file.readline().rstrip("\n").split(",")]
        if "unfamiliar" in names:
            wanted = [*wanted, "unfamiliar"]
        values = np.loadtxt(file, delimiter=",", usecols=[names.index(name) for name in wanted], ndmin=2)
    return dict(zip(wanted, values.T, strict=True))


def _analysis(document: Mapping[str, Any], columns: Mapping[str, np.ndarray]) -> Analysis:
    def part(names: list[str]) -> Part:
        if not names:
            return Part.absent(len(columns["time"]))
        shares = np.column_stack([columns[name] for name in names])
        return Part.from_probabilities(tuple(names), shares.clip(_NEARLY_NOTHING, 1 - _NEARLY_NOTHING))

    targets = document["targets"]
    return Analysis(
        columns["time"],
        document["step"],
        document["model"],
        speech=part([name for name in targets if name == "speech"]),
        features=part([name for name in targets if name != "speech" and name not in ELECTRODES]),
        electrodes=part([name for name in targets if name in ELECTRODES]),
        palate=document["palate"],
        unfamiliar=columns.get("unfamiliar"),
        conditions=document.get("conditions", {}),
        tiers=_tiers(document),
        flags=document["flags"],
        seconds=document.get("seconds"),
        channel=document.get("channel"),
        is_mirrored=document.get("mirrored", False),
        options=TableOptions(**document.get("options", {})),
        acoustics={
            Interval(*phone): Measured(np.array(values, float)) for *phone, values in document.get("acoustics", ())
        },
    )


def _tiers(document: Mapping[str, Any]) -> Tiers:
    def intervals(rows: Iterable[list[Any]]) -> list[Interval]:
        return [Interval(*row) for row in rows]

    def number(value: float | None) -> float:
        return math.nan if value is None else value

    if "speakers" in document:
        speech = [
            Speech(one["name"], intervals(one["phones"]), intervals(one["words"])) for one in document["speakers"]
        ]
    else:
        speech = [Speech("", intervals(document["phones"]), [])]
    rows = {
        label: (ipa, part, {name: number(value) for name, value in values.items()})
        for label, (ipa, part, values) in document.get("phone_map", {}).items()
    }
    own = dict.fromkeys(name for _, _, values in rows.values() for name in values if name not in FEATURES)
    return Tiers(
        speech,
        document.get("labels", GIVEN if document["phones"] else ""),
        Alphabet(document["alphabet"], PhoneMap(rows, tuple(own))) if document["alphabet"] else None,
        confidence={Interval(*phone): number(value) for *phone, value in document.get("confidence", ())},
        doubts=document.get("doubts", ()),
        heard={(start, end): phone for start, end, phone in document.get("heard", ())},
    )
