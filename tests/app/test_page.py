"""The self-contained page that `--format html` writes."""

from pathlib import Path

import numpy as np
import pytest
import soxr
from app.driving import is_in_view, photograph, printed, run, shows, text_of, until
from conftest import LIGHT, write_epg, write_labels, write_sound
from playwright.sync_api import expect

from palato.formats.labels import Interval, Tier
from palato.formats.labels.textgrid import write_textgrid


def player(page, expression):
    return run(page, f"const {{ player }} = await import('standalone.js'); return {expression}")


def open_page(page, name):
    page.goto(Path("out", name).resolve().as_uri())
    until(lambda: text_of(page, "#clock"))


@pytest.mark.parametrize("audio", ["--audio", "--no-audio"])
def test_the_page_plays_and_takes_keys(cli, page, speech, audio):
    write_sound(Path("a.wav"), soxr.resample(speech, 16_000, 44_100), 44_100)
    phones = [(3 + k / 10, 3.1 + k / 10, label) for k, label in enumerate("ɛlɪʃʃ")]
    write_labels(Path("a.tsv"), [(2.78, 2.98, "</script>"), *phones])
    cli("analyze", "a.wav", *LIGHT, "--format", "html", audio)
    open_page(page, "a.html")
    expect(page.locator(".holds")).to_contain_text("holds the recording" if audio == "--audio" else "holds no sound")
    assert player(page, "player.recording.sound?.rate") == (44_100 if audio == "--audio" else None)
    page.locator("#scrub").fill("2.885")
    expect(page.locator("#now")).to_have_text("</script>")
    for key in ("ArrowRight", "+", "s"):
        page.keyboard.press(key)
    span = "player.timeline.view.end - player.timeline.view.start"
    assert player(page, f"[player.time, {span}]") == pytest.approx([2.895, 2.65])
    expect(page.locator("#speed")).to_have_value("0.5")
    assert is_in_view(page, "#timeline") and is_in_view(page, "#palate")
    photograph(page, f"page{audio}")
    player(page, "player.selectFrom(3.45, 3)")
    page.keyboard.press(" ")
    until(lambda: player(page, "player.time") == 3.45)
    expect(page.locator("#play")).to_have_text("Play")


def test_each_speakers_words_have_a_row_and_silence_is_a_word(cli, page, speech):
    write_sound(Path("a.wav"), speech)
    words = [Interval(1, 2, "silence"), Interval(2, 3, "pause"), Interval(3, 4, "breath"), Interval(4, 5, "<sil>")]
    tiers = [
        Tier("Ann - words", words),
        Tier("Ann - phones", [Interval(1, 2, "s"), Interval(2, 3, "sil")]),
        Tier("Bo - words", [Interval(1.5, 2.5, "yes")]),
        Tier("Bo - phones", [Interval(1.5, 2.5, "j")]),
    ]
    write_textgrid(Path("a.TextGrid"), tiers, 0, 5.3)
    cli("analyze", "a.wav", *LIGHT, "--format", "html")
    open_page(page, "a.html")
    shown = player(page, "player.recording.frames.data.tiers")
    assert {tier["name"]: [label for _, _, label in tier["intervals"]] for tier in shown} == {
        "Ann: words": ["silence", "pause", "breath"],
        "Ann: phones": ["s"],
        "Bo: words": ["yes"],
        "Bo: phones": ["j"],
    }
    under = "[...Array(300).keys()].map((y) => player.timeline.intervalAt(player.timeline.x(1.7), y)?.[2])"
    assert list(dict.fromkeys(filter(None, player(page, under)))) == ["silence", "s", "yes", "j"]
    photograph(page, "page-speakers")


@pytest.mark.parametrize(("command", "called"), [("align", "aligned"), ("transcribe", "recognised")])
def test_labels_that_palato_placed_are_called_so(cli, page, speech, command, called):
    write_sound(Path("a.wav"), speech[44_000:59_000])
    Path("a.txt").write_text("selfish", encoding="utf-8")
    cli(command, "a.wav", *LIGHT, "--language", "en-us", "--format", "html")
    open_page(page, "a.html")
    assert player(page, "player.recording.frames.data.tiers.at(-1).name") == f"phones ({called})"
    expect(page.locator("#key")).to_contain_text(called.capitalize())


def test_a_measured_page_speaks_of_no_model(cli, page):
    write_epg(Path("a.epg"), np.random.default_rng(0).random((50, 62)) > 0.5)
    cli("measure", "a.epg", "--format", "html")
    open_page(page, "a.html")
    text = page.locator("main").inner_text().lower()
    assert "measured palate" in text and "model" not in text and "estimated" not in text
    photograph(page, "page-measured")


def test_a_printed_page_has_its_name_on_one_sheet(cli, either, speech):
    write_sound(Path("visit three.wav"), speech[44_000:59_000])
    cli("analyze", "visit three.wav", *LIGHT, "--format", "html")
    open_page(either, "visit three.html")
    assert shows(either, "#timeline")
    (paper,) = printed(either)
    assert "visit three" in paper and "Estimated typical palate" in paper and "Zoom" not in paper
