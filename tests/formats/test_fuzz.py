"""Damaged copies of every format that palato parses itself give a result or a message, never another error.

PALATO_FUZZ sets the number of copies of each.
"""

import contextlib
import json
import os
import random

import pytest

from palato import PalatoError, load_recipe
from palato.corpus.annotation import read_phone_map
from palato.corpus.discovery import Reading
from palato.corpus.metadata import Metadata
from palato.formats.epg import read_epg
from palato.formats.labels import Clock, choose_tiers, read_labels
from palato.phones.alphabets import ALPHABETS, Alphabet

ITEM = {"id": 1, "sampleStart": 0, "sampleDur": 99, "labels": [{"name": "Phonetic", "value": "a"}]}
SEEDS = {
    "a.lab": "0 100000 x^x-sil+a[2] -1.5 a w\n100000 900000 b\n",
    "b.lab": "signal a\n#\n0.1 125 a\n0.2 -1 .\n",
    "a.lablaut": "#\n0.1 -1 a\t+x\n0.2 -1 \t-x\n0.3 -1 .\n",
    "a.tsv": "start\tend\tlabel\n0\t0,5\ta\n",
    "a.csv": '0,0.5,"a"\n0.5,1,b\n',
    "b.csv": "BEGIN;DURATION;TOKEN;MAU;ORT\n0;99;0;a;b\n100;99;0;c;b\n",
    "c.csv": "file,start,dur_ms,phone,word,speaker\na,0:00.1,20,a,b,c\n",
    "a.txt": "0\t0.5\tword\n0\t0.2\ta\n0.2\t0.5\tb\n",
    "b.txt": "phones\tS\t00:00:00.100\t0.1\t00:00:00.200\t0.2\ta\n",
    "b.json": '{"tiers": {"phones": {"entries": [[0, 0.5, "a"]]}}}',
    "a.TextGrid": '"ooTextFile" "TextGrid" 0 1 <exists> 1 "IntervalTier" "phones" 0 1 1 [1]: 0 1 "a"',
    "b.TextGrid": '"Praat chronological TextGrid text file" 0 1 1 "IntervalTier" "phones" 0 1 ! x\n1 0 1 "a"',
    "a.phn": "0 100 h#\n100 900 a\n",
    "a.mlf": '#!MLF!#\n"*/a.lab"\n0 100000 a_s2 1 a 2 w\n.\n',
    "a.ctm": "a 1 0.1 0.2 b 0.9\na 1 * * <ALT_BEGIN>\n",
    "a.par": "LHD: P\nSAM: 16000\nORT: 0 a\nMAU: 0 99 0 a\nPHO: 0 99 0 #a-b\n",
    "a.json": json.dumps(
        {"sampleRate": 100, "levels": [{"type": "SEGMENT", "items": [ITEM]}], "links": [{"fromID": 2, "toID": 1}]}
    ),
    "a.eaf": '<D><T><TIME_SLOT TIME_SLOT_ID="1" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="2" TIME_VALUE="9"/>'
    '</T><TIER TIER_ID="p">'
    '<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a" TIME_SLOT_REF1="1" TIME_SLOT_REF2="2">'
    "<ANNOTATION_VALUE>a</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER></D>",
    "a.epg": "SSFF -- (c) SHLRC\nMachine IBM-PC\nRecord_Freq 100\nStart_Time 0\nColumn epg BYTE 8\n-----------------\n"
    + "a" * 16,
    "a.epg.csv": "time," + ",".join(f"e{k}" for k in range(1, 63)) + "\n0" + ",1" * 62 + "\n0.01" + ",0" * 62,
    "metadata.csv": "file,speaker\na.wav,x\n",
    "map.csv": "label;ipa;part;own\na;t͡ʃ;release;+\n",
    "a.toml": (
        'base = "light"\nC = 2\nprojection = [8]\n[front_end]\nname = "cepstra"\nstride = 2\n[targets.e1]\nC = 1\n'
    ),
}
PIECES = [
    "",
    "\n",
    " ",
    "\t",
    ",",
    ";",
    '"',
    "#",
    "-",
    "0",
    "-1",
    "1e999",
    "nan",
    "9" * 30,
    "9" * 5000,
    "\0",
    "\ufeff",
    "[]",
    "{}",
    "null",
    "١",
    "²",
    ".",
]


def parse(path):
    if ".epg" in path.name:
        return read_epg(path)
    readers = {
        "metadata.csv": Metadata.of,
        "map.csv": lambda own: read_phone_map(Reading(phone_map=own)),
        "a.toml": load_recipe,
    }
    if path.name in readers:
        return readers[path.name](path)
    labels = [phone.label for speech in choose_tiers(read_labels(path, Clock(16_000, 1.0))) for phone in speech.phones]
    return [Alphabet(name).phone(label) for name in ALPHABETS for label in labels]


@pytest.mark.parametrize("name", SEEDS)
def test_damaged_copies(tmp_path, name):
    rng, path = random.Random(name), tmp_path / name
    path.write_bytes(SEEDS[name].encode())
    assert parse(path)
    for _ in range(int(os.environ.get("PALATO_FUZZ", 150))):
        text = SEEDS[name]
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            text = (
                text[:at]
                + rng.choice([*PIECES, text[rng.randrange(len(text) + 1) :][:20]])
                + text[at + rng.choice([0, 1, 1, 3, 9, 999]) :]
            )
        path.write_bytes(text.encode())
        try:
            with contextlib.suppress(PalatoError):
                parse(path)
        except Exception as error:
            pytest.fail(f"{error!r:.200} for {text!r:.400}")
