from pathlib import Path

import pytest

from palato import PalatoError
from palato.formats.files import atomic


def test_a_result_that_is_open_in_excel_is_named_and_kept(tmp_path, monkeypatch):
    def locked(draft, _):
        raise PermissionError(13, "Access is denied", str(draft))

    (path := tmp_path / "phones.csv").write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(PalatoError, match=r"phones\.csv: .*Excel"), atomic(path) as draft:
        draft.write_bytes(b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
