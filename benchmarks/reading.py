"""Show that reading is linear: time and peak memory for a file, and for the same file ten times over.

python benchmarks/reading.py export.json annotations.jsonl brat-folder
"""

import argparse
import json
import logging
import re
import shutil
import tempfile
import time
import tracemalloc
from pathlib import Path

from gance_hf.data.annotations import read_records
from gance_hf.data.files import file_kind, read_text


def repeated(source, times, folder):
    """Write `source` so many times over, unzipped, and return the new path."""
    target = folder / f"{times}-{source.name.removesuffix('.gz')}"
    if source.is_dir():
        for copy in range(times):
            shutil.copytree(source, target / str(copy))
        return target
    text = read_text(source)
    if text.lstrip().startswith("["):
        text = json.dumps(json.loads(text) * times, ensure_ascii=False)
    elif file_kind(source) == ".rel":  # new article ids, or the copies would merge
        text = "\n".join(re.sub(r"(?m)^(?=\d)", str(copy + 1), text) for copy in range(times))
    else:
        text = "\n".join([text] * times)
    target.write_text(text, encoding="utf-8")
    return target


def measure(path):
    """Return the records, the best of three times, and the peak of Python's memory in bytes."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        count = len(read_records(path))
        seconds.append(time.perf_counter() - start)
    tracemalloc.start()
    read_records(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return count, min(seconds), peak


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="+", type=Path)
    logging.disable(logging.WARNING)
    print("source | records, ten times over | seconds | MB | time ratio | memory ratio")
    for source in parser.parse_args().sources:
        with tempfile.TemporaryDirectory() as folder:
            once, tenfold = (measure(repeated(source, times, Path(folder))) for times in (1, 10))
        ratios = f"{tenfold[1] / once[1]:.1f} | {tenfold[2] / once[2]:.1f}"
        print(f"{source} | {tenfold[0]} | {tenfold[1]:.2f} | {tenfold[2] / 1e6:.0f} | {ratios}", flush=True)


if __name__ == "__main__":
    main()
