"""The palato command, but a take named "endless" is analysed again and again, however fast the computer is."""

import signal

from palato.app import clinic
from palato.app.listening import listen
from palato.cli import main


def listen_endlessly(take, model, report):
    while take.name == "endless":
        listen(take, model, report)
    return listen(take, model, report)


if __name__ == "__main__":
    clinic.listen = listen_endlessly
    if hasattr(signal, "SIGHUP"):  # As in a terminal, even if the tests run under nohup.
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
    main()
