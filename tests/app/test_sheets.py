"""The sheets and reports that commands write, in a browser."""

import re
import shutil

from conftest import write_labels, write_sound

import palato
from palato.experiments.report import Report

LONG = "a-very-long-name-" * 6


def test_a_comparison_prints_on_one_page_and_fits_a_phone(page, speech, tmp_path):
    folder = tmp_path / LONG
    for number in range(5):
        sound = write_sound(folder / f"speaker/{number}.wav", speech[: 20_000 + 1000 * number])
        write_labels(sound.with_suffix(".tsv"), [(0.02, 0.1, "s"), (0.26, 0.34, "<b>"), (0.51, 0.61, "s")])
    shutil.copy(sound, folder / "unlabelled.wav")
    sheet, _ = palato.compare("s", "<b>", within=folder, model="light", acoustics=True).save(tmp_path / "out")
    page.goto(sheet.as_uri())
    assert "/<b>/ in" in page.inner_text("body")
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1
    for width in (320, 700):
        page.set_viewport_size({"width": width, "height": 600})
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_report_fits_a_phone(page, tmp_path):
    report = Report("A report")
    report.section("Data", f"Skipped /{LONG.replace('-', '')}.wav")
    report.table("wide", [f"column{number}" for number in range(20)], [[0.123] * 20])
    page.set_viewport_size({"width": 320, "height": 600})
    page.goto(report.publish(tmp_path, "report.html")[0].as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 320
