"""From corpora to a model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from palato.corpus.discovery import PathLike, Reading
from palato.corpus.loading import Corpus
from palato.corpus.targets import target_names
from palato.errors import PalatoError
from palato.model.model import Model
from palato.model.recipe import Recipe, load_recipe
from palato.training.aligning import Aligner, aligner_for
from palato.training.examples import collect
from palato.training.fitting import fit_head
from palato.training.opening import open_corpus
from palato.training.own_features import check_learnable
from palato.training.rows import row_cache
from palato.workers import workers


def train(
    corpora: PathLike | Sequence[PathLike],
    task: str = "features",
    recipe: PathLike | Recipe = "default",
    *,
    only: str | Sequence[str] = (),
    language: str | None = None,
    dictionary: PathLike | None = None,
    licence: str | None = None,
    cache: PathLike | None = None,
    memory_mb: float | None = None,
    scheduler: str | None = None,
    **reading: Any,
) -> Model:
    """Fit a model with one head to recordings that have phone labels, transcripts or measured EPG.

    Args:
        corpora: Folders of recordings, or single ones.
        task: "features", "epg", "typical-palate" or "speech".
        recipe: A bundled recipe's name, a TOML file or a `Recipe`.
        only: The features to keep, such as a phone map's new one. Laid over another model, it replaces no others.
        language: The language of the transcripts, by which recordings without phone labels are aligned. By default
            it is the one in `metadata.csv`.
        dictionary: A file of pronunciations that outrank the language's.
        licence: The data's licence, for the model to carry.
        cache: A folder in which to keep the encoded recordings for later runs.
        memory_mb: The solver's memory; by default 60% of what is free.
        scheduler: The address of a Dask cluster to fit the machines on.
        **reading: How to read the corpus: `labels`, `tier`, `alphabet`, `phone_map`, `speaker_pattern`, `channel`,
            `epg_rate`, `epg_offset` and `mirror`, as the command's options of those names.

    Returns:
        The model, to `save` or to pass to `analyze`. `palato.info` gives its held-out scores.

    Raises:
        PalatoError: The corpus or the recipe cannot be used. One bad recording is only logged and skipped.

    Example:
        >>> import palato
        >>> model = palato.train(palato.SAMPLE, "features", "light", language="en")
        >>> len(model.targets)
        19
    """
    recipe = load_recipe(recipe, task)
    only = [name.casefold() for name in ([only] if isinstance(only, str) else only)]  # As a phone map's columns are.
    aligner = Aligner(aligner_for([recipe.front_end]), language, dictionary)
    corpus = open_corpus(corpora, task, Reading(**reading), aligner)
    _check_targets(corpus, task, only)
    with workers(scheduler) as pool, row_cache(cache) as rows:
        examples = collect(corpus, recipe, [task], rows)
        head = fit_head(examples, task, recipe, only=only, pool=pool, memory_mb=memory_mb)
    if head.provenance.get("unlearned") == list(head.targets):
        raise PalatoError(f"{', '.join(head.targets)} cannot be learned, as the corpus lacks phones with + or with -")
    provenance = {**head.provenance, "skipped": len(corpus.skipped)}
    if licence:
        provenance["licences"] = [*provenance["licences"], licence]
    if language:
        provenance["languages"] = provenance["languages"] or [language]
    return Model((replace(head, provenance=provenance),))


def _check_targets(corpus: Corpus, task: str, only: Sequence[str]) -> None:
    if task != "features":
        if only:
            raise PalatoError("--only chooses among features, so it needs --task features")
        return
    check_learnable(corpus.recordings)
    names = target_names(task, corpus.recordings)
    if strangers := [name for name in only if name not in names]:
        raise PalatoError(
            f"no feature is named {strangers[0]!r}; add it with --phone-map, or choose from {', '.join(names)}"
        )
