"""From corpora to a model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from palato.corpus.discovery import PathLike, Reading
from palato.corpus.loading import load_corpus as load_corpus
from palato.model.model import Model
from palato.model.recipe import Recipe, load_recipe
from palato.training.examples import collect, open_corpus
from palato.training.fitting import fit_head
from palato.workers import workers


def train(
    corpora: PathLike | Sequence[PathLike],
    task: str = "features",
    recipe: PathLike | Recipe = "default",
    *,
    licence: str | None = None,
    memory_mb: float | None = None,
    scheduler: str | None = None,
    **reading: Any,
) -> Model:
    """Fit a model with one head to folders of recordings.

    `task` is "features", "epg", "typical-palate" or "speech". `licence` is the data's, for the model to carry. Further
    keywords say how to read the corpus: `labels`, `tier`, `alphabet`, `phone_map`, `speaker_pattern`, `channel`,
    `epg_rate`, `epg_offset` and `mirror`.
    """
    recipe, corpus = load_recipe(recipe), open_corpus(corpora, task, Reading(**reading))
    with workers(scheduler) as pool:
        head = fit_head(collect(corpus, recipe, [task]), task, recipe, pool=pool, memory_mb=memory_mb)
    licences = [*head.provenance["licences"], *filter(None, [licence])]
    return Model((replace(head, provenance={**head.provenance, "licences": licences, "skipped": len(corpus.skipped)}),))
