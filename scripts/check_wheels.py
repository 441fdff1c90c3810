"""Check that every supported system installs palato from wheels alone.

    uv run python scripts/check_wheels.py [--newest]

It checks the lock's releases, which needs no network. `pip install .` and `uv tool install .` ignore the lock and take
each library's newest release, even one that they must compile: `--newest` checks those, in a few minutes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SYSTEMS = ("x86_64-pc-windows-msvc", "x86_64-apple-darwin", "aarch64-apple-darwin", "x86_64-manylinux_2_28")
PYTHONS = ("3.11", "3.12", "3.13")
OLDEST_MACOS = "13.0"


def uv(*words: str | Path) -> None:
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    subprocess.run(["uv", *words], cwd=ROOT, env=variables, capture_output=True, text=True, check=True)


def check(system: str, python: str, is_newest: bool) -> None:
    target = ("--python-platform", system, "--python-version", python)
    with tempfile.TemporaryDirectory() as scratch:
        releases = Path(scratch, "pylock.toml")
        if is_newest:
            uv("pip", "compile", "pyproject.toml", "--extra", "cluster", *target, "-o", releases)
        else:
            uv("export", "--frozen", "--no-dev", "--extra", "cluster", "--no-emit-project", "-o", releases)
        uv("pip", "install", "--dry-run", "--only-binary", ":all:", "--target", scratch, *target, "-r", releases)


def main() -> None:
    parser = argparse.ArgumentParser(description="Check that palato installs from wheels alone.")
    parser.add_argument("--newest", action="store_true", help="the newest releases in place of the lock's")
    is_newest = parser.parse_args().newest
    for system, python in product(SYSTEMS, PYTHONS):
        try:
            check(system, python, is_newest)
        except subprocess.CalledProcessError as error:
            sys.exit(f"{system}, Python {python}: {error.stderr}")
    print(f"Wheels alone on {len(SYSTEMS)} systems and {len(PYTHONS)} Pythons.")


if __name__ == "__main__":
    main()
