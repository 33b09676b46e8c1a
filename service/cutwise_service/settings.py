"""The server's settings. Each is also a variable: `max_nodes` is CUTWISE_MAX_NODES."""

import re
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from cutwise.errors import LimitExceeded
from cutwise.limits import DEFAULT_LIMITS, Limits
from cutwise_service import machine

Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]

PORT = 8000
MAPPED_BYTES = 64 << 20

_IDLE_BYTES = 400 << 20
_LEAST_SHARE_BYTES = 128 << 20


def _share(memory: int) -> int:
    return max((memory - _IDLE_BYTES) // 3, _LEAST_SHARE_BYTES)


def _fitting(bytes_each: float, most: int) -> Any:
    """A default: as many as fit in one share of the memory, up to `most`."""

    def default(given: dict[str, Any]) -> int:
        return min(int(_share(given.get("memory_bytes", 0)) / bytes_each), most)

    return Field(default_factory=default)


class ServerSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="CUTWISE_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    host: str = "127.0.0.1"
    port: int = Field(default=PORT, ge=0, le=65535)
    database: str | None = Field(default=None, repr=False)
    api_key: SecretStr | None = None
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = ()
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    memory_bytes: PositiveInt = Field(default_factory=lambda: machine.memory_bytes())
    cache_bytes: PositiveInt = _fitting(1, 32 << 30)
    mapped_bytes: PositiveInt = MAPPED_BYTES
    graph_folder: Path | None = None
    snapshot_events: PositiveInt = 10_000
    wait_for_fits: bool = False
    database_connections: PositiveInt = 10
    database_seconds: Seconds = 60
    shutdown_seconds: PositiveInt = 330

    max_body_bytes: PositiveInt = _fitting(8, 256 << 20)
    max_upload_bytes: PositiveInt = _fitting(1, 8 << 30)
    max_unpacked_bytes: PositiveInt = _fitting(1, DEFAULT_LIMITS.max_unpacked_bytes)
    max_unpack_ratio: PositiveInt = DEFAULT_LIMITS.max_unpack_ratio
    max_nodes: PositiveInt = _fitting(600, DEFAULT_LIMITS.max_nodes)
    max_edges: PositiveInt = _fitting(75, DEFAULT_LIMITS.max_edges)
    max_id_length: PositiveInt = DEFAULT_LIMITS.max_id_length
    max_nesting: PositiveInt = DEFAULT_LIMITS.max_nesting
    max_columns: PositiveInt = DEFAULT_LIMITS.max_columns
    max_attribute_bytes: PositiveInt = _fitting(2, DEFAULT_LIMITS.max_attribute_bytes)
    max_relations: PositiveInt = DEFAULT_LIMITS.max_relations
    max_classes: PositiveInt = 1_000
    max_batch: PositiveInt = _fitting(3_000, 2_000_000)
    max_draws: PositiveInt = 10_000
    max_solve_seconds: Seconds = 300
    max_running_solves: PositiveInt = 8
    max_waiting_solves: int = Field(default=64, ge=0)
    max_waiting_requests: int = Field(default=256, ge=0)

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _split_at_commas(cls, value: object) -> object:
        return value.lower().replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("port", mode="before")
    @classmethod
    def _no_service_link(cls, value: object) -> object:
        """Kubernetes sets CUTWISE_PORT to the address of a Service that is called cutwise."""
        return PORT if str(value).startswith(("tcp://", "udp://", "sctp://")) else value

    @field_validator("memory_bytes", mode="before")
    @classmethod
    def _percentage(cls, value: object) -> object:
        if not (given := re.fullmatch(r"([0-9]+)%", str(value))):
            return value
        if int(given[1]) > 100:
            raise ValueError("a share of the memory is at most 100%")
        return machine.memory_bytes() * int(given[1]) // 100

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value() if key else ""
        if not all("!" <= character <= "~" for character in text):
            raise ValueError("a key is made of ASCII letters, digits and signs, with no spaces")
        return key if text else None

    @property
    def limits(self) -> Limits:
        """The limits that the library applies to graphs and files."""
        names = {field.name for field in fields(Limits)}
        return Limits(**self.model_dump(include=names))

    def check(self, name: str, found: int, what: str) -> None:
        """Refuse `found` of `what` (such as "classes") if that is past the limit `name`."""
        if found > getattr(self, name):
            raise LimitExceeded(f"The request has {found:,} {what}, {self.past(name)}", limit=name)

    @property
    def share_bytes(self) -> int:
        """Loaded graphs and sessions get this much, as do requests, and as do child processes."""
        return _share(self.memory_bytes)

    def check_memory(self, size: int, what: str, way_out: str) -> None:
        """Refuse `what` (such as "The session") if its `size` is more than one share."""
        if size > self.share_bytes:
            raise LimitExceeded(
                f"{what} needs about {size >> 20:,} MiB, and may have {self.share_bytes >> 20:,}. "
                f"It would take the server {self.past('memory_bytes', way_out)}",
                limit="memory_bytes",
            )

    def past(self, name: str, way_out: str = "Send less") -> str:
        """The end of a sentence that names a limit, and the way out."""
        value = getattr(self, name)
        limit = f"{value:,}" if isinstance(value, int) else f"{value:g}"
        return f"past the limit {name} of {limit}. {way_out}, or raise CUTWISE_{name.upper()}."
