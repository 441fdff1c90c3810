"""One line that counts things and names them."""

from collections.abc import Sequence

_MOST_NAMED = 20


def listed(names: Sequence[object], most: int = _MOST_NAMED) -> str:
    """Such as "a.wav, b.wav and 3 more"."""
    named = [str(name) for name in names[:most]]
    separator = "; " if any(", " in name for name in named) else ", "
    return separator.join(named) + (f" and {len(names) - most} more" if len(names) > most else "")


def number_of(count: int, noun: str) -> str:
    """Such as "1 recording" or "2 recordings"."""
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def counted(title: str, names: Sequence[object]) -> str:
    """Such as "Recordings without labels (2): a.wav, b.wav". Of very many, the first are named."""
    return f"{title} ({len(names)}): {listed(names)}"
