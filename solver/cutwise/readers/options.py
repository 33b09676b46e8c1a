"""What the caller has said about a file; None leaves the matter to the reader."""

from dataclasses import dataclass

from cutwise.errors import InvalidInput
from cutwise.values import shown

_DELIMITER_WORDS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
_DECIMAL_WORDS = {"point": ".", ".": ".", "comma": ",", ",": ","}


@dataclass
class Options:
    """The options of `read_graph` and `read_labels` that reach the reader of a format."""

    format: str | None = None
    header: bool | None = None
    source: str | None = None
    target: str | None = None
    weight: str | None = None
    node: str | None = None
    label: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    comments: bool | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            kind, words = (
                (bool, "true or false") if name in ("header", "comments") else (str, "text")
            )
            if value is not None and not isinstance(value, kind):
                raise InvalidInput(f"`{name}` must be {words}, not {shown(value)}.")
            if value == "":  # a form field that was left blank
                setattr(self, name, None)
        if self.delimiter is not None:
            self.delimiter = _DELIMITER_WORDS.get(self.delimiter.lower(), self.delimiter)
            if self.delimiter not in tuple(",;\t |:~^"):
                raise InvalidInput(
                    "`delimiter` is comma, semicolon, tab, space or one of | : ~ ^, "
                    f"not {shown(self.delimiter)}."
                )
        if self.decimal is not None:
            if self.decimal.lower() not in _DECIMAL_WORDS:
                raise InvalidInput(f"`decimal` is point or comma, not {shown(self.decimal)}.")
            self.decimal = _DECIMAL_WORDS[self.decimal.lower()]

    @property
    def unweighted(self) -> bool:
        """Whether every edge is to weigh 1, whatever the file says."""
        return self.weight is not None and self.weight.lower() == "none"
