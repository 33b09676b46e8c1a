"""The page's modules and styles as text that a single HTML file can hold."""

import posixpath
import re
from base64 import b64encode

from cutwise_service.web import ASSETS

_IMPORT = re.compile(r'(?<=from ")\.\.?/[^"]+(?=";$)', re.MULTILINE)
_FONT = re.compile(r'(?<=url\(")[^"]+\.woff2(?="\))')


def text(asset: str) -> str:
    return (ASSETS / asset).read_text(encoding="utf-8")


def import_map(entry: str) -> dict[str, str]:
    """The module `entry` and all that it imports, each as a data URL under its asset path."""
    source = text(entry)
    # A data URL has no folder, so a relative import becomes a name that the map resolves.
    rewritten = _IMPORT.sub(lambda found: _beside(entry, found[0]), source)
    modules = {entry: _data_url("text/javascript", rewritten.encode())}
    for relative in _IMPORT.findall(source):
        modules |= import_map(_beside(entry, relative))
    return modules


def stylesheet(asset: str) -> str:
    """A style sheet with its fonts inside it."""
    return _FONT.sub(
        lambda found: _data_url("font/woff2", (ASSETS / _beside(asset, found[0])).read_bytes()),
        text(asset),
    )


def _beside(asset: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(asset), relative))


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
