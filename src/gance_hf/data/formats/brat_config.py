"""brat's annotation.conf and visual.conf, and the type names that they allow."""

import re
from pathlib import Path

from ..files import read_text

_ANNOTATION_CONF = "annotation.conf"
# A line of hyphens is a separator there, and what looks like an escape must be escaped itself.
_FORBIDDEN = re.compile(r"[^A-Za-z0-9_-]|^-|_(?=x[0-9A-F]{4})")
_ESCAPE = re.compile(r"_x((?:10|[0-9A-F])?[0-9A-F]{4})_")
_SYMMETRIC = re.compile(r"\s*([^#\s|]+)[\s|].*<REL-TYPE>:\S*\bsymmetric")


def stored_name(name: str) -> str:
    """Return a type name as brat can hold it: "Live In" becomes Live_x0020_In."""
    return _FORBIDDEN.sub(lambda character: f"_x{ord(character[0]):04X}_", name)


def original_name(name: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), name)


def symmetric_types(document: Path) -> set[str]:
    """Return the stored names that the nearest annotation.conf above a document declares symmetric."""
    candidates = (folder / _ANNOTATION_CONF for folder in document.absolute().parents)
    config = next(filter(Path.is_file, candidates), None)
    lines = read_text(config).splitlines() if config else []
    return {match[1] for match in map(_SYMMETRIC.match, lines) if match}


def write_config(folder: Path, entity_types: set[str], relation_types: set[str], symmetric: set[str]) -> None:
    """Let people join any two entities, and show escaped types by their own names."""
    arguments = "Arg1:<ENTITY>, Arg2:<ENTITY>"
    relations = [
        f"{stored_name(name)}\t{arguments}" + ", <REL-TYPE>:symmetric" * (name in symmetric)
        for name in sorted(relation_types)
    ]
    _write_sections(
        folder / _ANNOTATION_CONF,
        entities=[stored_name(name) for name in sorted(entity_types)],
        relations=[f"<OVERLAP>\t{arguments}, <OVL-TYPE>:<ANY>", *relations],
        events=[],
        attributes=[],
    )
    labels = [
        f"{stored_name(name)} | {' '.join(name.replace('|', '/').split())}"
        for name in sorted(entity_types | relation_types)
    ]
    _write_sections(folder / "visual.conf", labels=labels, drawing=[])


def _write_sections(path: Path, **sections: list[str]) -> None:
    lines = [line for name, content in sections.items() for line in (f"[{name}]", *content, "")]
    path.write_bytes("\n".join(lines).encode(errors="replace"))
