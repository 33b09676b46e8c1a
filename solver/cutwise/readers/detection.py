"""Which format a file is in: what it starts with decides, and then its name."""

import re
from pathlib import PurePath

from cutwise.errors import InvalidInput
from cutwise.options import FORMATS
from cutwise.readers.source import Source
from cutwise.values import shown

_SUFFIXES = {name: name for name in FORMATS} | {
    "net": "pajek",
    "paj": "pajek",
    "cyjs": "json",
    "xlsx": "csv",
}

_COMMENTS = rb"(?:\s|[#%][^\r\n]*+)*+"
_TITLE = rb"(?:[^*\r\n][^\r\n]*+\s++){1,30}+"
_STARTS = {
    "parquet": rb"PAR1[\x00-\x1f]",
    "graphml": rb"\s*+(?=<).*?<(?:\w+:)?graphml[\s>]",
    "gexf": rb"\s*+(?=<).*?<(?:\w+:)?gexf[\s>]",
    "mtx": rb"\s*+%+ ?MatrixMarket\s",
    "pajek": _COMMENTS + rb"\*(?:vertices|network|partition)\s|" + _TITLE + rb"\*vertices +\d",
    "tgf": rb"(?:\d++ ++[^\d\s][^\r\n]*+\s++)++#[ \r]*+\n\s*+\d++ ++\d",
    "gml": _COMMENTS + rb'(?:(?:creator|version)\s++(?:"[^"]*+"|\S++)\s++)*+graph\s*+\[',
    "json": rb'\s*+(?:\{\s*+["}]|\[\s*+[\[{])',
}

_UNPACK = "Unpack it, or pack the one file with gzip or zip."
_EXPORT = "Export it as CSV or GraphML."
_FOREIGN = {
    rb"\x89Cutwise graph": "a saved graph, which has no rows. Give the table itself.",
    rb"PK\x03\x04": "a zip archive or a workbook that is packed again. Unpack it.",
    rb"\xd0\xcf\x11\xe0": "an old or a locked Excel workbook. Save it as .xlsx or CSV.",
    rb"BZh\d1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd|\x1f\x8b": f"packed, but not by one gzip. {_UNPACK}",
    rb".{257}ustar[ \x00]{2}|.{257}ustar\x0000": f"a tar archive. {_UNPACK}",
    rb"\s*+<(?:!doctype )?html": "a web page. Download the raw file that the page shows.",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file that it stands for.",
    rb"\s*+(?:strict\s++)?(?:di)?graph\b[^\n{,]*+\s*+\{(?!['}])": f"in DOT format. {_EXPORT}",
    rb"\s*+nodedef>": f"in GDF format. {_EXPORT}",
    rb"\s*+dl[\s,]++n\s*+=": f"in UCINET's DL format. {_EXPORT}",
}


def format_of(source: Source, given: str | None) -> str:
    """One of `FORMATS`."""
    if given is not None:
        if given.lower() not in _SUFFIXES:
            raise InvalidInput(
                f"`format` is one of {', '.join(FORMATS)}, not {shown(given)}.", "format"
            )
        return _SUFFIXES[given.lower()]
    head = source.head(1 << 16).removeprefix(b"\xef\xbb\xbf")
    for name, start in _STARTS.items():
        if re.match(start, head, re.IGNORECASE | re.DOTALL):
            return name
    for start, what in _FOREIGN.items():
        if re.match(start, head, re.IGNORECASE | re.DOTALL):
            raise InvalidInput(f"The file is {what}")
    suffix = PurePath(source.name.lower().removesuffix(".gz")).suffix[1:]
    if suffix not in _SUFFIXES and head.lstrip().startswith(b"<?xml"):
        raise InvalidInput(f"The file is XML, but neither GraphML nor GEXF. {_EXPORT}")
    return _SUFFIXES.get(suffix, "edgelist")
