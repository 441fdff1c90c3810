import shutil
from pathlib import Path

import pytest
from conftest import write_sound

import palato
from palato.corpus.augment import faster

SENTENCE = palato.SAMPLE.with_suffix(".txt").read_text(encoding="utf-8")


@pytest.fixture
def transcribed(tmp_path, speech):
    for number, speed in enumerate((0.95, 1.0, 1.05, 1.1)):
        path = write_sound(tmp_path / f"corpus/talker{number}/take.wav", faster(speech, speed))
        path.with_suffix(".txt").write_text(SENTENCE, encoding="utf-8")
    return tmp_path / "corpus"


def test_transcripts_alone_train_a_model_that_says_so(cli, transcribed, speech):
    train = ("train", transcribed, "--task", "features", "--recipe", "toutios2004", "-o", "m")
    assert "--language" in cli(*train, status=1).err
    assert "self-aligned" in cli(*train, "--language", "en-us").out
    assert "self-aligned" in cli("info", "m").out
    own, light = (palato.analyze(speech, 16_000, model=model) for model in ("m", "light"))
    agrees = (own["vocalic"][::2] > 0.5) == (light["vocalic"] > 0.5)
    assert agrees[light.is_speech].mean() > 0.8


def test_scores_are_marked_and_a_wrong_transcript_is_named(cli, transcribed):
    (transcribed / "talker0/take.txt").write_text(
        "Pack my big box with five dozen jugs of cheap gin.", encoding="utf-8"
    )
    (transcribed / "metadata.csv").write_text("file,language\ntake,en\n", encoding="utf-8")
    output = cli("evaluate", "light", transcribed, status=1)
    assert "features (self-aligned)" in output.out
    assert "over 3 recordings" in output.out
    assert str(Path("talker0/take.wav")) in output.err


def test_pauses_are_silence_to_the_speech_task(transcribed):
    scores = palato.evaluate("light", transcribed, task="speech", language="en")["tasks"]["speech"]
    assert scores["f1_minus"] > 0.7


def test_a_stray_text_beside_a_labelled_corpus_is_not_aligned(corpus, transcribed):
    shutil.copytree(corpus / "talker0", transcribed / "labelled")
    scores = palato.evaluate("light", transcribed, task="features")["tasks"]["features"]
    assert (scores["recordings"], scores["self_aligned"]) == (3, 0)
