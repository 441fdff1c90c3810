"""The phonetician's view: keys, tokens, comparisons, transcripts, and what stays in view."""

import numpy as np
import pytest
from app.driving import (
    DAY,
    WORDS,
    S,
    drag,
    enter_tracks,
    is_in_view,
    photograph,
    player,
    printed,
    run,
    said,
    settle,
    touched,
    until,
    wav,
)
from playwright.sync_api import expect

TRANSCRIPT = "unless to be rather cold hearted and rather selfish is to be ill disposed"


@pytest.fixture
def tracks(page, server, sample):
    enter_tracks(page, server, sample)
    return page


def add_tokens(server, path, *names):
    for number, name in enumerate(names):
        server.call("add_token", path=path, start=S[0] + number / 100, end=S[1], name=name)


def test_space_plays_whatever_button_was_pressed_last(tracks, server, client):
    choosers = []
    tracks.on("filechooser", lambda chooser: choosers.append(chooser))
    drag(tracks, 1, 5)
    for button in ("#open", "#zoom-in", "#mark"):
        for press in (tracks.click, lambda selector: tracks.press(selector, "Enter")):
            press(button)
            span = player(tracks, "player.timeline.view.end - player.timeline.view.start")
            for label in ("Pause", "Play"):
                tracks.keyboard.press(" ")
                expect(tracks.locator("#play")).to_have_text(label)
            assert player(tracks, "player.timeline.view.end - player.timeline.view.start") == pytest.approx(span)
    expect(tracks.locator(".token")).to_have_count(1)
    assert len(choosers) == 2


def test_arrows_move_the_cursor_after_a_speed_was_chosen(tracks):
    tracks.focus("#speed")
    tracks.keyboard.press("ArrowDown")
    for _ in range(3):
        tracks.keyboard.press("ArrowRight")
    expect(tracks.locator("#speed")).to_have_value("0.5")
    assert player(tracks, "[player.time, player.speed]") == pytest.approx([0.035, 0.5])


def test_shift_and_an_arrow_select_from_the_cursor(tracks):
    drag(tracks, 0.5, 1)
    tracks.keyboard.press("Shift+ArrowRight")
    assert player(tracks, "player.selection") == pytest.approx({"start": 0.5, "end": 1.01}, abs=0.015)
    tracks.locator("#scrub").fill("4.005")
    tracks.keyboard.press("Shift+ArrowRight")
    assert player(tracks, "player.selection") == pytest.approx({"start": 4.005, "end": 4.015})


def test_typing_after_a_drag_names_the_selection(tracks):
    drag(tracks, *S)
    tracks.keyboard.type("sss 1\n")
    expect(tracks.locator(".token b")).to_have_text("sss 1")
    expect(tracks.locator("#speed")).to_have_value("1")


def test_a_double_click_deletes_one_token_and_that_can_be_undone(page, server, sample, client):
    add_tokens(server, sample, "a", "b", "c")
    enter_tracks(page, server, sample)
    page.locator(".token").first.get_by_role("button", name="Delete").hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator(".token b")).to_have_text(["b", "c"])
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".token b")).to_have_text(["b", "c", "a"])


def test_tokens_and_recordings_are_renamed_and_dated(page, server, sample, client):
    server.add_sound(client, "other.wav", wav(said("cold")), "2026-01-05")
    add_tokens(server, sample, "s")
    enter_tracks(page, server, sample)
    page.get_by_role("button", name="Rename").click()
    page.keyboard.type("<b>ʃ</b>\n")
    expect(page.locator(".token b")).to_have_text("<b>ʃ</b>")
    page.click("#edit-take")
    page.fill("#ask [name=date]", "2026-01-05")
    page.fill("#ask [name=name]", "Other")
    page.click("#ask-submit")
    expect(page.locator("#ask-error")).to_contain_text("already")
    page.fill("#ask [name=name]", "Austen")
    page.click("#ask-submit")
    expect(page.locator("#takes option:checked")).to_have_text("Austen · Jan 5, 2026")
    expect(page.locator(".token")).to_contain_text("Austen")
    assert (server.folder / client / "2026-01-05/Austen.flac").is_file()
    assert not (server.folder / client / DAY).exists()


def test_no_two_takes_of_a_visit_share_a_name(server, client):
    first, second = (server.add_word(client, "", said("cold")) for _ in range(2))
    binned = server.call("delete_take", path=first)
    server.add_word(client, "", said("cold"))
    server.call("restore", id=binned["id"])
    names = [take["name"] for take in server.call("recordings", client=client)["takes"]]
    assert second.endswith("Attempt 2.wav")
    assert len(set(names)) == len(names) == 3


def test_a_perfect_attempt_looks_like_the_pinned_target(tracks):
    drag(tracks, S[0], S[1] + 0.08)
    tracks.keyboard.type("s\n")
    tracks.get_by_role("button", name="Pin").click()
    expect(tracks.locator("#target")).to_be_visible()
    target = touched(tracks, "#target-palate")
    assert sum(target) > 16 and touched(tracks, "#palate") == target
    tracks.keyboard.press(" ")
    expect(tracks.locator("#play")).to_have_text("Play")
    assert touched(tracks, "#palate") == target
    assert player(tracks, "player.recording.frames.at(player.time).contacts") != target


def test_the_default_comparison_shares_no_token_and_names_the_client(new_page, server, sample, client):
    add_tokens(server, sample, "s", "s")
    later = server.add_sound(client, "later.wav", wav(said("selfish")), "2026-04-01")
    server.call("add_token", path=later, start=0.2, end=0.36, name="s")
    again = server.add_sound(client, "again.wav", wav(said("cold")), "2026-04-01")
    server.call("add_token", path=again, start=0.3, end=0.4, name="s")
    page = new_page(locale="fr-CA")
    enter_tracks(page, server, sample)
    expect(page.locator("#side-a")).to_have_value("“s” on 2 mars 2026")
    expect(page.locator("#side-b")).to_have_value("“s” on 1 avr. 2026")
    expect(page.locator("#side-a option", has_text=" on ")).to_have_count(2)
    page.click("#compare")
    sheet = page.frame_locator("#sheet-frame").locator("body")
    expect(sheet).to_contain_text(f"{client}, {DAY} to 2026-04-01")
    expect(sheet).to_contain_text("2 tokens")
    photograph(page, "comparison")
    page.set_content(page.get_attribute("#sheet-frame", "srcdoc"))
    for size in ("A4", "Letter"):
        (paper,) = printed(page, format=size)
        assert client in paper


def test_a_transcript_gives_words_that_can_be_found(tracks, server, sample):
    expect(tracks.locator("#key")).to_contain_text("Recognised")
    assert len(player(tracks, "player.recording.frames.data.features")) == 19
    tracks.fill("#transcript", TRANSCRIPT)
    tracks.keyboard.press("Enter")
    expect(tracks.locator("#key")).to_contain_text("Aligned")
    tracks.fill("#sought", "Selfish")
    tracks.keyboard.press("Enter")
    expect(tracks.locator("#now")).to_contain_text("selfish")
    assert list(player(tracks, "player.selection").values()) == pytest.approx(WORDS["selfish"], abs=0.1)
    tracks.fill("#sought", "rather")
    tracks.keyboard.press("Enter")
    expect(tracks.locator("#found")).to_contain_text("Found 2 times")


def test_a_transcript_that_is_being_typed_survives_a_reload(tracks, server, sample):
    tracks.fill("#transcript", "rather selfish")
    tracks.reload()
    until(lambda: server.call("take", path=sample)["text"] == "rather selfish")


def test_typing_a_tokens_name_goes_on_while_the_take_is_analysed_again(tracks, server, client):
    def still_working(route):
        route.fulfill(json=route.fetch().json() | {"state": "working"})

    drag(tracks, *S)
    tracks.keyboard.type("s")
    tracks.route("**/api/take?*", still_working, times=1)
    settle(tracks)
    tracks.keyboard.type("un\n")
    expect(tracks.locator(".token b")).to_have_text("sun")


def test_the_axis_the_palate_and_an_error_are_in_view_on_a_small_laptop(page, server, sample, client):
    server.call("set_transcript", path=sample, text=TRANSCRIPT, old_text="", is_assessed=False)
    add_tokens(server, sample, *"abcdefgh")
    server.call("pin", client=client, id=server.tokens(client)[0]["id"])
    enter_tracks(page, server, sample)
    drag(page, *S)
    photograph(page, "tracks")
    place = player(page, "player.place")
    page.locator(".token").last.scroll_into_view_if_needed()
    page.set_input_files("#file", {"name": "notes.wav", "mimeType": "audio/wav", "buffer": b"not sound"})
    expect(page.locator("#message")).to_contain_text("notes.wav: not a sound file")
    photograph(page, "error")
    assert all(is_in_view(page, each) for each in ("#timeline", "#scrub", "#palate", "#target-palate", "#message"))
    assert player(page, "player.place") == place
    page.reload()
    expect(page.locator("#timeline")).to_be_visible()
    assert player(page, "player.place") == place


def test_a_word_in_a_long_file_has_a_fine_spectrogram(page, server, client):
    samples = np.zeros(61 * 16_000)
    samples[60 * 16_000 :: 160] = 0.5  # A voice of 100 Hz, whose pulses a step of 10 ms would blur into one.
    enter_tracks(page, server, server.add_sound(client, "long.wav", wav(samples)))
    player(page, "player.select({start: 60.205, end: 60.305})")
    page.click("#zoom-selection")
    assert player(page, "player.timeline.view") == pytest.approx({"start": 60.195, "end": 60.315})
    row = run(
        page,
        """const canvas = document.querySelector("#timeline");
           const { data } = canvas.getContext("2d").getImageData(125, 30, canvas.width - 125, 1);
           return [...data].filter((_, k) => k % 4 === 3)""",
    )
    is_dark = np.array(row) > 150
    assert np.count_nonzero(is_dark[1:] & ~is_dark[:-1]) in (12, 13)  # With the cursor.


def test_the_spectrogram_puts_a_tone_at_its_frequency(tracks):
    peaks = run(
        tracks,
        """const { spectrogramOf } = await import("/assets/player/spectrogram.js");
           return [8000, 44100].map((rate) => {
             const samples = Float32Array.from({ length: rate }, (_, k) => Math.sin((2 * Math.PI * 3000 * k) / rate));
             const levels = spectrogramOf({ samples, rate })([0.5]);
             return levels.indexOf(Math.max(...levels)) * 62.5;
           })""",
    )
    assert peaks == pytest.approx([3000, 3000], abs=63)


def test_two_tabs_keep_each_others_work(page, new_page, server, sample, client):
    other = new_page()  # As in another browser, it is told nothing.
    for tab in (page, other):
        enter_tracks(tab, server, sample)
    other.fill("#transcript", "rather selfish")
    for tab, name in [(page, "first"), (other, "second")]:
        if tab is page:
            tab.fill("#transcript", "cold hearted")
        player(tab, "player.select({start: 1, end: 2})")
        tab.fill("#token-name", name)
        tab.keyboard.press("Enter")
        until(lambda name=name: name in [token["name"] for token in server.tokens(client)])
        until(lambda: server.call("take", path=sample)["text"])
    expect(other.locator("#message")).to_contain_text("changed elsewhere meanwhile, to “cold hearted”")
    expect(other.locator("#transcript")).to_have_value("rather selfish")
    assert server.call("take", path=sample)["text"] == "cold hearted"
    assert len(server.tokens(client)) == 2

    same_browser = page.context.new_page()
    enter_tracks(same_browser, server, sample)
    same_browser.click("#delete-take")
    expect(page.locator("#no-takes")).to_be_visible()
