"""The options that shape the phone table."""

from dataclasses import dataclass

from palato.errors import PalatoError

_FEWEST_POINTS, _MOST_POINTS = 2, 1000


@dataclass(frozen=True)
class TableOptions:
    """Each field is the command option of the same name."""

    log_odds: bool = False
    acoustics: bool = False
    join_stops: bool = False
    tracks: int = 0

    def __post_init__(self) -> None:
        if self.tracks and not _FEWEST_POINTS <= self.tracks <= _MOST_POINTS:
            raise PalatoError(f"--tracks takes {_FEWEST_POINTS} to {_MOST_POINTS} points a phone")

    def __or__(self, earlier: "TableOptions") -> "TableOptions":
        """These options, with whatever the earlier ones add."""
        return TableOptions(
            self.log_odds or earlier.log_odds,
            self.acoustics or earlier.acoustics,
            self.join_stops or earlier.join_stops,
            self.tracks or earlier.tracks,
        )
