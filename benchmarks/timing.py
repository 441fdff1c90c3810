"""What the timing scripts share: a fair environment, and a command's time and memory in a process of its own."""

import os
import platform
import subprocess
import sys
import time
from pathlib import Path

import psutil

_UNFAIR = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
PALATO = [sys.executable, "-m", "palato"]


def fair():
    """Start this script again if its environment would slow BLAS or imports."""
    if any(name in os.environ for name in _UNFAIR):
        environment = {name: value for name, value in os.environ.items() if name not in _UNFAIR}
        sys.exit(subprocess.call([sys.executable, *sys.argv], env=environment))
    memory = psutil.virtual_memory().total / 2**30
    info = Path("/proc/cpuinfo")
    names = (
        [line.split(":")[1] for line in info.read_text(encoding="ascii").splitlines() if "model name" in line]
        if info.exists()
        else []
    )
    print(f"{(names or [platform.processor()])[0].strip()}, {os.cpu_count()} cores, {memory:.0f} GB", flush=True)


def timed(work, *arguments):
    began = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - began, result


def run(*command):
    """Seconds, the peak resident megabytes of the process and its children together, and the output."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    while True:
        try:
            output = process.communicate(timeout=0.1)[0]
            break
        except subprocess.TimeoutExpired:
            try:
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            except psutil.NoSuchProcess:
                continue
    if process.returncode:
        raise RuntimeError(output)
    return time.perf_counter() - began, peak / 2**20, output
