"""Scores and models as text for the terminal."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from palato import __version__
from palato.model.head import Head
from palato.model.model import Model
from palato.palate.layout import EXPLANATIONS

_FRONT_ENDS = {
    "encoder": "the Whisper base speech encoder",
    "filterbank": "mel spectra",
    "cepstra": "mel cepstra (after Toutios and Margaritis, 2004)",
    "praat": "Praat's cepstra, formants and pitch (after Macek, Geumann and Carson-Berndsen, 2006)",
}
_SUBJECTS = {
    "speech": "the presence of speech",
    "features": "articulatory features",
    "epg": "tongue-palate contact (learned from measured EPG)",
    "typical-palate": "a typical palate (learned from made-up contact for each phone, not from measured EPG)",
}


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def _score(scores: Mapping[str, Any], name: str) -> str:
    interval = scores.get("intervals", {}).get(name)
    return _percent(scores[name]) + (f" ({_percent(interval[0])}-{_percent(interval[1])})" if interval else "")


def _table(title: str, rows: Mapping[str, Mapping[str, Any]], columns: Sequence[str]) -> str:
    headings = {"f1_plus": "F1 +", "f1_minus": "F1 -"}
    cells = [[title, "frames", *(headings.get(name, name) for name in columns)]]
    cells += [[name, str(row["frames"]), *(_score(row, column) for column in columns)] for name, row in rows.items()]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells
    )


def scores_text(result: Mapping[str, Any]) -> str:
    columns, parts = ("accuracy", "f1_plus", "f1_minus", "chance"), []
    for task, scores in result["tasks"].items():
        if scores["phones"]:
            parts.append(_table("label", scores["phones"], columns[:3]))
        parts.append(_table("target", {**scores["targets"], "mean": scores}, columns))
        subject = (
            f"{result['model']}"
            if "model" in result
            else f"recipe {result['recipe']}, {scores['folds']} folds by {scores['group_by']}"
        )
        palate = f" ({result.get('palate', 'estimated')} palate)" * (task == "epg")
        lines = [
            f"{task}{palate}, {subject}: {_score(scores, 'accuracy')}% right; chance is {_score(scores, 'chance')}%"
            + (
                f", and a mean palate per label {_score(scores, 'mean_palate_per_label')}%."
                if scores["mean_palate_per_label"]
                else "."
            ),
            f"Scores are in per cent, with 95% intervals over {scores['recordings']} recordings.",
            *["These are the model's own training recordings, so the scores are too high."]
            * bool(scores.get("scored_on_training_data")),
        ]
        parts.append("\n".join(lines))
    return "\n\n".join(parts)


def held_out_line(head: Head) -> str:
    if not (scores := head.provenance.get("scores")):
        return "none, as there were too few recordings to hold any out; probabilities are uncalibrated"
    apart = "other speakers" if scores["held_out"] == "speaker" else "the same speakers"
    return (
        f"accuracy {_score(scores, 'accuracy')}% (chance {_score(scores, 'chance')}%), "
        f"F1 of + {_score(scores, 'f1_plus')}%, "
        f"F1 of - {_score(scores, 'f1_minus')}%, on {scores['recordings']} held-out recordings of {apart}"
        + ", against made-up contact"
        * (head.task == "typical-palate")
    )


def _data_line(head: Head) -> str:
    data = head.provenance
    languages = f"; {', '.join(data['languages'])}" if data.get("languages") else ""
    return (
        f"{data.get('minutes')} minutes in {data.get('recordings')} recordings of {data.get('speakers')} "
        f"speakers{languages}"
    )


def model_text(model: Model) -> str:
    def field(name: str, value: object) -> str:
        return textwrap.fill(str(value), 110, initial_indent=f"  {name:<10}", subsequent_indent=" " * 12)

    lines = [f"Model {model.name}"]
    for head in model.heads:
        recipe = head.recipe.to_dict()
        lines += [
            f"\nHead: {head.task}",
            field("targets", "e1 to e62" if head.role == "palate" else ", ".join(head.targets)),
            *([field("palate", EXPLANATIONS[model.palate])] if head.role == "palate" else []),
            field("front end", ", ".join(f"{key}={value}" for key, value in recipe.pop("front_end").items())),
            field("recipe", ", ".join(f"{key}={value}" for key, value in recipe.items() if value)),
            field("machines", f"{sum(len(machines.vectors) for machines, _ in head.groups)} support vectors"),
            field("data", _data_line(head) + f". {head.provenance.get('about', '')}"),
            field("licences", "; ".join(head.provenance.get("licences", [])) or "not stated"),
            field("scores", held_out_line(head)),
        ]
    heads = [head for head in model.heads if head.role != "speech"] or model.heads
    methods = (
        f"We estimated {' and '.join(_SUBJECTS[head.task] for head in heads)} from the audio every "
        f"{model.step * 1000:g} ms "
        f"with palato {__version__} (model {model.name}), which applies support vector machines to "
        f"{' and '.join(dict.fromkeys(_FRONT_ENDS[head.recipe.front_end.name] for head in heads))} and was trained on "
        f"{_data_line(heads[0])}."
    )
    return "\n".join(
        [*lines, "\nFor a methods section:", textwrap.fill(methods, 110, initial_indent="  ", subsequent_indent="  ")]
    )
