"""One HTML file that needs no server and no network, and the parts that reports share."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from hashlib import sha256
from html import escape
from string import Template

from cutwise.session import Settings
from cutwise_service.web import inline
from cutwise_service.web.origin import Origin


def document(
    title: str,
    origin: Origin | None,
    settings: Settings,
    template: str,
    entry: str,
    data: object,
    **parts: str,
) -> str:
    """`parts` are markup for the `template`. The module `entry` finds `data` in the page."""
    origin, made = origin or Origin({}), f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    style = inline.stylesheet("styles/base.css") + inline.stylesheet("styles/report.css")
    import_map = json.dumps({"imports": inline.import_map(entry)})
    start = f'import "{entry}";'
    licences = (inline.text(f"vendor/{name}.LICENSE.txt") for name in ("chart", "inter"))
    return Template(inline.text("../document.html")).substitute(
        policy=(
            "default-src 'none'; img-src data:; font-src data:; "
            f"style-src {_digest(style)}; script-src data: {_digest(import_map)} {_digest(start)}"
        ),
        title=escape(title),
        style=style,
        content=Template(inline.text(f"../{template}")).substitute(parts, title=escape(title)),
        origin=definitions({**origin.facts, "Made": made}),
        notes="".join(f"<li>{escape(note)}</li>" for note in origin.notes),
        settings=definitions(_settings(settings)),
        data=json.dumps(data).replace("<", "\\u003c"),
        import_map=import_map,
        start=start,
        licences=escape("\n".join(licences)),
    )


def table(rows: Sequence[Sequence[str]], shades: Sequence[Sequence[int]] = ()) -> str:
    """The first row and the first column are headings. `shades` has one for each other cell."""
    head, body = "".join(f'<th scope="col">{escape(text)}</th>' for text in rows[0]), ""
    for row, (name, *cells) in enumerate(rows[1:]):
        body += f'<tr><th scope="row">{escape(name)}</th>'
        for column, text in enumerate(cells):
            style = f' class="shade-{shades[row][column]}"' if shades else ""
            body += f"<td{style}>{escape(text)}</td>"
        body += "</tr>"
    return f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody>"


def definitions(values: Mapping[str, str]) -> str:
    return "".join(
        f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>"
        for name, value in values.items()
    )


def findings_card(findings: list[str]) -> str:
    if not findings:
        return ""
    items = "".join(f"<li>{escape(finding)}</li>" for finding in findings)
    return (
        f'<section class="card stack"><h2>Findings</h2><ul class="findings">{items}</ul></section>'
    )


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def _settings(settings: Settings) -> dict[str, str]:
    return {
        name: f"{value:g}" if isinstance(value, float) else str(value)
        for name, value in asdict(settings).items()
        if name != "classes" and value is not None
    }


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
