"""A PostgreSQL address: libpq's parameters, and what may be said of them in a message."""

import os
import re
import ssl
from urllib.parse import unquote

from psycopg import ProgrammingError, pq
from psycopg.conninfo import conninfo_to_dict

from cutwise_service.errors import CannotStart

WITHHELD = (
    "the details are withheld, as they could show a part of the password (in a URL, write @ as "
    "%40, / as %2F, ? as %3F and & as %26; elsewhere, put the password in single quotes)"
)

_OPTIONS = {option.keyword.decode(): option for option in pq.Conninfo.parse(b"")}
_SECRETS = {name for name, option in _OPTIONS.items() if option.dispchar == b"*"}
_SHOWN = ("service", "host", "hostaddr", "port", "dbname", "user")
_QUERY = re.compile(rf"\?(?:{'|'.join(_OPTIONS)})=")
# libpq would end a password at its first @ or /, and take the rest of it for a host to look up.
_LOGIN = re.compile(r"(?P<user>[^:/]*)(?::(?P<password>[^@]*(?:@[^/@]*)*))?@")


class Address:
    """A URL or key=value pairs. libpq fills in the rest from PG* variables and its files."""

    def __init__(self, text: str) -> None:
        self._given = _parameters(text)
        if not re.fullmatch(r"[0-9,+ ]*", self._given.get("port", "")):
            raise CannotStart("The database's port is not a number. Is the @ missing?")
        # Whether a slip has put some of a password where the driver would quote it.
        self.is_doubtful = any(
            re.search(r":|password=" if name == "user" else r"[^,]@|password=", value)
            for name, value in self._given.items()
            if name not in _SECRETS
        )

    def __str__(self) -> str:
        shown = (f"{name}={self._given[name]}" for name in _SHOWN if name in self._given)
        return "PostgreSQL" if self.is_doubtful else " ".join(["PostgreSQL", *shown])

    def parameters(self, **defaults: object) -> dict[str, str]:
        """Those that were given, and for the rest `defaults` where libpq's own would not do."""
        _share_authorities()
        added = {"client_encoding": "UTF8", "fallback_application_name": "cutwise"}
        added |= {name: str(value) for name, value in defaults.items() if not self._setting(name)}
        if not self._setting("service"):  # whose file would be overruled
            added |= self._verification()
            hosts = self._setting("host") + self._setting("hostaddr")
            if "," in hosts and not self._setting("target_session_attrs"):
                added["target_session_attrs"] = "read-write"  # follow a failover
        return self._given | added

    def _setting(self, name: str) -> str:
        return self._given.get(name) or os.environ.get((_OPTIONS[name].envvar or b"").decode(), "")

    def _verification(self) -> dict[str, str]:
        mode, authority = self._setting("sslmode"), self._setting("sslrootcert")
        if mode == "require" and self._given.get("sslrootcert", "system") != "system":
            return {"sslmode": "verify-ca"}  # libpq would skip the check if the file were missing
        own = os.path.expanduser("~/.postgresql/root.crt")
        if mode.startswith("verify-") and not authority and not os.path.exists(own):
            # libpq takes the word "system" with verify-full alone.
            bundle = ssl.get_default_verify_paths().cafile
            return {"sslrootcert": bundle if bundle and mode == "verify-ca" else "system"}
        return {}


def _parameters(text: str) -> dict[str, str]:
    login: dict[str, str] = {}
    try:
        if url := re.fullmatch(r"[\w+]+://(.*)", text, re.DOTALL):
            text = url[1]
            if found := _LOGIN.match(_QUERY.split(text)[0]):
                login = {name: unquote(part) for name, part in found.groupdict().items() if part}
                text = text[found.end() :]
            # With its own @ in front, libpq takes no later one for the end of a login.
            text = "postgresql://@" + text.replace(" ", "%20")
        given = login | {name: str(value) for name, value in conninfo_to_dict(text).items()}
        "".join(given.values()).encode()
    except UnicodeError:
        raise CannotStart("The database's address is not valid UTF-8.") from None
    except ProgrammingError as error:  # which quotes the text
        text = text.removeprefix("postgresql://@")
        reason = WITHHELD if re.search(r"(?i)@|pass|pwd|secret|key", text) else str(error).strip()
        raise CannotStart(f"The database's address cannot be read: {reason}.") from None
    return given


def _share_authorities() -> None:
    """psycopg's wheel has its own OpenSSL, which does not know where the system keeps them."""
    paths = ssl.get_default_verify_paths()
    for variable, path in (("SSL_CERT_FILE", paths.cafile), ("SSL_CERT_DIR", paths.capath)):
        if path:
            os.environ.setdefault(variable, path)
