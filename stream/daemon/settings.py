"""The settings that only `wordtide run` has. Like their base, they import nothing heavy."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wordtide.stream.errors import SettingsError
from wordtide.stream.settings import Settings, setting

ROLES = ("single", "router", "worker")
LOG_FORMATS = ("auto", "json", "text")
SECRET_OPTIONS = ("password", "secret", "proxy", "proxy_url")
TEXT_OPTIONS = (*SECRET_OPTIONS, "username", "_id", "_scope")


@dataclass(frozen=True, kw_only=True, repr=False)
class RunSettings(Settings):
    kafka: str | None = setting(None, "Brokers, separated by commas.", metavar="HOST:PORT")
    topic: str | None = setting(None, "Topic that holds the messages.", metavar="NAME")
    group: str | None = setting(None, "Kafka consumer group.", metavar="NAME")
    kafka_option: Sequence[str] = setting(
        (), "An option of kafka-python, such as security_protocol=SSL.", metavar="KEY=TOML_VALUE"
    )
    schema_registry: str | None = setting(
        None, "Schema registry for Avro records, with USER:PASSWORD@ if need be.", metavar="URL"
    )
    follow: Path | None = setting(None, "Read this JSON Lines file as it grows and is rotated.")
    stdin: bool = setting(False, "Read JSON Lines from standard input.")
    state: str | None = setting(
        None, "Folder for the state, or a PostgreSQL URL.", metavar="DIR_OR_URL"
    )
    idle: str = setting(
        "20s", "Silence after which a partition stops holding the clock back.", metavar="DURATION"
    )
    checkpoint: str = setting(
        "5s", "Time between commits while messages keep coming.", metavar="DURATION"
    )
    listen: str = setting(
        "127.0.0.1:9464", "Address of the pages and metrics.", metavar="HOST:PORT"
    )
    public_url: str | None = setting(None, "Address of the pages, for links.", metavar="URL")
    token: str | None = setting(
        None,
        "Lets the pages change the state; by default new at each start.",
        metavar="SECRET",
    )
    webhook: Sequence[str] = setting(
        (),
        "Where to post events as JSON. To choose some, add #words=a,b&types=new_sense&kinds=name.",
        metavar="URL",
    )
    slack_webhook: Sequence[str] = setting(
        (), "A Slack incoming webhook, which may choose events likewise.", metavar="URL"
    )
    discover_memory: int = setting(
        20_000, "Messages remembered per slice for discovery.", low=1000, high=200_000
    )
    discover_places: int = setting(50, "Discovered words listed at a time.", low=1, high=500)
    discover_alerts: int = setting(3, "Events a day about discovered words.", low=0, high=100)
    role: str = setting("single", "This process's part in a scale-out.", metavar="|".join(ROLES))
    uses_topic: str | None = setting(None, "Topic from routers to workers.", metavar="NAME")
    log_format: str = setting(
        "auto", "auto is text on a terminal and JSON elsewhere.", metavar="|".join(LOG_FORMATS)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, allowed in (("role", ROLES), ("log_format", LOG_FORMATS)):
            if getattr(self, name) not in allowed:
                raise SettingsError(f"{name} must be one of {', '.join(allowed)}")
        if sum(map(bool, (self.kafka, self.follow, self.stdin))) != 1:
            raise SettingsError("give one source: --kafka HOST:PORT, --follow FILE or --stdin")
        if missing := [name for name in self._needed() if not getattr(self, name)]:
            flags = ", ".join("--" + name.replace("_", "-") for name in missing)
            raise SettingsError(f"missing {flags}")
        if self.role != "single" and "state" in self._needed() and "://" not in str(self.state):
            raise SettingsError("workers share their state, so --state must be a PostgreSQL URL")
        if self.role != "single" and self.topic == self.uses_topic:
            raise SettingsError("--uses-topic must be a topic of its own, not --topic")

    def _needed(self) -> list[str]:
        by_role = {
            "single": ["state", "topic"] if self.kafka else ["state"],
            "router": ["kafka", "topic", "uses_topic", *["state"] * self.discover],
            "worker": ["kafka", "uses_topic", "state"],
        }
        return ["discover" if self.discover else "watch", "slice", *by_role[self.role]]

    def kafka_options(self) -> dict[str, Any]:
        group = self.group or "wordtide"
        if self.role != "single":
            group = f"{group}.{self.uses_topic}.{self.role}s"
        servers = [server.strip() for server in (self.kafka or "").split(",")]
        chosen = dict(map(_kafka_option, self.kafka_option))
        if self.role == "worker":  # where to start is the routers' choice
            chosen.pop("auto_offset_reset", None)
        return {"bootstrap_servers": servers, "group_id": group, **chosen}

    def secrets(self) -> list[str]:
        """What no log may show, beside the passwords in URLs."""
        options = self.kafka_options()
        hidden = [value for key, value in options.items() if key.endswith(SECRET_OPTIONS)]
        urls = (url.partition("#")[0] for url in (*self.webhook, *self.slack_webhook))
        return [secret for secret in (*hidden, *urls, self.token) if secret]


def _kafka_option(option: str) -> tuple[str, Any]:
    key, equals, typed = (part.strip() for part in option.partition("="))
    if not equals or not key.isidentifier():
        # The option is not quoted back, because it may be a password.
        raise SettingsError("each --kafka-option must have the form KEY=TOML_VALUE")
    try:
        value = tomllib.loads(f"value = {typed}")["value"]
    except (ValueError, RecursionError):
        value = typed  # the shell has taken the string's quotes
    if key.endswith(TEXT_OPTIONS) and not isinstance(value, str):
        value = typed
    return key, tuple(value) if isinstance(value, list) else value
