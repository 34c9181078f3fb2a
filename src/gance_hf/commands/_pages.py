"""What the commands that write an HTML page share."""

from pathlib import Path

from ..corpus import check_output
from ..data.files import visible_files
from ..staging import StagedOutput


def check_page_output(output: Path, overwrite: bool, *sources: str | Path | None) -> None:
    """Refuse, before any work, an output that cannot be written or is a file of one of the `sources`."""
    paths = [Path(source) for source in sources if source]
    files = [file for path in paths for file in (visible_files(path) if path.is_dir() else [path])]
    check_output(StagedOutput(output, overwrite), files)
