"""Rerun the papers' experiments, and write their tables and plots into docs/papers.md.

python benchmarks/papers                    # the protocol for two cores
python benchmarks/papers --full             # three seeds, ten ADE folds and base-size backbones throughout
python benchmarks/papers --only 'gance.*'   # some of the runs

A run whose result is in --results is not repeated, and a run that was killed goes on from its last saved state.
"""

import argparse
import json
import shutil
from fnmatch import fnmatch
from pathlib import Path

from filelock import FileLock, Timeout
from measuring import measure
from protocol import runs
from reporting import write_report

HERE = Path(__file__).parent


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("--full", action="store_true")
    add("--only", metavar="PATTERN", nargs="*", default=["*"], help="names of runs, with wildcards; none only reports")
    add("--elmo", metavar="WEIGHTS", help="ELMo's weights.hdf5, in place of frozen BERT")
    add("--data-dir", help="a folder with the data (default: download it)")
    add("--results", type=Path, default=HERE / "results")
    add("--work", type=Path, default=Path("runs/papers"), help="for checkpoints and cached features")
    add("--page", type=Path, default=HERE.parents[1] / "docs" / "papers.md")
    add("--keep", action="store_true", help="keep each checkpoint after it is measured")
    args = parser.parse_args()

    for folder in (args.results, args.work):
        folder.mkdir(parents=True, exist_ok=True)
    for run in runs(args.full, args.elmo):
        if any(fnmatch(run.name, pattern) for pattern in args.only):
            try:
                with FileLock(args.work / f"{run.name}.lock", blocking=False):
                    complete(run, args)
            except Timeout:
                print(f"{run.name} is left to the process that is running it.")
    write_report(args.results, args.page)


def complete(run, args):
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


if __name__ == "__main__":
    main()
