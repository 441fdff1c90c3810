"""The call that writes an output folder, as a command does."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from palato.analysis.options import TableOptions
from palato.batch.labelling import Given, labelling_of
from palato.batch.options import Outputs
from palato.batch.report import Report
from palato.batch.run import run_batch
from palato.calls.shared import refuse_rest, taken
from palato.corpus.discovery import PathLike, Reading, as_list
from palato.errors import PalatoError
from palato.model.model import Model


def run(command: str, inputs: PathLike | Sequence[PathLike], output: PathLike = "out", **options: Any) -> Report:
    """Do what a command does: write each recording's results and the joint tables, and redo only what changed.

    Args:
        command: "analyze", "align", "transcribe", "assess" or "measure".
        inputs: Files and folders.
        output: The folder for the results.
        **options: The command's options, such as `model="light"`, `language="de"`, `tracks=11` or `audio=False`.
            `formats` and `figures` take lists, and `model` one or several names or files.

    Returns:
        A report with the counts `done` and `unchanged`, the paths `written`, and the lines `failures` and `notes`.
        A bad file is among the failures, and does not stop the rest.

    Example:
        >>> import palato
        >>> report = palato.run("transcribe", palato.SAMPLE, "out", model="light")
        >>> report.done, report.failures, report.written[2].name
        (1, [], 'sample.TextGrid')
    """
    kind = Given if command == "measure" else labelling_of(command)
    own = taken(options, kind)
    paths = {name: Path(own[name]) for name in own if name != "language" and own[name]}
    model, scheduler = options.pop("model", ()), options.pop("scheduler", None)
    if isinstance(model, Model):
        raise PalatoError("run takes a model by its name or file, which its workers load; save the model first")
    table, reading = TableOptions(**taken(options, TableOptions)), Reading(**taken(options, Reading))
    outputs = Outputs(table=table, **taken(options, Outputs))
    refuse_rest(options)
    return run_batch(
        as_list(inputs),
        Path(output),
        kind(**(own | paths)),
        is_measured=command == "measure",
        models=as_list(model),
        reading=reading,
        outputs=outputs,
        scheduler=scheduler,
    )
