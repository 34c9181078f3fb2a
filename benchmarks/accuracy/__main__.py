"""Train the default recipe on each benchmark, and write the tables of docs/results.md.

python benchmarks/accuracy                      # three seeds on CoNLL04, three ADE folds, one seed for the rest
python benchmarks/accuracy --full               # three seeds throughout, and ten ADE folds
python benchmarks/accuracy --only 'conll04.*'   # some of the runs

A run whose result is in --results is not repeated, and a run that was killed goes on from its last saved state.
"""

import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[0] = str(HERE.parent)

from accuracy.measuring import measure  # noqa: E402
from accuracy.protocol import runs  # noqa: E402
from accuracy.reporting import write_report  # noqa: E402
from experiments.command import complete_all, options  # noqa: E402

args = options(__doc__, HERE, "results.md").parse_args()
complete_all(runs(args.full), measure, args)
write_report(args.results, args.page)
