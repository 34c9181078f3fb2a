"""Write an output safely: work lies beside it, can be resumed, and takes its place only when whole."""

import errno
import json
import os
import shutil
import stat
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from .errors import UsageError

_RUN, _LOCK, _UNFINISHED = "run.json", "lock", "unfinished"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class StagedOutput:
    """An output `path`, and the folder `work` beside it in which it is made."""

    work_suffix = ".partial"

    def __init__(self, path: str | os.PathLike[str], overwrite: bool = False, resume: bool = False) -> None:
        self.path = Path(path).expanduser().resolve()
        self.work = self.path.parent / f"{self.path.name}{self.work_suffix}"
        self.overwrite = overwrite
        self.resume = resume

    @property
    def scratch(self) -> Path:
        """A folder to fill and then rename. Whatever a kill leaves in it is never taken for work."""
        return self.work / _UNFINISHED

    def empty_scratch(self) -> Path:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()
        return self.scratch

    def check(self) -> None:
        """Refuse, without touching anything, if going on would destroy something or could not finish."""
        taken = any(self.path.iterdir()) if self.path.is_dir() else self.path.exists()
        if taken and not self.overwrite:
            state = "exists, so there is nothing to resume" if self.resume and not self._saved_work() else "exists"
            raise UsageError(f"{self.path} {state}; choose another output, or pass --overwrite to replace it")
        if self.path.is_mount() or self.path == Path.cwd():
            raise UsageError(f"{self.path} is in use as a mount point or working folder; name an output inside it")
        parent = next(folder for folder in self.path.parents if folder.exists())
        if not (parent.is_dir() and os.access(parent, os.W_OK)):
            raise UsageError(f"cannot write {self.path}, since {parent} is not a writable folder")
        if self._saved_work():
            if not (self.work / _RUN).exists():
                raise UsageError(f"{self.work} is in the way; move or delete it")
            if not (self.resume or self.overwrite):
                raise UsageError(
                    f"{self.work} holds an unfinished run; pass --resume to continue, or --overwrite to start again"
                )

    def check_apart_from(self, *sources: str | os.PathLike[str] | None, is_folder: bool = False) -> None:
        """As `check`, and refuse to replace one of the files or folders `sources`, or anything of another kind."""
        if self.path.exists():
            if not (self.path.is_dir() if is_folder else self.path.is_file()):
                raise UsageError(
                    f"{self.path} is not a {'folder' if is_folder else 'regular file'}; choose another output"
                )
            if is_folder and any(self.path.iterdir()):
                raise UsageError(f"{self.path} is a folder that holds files; choose another output, or delete it")
            for source in (Path(source) for source in sources if source):
                if _reads(source, self.path.stat()) or (source.exists() and source.resolve() in self.path.parents):
                    raise UsageError(f"{self.path} is also an input, or lies in one; choose another output")
        self.check()

    @contextmanager
    def working(self, run: Mapping[str, Any]) -> Iterator[None]:
        """Hold the work folder. `run` names all that the result depends on; only an equal run may resume."""
        self.check()
        self.work.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.work / _LOCK, blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise UsageError(f"another run is writing {self.path}") from None
        try:
            self._begin(json.loads(json.dumps(run)))
            yield
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            raise self.write_failure(error.strerror) from error
        finally:
            lock.release()
            if not self._saved_work():
                shutil.rmtree(self.work, ignore_errors=True)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """For an output made in one go: yield a path to write a file or folder to, which then becomes the output."""
        with self.working({}):
            made = self.empty_scratch() / self.path.name
            yield made
            self.deliver(made)

    def deliver(self, made: Path) -> None:
        """Put `made` in the output's place. What only its owner could read stays so."""
        if self.path.exists():
            shutil.copymode(self.path, made)
        made.replace(self.path)

    def write_failure(self, cause: object) -> OSError:
        remedy = ", and go on with --resume" if self._saved_work() else ""
        return OSError(f"cannot write to {self.work} ({cause}). If the disk is full, make room{remedy}")

    @contextmanager
    def reading_work(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise UsageError(
                f"cannot read the unfinished run in {self.work} ({type(error).__name__}). If it is damaged or from "
                "another release, pass --overwrite without --resume to start again"
            ) from error

    def discard_work(self) -> None:
        for entry in self._saved_work():
            self.discard(entry)

    def discard(self, entry: Path) -> None:
        """Delete a file or folder of the work, in a way that a kill cannot leave half of it under its name."""
        entry.rename(self.empty_scratch() / entry.name)
        self.empty_scratch()

    def _begin(self, run: dict[str, Any]) -> None:
        if self.resume and self._saved_work():
            with self.reading_work():
                earlier = json.loads((self.work / _RUN).read_text(encoding="utf-8"))
            if changed := [key for key in run | earlier if run.get(key) != earlier.get(key)]:
                raise UsageError(
                    f"cannot resume the run in {self.work}, since these have changed: {', '.join(changed)}. "
                    "Restore them, or pass --overwrite without --resume to start again"
                )
        else:
            self.discard_work()
            (self.work / _RUN).write_text(json.dumps(run, indent=2), encoding="utf-8")

    def _saved_work(self) -> list[Path]:
        entries = self.work.iterdir() if self.work.is_dir() else ()
        return [entry for entry in entries if entry.name not in (_RUN, _LOCK, _UNFINISHED)]


def check_standard_output_apart_from(*sources: Path) -> None:
    """Refuse `>> input`, which would feed results back in."""
    with suppress(OSError):  # a stream in memory has no descriptor
        output = os.fstat(sys.stdout.fileno())
        if stat.S_ISREG(output.st_mode) and any(_reads(source, output) for source in sources):
            raise UsageError("standard output is also an input; redirect it elsewhere")


def _reads(source: Path, file: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.fstat(sys.stdin.fileno()) if source == Path("-") else source.stat(), file)
    except OSError:
        return False
