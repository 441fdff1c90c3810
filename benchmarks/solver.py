"""MultiSVC against scikit-learn-intelex and LIBSVM, on the same cores in the same run.

    uv run --group benchmarks python benchmarks/solver.py WORKLOAD.npz [PART...]

The parts are paper, varied, grid, cubic, width, all, capped and scaling.
The workload's targets are made up, so this measures speed and agreement, never accuracy. Peers are too slow to run
whole. They run a spread of targets, and their time is scaled to all targets by the number of support vectors.
A virtual machine is slow to hand out memory for the first time, so the short fits run twice and both times are given.
"""

import logging
import sys
import threading
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from agreed import DATA
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC
from sklearnex.svm import SVC as IntelexSVC
from stand_in import made_up_contacts
from timing import fair, timed

from palato.corpus.loading import load_corpus
from palato.frontends import Cepstra
from palato.frontends.blocks import all_rows
from palato.machine import cores
from palato.model.recipe import load_recipe
from palato.svm import MultiSVC
from palato.svm.grid import correct_counts
from palato.svm.kernels import Kernel
from palato.training.examples import collect, sound_of

PAPER = {"C": 2**0.5, "gamma": 1.0}
PAPER_FRAMES = 39_253


def fitted(X, Y, **settings):
    """Seconds, the model, and the megabytes by which the process grew."""
    process, is_done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch():
        while not is_done.wait(0.05):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    seconds, model = timed(lambda: MultiSVC(**settings).fit(X, Y))
    is_done.set()
    return seconds, model, (max(sizes) - sizes[0]) / 2**20


def spread(model, count):
    """Targets at even quantiles of the number of support vectors, and the factor from their cost to all targets'."""
    sizes = np.count_nonzero(model.dual_coef_, axis=1)
    order = np.argsort(sizes)[np.count_nonzero(sizes == 0) :]
    chosen = order[((np.arange(count) + 0.5) * len(order) / count).astype(int)]
    return chosen, sizes.sum() / sizes[chosen].sum()


def peer(kind, X, Y, targets, cache_mb=8000, **settings):
    """Seconds and machines. intelex spreads one target over the cores; LIBSVM runs a target on each."""

    def one(target):
        known = ~np.isnan(Y[:, target].astype(float))
        rows = X if known.all() else X[known][:, known] if settings.get("kernel") == "precomputed" else X[known]
        return kind(cache_size=cache_mb / threads, **settings).fit(rows, Y[known, target])

    threads = cores() if kind is SVC else 1
    with ThreadPoolExecutor(threads) as pool:
        results = list((pool.map if kind is SVC else map)(lambda target: timed(one, target), targets))
    return sum(seconds for seconds, _ in results) / threads, [machine for _, machine in results]


def precomputed(X, Y, targets, scale, kernel="rbf", C=1.0, **settings):
    """LIBSVM on one kernel for all targets; intelex hands this case to LIBSVM."""
    building, gram = timed(lambda: np.asarray(pairwise_kernels(X.astype(float), metric=kernel, **settings)))
    seconds, machines = peer(SVC, gram, Y, targets, 2000, kernel="precomputed", C=C)
    return building + seconds * scale, machines


def difference(model, machines, targets, X):
    theirs = np.column_stack([machine.decision_function(X) for machine in machines])
    return np.abs(model.decision_function(X)[:, targets] - theirs).max()


def report(work, ours, note="", **peers):
    times = "".join(f", {name} {seconds:.1f} s" for name, seconds in peers.items())
    print(f"{work}: palato {ours:.2f} s{times} -> {min(peers.values()) / ours:.1f} times. {note}", flush=True)


def paper(data):
    X, Y, Xt = data["X"][::5][:PAPER_FRAMES], data["Y"][::5][:PAPER_FRAMES], data["Xt"]
    first = fitted(X, Y, **PAPER)[0]
    ours, model, grown = fitted(X, Y, **PAPER)
    small, tight, tight_grown = fitted(X, Y, memory_mb=1024, **PAPER)
    predicting, values = timed(lambda: model.decision_function(Xt))
    targets, scale = spread(model, 6)
    intelex, machines = peer(IntelexSVC, X, Y, targets, **PAPER)
    (few, few_scale), probe = spread(model, 2), Xt[::25]
    libsvm, references = peer(SVC, X, Y, few, **PAPER)
    libsvm_predicting, wanted = timed(lambda: np.array([each.decision_function(probe) for each in references]).T)
    errors = [np.abs(own.decision_function(probe)[:, few] - wanted).max() for own in (model, tight)]
    shared = precomputed(X, Y, few, few_scale, **PAPER)[0]
    report(
        "Fit 39,253",
        ours,
        f"{first:.2f} s on fresh memory; {grown:.0f} MB; within {errors[0]:.4f} of LIBSVM",
        intelex=intelex * scale,
        libsvm=libsvm * few_scale,
        precomputed=shared,
    )
    limited = peer(IntelexSVC, X, Y, targets[1::3], 1024, **PAPER)[0] * few_scale
    report(
        "The same in 1024 MB",
        small,
        f"{tight_grown:.0f} MB; within {errors[1]:.4f}",
        intelex=limited,
        libsvm=libsvm * few_scale,
    )
    theirs = timed(lambda: [machine.decision_function(Xt) for machine in machines])[0] * scale
    report("Predict 25,514", predicting, intelex=theirs, libsvm=libsvm_predicting * 25 * few_scale / cores())
    square = np.ones((3072, 3072), np.float32)
    flops = 2 * 3072**3 / min(timed(lambda: square @ square)[0] for _ in range(5))
    large = np.ones((16384, 16384), np.float32)
    bandwidth = large.nbytes / min(timed(lambda: large[0] @ large)[0] for _ in range(3))
    streamed = 2 * model.n_iter_.sum() * len(X) * 2 / bandwidth
    print(
        f"Limits: {flops / 1e9:.0f} GFLOP/s and {bandwidth / 1e9:.0f} GB/s. The fit's two half kernels need "
        f"{2 * len(X) ** 2 * X.shape[1] / flops:.1f} s and its rows {streamed:.1f} s; prediction needs "
        f"{2 * len(Xt) * len(model.support_) * (X.shape[1] + values.shape[1]) / flops:.2f} s."
    )


def from_corpus(name, frames):
    """The paper's inputs, scaled to [0, 1], and made-up contacts, for a corpus's frames, at most five apart."""
    rng, recordings = np.random.default_rng(0), load_corpus(DATA / name, "typical-palate").recordings
    rows, contacts = [], []
    for number in rng.permutation(len(recordings)):
        own = all_rows(Cepstra(), sound_of(recordings[number]))
        rows.append(own)
        contacts.append(made_up_contacts(recordings[number], len(own), rng))
        if sum(map(len, rows)) >= 5 * frames:
            break
    chosen = np.linspace(0, sum(map(len, rows)) - 1, frames).astype(int)
    X, Y = np.vstack(rows)[chosen], np.vstack(contacts)[chosen]
    return (X - X.min(axis=0)) / np.ptp(X, axis=0), Y


def varied(data, frames=PAPER_FRAMES):
    """The paper's size on other speakers and settings."""
    logging.getLogger("palato").setLevel(logging.ERROR)  # Unknown labels do not matter to made-up targets.
    russian = data["X"][2::5][:frames], data["Y"][2::5][:frames]
    cases = {
        "One Russian speaker": (*russian, {"C": 0.5, "gamma": 2.0}),
        "251 English speakers": (*from_corpus("librispeech", frames), PAPER),
        "8 German actors": (*from_corpus("emodb", frames), {"C": 4.0, "gamma": 0.5}),
        "84 Germans at home": (*from_corpus("commonvoice-de", frames), {"C": 1.0, "gamma": 4.0}),
    }
    np.ones(2 * frames**2, np.uint8)  # So that the first fit does not pay for fresh memory.
    ratios = []
    for name, (X, Y, settings) in cases.items():
        ours, model, _ = fitted(X, Y, **settings)
        targets, scale = spread(model, 3)
        seconds, machines = peer(IntelexSVC, X, Y, targets, **settings)
        error = difference(model, machines, targets, X[::100])
        report(f"{name}, {len(X)} frames, {settings}", ours, f"Within {error:.4f}", intelex=seconds * scale)
        ratios.append(seconds * scale / ours)
    print(f"{min(ratios):.0f} to {max(ratios):.0f} times intelex", flush=True)


def everything(data):
    X, Y = data["X"], data["Y"]
    ours, model, grown = fitted(X, Y, memory_mb=7600, **PAPER)
    accuracy = model.score(data["Xt"], data["Yt"])
    print(f"palato {ours:.0f} s, {grown:.0f} MB; {accuracy:.4f} of made-up targets right", flush=True)
    targets, scale = spread(model, 3)
    seconds, machines = peer(IntelexSVC, X, Y, targets, 7600, **PAPER)
    error = difference(model, machines, targets, data["Xt"][::25])
    report("Fit 196,266", ours, f"Three targets took {seconds:.0f} s; within {error:.4f}", intelex=seconds * scale)


def capped(data):
    X, Y = data["X"], data["Y"]
    for copies, support in ((1, 512), (1, 2048), (10, 512)):
        rows = np.tile(X, (copies, 1))
        rows[len(X) :] += 0.01 * np.random.default_rng(0).standard_normal(rows[len(X) :].shape, np.float32)
        seconds, model, grown = fitted(rows, np.tile(Y, (copies, 1)), max_support=support, **PAPER)
        accuracy = model.score(data["Xt"], data["Yt"])
        print(
            f"Capped at {support}, {len(rows)} frames: {seconds:.0f} s, {grown:.0f} MB, {accuracy:.4f} right",
            flush=True,
        )


def tried(machine, X, y, held_out):
    return machine.fit(X, y).predict(held_out)


def grid(data):
    X, Y = data["X"][::50][:3924], data["Y"][::50][:3924].astype(float)
    held = [np.random.default_rng(0).permutation(len(X)) % 4 == fold for fold in range(4)]
    Cs, gammas = 2.0 ** np.arange(-5, 16, 2), 2.0 ** np.arange(-15, 4, 2)
    ours, counts = timed(lambda: [correct_counts(Kernel(gamma=gamma), X, Y, held, Cs) for gamma in gammas])
    print(f"palato {ours:.0f} s", flush=True)
    rows, labels = X[~held[0]].astype(float), Y[~held[0]]
    usable = np.flatnonzero(labels.std(axis=0) > 0)
    order, seconds = usable[np.argsort(labels.std(axis=0)[usable])], {"intelex": 0.0, "precomputed": 0.0}
    # Every pair once, on one fold, with the targets taken in turn so that rare and common ones meet all pairs.
    for g, gamma in enumerate(gammas):
        gram, across = (pairwise_kernels(each, rows, "rbf", gamma=gamma) for each in (rows, X[held[0]]))
        for c, C in enumerate(Cs):
            y = labels[:, order[(23 * (g * len(Cs) + c)) % len(order)]]
            machine = IntelexSVC(C=C, gamma=gamma, cache_size=2000)
            seconds["intelex"] += timed(tried, machine, rows, y, X[held[0]])[0]
            seconds["precomputed"] += timed(tried, SVC(C=C, kernel="precomputed"), gram, y, across)[0] / cores()
    best = np.max(np.mean(counts, axis=2)) / len(X)
    report(
        "The coarse grid",
        ours,
        f"Best accuracy {best:.4f}",
        **{name: own * 4 * len(order) for name, own in seconds.items()},
    )


def cubic(_):
    corpus = load_corpus(DATA / "librispeech", "features")
    examples = collect(corpus.only(corpus.recordings[::4]), load_recipe("macek2006"), ["features"])
    X, Y = examples.rows[::3][:20_000], examples.targets["features"][::3][:20_000].copy()
    Y[:, -1] = Y[:, 17] * Y[:, 4]  # These labels give no vot, so "voiced continuant" makes the 19th target.
    X, settings = (
        (X - X.mean(axis=0)) / X.std(axis=0),
        {"kernel": "poly", "degree": 3, "gamma": 1 / 55, "coef0": 1.0, "C": 0.3},
    )
    first = fitted(X, Y, **settings)[0]
    ours, model, _ = fitted(X, Y, **settings)
    targets, scale = spread(model, 4)
    libsvm, machines = peer(SVC, X, Y, targets, **settings)
    error = difference(model, machines, targets, X[::40])
    peers = {"intelex": peer(IntelexSVC, X, Y, targets, **settings)[0] * scale, "libsvm": libsvm * scale}
    report(
        f"Cubic, {len(X)} frames",
        ours,
        f"{first:.2f} s on fresh memory; within {error:.4f} of LIBSVM",
        precomputed=precomputed(X, Y, targets, scale, **settings)[0],
        **peers,
    )


def width(data):
    """Problems that the solver was not tuned on."""
    rng = np.random.default_rng(1)

    def made(n, d, targets=1, noise=0.3, share=0.5):
        X = rng.normal(size=(n, 8)) @ rng.normal(size=(8, d)) / 3 + 0.3 * rng.normal(size=(n, d))
        z = np.sin(X @ rng.normal(size=(d, targets)) / d**0.5) + noise * rng.normal(size=(n, targets))
        return X, (z > np.quantile(z, 1 - share, axis=0)).astype(float)

    X, Y = made(4000, 30)
    cases = {
        "200 x 10": (*made(200, 10), {}),
        "200 x 10, 62 targets": (*made(200, 10, 62), {}),
        "1,000 x 40": (*made(1000, 40), {}),
        "3,000 x 768, 4 targets": (*made(3000, 768, 4), {}),
        "15,000 x 20": (*made(15_000, 20), {}),
        "200,000 x 10, separable": (*(lambda X, Y: (X + 6 * Y, Y))(*made(200_000, 10)), {}),
        **{kernel: (X, Y, {"kernel": kernel}) for kernel in ("linear", "poly")},
        "sigmoid": (X, Y, {"kernel": "sigmoid", "gamma": 0.005, "coef0": -0.5}),
        **{f"C = 2^{power}": (X, Y, {"C": 2.0**power}) for power in (-5, 15)},
        "duplicate rows": (np.tile(X[:1000], (4, 1)), Y, {}),
        "unscaled": (X * np.logspace(-2, 3, 30) + 5000, Y, {}),
        "1 in 1,000": (*made(20_000, 30, share=0.001), {}),
        "speech, one target": (data["X"][::20], data["Y"][::20, :1].astype(float), PAPER),
    }
    for name, (X, Y, settings) in cases.items():
        repeats, targets = range(3 if len(X) < 5000 else 1), range(Y.shape[1])
        ours, model = min((timed(lambda: MultiSVC(**settings).fit(X, Y)) for _ in repeats), key=lambda pair: pair[0])  # noqa: B023
        libsvm, machines = min((peer(SVC, X, Y, targets, 2000, **settings) for _ in repeats), key=lambda pair: pair[0])
        libsvm *= cores() / min(cores(), len(targets))
        intelex = min(peer(IntelexSVC, X, Y, targets, 2000, **settings)[0] for _ in repeats)
        error = difference(model, machines, targets, X[:500])
        print(
            f"{name}: {ours:.4f} s; {libsvm / ours:.1f} times LIBSVM, {intelex / ours:.1f} times intelex; "
            f"within {error:.4f}",
            flush=True,
        )


def cost(X, Y, **settings):
    """Seconds and megabytes. A small fit reuses freed memory, so its allocations are counted in a second run."""
    seconds = fitted(X, Y, **settings)[0]
    tracemalloc.start()
    MultiSVC(**settings).fit(X, Y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 2**20


def scaling(data):
    from matplotlib.figure import Figure

    counts, figure = [2500, 5000, 10_000, 20_000, 40_000], Figure((8, 3), layout="constrained")
    panels = figure.subplots(1, 2)
    styles = {"exact": {}, "exact, memory_mb=1024": {"memory_mb": 1024}, "capped at 1,024": {"max_support": 1024}}
    for (name, settings), marker in zip(styles.items(), "os^", strict=True):
        picks = (np.linspace(0, len(data["X"]) - 1, count).astype(int) for count in counts)
        results = [cost(data["X"][pick], data["Y"][pick], **PAPER, **settings) for pick in picks]
        print(name, np.round(results, 1).tolist(), flush=True)
        for axes, values in zip(panels, zip(*results, strict=True), strict=True):
            axes.loglog(counts, values, marker=marker, label=name)
    for axes, label in zip(panels, ("seconds, 62 targets", "peak memory (MB)"), strict=True):
        axes.set(xlabel="frames", ylabel=label)
        axes.set_xticks(counts, map("{:,}".format, counts))
        axes.set_xticks([], minor=True)
    panels[0].legend(frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs" / "scaling.png", dpi=100)


if __name__ == "__main__":
    fair()
    warnings.filterwarnings("ignore", module="daal4py|sklearnex|onedal")
    workload = dict(np.load(sys.argv[1]))
    for frames in (300, 3000, 7000):  # Compiled code is loaded once, for every side.
        MultiSVC().fit(workload["X"][:frames], workload["Y"][:frames, :8])
    MultiSVC(max_support=64).fit(workload["X"][:3000], workload["Y"][:3000])
    MultiSVC(memory_mb=40).fit(workload["X"][:7000], workload["Y"][:7000, :8])
    IntelexSVC().fit(workload["X"][:3000], workload["Y"][:3000, 0])
    parts = {
        "all": everything,
        **{part.__name__: part for part in (paper, varied, grid, cubic, width, capped, scaling)},
    }
    for name in sys.argv[2:] or parts:
        parts[name](workload)
