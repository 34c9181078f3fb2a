"""Keep users' text from acting on a terminal."""


def printable(line: str) -> str:
    """Spell out control characters, line breaks too, as escapes."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in line)
