"""The HTML around figures and tables. Users' strings enter it only through `escaped` and `viewer`."""

import base64
import hashlib
import html
import json
from collections.abc import Iterable, Sequence
from importlib.resources import files

from ..data.record import Record
from ..data.schema import type_counts

# Each stand-in is one code point, so offsets still hold.
_STAND_INS = {
    **{code: 0x2400 + code for code in range(0x20) if chr(code) not in "\r\n"},  # Unicode's control pictures
    **dict.fromkeys([*range(0x80, 0xA0), *range(0xD800, 0xE000)], "\N{REPLACEMENT CHARACTER}"),
    **dict.fromkeys(map(ord, "\v\f\x85\u2028\u2029"), "\n"),
    ord("\t"): " ",
    0x7F: "\N{SYMBOL FOR DELETE}",
}
_FIRST_HUE, _GOLDEN_ANGLE = 255, 137.5  # the hues of the commonest types lie far apart

STATUS_LEGEND = (
    '<p class="legend"><span class="key right">✓ right</span> <span class="key missed">− missed</span> only in the '
    'gold <span class="key spurious">✗ spurious</span> only in the predictions</p>'
)


def visible(text: str) -> str:
    """Replace what a browser would drop, and what UTF-8 cannot hold."""
    return text.translate(_STAND_INS)


def escaped(text: object) -> str:
    return html.escape(visible(str(text)))


def page(title: str, body: str) -> str:
    """Return a whole document. Its policy lets it load nothing, and run no script but its own."""
    script = f"{_package_file('drawing.js')}\n{_package_file('viewer.js')}"
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return f"""<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escaped(title)}</title>
<style>{_package_file("page.css")}</style>
</head>
<body>
<noscript><p>Drawing the records needs JavaScript.</p></noscript>
{body}
<script type="module">{script}</script>
</body>
</html>
"""


def viewer(figures: list[Record], page_size: int, coloured_as: list[Record] | None = None) -> str:
    """Return the element in which viewer.js draws `figures`. Types have the colours that they have in `coloured_as`."""
    types = type_counts(coloured_as or figures, "entities").most_common()
    hues = [(name, (_FIRST_HUE + number * _GOLDEN_ANGLE) % 360) for number, (name, _) in enumerate(types)]
    data = json.dumps(
        {"records": figures, "hues": hues, "pageSize": page_size}, ensure_ascii=False, separators=(",", ":")
    )
    data = data.replace("<", r"\u003c")  # or a text could end the script element
    return f'<div class="viewer"><script type="application/json">{data}</script></div>'


def table(head: Sequence[str], rows: Iterable[Sequence[object]], totals: Iterable[Sequence[object]] = ()) -> str:
    def lines(rows: Iterable[Sequence[object]], tag: str) -> str:
        cells = ("".join(f"<{tag}>{escaped(cell)}</{tag}>" for cell in row) for row in rows)
        return "".join(f"<tr>{line}</tr>" for line in cells)

    return (
        f"<table><thead>{lines([head], 'th')}</thead><tbody>{lines(rows, 'td')}</tbody>"
        f"<tfoot>{lines(totals, 'td')}</tfoot></table>"
    )


def _package_file(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def columns(*parts: str) -> str:
    return f'<div class="columns">{"".join(parts)}</div>'
