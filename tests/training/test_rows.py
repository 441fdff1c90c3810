import tempfile
from dataclasses import replace

import numpy as np
import pytest

import palato
from palato.corpus.loading import load_corpus
from palato.frontends import Cepstra
from palato.frontends.blocks import all_rows
from palato.training.examples import collect
from palato.training.rows import RowCache

RECIPE = palato.load_recipe("toutios2004")


@pytest.fixture
def encoded(monkeypatch):
    """A list with an item for each clip that the recipe's front end is given."""
    clips, rows = [], Cepstra.rows
    monkeypatch.setattr(Cepstra, "rows", lambda *arguments: clips.append(1) or rows(*arguments))
    return clips


def test_each_recording_is_encoded_once_and_nothing_is_left(corpus, encoded, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    palato.train(corpus, "features", RECIPE)
    assert len(encoded) == 12
    palato.evaluate(RECIPE, corpus, task="features", folds=3)
    assert len(encoded) == 24
    assert not list(tmp_path.iterdir())


def test_a_lasting_cache_serves_later_runs_and_mends_itself(corpus, encoded, tmp_path):
    recipe = replace(RECIPE, copies=1)
    first = palato.train(corpus, "features", recipe, cache=tmp_path).heads[0]
    encoded.clear()
    next(tmp_path.iterdir()).write_bytes(b"cut short")
    second = palato.train(corpus, "features", recipe, cache=tmp_path).heads[0]
    assert len(encoded) == 1
    assert np.array_equal(first.groups[0][0].weights, second.groups[0][0].weights)


def test_rows_are_right_with_other_settings_and_on_a_full_disk(speech, tmp_path):
    for front_end in (Cepstra(), Cepstra(window_ms=40)):
        for cache in (RowCache(tmp_path, spare_bytes=2**62), RowCache(tmp_path)):
            assert np.array_equal(cache.rows(replace(RECIPE, front_end=front_end), speech), all_rows(front_end, speech))
    assert len(list(tmp_path.iterdir())) == 2


def test_examples_lie_on_disk(corpus):
    rows = collect(load_corpus(corpus, "features"), RECIPE, ["features"]).rows
    while not isinstance(rows, np.memmap):
        rows = rows.base
        assert rows is not None
