"""Commands that make and judge models."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from palato.cli.options import (
    Corpora,
    Dictionary,
    GroupBy,
    Language,
    Output,
    Scheduler,
    Task,
    exit_if,
    shared_options,
    show_written,
)

_Recipe = Annotated[
    str, Option(metavar="NAME", help="default, light, toutios2004, toutios2004-weighted, macek2006 or a TOML file.")
]
_Cache = Annotated[Path | None, Option(metavar="DIR", help="Keep the encoded recordings here, for later runs.")]


@shared_options
def train(
    corpora: Corpora,
    task: Task,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    recipe: _Recipe = "default",
    only: Annotated[
        list[str] | None, Option(metavar="FEATURE", help="Keep just this feature, for adding it to another model.")
    ] = None,
    language: Language = None,
    dictionary: Dictionary = None,
    cache: _Cache = None,
    licence: Annotated[str | None, Option(metavar="TEXT", help="The data's licence, for the model to carry.")] = None,
    memory_mb: Annotated[
        float | None, Option(min=1, metavar="MB", help="The solver's memory; by default 60% of what is free.")
    ] = None,
    scheduler: Scheduler = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Fit a model to labelled or transcribed speech, or to measured EPG."""
    from palato import training
    from palato.model.storage import check_destination
    from palato.views.text import score_lines

    check_destination(output)
    model = training.train(
        corpora,
        task,
        recipe,
        only=[name.strip() for names in only or [] for name in names.split(",")],
        language=language,
        dictionary=dictionary,
        cache=cache,
        licence=licence,
        memory_mb=memory_mb,
        scheduler=scheduler,
        **reading,
    )
    model.save(output)
    print("Scores:", "\n  ".join(score_lines(model.heads[0])))
    show_written([output])
    exit_if(range(model.heads[0].provenance["skipped"]))


@shared_options
def evaluate(
    model: Annotated[str, Argument(metavar="MODEL", help="A model, or a recipe to cross-validate.")],
    corpora: Corpora,
    task: Annotated[
        str | None, Option(metavar="NAME", help="features, epg or speech; by default what the corpus has.")
    ] = None,
    folds: Annotated[
        int | None, Option(min=2, metavar="N", help="Cross-validate the recipe in this many folds (5 by default).")
    ] = None,
    group_by: GroupBy = None,
    language: Language = None,
    dictionary: Dictionary = None,
    cache: _Cache = None,
    json_file: Annotated[
        Path | None, Option("--json", metavar="FILE", help="Also write every score to this file.")
    ] = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Scores for each target and phone, beside baselines."""
    from palato import __version__, evaluation
    from palato.errors import PalatoError
    from palato.formats.files import atomic
    from palato.views.text import scores_text

    is_taken = json_file and json_file.exists() and json_file.stat().st_size
    if json_file and is_taken and not json_file.read_bytes().startswith(b'{\n "palato":'):
        raise PalatoError(f"{json_file}: exists and holds no scores from palato; choose another name")
    result = evaluation.evaluate(
        model,
        corpora,
        task=task,
        folds=folds,
        group_by=group_by,
        language=language,
        dictionary=dictionary,
        cache=cache,
        **reading,
    )
    print(scores_text(result))
    if json_file:
        with atomic(json_file) as draft:
            draft.write_text(json.dumps({"palato": __version__, **result}, indent=1) + "\n", encoding="utf-8")
    exit_if(result["skipped"])


@shared_options
def tune(
    corpora: Corpora,
    task: Task,
    output: Output = Path("out"),
    recipe: _Recipe = "toutios2004",
    folds: Annotated[int, Option(min=2, metavar="N", help="The number of folds.")] = 4,
    group_by: GroupBy = None,
    every: Annotated[
        int | None, Option(min=1, metavar="N", help="Use one frame in N; by default 50, or what gives 2,000 to 6,000.")
    ] = None,
    language: Language = None,
    dictionary: Dictionary = None,
    cache: _Cache = None,
    scheduler: Scheduler = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Search C and gamma on a coarse, then a fine, grid."""
    from palato import tuning
    from palato.experiments.grid import tuning_report

    found = tuning.tune(
        corpora,
        task,
        recipe,
        folds=folds,
        group_by=group_by,
        every=every,
        language=language,
        dictionary=dictionary,
        cache=cache,
        scheduler=scheduler,
        **reading,
    )
    report = tuning_report(found, task)
    print(*report.findings, sep="\n")
    show_written(report.publish(output, "tuning.html"), 12)
    exit_if(found.skipped)


def info(model: Annotated[str, Argument(metavar="MODEL", help="default, light or a model file.")]) -> None:
    """A model's recipe, data, licences, scores and methods line."""
    from palato.views import text

    print(text.info(model))
