"""The service's settings, from EARMARK_* environment variables."""

from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from earmark.errors import BadInput

LOOPBACK_HOSTS = {"127.0.0.1", "localhost", "::1"}
LOOPBACK_ADVICE = (
    "Links work on this computer only. For ones that others can open, set EARMARK_PUBLIC_URL "
    "to this machine's address and run `earmark serve --host 0.0.0.0`."
)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="EARMARK_", env_ignore_empty=True)

    data: Path = Field(default=Path("~/.earmark"), validate_default=True)
    database_url: str | None = None
    audio_url: str | None = None
    token: SecretStr | None = None
    public_url: str = "http://127.0.0.1:8000"
    max_upload_mb: int = Field(default=2048, gt=0)
    max_files: int = Field(default=10_000, gt=0)

    @field_validator("data")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().resolve()

    @field_validator("public_url")
    @classmethod
    def _web_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in {"http", "https"} or not parts.hostname:
            raise ValueError("must be a full address, such as https://listen.example.org")
        return url.rstrip("/")

    @property
    def max_upload_bytes(self) -> int:
        return self.max_upload_mb * 2**20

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
