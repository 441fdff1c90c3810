import parselmouth
import pytest
from conftest import write_labels, write_sound
from parselmouth.praat import call

from palato import PalatoError
from palato.corpus.annotation import annotation_of
from palato.corpus.discovery import Reading, find
from palato.formats.labels import Clock, choose_tiers, read_labels

WANTED = [(0, 0.1, "sil"), (0.1, 0.25, "s"), (0.25, 1, "a")]


def phones(path, clock=None, tier=None):
    return [(round(a, 4), round(b, 4), label) for a, b, label in choose_tiers(read_labels(path, clock), tier)[0].phones]


@pytest.mark.parametrize(
    ("name", "place", "wanted"),
    [
        ("buckeye_test.phones", 2, (2.7143, 2.753, "eh")),
        ("emu_msajc003.lab", 1, (0.1875, 0.257, "V")),
        ("emu_msajc003.TextGrid", 1, (0.1875, 0.257, "V")),
        ("emu_msajc003_annot.json", 0, (0.1874, 0.2569, "V")),
        ("emu_msajc003.par", 1, (0.19, 0.24, "@")),
        ("htk_sppas.mlf", 1, (0.08, 0.18, "q")),
        ("hts_fullcontext_arctic_a0009.lab", 1, (0.13, 0.205, "hh")),
        ("hts_state_arctic_a0009.lab", 1, (0.13, 0.205, "hh")),
        ("xlabel_festvox_ru_0001.lab", 1, (0.342, 0.392, "k")),
        ("textgrid_long_bobby.TextGrid", 1, (0.0647, 0.0844, "B")),
        ("textgrid_elan_export.TextGrid", 1, (0.0647, 0.0844, "B")),
        ("textgrid_short_mary.TextGrid", 1, (0.3154, 0.3853, "m")),
        ("../emodb-original-labels/03a01Faxx.lablaut", 10, (0.699, 0.8023, "i")),
    ],
)
def test_other_tools_phones(data, name, place, wanted):
    assert phones(data / "formats" / name)[place] == wanted


def test_other_tools_tiers(data):
    def chosen(name):
        return choose_tiers(read_labels(data / "formats" / name))

    assert [speech.speaker for speech in chosen("textgrid_fave.TextGrid")][:2] == ["Gary Salvi", "Interviewer"]
    for name in ("textgrid_mfa.TextGrid", "textgrid_webmaus.TextGrid"):
        assert len(chosen(name)[0].phones) > len(chosen(name)[0].words) > 2
    for name in ("emu_msajc003_annot.json", "emu_msajc003.par", "emu_msajc003.TextGrid"):
        assert next(word.label for word in chosen(name)[0].words if word.label) == "amongst"
    for name in (
        "textgrid_utf16_sppas.TextGrid",
        "textgrid_short_newlines.TextGrid",
        "ctm_lhotse.ctm",
        "audacity_audiomate_de.txt",
    ):
        assert not any(speech.phones for speech in chosen(name)), name
    with pytest.raises(PalatoError, match="--tier from: 1 'K-Spch', 2 'W-Spch'"):
        chosen("elan_sppas.eaf")
    assert read_labels(data / "formats/audacity_audiomate_de.txt")[0].intervals[0] == (
        43352.824046,
        43525.837661,
        "music",
    )
    assert chosen("ctm_lhotse.ctm")[0].words[0] == (0.1, 0.18, "transcript")
    elan = {tier.name: tier.intervals for tier in read_labels(data / "formats/elan_sppas.eaf")}
    assert [word[:2] for word in elan["W-POS"]] == [word[:2] for word in elan["W-Words"]] != []
    alternatives = read_labels(data / "formats/ctm_sppas.ctm", recording="SHOW_3")[0].labels
    assert alternatives == ["first", "A1_1", "A1_2", "A3_1", "A3_2", "last"]
    with pytest.raises(PalatoError, match="covers 3 recordings"):
        read_labels(data / "formats/ctm_sppas.ctm")


def grid(names="words phones", points="", start=0.0, labels=("sil", "s", "a")):
    made = call("Create TextGrid", start, start + 1, names, points)
    for tier in (number for number, name in enumerate(names.split(), 1) if "phone" in name):
        for time in (0.1, 0.25):
            call(made, "Insert boundary", tier, start + time)
        for place, label in enumerate(labels, 1):
            call(made, "Set interval text", tier, place, label)
    return made


@pytest.mark.parametrize("kind", ["text", "short text", "binary", "chronological text"])
def test_textgrids_as_praat_saves_them(tmp_path, kind):
    call(
        grid("tones empty phones", "tones", labels=("sil", "ʃ", "a")),
        f"Save as {kind} file",
        str(tmp_path / "a.TextGrid"),
    )
    assert phones(tmp_path / "a.TextGrid") == [WANTED[0], (0.1, 0.25, "ʃ"), WANTED[2]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_textgrid_encodings(tmp_path, encoding):
    grid().save(str(path := tmp_path / "ü.TextGrid"))
    path.write_bytes(path.read_text(encoding="ascii").replace('"a"', '"ø"').replace("\n", "\r\n").encode(encoding))
    assert phones(path)[2] == (0.25, 1, "ø")


def test_twin_tiers_are_listed_and_chosen_by_number(tmp_path):
    grid("phones phones").save(str(path := tmp_path / "a.TextGrid"))
    with pytest.raises(PalatoError, match=r"--tier.*1 'phones', 2 'phones'"):
        phones(path)
    assert phones(path, tier="2") == WANTED


def test_sentences_are_never_phones(tmp_path):
    grid(labels=("", "the cat sat", "on the mat")).save(str(path := tmp_path / "a.TextGrid"))
    assert choose_tiers(read_labels(path)) == []
    with pytest.raises(PalatoError, match="sentences"):
        phones(path, tier="phones")


def test_a_cut_out_textgrid_moves_to_the_sound(tmp_path, speech):
    write_sound(tmp_path / "a.wav", speech[:16_000])
    grid(start=70).save(str(tmp_path / "a.TextGrid"))
    annotation = annotation_of(find([tmp_path], Reading()).entries[0], Reading())
    assert annotation.offset == 70
    assert annotation.phones[1][:2] == pytest.approx((0.1, 0.25))
    assert isinstance(parselmouth.read(str(annotation.file)), parselmouth.TextGrid)


def test_labels_of_a_longer_recording_are_refused(tmp_path, speech):
    write_sound(tmp_path / "a.wav", speech[:16_000])
    write_labels(tmp_path / "a.tsv", [(0, 0.5, "a"), (0.5, 0.7, "s"), (8, 8.1, "a")])
    with pytest.raises(PalatoError, match=r"a\.tsv: a label starts at 8"):
        annotation_of(find([tmp_path], Reading()).entries[0], Reading())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.lab", "0 0.1 sil\n0.1 0.25 s\n0.25 1.0 a"),
        ("a.lab", "0 1000000 sil\n1000000 2500000 sil-s+a -12.5\n2500000 10000000 a"),
        ("a.lab", "0 1600 sil\n1600 4000 s\n4000 16000 a"),
        ("a.lab", "0 100 sil\n100 250 s\n250 1000 a"),
        ("a.lab", "signal a\n#\n0.1 125 sil\n0.25 125 s\n1.0 125 a\n"),
        ("a.PHN", "0 1600 sil\r\n1600 4000 s\r\n4000 16000 a\r\n"),
        ("a.txt", "0,0\t0,1\tsil\n\\\t100\t200\n0,1\t0,25\ts\n0,25\t1\ta\n"),
        ("a.csv", "\ufeffMy labels;;\n\nLabel;Start (s);END\nsil;0;0,1\n;;\ns;0,1;0,25\na;0,25;1\n"),
        ("a.csv", '"0","0.1","sil"\n"0.25","1","a"\n"0.1","0.25","s"\n'),
        ("a.tsv", "0,0.1,sil\n0.1,0.25,s\n0.25,1,a\n"),
        ("a.mlf", '#!MLF!#\n"*/b.lab"\n0 9 x\n.\n"*/a.lab"\n0 1000000 sil\n1000000 2500000 s\n2500000 10000000 a\n.\n'),
        ("a.ctm", "a 1 0 0.1 sil\na 1 0.1 0.15 s\nb 1 0 1 x\na 1 0.25 0.75 a\n"),
        (
            "a.par",
            "LHD: Partitur\nSAM: 16000\nLBD:\nPHO: 0 1599 0 sil\nPHO: 1600 0 0 t-\nPHO: "
            "1600 2399 0 ##z-s\nPHO: 4000 11999 0 $'a",
        ),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_line_formats_and_their_units(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.removeprefix("\ufeff" * (encoding == "utf-16")).encode(encoding))
    assert phones(tmp_path / name, Clock(16_000, 1.0)) == WANTED


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", "time,f0\n0.01,0\n0.02,120"), ("a.txt", "Time F1 F2\n0.01 500 1500\n0.02 510 --undefined--")],
)
def test_measurements_beside_a_recording_are_not_labels(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_labels(tmp_path / name, Clock(16_000, 1.0)) == []


def test_a_damaged_first_row_is_not_taken_for_a_title(tmp_path):
    (tmp_path / "a.tsv").write_bytes(b"n/a\t0.1\tsil\n0.1\t1\ta")
    with pytest.raises(PalatoError, match="line 1: 'n/a' is not a number"):
        read_labels(tmp_path / "a.tsv")


def test_an_unclear_unit_is_refused(tmp_path):
    (tmp_path / "a.lab").write_bytes(b"0 10 sil\n10 25 s\n25 100 a")
    with pytest.raises(PalatoError, match="no known unit"):
        read_labels(tmp_path / "a.lab", Clock(16_000, 1.0))


@pytest.mark.parametrize("text", ["the cat sat", "s a", "0 16000 She had your dark suit.", "1 2 3 go", "a\nb\nc", ""])
@pytest.mark.parametrize("suffix", [".lab", ".txt"])
def test_a_transcript_is_not_labels(tmp_path, text, suffix):
    (path := tmp_path / f"a{suffix}").write_bytes(text.encode())
    assert read_labels(path, Clock(16_000, 1.0)) == []
