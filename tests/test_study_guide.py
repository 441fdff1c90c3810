"""The study guide runs as it is written, from recordings and transcripts to a model and a figure in R."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
from conftest import missing, needs_program
from PIL import Image

GUIDE = (Path(__file__).parents[1] / "docs/study.md").read_text(encoding="utf-8")


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", GUIDE, re.S))


def run_r(code):
    Path("study.R").write_text(code, encoding="utf-8")
    needs_program("Rscript")
    return subprocess.run(["Rscript", "study.R"], capture_output=True, encoding="utf-8", check=False)


def test_the_guide_finds_that_l_has_a_higher_f2_before_front_vowels(cli, data, encoder, no_pictures, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    if run_r("library(lme4); library(ggplot2)").returncode:
        missing("R lacks lme4 or ggplot2")
    shutil.copytree(data / "timit", "corpus", ignore=shutil.ignore_patterns("*.phn", "*.wrd", "README"))
    shutil.copytree(data / "timit/dr3-madc0", "labelled/madc0", ignore=shutil.ignore_patterns("s[ix]*"))
    for line in blocks("sh").splitlines():
        cli(*shlex.split(line)[1:])

    ran = run_r(blocks("r") + "stopifnot(nrow(tracks) == 5 * nrow(phones))")
    assert ran.returncode == 0, ran.stderr
    low, high = map(float, ran.stdout.split()[-2:])
    assert 0 < low < high < 600
    assert np.asarray(Image.open("l-tracks.png").convert("L")).std() > 5

    [contrast] = Path("sheets").glob("*.csv")
    centroid = pd.read_csv(contrast).set_index("measure").loc["spectral_centroid_hz"]
    assert centroid["high"] < -500 and centroid["separability_all"] > 0.85
    joined = pd.read_csv("out-labelled/phones.csv")
    assert joined.query("ipa == 'ɡ'")["part"].isna().tolist() == [True, True]
    documented = set(re.findall(r"`(\w+)`", GUIDE))
    for table in ("phones", "tracks"):
        columns = pd.read_csv(f"out/{table}.csv").columns
        # The guide gives a pattern for the features and indices, and F1 stands for the other formants.
        own = {name for name in columns if re.search("spectral|_db|_hz", name) and not name.startswith(("f2", "f3"))}
        assert own <= documented
