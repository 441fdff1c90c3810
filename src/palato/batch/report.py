"""What a batch tells its user."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

_log = logging.getLogger("palato")


@dataclass
class Report:
    """What a run did.

    Attributes:
        palate: The kind of palate in its results.
        done: The number of recordings that it analysed.
        unchanged: The number that were up to date.
        written: The results that it wrote, and the joint tables.
        failures: A line for each input that it could not use.
        notes: A line for each thing that it left out or doubts.
        remarks: What to do next, such as the recordings to check first.
        is_quiet: Whether failures and notes are only kept here. Otherwise they also go to the logger `palato`.
    """

    palate: str = ""
    done: int = 0
    unchanged: int = 0
    written: list[Path] = field(default_factory=list, repr=False)
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    is_quiet: bool = field(default=False, repr=False)

    def fail(self, line: str) -> None:
        self.failures.append(line)
        self._say(logging.ERROR, line)

    def note(self, line: str) -> None:
        self.notes.append(line)
        self._say(logging.WARNING, line)

    def inform(self, line: str) -> None:
        self._say(logging.INFO, line)

    def problem(self, line: str, *, is_named: bool) -> None:
        """A failure in an input of this run. In one that only an earlier run named, it is a note."""
        if is_named:
            self.fail(line)
        else:
            self.note(line)

    def _say(self, level: int, line: str) -> None:
        if not self.is_quiet:
            _log.log(level, "%s", line)
