"""Start `gance`. This lies outside the package, since importing that takes seconds in which Ctrl-C may come."""

import signal
import sys


def main() -> int:
    try:
        from gance_hf import cli
    except KeyboardInterrupt:
        print("gance: interrupted.", file=sys.stderr)
        return 128 + signal.SIGINT
    return cli.main()
