"""Self-contained HTML from the templates in `assets/`.

Every value is escaped unless it is one of palato's own assets.
"""

import functools
import math
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

ASSETS = Path(__file__).parent / "assets"


def decimal(value: float, places: int = 2, *, signed: bool = False) -> str:
    """A number with a true minus sign, and empty for NaN. One that rounds to zero has no sign."""
    if math.isnan(value):
        return ""
    rounded = round(value, places)
    digits = f"{abs(rounded):.{places}f}"
    if rounded < 0:
        return f"−{digits}"
    return f"+{digits}" if signed and rounded > 0 else digits


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.globals["asset"] = lambda name: Markup((ASSETS / name).read_text(encoding="utf-8"))
    environment.filters["decimal"] = decimal
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values).encode(errors="replace").decode()
