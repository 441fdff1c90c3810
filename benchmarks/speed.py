"""Every command and Python call on a small and a large input, the page, live use, and analysis beside Phonet.

    PALATO_DATA=../shared/data uv run python benchmarks/speed.py [phonet commands training page live sizes]

Without names it runs all parts but `sizes`. For `phonet`, PHONET_PYTHON names the Python of an environment with
phonet==0.3.7 and tensorflow==2.15.1.
"""

import csv
import functools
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
from palato.timebase import RATE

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
TESTS = Path(__file__).resolve().parents[1] / "tests"
TIMIT, DORSAL, PHRASE = DATA / "timit", DATA / "epg/german-dorsal", DATA / "epg/english-phrase/coutts2.epg"
ENGLISH = {"language": "en-us"}


@functools.cache
def _clips():
    paths = sorted(DATA.glob("commonvoice-*/*/*.flac"))
    return np.concatenate([soundfile.read(path, dtype="int16")[0] for path in paths])


def speech(seconds):
    """Common Voice end to end, repeated as far as needed."""
    return np.resize(_clips(), int(seconds * RATE))


def sound(name, seconds):
    soundfile.write(name, speech(seconds), RATE)
    return name


def read_aloud(folder, count):
    """So many of speechocean's sentences, each beside its text."""
    with (DATA / "speechocean/metadata.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[:count]
    for row in rows:
        path = Path(folder, row["file"])
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(DATA / "speechocean" / row["file"], path)
        path.with_suffix(".txt").write_text(row["text"], encoding="utf-8")
    return Path(folder)


def command(*words, repeats=1):
    """The best seconds and the peak megabytes, each time into a new folder."""
    results = []
    for _ in range(repeats):
        shutil.rmtree("out", ignore_errors=True)
        results.append(run(*PALATO, *words)[:2])
    return min(results)


def both(name, words, call=None, repeats=1):
    """Print a row of the manual's table. A small job is repeated, as its first run compiles and loads."""
    seconds, megabytes = command(*words, repeats=repeats)
    python = f"{min(timed(call)[0] for _ in range(repeats)):.2f} s" if call else ""
    memory = f"{megabytes:.0f} MB" if megabytes else ""
    print(f"| {name} | {seconds:.2f} s | {memory} | {python} |", flush=True)


def phonet():
    short, long = sound("short.wav", 3), sound("long.wav", 600)
    peer = [os.environ["PHONET_PYTHON"], "-c", PHONET]
    computing, process = float(run(*peer, short, long)[2].split()[-1]), run(*peer, short)[0]
    print(f"Phonet: {computing:.1f} s for 10 minutes once loaded; {process:.1f} s as a process on 3 s")
    for model in MODELS:
        palato.analyze(short, model=model)
        call = min(timed(functools.partial(palato.analyze, long, model=model))[0] for _ in range(2))
        whole, clip = (command("analyze", path, "--model", model, repeats=2)[0] for path in (long, short))
        print(
            f"{model}: 10 minutes {call:.2f} s in Python ({computing / call:.1f} times), {whole:.1f} s as a command; "
            f"3 s with its picture {clip:.2f} s ({process / clip:.1f} times)",
            flush=True,
        )


def commands():
    header, mark, frames = PHRASE.read_bytes().partition(b"-----------------\n")
    Path("hour.epg").write_bytes(header + mark + frames * 1832)
    one, many, speaker = read_aloud("one", 1), read_aloud("many", 100), TIMIT / "dr1-fvmh0"
    both("--help", ["--help"], repeats=3)
    both("info", ["info", "default"], palato.info, 2)
    both("analyze, 5 s", ["analyze", palato.SAMPLE], lambda: palato.analyze(palato.SAMPLE), 2)
    both("analyze, 100 labelled files", ["analyze", TIMIT], lambda: palato.analyze(TIMIT))
    for name in ("align", "transcribe", "assess"):
        for size, folder, repeats in (("one sentence", one, 2), ("100 sentences", many, 1)):
            call = functools.partial(getattr(palato, name), folder, **ENGLISH)
            both(f"{name}, {size}", [name, folder, "--language", "en-us"], call, repeats)
    both("measure, 2 s", ["measure", PHRASE], lambda: palato.measure(PHRASE).indices, 2)
    both("measure, 1 hour", ["measure", "hour.epg"], lambda: palato.measure("hour.epg").indices)
    for size, folder in (("10 files", speaker), ("100 files", TIMIT)):
        call = functools.partial(palato.compare, "s", "sh", within=folder)
        both(f"compare, {size}", ["compare", "s", "sh", "--in", folder], call)


def training():
    for folder in sorted((DATA / "librispeech").iterdir())[:145]:
        shutil.copytree(folder, Path("half-hour", folder.name))
    both("train, 8 s of EPG", ["train", DORSAL, "--task", "epg", "-o", "out/m"], lambda: palato.train(DORSAL, "epg"), 2)
    both("train, 30 minutes", ["train", "half-hour", "--task", "features", "-o", "out/m"])
    for size, folder in (("2 s", PHRASE.parent), ("100 files", TIMIT)):
        both(
            f"evaluate, {size}", ["evaluate", "default", folder], functools.partial(palato.evaluate, "default", folder)
        )
    both(
        "tune, 300 frames", ["tune", DORSAL, "--task", "epg", "--every", 5], lambda: palato.tune(DORSAL, "epg", every=5)
    )


def page():
    """The server's side of the page, driven as the tests drive it."""
    sys.path.append(str(TESTS))
    from app.driving import DAY, Server, said, wav

    def show(name, work):
        seconds, result = timed(work)
        print(f"| {name} | {seconds:.2f} s |", flush=True)
        return result

    def judge_word(number):
        server.sayings(server.add_word(client, "selfish", said("selfish") * (1 - number / 100)))

    def open_sound(name, content):
        path = server.add_sound(client, name, content)
        assert server.analysed(path)["state"] == "ready"
        server.call("frames", path=path)

    with show("Start", lambda: Server("clinic", "--model", "default")) as server:
        client = server.call("add_client", name="Child", **ENGLISH)
        show("The first word's verdict", lambda: judge_word(0))
        for number in range(1, 49):
            judge_word(number)
        show("The 50th word's verdict", lambda: judge_word(49))
        show("Show a visit of 50 words", lambda: server.call("visit", client=client, date=DAY))
        show("Make its sheet", lambda: server.call("sheet", client=client, date=DAY))
        for length in (5, 600):
            show(f"Open and analyse {length} s", functools.partial(open_sound, f"{length}.wav", wav(speech(length))))


def live():
    rate, piece, seconds = 48_000, 960, 15
    samples = np.repeat(speech(seconds), rate // RATE)
    for model in MODELS:
        stream, lags, began = palato.Stream(rate, model), [], time.process_time()
        for stop in range(piece, len(samples) + 1, piece):
            computing, frames = timed(stream.push, samples[stop - piece : stop])
            lags += list(stop / rate + computing - frames.times)
        print(
            f"| `{model}` | {1000 * np.median(lags):.0f} ms | {1000 * max(lags):.0f} ms | "
            f"{(time.process_time() - began) / seconds:.0%} |",
            flush=True,
        )


def sizes():
    long = sound("long.wav", 3 * 3600)
    for number, clip in enumerate(np.array_split(speech(3 * 3600), 10_000)):
        Path(f"clips/{number // 500}").mkdir(parents=True, exist_ok=True)
        soundfile.write(f"clips/{number // 500}/{number}.wav", clip, RATE)
    for model in os.environ.get("MODELS", "light default").split():
        (one, peak), (many, _) = (command("analyze", path, "--model", model) for path in (long, "clips"))
        print(
            f"| `{model}` | {one:.0f} s | {peak:.0f} MB | {many:.0f} s |",
            flush=True,
        )


if __name__ == "__main__":
    fair()
    parts = {part.__name__: part for part in (phonet, commands, training, page, live, sizes)}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in sys.argv[1:] or [name for name in parts if name != "sizes"]:
            parts[name]()
