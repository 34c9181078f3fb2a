"""Rerun the papers' experiments, and write their tables and plots into docs/papers.md.

python benchmarks/papers                    # the protocol for two cores
python benchmarks/papers --full             # three seeds, ten ADE folds and base-size backbones throughout
python benchmarks/papers --only 'gance.*'   # some of the runs

A run whose result is in --results is not repeated, and a run that was killed goes on from its last saved state.
"""

import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[0] = str(HERE.parent)

from experiments.command import complete_all, options  # noqa: E402
from papers.measuring import measure  # noqa: E402
from papers.protocol import runs  # noqa: E402
from papers.reporting import write_report  # noqa: E402

parser = options(__doc__, HERE, "papers.md")
parser.add_argument("--elmo", metavar="WEIGHTS", help="ELMo's weights.hdf5, in place of frozen BERT")
args = parser.parse_args()
complete_all(runs(args.full, args.elmo), measure, args)
write_report(args.results, args.page)
