from dataclasses import replace

import numpy as np
import pytest
from conftest import missing
from matplotlib.text import Text
from PIL import Image

import palato
from palato.analysis.tiers import ALIGNED, GIVEN, IPA, RECOGNISED, Tiers
from palato.formats.labels import Interval, Speech
from palato.views import drawing, figures, fonts
from palato.views.scene import Scene


@pytest.fixture(scope="module")
def analysis(speech):
    return palato.analyze(speech[:32_000], 16_000, model="light")


def scene_of(analysis, *speech, source=GIVEN):
    return Scene("take", replace(analysis, tiers=Tiers(speech, source, IPA)), 0, 2, None)


def in_a_row(labels):
    return [Interval(0.4 * k, 0.4 * k + 0.4, label) for k, label in enumerate(labels.split())]


def texts(figure):
    return {text.get_text(): text for text in figure.findobj(Text)}


def test_silence_is_a_word_and_no_phone(analysis):
    scene = scene_of(analysis, Speech("", in_a_row("a sil pause"), in_a_row("silence Pause breath <eps> sp")))
    assert [[each.label for each in tier.intervals] for tier in scene.tiers] == [["silence", "Pause", "breath"], ["a"]]
    assert {"silence", "Pause", "breath"} <= texts(figures.overview(scene)).keys()


def test_each_speaker_has_lanes_and_palates_of_their_own(analysis):
    scene = scene_of(analysis, Speech("Ana", in_a_row("s s a"), []), Speech("Ben", in_a_row("m m a"), []))
    drawn = texts(figures.overview(scene))
    assert drawn["s"].axes is not drawn["m"].axes
    assert {"Ana\nphones", "Ben\nphones"} <= drawn.keys()
    assert {"Ana\na  (1)", "Ben\na  (1)"} <= texts(figures.phones(scene)).keys()


@pytest.mark.parametrize("figure", [figures.overview, figures.rows, figures.phones])
def test_palatos_labels_are_called_aligned_or_recognised(analysis, figure):
    for source in (GIVEN, ALIGNED, RECOGNISED):
        words = " ".join(texts(figure(scene_of(analysis, Speech("", in_a_row("s a"), []), source=source))))
        assert ("aligned" in words, "recognised" in words) == (source == ALIGNED, source == RECOGNISED)


@pytest.mark.parametrize("word", ["你好", "नमस्ते", "สวัสดี", "ᶑa"])
def test_installed_fonts_draw_other_scripts(analysis, tmp_path, word, recwarn):
    if fonts._families_for(frozenset(word))[1]:
        missing(f"no installed font has {word}")
    with drawing.styled():
        figure = figures.rows(scene_of(analysis, Speech("", [], in_a_row(word))))
    drawing.save(figure, tmp_path / "a.png", "png")
    assert len(texts(figure)[word].get_fontfamily()) == 2
    assert [str(warning.message) for warning in recwarn if "Glyph" in str(warning.message)] == []


def test_a_letter_that_no_font_has_is_named(analysis, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    scene = scene_of(analysis, Speech("", in_a_row("a 龘"), []))
    figures.write_figure(tmp_path / "a.svg", "svg", "overview", scene)
    assert "No installed font has the letters U+9F98" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert "U+9F98" in caplog.text
    figures.write_figure(tmp_path / "a.gif", "gif", "", replace(scene, end=0.5))
    assert np.asarray(Image.open(tmp_path / "a.gif").convert("L")).std() > 10
