"""The `gance` command: a thin layer over the package's functions."""

import argparse
import importlib
import logging
import os
import pkgutil
import sys
from collections.abc import Sequence

import transformers
from huggingface_hub.errors import HTTPError

from . import __version__, commands
from .errors import GanceError
from .terminal import printable

_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(argv))
    command, resumable = options.pop("command"), options.pop("resumable", False)
    handler = logging.StreamHandler()
    handler.setFormatter(_PlainFormatter())
    logging.basicConfig(handlers=[handler])
    logging.getLogger(__package__).setLevel(logging.INFO)
    transformers.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    try:
        status = command(**options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        return _PIPE_CLOSED
    except (GanceError, OSError, HTTPError) as error:
        print(f"gance: error: {_plain(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        hint = " A run with an --output goes on with --resume." if resumable else ""
        print(f"gance: interrupted.{hint}", file=sys.stderr)
        return _INTERRUPTED
    return status or 0


class _PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _plain(super().format(record))


def _plain(message: str) -> str:
    return "\n".join(map(printable, message.split("\n")))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gance", description="Joint entity and relation extraction.", suggest_on_error=True
    )
    parser.add_argument("--version", action="version", version=f"gance-hf {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in (found.name for found in pkgutil.iter_modules(commands.__path__) if not found.name.startswith("_")):
        module = importlib.import_module(f"{commands.__name__}.{name}")
        summary = module.__doc__
        command = subparsers.add_parser(
            name, help=summary, description=summary, argument_default=argparse.SUPPRESS, suggest_on_error=True
        )
        command.set_defaults(command=module.run)
        module.add_options(command)
    return parser
