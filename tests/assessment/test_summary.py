from dataclasses import replace

from palato.assessment.summary import Tally, visits_of
from palato.views.assessment import assessment_sheet, percent_range


def test_a_word_counts_once_and_is_unsure_until_an_attempt_is_picked(saying):
    prompt, child = saying("cat", "k æ t"), saying("Cat", "k æ t", "t æ t", attempt=2)
    [visit] = visits_of(prompt + child)
    assert (visit.consonants, visit.words[0].needs_pick) == (Tally(1, 0, 1), True)
    assert visit.consonants.percent == (50, 100)
    assert visit.processes["fronting"] == Tally(0, 0, 1)
    [visit] = visits_of(prompt + [replace(sound, pick="yes") for sound in child])
    assert (visit.consonants, visit.words[0].needs_pick) == (Tally(1, 1, 0), False)
    [visit] = visits_of(prompt + [replace(sound, pick="no") for sound in child])
    assert visit.consonants == Tally(2, 0, 0)


def test_a_checked_sound_outranks_other_attempts(saying):
    first, second = saying("key", "k i", file="a"), saying("key", "k i", "t i", file="b")
    [visit] = visits_of([*first, replace(second[0], checked=True), second[1]])
    assert (visit.consonants, visit.checked) == (Tally(0, 1, 0), 1)


def test_a_sound_added_in_only_one_attempt_is_unsure(saying):
    first = saying("blue", "b l u")
    added = replace(first[0], sound="1+", target="", heard="ə", verdict="wrong", process="insertion")
    [visit] = visits_of([first[0], added, *first[1:], *saying("blue", "b l u", attempt=2)])
    assert visit.processes["insertion"] == Tally(0, 0, 1)
    assert [sound.sound for sound in visit.sounds] == ["1", "1+", "2", "3"]


def test_a_process_is_counted_out_of_its_chances(saying):
    [visit] = visits_of(saying("key", "k i", "t i") + saying("stick", "s t ɪ k", "- t ɪ k") + saying("blue", "b l u"))
    assert visit.processes["fronting"] == Tally(1, 1, 0)
    assert visit.processes["cluster reduction"] == Tally(1, 1, 0)
    assert visit.processes["final deletion"] == Tally(1, 0, 0)
    assert "deaffrication" not in visit.processes


def test_a_range_is_rounded_outwards_and_one_error_is_never_100():
    assert [percent_range(Tally(*counts)) for counts in [(2, 0, 1), (2, 1, 0), (999, 1, 0), (0, 0, 0)]] == [
        "66 to 100%", "67%", "99%", "–",
    ]  # fmt: skip


def test_the_sheet_shows_the_last_visit_with_progress_and_its_limits(saying):
    rows = saying("<b>key", "k i", "t i", date="2025-03-01") + saying("sea", "s i", "t? i", date="2025-01-01")
    sheet = " ".join(assessment_sheet("<i>Mia", rows).split())
    assert "&lt;i&gt;Mia, 2025-03-01</h1>" in sheet
    assert "<b>key" not in sheet
    assert "Consonants correct: <b>0%</b>" in sheet
    assert sheet.index("2025-01-01") < sheet.index("0 to 100%")
    for text in ("no diagnosis", "lateral s", "No disordered speech was tested", "typical palate of k", "palate of t"):
        assert text in sheet
