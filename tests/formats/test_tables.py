import io
import math
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from palato.formats.tables import csv_line, write_numbers, write_xlsx

NUMBERS = st.one_of(st.floats(), st.floats(-1100, 1100), st.floats(-2, 2, width=32))


def written(times, *blocks):
    file = io.BytesIO()
    write_numbers(file, np.array(times), *blocks)
    return [line.split(",") for line in file.getvalue().decode().splitlines()]


@given(st.lists(NUMBERS, min_size=1, max_size=30), st.sampled_from([3, 6]))
@example([-150.25, -99.9996, -100.0, 999.9996, 1000.0, -0.0004, 1e300, -math.inf, math.nan, 0.000001], 3)
@example([-99.9999996, 999.9999996, 0.000001, -0.001, 12.000345], 6)
def test_every_float_reads_back(values, decimals):
    column = np.array(values)[:, None]
    rows = written(np.arange(len(values)) * 0.01, (np.ones_like(column), 3), (column, decimals))
    for number, ((time, _, cell), value) in enumerate(zip(rows, values, strict=True)):
        assert float(time) == round(number * 0.01, 6)
        if math.isnan(value):
            assert cell == ""
        else:
            assert float(cell) == pytest.approx(value, abs=0.5001 * 10**-decimals, rel=1e-15)


def test_numbers_are_short_and_times_whole():
    values = np.array([[1, 0.5, -0.0001, np.nan, -12.25]], np.float32)
    assert written([123456789012.345], (values, 3), (values[:, :0], 6)) == [
        ["123456789012.345", "1", "0.500", "0", "", "-12.250"]
    ]


def test_text_stays_text():
    assert csv_line(['a"b', "=1+1", "@U", "", None, math.nan, 2]) == '"a""b","\'=1+1","@U",,,,2\n'


def test_a_spreadsheet_keeps_kinds_and_has_no_date(tmp_path):
    write_xlsx(tmp_path / "a.xlsx", ["a", "b", "c", "d"], [["=1", True, 2.5, math.inf]], sheet="sounds")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert [(cell.value, cell.data_type) for cell in book["sounds"][2]] == [
        ("=1", "s"),
        (True, "b"),
        (2.5, "n"),
        ("inf", "s"),
    ]
    assert book.properties.created.year == 2000


def test_a_file_name_that_is_not_unicode_goes_into_a_spreadsheet(tmp_path):
    write_xlsx(tmp_path / "a.xlsx", ["file"], [["\udce4.wav"]])
    with zipfile.ZipFile(tmp_path / "a.xlsx") as book:
        assert b">?.wav<" in book.read("xl/worksheets/sheet1.xml")
