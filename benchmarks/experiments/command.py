"""The command line of a set of experiments."""

import argparse
import json
import shutil
from fnmatch import fnmatch
from pathlib import Path

from filelock import FileLock, Timeout


def options(description, folder, page):
    """Return the parser for the experiments in `folder`, whose tables are in the manual's `page`."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("--full", action="store_true")
    add("--only", metavar="PATTERN", nargs="*", default=["*"], help="names of runs, with wildcards; none only reports")
    add("--data-dir", help="a folder with the data (default: download it)")
    add("--results", type=Path, default=folder / "results")
    add("--work", type=Path, default=Path("runs", folder.name), help="for checkpoints and cached features")
    add("--page", type=Path, default=folder.parents[1] / "docs" / page)
    add("--keep", action="store_true", help="keep each checkpoint after it is measured")
    return parser


def complete_all(runs, measure, args):
    """Save a result for each chosen run that has none, unless another process is at it."""
    for folder in (args.results, args.work):
        folder.mkdir(parents=True, exist_ok=True)
    for run in runs:
        if any(fnmatch(run.name, pattern) for pattern in args.only):
            try:
                with FileLock(args.work / f"{run.name}.lock", blocking=False):
                    complete(run, measure, args)
            except Timeout:
                print(f"{run.name} is left to the process that is running it.")


def complete(run, measure, args):
    saved = args.results / f"{run.name}.json"
    if saved.exists():
        return
    result = measure(run, args.work, args.data_dir)
    unfinished = saved.with_suffix(".partial")
    unfinished.write_text(json.dumps(result, ensure_ascii=False) + "\n", encoding="utf-8")
    unfinished.replace(saved)
    print(run.name, result.get("test") or result["milliseconds"], flush=True)
    if not args.keep:
        shutil.rmtree(args.work / run.name)
        (args.work / f"{run.name}.history.jsonl").unlink()
