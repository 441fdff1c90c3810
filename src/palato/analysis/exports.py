"""An analysis as a frames table with its description, as TextGrid tiers and as SSFF tracks; and read back."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from palato.analysis.parts import Part
from palato.analysis.result import LOG_ODDS, Analysis
from palato.corpus.annotation import Annotation
from palato.errors import PalatoError, naming
from palato.formats import ssff, tables
from palato.formats.epg import contacts_to_bytes
from palato.formats.labels import Interval, Tier
from palato.formats.labels.textgrid import write_textgrid
from palato.machine import spans
from palato.model.head import probability
from palato.palate.layout import ELECTRODES, EXPLANATIONS, MEASURED
from palato.timebase import runs

FRAMES, DESCRIPTION = ".frames.csv", ".palato.json"
_ROWS_AT_ONCE = 500
_DECIMALS, _INDEX_DECIMALS = 3, 6
# No probability is rounded to 0.500, so a cut at 0.5 gives a reader the contacts behind the indices.
_LEAST_ODDS = 0.003


def write_frames(path: Path, analysis: Analysis, *, log_odds: bool = False) -> None:
    """Measured EPG without its sound has an empty `speech` column."""
    names = list(analysis.columns)
    if not analysis.speech:
        names.insert(1, "speech")
    if log_odds:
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
            if log_odds:
                blocks.append((own.features.log_odds, _DECIMALS))
            tables.write_numbers(file, own.times, *blocks)


def write_description(path: Path, analysis: Analysis, phones: Sequence[Interval], alphabet: str | None) -> None:
    """What the frames table cannot say of itself."""
    document = {
        "model": analysis.model,
        "palate": analysis.palate,
        "about_the_palate": EXPLANATIONS.get(analysis.palate),
        "step": analysis.step,
        "targets": [*analysis.speech, *analysis.features, *analysis.electrodes],
        "flags": analysis.flags,
        "alphabet": alphabet,
        "phones": phones,
    }
    path.write_text(json.dumps(document, ensure_ascii=False) + "\n", encoding="utf-8", errors="replace")


def read_result(frames: Path) -> tuple[Analysis, list[Interval], str | None]:
    """The analysis, phones and alphabet of a frames table that has its description beside it."""
    description = frames.with_name(frames.name.removesuffix(FRAMES) + DESCRIPTION)
    with naming(frames):
        if not description.is_file():
            raise PalatoError(
                f"{description.name} is not beside it, so its model is unknown; analyse the recording again"
            )
        try:
            document = json.loads(description.read_text(encoding="utf-8"))
            with frames.open(encoding="utf-8") as file:
                names = [name.strip('"') for name in file.readline().rstrip("\n").split(",")]
                wanted = ["time", *document["targets"], *["unfamiliar"] * ("unfamiliar" in names)]
                values = np.loadtxt(file, delimiter=",", usecols=[names.index(name) for name in wanted], ndmin=2)
            columns = dict(zip(wanted, values.T, strict=True))

            def part(names: Sequence[str]) -> Part:
                return Part.from_probabilities(tuple(names), values[:, [wanted.index(name) for name in names]])

            targets = document["targets"]
            analysis = Analysis(
                columns["time"],
                document["step"],
                document["model"],
                part([name for name in targets if name == "speech"]),
                part([name for name in targets if name != "speech" and name not in ELECTRODES]),
                part([name for name in targets if name in ELECTRODES]),
                document["palate"],
                columns.get("unfamiliar"),
                flags=document["flags"],
            )
            return analysis, [Interval(*phone) for phone in document["phones"]], document["alphabet"]
        except (ValueError, LookupError, TypeError) as error:
            raise PalatoError("no longer a frames table as palato wrote it; analyse the recording again") from error


def write_tiers(path: Path, analysis: Analysis, annotation: Annotation, seconds: float) -> None:
    """The user's tiers, then one for speech, one for each feature and one for the palate's constriction."""
    edges = (np.r_[0, (analysis.times[1:] + analysis.times[:-1]) / 2, seconds] + annotation.offset).round(9).tolist()
    taken = {tier.name for tier in annotation.tiers}

    def tier(name: str, codes: np.ndarray, labels: Sequence[str]) -> Tier:
        intervals = [Interval(edges[a], edges[b], labels[codes[a]]) for a, b in zip(*runs(codes), strict=True)]
        return Tier(f"{name} (palato)" if name in taken else name, intervals)

    ours = [tier("speech", analysis.is_speech.astype(int), ["", "speech"])] if analysis.speech else []
    for name in analysis.features:
        values = analysis.applicable(name)
        ours.append(tier(name, (values > 0.5) + 2 * (values <= 0.5), ["", "+", "-"]))
    if analysis.palate:
        rows = np.nan_to_num(analysis["constriction_row"]).astype(int) * analysis.is_drawn
        ours.append(tier(f"constriction row ({analysis.palate})", rows, ["", *"12345678"]))
    theirs = [Tier(each.name or "labels", each.intervals, each.is_points) for each in annotation.tiers]
    write_textgrid(path, [*theirs, *ours], annotation.offset, edges[-1])


def write_tracks(path: Path, analysis: Analysis) -> None:
    """A track for speech, each feature and each index, and the palate in EMU's 8 bytes. Undefined indices are 0."""
    mark = "" if analysis.palate == MEASURED else "_estimated"
    names = [*analysis.speech, *analysis.features]
    columns = {"_".join(name.split()): analysis[name] for name in names}
    if analysis.palate:
        columns[f"epg{mark}"] = contacts_to_bytes(analysis.contacts & analysis.is_drawn[:, None])
    columns |= {
        name + mark: np.nan_to_num(analysis[name])
        for name in analysis.index_names
        if not np.isnan(analysis[name]).all()
    }
    rate = (len(analysis) - 1) / (analysis.times[-1] - analysis.times[0]) if len(analysis) > 1 else 1 / analysis.step
    ssff.write_ssff(path, ssff.Tracks(round(rate, 6), round(analysis.times[0], 9), columns))
