"""The tables of the shop file that say how the studio meets customers."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, field_validator, model_validator

from sketchsmith.utils.validation import Schema

_EMAIL_ADDRESS = re.compile(r"[\w.!#$%&'*+/^`{|}~=-]+@[\w-]+(\.[\w-]+)+")
_ORIGIN = re.compile(r"https?://(\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*(:\d+)?")
_SMTP_PORTS = {"starttls": 587, "tls": 465, "none": 25}


def _require_email_address(text: str) -> str:
    if text and not _EMAIL_ADDRESS.fullmatch(text):
        raise ValueError("write one address, like name@example.com")
    return text


def _require_web_address(text: str) -> str:
    parts = urlsplit(text)
    is_plain = re.fullmatch(r"[!-~]*", text) and not parts.username and parts.port != 0
    if text and not (parts.scheme in ("http", "https") and parts.hostname and is_plain):
        raise ValueError("write a whole address with no spaces or login, like https://shop.example/rings")
    return text


EmailAddress = Annotated[str, Field(max_length=254), AfterValidator(_require_email_address)]


class Smtp(Schema):
    """The `[orders.smtp]` table: the mail server that sends the jeweller's notices."""

    host: str = Field(min_length=1)
    security: Literal["starttls", "tls", "none"] = "starttls"
    port: int | None = Field(default=None, ge=1, le=65535)
    user: str = ""
    password: SecretStr = SecretStr("")
    sender: EmailAddress = ""

    @property
    def chosen_port(self) -> int:
        return self.port or _SMTP_PORTS[self.security]


class Orders(Schema):
    """The `[orders]` table. Any setting in it turns orders on, unless it says `enabled = false`."""

    enabled: bool = False
    book: str = Field(default="orders.sqlite", min_length=1, description="relative to the shop file")
    email: EmailAddress = ""
    smtp: Smtp | None = None
    webhook: SecretStr = SecretStr("")  # Such an address usually holds its own key.
    webhook_secret: SecretStr = SecretStr("")
    per_visitor_per_hour: int = Field(default=5, ge=1)
    per_hour: int = Field(default=100, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _enable_when_stated(cls, values: Any) -> Any:
        return {"enabled": True} | values if values and isinstance(values, dict) else values

    @field_validator("webhook")
    @classmethod
    def _require_webhook_address(cls, webhook: SecretStr) -> SecretStr:
        _require_web_address(webhook.get_secret_value())
        return webhook

    @model_validator(mode="after")
    def _require_whole_email_settings(self) -> Self:
        if bool(self.email) != bool(self.smtp):
            raise ValueError("notices by email need both `email` and an [orders.smtp] table with its `host`")
        return self


class Site(Schema):
    """The `[site]` table."""

    address: Annotated[str, AfterValidator(_require_web_address)] = ""
    embed_in: tuple[str, ...] = ()

    @field_validator("embed_in", mode="before")
    @classmethod
    def _take_one_or_several(cls, sites: Any) -> Any:
        return [sites] if isinstance(sites, str) else sites

    @field_validator("embed_in")
    @classmethod
    def _keep_origins(cls, sites: tuple[str, ...]) -> tuple[str, ...]:
        """Browsers compare only the scheme, host and port, so a page's whole address will do."""
        origins = tuple("{}://{}".format(*urlsplit(site.lower())) for site in sites)
        if not all(map(_ORIGIN.fullmatch, origins)):
            raise ValueError("write each site like https://shop.example")
        return origins
