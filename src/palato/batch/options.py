"""What a batch is asked to write."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from palato.analysis.options import TableOptions
from palato.errors import PalatoError

PICTURE_FORMATS = ("png", "svg", "pdf")
FORMATS = (*PICTURE_FORMATS, "gif", "html", "textgrid", "ssff", "xlsx", "csv")
FIGURES = ("overview", "sequence", "phones", "rows", "beside")
# A picture takes far longer than the analysis of a short clip, so larger batches draw them only when asked.
MOST_WITH_PICTURES = 50


def _chosen(values: Iterable[str], choices: Sequence[str], option: str) -> tuple[str, ...]:
    if isinstance(values, str):
        values = [values]
    names = [name.strip().lower() for value in values for name in value.split(",")]
    if unknown := [name for name in names if name not in (*choices, "all")]:
        raise PalatoError(f"{option} has no choice {unknown[0]!r}; choose from {', '.join(choices)} and all")
    return tuple(choice for choice in choices if choice in names or "all" in names)


@dataclass(frozen=True)
class Outputs:
    """The command's options. `formats` and `figures` add to the usual results."""

    formats: Sequence[str] = ()
    figures: Sequence[str] = ()
    window: tuple[float, float] | None = None
    audio: bool = True
    table: TableOptions = field(default_factory=TableOptions)
    has_usual_pictures: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "formats", _chosen(self.formats, FORMATS, "--format"))
        object.__setattr__(self, "figures", _chosen(self.figures, FIGURES, "--figure"))
        if self.window and not self.window[0] < self.window[1]:
            raise PalatoError("--window takes a start and a later end, in seconds")

    def pictures(self, recordings: int, usual: Sequence[str]) -> list[tuple[str, str]]:
        """(figure, format) for each picture of a recording, in a batch of this size."""
        kinds = [kind for kind in PICTURE_FORMATS if kind in self.formats]
        is_usual = self.has_usual_pictures and recordings <= MOST_WITH_PICTURES
        if "png" not in kinds and (is_usual or (self.figures and not kinds)):
            kinds.append("png")
        return [(figure, kind) for figure in dict.fromkeys([*usual, *self.figures]) for kind in kinds]
