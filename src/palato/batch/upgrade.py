"""Taking over an output folder of release 0.1.0, whose ledger knows each recording but not the inputs or options."""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from palato.analysis.options import TableOptions
from palato.analysis.stored import DESCRIPTION
from palato.analysis.tiers import Tiers
from palato.batch.inputs import Input, Source, remember_inputs
from palato.batch.labelling import AnyLabels, Given
from palato.batch.names import rows_of
from palato.corpus.discovery import Reading
from palato.errors import PalatoError
from palato.publishing.ledger import Claim, Ledger


def take_over(ledger: Ledger, kind: str) -> None:
    """Work out from the results what the folder did not keep. No result is changed."""
    claims = [claim for claim in ledger.claims(kind) if not claim.input]
    inputs: dict[Path, Input] = {}
    options = TableOptions()
    for claim in claims:
        given = _input_of(ledger, claim)
        inputs[given.place] = given
        own, model = _table_options(ledger, claim), _description(ledger, claim).get("model", "")
        options |= own
        ledger.enter(replace(claim, input=ledger.relative(given.place), made_with={"model": model, **asdict(own)}))
    if claims:
        remember_inputs(ledger, kind, sorted(inputs.values(), key=lambda each: not each.is_folder))
        ledger.remember(f"{kind} table options", asdict(options))


def _input_of(ledger: Ledger, claim: Claim) -> Input:
    """Results in a sub-folder show which folder was named. Otherwise the recording itself stands for the input."""
    source, folders = ledger.locate(claim.source), Path(claim.stem).parts[:-1]
    if folders and source.parent.parts[-len(folders) :] == folders:
        root = source.parents[len(folders)]
        # Results whose plain name was taken have the input's own name in front.
        if ledger.claim_of(claim.stem.partition("/")[2]):
            root = source.parents[len(folders) - 1]
        return Input(root, root, True, Reading(), Given())
    return Input(source, source, False, Reading(), Given())


def _description(ledger: Ledger, claim: Claim) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return json.loads((ledger.folder / (claim.stem + DESCRIPTION)).read_bytes())
    return {}


def _rows(ledger: Ledger, claim: Claim, table: str = "phones") -> list[dict[str, Any]]:
    with suppress(OSError, ValueError):
        header, *rows = map(json.loads, (ledger.folder / rows_of(table).name(claim.stem)).read_bytes().splitlines())
        return [dict(zip(header, row, strict=True)) for row in rows]
    return []


def _table_options(ledger: Ledger, claim: Claim) -> TableOptions:
    phones, tracks = _rows(ledger, claim), _rows(ledger, claim, "tracks")
    if not phones:
        return TableOptions()
    log_odds = any(name.endswith("_log_odds_mean") for name in phones[0])
    return TableOptions(log_odds=log_odds, tracks=len({row["position"] for row in tracks}))


def refuse_unknown_options(ledger: Ledger, source: Source, claim: Claim, labels: AnyLabels | None) -> None:
    """Rows that came from options such as --labels, which the folder did not keep, are not lost to a run on others."""
    if claim.cells or source.is_named or not claim.is_current:
        return
    speech = labels.speech if isinstance(labels, Tiers) else ()
    speakers = {one.speaker or source.entry.speaker for one in speech}
    phones = {phone.label for one in speech for phone in one.phones}
    if any(row["speaker"] not in speakers or row["phone"] not in phones for row in _rows(ledger, claim)):
        raise PalatoError(
            f"{ledger.folder}: holds rows of {source.home.place} from palato 0.1.0, which did not keep their options; "
            "run that input's command once more, and then this one"
        )
