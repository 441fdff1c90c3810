"""Every command and Python call on a small and a large input, and analysis beside Phonet.

    PALATO_DATA=../shared/data uv run python benchmarks/speed.py [phonet calls sizes]

For `phonet`, PHONET_PYTHON names the Python of an environment with phonet==0.3.7 and tensorflow==2.15.1.
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from agreed import DATA
from timing import PALATO, fair, run, timed

import palato

PHONET = """
import sys, time
from phonet import Phonet
phonet = Phonet(["all"])
for path in sys.argv[1:]:
    began = time.perf_counter()
    phonet.get_phon_wav(path, path + ".csv", False)
print(time.perf_counter() - began)
"""
MODELS = ("default", "light")


def speech(seconds):
    """Common Voice end to end, repeated as far as needed."""
    clips = [soundfile.read(path, dtype="int16")[0] for path in sorted(DATA.glob("commonvoice-*/*/*.flac"))]
    return np.resize(np.concatenate(clips), int(seconds * 16_000))


def sound(name, seconds):
    soundfile.write(name, speech(seconds), 16_000)
    return name


def command(*words, repeats=1):
    """The best seconds and the peak megabytes, each time into a new folder."""
    results = []
    for _ in range(repeats):
        shutil.rmtree("out", ignore_errors=True)
        results.append(run(*PALATO, *words)[:2])
    return min(results)


def phonet():
    short, long = sound("short.wav", 3), sound("long.wav", 600)
    peer = [os.environ["PHONET_PYTHON"], "-c", PHONET]
    run(*peer, short)
    process, computing = run(*peer, short)[0], float(run(*peer, short, long)[2].split()[-1])
    print(f"Phonet: {computing:.1f} s for 10 minutes once loaded; {process:.1f} s as a process on 3 s")
    for model in MODELS:
        palato.analyze(short, model=model)
        call = min(timed(lambda: palato.analyze(long, model=model))[0] for _ in range(2))  # noqa: B023
        whole, clip = (command("analyze", path, "--model", model, repeats=2)[0] for path in (long, short))
        print(
            f"{model}: 10 minutes {call:.2f} s in Python ({computing / call:.1f} times), {whole:.1f} s as a command; "
            f"3 s with its picture {clip:.2f} s ({process / clip:.1f} times)",
            flush=True,
        )


def calls():
    timit, dorsal, phrase = DATA / "timit", DATA / "epg/german-dorsal", DATA / "epg/english-phrase/coutts2.epg"
    for folder in sorted((DATA / "librispeech").iterdir())[:145]:
        shutil.copytree(folder, Path("half-hour", folder.name))
    header, mark, frames = phrase.read_bytes().partition(b"-----------------\n")
    Path("hour.epg").write_bytes(header + mark + frames * 1832)
    pairs = {
        "--help": (["--help"], None),
        "info": (["info", "default"], lambda: palato.load_model("default")),
        "analyze, timit with labels": (["analyze", timit], lambda: [palato.analyze(p) for p in timit.glob("*/*.wav")]),
        "measure, 2 s": (["measure", phrase], lambda: palato.measure(phrase).indices),
        "measure, 1 hour": (["measure", "hour.epg"], lambda: palato.measure("hour.epg").indices),
        "compare, one speaker": (["compare", "s", "sh", "--in", timit / "dr1-fvmh0"], None),
        "compare, timit": (["compare", "s", "sh", "--in", timit], None),
        "train, 8 s of EPG": (["train", dorsal, "--task", "epg", "-o", "out/m"], lambda: palato.train(dorsal, "epg")),
        "train, 30 minutes": (["train", "half-hour", "--task", "features", "-o", "out/m"], None),
        "evaluate, 2 s": (["evaluate", "default", phrase.parent], lambda: palato.evaluate("default", phrase.parent)),
        "evaluate, timit": (["evaluate", "default", timit], lambda: palato.evaluate("default", timit)),
        "tune, 300 frames": (
            ["tune", dorsal, "--task", "epg", "--every", 5],
            lambda: palato.tune(dorsal, "epg", every=5),
        ),
    }
    for name, (words, call) in pairs.items():
        seconds, megabytes = command(*words, repeats=3 if len(words) < 2 else 1)
        print(
            f"{name}: {seconds:.2f} s, {megabytes:.0f} MB" + (f"; Python {timed(call)[0]:.2f} s" if call else ""),
            flush=True,
        )
    stream, samples, lags = palato.Stream(48_000), np.repeat(speech(10), 3), []
    for start in range(0, len(samples), 768):
        began, frames = time.perf_counter(), stream.push(samples[start : start + 768])
        lags += [(start + 768) / 48_000 - t + time.perf_counter() - began for t in frames.times[-1:]]
    print(
        f"Stream: the newest frame is {1000 * np.median(lags):.0f} ms behind the voice, "
        f"at most {1000 * max(lags):.0f} ms"
    )


def sizes():
    long = sound("long.wav", 3 * 3600)
    for number, clip in enumerate(np.array_split(speech(3 * 3600), 10_000)):
        Path(f"clips/{number // 500}").mkdir(parents=True, exist_ok=True)
        soundfile.write(f"clips/{number // 500}/{number}.wav", clip, 16_000)
    for model in os.environ.get("MODELS", "light default").split():
        (one, peak), (many, _) = (command("analyze", path, "--model", model) for path in (long, "clips"))
        print(
            f"{model}: 3 hours in {one:.0f} s and {peak:.0f} MB; as 10,000 clips {many:.0f} s ({many / one:.1f} times)",
            flush=True,
        )


if __name__ == "__main__":
    fair()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in sys.argv[1:] or ("phonet", "calls", "sizes"):
            globals()[part]()
