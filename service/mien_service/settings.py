"""How the service is set up. Each field is also the environment variable `MIEN_<NAME>`."""

import os
from functools import cached_property
from pathlib import Path

from pydantic import Field, FilePath, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from mien_service.errors import Invalid

MAX_REQUEST_BYTES = 200 * 2**20
KEY_BYTES = 32


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="MIEN_", env_ignore_empty=True, str_strip_whitespace=True
    )

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    data_dir: Path = Path("mien-data")
    database_url: SecretStr | None = None
    encryption_key_file: Path | None = None
    """With it, personal data and backups are encrypted."""
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    cors_origins: str = ""
    """The web pages that may call the API from a browser, with commas. `*` is any."""
    api_key: SecretStr | None = None
    weights_dir: Path | None = None
    """Take the networks from here, and fetch nothing."""
    offline: bool = False

    threads: int | None = Field(default=None, ge=1, le=64)
    """Photos that a worker reads at once. Default: one for each core, up to eight."""
    provider: str = "cpu"
    """The onnxruntime execution provider that runs the networks, such as `cuda` or `openvino`."""
    cache_mb: int = Field(default=256, ge=1)
    """A worker's memory for the full templates of recently shortlisted subjects."""
    max_requests: int = Field(default=64, ge=1)
    """Requests in progress, for each scope."""
    upload_timeout: float = Field(default=15, gt=0)
    worker_timeout: float = Field(default=30, gt=0)

    @property
    def database(self) -> str:
        if self.database_url is not None:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.database_file}"

    @property
    def database_file(self) -> Path:
        return self.data_dir.absolute() / "mien.db"

    @cached_property
    def encryption_key(self) -> bytes | None:
        return read_key(self.encryption_key_file) if self.encryption_key_file else None

    @property
    def channels(self) -> int:
        return self.threads or min(os.cpu_count() or 1, 8)

    @property
    def key_file(self) -> Path:
        """Where the first start leaves the administrator's key."""
        return self.data_dir / "admin.key"


def read_key(file: Path) -> bytes:
    """White space around it does not count, so a copy that gains a line ending still works."""
    try:
        with file.open("rb") as stream:
            key = stream.read(2**16) if file.is_file() else b""
    except OSError as error:
        raise Invalid("bad_setting", f"The encryption key cannot be read: {error}") from None
    if len(key) < KEY_BYTES or len(set(key)) < 8:
        detail = f"The encryption key {file} must be a file of at least {KEY_BYTES} random bytes."
        raise Invalid("bad_setting", detail)
    return key.strip()
