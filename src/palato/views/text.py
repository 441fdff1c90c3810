"""Scores and models as text for the terminal."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from palato import __version__
from palato.corpus.listing import number_of
from palato.model.head import Head
from palato.model.loading import ModelSource, load_model
from palato.model.model import Model
from palato.palate.layout import EXPLANATIONS, TYPICAL
from palato.tasks import task_named

_COLUMNS = ("accuracy", "f1_plus", "f1_minus", "chance")
_WIDTH = 110
_LANGUAGES_TO_LIST = 6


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


def _verdict(task: str, scores: Mapping[str, Any], result: Mapping[str, Any]) -> str:
    if task == "epg":
        task += " (estimated typical palate)" if result.get("palate") == TYPICAL else " (estimated palate)"
    if scores["self_aligned"]:
        task += " (self-aligned)"
    subject = result.get("model") or f"recipe {result['recipe']}, {scores['folds']} folds by {scores['group_by']}"
    baselines = f"chance is {_score(scores, 'chance')}%"
    if scores["mean_palate_per_label"]:
        baselines += f", and a mean palate per label {_score(scores, 'mean_palate_per_label')}%"
    lines = [f"{task}, {subject}: {_score(scores, 'accuracy')}% right; {baselines}."]
    if scores["recordings"] > 1:
        lines.append(f"Scores are in per cent, with 95% intervals over {scores['recordings']} recordings.")
    else:
        lines.append("Scores are in per cent. They have no intervals, as they rest on one recording.")
    if scores.get("scored_on_training_data"):
        lines.append("These are the model's own training recordings, so the scores are too high.")
    if scores["self_aligned"]:
        lines.append(
            f"palato placed the phones of {number_of(scores['self_aligned'], 'recording')} where it heard them, "
            "so these self-aligned scores are higher than scores against a person's labels."
        )
    return "\n".join(lines)


def scores_text(result: Mapping[str, Any]) -> str:
    parts = []
    for task, scores in result["tasks"].items():
        if scores["phones"]:
            parts.append(_table("label", scores["phones"], [name for name in _COLUMNS if name != "chance"]))
        parts.append(_table("target", {**scores["targets"], "mean": scores}, _COLUMNS))
        parts.append(_verdict(task, scores, result))
    return "\n\n".join(parts)


def _beside_chance(scores: Mapping[str, Any]) -> str:
    if scores["accuracy"] is None:
        return "no score, as the held-out recordings have no phone that it applies to"
    return (
        f"accuracy {_score(scores, 'accuracy')}% (chance {_score(scores, 'chance')}%), "
        f"F1 of + {_score(scores, 'f1_plus')}%, F1 of - {_score(scores, 'f1_minus')}%"
    )


def _held_out_lines(head: Head) -> list[str]:
    """The mean scores, then each of the user's own features by itself."""
    if not (scores := head.provenance.get("scores")):
        if not head.groups:
            return ["none of its own; it serves aligning, transcribing and assessing"]
        return ["none, as there were too few recordings to hold any out; probabilities are uncalibrated"]
    apart = "other speakers" if scores["held_out"] == "speaker" else "the same speakers"
    line = f"{_beside_chance(scores)}, on {number_of(scores['recordings'], 'held-out recording')} of {apart}"
    if head.task == "typical-palate":
        line += ", against made-up contact"
    if head.provenance.get("self_aligned"):
        line += " (self-aligned)"
    own = {name: each for name, each in scores.get("own_features", {}).items() if name in head.targets}
    if len(head.targets) == 1 and own:
        return [f"{head.targets[0]}: {line}"]
    return [line, *(f"{name}: {_beside_chance(each)}" for name, each in own.items())]


def score_lines(head: Head) -> list[str]:
    """How well a head did on held-out recordings, and what it could not learn."""
    lines = _held_out_lines(head)
    if unlearned := [name for name in head.provenance.get("unlearned", ()) if name in head.targets]:
        lines.append(
            f"not learned, as the corpus lacks phones with + or with -: {', '.join(unlearned)}. Such a feature is "
            "a constant, and does not replace that of an earlier --model."
        )
    return lines


def _data_line(head: Head) -> str:
    data = head.provenance
    recordings, speakers = (number_of(data.get(f"{noun}s", 0), noun) for noun in ("recording", "speaker"))
    line = f"{data.get('minutes')} minutes in {recordings} of {speakers}"
    languages = data.get("languages", [])
    if len(languages) > _LANGUAGES_TO_LIST:
        return f"{line}; {len(languages)} languages"
    return f"{line}; {', '.join(languages)}" if languages else line


def _settings(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items())


def _fields(head: Head) -> Iterator[tuple[str, str]]:
    recipe = head.recipe.to_dict()
    front_end = recipe.pop("front_end")
    if head.role == "palate":
        yield "targets", f"{head.targets[0]} to {head.targets[-1]}"
        yield "palate", EXPLANATIONS[task_named(head.task).palate]
    elif head.role == "phones":
        yield "targets", f"{len(head.targets)} traits of phones and their boundaries"
    else:
        yield "targets", ", ".join(head.targets)
    for name, rule in head.conditions.items():
        yield "applies", f"{name}: {rule.replace('|', 'or')}"
    for member in front_end.get("members", [front_end]):
        yield "front end", _settings(member)
    if head.groups:
        yield "recipe", _settings({key: value for key, value in recipe.items() if value})
        yield "machines", f"{sum(len(machines.vectors) for machines, _ in head.groups)} support vectors"
    for line in score_lines(head):
        yield "scores", line


def _data_fields(head: Head) -> Iterator[tuple[str, str]]:
    yield "data", f"{_data_line(head)}. {head.provenance.get('about', '')}"
    if len(languages := head.provenance.get("languages", [])) > _LANGUAGES_TO_LIST:
        yield "languages", ", ".join(languages)
    yield "licences", "; ".join(head.provenance.get("licences", [])) or "not stated"


def _methods(model: Model) -> str:
    """Heads that learned from other data than the first, as in models laid over one another, get their own sentence."""
    heads = [head for head in model.heads if head.groups and head.role != "speech"] or model.heads
    by_data: dict[str, list[Head]] = {}
    for head in heads:
        by_data.setdefault(_data_line(head), []).append(head)

    def subject(head: Head) -> str:
        return task_named(head.task).subject if head is model.head(head.role) else ", ".join(head.targets)

    sentences: list[str] = []
    for data, own in by_data.items():
        subjects = " and ".join(map(subject, own))
        front_ends = " and ".join(dict.fromkeys(head.recipe.front_end.wording for head in own))
        how = f"applies support vector machines to {front_ends} and was trained on {data}."
        if sentences:
            sentences.append(f"For {subjects}, it {how}")
        else:
            sentences.append(
                f"We estimated {subjects} from the audio every {model.step * 1000:g} ms with palato {__version__} "
                f"(model {model.name}), which {how}"
            )
    return " ".join(sentences)


def info(model: ModelSource | Sequence[ModelSource] = "default") -> str:
    """Describe a model, as `palato info` does.

    Args:
        model: As for `load_model`.

    Returns:
        Text with each head's targets, recipe, training data, licences and held-out scores, and a sentence for a
        methods section.

    Example:
        >>> import palato
        >>> "For a methods section:" in palato.info("light")
        True
    """
    loaded = load_model(model)
    lines = [f"Model {loaded.name}"]
    data_above = None
    for head in loaded.heads:
        lines.append(f"\nHead: {head.task}")
        data = list(_data_fields(head))
        fields = [*_fields(head), *([("data", "as above")] if data == data_above else data)]
        data_above = data
        for name, value in fields:
            label = f"  {name:<10}"
            lines.append(textwrap.fill(value, _WIDTH, initial_indent=label, subsequent_indent=" " * len(label)))
    lines += ["\nFor a methods section:", textwrap.indent(textwrap.fill(_methods(loaded), _WIDTH), "  ")]
    return "\n".join(lines)
