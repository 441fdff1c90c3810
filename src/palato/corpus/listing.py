"""One line that counts things and names them."""

from collections.abc import Sequence

_MOST_NAMED = 20


def counted(title: str, names: Sequence[object]) -> str:
    """Such as "Recordings without labels (2): a.wav, b.wav". Of very many, the first are named."""
    line = f"{title} ({len(names)}): {', '.join(map(str, names[:_MOST_NAMED]))}"
    return f"{line} and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else line
