"""The calls that return analyses, and write nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack

from palato.analysis import Analysis
from palato.batch.labelling import Aligning, Recognising
from palato.calls.shared import (
    Call,
    LabelSource,
    Models,
    Source,
    for_each,
    given_tiers,
    is_path,
    listed,
    loose_entry,
    optional_path,
)
from palato.corpus.discovery import PathLike


class Options(TypedDict, total=False):
    """The keywords that all calls take. Each is the command option of the same name."""

    channel: int | None
    mirror: bool
    tier: str | None
    alphabet: str | None
    phone_map: PathLike | None
    log_odds: bool
    acoustics: bool
    join_stops: bool
    tracks: int


def analyze(
    source: Source | Sequence[Source],
    rate: float | None = None,
    *,
    model: Models = "default",
    labels: LabelSource | Sequence[LabelSource] = None,
    **options: Unpack[Options],
) -> Any:
    """Articulatory features and an estimated palate, frame by frame and phone by phone.

    Args:
        source: A sound file, or samples of shape (samples,) or (samples, channels). For many: a list of files or of
            NumPy arrays, or a folder.
        rate: The sampling rate in Hz, for samples.
        model: "default", "light", a model file or a `Model`. Of several, a later one replaces the heads that it has.
        labels: A label file or a folder of them, True for those beside the recording, or intervals
            `(start, end, label)` in seconds. For a list of sources, it may be a list too. A folder's recordings take
            the labels beside them unless this names others.
        **options: `channel` (from 1), `mirror`, `tier`, `alphabet` and `phone_map` say how to read the input;
            `log_odds`, `acoustics`, `join_stops` and `tracks` what the phone tables hold.

    Returns:
        An `Analysis` or, for many, a list of them. Frames are 10 ms apart with the bundled models.

    Raises:
        PalatoError: For bad input, naming the file and the cause. In a folder, a bad file is logged and passed over.

    Example:
        >>> import palato
        >>> result = palato.analyze(palato.SAMPLE, model="light", labels=[(2.78, 2.98, "s"), (2.98, 3.05, "ɛ")])
        >>> result["nasal"].shape, result.phones["phone"].tolist()
        ((530,), ['s', 'ɛ'])
        >>> (result.phones["vocalic_mean"] > 0.5).tolist()
        [False, True]
    """
    call, source = Call.of(model, rate, **options), listed(source)
    call.refuse_shared_labels(source, labels)

    def one(source: Source, labels: Any) -> Analysis | list[Analysis]:
        if is_path(source) and Path(source).is_dir():
            return call.with_labels(Path(source), labels)
        if labels is None or labels is False:
            return call.build(call.sound(source), None)
        if is_path(source) and (labels is True or is_path(labels)):
            return call.with_labels(Path(source), labels)
        sound = call.sound(source)
        return call.build(sound, given_tiers(labels, sound, call.reading))

    return for_each(one, source, labels)


def align(
    source: Source | Sequence[Source],
    text: str | Sequence[str] | None = None,
    *,
    rate: float | None = None,
    language: str | None = None,
    dictionary: PathLike | None = None,
    model: Models = "default",
    **options: Unpack[Options],
) -> Any:
    """Find a transcript's words and phones in time.

    Args:
        source: As for `analyze`, as are `rate`, `model` and the further options.
        text: What was said; for a list of sources, one text or a list. Without it, the transcript beside the file or
            in `metadata.csv` is used.
        language: A tag such as "en-us" or "de", or "ipa" for a phonetic transcript.
        dictionary: A file of words with their phones, which outranks the language.

    Returns:
        An `Analysis`, or a list for many. `tiers.words` and `tiers.phones` are intervals `(start, end, label)` in
        seconds, `phones["confidence"]` is from 0 to 1, and `tiers.doubts` says where text and sound disagree.

    Raises:
        PalatoError: For bad input, and for a transcript that does not match the sound.

    Example:
        >>> import palato
        >>> text = "unless to be rather cold hearted and rather selfish is to be ill disposed"
        >>> word = palato.align(palato.SAMPLE, text, language="en-us", model="light").tiers.words[8]
        >>> word.label, round(word.start, 1)
        ('selfish', 2.8)
    """
    call, aligning = Call.of(model, rate, **options), Aligning(language, optional_path(dictionary))
    return for_each(lambda one, own: call.with_text(one, own, aligning), source, text)


def transcribe(
    source: Source | Sequence[Source],
    rate: float | None = None,
    *,
    language: str | None = None,
    inventory: PathLike | None = None,
    model: Models = "default",
    **options: Unpack[Options],
) -> Any:
    """Recognise IPA phones, with their times, from the sound alone.

    Args:
        source: As for `analyze`, as are `rate`, `model` and the further options.
        language: The language whose phones to choose from. Without it or an inventory, the choice is broad.
        inventory: A file that lists the phones to choose from.

    Returns:
        An `Analysis`, or a list for many. `tiers.phones` are intervals `(start, end, label)` in seconds.

    Example:
        >>> import palato
        >>> result = palato.transcribe(palato.SAMPLE, language="en-us", model="light")
        >>> result.tiers.source, "ʃ" in result.phones["ipa"]
        ('recognised', True)
    """
    call, recognising = Call.of(model, rate, **options), Recognising(language, inventory=optional_path(inventory))

    def one(source: Source, _: None) -> Analysis | list[Analysis]:
        if is_path(source):
            return call.found(Path(source), recognising)
        return call.build(call.sound(source), recognising.labels(loose_entry(), call.reading, None))

    return for_each(one, source, None)


def assess(
    source: Source | Sequence[Source],
    text: str | Sequence[str] | None = None,
    *,
    rate: float | None = None,
    language: str | None = None,
    dictionary: PathLike | None = None,
    model: Models = "default",
    **options: Unpack[Options],
) -> Any:
    """Judge each sound of the words that were asked for. This is a draft for a therapist to confirm, and no diagnosis.

    Args:
        source: As for `align`, as are `rate`, `language`, `dictionary`, `model` and the further options.
        text: The words that were asked for. Without it, those beside the file or in `metadata.csv` are used.

    Returns:
        An `Analysis`, or a list for many. Its table `sounds` has a row for each target sound, with what was `heard`,
        a `score` from 0 to 1, a `verdict` and the `process`. Sheets and corrections belong to `run("assess", ...)`.

    Example:
        >>> import palato, soundfile
        >>> samples, rate = soundfile.read(palato.SAMPLE, start=44_000, stop=58_400)
        >>> sounds = palato.assess(samples, "selfish", rate=rate, language="en-us", model="light").sounds
        >>> sounds["target"].tolist()[:4]
        ['s', 'ɛ', 'l', 'f']
    """
    from palato.batch.assessing import Assessing

    call, assessing = Call.of(model, rate, **options), Assessing(language, optional_path(dictionary))
    return for_each(lambda one, own: call.with_text(one, own, assessing), source, text)


def measure(
    path: PathLike | Sequence[PathLike],
    *,
    labels: PathLike | bool | None = None,
    epg_rate: float | None = None,
    epg_offset: float = 0.0,
    **options: Unpack[Options],
) -> Any:
    """Contacts and indices of measured EPG, in the file's own frames. A sound of the same name gives `speech`.

    Args:
        path: An EPG file (SSFF, MOCHA or CSV), a list of them, or a folder.
        labels: A label file or a folder of them, or True for those beside the file, as a folder's files take anyway.
        epg_rate: Frames a second, in place of the file's times.
        epg_offset: Seconds to add to the times.
        **options: As for `analyze`.

    Returns:
        An `Analysis` whose `contacts` are boolean (frames, 62), or a list for many.

    Example:
        >>> import pathlib, palato
        >>> header = ",".join(["time", *(f"e{number}" for number in range(1, 63))])
        >>> _ = pathlib.Path("t.epg.csv").write_text(f"{header}\\n0{',1' * 62}\\n0.01{',0' * 62}\\n")
        >>> palato.measure("t.epg.csv")["contact"].tolist()
        [1.0, 0.0]
    """
    call, path = Call.of(None, None, epg_rate=epg_rate, epg_offset=epg_offset, **options), listed(path)
    call.refuse_shared_labels(path, labels)
    return for_each(lambda one, own: call.with_labels(Path(one), own), path, labels)
