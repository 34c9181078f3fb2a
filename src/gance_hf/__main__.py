"""`python -m gance_hf`, which is how `accelerate launch -m` and `torchrun -m` start the command."""

import sys

from .cli import main

sys.exit(main())
