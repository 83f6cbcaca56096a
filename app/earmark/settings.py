"""The service's settings, from EARMARK_* environment variables."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from earmark.errors import BadInput

_USUAL_PORTS = {"http": 80, "https": 443}
LOOPBACK_HOSTS = {"127.0.0.1", "localhost", "::1"}
LOOPBACK_ADVICE = (
    "Links work on this computer only. For ones that others can open, set EARMARK_PUBLIC_URL "
    "to this machine's address and run `earmark serve --host 0.0.0.0`."
)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="EARMARK_", env_ignore_empty=True, hide_input_in_errors=True)

    data: Path = Field(default=Path("~/.earmark"), validate_default=True)
    database_url: str | None = Field(default=None, repr=False)  # it may hold a password
    audio_url: str | None = Field(default=None, repr=False)
    token: SecretStr | None = None
    public_url: str = "http://127.0.0.1:8000"
    max_upload_mb: int = Field(default=8192, gt=0)
    max_files: int = Field(default=50_000, gt=0)
    max_playback_mb: int = Field(default=4096, gt=0)  # of the cache of what listeners hear
    max_new_listeners: int = Field(default=2000, gt=0)  # a minute
    max_sign_in_attempts: int = Field(default=10, gt=0)
    models: str | None = None  # names and paths, with commas; None allows the metrics' defaults
    device: str | None = None

    @field_validator("data")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().resolve()

    @field_validator("public_url")
    @classmethod
    def _web_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in _USUAL_PORTS or not parts.hostname:
            raise ValueError("must be a full address, such as https://listen.example.org")
        if parts.query or parts.fragment or "@" in parts.netloc:
            raise ValueError("must have no user name, ? or #")
        if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", path := parts.path.rstrip("/"), re.ASCII):
            raise ValueError("its path may have only a-z, A-Z, 0-9 and - _ . ~ between single slashes")
        # As browsers write it in Origin.
        port = "" if parts.port in {None, _USUAL_PORTS[parts.scheme]} else f":{parts.port}"
        host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
        return f"{parts.scheme}://{host}{port}{path}"

    @property
    def path_prefix(self) -> str:
        """Such as /lab, or nothing."""
        return urlsplit(self.public_url).path

    @property
    def origin(self) -> str:
        return self.public_url.removesuffix(self.path_prefix)

    @property
    def max_upload_bytes(self) -> int:
        return self.max_upload_mb * 2**20

    @property
    def max_playback_bytes(self) -> int:
        return self.max_playback_mb * 2**20

    @property
    def link_advice(self) -> str | None:
        """What to say beside a link that only this computer can open."""
        return LOOPBACK_ADVICE if urlsplit(self.public_url).hostname in LOOPBACK_HOSTS else None

    def link(self, code: str) -> str:
        return f"{self.public_url}/listen/{code}"


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"EARMARK_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise BadInput("; ".join(faults)) from error
