import logging
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, settings

from palato import SAMPLE
from palato.cli import main
from palato.corpus.augment import faster
from palato.formats import ssff
from palato.formats.epg import contacts_to_bytes
from palato.palate.layout import ROW

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

FIXTURES = Path(__file__).parent / "data"
LIGHT = ("--model", "light")
COMMAND = [sys.executable, "-m", "palato"]


def missing(what):
    """Skip a test for lack of data or a program. In CI nothing may be missing, so there it fails."""
    if os.environ.get("CI"):
        pytest.fail(what)
    pytest.skip(what)


def needs_program(name):
    if not shutil.which(name):
        missing(f"{name} is not installed")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("PALATO_DATA", "no data"))
    if not folder.is_dir():
        missing("PALATO_DATA names no folder")
    return folder.resolve()


@pytest.fixture(scope="session")
def speech():
    """The bundled sample: 5.3 s at 16 kHz."""
    return soundfile.read(SAMPLE, dtype="float32")[0]


@pytest.fixture(scope="session")
def encoder():
    """For tests of the `default` model, which downloads its weights once."""
    from palato import PalatoError, load_model

    try:
        load_model("default").prepare()
    except PalatoError as error:
        missing(str(error))


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run the command in this process and in `tmp_path`; gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("os.environ", os.environ.copy())

    for setting in ("handlers", "propagate"):  # The command changes these, and later tests must not see that.
        monkeypatch.setattr(logging.getLogger("palato"), setting, getattr(logging.getLogger("palato"), setting))

    def run(*words, status=0):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["palato", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        output = capsys.readouterr()
        assert (ended.value.code or 0) == status, output
        return output

    return run


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True, **options).stdout


def write_sound(path, samples, rate=16_000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def write_labels(path, intervals):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{start}\t{end}\t{label}\n" for start, end, label in intervals), encoding="utf-8")
    return path


def write_epg(path, contacts, rate=100, start=0.005):
    ssff.write_ssff(path, ssff.Tracks(rate, start, {"epg": contacts_to_bytes(contacts)}))
    return path


def made_up_utterance(seed, speed=1.0):
    """A hum, a hiss and a buzz in turn, with made-up labels and made-up contact at 200 Hz."""
    rng, time = np.random.default_rng(seed), np.arange(3200) / 16_000
    sounds = {
        "m": np.sin(2 * np.pi * 220 * time),
        "s": np.diff(rng.normal(size=3201)) / 3,
        "a": sum(np.sin(2 * np.pi * hertz * time) for hertz in (660, 770, 1210)) / 2,
        "sil": 0 * time,
    }
    labels = ["sil", *rng.permutation(["m", "s", "a"]), "sil"]
    samples = 0.3 * np.concatenate([sounds[label] for label in labels]) + rng.normal(0, 1e-3, 16_000)
    palates = {"m": ROW == 7, "s": ROW <= 1, "a": ROW < 0, "sil": ROW >= 0}
    contacts = np.array([palates[labels[min(int(k * speed / 40), 4)]] for k in range(int(200 / speed))])
    return (
        faster(samples, speed),
        [(0.2 * k / speed, 0.2 * (k + 1) / speed, label) for k, label in enumerate(labels)],
        contacts,
    )


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Four made-up speakers with three utterances each."""
    folder = tmp_path_factory.mktemp("corpus")
    for number in range(12):
        samples, labels, contacts = made_up_utterance(number, 0.97 + 0.02 * (number % 4))
        path = write_sound(folder / f"talker{number % 4}" / f"take{number}.wav", samples)
        write_labels(path.with_suffix(".tsv"), labels)
        write_epg(path.with_suffix(".epg"), contacts, 200, 0)
    return folder


@pytest.fixture
def no_pictures(monkeypatch):
    """For tests of tables: a picture takes far longer than the analysis of a short clip."""
    monkeypatch.setattr("palato.batch.options.MOST_WITH_PICTURES", 0)
