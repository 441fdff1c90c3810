"""Self-contained HTML from the templates in `assets/`.

Every value is escaped unless it is one of palato's own assets.
"""

import functools
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

ASSETS = Path(__file__).parent / "assets"


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.globals["asset"] = lambda name: Markup((ASSETS / name).read_text(encoding="utf-8"))
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values).encode(errors="replace").decode()
