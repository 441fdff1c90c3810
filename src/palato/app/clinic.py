"""What a running page shares: the folder, the model, and the analyses that are under way."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field

from palato.app import metadata
from palato.app.folder import Folder, Take
from palato.app.listening import NeedsChannel, listen, version_of, warm_up
from palato.app.recording import Recorder
from palato.app.records import read_record
from palato.app.worker import Job, Worker
from palato.errors import PalatoError
from palato.formats.audio import open_audio
from palato.model.model import Model

RECORDING, WORKING, READY, FAILED, NEEDS_CHANNEL = "recording", "working", "ready", "failed", "needs channel"


@dataclass(frozen=True)
class Standing:
    """How far a take's analysis has come. The fields from `version` on hold once it is ready."""

    state: str
    progress: float = 0.0
    error: str = ""
    channels: int = 1
    version: str = ""
    channel: int = 0
    rate: int = 0
    notes: list[str] = field(default_factory=list)

    @property
    def is_under_way(self) -> bool:
        return self.state in (RECORDING, WORKING)


class Clinic:
    """Whatever reads or changes the folder holds `lock`, so that two tabs take turns."""

    def __init__(self, folder: Folder, model: Model) -> None:
        self.folder, self.model = folder, model
        self.lock = threading.RLock()
        self.recorder = Recorder(folder)
        self.worker = Worker()
        self._versions: dict[Take, str] = {}

    def standing(self, take: Take, *, is_urgent: bool = True) -> Standing:
        """Asking for it starts the analysis, if there is none of the take as it now is."""
        if self.recorder.is_growing(take):
            return Standing(RECORDING)
        version = version_of(take, self.model)
        result = read_record(take.hidden / "result.json")
        if result.get("version") == version:
            del result["rows"]
            return Standing(READY, **result)
        job = self.job_for(take, is_urgent=is_urgent)
        if isinstance(job.error, NeedsChannel):
            return Standing(NEEDS_CHANNEL, error=job.failure, channels=open_audio(take.sound).channels)
        if job.failure:
            return Standing(FAILED, error=job.failure.removeprefix(f"{take.sound}: "))
        return Standing(WORKING, job.progress)

    def job_for(self, take: Take, *, is_urgent: bool = True) -> Job:
        """The job that analyses the take as it now is. One for how it was before is ended."""
        version = version_of(take, self.model)
        if self._versions.get(take) != version:
            self.forget(take)
            self._versions[take] = version

        def analyse(job: Job) -> None:
            listened = listen(take, self.model, job.report)
            with self.lock:
                job.report(1)
                if take.sound.is_file() and version_of(take, self.model) == version:
                    listened.keep(take, version)
                self.forget(take)

        return self.worker.job(take, analyse, is_urgent=is_urgent)

    def forget(self, *takes: Take) -> None:
        """End each take's analysis, or forget that it failed."""
        for take in takes:
            self.worker.forget(take)
            self._versions.pop(take, None)

    def renew(self) -> None:
        """In the background, get ready for the first word, then redo whatever another model or release analysed."""
        self.worker.job("warming up", lambda _: warm_up(self.model), is_urgent=True)
        threading.Thread(target=self._renew, daemon=True).start()

    def _renew(self) -> None:
        for client in self.folder.clients():
            with self.lock, suppress(PalatoError, OSError):  # The page tells of these when the client is chosen.
                takes = client.takes()
                metadata.enter_if_possible([take for take in takes if take.notes().source])
                for take in takes:
                    if (take.hidden / "result.json").is_file():
                        self.standing(take, is_urgent=False)
