"""Install the wheel and the git URL into fresh environments outside the checkout, and run the main job in each.

uv run python benchmarks/install.py [3.11 3.13]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL, **options)


with tempfile.TemporaryDirectory() as scratch:
    run("uv", "build", "--quiet", "--wheel", "--out-dir", scratch, ROOT)
    sources = {"wheel": next(Path(scratch).glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}
    for version in sys.argv[1:] or ("3.11", "3.13"):
        for name, source in sources.items():
            home = Path(scratch, name + version)
            run("uv", "venv", "--quiet", "--python", version, home)
            run("uv", "pip", "install", "--quiet", "--python", home, source)
            size = sum(path.stat().st_size for path in home.rglob("*") if path.is_file() and not path.is_symlink())
            for model in ("default", "light"):
                run(
                    home / ("Scripts" if os.name == "nt" else "bin") / "palato",
                    "analyze",
                    "--model",
                    model,
                    "-o",
                    model,
                    cwd=home,
                )
                assert (home / model / "sample.png").is_file()
            print(f"Python {version}, {name}: {size / 1e6:.0f} MB; both bundled models ran", flush=True)
