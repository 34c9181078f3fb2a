"""Time `gance extract` in a process of its own, on an input and on ten times as much."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bare import Bare, seconds
from in_process import load

# A child's own high-water mark, on Linux. The one that `wait4` reports starts at its parent's.
WITH_PEAK_MEMORY = """
import re, sys
from gance_hf.cli import main
assert main(sys.argv[1:]) == 0
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def command(model, texts):
    """Return the seconds from start to exit, and the peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "rows.jsonl")
        rows.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        start = time.perf_counter()
        arguments = [sys.executable, "-c", WITH_PEAK_MEMORY, "extract", model, rows, "--output", f"{folder}/out.jsonl"]
        peak = subprocess.run(arguments, check=True, capture_output=True, text=True).stdout
        return time.perf_counter() - start, int(peak) // 1024


def scaling(model, once, tenfold):
    """The bare backbone reads only the smaller input, just before our run on it."""
    start_up, _ = command(model, ["A sentence."])
    yardstick = seconds(Bare(load(model)).reader([[{"text": text} for text in once]]))
    (short, short_peak), (long, long_peak) = command(model, once), command(model, tenfold)
    return (
        f"start-up {start_up:.1f} s; bare {yardstick:.1f} s; once {short:.1f} s, {short_peak} MB, "
        f"{yardstick / (short - start_up):.2f} × after start-up; ten times {long:.1f} s, {long_peak} MB, "
        f"{(long - start_up) / (short - start_up):.1f} times as long after start-up"
    )
