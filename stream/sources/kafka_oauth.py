"""Tokens for SASL/OAUTHBEARER, by OAuth 2's client credentials grant."""

import time
from collections.abc import Mapping
from typing import Any

import httpx2
import msgspec
import structlog
from kafka.errors import SaslAuthenticationFailedError
from kafka.net.sasl.oauth import AbstractTokenProvider

from wordtide.stream.errors import SettingsError

# Named as in librdkafka, since kafka-python has no options for this.
PREFIX = "sasl_oauthbearer_"
REQUIRED = tuple(PREFIX + name for name in ("token_endpoint_url", "client_id", "client_secret"))
OAUTH_OPTIONS = (*REQUIRED, PREFIX + "scope", PREFIX + "extensions")
TIMEOUT_SECONDS = 3  # within the client's own for a login
USED_LIFETIME = 0.5  # a connection renews its login near the token's end, and needs a newer one

log = structlog.get_logger()


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float = 0


class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, options: Mapping[str, Any]) -> None:
        if missing := [name for name in REQUIRED if not options.get(name)]:
            raise SettingsError(f"OAUTHBEARER needs --kafka-option {', '.join(missing)}")
        self._url, self._id, self._secret = (str(options[name]) for name in REQUIRED)
        self._form = {"grant_type": "client_credentials"}
        if scope := options.get(PREFIX + "scope"):
            self._form["scope"] = scope
        pairs = filter(None, options.get(PREFIX + "extensions", "").split(","))
        self._extensions = {key: value for key, _, value in (p.partition("=") for p in pairs)}
        self._token, self._renew_at = "", 0.0

    def token(self) -> str:
        if time.monotonic() >= self._renew_at:
            grant = self._request()
            self._token = grant.access_token
            self._renew_at = time.monotonic() + USED_LIFETIME * grant.expires_in
        return self._token

    def extensions(self) -> dict[str, str]:
        return self._extensions

    def _request(self) -> _Grant:
        try:
            login = self._id, self._secret
            reply = httpx2.post(self._url, data=self._form, auth=login, timeout=TIMEOUT_SECONDS)
            if reply.is_success:
                return msgspec.json.decode(reply.content, type=_Grant, strict=False)
            cause = f"HTTP {reply.status_code}"
        except (httpx2.HTTPError, httpx2.InvalidURL, msgspec.DecodeError) as error:
            cause = type(error).__name__
        log.warning("the OAuth endpoint gave no token", cause=cause)
        raise SaslAuthenticationFailedError(f"the OAuth endpoint gave no token ({cause})")
