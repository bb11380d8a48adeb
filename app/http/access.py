"""Who may ask: hosts, origins and keys."""

import hashlib
import hmac
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.types import Scope

from wordprior.app.errors import ServiceError
from wordprior.app.settings import Settings, is_loopback
from wordprior.app.store.listing import Listing

Headers = dict[bytes, bytes]

_NEEDS_A_KEY = ("/v1/", "/openai/", "/metrics")
_PROBES = ("/health", "/live")


def digest_of(key: bytes) -> str:
    """Keys are long and random, so a fast hash protects them as well as a slow one would."""
    return hashlib.sha256(key).hexdigest()


@lru_cache(maxsize=64)
def _host_name(header: bytes) -> tuple[str, bool]:
    try:
        name = urlsplit(f"//{header.decode('latin-1')}").hostname or ""
    except ValueError:
        name = ""
    return name, is_loopback(name)


_is_loopback = lru_cache(maxsize=64)(is_loopback)


def check_host(settings: Settings, scope: Scope, headers: Headers) -> None:
    """Without a key, the Host check is all that stops a web page from reaching the service by DNS rebinding."""
    address, port = scope["server"] or ("", None)
    local = port is None or _is_loopback(address)
    if not (local or settings.api_key):
        raise ServiceError(403, "key_not_set", "Only loopback is served until WORDPRIOR_API_KEY is set.")
    name, loopback = _host_name(headers.get(b"host", b""))
    allowed = settings.allowed_hosts
    if loopback or name in allowed or "*" in allowed or (scope["path"] in _PROBES and not local):
        return
    if allowed or not settings.api_key or is_loopback(settings.host):
        raise ServiceError(
            403, "host_not_allowed", f"The host {name!r} is not served. Add it to WORDPRIOR_ALLOWED_HOSTS."
        )


def is_cross_origin(settings: Settings, headers: Headers) -> bool:
    """Whether the request comes from another site's page, which must be an allowed one."""
    origin = headers[b"origin"].decode("latin-1").lower()
    if origin.partition("://")[2] == headers.get(b"host", b"").decode("latin-1").lower():
        return False
    if origin in settings.allowed_origins or "*" in settings.allowed_origins:
        return True
    message = f"Pages from {origin!r} may not call this service. Add it to WORDPRIOR_ALLOWED_ORIGINS."
    raise ServiceError(403, "origin_not_allowed", message)


def reachable_models(settings: Settings, listing: Listing, path: str, headers: Headers) -> frozenset[str] | None:
    """The models of the request's query key, or None if the request may do anything."""
    if not settings.api_key or not path.startswith(_NEEDS_A_KEY):
        return None
    scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() == b"bearer":
        if hmac.compare_digest(key, settings.api_key.get_secret_value().encode()):
            return None
        if (models := listing.keys.get(digest_of(key))) is not None:
            return models
    raise ServiceError(401, "invalid_key", "This service needs a valid key. Send `Authorization: Bearer KEY`.")


def beyond_the_key() -> ServiceError:
    return ServiceError(403, "forbidden", "A query key reaches only the inference verbs of its own models.")


def may_reach(scope: Scope, model: str) -> bool:
    return scope["reachable_models"] is None or model in scope["reachable_models"]
