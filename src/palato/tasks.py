"""What a head can be asked to tell: each task's targets, its role in a model, and the words for it."""

from dataclasses import dataclass

from palato.errors import PalatoError
from palato.palate.layout import ELECTRODES, ESTIMATED, TYPICAL
from palato.phones.features import FEATURES


@dataclass(frozen=True)
class Task:
    """A model has one head in each `role`. `subject` completes "We estimated ...", and `palate` is the kind it draws.

    A head has exactly the task's `targets`, unless the task `is_open` to others. `learns_from` is what each training
    recording needs beside it; it is empty where `palato train` cannot fit the task.
    """

    name: str
    role: str
    subject: str
    targets: tuple[str, ...] = ()
    is_open: bool = False
    learns_from: str = ""
    palate: str = ""


_LABELS = "phone labels or a transcript"
TASKS = {
    task.name: task
    for task in (
        Task("features", "features", "articulatory features", FEATURES, is_open=True, learns_from=_LABELS),
        Task(
            "epg",
            "palate",
            "tongue-palate contact (learned from measured EPG)",
            ELECTRODES,
            learns_from="an EPG file",
            palate=ESTIMATED,
        ),
        Task(
            "typical-palate",
            "palate",
            "a typical palate (learned from made-up contact for each phone, not from measured EPG)",
            ELECTRODES,
            learns_from=_LABELS,
            palate=TYPICAL,
        ),
        Task("speech", "speech", "the presence of speech", ("speech",), learns_from=_LABELS),
        Task("phones", "phones", "the traits and boundaries of phones", is_open=True),
    )
}


def task_named(name: str) -> Task:
    """A task of a new kind has a role of its own, so a model keeps its head beside the others."""
    return TASKS.get(name) or Task(name, name, name, is_open=True)


def trainable_task(name: str) -> Task:
    names = [task.name for task in TASKS.values() if task.learns_from]
    if name not in names:
        raise PalatoError(f"no task is named {name!r}; choose from {', '.join(names)}")
    return TASKS[name]
