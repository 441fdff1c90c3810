"""The one exception for input that palato cannot use."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike


class PalatoError(ValueError):
    """Bad input. The message is one line that names the file and the cause."""

    is_named = False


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
        if isinstance(error, PalatoError) and error.is_named:
            raise
        cause = error.strerror.lower() if isinstance(error, OSError) and error.strerror else error
        named = PalatoError(f"{source}: {cause}")
        named.is_named = True
        raise named from error


@contextmanager
def failure_of(source: str | PathLike[str]) -> Iterator[None]:
    """As `naming`, for one file of many: whatever goes wrong inside, foreseen or not, is that file's failure."""
    with naming(source):
        try:
            yield
        except (PalatoError, OSError):
            raise
        except MemoryError as error:
            raise PalatoError("out of memory; cut the recording into parts") from error
        except Exception as error:
            logging.getLogger("palato").debug("%s", source, exc_info=True)
            cause = str(error).partition("\n")[0]
            raise PalatoError(f"an unforeseen error ({type(error).__name__}: {cause}); please report it") from error
