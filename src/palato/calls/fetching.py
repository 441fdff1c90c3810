"""The call that downloads what palato does not ship."""

from collections.abc import Sequence
from pathlib import Path

from palato.corpus import mocha
from palato.corpus.discovery import PathLike
from palato.errors import PalatoError
from palato.frontends.weights import copy_to, weights_file


def fetch(
    what: str,
    output: PathLike | None = None,
    *,
    speakers: str | Sequence[str] = mocha.SPEAKERS,
    accept_licence: bool = False,
    url: str = mocha.URL,
) -> list[Path]:
    """Download the speech encoder's weights, or the corpus MOCHA-TIMIT.

    Args:
        what: "weights" or "mocha".
        output: The folder for the corpus, by default "mocha". The weights go to the cache, and are also copied here.
        speakers: Which of the corpus's speakers, "fsew0" and "msak0".
        accept_licence: Whether you accept the corpus's licence. If not, the error holds its text.
        url: The folder that holds the corpus's archives.

    Returns:
        The file of weights, or each speaker's folder.

    Example:
        >>> import palato
        >>> palato.fetch("weights", "stick/weights")[0].parent.name
        'weights'
    """
    if what == "weights":
        return [copy_to(Path(output)) if output else weights_file()]
    if what != "mocha":
        raise PalatoError(f"there is no {what!r} to fetch; choose weights or mocha")
    licence = mocha.read_licence(url)
    if not accept_licence:
        raise PalatoError(f"pass accept_licence=True if you accept MOCHA-TIMIT's licence:\n{licence}")
    names = [speakers] if isinstance(speakers, str) else speakers
    return [mocha.fetch_speaker(url, name, Path(output or "mocha"), licence) for name in names]
