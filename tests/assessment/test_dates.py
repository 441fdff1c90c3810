from pathlib import PurePath

import pytest

from palato import PalatoError
from palato.assessment.dates import visit_date


@pytest.mark.parametrize(
    "text", ["2025-03-14", "2025/3/14", "20250314", "14.03.2025", "3/14/2025", "14/3/2025", "2025-03-14 00:00:00"]
)
def test_dates_as_spreadsheets_write_them(text):
    assert visit_date(PurePath("2020-01-01/a.wav"), {"Date": text}) == "2025-03-14"


def test_the_nearest_dated_folder_serves_without_a_column():
    assert visit_date(PurePath("2020-01-01/mia/visit 2025_03_14/words/a.wav"), {"date": ""}) == "2025-03-14"
    assert visit_date(PurePath("0001/200104/a.wav"), {}) == ""


@pytest.mark.parametrize(("text", "cause"), [("3/4/2025", "2025-03-04 or 2025-04-03"), ("soon", "not understood")])
def test_an_unclear_date_is_refused(text, cause):
    with pytest.raises(PalatoError, match=cause):
        visit_date(PurePath("a.wav"), {"date": text})
