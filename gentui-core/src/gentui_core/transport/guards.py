"""Who may talk to a server of ours. An agent runs tools, so a web page or a neighbour must not be able to drive it."""

from __future__ import annotations

import hmac
import ipaddress
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gentui_core.errors import UsageError

MAX_PORT = 65535

_AUTHORITY = re.compile(r"(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d{1,5})?", re.ASCII)


class Refusal(NamedTuple):
    """The HTTP status with which a request is refused, why, and what the caller can do."""

    status: int
    error: str
    fix: str


def is_loopback(host: str) -> bool:
    """Whether `host` is a loopback address or `localhost`.

    No name is looked up: whoever owns a name can point it at 127.0.0.1.
    """
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    if isinstance(address, ipaddress.IPv6Address) and address.ipv4_mapped is not None:
        return address.ipv4_mapped.is_loopback
    return address.is_loopback


class Guards:
    """Checks each request's caller and token.

    A `public` server answers any machine under any name. Any other answers this machine alone.
    """

    def __init__(self, token: str | None = None, public: bool = False, origins: Iterable[str] = ()) -> None:
        self.token = None if token is None else token.strip()
        if self.token is not None and not re.fullmatch(r"[!-~]+", self.token):
            raise UsageError(
                "The server's token is empty or has a character that a header cannot hold",
                fix="Use ASCII letters, digits and punctuation, without spaces.",
            )
        self.public = public
        self.origins = [_origin(origin) for origin in origins]

    def check_caller(self, headers: Mapping[str, str], peer: str | None) -> Refusal | None:
        """Refuse another machine, another Host and a web page of another Origin.

        `headers` has lower-case names. `peer` is the caller's address, or None on a Unix socket.
        """
        host = headers.get("host", "").lower()
        named = _AUTHORITY.fullmatch(host)
        local_name = named is not None and is_loopback(named["v6"] or named["name"])
        # The peer counts too, since the app may have been given to a server that listens on every interface.
        local_peer = peer is None or is_loopback(peer)
        if not self.public and not (local_name and local_peer):
            fix = "Call it as localhost or 127.0.0.1, or start it with --host and a token."
            return Refusal(403, "This server answers only its own machine, and refuses any other Host", fix)
        origin = headers.get("origin")
        allowed = list(self.origins)
        if local_name:
            allowed.append(f"http://{host}")
        if origin is not None and origin.lower() not in allowed:
            return Refusal(
                403,
                "This server does not accept requests from web pages of that Origin",
                "Allow that origin when you start the server, as with --allow-origin.",
            )
        return None

    def check_token(self, headers: Mapping[str, str]) -> Refusal | None:
        """Refuse a request without the server's token, if it has one."""
        if self.token is None:
            return None
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), self.token.encode()):
            return None
        return Refusal(401, "The token is missing or wrong", "Send the header Authorization: Bearer TOKEN.")


def _origin(text: str) -> str:
    """Return an origin as a browser would send it. Raises UsageError if it is not one."""
    origin = text.strip().lower().removesuffix("/")
    scheme, _, authority = origin.partition("://")
    if scheme not in ("http", "https") or not _AUTHORITY.fullmatch(authority):
        raise UsageError(f"{text} is not an origin", fix="Write it like http://localhost:3000, with no path.")
    # Browsers leave out a default port.
    return origin.removesuffix(":80" if scheme == "http" else ":443")
