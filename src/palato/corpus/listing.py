"""One line that counts things and names them."""

from collections.abc import Sequence

_MOST_NAMED = 20


def counted(title: str, names: Sequence[object]) -> str:
    """Such as "Recordings without labels (2): a.wav, b.wav". Of very many, the first are named."""
    named = [str(name) for name in names[:_MOST_NAMED]]
    separator = "; " if any(", " in name for name in named) else ", "
    line = f"{title} ({len(names)}): {separator.join(named)}"
    return f"{line} and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else line
