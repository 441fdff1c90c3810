import os

from conftest import python

MODULE = """
from palato.compiling import compiler

@compiler()
def twice(x):
    return 2 * x
"""
USE = "from kernel import twice; print(twice(21), sum(twice.stats.cache_hits.values()))"


def test_compiled_code_is_kept_where_it_can_be_and_runs_where_it_cannot(tmp_path):
    variables = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    for name in ("writable", "read-only"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "kernel.py").write_text(MODULE, encoding="utf-8")
    assert [python(USE, cwd=tmp_path / "writable", env=variables).split() for _ in range(2)] == [
        ["42", "0"],
        ["42", "1"],
    ]
    # A file in the place of each folder stops root from writing too.
    (blocked := tmp_path / "read-only" / "__pycache__").touch()
    variables |= {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    assert python(USE, cwd=blocked.parent, env=variables).split() == ["42", "0"]
