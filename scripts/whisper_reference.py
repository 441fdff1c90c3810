"""Store what the transformers implementation of Whisper gives for the bundled sample, for the tests to hold ours to.

It needs torch, transformers and soundfile, which palato does not: run it in an environment of its own.
"""

from pathlib import Path

import numpy as np
import soundfile
import torch
from transformers import WhisperFeatureExtractor, WhisperModel

ROOT, NAME = Path(__file__).parents[1], "openai/whisper-base"

samples = soundfile.read(ROOT / "src/palato/data/sample.flac", frames=32_000, dtype="float32")[0]
features = WhisperFeatureExtractor.from_pretrained(NAME)(
    samples, sampling_rate=16_000, return_tensors="pt"
).input_features[..., :200]
encoder = WhisperModel.from_pretrained(NAME).encoder.eval()
# The clip's own length in place of 30 s.
encoder.config.max_source_positions = 100
encoder.embed_positions = torch.nn.Embedding.from_pretrained(encoder.embed_positions.weight[:100])
with torch.no_grad():
    states = encoder(features, output_hidden_states=True).hidden_states
layers = {f"layer{number}": states[number][0, ::7, ::5].numpy() for number in (2, 4)}
np.savez_compressed(ROOT / "tests/data/whisper-reference.npz", features=features[0].T.numpy(), **layers)
