"""Sound to one row of numbers per frame."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from palato.errors import PalatoError
from palato.frontends.base import FrontEnd
from palato.frontends.cepstra import Cepstra
from palato.frontends.encoder import Encoder
from palato.frontends.filterbank import Filterbank
from palato.frontends.learned import Adapted, Spectral
from palato.frontends.praat import PraatDescriptors

FRONT_ENDS: dict[str, type[FrontEnd]] = {
    kind.name: kind for kind in (Encoder, Adapted, Filterbank, Spectral, Cepstra, PraatDescriptors)
}


def front_end_kind(name: Any) -> type[FrontEnd]:
    if not isinstance(name, str) or name.lower() not in FRONT_ENDS:
        raise PalatoError(f"no front end is named {name!r}; choose from {', '.join(FRONT_ENDS)}")
    return FRONT_ENDS[name.lower()]


def settings_of(front_end: FrontEnd) -> Mapping[str, Any]:
    return {"name": front_end.name, **dataclasses.asdict(front_end)}
