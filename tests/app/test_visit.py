"""A therapist's visit, from a new client to the printed sheet and progress."""

import datetime
import re
import time

import pytest
from app.driving import (
    DAY,
    enter,
    enter_tracks,
    is_in_view,
    photograph,
    printed,
    rows_of,
    run,
    said,
    settle,
    shows,
    text_of,
    touched,
    until,
    wav,
)
from playwright.sync_api import expect

TABLET = {"viewport": {"width": 768, "height": 1024}, "has_touch": True, "is_mobile": True}


def test_from_a_new_client_to_recorded_words_by_keyboard(page, server):
    began = datetime.date.today()
    page.goto(server.link)
    expect(page.locator("#folder")).to_have_text(str(server.folder))
    expect(page.locator("#add-client")).to_be_visible()
    page.locator("#add-client").press("Enter")
    page.keyboard.type("a/b")
    page.keyboard.press("Enter")
    expect(page.locator("#ask-error")).to_contain_text("cannot be the name of a file")
    page.fill("#ask [name=name]", "Zoë & Co")
    page.keyboard.press("Enter")
    expect(page.locator("#words button")).to_have_count(50)
    expect(page.locator("#ask")).to_be_hidden()
    page.locator("#new-list").press("Enter")
    page.keyboard.type("Short")
    page.keyboard.press("Tab")
    page.keyboard.type("1. selfish, cold\n2. <i>fish</i>")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#words button")).to_have_text(["selfish", "cold", "<i>fish</i>"])
    expect(page.locator("#ask")).to_be_hidden()
    expect(page.locator("#word")).to_have_text("selfish")
    assert page.evaluate("parseFloat(getComputedStyle(document.querySelector('#word')).fontSize)") > 90

    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    until(lambda: text_of(page, "#timer") >= "0:02")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#word")).to_have_text("cold")
    (cold,) = until(lambda: list(server.folder.glob("Zoë & Co/*/cold.wav")))
    visit = cold.parent
    assert began <= datetime.date.fromisoformat(visit.name) <= datetime.date.today()
    page.keyboard.press("Enter")
    expect(page.locator("#record-word")).to_have_text("Record")
    page.keyboard.press("ArrowUp")
    # The take may begin anywhere in the microphone's loop, so an added sound may come before the word's first.
    expect(page.locator(".chip[name$='|1']").first).to_have_text(re.compile("^s.*(✓ right|✗ wrong|\\? unsure)"))
    assert (visit / "selfish.txt").read_text(encoding="utf-8") == "selfish\n"
    page.click("#clients-tab")
    expect(page.locator("#clients")).to_contain_text("Zoë & Co1 visit")
    photograph(page, "clients")


def test_each_sound_is_marked_and_a_key_corrects_it(page, server, client):
    path = server.add_word(client, "kelfish", said("selfish"))
    first = server.sayings(path)[0][0]
    assert first["verdict"] != "right"
    enter(page, server, client, "visit", date=DAY, word="kelfish")
    chips = page.locator(".chip")
    expect(chips).to_have_count(6)
    expect(chips.first).to_have_text(re.compile(f"k → {first['heard']}[✗?] {first['verdict']}"))
    expect(chips.first).to_have_attribute("aria-current", "true")
    expect(page.locator("#sound-note")).to_contain_text(first["process"])
    until(lambda: any(touched(page, "#said-palate")))
    assert all(touched(page, "#wanted-palate")[-8:]) and not all(touched(page, "#said-palate")[-8:])
    photograph(page, "visit")
    assert all(is_in_view(page, each) for each in ("#word", ".chips", "#said-palate", "#unsure", "#show-sheet"))

    run(
        page,
        """window.lengths = [];
           const start = AudioBufferSourceNode.prototype.start;
           AudioBufferSourceNode.prototype.start = function (at) {
             lengths.push(this.buffer.duration);
             start.call(this, at);
           }""",
    )
    page.keyboard.press(" ")
    assert until(lambda: page.evaluate("lengths")) == pytest.approx([first["end"] - first["start"]], abs=1e-4)

    for key in "wrcu":
        page.keyboard.press(key)
    expect(page.locator(".chip", has_text="checked")).to_have_count(4)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("h")
    page.fill("#ask [name=heard]", "not a sound")
    page.keyboard.press("Enter")
    expect(page.locator("#ask-error")).to_contain_text("not one sound")
    page.locator("#ask").get_by_role("button", name="t", exact=True).click()
    expect(chips.last).to_have_text("ʃ → t✗ wrongchecked")
    expect(page.locator("#sound-note")).to_contain_text("stopping")
    rows = rows_of(server.folder / client / DAY / "sounds.csv")
    assert [(row["verdict"], row["checked"].lower()) for row in (rows[0], rows[1], rows[3], rows[5])] == [
        (verdict, "true") for verdict in ("wrong", "right", "unsure", "wrong")
    ]

    expect(page.locator("#ask")).to_be_hidden()
    page.keyboard.press("t")
    expect(page.locator("#clock")).to_contain_text("selected")
    expect(page.locator("#transcript")).to_have_value("kelfish")


def test_where_attempts_disagree_she_picks_one(page, server, client):
    for verdict in ("right", "wrong"):
        server.correct(server.add_word(client, "cold", said("cold")), "1", verdict=verdict)
    enter(page, server, client, "visit", date=DAY, word="cold")
    entry = page.locator("#words [aria-current=true]")
    expect(entry).to_contain_text("pick one")
    page.get_by_role("button", name="Count this one").last.click()
    expect(entry).to_contain_text("wrong")
    page.get_by_role("button", name="Count this one").click()
    expect(page.locator(".saying").first).to_contain_text("This one counts")
    assert [row["file"] for row in rows_of(server.folder / client / DAY / "corrections.csv") if row["pick"]] == [
        "cold.wav"
    ]
    page.get_by_role("button", name="Rule out").first.click()
    expect(page.locator(".saying").first).to_contain_text("Ruled out")
    expect(entry).to_contain_text("wrong")
    page.get_by_role("button", name="Rule out").click()
    expect(page.locator("#tally")).to_contain_text("0 words")
    assert "Left out" in server.call("sheet", client=client, date=DAY)["html"]
    page.get_by_role("button", name="Ruled out").last.click()
    expect(entry).to_contain_text("wrong")


def test_one_recording_of_a_whole_list_counts_in_the_visit(page, server, client, sample):
    enter(page, server, client, "tracks", path=sample)
    page.fill("#transcript", "cold selfish")
    page.check("#is-assessed")
    until(lambda: server.call("take", path=sample)["isAssessed"])
    page.click("#visit-tab")
    page.select_option("#date", DAY)
    # Until it is analysed, the recording is one entry, "cold selfish".
    page.locator("#words").get_by_role("button", name=re.compile("^selfish")).click()
    expect(page.locator(".chip b").first).to_have_text("s")
    expect(page.locator("#tally")).to_contain_text("2 words")


def test_changes_are_made_in_their_order_though_the_first_is_slow(page, server, client, sample):
    enter_tracks(page, server, sample)
    held = []
    page.route("**/api/set_transcript?*", lambda route: route.continue_() if held else held.append(route))
    page.fill("#transcript", "cold selfish")
    page.check("#is-assessed")
    run(page, "await (await import('/assets/app/api.js')).call('ping')")  # Time for the second to overtake.
    until(lambda: page.evaluate("true") and held)[0].continue_()
    expect(page.locator("#key")).to_contain_text("Aligned")
    assert server.call("take", path=sample)["isAssessed"]
    expect(page.locator("#status")).to_be_hidden()


def test_the_sheet_prints_with_its_client_and_date(either, server, client):
    server.analysed(server.add_word(client, "selfish", said("selfish")))
    enter(either, server, client, "visit", date=DAY)
    either.click("#show-sheet")
    sheet = "document.querySelector('#sheet-frame').contentWindow"
    until(lambda: client in either.evaluate(f"{sheet}.document.body?.innerText ?? ''"))
    photograph(either, f"sheet-{type(either).__name__}")
    run(either, f"{sheet}.print = () => (window.isPrinted = true)")
    either.click("#print")
    until(lambda: either.evaluate("window.isPrinted"))
    (kept,) = (server.folder / client / DAY).glob("*.html")
    assert kept.read_text(encoding="utf-8") == either.evaluate("document.querySelector('#sheet-frame').srcdoc")
    either.goto(kept.as_uri())
    papers = printed(either)
    assert len(papers) <= 2
    assert client in papers[0] and DAY in papers[0] and "selfish" in "".join(papers)


def test_progress_over_visits_and_earlier_sheets(page, server, client):
    for date, verdict in [(DAY, "wrong"), ("2026-03-16", "right")]:
        path = server.add_word(client, "cold", said("cold"), date)
        for row in server.sayings(path)[0]:
            server.correct(path, row["sound"], verdict=verdict if row["sound"] == "1" else "right")
    enter(page, server, client, "progress")
    expect(page.locator("#visits b")).to_have_text(["67%", "100%"])
    for _ in range(2):
        page.get_by_role("button", name="Sheet", exact=True).last.click()
        expect(page.frame_locator("#sheet-frame").locator("body")).to_contain_text(DAY)
        page.click("#close-sheet")
    expect(page.locator("#sheets li")).to_have_count(1)
    photograph(page, "progress")


def test_a_client_without_a_language_is_told_in_the_pages_words(page, server):
    client = server.call("add_client", name="No language", language="")
    server.add_word(client, "cold", said("cold"))
    enter(page, server, client, "visit", date=DAY, word="cold")
    expect(page.locator("#sayings")).to_contain_text("need a language")
    assert "--" not in text_of(page, "#sayings")
    server.call("edit_client", client=client, name=client, language="en-gb")
    page.reload()
    expect(page.locator(".chip").first).to_be_visible()


def test_every_view_works_by_touch_on_a_tablet(new_page, server, client, speech):
    server.analysed(server.add_word(client, "selfish", said("selfish")))
    server.analysed(server.add_sound(client, "long.wav", wav(speech)))
    page = new_page(**TABLET)
    enter(page, server, client, "visit", date=DAY, word="selfish")
    page.locator(".chip").nth(2).tap()
    page.tap("#wrong")
    expect(page.locator(".chip").nth(2)).to_contain_text("✗ wrongchecked")
    for view, content in [
        ("visit", "#unsure"),
        ("practice", "#live"),
        ("progress", "#visits"),
        ("tracks", "#timeline"),
    ]:
        page.tap(f"#{view}-tab")
        until(lambda content=content: shows(page, content))
        settle(page)
        photograph(page, f"tablet-{view}")
        assert is_in_view(page, content)
        assert page.evaluate("[...document.querySelectorAll('html, main')].every((e) => e.scrollWidth <= 768)")
        heights = page.evaluate("[...document.querySelectorAll('button')].map((each) => each.offsetHeight)")
        assert min(filter(None, heights)) >= 44


def test_a_tap_counts_right_after_a_flick_that_selects(new_page, server, sample):
    page = new_page(**TABLET)
    enter_tracks(page, server, sample)
    box, finger = page.locator("#timeline").bounding_box(), page.context.new_cdp_session(page)
    touches = [("touchStart", [200]), *(("touchMove", [x]) for x in range(240, 601, 40)), ("touchEnd", [])]
    began = time.time()
    for step, (kind, xs) in enumerate(touches):  # With its own times, a busy computer does not slow the flick.
        points = [{"x": x, "y": box["y"] + 20} for x in xs]
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, "timestamp": began + step / 100})
    expect(page.locator("#clock")).to_contain_text("selected")
    page.tap("#mark")
    expect(page.locator(".token")).to_have_count(1)
