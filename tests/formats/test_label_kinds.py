"""Label files as other tools write them."""

import json

import pytest
from parselmouth.praat import call

from palato import PalatoError
from palato.formats import text as text_format
from palato.formats.labels import Clock, Interval, Tier, choose_tiers, looks_like_labels, read_labels, speaker_of
from palato.formats.labels.textgrid import write_textgrid

PHONES = [(0.1, 0.2, "s"), (0.2, 0.3, "i"), (0.3, 0.4, "n"), (0.4, 0.5, "o")]
WORDS = [(0.1, 0.3, "see"), (0.3, 0.5, "no")]


def rounded(intervals):
    return [(round(start, 6), round(end, 6), label) for start, end, label in intervals if label]


@pytest.fixture
def read(tmp_path):
    def speech_in(name, text, tier=None):
        (tmp_path / name).write_text(text, encoding="utf-8")
        tiers = read_labels(tmp_path / name, Clock(16_000, 1.0, "a.wav"))
        return {one.speaker: (rounded(one.phones), rounded(one.words)) for one in choose_tiers(tiers, tier)}

    return speech_in


def lines(style, intervals=PHONES):
    """A line for each interval. `style` may use its times in seconds, milliseconds or samples, and its word."""
    return "".join(
        style.format(
            a=a, b=b, d=round(b - a, 3), label=label, word=WORDS[a >= 0.3][2], token=int(a >= 0.3),
            ams=round(1000 * a), bms=round(1000 * b), dms=round(1000 * (b - a)), first=round(16_000 * a),
        ) + "\n"
        for a, b, label in intervals
    )  # fmt: skip


@pytest.mark.parametrize(
    ("header", "style"),
    [
        ("Starts,Ends,Labels", "{a},{b},{label}"),
        ("start_ms,end_ms,phoneme", "{ams},{bms},{label}"),
        ("Phone;Start time (ms);End time [ms]", "{label};{ams};{bms}"),
        ("startTime,endTime,f0,vowel", "{a},{b},120,{label}"),
        ("phone_id,phone_start,phone_end,phone", "7,{a},{b},{label}"),
        ("onset\tduration\tsegments", "{a}\t{d}\t{label}"),
        ("start,dur_ms,label", "{a},{dms},{label}"),
        ("start (samples),duration (s),label", "{first},{d},{label}"),
        ("tmin\ttier\ttext\ttmax", "{a}\tphones\t{label}\t{b}"),
        ("start,end,label", "00:00:0{a},00:00:0{b},{label}"),
        ("file,start,end,label\nb.wav,0,1,x", "a.wav,{a},{b},{label}"),
        ("Anfangszeit - ss.msec\tEndzeit - ss.msec\tDauer - ss.msec\tphones", "{a}\t{b}\t{d}\t{label}"),
        ("start,end,label,type", "{a},{b},{label},class {token}"),
        ("", "phones\t\t{a}\t{d}\t{label}"),
        ("", "{a} {d} {label}"),
        ("", "{a}\t{d}\t{label}"),
        ("# 4 labels", "{a}\t{b}\t{label}"),
    ],
)
def test_tables(read, header, style):
    assert read("a.csv", f"{header}\n{lines(style)}") == {"": (PHONES, [])}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "start,end,words,phones\n" + lines("{a},{b},{word},{label}")),
        ("a.csv", "word,word_start,word_end,phone,phone_start,phone_end\n" + lines("{word},0,1,{label},{a},{b}")),
        ("a.csv", "BEGIN;DURATION;TOKEN;MAU;ORT;KAN\n" + lines('{first};1599;{token};{label};{word};"s i')),
        ("a.txt", lines("{a}\t{b}\t{label}", WORDS + PHONES)),
        ("a.txt", lines("{a}\t{b}\t{label}", PHONES + WORDS)),
        ("a.txt", lines("{a}\t{b}\t{label}", sorted(PHONES + WORDS))),
        ("a.txt", lines("{a}\t{b}\t{label}", [(0.1, 0.5, "see no more evil"), *WORDS, *PHONES, (0.2, 0.2, "burst")])),
        ("a.json", json.dumps({"tiers": {"words": {"entries": WORDS}, "phones": {"entries": PHONES}}})),
        ("a.json", json.dumps({"tiers": [{"name": "word", "entries": WORDS}, {"name": "phone", "entries": PHONES}]})),
        (
            "a.txt",
            "Begin Time - hh:mm:ss.ms\tBegin Time - msec\tEnd Time - hh:mm:ss.ms\tEnd Time - msec\twords\tphones\n"
            + lines("00:00:0{a}\t{ams}\t00:00:0{b}\t{bms}\t{word}\t{label}"),
        ),
    ],
)
def test_phones_with_their_words(read, name, text):
    assert read(name, text) == {"": (PHONES, WORDS)}


@pytest.mark.parametrize(
    ("style", "speaker"),
    [
        ("Ann\t00:00:0{a}00\t{a}\t00:00:0{b}00\t{b}\t00:00:0{d}00\t{d}\t{label}", "Ann"),
        ("\t{a}\t{b}\t{label}\ta.eaf", ""),
        ("{a}\t{b}\t{d}\t{label}", ""),
        ("07\t{ams}\t{bms}\t{dms}\t{label}", "07"),
        ("07\t{ams}\t{bms}\t{label}", "07"),
    ],
)
def test_elans_tab_export(read, style, speaker):
    text = '"#file:///a.wav -- offset: 0"\n\n' + lines("words\t" + style, WORDS) + lines("phones\t" + style)
    assert read("a.txt", text) == {"": (PHONES, WORDS)}
    if speaker:
        text += lines("phones\t" + style.replace(speaker, "Bo"))
        assert read("a.txt", text) == {speaker: (PHONES, WORDS), "Bo": (PHONES, [])}


def test_a_column_of_speakers(read):
    text = "Begin,End,Label,Type,Speaker\n" + "".join(
        lines(f"{{a}},{{b}},{{label}},{kind},{who}", intervals)
        for who in ("Ann", "Bo")
        for kind, intervals in (("words", WORDS), ("phones", PHONES))
    )
    assert read("a.csv", text) == read("a.csv", text, "phones") == {"Ann": (PHONES, WORDS), "Bo": (PHONES, WORDS)}


def test_two_tracks_of_phones_need_a_choice(read):
    text = lines("{a}\t{b}\t{label}", PHONES + [(a + 0.03, b + 0.03, "x") for a, b, _ in PHONES])
    with pytest.raises(PalatoError, match="--tier from: 1 'track 1', 2 'track 2'"):
        read("a.txt", text)
    assert read("a.txt", text, "1")[""][0] == PHONES


@pytest.mark.parametrize("damage", ["#REF!{0}0.3", "#BEZUG!{0}#BEZUG!", "#N/A{0}0.3", "0.2{0}#####", "O.2{0}0.3"])
@pytest.mark.parametrize(("name", "mark"), [("a.tsv", "\t"), ("a.csv", ","), ("a.csv", ";"), ("a.lab", " ")])
@pytest.mark.parametrize("header", [[], ["start{0}end{0}label"]])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_damaged_row_is_an_error(read, damage, name, mark, header, place):
    rows = ["0.1{0}0.2{0}s", "0.3{0}0.4{0}n"]
    rows.insert(place, damage + "{0}i")
    with pytest.raises(PalatoError, match=f"line {len(header) + place + 1}: .* is not a number"):
        read(name, "\n".join(header + rows).format(mark))


def test_one_row_that_runs_backwards_is_no_duration(read):
    with pytest.raises(PalatoError, match=r"line 2: the end, 0\.1, lies before"):
        read("a.tsv", "0.1\t0.2\ts\n0.2\t0.1\ti\n0.3\t0.4\tn\n")


@pytest.mark.parametrize(
    "text",
    [
        "count\n1 2 3 go\nnow stop\nthanks",
        "1 2 buckle my shoe\n3 4 shut the door",
        "#1 say 2",
        "start, stop\ngo, wait, now",
        "1.5 2.5 3.5",
    ],
)
def test_transcripts_with_numbers(read, text):
    assert read("a.txt", text) == {}


@pytest.mark.parametrize("labels", ["s+i s-i n+o n-o", "sil-s s-i i-n n-o", "s+i i+n n+o o+sil", "s+i s-i+n i-n o"])
def test_htk_contexts(read, labels):
    text = "".join(f"{k}000000 {k + 1}000000 {label}\n" for k, label in enumerate(labels.split(), 1))
    assert read("a.lab", text) == {"": (PHONES, [])}


def test_hyphens_that_are_no_contexts(read):
    phones = [(0.1, 0.2, "ax-h"), (0.2, 0.3, "ax"), (0.3, 0.4, "t_-")]
    assert read("a.lab", lines("{a} {b} {label}", phones))[""][0] == phones


def elan(media, tiers, slots):
    order = "".join(f'<TIME_SLOT TIME_SLOT_ID="{k}" TIME_VALUE="{time}"/>' for k, time in enumerate(slots))
    order = order.replace(' TIME_VALUE="None"', "")
    return f"<D><HEADER>{media}</HEADER><TIME_ORDER>{order}</TIME_ORDER>{tiers}</D>"


def elan_tier(attributes, kind, items):
    body = "".join(
        f'<ANNOTATION><{kind} ANNOTATION_ID="{label}" {own}><ANNOTATION_VALUE>{label}</ANNOTATION_VALUE></{kind}>'
        "</ANNOTATION>"
        for label, own in items
    )
    return f"<TIER {attributes}>{body}</TIER>"


def aligned(attributes, *items):
    slots = [(label, f'TIME_SLOT_REF1="{a}" TIME_SLOT_REF2="{b}"') for label, a, b in items]
    return elan_tier(attributes, "ALIGNABLE_ANNOTATION", slots)


def medium(url, origin, kind="audio"):
    return f'<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/x/{url}" MIME_TYPE="{kind}/x" TIME_ORIGIN="{origin}"/>'


@pytest.mark.parametrize(
    "media",
    [
        medium("camera.mp4", 500, "video") + medium("A.wav", 50),
        medium("a.mp4", 500, "video") + medium("b.wav", 0) + medium("%61.wav", "50.0"),
        medium("camera.mp4", 500, "video") + medium("renamed.wav", 50),
    ],
)
def test_elan_takes_the_offset_of_this_recording(read, media):
    text = elan(media, aligned('TIER_ID="phones"', ("s", 0, 1)), ["50.0", "150.5"])
    assert read("a.eaf", text) == {"": ([(0.1, 0.2005, "s")], [])}


def test_elan_names_what_it_cannot_place(read):
    tier = aligned('TIER_ID="phones"', ("s", 0, 1))
    with pytest.raises(PalatoError, match="different offsets"):
        read("a.eaf", elan(medium("b.wav", 0) + medium("c.wav", 9), tier, [0, 1]))
    with pytest.raises(PalatoError, match="'soon' is not a number"):
        read("a.eaf", elan("", tier, [0, "soon"]))


def test_elans_subdivisions_go_by_their_links(read):
    words = aligned('TIER_ID="words" PARTICIPANT="Ann"', ("no", 2, 4), ("see", 0, 2))
    links = [("i", "see", "s"), ("o", "no", "n"), ("s", "see", ""), ("n", "no", "")]
    symbolic = elan_tier(
        'TIER_ID="phones" PARENT_REF="words"',
        "REF_ANNOTATION",
        [(label, f'ANNOTATION_REF="{word}" PREVIOUS_ANNOTATION="{before}"') for label, word, before in links],
    )
    timed = aligned('TIER_ID="phones" PARENT_REF="words"', ("o", 3, 4), ("i", 1, 2), ("s", 0, 1), ("n", 2, 3))
    for phones in (symbolic, timed):
        text = elan("", phones + words + aligned('TIER_ID="notes" PARTICIPANT="Bo"'), [100, None, 300, None, 500])
        assert read("a.eaf", text) == {"Ann": (PHONES, WORDS)}


def short_grid(intervals, count=None):
    body = "".join(f'{a}\n{b}\n"{label}" ! a remark, "3"\n' for a, b, label in intervals)
    head = 'File type = "ooTextFile"\nObject class = "TextGrid"\n0\n1\n<exists>\n1\n"IntervalTier"\n"phones"\n0\n1\n'
    return f"{head}{count or len(intervals)}\n{body}"


@pytest.mark.parametrize("label", ["", "t"])
def test_an_interval_of_no_length_swallows_nothing(read, label):
    intervals = [PHONES[0], (0.2, 0.2, label), *PHONES[1:]]
    assert read("a.TextGrid", short_grid(intervals))[""][0] == rounded(intervals)


@pytest.mark.parametrize(("count", "cause"), [(5, "truncated"), (3, "line 21")])
def test_a_textgrid_that_miscounts_is_refused(read, count, cause):
    with pytest.raises(PalatoError, match=cause):
        read("a.TextGrid", short_grid(PHONES, count))


def test_textgrids_read_as_in_praat(data):
    for path in [*(data / "formats").glob("*.TextGrid"), *sorted((data / "voxangeles").rglob("*.TextGrid"))[::100]]:
        grid = call("Read from file", str(path))[0]
        for number, tier in enumerate(read_labels(path), 1):
            if not tier.is_points:
                queries = ("Get start time of interval", "Get end time of interval", "Get label of interval")
                places = range(1, call(grid, "Get number of intervals", number) + 1)
                assert tier.intervals == [tuple(call(grid, query, number, k) for query in queries) for k in places]


def test_long_textgrids_and_the_limit(tmp_path, monkeypatch):
    intervals = [Interval(k / 16, (k + 1) / 16, 'a"!') for k in range(20_000)]
    write_textgrid(path := tmp_path / "a.TextGrid", [Tier("phones", intervals)], 0, 1)
    assert read_labels(path)[0].intervals == intervals
    monkeypatch.setattr(text_format, "MOST_MEGABYTES", 1)
    with pytest.raises(PalatoError, match="limit of 1 MB"):
        read_labels(path)


def tier(name, label, shift=0.0):
    return Tier(name, [Interval(a + shift, b + shift, label) for a, b, _ in PHONES])


@pytest.mark.parametrize(
    ("other", "taken", "speaker"),
    [
        ("IPA Target: Phone", "IPA Actual: Phone", ""),
        ("phones", "phones_corrected", ""),
        ("phones (auto)", "phones", ""),
        ("phones-cp", "phones", ""),
        ("phones_JS", "phones", ""),
        ("MFA - phones", "corrected - phones", ""),
        ("Ann - phones", "Ann - phones corrected", "Ann"),
        ("Ann - phones 2", "Ann - phones", "Ann"),
        ("IPA Target", "IPA Actual", ""),
    ],
)
def test_a_qualifier_is_no_speaker(other, taken, speaker):
    for tiers in ([tier(other, "x"), tier(taken, "s", 0.01)], [tier(taken, "s", 0.01), tier(other, "x")]):
        (speech,) = choose_tiers(tiers)
        assert (speech.speaker, speech.phones[0].label, speech.passed_over) == (speaker, "s", (other,))
        (speech,) = choose_tiers(tiers, other)
        assert (speech.speaker, speech.phones[0].label) == (speaker, "x")


def test_speakers_and_annotators():
    def speakers(*tiers):
        return [speech.speaker for speech in choose_tiers(tiers)]

    assert speakers(tier("phones_Ann", "s"), tier("phones_Bo", "s", 0.4)) == ["Ann", "Bo"]
    assert speakers(tier("V1 - phones", "s"), tier("CP - phones", "s")) == ["V1", "CP"]
    with pytest.raises(PalatoError, match="--tier"):
        speakers(tier("phones_JS", "s"), tier("phones_MK", "z", 0.01))
    names = ("Ann - words", "tx@Bo", "Orthography: Word", "notes")
    assert [speaker_of(Tier(name, [])) for name in names] == ["Ann", "Bo", "", ""]


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("a.txt", "s 0.1 0.2\ni 0.2 0.3", True),
        ("a.csv", "time,phone\n0.1,s\n0.2,i", True),
        ("a.json", '{"segments": []}', True),
        ("a.srt", "", True),
        ("a.json", '{"gain": 3}', False),
        ("a.txt", "0 16000 She had your dark suit.", False),
        ("a.txt", "Session of 3 May.\nShe was tired.", False),
        ("a.csv", "time,f0\n0.01,NaN\n0.02,1e-3", False),
    ],
)
def test_what_looks_like_labels(tmp_path, name, text, wanted):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert looks_like_labels(tmp_path / name) == wanted


@pytest.mark.parametrize("row", ["NA,NA,t", ",,t", "Err:502,Err:502,t"])
def test_a_first_row_without_its_times_is_no_title(read, row):
    with pytest.raises(PalatoError, match="line 1"):
        read("a.csv", f"{row}\n" + lines("{a},{b},{label}"))


def test_two_phones_from_allosaurus(read):
    assert read("a.txt", "0.03 0.045 s\n0.21 0.045 i\n") == {"": ([(0.03, 0.075, "s"), (0.21, 0.255, "i")], [])}


def test_the_first_of_htks_alternatives_stands(read):
    assert read("a.lab", lines("{ams}0000 {bms}0000 {label}") + "///\n0 5000000 t\n") == {"": (PHONES, [])}


@pytest.mark.parametrize("name", ["Phonetic transcription", "phone labels", "phone alignment", "MAU_corr"])
def test_a_tiers_description_is_no_speaker(name):
    assert [one.speaker for one in choose_tiers([Tier(name, [Interval(*phone) for phone in PHONES])])] == [""]
