"""Phonological processes, such as fronting, as rules over traits.

A line of `data/processes.tsv`, or of a user's table, names a process and gives a rule each for the `target`, for what
was `heard` and for `where` in the word. "a b | !c" reads "a and b, or not c", and "-" is no sound at all. A process
may have several lines, and an error may be several processes.
"""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from palato.assessment.context import CONTEXTS, context_of, is_consonant, is_same, traits_of
from palato.assessment.records import PROCESS_SEPARATOR, RIGHT, UNNAMED, UNSURE, Sound
from palato.errors import PalatoError, naming
from palato.formats.text import read_table
from palato.phones.features import holds
from palato.phones.tables import table

DATA = Path(__file__).parent / "data"
NOTHING = "-"
# The errors that no rule names.
SUBSTITUTION, VOWEL_CHANGE, DELETION, INSERTION, DISTORTION = (
    "substitution", "vowel change", "deletion", "insertion", "distortion",
)  # fmt: skip


@dataclass(frozen=True)
class Rule:
    process: str
    target: str
    heard: str
    where: str = ""
    meaning: str = ""

    def could_apply(self, target: str, context: frozenset[str]) -> bool:
        """Whether a target in this context is a chance for the process."""
        return _fits(self.target, target) and holds(self.where, context)

    def applies(self, target: str, heard: str, context: frozenset[str]) -> bool:
        return self.could_apply(target, context) and _fits(self.heard, heard)


Rules = tuple[Rule, ...]


@functools.lru_cache(maxsize=16384)
def _fits(rule: str, phone: str) -> bool:
    if rule == NOTHING or not phone:
        return rule == NOTHING and not phone
    return holds(rule, traits_of(phone))


@functools.cache
def _bundled() -> Rules:
    return _read(DATA / "processes.tsv")


def load_rules(own: Path | None = None) -> Rules:
    """The bundled rules, with those of a user's table. A process that the user names replaces the bundled one."""
    added = _read(own) if own else ()
    names = {rule.process for rule in added}
    return (*(rule for rule in _bundled() if rule.process not in names), *added)


@functools.cache
def _known_traits() -> frozenset[str]:
    cells = [row["traits"] for row in table("symbols")] + [row["adds"] for row in table("marks")]
    return frozenset(" ".join(cells).split()) | {"consonant", "affricate"}


def _read(path: Path) -> Rules:
    rules = []
    with naming(path):
        for line, row in read_table(path, "process", "target", "heard").records():
            target, heard, where = (row.get(name, "").casefold() for name in ("target", "heard", "where"))
            if not (row["process"] and target and heard):
                raise PalatoError(f"line {line}: needs a process, a target and what is heard ({NOTHING} for no sound)")
            for rule, known in ((target, _known_traits()), (heard, _known_traits()), (where, CONTEXTS)):
                _check(rule, known, line)
            name = row["process"].replace(PROCESS_SEPARATOR, ", ")
            rules.append(Rule(name, target, heard, where, row.get("meaning", "")))
    return tuple(rules)


def _check(rule: str, known: frozenset[str], line: int) -> None:
    if rule in ("", NOTHING):
        return
    for term in re.split(r"\s*\|\s*|\s+", rule):
        if term.removeprefix("!") not in known:
            raise PalatoError(f"line {line}: {term!r} is not known; choose from {', '.join(sorted(known))}")


def name_processes(target: str, heard: str, context: frozenset[str], rules: Rules) -> list[str]:
    """What it is called when `heard` takes the place of `target`. Either may be empty."""
    if heard == UNNAMED:
        return []
    if is_same(target, heard):
        return [DISTORTION]
    if names := [rule.process for rule in rules if rule.applies(target, heard, context)]:
        return list(dict.fromkeys(names))
    if not target:
        return [INSERTION]
    if not heard:
        return [DELETION]
    return [SUBSTITUTION if is_consonant(target) else VOWEL_CHANGE]


def with_processes(attempt: Sequence[Sound], rules: Rules) -> list[Sound]:
    """One saying's rows with `process` filled in."""
    targets = [sound for sound in attempt if sound.target]
    phones = [sound.target for sound in targets]
    deleted = {index for index, sound in enumerate(targets) if not sound.heard and sound.verdict != RIGHT}
    contexts = {sound.sound: context_of(phones, index, deleted) for index, sound in enumerate(targets)}
    rows = []
    for sound in attempt:
        names = []
        if _is_suspect(sound):
            context = contexts.get(sound.sound, frozenset({sound.position}))
            names = name_processes(sound.target, sound.heard, context, rules)
        rows.append(replace(sound, process=PROCESS_SEPARATOR.join(names)))
    return rows


def _is_suspect(sound: Sound) -> bool:
    """Whether a row tells of some particular error."""
    if sound.verdict == RIGHT:
        return False
    if sound.verdict == UNSURE:
        return sound.is_found and not is_same(sound.target, sound.heard)
    return True
