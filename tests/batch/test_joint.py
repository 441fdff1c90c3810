"""The joint tables are one true view of the output folder, whatever was run before."""

import random
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import FIXTURES, LIGHT, write_epg, write_labels, write_sound

import palato
from palato.batch.results import read_results
from palato.formats.labels import Interval, Tier
from palato.formats.labels.textgrid import write_textgrid

OTHER = ("--model", str(FIXTURES / "model-v1.safetensors"))
pytestmark = pytest.mark.usefixtures("no_pictures")


def record(path, speech, number):
    """A clip that no other number gives, with two phones."""
    write_sound(Path(path), speech[44_000 + 37 * number :][:6400])
    write_labels(Path(path).with_suffix(".tsv"), [(0.05, 0.2, "s"), (0.22, 0.3, "i")])


@pytest.fixture
def c(cli, speech):
    for number, name in enumerate(["S1/a", "S1/b", "S2/a", "S2/b"]):
        record(f"c/{name}.wav", speech, number)
    Path("c/metadata.csv").write_text("file,age\nS1/a,7\nS1/b,7\nS2/a,9\nS2/b,9\n", encoding="utf-8")


def column(name, table="o/phones.csv"):
    return sorted(set(pd.read_csv(table)[name]))


def agree(folder="o"):
    """Whether every table in the folder, and what `compare` reads, has the same recordings from the same model."""
    tables = [pd.read_csv(path) for path in Path(folder).glob("*s.csv") if not path.name.endswith(".frames.csv")]
    tables += [pd.read_excel(path) for path in Path(folder).glob("*.xlsx")]
    views = [set(zip(table["file"], table["model"], strict=True)) for table in tables]
    read = {(each.file, each.analysis.model) for each in read_results(Path(folder)) if each.analysis.tiers.phones}
    return all(view == read for view in views) and len({model for _, model in read}) <= 1


def test_a_part_of_an_input_is_up_to_date(cli, c):
    cli("analyze", "c", "-o", "o", *LIGHT, "--log-odds")
    before = Path("o/phones.csv").read_bytes()
    assert "Recordings: 2 already up to date." in cli("analyze", "c/S2", "-o", "o", *LIGHT).out
    assert Path("o/phones.csv").read_bytes() == before


def test_the_whole_takes_the_place_of_its_part(cli, c):
    cli("analyze", "c/S2", "-o", "o", *LIGHT)
    cli("analyze", "c", "-o", "o", *LIGHT)
    assert column("file") == ["S1/a.wav", "S1/b.wav", "S2/a.wav", "S2/b.wav"]
    assert len(list(Path("o").rglob("*.frames.csv"))) == 4


@pytest.mark.parametrize("later", ["c/S1/a.wav", "new.wav"])
def test_models_are_never_mixed(cli, c, speech, later):
    record("new.wav", speech, 9)
    cli("analyze", "c", "-o", "o", *LIGHT)
    assert "earlier runs are done too" in cli("analyze", later, "-o", "o", *OTHER).out
    assert [name.partition("@")[0] for name in column("model")] == ["model-v1"]
    assert len(column("file")) >= 4 and agree()


def test_no_result_is_left_stale(cli, c):
    cli("analyze", "c", "-o", "o", *LIGHT, "--tracks", "3", "--format", "xlsx,textgrid")
    Path("c/S1/a.wav").unlink()
    assert "S1/a" in cli("analyze", "c", "-o", "o", *OTHER).err
    cli("analyze", "c", "-o", "fresh", *OTHER, "--tracks", "3", "--format", "xlsx,textgrid")
    ours, fresh = (sorted(path.relative_to(f) for path in Path(f).glob("[!.]*/*.*")) for f in ("o", "fresh"))
    assert ours == fresh and agree()
    assert all(Path("o", name).read_bytes() == Path("fresh", name).read_bytes() for name in [*ours, "tracks.csv"])


@pytest.mark.parametrize("name", ["Anna", "s2"])
def test_a_renamed_speaker_counts_once(cli, c, name):
    cli("analyze", "c", "-o", "o", *LIGHT)
    Path("c/S2").rename(f"c/{name}")
    cli("analyze", "c", "-o", "o", *LIGHT)
    assert column("speaker") == sorted([name, "S1"]) and agree()
    assert "S2" not in [path.name for path in Path("o").iterdir()]
    cli("compare", "s", "i", "--in", "o", "-o", "sheets")
    (table,) = (pd.read_csv(path) for path in Path("sheets").glob("*.csv"))
    assert table["a_tokens"].max() == 4


@pytest.mark.parametrize("move", [shutil.move, lambda old, new: (shutil.copytree(old, new), shutil.rmtree(old))])
def test_a_renamed_corpus_loses_a_deleted_recording(cli, c, move):
    cli("analyze", "c", "-o", "o", *LIGHT)
    move("c", "d")
    Path("d/S1/a.wav").unlink()
    assert "3 already up to date" in cli("analyze", "d", "-o", "o", *LIGHT).out
    assert column("file") == ["S1/b.wav", "S2/a.wav", "S2/b.wav"] and agree()


@pytest.mark.parametrize("leaves_its_mount_point", [False, True])
def test_an_unplugged_drive_keeps_its_rows(cli, c, speech, leaves_its_mount_point):
    cli("analyze", "c", "-o", "o", *LIGHT)
    Path("c").rename("away")
    if leaves_its_mount_point:
        Path("c").mkdir()
    record("d/S1/a.wav", speech, 9)
    assert "cannot be reached" in cli("analyze", "d", "-o", "o", *LIGHT).err
    cli("analyze", "c", "d", "-o", "o", *LIGHT, status=1)
    assert len(column("file")) == 5 and agree()
    before = Path("o/phones.csv").read_bytes()
    assert "another model" in cli("analyze", "d", "-o", "o", *OTHER, status=1).err
    assert "--tracks" in cli("analyze", "d", "-o", "o", *LIGHT, "--tracks", "3", status=1).err
    assert Path("o/phones.csv").read_bytes() == before
    shutil.rmtree("o/S1")
    shutil.rmtree("o/S2")
    cli("analyze", "d", "-o", "o", *OTHER)
    assert len(column("file")) == 1


def test_an_emptied_folder_is_no_unplugged_drive(cli, c, speech):
    record("d/x.wav", speech, 9)
    cli("analyze", "c", "d/x.wav", "-o", "o", *LIGHT)
    for path in Path("d").iterdir():
        path.unlink()
    cli("analyze", "c", "-o", "o", *LIGHT)
    assert len(column("file")) == 4


def test_a_part_of_a_renamed_corpus_counts_once_and_the_rest_stays(cli, c):
    cli("analyze", "c", "-o", "o", *LIGHT)
    Path("c").rename("d")
    cli("analyze", "d/S2", "-o", "o", *LIGHT)
    assert len(column("file")) == 4 and agree()


@pytest.mark.parametrize(
    ("earlier", "later"),
    [(["c/S1", "c/S2"], ["d"]), (["c/S1/a.wav", "c/S1/b.wav", "c/S2"], ["d/S1/b.wav", "d/S2"]), (["c"], ["d/S1"])],
)
def test_a_renamed_corpus_loses_a_deleted_recording_however_it_is_named(cli, c, earlier, later):
    cli("analyze", *earlier, "-o", "o", *LIGHT)
    Path("c").rename("d")
    Path("d/S1/a.wav").unlink()
    cli("analyze", *later, "-o", "o", *LIGHT)
    assert len(column("file")) == 3 and agree()


def test_a_renamed_input_whose_recordings_all_changed_counts_once(cli, c, speech):
    cli("analyze", "c/S1", "-o", "o", *LIGHT)
    Path("c/S1").rename("c/Anna")
    record("c/Anna/a.wav", speech, 8)
    record("c/Anna/b.wav", speech, 9)
    cli("analyze", "c/Anna", "-o", "o", *LIGHT)
    assert column("file") == ["a.wav", "b.wav"] and agree()


def test_recordings_that_move_out_of_a_deleted_corpus_count_once(cli, c):
    cli("analyze", "c", "-o", "o", *LIGHT)
    shutil.copytree("c/S1", "anna")
    shutil.copytree("c/S2", "ben")
    shutil.rmtree("c")
    cli("analyze", "anna", "ben", "-o", "o", *LIGHT)
    assert column("speaker") == ["anna", "ben"] and agree()


def test_labels_that_are_all_pauses_are_named(cli, c):
    write_labels(Path("c/S1/a.tsv"), [(0, 0.4, "sil")])
    assert "without rows in phones.csv (1): c/S1/a.wav" in cli("analyze", "c", "-o", "o", *LIGHT).err


def test_one_label_file_counts_once(cli, speech):
    record("c/a.wav", speech, 0)
    record("c/a.flac", speech, 0)
    assert "a.flac" in cli("analyze", "c", "-o", "o", *LIGHT).err
    assert len(pd.read_csv("o/phones.csv")) == 2


def test_missing_labels_are_counted_and_named(cli, c):
    Path("c/S1/a.tsv").rename("c/S1/aa.tsv")
    Path("c/S2/b.tsv").unlink()
    write_textgrid(Path("c/S2/b.TextGrid"), [Tier("words", [Interval(0, 0.3, "see")])], 0, 0.4)
    for _ in range(2):
        notes = cli("analyze", "c", "-o", "o", *LIGHT).err
        assert "S1/a.wav" in notes and "S2/b." in notes
    write_labels(Path("tree/other.tsv"), [(0, 0.1, "s")])
    assert "S1/b.wav" in cli("analyze", "c", "-o", "fresh", *LIGHT, "--labels", "tree").err
    assert "S1/b.wav" in cli("analyze", "c", "-o", "o", *LIGHT, "--labels", "tree", status=1).err
    assert len(column("file")) == 2


def test_one_flat_label_file_for_two_speakers_is_refused(cli, c):
    write_labels(Path("flat/a.tsv"), [(0, 0.1, "s")])
    errors = cli("analyze", "c", "-o", "o", *LIGHT, "--labels", "flat", status=1).err
    assert "S1/a.wav" in errors and "S2/a.wav" in errors
    assert not Path("o/phones.csv").exists()


def test_epg_files_may_be_named_like_notes_and_results(cli):
    Path("e").mkdir()
    for name in ("note", "tracks", "toe"):
        write_epg(Path(f"e/{name}.epg"), np.ones((20, 62), bool))
    assert "3 done" in cli("measure", "e").out


def test_no_page_keeps_its_sound(cli, c, speech):
    def with_sound():
        return [page.name for page in Path("o").rglob("*.html") if '"audio"' in page.read_text(encoding="utf-8")]

    record("drive/x.wav", speech, 9)
    cli("analyze", "c", "drive", "-o", "o", *LIGHT, "--format", "html")
    assert len(with_sound()) == 5
    Path("drive").rename("away")
    cli("analyze", "c/S1", "-o", "o", *LIGHT, "--no-audio")
    assert (with_sound(), len(list(Path("o").rglob("*.html")))) == ([], 4)
    record("c/S1/a.wav", speech, 8)
    cli("analyze", "c", "-o", "o", *LIGHT)
    assert with_sound() == []


def test_a_recording_that_breaks_leaves_every_view(cli, c):
    cli("analyze", "c", "-o", "o", *LIGHT, "--tracks", "2")
    Path("c/S1/a.wav").write_bytes(b"junk")
    cli("analyze", "c", "-o", "o", *LIGHT, status=1)
    assert len(column("file")) == 3 and agree()


def test_a_run_that_cannot_start_leaves_every_view_as_it_was(cli, c, monkeypatch):
    def refuse(_):
        raise palato.PalatoError("no weights")

    cli("analyze", "c", "-o", "o", *LIGHT)
    monkeypatch.setattr(palato.Model, "prepare", refuse)
    cli("analyze", "c", "-o", "o", *OTHER, status=1)
    assert len(column("file")) == 4 and agree()


def test_a_table_that_is_open_or_edited_is_named(cli, c, monkeypatch):
    def locked(draft, target, replace=Path.replace):
        if target.name == "phones.xlsx":
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    cli("analyze", "c", "-o", "o", *LIGHT, "--format", "xlsx")
    Path("c/S1/a.wav").unlink()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", locked)
        errors = cli("analyze", "c", "-o", "o", *LIGHT, status=1).err
    assert "phones.xlsx" in errors and "Excel" in errors
    cli("analyze", "c", "-o", "o", *LIGHT)
    assert agree()
    Path("o/phones.csv").write_bytes(b"mine")
    Path("c/S1/b.wav").unlink()
    assert "phones.csv: was edited" in cli("analyze", "c", "-o", "o", *LIGHT, status=1).err


class History:
    """Two corpora that a user keeps changing and analysing, whole or in part, into one folder."""

    def __init__(self, seed, speech):
        self.random, self.speech, self.count = random.Random(seed), speech, 0
        self.corpora = [Path("one"), Path("two")]
        for corpus in self.corpora:
            for name in ("S1/a", "S1/b", "S2/a"):
                record(corpus / f"{name}.wav", speech, self.fresh())
        self.options = {"model": "light", "tracks": 2}
        palato.run("analyze", self.corpora, "o", formats=["xlsx"], **self.options)

    def fresh(self):
        self.count += 1
        return self.count

    def any(self, pattern):
        return self.random.choice(sorted(self.random.choice(self.corpora).glob(pattern)))

    def add(self):
        record(self.any("S*") / f"{self.random.choice('abcd')}.wav", self.speech, self.fresh())

    def delete(self):
        path = self.any("*/*.wav")
        if len(list(path.parent.glob("*.wav"))) > 1:
            path.unlink()

    def relabel(self):
        write_labels(self.any("*/*.wav").with_suffix(".tsv"), [(0.1, 0.2 + self.fresh() / 1000, "ʃ")])

    def describe(self):
        path = self.any("*/*.wav")
        table = f"file,note{self.fresh() % 2}\n{path.parent.name}/{path.name},{self.count}\n"
        (path.parents[1] / "metadata.csv").write_text(table, encoding="utf-8")

    def rename_recording(self):
        path, name = self.any("*/*.wav"), f"r{self.fresh()}"
        for suffix in (".wav", ".tsv"):
            path.with_suffix(suffix).rename(path.with_name(name + suffix))

    def rename_speaker(self):
        folder = self.any("S*")
        folder.rename(folder.with_name(f"S{self.fresh()}"))

    def rename_corpus(self):
        """No run can find a folder under a name that it was never told, so one names it."""
        self.run(self.corpora)
        number = self.random.randrange(2)
        self.corpora[number] = self.corpora[number].rename(f"corpus{self.fresh()}")
        self.delete()
        self.run(self.corpora[number])

    def change_options(self):
        self.options = {"model": self.random.choice(["light", OTHER[1]]), "tracks": self.random.choice([2, 3])}

    def run(self, inputs=None):
        inputs = inputs or self.random.choice(
            [self.corpora[::-1], self.corpora[1], self.any("S*"), self.any("*/*.wav")]
        )
        assert palato.run("analyze", inputs, "o", **self.options).failures == []


@pytest.mark.parametrize("seed", range(6))
def test_any_history_gives_the_tables_of_one_fresh_run(seed, speech, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    history = History(seed, speech)
    changes = ("add", "delete", "relabel", "describe", "rename_recording", "rename_speaker", "rename_corpus")
    for number in range(3):
        for change in history.random.choices([*changes, "change_options"], k=4):
            getattr(history, change)()
        history.run()
        palato.run("analyze", history.corpora, fresh := Path(f"fresh{number}"), **history.options)
        for table in ("phones.csv", "tracks.csv"):
            assert Path("o", table).read_text(encoding="utf-8") == (fresh / table).read_text(encoding="utf-8")
        assert len(list(Path("o").rglob("*.frames.csv"))) == len(list(fresh.rglob("*.frames.csv")))
    assert agree()


def test_one_label_table_serves_only_the_recordings_that_it_names(cli, speech):
    for number, name in enumerate("ab"):
        record(f"c/{name}.wav", speech, number)
    arguments = ("analyze", "c", "-o", "o", *LIGHT, "--labels", "all.csv")
    Path("all.csv").write_text("file,start,end,phone\na.wav,0.05,0.2,s\n", encoding="utf-8")
    assert "could as well be" in cli(*arguments, status=1).err
    Path("all.csv").write_text(
        "file,start,end,phone\nx/a.wav,0,0.1,s\ny/a.wav,0.1,0.2,s\nb,0,0.1,s\n", encoding="utf-8"
    )
    assert "x/a.wav and y/a.wav" in cli(*arguments, status=1).err and column("file") == ["b.wav"]
    Path("all.csv").write_text("start,end,phone\n0.05,0.2,s\n", encoding="utf-8")
    assert "could as well be" in cli(*arguments, status=1).err
