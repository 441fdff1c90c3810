"""The one exception for input that palato cannot use."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class PalatoError(ValueError):
    """Bad input. The message is one line that names the file and the cause."""


def describe(error: PalatoError | OSError) -> str:
    """The line to show a user."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror.lower()}" if error.filename else error.strerror
    return str(error)


@contextmanager
def naming(source: str | PathLike[str]) -> Iterator[None]:
    """Put `source` before the message of any error of input inside, unless one is named already."""
    try:
        yield
    except (PalatoError, OSError) as error:
        if getattr(error, "is_named", False):
            raise
        cause = error.strerror.lower() if isinstance(error, OSError) and error.strerror else error
        named = PalatoError(f"{source}: {cause}")
        named.__dict__["is_named"] = True
        raise named from error
