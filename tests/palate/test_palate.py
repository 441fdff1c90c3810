import csv
import re

import numpy as np
import pandas as pd
import pytest
from conftest import write_epg
from hypothesis import given
from hypothesis.extra.numpy import arrays

import palato
from palato.formats.epg import EpgOptions, read_epg
from palato.palate.indices import INDICES, indices, variability
from palato.palate.layout import COLUMN, ELECTRODES, MIRRORED, ROW, row_shares
from palato.palate.typical import typical_contacts, typical_pattern
from palato.phones.ipa import parse
from palato.timebase import frame_times

CONTACTS = np.random.default_rng(0).random((400, 62)) < 0.4


def test_indices_match_emur(cli, data):
    cli("measure", data / "epg/english-phrase/coutts2.epg", "-o", "out")
    ours, theirs = pd.read_csv("out/coutts2.frames.csv"), pd.read_csv(data / "epg/english-phrase-emuR-indices.csv")
    assert np.allclose(ours["time"], 0.0012 + np.arange(393) / 200)
    assert np.array_equal(ours[list(ELECTRODES)].to_numpy()[:, COLUMN < 4].sum(axis=1), theirs["left_half"])
    assert np.allclose(62 * ours["contact"], theirs["epgsum"], atol=1e-4)
    for name, column in {
        "cog": "epgcog",
        "anteriority": "epgai",
        "centrality": "epgci",
        "dorsopalatal": "epgdi",
    }.items():
        assert np.allclose(ours[name].fillna(0), theirs[column], atol=3e-6), name


def test_an_empty_palate_a_groove_and_a_closure():
    sides = (COLUMN == 0) | (COLUMN == 7)
    patterns = np.array([ROW < 0, sides | ((ROW == 1) & (COLUMN != 3) & (COLUMN != 4)), sides | (ROW >= 6), COLUMN > 4])
    found = dict(zip(INDICES, indices(patterns).T, strict=True))
    assert np.array_equal(found["constriction_row"], [np.nan, 2, 7, np.nan], equal_nan=True)
    assert np.array_equal(found["constriction_width"], [np.nan, 2, 0, np.nan], equal_nan=True)
    assert np.allclose(found["asymmetry"], [np.nan, 0, 0, 1], equal_nan=True)
    assert (found["anteriority"][0], found["velar"][2]) == (0, 1)
    assert np.isnan(found["cog"][0])
    assert variability(np.array([ROW == 1, ROW == 1, ROW == 1, ROW < 0])) == pytest.approx(8 * 0.25 / 62)


@given(arrays(bool, (3, 62)))
def test_mirroring_changes_only_the_sign_of_asymmetry(contacts):
    signs = [-1 if name == "asymmetry" else 1 for name in INDICES]
    assert np.allclose(indices(contacts) * signs, indices(contacts[:, MIRRORED]), equal_nan=True, atol=1e-6)


def test_ssff_with_rate_offset_and_mirror(tmp_path):
    path = write_epg(tmp_path / "a.epg", CONTACTS, 100, 0.5)
    assert np.array_equal(read_epg(path).contacts, CONTACTS)
    changed = read_epg(path, EpgOptions(200, -0.1, mirror=True))
    assert np.allclose(changed.times[:2], [0.4, 0.405])
    assert np.array_equal(changed.contacts, CONTACTS[:, MIRRORED])


def test_mocha_has_the_back_row_first_and_the_top_bit_on_the_left(tmp_path):
    (path := tmp_path / "a.epg").write_bytes(bytes([0x80, 0, 0, 0, 0, 0, 0, 0x40, 255, 255, 255, 255]) * 388)
    epg = read_epg(path, audio_seconds=2.218)
    assert [ELECTRODES[k] for k in np.flatnonzero(epg.contacts[0])] == ["e1", "e55"]
    assert (len(epg.times), epg.times[1]) == (388, 0.005)
    with pytest.raises(palato.PalatoError, match="not MOCHA"):
        read_epg(path, audio_seconds=20)


@pytest.mark.parametrize(
    "options",
    [{}, {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"}, {"sep": "\t", "encoding": "utf-16"}, {"header": False}],
)
def test_epg_csv_as_spreadsheets_save_it(tmp_path, options):
    table = pd.DataFrame(CONTACTS.astype(int), columns=[name.upper() for name in ELECTRODES])
    table.insert(0, "Time", np.arange(400) / 100)
    table.to_csv(tmp_path / "a.csv", index=False, **options)
    epg = read_epg(tmp_path / "a.csv")
    assert np.array_equal(epg.contacts, CONTACTS)
    assert epg.times[-1] == 3.99


def test_an_estimate_is_never_read_as_a_measurement(cli):
    cli("analyze", "--model", "light", "--format", "ssff")
    assert "0 or 1" in cli("measure", "out/sample.frames.csv", "-o", "again", status=1).err
    assert "estimated" in cli("measure", "out/sample.tracks.ssff", "-o", "again", status=1).err


def test_the_dead_electrode_of_the_german_speaker(cli, data):
    notes = cli("measure", data / "epg/german-whole", "-o", "out").err
    assert notes.strip().endswith("neighbours do: e46")


@pytest.mark.parametrize("name", ["german-whole", "english-phrase"])
def test_a_lag_is_reported_only_where_there_is_one(cli, data, name):
    def lags(offset):
        notes = cli("measure", data / "epg" / name, "--epg-offset", offset).err
        return [float(found) for found in re.findall(r"likely lag.* add (\S+) to --epg-offset", notes)]

    assert lags(0) == []
    assert [*lags(0.12), *lags(-0.1)] == pytest.approx([-0.12, 0.1], abs=0.035)


@pytest.mark.parametrize(
    ("folder", "label", "place", "ipa"),
    [
        ("polish-fricatives", "s->s", 0.5, "s"), ("polish-fricatives", "S->S", 0.5, "ʂ"),
        ("polish-fricatives", "c->c", 0.5, "ɕ"),
        ("polish-fricatives", "x->x", 0.5, "x"), ("english-assimilation", "s->k", 0.35, "s"),
        ("english-assimilation", "n->g", 0.1, "n"), ("english-assimilation", "n->k", 0.7, "k"),
    ],
)  # fmt: skip
def test_the_typical_table_resembles_measured_contact(data, folder, label, place, ipa):
    folder = data / "epg-without-audio" / folder
    rows = csv.DictReader((folder / "tokens.csv").read_text(encoding="utf-8").splitlines())
    tokens = [read_epg(folder / row["file"]).contacts for row in rows if row["label"] == label]
    measured = np.mean([token[int(place * len(token))] for token in tokens], axis=0) > 0.5
    assert (typical_pattern(parse(ipa)[0]) == measured).mean() >= 0.85


def contacts_of(*symbols):
    segments = [(0.1 * k, 0.1 * k + 0.1, parse(symbol)[0]) for k, symbol in enumerate(symbols)]
    return typical_contacts(segments, frame_times(60, 0.005), 0.005)


def test_typical_contact_builds_up_and_releases_whatever_the_vowels():
    second_row = row_shares(contacts_of("a", "t", "a"))[:, 1]
    assert (np.diff(second_row[:30]) >= 0).all()
    assert (np.diff(second_row[30:]) <= 0).all()
    assert set(second_row) == {0, 0.25, 0.5, 0.75, 1}
    for vowel in "ia":
        assert np.array_equal(contacts_of(vowel, "k", vowel)[30], typical_pattern(parse("k")[0]))
