import os
import platform
import runpy
import subprocess
import sys

import numpy as np
import pytest
from conftest import COMMAND, FIXTURES, needs_program
from scipy.special import erf, expit, softmax

import palato
from palato.frontends import Encoder, hub, weights, whisper
from palato.frontends.spectra import windows


def relative_error(found, wanted):
    return np.linalg.norm(found - wanted) / np.linalg.norm(wanted - wanted.mean(axis=0))


@pytest.fixture(scope="module")
def tensors(encoder):
    return weights.checked_encoder(4, Encoder().checksum)


@pytest.fixture(scope="module")
def features(speech):
    return whisper.input_features(whisper.levelled(speech))


@pytest.fixture(scope="module")
def banded(tensors):
    """Two layers that hear five rows on each side, with no code of position."""
    rng = np.random.default_rng(0)
    biases = {f"layers.{k}.relative_bias": rng.normal(0, 2, (8, 11)).astype(np.float32) for k in range(2)}
    return {name: tensor for name, tensor in tensors.items() if "embed" not in name} | biases


def test_the_encoder_matches_transformers(tensors, speech):
    reference = np.load(FIXTURES / "whisper-reference.npz")
    centred_on_first_sample = windows(np.pad(speech[:32_000], (80, 0)), 400, 160)
    mel = whisper.log_mel(centred_on_first_sample)[:200]
    assert np.abs((np.maximum(mel, mel.max() - 8) + 4) / 4 - reference["features"])[2:].max() < 1e-3
    states = list(whisper.Whisper(tensors, 4).states(reference["features"]))
    for layer in (2, 4):
        assert relative_error(states[layer - 1][::7, ::5], reference[f"layer{layer}"]) < 0.06  # 8 bits give 0.04.


@pytest.mark.parametrize("layer", range(1, 7))
def test_version_1_models_keep_their_outputs(encoder, speech, layer):
    """Release 0.1.0 trained these on 18 of EmoDB's recordings, and ran them in floating point. They are frozen."""
    model = palato.load_model(FIXTURES / "encoder-v1" / f"layer{layer}.safetensors")
    frozen = np.load(FIXTURES / "encoder-v1" / "log-odds.npz")[f"layer{layer}"].astype(float)
    assert np.abs(expit(model.log_odds(speech)[::5]) - expit(frozen)).mean() < 0.01


@pytest.mark.parametrize("frames", [1, 7, 64, 151])
def test_a_banded_layer_follows_its_definition(banded, features, frames):
    x, found = whisper.Whisper(banded, 2).states(features[100 : 100 + frames])

    def linear(name, x):
        return x @ banded[f"layers.1.{name}.weight"].T + banded.get(f"layers.1.{name}.bias", 0)

    def norm(name, x):
        standard = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return standard * banded[f"layers.1.{name}.weight"] + banded[f"layers.1.{name}.bias"]

    q, k, v = (linear(f"self_attn.{p}_proj", norm("self_attn_layer_norm", x)).reshape(-1, 8, 64) for p in "qkv")
    offsets = np.arange(len(x)) - np.arange(len(x))[:, None]
    bias = np.where(np.abs(offsets) <= 5, banded["layers.1.relative_bias"][:, offsets.clip(-5, 5) + 5], -np.inf)
    shares = softmax(np.einsum("qhd,khd->hqk", q, k) / 8 + bias, axis=2)
    middle = x + linear("self_attn.out_proj", np.einsum("hqk,khd->qhd", shares, v).reshape(-1, 512))
    hidden = linear("fc1", norm("final_layer_norm", middle))
    wanted = middle + linear("fc2", hidden * (1 + erf(hidden / np.sqrt(2))) / 2)
    assert np.linalg.norm(found - wanted) < 0.03 * np.linalg.norm(wanted - x)


def test_a_frame_is_rounded_whatever_lies_beyond_its_reach(banded, features):
    network, louder = whisper.Whisper(banded, 2), features.copy()
    louder[300:] *= 30
    assert np.array_equal(list(network.states(features))[-1][:130], list(network.states(louder))[-1][:130])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="VNNI is x86's")
def test_a_processor_without_vnni_gets_the_same_results(tensors, features, tmp_path):
    """Valgrind's processor has AVX2 and no VNNI."""
    needs_program("valgrind")
    first = {name: tensor for name, tensor in tensors.items() if name.startswith(("conv", "layers.0"))}
    np.savez(tmp_path / "given.npz", features=features[100:140], **first)
    code = (
        "import numpy as np; from palato.frontends.whisper import Whisper; given = np.load('given.npz');"
        "np.save('found.npy', next(Whisper(given, 1).states(given['features'])))"
    )
    subprocess.run(["valgrind", "--tool=none", "-q", sys.executable, "-c", code], cwd=tmp_path, check=True)
    here = next(whisper.Whisper(first, 1).states(features[100:140]))
    assert relative_error(np.load(tmp_path / "found.npy"), here) < 0.01


@pytest.mark.skipif(sys.platform != "linux", reason="traces Linux's system calls")
def test_analysis_opens_no_connection_even_from_compiled_code(encoder, tmp_path):
    needs_program("strace")
    home, trace = tmp_path / "home", tmp_path / "trace"
    home.mkdir()
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))}
    variables |= {"HOME": str(home), "HF_HUB_CACHE": str(hub.snapshots().parents[1])}
    tracer = ["strace", "-f", "--seccomp-bpf", "-e", "trace=socket,connect,execve", "-o", trace]
    subprocess.run([*tracer, *COMMAND, "analyze", palato.SAMPLE, "-o", tmp_path / "out"], env=variables, check=True)
    calls = trace.read_text(encoding="utf-8")
    assert "execve" in calls
    assert "AF_INET" not in calls
    assert not [path for path in home.rglob("*") if "onnx" in path.name.lower() or "microsoft" in path.name.lower()]


def test_the_stored_graphs_are_the_scripts():
    for path, content in runpy.run_path(FIXTURES.parents[1] / "scripts" / "encoder_graphs.py")["graphs"]().items():
        assert path.read_bytes() == content
