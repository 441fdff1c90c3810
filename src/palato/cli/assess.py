"""The command that says which of a child's sounds were off."""

from typing import Annotated

from typer import Exit, Option

from palato.cli.options import Dictionary, Language
from palato.cli.recordings import Batch, Recordings, batch_options


def _print_list(is_asked: bool) -> None:
    if is_asked:
        from palato.assessment.wordlists import screening_list

        print("\n".join(screening_list()))
        raise Exit


@batch_options
def assess(
    inputs: Recordings,
    language: Language = None,
    dictionary: Dictionary = None,
    words: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="A word list for the recordings that have none, or `screening` for the bundled English one.",
        ),
    ] = None,
    show_list: Annotated[
        bool, Option("--show-list", callback=_print_list, is_eager=True, help="Print the bundled list, and stop.")
    ] = False,
    *,
    batch: Batch,
) -> None:
    """Which sounds of the words that were asked for were off, and how.

    The words are in a .txt file beside each recording, a text column in metadata.csv, or --words. This writes
    sounds.csv and a sheet for each speaker: a draft to confirm by ear, and no diagnosis.
    """
    from palato.batch.assessing import Assessing

    batch(inputs, Assessing(language, dictionary, words))
